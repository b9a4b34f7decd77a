//! From a table's own units to those that training works in.

use crate::reduce::reduce_rows;
use crate::{Dataset, Error, Frame, Request, RowSource, Sums, Unit, Units};
use rayon::prelude::*;
use rbf_core::{Activation, LossFunction, NeuronConfig, Real};

/// The working units of some neurons, and their loss in those units.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoding {
    /// The unit of each input and target.
    pub units: Units,
    /// The loss.
    pub function: LossFunction,
    /// The mean standard deviation of the inputs: 1 if they are standardized.
    pub input_deviation: f64,
    /// The variance of each target, unless they are standardized.
    target_variances: Option<Vec<f64>>,
    has_standard_inputs: bool,
}

impl Encoding {
    /// Standardizes every column of `train` that all of `neurons` allow to be: an activation works in
    /// the target's own units. With `warp_inputs`, standardized inputs are warped first.
    pub fn new(
        train: &Dataset<'_>,
        neurons: &[NeuronConfig],
        warp_inputs: bool,
        function: LossFunction,
    ) -> Result<Self, Error> {
        let has_standard_inputs = neurons.iter().all(|neuron| neuron.standardize);
        let input = |j: usize| match warp_inputs && has_standard_inputs {
            true => Unit::warping(&train.input(j)),
            false => Unit::standardizing(&train.input(j), None),
        };
        let weights = train.weights();
        let target = |k| Unit::standardizing(&train.target(k), weights.as_deref());
        let mut units = Units {
            inputs: (0..train.input_count()).into_par_iter().map(input).collect(),
            targets: (0..train.target_count()).map(target).collect(),
        };
        let (mut input_deviation, mut target_variances) = (1.0, None);
        if !has_standard_inputs {
            input_deviation =
                units.inputs.iter().map(|unit| unit.std).sum::<f64>() / units.inputs.len() as f64;
            units.inputs.fill(Unit::IDENTITY);
        }
        if neurons.iter().any(|neuron| neuron.activation != Activation::Identity) {
            target_variances = Some(units.targets.iter().map(|unit| unit.std * unit.std).collect());
            units.targets.fill(Unit::IDENTITY);
        }
        if let LossFunction::Censored { at } = function {
            rbf_core::Error::require(at.is_finite(), "censor_target_at", "finite", at)?;
            rbf_core::Error::require_size("target to censor", 1, units.targets.len())?;
        }
        let function = function.in_units(|y| units.targets[0].apply(y));
        Ok(Self { units, function, input_deviation, target_variances, has_standard_inputs })
    }

    /// Whether inputs and targets are all standardized, which training in f32 needs.
    pub fn is_standard(&self) -> bool {
        self.has_standard_inputs && self.target_variances.is_none()
    }

    /// A copy of `data` in these units.
    pub fn frame<T: Real>(&self, data: &Dataset<'_>) -> Frame<T> {
        self.frame_with(data, mean_weight(data))
    }

    /// `data` as a source that converts a chunk of rows at a time, and so takes little memory.
    pub fn rows<'a>(&'a self, data: &'a Dataset<'a>) -> EncodedRows<'a> {
        EncodedRows { encoding: self, data, mean_weight: mean_weight(data) }
    }

    fn frame_with<T: Real>(&self, data: &Dataset<'_>, mean_weight: f64) -> Frame<T> {
        let inputs = self.units.inputs.par_iter().take(data.input_count()).enumerate();
        let targets = self.units.targets.iter().take(data.target_count()).enumerate();
        let inverses =
            |variances: &Vec<f64>| variances.iter().map(|v| T::from_f64(1.0 / v)).collect();
        Frame {
            inputs: inputs.map(|(j, unit)| unit.apply_all(&data.input(j))).collect(),
            targets: targets.map(|(k, unit)| unit.apply_all(&data.target(k))).collect(),
            weights: data
                .weights()
                .map(|weights| Unit { std: mean_weight, ..Unit::IDENTITY }.apply_all(&weights)),
            target_weights: self.target_variances.as_ref().map(inverses),
            function: self.function,
        }
    }
}

/// The mean of the rows' weights, or 1 if they have none.
pub(crate) fn mean_weight(data: &Dataset<'_>) -> f64 {
    data.weights().map_or(1.0, |weights| weights.iter().sum::<f64>() / weights.len() as f64)
}

/// See [`Encoding::rows`].
#[derive(Clone, Copy, Debug)]
pub struct EncodedRows<'a> {
    encoding: &'a Encoding,
    data: &'a Dataset<'a>,
    mean_weight: f64,
}

impl RowSource for EncodedRows<'_> {
    fn row_count(&self) -> usize {
        self.data.len()
    }

    fn loss_function(&self) -> LossFunction {
        self.encoding.function
    }

    fn sum(&self, request: &Request<'_>) -> Result<Sums, rbf_core::Error> {
        // This makes chunks of at most 32,768 rows, whose copy is a few megabytes.
        const COST: usize = 256;
        let chunk = |range| {
            self.encoding
                .frame_with::<f64>(&self.data.subset(range), self.mean_weight)
                .samples()
                .sum(request)
        };
        reduce_rows(self.data.len(), COST, &chunk, &|sums, other| sums.merge(&other))
    }
}
