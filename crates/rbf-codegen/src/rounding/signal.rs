//! The range and the rounding error of one number, through sums and formulas.

use crate::arrays::Formula;
use rbf_core::Activation;

/// The most that one rounding changes a number by, as a share of it.
pub const UNIT: f64 = f32::EPSILON as f64 / 2.0;
/// A smaller number may be flushed to zero.
pub const TINY: f64 = f32::MIN_POSITIVE as f64;
/// The relative error of the exponential.
pub const EXP_ERROR: f64 = 4.0 * UNIT;
/// The relative error of the logarithm.
const LN_ERROR: f64 = 8.0 * UNIT;
/// No activation but the exponential has a steeper slope than this.
const STEEPEST: f64 = 1.76;
/// Over any interval, no activation falls further than this below the lower of its values at the two ends.
const DEEPEST_DIP: f64 = 0.375;
/// An activation's own rounding error, relative to `1 + |x|`. Each but the exponential is a few
/// stable operations on numbers no larger than that, and GELU has the most.
const ACTIVATION_ERROR: f64 = 32.0 * UNIT;

#[derive(Clone, Copy)]
pub struct Signal {
    /// The interval that holds the exact value.
    pub range: [f64; 2],
    /// How far the value in f32 may be from the exact one.
    pub error: f64,
}

/// The least and the greatest of some numbers.
pub fn span(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values
        .into_iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], x| [low.min(x), high.max(x)])
}

impl Signal {
    pub const ZERO: Self = Self { range: [0.0; 2], error: 0.0 };

    /// An input or a constant, which is rounded once to be stored in f32.
    pub fn stored(range: [f64; 2]) -> Self {
        Self { range, error: 0.0 }.rounded(1.0)
    }

    /// The greatest magnitude of its value in f32.
    pub fn size(self) -> f64 {
        self.range[0].abs().max(self.range[1].abs()) + self.error
    }

    /// The least magnitude of its exact value.
    pub fn least(self) -> f64 {
        self.range[0].max(-self.range[1]).max(0.0)
    }

    /// The signal after `times` more roundings. Its error is infinite if it may overflow.
    pub fn rounded(self, times: f64) -> Self {
        let (size, error) = (self.size(), self.error + times * UNIT * self.size() + TINY);
        Self { error: if size < f32::MAX.into() { error } else { f64::INFINITY }, ..self }
    }

    pub fn plus(self, other: Self) -> Self {
        let sum = Self {
            range: [0, 1].map(|end| self.range[end] + other.range[end]),
            error: self.error + other.error,
        };
        if self.size() <= TINY || other.size() <= TINY { sum } else { sum.rounded(1.0) }
    }

    /// Times a constant, which is rounded too.
    pub fn times(self, factor: f64) -> Self {
        let product = Self {
            range: span(self.range.map(|end| end * factor)),
            error: self.error * factor.abs() + TINY * self.size(),
        };
        product.rounded(if factor == 1.0 { 0.0 } else { 2.0 })
    }

    pub fn plus_products(self, weights: &[f64], values: &[Self]) -> Self {
        weights.iter().zip(values).fold(self, |sum, (&weight, value)| sum.plus(value.times(weight)))
    }

    pub fn through(self, formula: Formula, constants: &[f64]) -> Self {
        let scaled = || self.plus(Self::stored([constants[0]; 2])).times(constants[1]);

        match formula {
            Formula::Clamp => {
                let clamp = |x: f64| x.max(constants[0]).min(constants[1]);
                let reached =
                    [clamp(self.range[0] - self.error), clamp(self.range[1] + self.error)];
                // The limits are rounded too.
                let own = Self::stored(reached).error;
                Self {
                    range: self.range.map(clamp),
                    error: self.error.max(own).min(reached[1] - reached[0] + own),
                }
            }
            Formula::Scale => scaled(),
            Formula::Warp => {
                let t = scaled();
                let range = t.range.map(|end| libm::log1p(end.abs()).copysign(end));
                let warped =
                    Self { range, error: t.error / (1.0 + (t.least() - t.error).max(0.0)) + UNIT };
                warped.rounded(LN_ERROR / UNIT)
            }
            // The model in f64 clamps much further out, so there is no bound once the f32 clamp may act.
            Formula::Reach(reach) => {
                Self { error: if self.size() < reach { self.error } else { f64::INFINITY }, ..self }
            }
            Formula::Activate(activation) => self.activated(activation),
            Formula::Fill => Self {
                range: span([self.range[0], self.range[1], constants[0]]),
                error: self.error.max(Self::stored([constants[0]; 2]).error),
            },
            // These results are exact whole numbers. A row's index is only looked up, so its range is unused.
            Formula::IsMissing | Formula::IsUnseen | Formula::Row { .. } => {
                Self { range: [0.0, 1.0], error: 0.0 }
            }
        }
    }

    fn activated(self, activation: Activation) -> Self {
        let [low, high] = span(self.range.map(|end| activation.apply(end)));
        if activation == Activation::Exp {
            // The layout `tables` first multiplies the argument by `log2(e)`, which is two more roundings.
            let shift = self.rounded(2.0).error;
            return Self { range: [low, high], error: high * libm::expm1(shift) }
                .rounded(EXP_ERROR / UNIT);
        }
        Self {
            range: [low - DEEPEST_DIP, high],
            error: STEEPEST * self.error + ACTIVATION_ERROR * (1.0 + self.size()),
        }
    }
}
