use crate::Real;
use core::ops::{Add, Mul, Sub};

/// The loss of one output against its target. Training, model selection and scoring all use it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum LossFunction {
    /// `(output - target)^2`
    #[default]
    Squared,
    /// The squared error, except that a target at or above `at` means "at least this much": the
    /// target counts as `at`, and a higher output costs nothing.
    Censored {
        /// The censoring level, in the units of the target.
        at: f64,
    },
}

/// A number, or a vector register of them, so that each loss is written once for both.
pub(crate) trait Arithmetic:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self>
{
    /// A constant of the same kind as `self`.
    fn like(self, value: f64) -> Self;
    /// `if self < limit { then } else { otherwise }`
    fn select_below(self, limit: Self, then: Self, otherwise: Self) -> Self;
}

impl<T: Real> Arithmetic for T {
    #[inline(always)]
    fn like(self, value: f64) -> Self {
        T::from_f64(value)
    }

    #[inline(always)]
    fn select_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        if self < limit { then } else { otherwise }
    }
}

/// One term of a weighted loss.
pub(crate) struct Term<V> {
    /// The two factors of the loss. They are kept apart so that a kernel can sum with a fused multiply-add.
    pub factors: [V; 2],
    /// The derivative of the loss with respect to the output.
    pub gradient: V,
}

impl LossFunction {
    /// The loss.
    #[inline]
    pub fn value<T: Real>(self, output: T, target: T) -> f64 {
        let [a, b] = self.term(output, target, T::from_f64(1.0)).factors;
        a.to_f64() * b.to_f64()
    }

    /// The derivative of the loss with respect to the output.
    #[inline]
    pub fn gradient<T: Real>(self, output: T, target: T) -> T {
        self.term(output, target, T::from_f64(1.0)).gradient
    }

    /// An upper bound on the loss's second derivative. A step of `-gradient / curvature` therefore
    /// never overshoots, and least squares on such steps lowers the loss.
    pub fn curvature(self) -> f64 {
        match self {
            Self::Squared | Self::Censored { .. } => 2.0,
        }
    }

    /// The change of the output that the loss asks for: `-gradient / curvature`.
    #[inline]
    pub fn newton_step<T: Real>(self, output: T, target: T) -> T {
        self.gradient(output, target) * T::from_f64(-1.0 / self.curvature())
    }

    /// The error that users are shown for a mean loss: the RMSE, in the units of the target.
    pub fn metric(self, mean_value: f64) -> f64 {
        match self {
            Self::Squared | Self::Censored { .. } => libm::sqrt(mean_value),
        }
    }

    /// The same loss for targets that have been through the rising map `to_units`.
    pub fn in_units(self, to_units: impl Fn(f64) -> f64) -> Self {
        match self {
            Self::Squared => Self::Squared,
            Self::Censored { at } => Self::Censored { at: to_units(at) },
        }
    }

    #[inline(always)]
    pub(crate) fn term<V: Arithmetic>(self, output: V, target: V, weight: V) -> Term<V> {
        let mut residual = output - target;
        if let Self::Censored { at } = self {
            let level = output.like(at);
            let short = level.select_below(output, output.like(0.0), output - level);
            residual = target.select_below(level, residual, short);
        }
        let weighted = residual * weight;
        Term { factors: [weighted, residual], gradient: weighted + weighted }
    }
}
