//! Loss and gradient, fused with the forward pass.

use super::bumps::Forward;
use super::lanes::{Lanes, Ops};
use super::real::Job;
use super::scratch::take;
use super::{Kernel, Mode, Real, Scratch};
use crate::loss::Term;
use crate::{Activation, Error, LossFunction, Matrix, Rows};
use alloc::{vec, vec::Vec};
use core::f64::consts::LN_2;
use fearless_simd::Simd;

/// Running sums move from `T` into f64 after this many rows, before f32 loses digits.
const FLUSH_ROWS: usize = 8192;

/// What is differentiated. It is a sum over rows and outputs, not a mean.
#[derive(Clone, Copy, Debug)]
pub enum Loss<'a, T> {
    /// `row_weight target_weight function(output, target)`
    Targets {
        /// The loss of one output against its target.
        function: LossFunction,
        /// One column per output.
        targets: Rows<'a, T>,
        /// One per row. `None` is 1 for all.
        row_weights: Option<&'a [T]>,
        /// One per output. `None` is 1 for all.
        target_weights: Option<&'a [T]>,
    },
    /// `row_weight` times minus the logarithm of the class's probability. The outputs are the logits
    /// of the classes. If there is one output, there are two classes, and the first has the logit 0.
    Classes {
        /// One column: the number of each row's class, from 0.
        classes: Rows<'a, T>,
        /// One per row. `None` is 1 for all.
        row_weights: Option<&'a [T]>,
    },
    /// `slope * output`, where the table gives another loss's derivative with respect to each
    /// output of each row. This is how a gradient is back-propagated through a network.
    Slopes(Rows<'a, T>),
}

/// A loss and its gradient over the parameters of a block. A part that the block lacks is empty.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BlockGradient {
    /// The loss.
    pub loss: f64,
    /// `[N, m]`
    pub centers: Matrix,
    /// The gradient with respect to the logarithm of each width: `[N, 1]` or `[N, m]`.
    pub log_widths: Matrix,
    /// `[m, m]`
    pub rotation: Matrix,
    /// `[p, N]`
    pub output_weights: Matrix,
    /// `[p, m]`
    pub linear_weights: Matrix,
    /// `[p]`
    pub bias: Vec<f64>,
}

impl BlockGradient {
    /// Adds the loss and the gradient of other rows.
    pub fn merge(&mut self, other: &Self) {
        self.loss += other.loss;
        self.centers.accumulate(&other.centers);
        self.log_widths.accumulate(&other.log_widths);
        self.rotation.accumulate(&other.rotation);
        self.output_weights.accumulate(&other.output_weights);
        self.linear_weights.accumulate(&other.linear_weights);
        self.bias.iter_mut().zip(&other.bias).for_each(|(sum, term)| *sum += term);
    }
}

pub struct Pass<'a, T> {
    kernel: &'a Kernel<T>,
    rows: Rows<'a, T>,
    loss: Loss<'a, T>,
    /// One total for each running sum, in the order of [`Sums`].
    totals: &'a mut [f64],
    input_slopes: Option<&'a mut [T]>,
}

/// The running sums that the gradient is made from. Each takes one register's worth of memory, or
/// one number once its lanes are added up. Below, `q` is the derivative of the loss with respect to
/// a bump's logarithm, and `t = center - v`.
struct Sums<'a, T> {
    loss: &'a mut [T],
    bias: &'a mut [T],
    weights: &'a mut [T],
    linear: &'a mut [T],
    /// `q t`
    offsets: &'a mut [T],
    /// `q t^2` per axis, or `q exponent`.
    spreads: &'a mut [T],
    /// The derivative of the loss with respect to `v`, times the clamped `u`.
    rotation: &'a mut [T],
}

