#![doc = include_str!("../README.md")]
#![no_std]

extern crate alloc;

mod activation;
mod assurance;
mod block;
mod bounds;
mod columns;
mod error;
mod evaluator;
mod hold;
mod kernel;
mod loss;
mod matrix;
mod network;
mod neuron;
mod operation;
mod options;
mod provenance;
mod rounding;
mod rows;

pub use activation::Activation;
pub use assurance::{Constraint, Extras, Guarantee, PredictionInterval};
pub use block::{Block, BlockSpec, Warp};
pub use columns::{Classes, Input, InputKind, Output};
pub use error::Error;
pub use evaluator::Evaluator;
pub use hold::SampleAndHold;
pub use kernel::{
    BlockGradient, InstructionSet, Kernel, Loss, Nearest, NormalEquations, Real, Scratch,
};
pub use loss::LossFunction;
pub use matrix::Matrix;
pub use network::{Network, NetworkSpec, Node};
pub use neuron::{Layout, Movement, Neuron, Start};
pub use operation::{Distance, Lookup, Operation};
pub use options::{NeuronConfig, NeuronOptions, Placement, Seeding, Shape};
pub use provenance::{Provenance, TableRecord, ValidationRecord};
pub use rounding::PARITY;
pub use rows::Rows;

/// The most centres that one block may have.
pub const MAX_CENTERS: usize = 16_384;

/// The most inputs, and the most outputs, that one block or network may have.
pub const MAX_COLUMNS: usize = 16_384;

/// The most classes that a model may tell apart.
pub const MAX_CLASSES: usize = 256;
