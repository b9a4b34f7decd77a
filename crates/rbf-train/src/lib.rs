#![doc = include_str!("../README.md")]

mod adam;
mod dataset;
mod descent;
mod error;
mod fit;
mod lbfgs;
mod movement;
mod readout;
mod reduce;
mod samples;
mod score;
mod search;
mod trainer;
mod units;
mod warp;

pub use adam::{Adam, Pace};
pub use dataset::{Column, Dataset, Dev};
pub use descent::{Descent, Outcome, Progress, Trainable};
pub use error::Error;
pub use fit::{NeuronFit, NeuronReport};
pub use lbfgs::{Lbfgs, LbfgsConfig, Objective, Stop, Summary};
pub use movement::MovementReport;
pub use readout::solve_readout;
pub use reduce::reduce_rows;
pub use samples::{Frame, Samples};
pub use score::{Score, predict};
pub use search::{Attempt, Effort, HeldOut, Search, SearchConfig, SearchReport};
pub use trainer::{TrainConfig, Trained, Trainer};
pub use units::{Unit, Units};
