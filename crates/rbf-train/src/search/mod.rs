//! Choosing a model's size, shape and ridge from the training rows alone.

mod by_the_book;
mod choice;
mod config;
mod errors;
mod fixed_basis;
mod importance;
mod ladder;
mod member;
mod minibatch;
mod report;
mod rung;
mod tuned;
mod workspace;

pub use config::{Effort, Search, SearchConfig};
pub use report::{Attempt, HeldOut, SearchReport};

use crate::{Dataset, Dev, Error, Progress};
use rbf_core::Network;

impl Search {
    /// Finds the best small model for `data`.
    ///
    /// With `dev` given, those rows judge the attempts and are never fitted. With `None`, the
    /// search sets rows aside by itself, or cross-validates a small table.
    pub fn run(
        &self,
        data: &Dataset<'_>,
        dev: Option<&Dev<'_>>,
        progress: Progress<'_>,
    ) -> Result<(Network, SearchReport), Error> {
        let (network, mut report) = match self.config.neuron {
            Some(neuron) => {
                by_the_book::search(self, neuron, data, dev.unwrap_or(&Dev::default()), progress)?
            }
            None => tuned::search(self, data, dev, progress)?,
        };
        report.importance = importance::of_network(&network, data)?;
        Ok((network, report))
    }
}