impl<T: Real> Kernel<T> {
    /// The loss over these rows, and its gradient.
    ///
    /// If `input_slopes` is given, it receives the loss's derivative with respect to each input, row by row.
    pub fn gradient(
        &self,
        rows: Rows<'_, T>,
        loss: Loss<'_, T>,
        input_slopes: Option<&mut [T]>,
        scratch: &mut Scratch<T>,
    ) -> Result<BlockGradient, Error> {
        Error::require(
            matches!(self.mode, Mode::Sum),
            "operation",
            "a block, for a gradient",
            "another operation",
        )?;
        let (given, weights) = loss.tables();
        Error::require_size("inputs", self.dim, rows.width())?;
        let is_classes = matches!(loss, Loss::Classes { .. });
        Error::require_size("targets", if is_classes { 1 } else { self.outputs }, given.width())?;
        let is_plain = self.activation == Activation::Identity && self.clip.is_empty();
        Error::require(
            is_plain || !is_classes,
            "activation",
            "the identity, with no limits, for logits",
            self.activation,
        )?;
        Error::require_size("rows of targets", rows.len(), given.len())?;
        Error::require_size("row weights", rows.len(), weights.map_or(rows.len(), <[T]>::len))?;
        if let Loss::Targets { target_weights: Some(weights), .. } = loss {
            Error::require_size("target weights", self.outputs, weights.len())?;
        }
        if let Some(slopes) = &input_slopes {
            Error::require_size("places for input slopes", rows.len() * self.dim, slopes.len())?;
        }
        let mut totals = vec![0.0; self.sum_counts().iter().sum()];
        let entries = 2 * self.dim + 2 * self.outputs + self.count + 1 + self.forward_entries();
        let strip = scratch.strip();
        let len = entries * strip + totals.len() * (strip / super::real::UNROLL);
        let pass = Pass { kernel: self, rows, loss, totals: &mut totals, input_slopes };
        scratch.run(Job::Backward(pass), len);
        self.gradient_from(self.split_sums(&mut totals, 1))
    }

    fn sum_counts(&self) -> [usize; 7] {
        let Self { weights, linear, centers, sharpness, rotation, .. } = self;
        [
            1,
            self.outputs,
            weights.len(),
            linear.len(),
            centers.len(),
            sharpness.len(),
            rotation.len(),
        ]
    }

    #[inline(always)]
    fn split_sums<'a, V>(&self, mut memory: &'a mut [V], len: usize) -> Sums<'a, V> {
        let [loss, bias, weights, linear, offsets, spreads, rotation] =
            self.sum_counts().map(|count| take(&mut memory, count * len));
        Sums { loss, bias, weights, linear, offsets, spreads, rotation }
    }

    /// Applies the chain rule from the kernel's parameters (sharpness, rotated centres) to the block's own.
    fn gradient_from(&self, totals: Sums<'_, f64>) -> Result<BlockGradient, Error> {
        let (count, dim) = (self.count, self.dim);
        let axes = if self.per_axis { dim } else { 1 };
        let sharpness = |i: usize, j: usize| self.sharpness[i * axes + j.min(axes - 1)].to_f64();
        let mut centers = Matrix::from_fn(count, dim, |i, j| {
            2.0 * LN_2 * sharpness(i, j) * totals.offsets[i * dim + j]
        });
        let log_widths = Matrix::from_fn(count, axes, |i, j| {
            let factor = if self.per_axis { sharpness(i, j) } else { 1.0 };
            -2.0 * LN_2 * factor * totals.spreads[i * axes + j]
        });
        let mut rotation = Matrix::default();
        if !self.rotation.is_empty() {
            rotation = Matrix::new(dim, dim, totals.rotation.to_vec())?;
            let rotated = core::mem::replace(&mut centers, Matrix::zeros(count, dim));
            for i in 0..count {
                for (axis, (row, &slope)) in
                    self.rotation.chunks_exact(dim).zip(&rotated[i]).enumerate()
                {
                    centers[i].iter_mut().zip(row).for_each(|(sum, a)| *sum += slope * a.to_f64());
                    let center = &self.unrotated[i];
                    rotation[axis].iter_mut().zip(center).for_each(|(sum, c)| *sum += slope * c);
                }
            }
        }
        Ok(BlockGradient {
            loss: totals.loss[0],
            centers,
            log_widths,
            rotation,
            output_weights: Matrix::new(self.outputs, count, totals.weights.to_vec())?,
            linear_weights: Matrix::new(self.outputs, self.linear_len(), totals.linear.to_vec())?,
            bias: totals.bias.to_vec(),
        })
    }
}

