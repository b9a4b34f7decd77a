use crate::{Dataset, Error};
use rbf_core::{LossFunction, Network};

/// The error of one output, gathered row by row in constant memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Score {
    function: LossFunction,
    /// The sums are in this unit: a power of two that follows the largest value so far, so that
    /// squares neither overflow nor vanish. It is 0 until there is a value.
    unit: f64,
    weight: f64,
    loss: f64,
    absolute: f64,
    signed: f64,
    greatest: f64,
    mean: f64,
    spread: f64,
}

impl Score {
    /// The score of no rows, under this loss. The default is the squared error.
    pub fn new(function: LossFunction) -> Self {
        Self { function, ..Self::default() }
    }

    /// The score of each output of `network` on `data`, whose columns are in the network's order.
    pub fn of(network: &Network, data: &Dataset<'_>) -> Result<Vec<Self>, Error> {
        Self::under(LossFunction::Squared, network, data)
    }

    /// Like `of`, but under the loss `function`.
    pub fn under(
        function: LossFunction,
        network: &Network,
        data: &Dataset<'_>,
    ) -> Result<Vec<Self>, Error> {
        let width = network.outputs.len();
        rbf_core::Error::require_size("targets", width, data.target_count())?;
        let (outputs, weights) = (data.predict(network)?, data.weights());
        let score = |k: usize| {
            let mut score = Self::new(function);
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
    #[inline]
    pub fn add(&mut self, predicted: f64, actual: f64, weight: f64) {
        let size = predicted.abs().max(actual.abs()).max(f64::MIN_POSITIVE);
        if size > 2.0 * self.unit && size.is_finite() {
            self.change_unit(size.log2().floor().min(1023.0).exp2());
        }
        let per_unit = 1.0 / self.unit;
        let (predicted, actual) = (predicted * per_unit, actual * per_unit);
        let function = self.function.in_units(|y| y * per_unit);
        self.weight += weight;
        self.loss += weight * function.value(predicted, actual);
        let error = -function.newton_step(predicted, actual);
        self.absolute += weight * error.abs();
        self.signed += weight * error;
        self.greatest = self.greatest.max(error.abs());
        let offset = actual - self.mean;
        self.mean += offset * (weight / self.weight);
        self.spread += weight * offset * (actual - self.mean);
    }

    fn change_unit(&mut self, unit: f64) {
        let ratio = std::mem::replace(&mut self.unit, unit) / unit;
        (self.absolute, self.mean) = (self.absolute * ratio, self.mean * ratio);
        (self.signed, self.greatest) = (self.signed * ratio, self.greatest * ratio);
        (self.loss, self.spread) = (self.loss * ratio * ratio, self.spread * ratio * ratio);
    }

    /// The root of the mean squared error.
    pub fn rmse(&self) -> f64 {
        self.unit * self.function.metric(self.loss / self.weight)
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.unit * (self.absolute / self.weight)
    }

    /// The greatest absolute error.
    pub fn max_error(&self) -> f64 {
        self.unit * self.greatest
    }

    /// The mean of predicted minus actual.
    pub fn bias(&self) -> f64 {
        self.unit * (self.signed / self.weight)
    }

    /// The share of the target's variance that is explained. `None` if it has no variance.
    pub fn r2(&self) -> Option<f64> {
        (self.spread > 0.0).then(|| 1.0 - self.loss / self.spread)
    }
}
