#![doc = include_str!("../README.md")]

mod class_score;
mod dataset;
mod digits;
mod error;
mod importance;
mod predict;
mod score;
mod split;

pub use class_score::ClassScore;
pub use dataset::{Column, Dataset};
pub use digits::{place_digits, rounded, shown_value};
pub use error::Error;
pub use importance::Importance;
pub use predict::predict;
pub use score::Score;
pub use split::{Dev, Split};