impl<'a, T: Copy> Loss<'a, T> {
    /// The plain sum of squared errors.
    pub fn squared(targets: Rows<'a, T>) -> Self {
        let function = LossFunction::Squared;
        Self::Targets { function, targets, row_weights: None, target_weights: None }
    }

    #[inline(always)]
    fn tables(&self) -> (Rows<'a, T>, Option<&'a [T]>) {
        match *self {
            Self::Targets { targets, row_weights, .. }
            | Self::Classes { classes: targets, row_weights } => (targets, row_weights),
            Self::Slopes(slopes) => (slopes, None),
        }
    }
}

impl<S: Simd, T: Real, const U: usize> Ops<S, T, U> {
    #[inline(always)]
    pub fn backward(self, pass: Pass<'_, T>, mut memory: &mut [T]) {
        let Pass { kernel, rows, loss, totals, mut input_slopes } = pass;
        let (given, weights) = loss.tables();
        let x = take(&mut memory, kernel.dim * Self::WIDTH);
        let v_slopes = take(&mut memory, kernel.dim * Self::WIDTH);
        // Holds the targets at first, and then the loss's derivative with respect to each weighted sum.
        let errors = take(&mut memory, kernel.outputs * Self::WIDTH);
        let levels = take(&mut memory, kernel.outputs * Self::WIDTH);
        let q = take(&mut memory, kernel.count * Self::WIDTH);
        let spare = take(&mut memory, Self::WIDTH);
        let mut forward = self.forward_buffers(kernel, &mut memory);

        for chunk in (0..rows.len()).step_by(FLUSH_ROWS) {
            memory.fill(T::default());
            let mut sums = kernel.split_sums(memory, Self::LEN);
            for first in (chunk..rows.len().min(chunk + FLUSH_ROWS)).step_by(Self::WIDTH) {
                self.gather(&rows, first, x);
                self.gather(&given, first, errors);
                let weight = self.row_weights(weights, first, rows.len(), spare);
                let summary = self.forward(kernel, x, &mut forward);
                let is_classes = matches!(loss, Loss::Classes { .. });
                if is_classes {
                    let class = self.load(errors);
                    for (output, (logit, level)) in
                        self.entries_mut(errors).zip(self.entries_mut(levels)).enumerate()
                    {
                        let [y, _, from_bumps] = self.read_out(kernel, &forward, summary, output);
                        y.store(logit);
                        from_bumps.store(level);
                    }
                    self.class_slopes(class, weight, errors, sums.loss);
                }
                for (output, slot) in self.entries_mut(errors).enumerate() {
                    let [error, from_bumps] = if is_classes {
                        [self.load(slot), self.entry(levels, output)]
                    } else {
                        let [y, slope, from_bumps] =
                            self.read_out(kernel, &forward, summary, output);
                        [
                            self.loss_slope(&loss, output, [y, self.load(slot), weight], sums.loss)
                                * slope,
                            from_bumps,
                        ]
                    };
                    error.store(slot);
                    // Raising one normalized bump lowers the others.
                    let level = if kernel.normalize { from_bumps } else { self.constant(0.0) };
                    self.through_readout(
                        kernel,
                        &forward,
                        output,
                        [error, summary.scale, level],
                        q,
                        &mut sums,
                    );
                }
                self.through_distances(kernel, &forward, q, &mut sums);
                if input_slopes.is_some() || !kernel.rotation.is_empty() {
                    self.through_rotation(kernel, &forward, q, v_slopes, sums.rotation);
                }
                if let Some(table) = &mut input_slopes {
                    for input in 0..kernel.dim {
                        self.input_slope(kernel, input, x, v_slopes, errors).store(spare);
                        self.scatter(spare, table, kernel.dim, first, input);
                    }
                }
            }
            for (total, sum) in totals.iter_mut().zip(memory.chunks_exact(Self::LEN)) {
                *total += self.single().load(sum).total();
            }
        }
    }

