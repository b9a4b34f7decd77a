//! Elementary functions on lanes.

use super::Real;
use super::lanes::{Lanes, Ops, each};
use super::real::Exp2;
use super::width::Width;
use crate::Activation;
use core::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};
use fearless_simd::SimdFloat;

impl<S: Width, T: Real, const U: usize> Ops<S, T, U> {
    const FLOOR: f64 = T::FLUSH_BELOW - 1.0;
    /// `2^(FLOOR + EXPONENT_BIAS)`
    const LIFT: f64 = f64::from_bits(((1023.0 + T::EXPONENT_BIAS + Self::FLOOR) as u64) << 52);

    /// `2^x` for `x <= 0`, within 4 ulp, and zero below `2^FLUSH_BELOW`.
    #[inline(always)]
    pub fn exp2(self, x: Lanes<S, T, U>) -> Lanes<S, T, U> {
        self.exp2_finish(self.exp2_expand(self.exp2_reduce(x)))
    }

    /// [`Ops::exp2`] of every entry of a strip buffer, which must be empty or have at least two entries.
    ///
    /// The loop is software-pipelined: each iteration takes three entries through one stage each. With
    /// one long dependency chain per entry, waiting instructions would fill the processor's scheduler.
    #[inline(always)]
    pub fn exp2_all(self, exponents: &[T], powers: &mut [T]) {
        let mut exponents = self.entries(exponents);
        let (Some(first), Some(second)) = (exponents.next(), exponents.next()) else { return };
        let (most, last) = powers.split_at_mut(exponents.len() * Self::WIDTH);
        let mut expanded = self.exp2_expand(self.exp2_reduce(self.load(first)));
        let mut reduced = self.exp2_reduce(self.load(second));
        for (next, slot) in exponents.zip(self.entries_mut(most)) {
            self.exp2_finish(expanded).store(slot);
            expanded = self.exp2_expand(reduced);
            reduced = self.exp2_reduce(self.load(next));
        }
        self.exp2_finish(expanded).store(last);
        self.exp2_finish(self.exp2_expand(reduced)).store(&mut last[Self::WIDTH..]);
    }

    /// [`Ops::exp2`] of any number of values. The last few go through `spare`, which holds a strip.
    #[inline(always)]
    pub fn exp2_in_place(self, values: &mut [T], spare: &mut [T]) {
        let mut strips = values.chunks_exact_mut(Self::WIDTH);
        for strip in &mut strips {
            self.exp2(self.load(strip)).store(strip);
        }
        let rest = strips.into_remainder();
        spare[..rest.len()].copy_from_slice(rest);
        self.exp2(self.load(spare)).store(spare);
        rest.copy_from_slice(&spare[..rest.len()]);
    }

    /// Splits `2^x` into a fraction `r` of the exponent, from -1/2 to 1/2, and a whole power of two
    /// divided by [`Ops::LIFT`].
    #[inline(always)]
    fn exp2_reduce(self, x: Lanes<S, T, U>) -> [Lanes<S, T, U>; 2] {
        // Adding `rounder` rounds `x` to a whole number, and leaves `x - FLOOR` in the low bits.
        // Shifted into the exponent field, those bits make a power of two, or exactly zero at `FLOOR`.
        let rounder = self.constant((3u64 << (T::MANTISSA_BITS - 1)) as f64 - Self::FLOOR);
        let x = x.max(self.constant(Self::FLOOR));
        let shifted = x + rounder;
        let power = each!(x, k => SimdFloat::from_bits(shifted.0[k].to_bits() << T::MANTISSA_BITS));
        [x - (shifted - rounder), power]
    }

    /// Approximates `2^r`. Returns what `exp2_finish` combines: two factors for a polynomial, or a
    /// numerator and a denominator for a ratio.
    #[inline(always)]
    fn exp2_expand(self, [r, power]: [Lanes<S, T, U>; 2]) -> [Lanes<S, T, U>; 2] {
        let (r2, lift) = (r * r, Self::LIFT);
        match T::EXP2 {
            Exp2::Polynomial(c) => {
                let high = self.pair(&c, 4, lift, r).mul_add(r2, self.pair(&c, 2, lift, r));
                [high.mul_add(r2, self.pair(&c, 0, lift, r)), power]
            }
            Exp2::Ratio { odd, even } => {
                let p = self.pair(&odd, 1, 1.0, r2).mul_add(r2, self.constant(odd[0]));
                let q = (r2 + self.constant(even[1])).mul_add(r2, self.constant(even[0]));
                let below = each!(p, k => p.0[k].mul_sub(r.0[k], q.0[k]));
                [p.mul_add(r, q) * power, below * self.constant(-1.0 / lift)]
            }
        }
    }

    #[inline(always)]
    fn exp2_finish(self, [a, b]: [Lanes<S, T, U>; 2]) -> Lanes<S, T, U> {
        if matches!(T::EXP2, Exp2::Ratio { .. }) { a / b } else { a * b }
    }

    /// `lift (c[at] + c[at + 1] r)`
    #[inline(always)]
    fn pair(self, c: &[f64], at: usize, lift: f64, r: Lanes<S, T, U>) -> Lanes<S, T, U> {
        r.mul_add(self.constant(lift * c[at + 1]), self.constant(lift * c[at]))
    }

