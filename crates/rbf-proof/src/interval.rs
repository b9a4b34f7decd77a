//! Intervals whose every operation rounds outward, so that the true result is always inside.

use rbf_core::Activation;
use std::f64::consts::SQRT_2;
use std::ops::{Add, Mul, Sub};

/// The numbers from one to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The least.
    pub low: f64,
    /// The greatest.
    pub high: f64,
}

/// Below every bump that matters, and far above the subnormal numbers, which are slow.
pub const TINY: f64 = 1e-150;

impl Interval {
    /// Only 0.
    pub const ZERO: Self = Self::point(0.0);
    /// Only 1.
    pub const ONE: Self = Self::point(1.0);

    /// Only this number.
    pub const fn point(value: f64) -> Self {
        Self { low: value, high: value }
    }

    /// Widens rounded ends by `ulps`. An end that overflowed or is NaN becomes infinite.
    #[inline]
    pub fn outward(low: f64, high: f64, ulps: f64) -> Self {
        let slack = |end: f64| end.abs() * (ulps * f64::EPSILON) + TINY;
        let (low, high) = (low - slack(low), high + slack(high));
        Self {
            low: if low.is_nan() { f64::NEG_INFINITY } else { low },
            high: if high.is_nan() { f64::INFINITY } else { high },
        }
    }

    /// A number halfway between the ends.
    pub fn middle(self) -> f64 {
        (self.low / 2.0 + self.high / 2.0).max(self.low).min(self.high)
    }

    /// The distance between the ends.
    pub fn width(self) -> f64 {
        self.high - self.low
    }

    /// The greatest absolute value.
    pub fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    /// The intersection. Both intervals hold the true value, so it does too.
    pub(crate) fn intersect(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The squares.
    #[inline]
    pub fn square(self) -> Self {
        let nearest = self.low.max(-self.high).max(0.0);
        Self::outward(nearest * nearest, self.magnitude() * self.magnitude(), 1.0)
    }

    /// `1 / self` of a quantity that is known to be positive.
    pub(crate) fn reciprocal(self) -> Self {
        Self::outward(
            1.0 / self.high,
            if self.low > 0.0 { 1.0 / self.low } else { f64::INFINITY },
            1.0,
        )
    }

    /// Encloses the exponential. It relies on libm's `exp` being within 1 ulp.
    #[inline]
    pub fn exp(self) -> Self {
        let power = |x: f64| if x < -350.0 { 0.0 } else { libm::exp(x) };
        let result = Self::outward(power(self.low), power(self.high), 2.0);
        Self { low: result.low.max(0.0), ..result }
    }

    /// The image under a function that is monotone between its `turns`, and is computed to 16 ulp.
    pub fn image(self, function: impl Fn(f64) -> f64, turns: &[f64]) -> Self {
        let inside = turns.iter().copied().filter(|turn| (self.low..=self.high).contains(turn));
        let values = inside.chain([self.low.max(f64::MIN), self.high.min(f64::MAX)]).map(function);
        let (low, high) = values
            .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), y| (low.min(y), high.max(y)));
        Self::outward(low, high, 16.0)
    }

    /// The values of an activation over this interval, and its slopes.
    pub fn activated(self, activation: Activation) -> [Self; 2] {
        use Activation::*;
        // Where the value turns, and where the slope turns or jumps.
        let (turns, bends): (&[f64], &[f64]) = match activation {
            Identity => return [self, Self::ONE],
            Silu => (&[-1.278464542761074], &[-2.399357280515468, 2.399357280515468]),
            Gelu => (&[-0.7517915246935645], &[-SQRT_2, SQRT_2]),
            Mish => (&[-1.1924312145154952], &[-2.256376396360793, 1.4905711794854284]),
            Hardswish => (&[-1.5], &[(-3f64).next_up(), 3f64.next_down()]),
            Tanh | Sigmoid | Selu | Tanhshrink | Softsign | Hardtanh | Hardsigmoid => (&[], &[0.0]),
            Exp => (&[], &[Activation::GREATEST_EXPONENT]),
            Relu | LeakyRelu | Elu | Celu | Softplus | LogSigmoid => (&[], &[]),
        };
        // These lose relative accuracy near zero: by cancellation, or in the far tail of `erfc`.
        let [value_error, slope_error] = match activation {
            Silu | Mish => [0.0, 1e-15],
            Gelu => [1e-15, 1e-15],
            Tanhshrink => [1e-15, 0.0],
            _ => [0.0, 0.0],
        };
        let values = self.image(|z| activation.apply(z), turns).widened(value_error);
        let slopes = self.image(|z| activation.slope(z), bends).widened(slope_error);
        let least_slope = if turns.is_empty() { 0.0 } else { -1.0 };
        [values, Self { low: slopes.low.max(least_slope), ..slopes }]
    }

    /// The values once they are kept within limits, and their slopes.
    pub fn clamped(self, [low, high]: [f64; 2]) -> [Self; 2] {
        let passes = Self {
            low: f64::from(low <= self.low && self.high <= high),
            high: f64::from(self.high >= low && self.low <= high),
        };
        [Self { low: self.low.clamp(low, high), high: self.high.clamp(low, high) }, passes]
    }

    fn widened(self, error: f64) -> Self {
        Self { low: self.low - error, high: self.high + error }
    }
}

impl Add for Interval {
    type Output = Self;

    #[inline]
    fn add(self, other: Self) -> Self {
        Self::outward(self.low + other.low, self.high + other.high, 1.0)
    }
}

impl Sub for Interval {
    type Output = Self;

    #[inline]
    fn sub(self, other: Self) -> Self {
        Self::outward(self.low - other.high, self.high - other.low, 1.0)
    }
}

impl Mul for Interval {
    type Output = Self;

    /// `min` and `max` pass over the NaN of zero times infinity, which stands for zero here; the
    /// other corners then span it.
    #[inline]
    fn mul(self, other: Self) -> Self {
        let [a, b, c, d] = [
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ];
        Self::outward(a.min(b).min(c.min(d)), a.max(b).max(c.max(d)), 1.0)
    }
}

impl Mul<f64> for Interval {
    type Output = Self;

    #[inline]
    fn mul(self, factor: f64) -> Self {
        let (a, b) = (self.low * factor, self.high * factor);
        if factor < 0.0 { Self::outward(b, a, 1.0) } else { Self::outward(a, b, 1.0) }
    }
}

impl std::iter::Sum for Interval {
    #[inline]
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Add::add)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A slope's enclosure reaches the public bounds only through the mean value theorem, which
    /// would hide a turn that is missed by little.
    #[test]
    fn an_activation_stays_within_its_enclosures() {
        let ends =
            [-1e300, -50.0, -4.0, -3.0, -2.0, -1.0, -0.5, 0.0, 0.5, 1.0, 2.0, 3.0, 4.0, 1e300];
        let dense = (-10_000..=10_000).map(|step| f64::from(step) / 2000.0);
        let points: Vec<f64> = dense.chain(ends).collect();
        for &activation in Activation::ALL {
            let samples: Vec<_> =
                points.iter().map(|&z| (z, [activation.apply(z), activation.slope(z)])).collect();
            for (at, &low) in ends.iter().enumerate() {
                for &high in &ends[at..] {
                    let enclosures = Interval { low, high }.activated(activation);
                    for (z, found) in samples.iter().filter(|(z, _)| (low..=high).contains(z)) {
                        let inside =
                            |k: usize| (enclosures[k].low..=enclosures[k].high).contains(&found[k]);
                        assert!(inside(0) && inside(1), "{activation} at {z} in {low}..{high}");
                    }
                }
            }
        }
    }
}
