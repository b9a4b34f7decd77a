//! The forward pass over one strip of rows, which prediction, gradients and design rows all start with.

use super::lanes::{Lanes, Ops};
use super::real::UNROLL;
use super::scratch::take;
use super::width::Width;
use super::{Kernel, Real};
use alloc::vec::Vec;

/// The strip buffers of a forward pass.
pub struct Forward<'a, T> {
    /// The standardized inputs.
    pub u: &'a mut [T],
    /// `u` clamped to the kernel's `reach`, before the rotation. Unused without a rotation.
    pub clamped: &'a mut [T],
    /// The coordinates that distances are taken in: `u`, clamped and then rotated.
    pub v: &'a mut [T],
    /// The base-2 logarithm of each bump. Any padding at the end repeats the last one.
    pub exponents: &'a mut [T],
    /// Each bump, before division by their sum.
    pub bumps: &'a mut [T],
}

/// What a forward pass leaves in registers.
#[derive(Clone, Copy)]
pub struct Summary<S: Width, T: Real, const U: usize> {
    /// The factor that normalizes the bumps, or 1.
    pub scale: Lanes<S, T, U>,
    /// The first output's weighted sum of bumps, which comes almost free with their sum.
    first: Lanes<S, T, U>,
    /// NaN in each row that has a NaN input, and else 0. Vector `min` and `max` may drop a NaN, so
    /// it is tracked separately.
    pub poison: Lanes<S, T, U>,
}

impl<T> Kernel<T> {
    /// The number of entries in a [`Forward`].
    pub(super) fn forward_entries(&self) -> usize {
        3 * self.dim + 2 * self.count.next_multiple_of(2)
    }
}

