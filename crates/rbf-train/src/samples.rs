//! Rows in working units, and the threaded passes of the kernels over them.

use crate::reduce::reduce_rows;
use rbf_core::{
    Block, BlockGradient, BlockSpec, Error, Kernel, Loss, Matrix, NormalEquations, Real, Rows,
    Scratch,
};
use std::ops::Range;

/// Owned columns in working units. See [`crate::Units::frame`].
#[derive(Clone, Debug, Default)]
pub struct Frame<T> {
    /// One vector per input.
    pub inputs: Vec<Vec<T>>,
    /// One vector per target.
    pub targets: Vec<Vec<T>>,
    /// One weight per row, with a mean of 1.
    pub weights: Option<Vec<T>>,
}

impl<T: Real> Frame<T> {
    /// Borrows every column.
    pub fn samples(&self) -> Samples<'_, T> {
        Samples {
            inputs: self.inputs.iter().map(Vec::as_slice).collect(),
            targets: self.targets.iter().map(Vec::as_slice).collect(),
            weights: self.weights.as_deref(),
            target_weights: None,
            censor_at: None,
        }
    }
}

/// Borrowed columns in working units, and the loss that is measured on them.
#[derive(Clone, Debug)]
pub struct Samples<'a, T> {
    /// One slice per input.
    pub inputs: Vec<&'a [T]>,
    /// One slice per target.
    pub targets: Vec<&'a [T]>,
    /// One weight per row, with a mean of 1.
    pub weights: Option<&'a [T]>,
    /// One over each target's variance, if that is not 1.
    pub target_weights: Option<&'a [T]>,
    /// A target at or above this means "at least this much".
    pub censor_at: Option<T>,
}

impl<T: Real> Samples<'_, T> {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.targets.first().map_or(0, |target| target.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The rows of `range` that exist.
    pub fn rows(&self, range: Range<usize>) -> Self {
        let mut part = self.clone();
        for column in part.inputs.iter_mut().chain(&mut part.targets).chain(&mut part.weights) {
            *column = column.get(range.start..range.end.min(column.len())).unwrap_or(&[]);
        }
        part
    }

    /// The outputs of `block`, row by row, on this thread.
    pub fn outputs(&self, block: &Block) -> Result<Vec<T>, Error> {
        let rows = Rows::by_column(&self.inputs)?;
        let mut outputs = vec![T::default(); rows.len() * block.output_count()];
        block.kernel()?.predict(rows, &mut outputs, &mut Scratch::new())?;
        Ok(outputs)
    }

    /// The mean loss of `kernel` over rows and targets.
    pub fn loss(&self, kernel: &Kernel<T>) -> Result<f64, Error> {
        let width = self.targets.len();
        let leaf = |range: Range<usize>| {
            let (x, y, weights) = self.slice(range)?;
            let mut outputs = vec![T::default(); x.len() * width];
            kernel.predict(x, &mut outputs, &mut Scratch::new())?;
            let mut sum = 0.0;
            for k in 0..width {
                let scale = self.target_weights.map_or(1.0, |weights| weights[k].to_f64());
                y.for_each_in_column(k, |row, target| {
                    let weight = weights.map_or(scale, |weights| scale * weights[row].to_f64());
                    sum +=
                        weight * self.residual(outputs[row * width + k], target).to_f64().powi(2);
                });
            }
            Ok(sum)
        };
        Ok(reduce_rows(self.len(), self.cost(kernel), &leaf, &|sum, other| *sum += other)?
            / self.terms())
    }

    /// How far `output` is above `target`, with censoring applied.
    #[inline]
    pub fn residual(&self, output: T, target: T) -> T {
        match self.censor_at {
            Some(cap) if target >= cap && output > cap => T::default(),
            Some(cap) if target >= cap => output - cap,
            _ => output - target,
        }
    }

    /// The sums that least squares needs, over all rows.
    pub fn normal_equations(&self, kernel: &Kernel<T>) -> Result<NormalEquations, Error> {
        let leaf = |range| {
            let (x, y, weights) = self.slice(range)?;
            let mut sums = NormalEquations::new(kernel.design_len(), y.width());
            kernel.add_normal_equations(x, y, weights, &mut sums, &mut Scratch::new())?;
            Ok(sums)
        };
        let cost = self.cost(kernel) + kernel.design_len().pow(2) / 2;
        reduce_rows(self.len(), cost, &leaf, &|sums, other| sums.merge(&other))
    }

    /// The same for a linear model, whose design row is the inputs and a constant.
    pub fn linear_equations(&self) -> Result<NormalEquations, Error> {
        let linear = BlockSpec::linear(Matrix::zeros(1, self.inputs.len()), vec![0.0]).check()?;
        self.normal_equations(&linear.kernel()?)
    }

    /// The summed loss and its gradient. Divide by [`Samples::terms`] for the mean.
    pub fn gradient(&self, kernel: &Kernel<T>) -> Result<BlockGradient, Error> {
        let leaf = |range| {
            let (x, targets, row_weights) = self.slice(range)?;
            let Self { target_weights, censor_at, .. } = *self;
            let loss = Loss::Squared { targets, row_weights, target_weights, censor_at };
            kernel.gradient(x, loss, None, &mut Scratch::new())
        };
        reduce_rows(self.len(), 2 * self.cost(kernel), &leaf, &|sum, other| sum.merge(&other))
    }

    /// Rows times targets: the number of terms in the loss.
    pub fn terms(&self) -> f64 {
        (self.len() * self.targets.len()) as f64
    }

    /// Operations per row of a forward pass, roughly.
    fn cost(&self, kernel: &Kernel<T>) -> usize {
        kernel.design_len() * (2 * self.inputs.len() + 10)
    }

    #[expect(clippy::type_complexity, reason = "three plain views")]
    fn slice(
        &self,
        range: Range<usize>,
    ) -> Result<(Rows<'_, T>, Rows<'_, T>, Option<&[T]>), Error> {
        let (x, y) = (Rows::by_column(&self.inputs)?, Rows::by_column(&self.targets)?);
        Error::require_size("rows of inputs", y.len(), x.len())?;
        Error::require_size("row weights", y.len(), self.weights.map_or(y.len(), <[T]>::len))?;
        Error::require_size(
            "target weights",
            y.width(),
            self.target_weights.map_or(y.width(), <[T]>::len),
        )?;
        let weights = self.weights.map(|weights| &weights[range.clone()]);
        Ok((x.slice(range.clone()), y.slice(range), weights))
    }
}