    /// Adds the log loss to `total`, and replaces each logit by the loss's derivative with respect to it.
    #[inline(always)]
    fn class_slopes(
        self,
        class: Lanes<S, T, U>,
        weight: Lanes<S, T, U>,
        logits: &mut [T],
        total: &mut [T],
    ) {
        let (is_binary, zero, half) =
            (logits.len() == Self::WIDTH, self.constant(0.0), self.constant(0.5));
        let mut own = zero;
        for (logit, number) in self.entries(logits).zip(u32::from(is_binary)..) {
            own =
                (class - self.constant(number.into())).abs().if_below(half, self.load(logit), own);
        }
        (self.softmax(logits, is_binary) - own).add_product_to(weight, total);
        for (slot, number) in self.entries_mut(logits).zip(u32::from(is_binary)..) {
            let is_own = (class - self.constant(number.into())).abs().if_below(
                half,
                self.constant(1.0),
                zero,
            );
            ((self.load(slot) - is_own) * weight).store(slot);
        }
    }

    /// Adds one output's loss to `total`, and returns the loss's derivative with respect to that output.
    #[inline(always)]
    fn loss_slope(
        self,
        loss: &Loss<'_, T>,
        output: usize,
        [y, given, mut weight]: [Lanes<S, T, U>; 3],
        total: &mut [T],
    ) -> Lanes<S, T, U> {
        let &Loss::Targets { function, target_weights, .. } = loss else {
            given.add_product_to(y, total);
            return given;
        };
        if let Some(weights) = target_weights {
            weight = weight * self.splat(weights[output]);
        }
        let Term { factors: [a, b], gradient } = function.term(y, given, weight);
        a.add_product_to(b, total);
        gradient
    }

    /// Sums the gradient of one output's weights, and adds that output's part to `q`, the loss's
    /// derivative with respect to each bump's logarithm.
    #[inline(always)]
    fn through_readout(
        self,
        kernel: &Kernel<T>,
        forward: &Forward<'_, T>,
        output: usize,
        [error, scale, level]: [Lanes<S, T, U>; 3],
        q: &mut [T],
        sums: &mut Sums<'_, T>,
    ) {
        error.add_to(&mut sums.bias[output * Self::LEN..][..Self::LEN]);
        let linear = &mut sums.linear[output * kernel.linear_len() * Self::LEN..];
        for (u, sum) in self.entries(forward.u).zip(linear.chunks_exact_mut(Self::LEN)) {
            self.load(u).add_product_to(error, sum);
        }
        let scaled = error * scale;
        let weights = &kernel.weights[output * kernel.count..][..kernel.count];
        let sums = sums.weights[output * kernel.count * Self::LEN..].chunks_exact_mut(Self::LEN);
        for (((bump, slot), &weight), sum) in
            self.entries(forward.bumps).zip(self.entries_mut(q)).zip(weights).zip(sums)
        {
            let pull = self.load(bump) * scaled;
            pull.add_to(sum);
            let share = pull * (self.splat(weight) - level);
            (if output == 0 { share } else { share + self.load(slot) }).store(slot);
        }
    }