impl<S: Width, T: Real, const U: usize> Ops<S, T, U> {
    #[inline(always)]
    pub fn forward_buffers<'a>(
        self,
        kernel: &Kernel<T>,
        memory: &mut &'a mut [T],
    ) -> Forward<'a, T> {
        // A single row has its centres in the lanes, so its buffers are padded to whole groups of
        // registers. A strip takes the centres in pairs.
        let together = if S::IS_LONE { Ops::<S::Simd, T, UNROLL>::WIDTH } else { 2 };
        let (inputs, centers) =
            (kernel.dim * Self::WIDTH, kernel.count.next_multiple_of(together) * Self::WIDTH);
        Forward {
            u: take(memory, inputs),
            clamped: take(memory, inputs),
            v: take(memory, inputs),
            exponents: take(memory, centers),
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
        if kernel.per_axis {
            self.exponents::<true>(kernel, forward);
        } else {
            self.exponents::<false>(kernel, forward);
        }
        let mut sums = [self.constant(0.0); 2];
        // If every bump underflows, skip them: `summarize` then computes them relative to the greatest.
        if !(kernel.normalize && self.all_vanish(forward)) {
            self.single().exp2_all(forward.exponents, forward.bumps);
            sums = self.sum_and_combine(forward.bumps, &kernel.weights[..kernel.count]);
        }
        self.summarize(kernel, forward, sums, poison)
    }

    /// Finishes a forward pass, given the sum of the bumps and their sum with the first output's weights.
    #[inline(always)]
    pub fn summarize(
        self,
        kernel: &Kernel<T>,
        forward: &mut Forward<'_, T>,
        [mut sum, mut first]: [Lanes<S, T, U>; 2],
        poison: Lanes<S, T, U>,
    ) -> Summary<S, T, U> {
        let mut scale = self.constant(1.0);
        if kernel.normalize {
            if sum.any_below(self.constant(T::FAINT)) {
                self.lift_faint_rows(sum, forward);
                [sum, first] = self.sum_and_combine(forward.bumps, &kernel.weights[..kernel.count]);
            }
            scale = scale / sum;
        }
        Summary { scale, first, poison }
    }

    /// Whether every bump of every row underflows to zero. Near the data, the first centre already
    /// shows that they do not.
    #[inline(always)]
    fn all_vanish(self, forward: &Forward<'_, T>) -> bool {
        let floor = self.constant(T::FLUSH_BELOW);
        for exponent in self.entries(forward.exponents) {
            if floor.any_below(self.load(exponent)) {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn exponents<const PER_AXIS: bool>(self, kernel: &Kernel<T>, forward: &mut Forward<'_, T>) {
        let factors = kernel.paired_factors.chunks_exact(if PER_AXIS { kernel.dim } else { 1 });
        let pairs = kernel.paired_centers.chunks_exact(kernel.dim).zip(factors);
        for ((centers, factors), exponents) in
            pairs.zip(forward.exponents.chunks_exact_mut(2 * Self::WIDTH))
        {
            let [mut a, mut b] = self.squared_distances::<PER_AXIS>(forward.v, centers, factors);
            if !PER_AXIS {
                (a, b) = (a * self.splat(factors[0][0]), b * self.splat(factors[0][1]));
            }
            a.store(exponents);
            b.store(&mut exponents[Self::WIDTH..]);
        }
    }

    /// Far from every centre the bumps underflow, but their normalized values are well defined. So
    /// a row whose sum is below `FAINT` gets its bumps relative to the greatest. Other rows are
    /// unchanged, so no result depends on which rows share a strip.
    #[inline(always)]
    fn lift_faint_rows(self, sum: Lanes<S, T, U>, forward: &mut Forward<'_, T>) {
        let greatest = self.greatest_exponent(forward);
        let shift = sum.if_below(self.constant(T::FAINT), greatest, self.constant(0.0));
        for (exponent, slot) in self.entries(forward.exponents).zip(self.entries_mut(forward.bumps))
        {
            self.exp2(self.load(exponent) - shift).store(slot);
        }
    }

    #[inline(always)]
    fn greatest_exponent(self, forward: &Forward<'_, T>) -> Lanes<S, T, U> {
        let mut greatest = self.constant(-T::LARGEST);
        for exponent in self.entries(forward.exponents) {
            greatest = self.load(exponent).max(greatest);
        }
        greatest
    }

    /// The coverage score, which is the output of a distance operation.
    #[inline(always)]
    pub fn coverage(self, forward: &Forward<'_, T>) -> Lanes<S, T, U> {
        let mut score = self.greatest_exponent(forward) * self.constant(-core::f64::consts::LN_2);
        for v in self.entries(forward.v) {
            score = score.max(self.load(v) * self.load(v));
        }
        score
    }

    /// The squared distances to a pair of centres, which share each load and hide each other's
    /// latency. With `PER_AXIS`, each term has its own factor.
    ///
    /// Differences are taken directly: the expanded form loses every digit on offset data.
    #[inline(always)]
    pub fn squared_distances<const PER_AXIS: bool>(
        self,
        points: &[T],
        centers: &[[T; 2]],
        factors: &[[T; 2]],
    ) -> [Lanes<S, T, U>; 2] {
        let factors = if PER_AXIS { factors } else { centers };
        let mut terms = self.entries(points).zip(centers).zip(factors);
        let mut sums = [self.constant(0.0); 2];
        // Taking the first term outside the loop saves zeroing the sums, and one iteration.
        if let Some(((point, centers), factors)) = terms.next() {
            for side in 0..2 {
                let [scaled, offset] = self.term::<PER_AXIS>(point, centers[side], factors[side]);
                sums[side] = scaled * offset;
            }
        }
        for ((point, centers), factors) in terms {
            for side in 0..2 {
                let [scaled, offset] = self.term::<PER_AXIS>(point, centers[side], factors[side]);
                sums[side] = scaled.mul_add(offset, sums[side]);
            }
        }
        sums
    }

    /// The two factors of one term of a distance.
    #[inline(always)]
    fn term<const PER_AXIS: bool>(self, point: &[T], center: T, factor: T) -> [Lanes<S, T, U>; 2] {
        let offset = self.splat(center) - self.load(point);
        [if PER_AXIS { offset * self.splat(factor) } else { offset }, offset]
    }

    /// Fills `u`, `clamped` and `v`. Returns NaN in each row that has a NaN input, and else 0.
    #[inline(always)]
    pub fn standardize(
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
            if let Some([low, high]) = scaling.limits {
                x = x.max(self.splat(low)).min(self.splat(high));
            }
            if let Some([center, inverse_scale]) = scaling.warp {
                let z = (x - self.splat(center)) * self.splat(inverse_scale);
                x = self.ln(self.constant(1.0) + z.abs()).copysign(z);
            }
            let u = (x - self.splat(scaling.mean)) * self.splat(scaling.inverse_std);
            u.store(u_slot);
            u.max(self.splat(-kernel.reach)).min(self.splat(kernel.reach)).store(within);
        }
        if rotated {
            for (axis, slot) in
                kernel.rotation.chunks_exact(kernel.dim).zip(self.entries_mut(forward.v))
            {
                self.combine(forward.clamped, axis).store(slot);
            }
        }
        poison
    }

    /// One output, its derivative with respect to the weighted sum, and the bumps' part of that sum.
    #[inline(always)]
    pub fn read_out(
        self,
        kernel: &Kernel<T>,
        forward: &Forward<'_, T>,
        summary: Summary<S, T, U>,
        output: usize,
    ) -> [Lanes<S, T, U>; 3] {
        let weights = &kernel.weights[output * kernel.count..][..kernel.count];
        let from_bumps =
            if output == 0 { summary.first } else { self.combine(forward.bumps, weights) };
        let from_bumps = from_bumps * summary.scale;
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

/// Interleaves each two rows of `width` values, column by column. An odd last row pairs with itself.
pub fn paired<T: Copy>(values: &[T], width: usize) -> Vec<[T; 2]> {
    let mut pairs = Vec::with_capacity(values.len() / 2 + width);
    for rows in values.chunks(2 * width) {
        pairs.extend(rows.iter().zip(&rows[rows.len() - width..]).map(|(&a, &b)| [a, b]));
    }
    pairs
}
