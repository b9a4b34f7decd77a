use crate::{Dataset, Error, Frame};
use rayon::prelude::*;
use rbf_core::{Block, Real, Warp};
use rbf_place::ColumnStatistics;

/// The map from a column's own units to those that training works in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Unit {
    /// Applied first, to an input with heavy tails.
    pub warp: Option<Warp>,
    /// Then subtracted.
    pub mean: f64,
    /// Then divided by.
    pub std: f64,
}

impl Unit {
    /// Leaves values as they are.
    pub const IDENTITY: Self = Self { warp: None, mean: 0.0, std: 1.0 };

    /// Brings these values to mean 0 and deviation 1.
    pub fn standardizing(values: &[f64], weights: Option<&[f64]>) -> Self {
        let ColumnStatistics { mean, std, .. } = ColumnStatistics::weighted(values, weights);
        Self { warp: None, mean, std }
    }

    /// This unit followed by `next`, whose warp is ignored.
    pub fn then(&self, next: Self) -> Self {
        Self { warp: self.warp, mean: self.mean + self.std * next.mean, std: self.std * next.std }
    }

    /// One value in working units.
    #[inline]
    pub fn apply(&self, x: f64) -> f64 {
        (self.warp.map_or(x, |warp| warp.apply(x)) - self.mean) / self.std
    }

    /// Many values in working units.
    pub fn apply_all<T: Real>(&self, values: &[f64]) -> Vec<T> {
        values.iter().map(|&x| T::from_f64(self.apply(x))).collect()
    }
}

/// The working units of a block's inputs and targets.
#[derive(Clone, Debug, PartialEq)]
pub struct Units {
    /// One per input.
    pub inputs: Vec<Unit>,
    /// One per target.
    pub targets: Vec<Unit>,
}

impl Units {
    /// Standardizes every column of `data`.
    pub fn standardizing(data: &Dataset<'_>) -> Self {
        Self::with_inputs(data, |values| Unit::standardizing(values, None))
    }

    /// The same, but each input's heavy tails are [tamed](Unit::taming) first.
    pub fn taming(data: &Dataset<'_>) -> Self {
        Self::with_inputs(data, Unit::taming)
    }

    /// Standardizes the targets of `data`, and gives each input the unit that `of_input` finds.
    fn with_inputs(data: &Dataset<'_>, of_input: fn(&[f64]) -> Unit) -> Self {
        let weights = data.weights();
        let target = |k| Unit::standardizing(&data.target(k), weights.as_deref());
        Self {
            inputs: (0..data.input_count())
                .into_par_iter()
                .map(|j| of_input(&data.input(j)))
                .collect(),
            targets: (0..data.target_count()).map(target).collect(),
        }
    }

    /// A copy of `data` in these units.
    pub fn frame<T: Real>(&self, data: &Dataset<'_>) -> Frame<T> {
        let inputs = self.inputs.par_iter().take(data.input_count()).enumerate();
        let targets = self.targets.iter().take(data.target_count()).enumerate();
        let weights = data.weights().map(|weights| {
            let mean = weights.iter().sum::<f64>() / weights.len() as f64;
            Unit { std: mean, ..Unit::IDENTITY }.apply_all(&weights)
        });
        Frame {
            inputs: inputs.map(|(j, unit)| unit.apply_all(&data.input(j))).collect(),
            targets: targets.map(|(k, unit)| unit.apply_all(&data.target(k))).collect(),
            weights,
        }
    }

    /// The level at which the single target is censored, in these units.
    pub fn censor<T: Real>(&self, level: Option<f64>) -> Result<Option<T>, Error> {
        let Some(level) = level else { return Ok(None) };
        rbf_core::Error::require(level.is_finite(), "censor_target_at", "finite", level)?;
        rbf_core::Error::require_size("target to censor", 1, self.targets.len())?;
        Ok(Some(T::from_f64(self.targets[0].apply(level))))
    }

    /// Makes a block that was trained in these units take and give the data's own.
    /// The units of a target must be the identity unless the block's activation is.
    pub fn restore(&self, trained: Block) -> Result<Block, Error> {
        rbf_core::Error::require_size("target units", trained.output_count(), self.targets.len())?;
        let mut spec = trained.into_spec();
        if self.inputs.iter().any(|unit| *unit != Unit::IDENTITY) {
            spec.mean = Some(self.inputs.iter().map(|unit| unit.mean).collect());
            spec.std = Some(self.inputs.iter().map(|unit| unit.std).collect());
        }
        if self.inputs.iter().any(|unit| unit.warp.is_some()) {
            spec.warp = Some(self.inputs.iter().map(|unit| unit.warp).collect());
        }
        for (k, unit) in self.targets.iter().enumerate() {
            let linear = spec.linear_weights.iter_mut().flat_map(|weights| &mut weights[k]);
            spec.output_weights[k].iter_mut().chain(linear).for_each(|weight| *weight *= unit.std);
            let limits = spec.clip.iter_mut().flat_map(|clip| &mut clip[k]);
            limits.chain([&mut spec.bias[k]]).for_each(|y| *y = unit.mean + unit.std * *y);
        }
        Ok(spec.check()?)
    }
}
