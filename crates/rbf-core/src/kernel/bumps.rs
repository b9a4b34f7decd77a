//! The forward pass over one strip, which every job starts with.

use super::lanes::{Lanes, Ops};
use super::scratch::take;
use super::{Kernel, Real};
use fearless_simd::Simd;

/// The strip buffers of a forward pass.
pub struct Forward<'a, T> {
    /// The standardized inputs.
    pub u: &'a mut [T],
    /// `u` within reach, before a rotation.
    pub clamped: &'a mut [T],
    /// What distances are taken from: `u` within reach, rotated.
    pub v: &'a mut [T],
    /// Minus the base-2 logarithm of each bump.
    pub distances: &'a mut [T],
    /// Each bump, before division by their sum.
    pub bumps: &'a mut [T],
}

/// What a forward pass leaves in registers.
#[derive(Clone, Copy)]
pub struct Summary<S: Simd, T: Real, const U: usize> {
    /// The factor that normalizes the bumps, or 1.
    pub scale: Lanes<S, T, U>,
    /// NaN where an input is NaN. Vector `min` and `max` may drop a NaN, so it is carried apart.
    pub poison: Lanes<S, T, U>,
}

impl<T> Kernel<T> {
    /// The number of entries in a [`Forward`].
    pub(super) fn forward_entries(&self) -> usize {
        3 * self.dim + 2 * self.count
    }
}

impl<S: Simd, T: Real, const U: usize> Ops<S, T, U> {
    #[inline(always)]
    pub fn forward_buffers<'a>(
        self,
        kernel: &Kernel<T>,
        memory: &mut &'a mut [T],
    ) -> Forward<'a, T> {
        let (inputs, centers) = (kernel.dim * Self::WIDTH, kernel.count * Self::WIDTH);
        Forward {
            u: take(memory, inputs),
            clamped: take(memory, inputs),
            v: take(memory, inputs),
            distances: take(memory, centers),
            bumps: take(memory, centers),
        }
    }

    /// Fills `forward` from the strip buffer `signals`.
    #[inline(always)]
    pub fn forward(
        self,
        kernel: &Kernel<T>,
        signals: &[T],
        forward: &mut Forward<'_, T>,
    ) -> Summary<S, T, U> {
        let poison = self.standardize(kernel, signals, forward);
        let mut least = self.constant(T::LARGEST);
        let slots =
            kernel.centers.chunks_exact(kernel.dim).zip(self.entries_mut(forward.distances));
        if kernel.per_axis {
            for ((center, slot), sharpness) in slots.zip(kernel.sharpness.chunks_exact(kernel.dim))
            {
                let mut distance = self.constant(0.0);
                for ((v, &c), &sharpness) in self.entries(forward.v).zip(center).zip(sharpness) {
                    let offset = self.splat(c) - self.load(v);
                    distance = (offset * self.splat(sharpness)).mul_add(offset, distance);
                }
                distance.store(slot);
                least = least.min(distance);
            }
        } else {
            for ((center, slot), &sharpness) in slots.zip(&kernel.sharpness) {
                let distance = self.squared_distance(forward.v, center) * self.splat(sharpness);
                distance.store(slot);
                least = least.min(distance);
            }
        }

        let shift = if kernel.normalize { least } else { self.constant(0.0) };
        let mut sum = self.constant(0.0);
        for (distance, slot) in self.entries(forward.distances).zip(self.entries_mut(forward.bumps))
        {
            let bump = self.exp2(shift - self.load(distance));
            bump.store(slot);
            sum = sum + bump;
        }
        let one = self.constant(1.0);
        Summary { scale: if kernel.normalize { one / sum } else { one }, poison }
    }

    /// Differences are taken directly: the expanded form loses every digit on offset data.
    #[inline(always)]
    pub fn squared_distance(self, points: &[T], center: &[T]) -> Lanes<S, T, U> {
        let offset = self.splat(center[0]) - self.load(points);
        let mut sum = offset * offset;
        for (point, &c) in self.entries(&points[Self::WIDTH..]).zip(&center[1..]) {
            let offset = self.splat(c) - self.load(point);
            sum = offset.mul_add(offset, sum);
        }
        sum
    }

    /// Fills `u`, `clamped` and `v`, and returns the poison.
    #[inline(always)]
    fn standardize(
        self,
        kernel: &Kernel<T>,
        signals: &[T],
        forward: &mut Forward<'_, T>,
    ) -> Lanes<S, T, U> {
        let rotated = !kernel.rotation.is_empty();
        let within = if rotated { &mut *forward.clamped } else { &mut *forward.v };
        let slots = self.entries_mut(forward.u).zip(self.entries_mut(within));
        let mut poison = self.constant(0.0);
        for (((u_slot, within), &source), scaling) in
            slots.zip(&kernel.sources).zip(&kernel.scalings)
        {
            let mut x = self.entry(signals, source);
            poison = x.nan_or(poison);
            if let Some([center, inverse_scale]) = scaling.warp {
                let z = (x - self.splat(center)) * self.splat(inverse_scale);
                x = self.ln(self.constant(1.0) + z.abs()).copysign(z);
            }
            let u = (x - self.splat(scaling.mean)) * self.splat(scaling.inverse_std);
            u.store(u_slot);
            u.max(self.splat(-kernel.reach)).min(self.splat(kernel.reach)).store(within);
        }
        for (axis, slot) in
            kernel.rotation.chunks_exact(kernel.dim).zip(self.entries_mut(forward.v))
        {
            self.combine(forward.clamped, axis).store(slot);
        }
        poison
    }

    /// One output, its slope over the weighted sum, and the bumps' part of that sum.
    #[inline(always)]
    pub fn read_out(
        self,
        kernel: &Kernel<T>,
        forward: &Forward<'_, T>,
        summary: Summary<S, T, U>,
        output: usize,
    ) -> [Lanes<S, T, U>; 3] {
        let from_bumps =
            self.combine(forward.bumps, &kernel.weights[output * kernel.count..]) * summary.scale;
        let mut sum = from_bumps;
        if !kernel.linear.is_empty() {
            sum = sum + self.combine(forward.u, &kernel.linear[output * kernel.dim..]);
        }
        let [mut y, mut slope] =
            self.activate(kernel.activation, sum + self.splat(kernel.bias[output]));
        if let Some(&[low, high]) = kernel.clip.get(2 * output..2 * output + 2) {
            let (low, high, zero) = (self.splat(low), self.splat(high), self.constant(0.0));
            slope = y.if_below(low, zero, high.if_below(y, zero, slope));
            y = y.if_below(low, low, high.if_below(y, high, y));
        }
        [summary.poison.nan_or(y), slope, from_bumps]
    }
}
