//! The values of every signal, on the training rows and on the dev rows.

use crate::graph::Cell;
use rbf_core::{Error, LossFunction, Real};
use rbf_train::{Frame, Samples, Unit};

/// This many rows judge a network, or fit a head, about as well as any larger number.
pub const ENOUGH_ROWS: usize = 1 << 17;

/// The training rows, or the dev rows. Survivors join the inputs of the frame as they are chosen.
#[derive(Clone)]
pub struct Signals<T> {
    pub frame: Frame<T>,
}

impl<T: Real> Signals<T> {
    pub fn target(&self) -> &[T] {
        &self.frame.targets[0]
    }

    /// Keeps the first `rows` rows, which are a fair sample.
    pub fn truncate(&mut self, rows: usize) {
        let Frame { inputs, targets, weights, .. } = &mut self.frame;
        for column in inputs.iter_mut().chain(targets).chain(weights) {
            column.truncate(rows);
            column.shrink_to_fit();
        }
    }

    /// One over the variance of the target, in working units.
    pub fn target_weight(&self) -> T {
        self.frame.target_weights.as_ref().map_or(T::from_f64(1.0), |weights| weights[0])
    }

    /// These inputs with this target, under the squared error.
    pub fn samples<'a>(&'a self, inputs: Vec<&'a [T]>, target: &'a [T]) -> Samples<'a, T> {
        let (weights, target_weights) =
            (self.frame.weights.as_deref(), self.frame.target_weights.as_deref());
        Samples {
            inputs,
            targets: vec![target],
            weights,
            target_weights,
            function: LossFunction::Squared,
        }
    }

    /// These signals, with the real target and its loss.
    pub fn with_loss(&self, sources: &[usize]) -> Samples<'_, T> {
        Samples {
            function: self.frame.function,
            ..self.samples(self.columns(sources), self.target())
        }
    }

    pub fn columns(&self, sources: &[usize]) -> Vec<&[T]> {
        sources.iter().map(|&source| &self.frame.inputs[source][..]).collect()
    }

    pub fn output_of(&self, cell: &Cell) -> Result<Vec<T>, Error> {
        self.predict(&cell.block()?, &cell.sources)
    }

    pub fn predict(&self, block: &rbf_core::Block, sources: &[usize]) -> Result<Vec<T>, Error> {
        self.with_loss(sources).outputs(block)
    }

    /// The residual, target minus `prediction`. It is zero where the prediction is above a censored target.
    pub fn shortfall(&self, prediction: &[T]) -> Vec<T> {
        prediction
            .iter()
            .zip(self.target())
            .map(|(&y, &target)| self.frame.function.newton_step(y, target))
            .collect()
    }

    /// The unit that standardizes a signal.
    pub fn unit(&self, source: usize) -> Unit {
        Unit::standardizing(&widened(&self.frame.inputs[source]), None)
    }
}

pub fn widened<T: Real>(values: &[T]) -> Vec<f64> {
    values.iter().map(|x| x.to_f64()).collect()
}
