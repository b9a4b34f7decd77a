use crate::Error;
use rbf_core::{Block, Real, Warp};
use rbf_place::ColumnStatistics;

/// The map from a column's own units to those that training works in.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Unit {
    /// Applied first, to an input with heavy tails.
    pub warp: Option<Warp>,
    /// Subtracted after the warp.
    pub mean: f64,
    /// What the result is then divided by.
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

    /// The value in the column's own units that has this one in working units.
    pub fn invert(&self, u: f64) -> f64 {
        let warped = self.mean + self.std * u;
        self.warp.map_or(warped, |warp| warp.invert(warped))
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
