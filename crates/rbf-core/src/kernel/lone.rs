//! The bumps of a single row. It cannot fill the lanes, so here the centres do.
//!
//! Each bump takes the same operations in the same order as in a strip, and so has the same bits.

use super::bumps::{Forward, Summary};
use super::lanes::Ops;
use super::real::UNROLL;
use super::scratch::take;
use super::width::Width;
use super::{Kernel, Real, Scratch};
use alloc::vec::Vec;

/// Centres and their factors in groups that fill some registers, and within a group by axis.
/// Copies of the last centre fill the last group.
#[derive(Clone, Debug)]
pub struct ByAxis<T> {
    centers: Vec<T>,
    factors: Vec<T>,
}

impl<T: Real> ByAxis<T> {
    pub fn of(kernel: &Kernel<T>, scratch: &Scratch<T>) -> Self {
        let lanes = scratch.strip() / UNROLL;
        let turned = |values: &[T], axes: usize| {
            let (mut turned, mut first) = (Vec::new(), 0);
            while first < kernel.count {
                let group = first..first + lanes * registers(kernel.count - first, lanes);
                for axis in 0..axes {
                    turned.extend(
                        group.clone().map(|at| values[at.min(kernel.count - 1) * axes + axis]),
                    );
                }
                first = group.end;
            }
            turned
        };
        let factors = turned(&kernel.sharpness, if kernel.per_axis { kernel.dim } else { 1 });
        Self { centers: turned(&kernel.centers, kernel.dim), factors }
    }
}

/// Those of the next group, if so many centres are `left`.
#[inline(always)]
fn registers(left: usize, lanes: usize) -> usize {
    match left.div_ceil(lanes) {
        few @ (1 | 2) => few,
        _ => UNROLL,
    }
}

impl<S: Width, T: Real, const U: usize> Ops<S, T, U> {
    /// [`Ops::forward`] of one row.
    #[inline(always)]
    pub fn forward_alone(
        self,
        kernel: &Kernel<T>,
        by_axis: &ByAxis<T>,
        signals: &[T],
        forward: &mut Forward<'_, T>,
    ) -> Summary<S, T, U> {
        let poison = self.standardize(kernel, signals, forward);
        let (wide, mut first) = (self.widest::<1>(), 0);
        let lanes = Ops::<S::Simd, T, 1>::LEN;
        while first < kernel.count {
            first += match registers(kernel.count - first, lanes) {
                1 => wide.across(kernel, by_axis, first, forward),
                2 => self.widest::<2>().across(kernel, by_axis, first, forward),
                _ => self.widest::<UNROLL>().across(kernel, by_axis, first, forward),
            };
        }
        let [mut sum, mut weighted] = [self.constant(0.0); 2];
        let mut weights = kernel.weights[..kernel.count].iter();
        // The sums are one long chain, which runs while the next bumps are made.
        'all: for (exponents, bumps) in
            wide.entries(forward.exponents).zip(wide.entries_mut(forward.bumps))
        {
            wide.exp2(wide.load(exponents)).store(bumps);
            for &bump in &*bumps {
                let Some(&weight) = weights.next() else { break 'all };
                let bump = self.splat(bump);
                (sum, weighted) = (sum + bump, bump.mul_add(self.splat(weight), weighted));
            }
        }
        // Beyond the last group the buffer is stale, and must not count as a greatest exponent.
        forward.exponents = take(&mut forward.exponents, kernel.count);
        self.summarize(kernel, forward, [sum, weighted], poison)
    }

    /// Writes the exponents of the centres from `first` on, and returns how many those are.
    #[inline(always)]
    fn across(
        self,
        kernel: &Kernel<T>,
        by_axis: &ByAxis<T>,
        first: usize,
        forward: &mut Forward<'_, T>,
    ) -> usize {
        let terms = self.entries(&by_axis.centers[first * kernel.dim..]).zip(&*forward.v);
        let mut sum = self.constant(0.0);
        if kernel.per_axis {
            for ((centers, &v), factors) in
                terms.zip(self.entries(&by_axis.factors[first * kernel.dim..]))
            {
                let offset = self.load(centers) - self.splat(v);
                sum = (offset * self.load(factors)).mul_add(offset, sum);
            }
        } else {
            for (centers, &v) in terms {
                let offset = self.load(centers) - self.splat(v);
                sum = offset.mul_add(offset, sum);
            }
            sum = sum * self.load(&by_axis.factors[first..]);
        }
        sum.store(&mut forward.exponents[first..]);
        Self::WIDTH
    }
}