    /// Adds to `offsets` and `spreads`, the sums that give the gradients of the centres and the widths.
    #[inline(always)]
    fn through_distances(
        self,
        kernel: &Kernel<T>,
        forward: &Forward<'_, T>,
        q: &[T],
        sums: &mut Sums<'_, T>,
    ) {
        let row = kernel.dim * Self::LEN;
        let centers = kernel.centers.chunks_exact(kernel.dim).zip(self.entries(q));
        let centers = centers.zip(sums.offsets.chunks_exact_mut(row));
        if kernel.per_axis {
            for (((center, q), offsets), spreads) in centers.zip(sums.spreads.chunks_exact_mut(row))
            {
                let q = self.load(q);
                let sums =
                    offsets.chunks_exact_mut(Self::LEN).zip(spreads.chunks_exact_mut(Self::LEN));
                for ((v, &c), (offsets, spreads)) in self.entries(forward.v).zip(center).zip(sums) {
                    let offset = self.splat(c) - self.load(v);
                    let pull = q * offset;
                    pull.add_to(offsets);
                    pull.add_product_to(offset, spreads);
                }
            }
        } else {
            let spreads =
                self.entries(forward.exponents).zip(sums.spreads.chunks_exact_mut(Self::LEN));
            for (((center, q), offsets), (exponent, spread)) in centers.zip(spreads) {
                let q = self.load(q);
                q.add_product_to(self.load(exponent), spread);
                for ((v, &c), sum) in
                    self.entries(forward.v).zip(center).zip(offsets.chunks_exact_mut(Self::LEN))
                {
                    q.add_product_to(self.splat(c) - self.load(v), sum);
                }
            }
        }
    }

    /// Writes the loss's derivative with respect to `v`, and sums the rotation's gradient if there is one.
    #[inline(always)]
    fn through_rotation(
        self,
        kernel: &Kernel<T>,
        forward: &Forward<'_, T>,
        q: &[T],
        v_slopes: &mut [T],
        sums: &mut [T],
    ) {
        let axes = if kernel.per_axis { kernel.dim } else { 1 };
        let mut sums = sums.chunks_exact_mut(Self::LEN);
        for (axis, (v, slot)) in self.entries(forward.v).zip(self.entries_mut(v_slopes)).enumerate()
        {
            let (v, own) = (self.load(v), axis.min(axes - 1));
            let mut slope = self.constant(0.0);
            for (i, q) in self.entries(q).enumerate() {
                let offset = self.splat(kernel.centers[i * kernel.dim + axis]) - v;
                slope = (self.load(q) * self.splat(kernel.sharpness[i * axes + own]))
                    .mul_add(offset, slope);
            }
            let slope = slope * self.constant(-2.0 * LN_2);
            slope.store(slot);
            for (u, sum) in self.entries(forward.clamped).zip(&mut sums) {
                slope.add_product_to(self.load(u), sum);
            }
        }
    }

    /// The derivative of the loss with respect to one raw input.
    #[inline(always)]
    fn input_slope(
        self,
        kernel: &Kernel<T>,
        input: usize,
        x: &[T],
        v_slopes: &[T],
        errors: &[T],
    ) -> Lanes<S, T, U> {
        let direct = kernel.rotation.is_empty();
        let mut slope = if direct { self.entry(v_slopes, input) } else { self.constant(0.0) };
        for (matrix, slopes) in [(&kernel.rotation, v_slopes), (&kernel.linear, errors)] {
            for (row, entry) in matrix.chunks_exact(kernel.dim).zip(self.entries(slopes)) {
                slope = self.load(entry).mul_add(self.splat(row[input]), slope);
            }
        }
        let scaling = kernel.scalings[input];
        if let Some([center, inverse_scale]) = scaling.warp {
            let z = (self.entry(x, input) - self.splat(center)) * self.splat(inverse_scale);
            slope = slope * self.splat(inverse_scale) / (self.constant(1.0) + z.abs());
        }
        if let Some([low, high]) = scaling.limits {
            let (x, zero) = (self.entry(x, input), self.constant(0.0));
            slope = x.if_below(self.splat(low), zero, self.splat(high).if_below(x, zero, slope));
        }
        slope * self.splat(scaling.inverse_std)
    }
}
