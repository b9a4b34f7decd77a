//! Predicting on all threads, and measuring the error.

use crate::{Dataset, Error};
use rayon::prelude::*;
use rbf_core::{Network, Real, Rows};

/// The outputs for every row, row by row, computed on all threads.
pub fn predict<T: Real>(network: &Network, rows: Rows<'_, T>) -> Result<Vec<T>, rbf_core::Error> {
    let (mut evaluator, width) = (network.evaluator()?, network.outputs.len());
    let mut outputs = vec![T::default(); rows.len() * width];
    let chunk = ((1 << 20) / network.parameter_count()).max(1).next_multiple_of(256);
    if rows.len() <= chunk {
        evaluator.predict(rows, &mut outputs)?;
    } else {
        outputs.par_chunks_mut(chunk * width).enumerate().try_for_each_with(
            evaluator,
            |evaluator, (index, outputs)| {
                evaluator.predict(rows.slice(index * chunk..(index + 1) * chunk), outputs)
            },
        )?;
    }
    Ok(outputs)
}

/// The error of one output, gathered row by row in constant memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    weight: f64,
    squared: f64,
    absolute: f64,
    mean: f64,
    spread: f64,
}

impl Score {
    /// The score of each output of `network` on `data`, whose columns are in the network's order.
    pub fn of(network: &Network, data: &Dataset<'_>) -> Result<Vec<Self>, Error> {
        let width = network.outputs.len();
        rbf_core::Error::require_size("targets", width, data.target_count())?;
        let (outputs, weights) = (data.predict(network)?, data.weights());
        let score = |k: usize| {
            let mut score = Self::default();
            for (row, &actual) in data.target(k).iter().enumerate() {
                score.add(
                    outputs[row * width + k],
                    actual,
                    weights.as_ref().map_or(1.0, |w| w[row]),
                );
            }
            score
        };
        Ok((0..width).map(score).collect())
    }

    /// Takes in one row, with a positive weight.
    pub fn add(&mut self, predicted: f64, actual: f64, weight: f64) {
        self.weight += weight;
        self.squared += weight * (predicted - actual).powi(2);
        self.absolute += weight * (predicted - actual).abs();
        let offset = actual - self.mean;
        self.mean += offset * (weight / self.weight);
        self.spread += weight * offset * (actual - self.mean);
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        (self.squared / self.weight).sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute / self.weight
    }

    /// The share of the target's variance that is explained. `None` if it has no variance.
    pub fn r2(&self) -> Option<f64> {
        (self.spread > 0.0).then(|| 1.0 - self.squared / self.spread)
    }
}
