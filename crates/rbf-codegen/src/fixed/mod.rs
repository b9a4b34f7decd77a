//! A model in fixed point. [`Machine::run`] defines its results, which the integer C and the FPGA
//! core reproduce bit for bit.
//!
//! A *word* is an unsigned 32-bit fraction, from 0 to just under 1. Each stands for a number by a
//! scale and an offset that were folded into the constants, so neither appears at run time. Ports,
//! constants and the operands of each product have only the model's [`WordBits`]. A *code* is the
//! signed integer at an input or output port.
//!
//! ```
//! use rbf_codegen::fixed::Quantized;
//! use rbf_core::{BlockSpec, Matrix, Network};
//!
//! let model = Network::from(BlockSpec::linear(Matrix::from_rows(&[[2.0]])?, vec![0.5]).check()?);
//! let machine = Quantized::new(&model, None)?.machine;
//! let codes = machine.run(&[machine.inputs()[0].code(0.25)])?;
//! assert!((machine.outputs()[0].value(codes[0]) - 1.0).abs() < 1e-3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod accuracy;
mod c;
mod design;
mod functions;
mod lower;
mod machine;
mod port;
mod words;

pub use accuracy::Quantized;
pub(crate) use c::{export as export_c, footprint_of};
pub use design::{Design, Vector};
pub use functions::{Function, Segment};
pub use machine::{Finish, Machine, Operand, Step, Term, WordBits};
pub use port::{MISSING, Port};
