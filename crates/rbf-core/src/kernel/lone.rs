//! The bumps of a single row. It cannot fill the lanes, so here the centres do.
//!
//! Each bump takes the same operations in the same order as in a strip, and so has the same bits.

use super::bumps::Forward;
use super::lanes::{Lanes, Ops};
use super::real::UNROLL;
use super::{Kernel, Real};
use alloc::{vec, vec::Vec};
use fearless_simd::Simd;

/// The most values in a register.
const WIDEST: usize = 16;

/// Centres and their factors by axis, each padded to whole registers.
#[derive(Clone, Debug)]
pub struct ByAxis<T> {
    stride: usize,
    centers: Vec<T>,
    factors: Vec<T>,
}

impl<T: Real> ByAxis<T> {
    pub fn of(kernel: &Kernel<T>) -> Self {
        let stride = kernel.count.next_multiple_of(WIDEST);
        let turned = |values: &[T], axes: usize| {
            let mut turned = vec![T::default(); axes * stride];
            for (center, row) in values.chunks_exact(axes).enumerate() {
                turned[center..]
                    .iter_mut()
                    .step_by(stride)
                    .zip(row)
                    .for_each(|(slot, &x)| *slot = x);
            }
            turned
        };
        let axes = if kernel.per_axis { kernel.dim } else { 1 };
        let centers = turned(&kernel.centers, kernel.dim);
        Self { stride, centers, factors: turned(&kernel.sharpness, axes) }
    }
}

impl<S: Simd, T: Real, const U: usize> Ops<S, T, U> {
    /// Fills `exponents` and `bumps` for a strip that holds one row in every lane, and returns
    /// the sums for [`Ops::summarize`].
    #[inline(always)]
    pub fn lone_bumps(
        self,
        kernel: &Kernel<T>,
        by_axis: &ByAxis<T>,
        forward: &mut Forward<'_, T>,
    ) -> [Lanes<S, T, U>; 2] {
        let (wide, mut first) = (self.resized::<UNROLL>(), 0);
        let [mut exponents, mut bumps] = [[T::default(); UNROLL * WIDEST]; 2];
        let mut slots = self.entries_mut(forward.exponents).zip(self.entries_mut(forward.bumps));
        let [mut sum, mut weighted] = [self.constant(0.0); 2];
        while first < kernel.count {
            let (left, found) = (kernel.count - first, [&mut exponents[..], &mut bumps[..]]);
            let len = if left >= UNROLL * Self::LEN {
                wide.across(kernel, by_axis, first, self.entries(forward.v), found)
            } else {
                self.single().across(kernel, by_axis, first, self.entries(forward.v), found)
            };
            let found =
                exponents.iter().zip(&bumps).zip(&kernel.weights[first..first + len.min(left)]);
            for (((&exponent, &bump), &weight), slots) in found.zip(&mut slots) {
                let bump = self.splat(bump);
                self.splat(exponent).store(slots.0);
                bump.store(slots.1);
                (sum, weighted) = (sum + bump, bump.mul_add(self.splat(weight), weighted));
            }
            first += len;
        }
        // An odd last centre stands twice.
        if let Some((exponent, _)) = slots.next() {
            self.splat(exponents[(kernel.count - 1) % Self::LEN]).store(exponent);
        }
        [sum, weighted]
    }

    /// The exponents and the bumps of the centres from `first` on, and how many those are.
    #[inline(always)]
    fn across(
        self,
        kernel: &Kernel<T>,
        by_axis: &ByAxis<T>,
        first: usize,
        point: core::slice::ChunksExact<'_, T>,
        [exponents, bumps]: [&mut [T]; 2],
    ) -> usize {
        let (mut sum, mut at) = (self.constant(0.0), first);
        for v in point {
            let offset = self.load(&by_axis.centers[at..]) - self.splat(v[0]);
            let scaled = match kernel.per_axis {
                true => offset * self.load(&by_axis.factors[at..]),
                false => offset,
            };
            sum = scaled.mul_add(offset, sum);
            at += by_axis.stride;
        }
        if !kernel.per_axis {
            sum = sum * self.load(&by_axis.factors[first..]);
        }
        sum.store(exponents);
        self.exp2(sum).store(bumps);
        Self::WIDTH
    }
}
