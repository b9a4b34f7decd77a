#![doc = include_str!("../README.md")]

mod arrays;
mod check;
mod error;
mod export;
pub mod fixed;
#[cfg(feature = "fmu")]
mod fmu;
mod header;
mod interpret;
mod languages;
mod module;
mod names;
#[cfg(feature = "onnx")]
mod onnx;
mod print;
mod program;
mod rounding;
mod scalar;
mod split;
mod tables;

pub use check::{CheckVectors, Testbench};
pub use error::Error;
pub use export::{Export, Layout, Options, Precision, Timing, export, sampled_f32_errors};
pub use languages::{Language, Recipe};
pub use module::{BinaryFile, PortBits, SourceFile};
pub use names::JavaPackage;
#[doc(hidden)]
pub use print::filled;
pub use program::OperationCount;
pub use rounding::f32_error_bounds;
pub use tables::Footprint;