    /// `ln(x)` for `x >= 1`.
    #[inline(always)]
    pub fn ln(self, x: Lanes<S, T, U>) -> Lanes<S, T, U> {
        // x = 2^e m with m from sqrt(1/2) to sqrt(2).
        let root = self.constant(FRAC_1_SQRT_2).0[0].to_bits();
        let integer = self.constant((1u64 << T::MANTISSA_BITS) as f64);
        let (mut mantissa, mut exponent) = (x, x);
        for k in 0..U {
            let e = (x.0[k].to_bits() - root) >> T::MANTISSA_BITS;
            mantissa.0[k] = SimdFloat::from_bits(x.0[k].to_bits() - (e << T::MANTISSA_BITS));
            exponent.0[k] = SimdFloat::from_bits(e | integer.0[k].to_bits());
        }
        let one = self.constant(1.0);
        let s = (mantissa - one) / (mantissa + one);
        let mut series = self.constant(0.0);
        for term in (0..T::LN_TERMS).rev() {
            series = series.mul_add(s * s, self.constant(2.0 / (2 * term + 1) as f64));
        }
        (exponent - integer).mul_add(self.constant(LN_2), s * series)
    }

    /// [`Activation::apply`] and [`Activation::slope`]. Near zero their error is absolute, on the
    /// order of the rounding error of 1.
    #[inline(always)]
    pub fn activate(self, activation: Activation, z: Lanes<S, T, U>) -> [Lanes<S, T, U>; 2] {
        let (zero, one) = (self.constant(0.0), self.constant(1.0));
        match activation {
            Activation::Identity => return [z, one],
            Activation::Relu => return [z.if_below(zero, zero, z), zero.if_below(z, one, zero)],
            Activation::LeakyRelu => {
                let slope = zero.if_below(z, one, self.constant(Activation::LEAK));
                return [z * slope, slope];
            }
            Activation::Elu
            | Activation::Tanh
            | Activation::Sigmoid
            | Activation::Softplus
            | Activation::Silu => {}
            _ => return self.activate_by_lane(activation, z),
        }
        let rate = if activation == Activation::Tanh { 2.0 } else { 1.0 };
        let small = self.exp2(z.abs() * self.constant(-rate * LOG2_E));
        let large = one / (one + small);
        let (sigmoid, bell) = (z.if_below(zero, small, one) * large, small * large * large);
        match activation {
            Activation::Elu => [z.if_below(zero, small - one, z), z.if_below(zero, small, one)],
            Activation::Tanh => [((one - small) * large).copysign(z), bell * self.constant(4.0)],
            Activation::Softplus => [z.if_below(zero, zero, z) + self.ln(one + small), sigmoid],
            Activation::Silu => [z * sigmoid, z.mul_add(bell, sigmoid)],
            _ => [sigmoid, bell],
        }
    }

    /// Rare activations go through their scalar form, since each vector form is compiled into
    /// every kernel for every instruction set.
    #[inline(always)]
    fn activate_by_lane(self, activation: Activation, z: Lanes<S, T, U>) -> [Lanes<S, T, U>; 2] {
        const MOST_LANES: usize = 16;
        let [mut values, mut slopes] = [[[T::default(); MOST_LANES]; U]; 2];
        let (values, slopes) = (values.as_flattened_mut(), slopes.as_flattened_mut());
        z.store(values);
        activate_in_place(activation, &mut values[..Self::WIDTH], slopes);
        [self.load(values), self.load(slopes)]
    }
}

/// Marked cold so that registers are saved around the call only when it is made.
#[cold]
#[inline(never)]
fn activate_in_place<T: Real>(activation: Activation, values: &mut [T], slopes: &mut [T]) {
    for (value, slope) in values.iter_mut().zip(slopes) {
        let z = value.to_f64();
        (*value, *slope) = (T::from_f64(activation.apply(z)), T::from_f64(activation.slope(z)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::InstructionSet;
    use fearless_simd::{Simd, dispatch};

    /// The worst error of `exp2` in ulp, from the flush threshold up to 0.
    fn worst_ulp<S: Simd, T: Real>(simd: S) -> f64 {
        let ops = Ops::<S, T, 1>::new(simd);
        let error = |step: u32| {
            let x = T::from_f64(T::FLUSH_BELOW * libm::pow(f64::from(step) / 400_003.0, 2.0));
            let exact = libm::exp2(x.to_f64());
            let ulp = T::EPSILON * libm::exp2(libm::floor(libm::log2(exact)));
            (ops.exp2(ops.splat(x)).0[0][0].to_f64() - exact).abs() / ulp
        };
        (0..=400_003).map(error).fold(0.0, f64::max)
    }

    #[test]
    fn the_exponential_is_within_4_ulp() {
        for set in InstructionSet::available() {
            let single = dispatch!(set.level, simd => worst_ulp::<_, f32>(simd));
            let double = dispatch!(set.level, simd => worst_ulp::<_, f64>(simd));
            assert!(single <= 4.0 && double <= 4.0, "{set:?}: {single} and {double} ulp");
        }
    }
}
