#![doc = include_str!("../README.md")]

mod bumps;
mod exponents;
mod extremes;
mod form;
mod interval;
mod monomials;
mod monotone;
mod operations;
mod prover;
mod quotient;
mod region;
mod sum;

pub use extremes::{Bounds, Extreme, bounds};
pub use interval::Interval;
pub use monotone::{Direction, Monotonicity, direction, monotonicity};
pub use prover::Limits;
