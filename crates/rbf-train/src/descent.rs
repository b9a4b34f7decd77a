//! Minimizing a training loss while the dev rows decide where to stop.

use crate::lbfgs::{Lbfgs, Objective, Stop, Summary};
use crate::{Error, Monitor};
use std::ops::ControlFlow;

/// A model that [`Descent`] can train: a neuron, or a whole network.
pub trait Trainable {
    /// Moves the model to `x`, and returns its training loss, which is not negative, and that
    /// loss's gradient.
    fn loss(&mut self, x: &[f64]) -> Result<(f64, Vec<f64>), Error>;

    /// The dev error of the model as it now is, if there are dev rows.
    fn dev_error(&mut self) -> Result<Option<f64>, Error>;

    /// Remembers the model as it now is: it is the best so far.
    fn keep(&mut self);
}

/// How long to train.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Descent {
    /// The optimizer.
    pub lbfgs: Lbfgs,
    /// The most iterations.
    pub steps: usize,
    /// Stop after this many iterations without a better dev error.
    pub patience: usize,
}

/// The best point of a [`Descent`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outcome {
    /// What the optimizer did. Its value is the logarithm of the last loss.
    pub summary: Summary,
    /// The iteration that was kept.
    pub best_iteration: usize,
    /// The training loss there, with its penalties.
    pub loss: f64,
    /// The dev error there.
    pub dev_error: Option<f64>,
}

impl Descent {
    /// Trains `model` from `start`. The model has kept the point with the least dev error or,
    /// without dev rows, the last.
    pub fn run(
        &self,
        model: &mut impl Trainable,
        start: &[f64],
        monitor: Monitor<'_>,
    ) -> Result<Outcome, Error> {
        let mut watched =
            Watched { model, descent: self, monitor, best: (0, f64::NAN, None), failure: None };
        let summary = self.lbfgs.minimize(&mut watched, &mut start.to_vec(), self.steps);
        monitor.silent().advance(1.0)?;
        if summary.stop == Stop::NotFinite {
            return Err(watched.failure.unwrap_or(Error::NotFinite));
        }
        let (best_iteration, value, dev_error) = watched.best;
        Ok(Outcome { summary, best_iteration, loss: value.exp(), dev_error })
    }
}

struct Watched<'a, M> {
    model: &'a mut M,
    descent: &'a Descent,
    monitor: Monitor<'a>,
    /// Iteration, value and dev error.
    best: (usize, f64, Option<f64>),
    /// The error of the latest evaluation that failed. It matters only if that was at the starting point.
    failure: Option<Error>,
}

impl<M: Trainable> Objective for Watched<'_, M> {
    /// The logarithm of the loss, which keeps steps well scaled as the error falls.
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        match self.model.loss(x) {
            Ok((loss, slopes)) => {
                let loss = loss + 1e-30;
                gradient.iter_mut().zip(slopes).for_each(|(slot, slope)| *slot = slope / loss);
                loss.ln()
            }
            Err(failure) => {
                self.failure = Some(failure);
                f64::NAN
            }
        }
    }

    fn accepted(&mut self, iteration: usize, _: &[f64], value: f64) -> ControlFlow<()> {
        if self.monitor.advance(iteration as f64 / self.descent.steps.max(1) as f64).is_err() {
            return ControlFlow::Break(());
        }
        let error = self.model.dev_error().unwrap_or(Some(f64::INFINITY));
        let error = error.map(|error| if error.is_nan() { f64::INFINITY } else { error });
        if iteration == 0 || error.is_none() || error < self.best.2 {
            self.best = (iteration, value, error);
            self.model.keep();
        }
        if iteration - self.best.0 >= self.descent.patience.max(1) {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}
