//! The bumps of a single row. One row cannot fill the vector lanes, so each lane holds a centre instead.
//!
//! Each bump takes the same operations in the same order as in a strip, and so has the same bits.

use super::bumps::{Forward, Summary};
use super::lanes::Ops;
use super::real::UNROLL;
use super::scratch::take;
use super::width::Width;
use super::{Kernel, Real, Scratch};
use alloc::vec::Vec;

/// The centres and their sharpness factors, in groups that each fill one or a few registers. Within
/// a group they are stored axis by axis. Copies of the last centre pad the last group.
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

/// The number of registers that the next group of centres takes, when `left` centres remain.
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
        // The sums are one long dependency chain. In one loop with `exp2`, they overlap with the next bumps.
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
        // Cut off the stale end of the buffer, so that the search for the greatest exponent cannot see it.
        forward.exponents = take(&mut forward.exponents, kernel.count);
        self.summarize(kernel, forward, [sum, weighted], poison)
    }

    /// Writes the exponents of the group of centres that starts at `first`, and returns the group's size.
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
