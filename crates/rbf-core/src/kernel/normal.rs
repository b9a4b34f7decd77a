//! Rows of the design matrix, a tile at a time, and the normal equations summed from them.

use super::lanes::Ops;
use super::real::Job;
use super::scratch::take;
use super::{Kernel, Real, Scratch};
use crate::{Error, Matrix, Rows};
use fearless_simd::Simd;

/// A tile of design rows takes about this much memory, so that it stays in the second-level cache.
const TILE_BYTES: usize = 192 << 10;
/// `DOWN` by `ACROSS` entries of the Gram matrix are summed at once: 12 registers, and 4 for the factors.
const DOWN: usize = 4;
const ACROSS: usize = 3;

/// Weighted sums of products over rows of `[design row, targets]`: all that least squares needs.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct NormalEquations {
    design_len: usize,
    /// The Gram matrix of `[design row, targets]`. Only its lower triangle is valid.
    products: Matrix,
}

impl NormalEquations {
    /// The sums over no rows.
    pub fn new(design_len: usize, targets: usize) -> Self {
        Self { design_len, products: Matrix::zeros(design_len + targets, design_len + targets) }
    }

    /// The length of the design row.
    pub fn design_len(&self) -> usize {
        self.design_len
    }

    /// The number of targets.
    pub fn target_count(&self) -> usize {
        self.products.rows() - self.design_len
    }

    /// The weighted sum of column `i` times column `j`. The targets follow the design's columns.
    #[inline]
    pub fn product(&self, i: usize, j: usize) -> f64 {
        self.products[i.max(j)][i.min(j)]
    }

    /// Adds the sums over other rows.
    pub fn merge(&mut self, other: &Self) {
        self.products.accumulate(&other.products);
    }
}

pub struct Pass<'a, T> {
    kernel: &'a Kernel<T>,
    rows: Rows<'a, T>,
    tile_rows: usize,
    sink: Sink<'a, T>,
}

enum Sink<'a, T> {
    Design(&'a mut [T]),
    Products { targets: Rows<'a, T>, weights: Option<&'a [T]>, sums: &'a mut Matrix },
}

impl<T: Real> Kernel<T> {
    /// Writes the design row of every row, one after another. See [`Kernel::design_len`].
    pub fn design(
        &self,
        rows: Rows<'_, T>,
        design: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<(), Error> {
        Error::require_size(
            "places for design rows",
            rows.len() * self.design_len(),
            design.len(),
        )?;
        self.run_tiles(rows, 0, Sink::Design(design), scratch)
    }

    /// Adds these rows to `sums`, without ever holding more than a tile of the design.
    pub fn add_normal_equations(
        &self,
        rows: Rows<'_, T>,
        targets: Rows<'_, T>,
        weights: Option<&[T]>,
        sums: &mut NormalEquations,
        scratch: &mut Scratch<T>,
    ) -> Result<(), Error> {
        Error::require_size("design columns", self.design_len(), sums.design_len)?;
        Error::require_size("targets", sums.target_count(), targets.width())?;
        Error::require_size("rows of targets", rows.len(), targets.len())?;
        Error::require_size("row weights", rows.len(), weights.map_or(rows.len(), <[T]>::len))?;
        let sink = Sink::Products { targets, weights, sums: &mut sums.products };
        self.run_tiles(rows, targets.width(), sink, scratch)
    }

    fn run_tiles(
        &self,
        rows: Rows<'_, T>,
        targets: usize,
        sink: Sink<'_, T>,
        scratch: &mut Scratch<T>,
    ) -> Result<(), Error> {
        Error::require_size("inputs", self.dim, rows.width())?;
        let (strip, columns) = (scratch.strip(), self.design_len() + targets);
        let fitting = (TILE_BYTES / size_of::<T>() / columns).clamp(256, 1024);
        let tile_rows = rows.len().div_ceil(rows.len().div_ceil(fitting).max(1)).max(1);
        let tile_rows = tile_rows.next_multiple_of(strip);
        let entries = self.dim + targets + 1 + self.forward_entries();
        let len = entries * strip + columns * (tile_rows + strip);
        scratch.run(Job::Normal(Pass { kernel: self, rows, tile_rows, sink }), len);
        Ok(())
    }
}

impl<S: Simd, T: Real, const U: usize> Ops<S, T, U> {
    #[inline(always)]
    pub fn normal(
        self,
        Pass { kernel, rows, tile_rows, mut sink }: Pass<'_, T>,
        mut memory: &mut [T],
    ) {
        let (targets, weights) = match &sink {
            Sink::Design(_) => (None, None),
            Sink::Products { targets, weights, .. } => (Some(*targets), *weights),
        };
        let x = take(&mut memory, kernel.dim * Self::WIDTH);
        let y = take(&mut memory, targets.map_or(0, |targets| targets.width()) * Self::WIDTH);
        let spare = take(&mut memory, Self::WIDTH);
        let mut forward = self.forward_buffers(kernel, &mut memory);
        // An odd number of strips keeps the columns of the tile out of each other's cache sets.
        let stride = ((tile_rows / Self::WIDTH) | 1) * Self::WIDTH;
        let tile = take(&mut memory, (kernel.design_len() + y.len() / Self::WIDTH) * stride);

        for tile_first in (0..rows.len()).step_by(tile_rows) {
            let filled = (rows.len() - tile_first).min(tile_rows).next_multiple_of(Self::WIDTH);
            for at in (0..filled).step_by(Self::WIDTH) {
                let first = tile_first + at;
                self.gather(&rows, first, x);
                if let Some(targets) = &targets {
                    self.gather(targets, first, y);
                }
                let summary = self.forward(kernel, x, &mut forward);
                let mut root = self.row_weights(weights, first, rows.len(), spare);
                if weights.is_some() {
                    root = root.sqrt();
                }
                let root = summary.poison.nan_or(root);
                self.constant(1.0).store(spare);
                let linear = &forward.u[..kernel.linear_len() * Self::WIDTH];
                let parts = [linear, if kernel.normalize { &[] } else { spare }, y];
                let mut columns = tile.chunks_exact_mut(stride);
                let (scale, faint) = (root * summary.scale, self.constant(T::FAINT));
                for (bump, column) in
                    self.entries(forward.bumps).take(kernel.count).zip(&mut columns)
                {
                    // Tiny bumps are flushed to zero, because subnormal products would slow the sums down.
                    let bump = self.load(bump) * scale;
                    bump.if_below(faint, self.constant(0.0), bump).store(&mut column[at..]);
                }
                for part in parts {
                    for (entry, column) in self.entries(part).zip(&mut columns) {
                        (self.load(entry) * root).store(&mut column[at..]);
                    }
                }
                if let Sink::Design(table) = &mut sink {
                    for (index, column) in tile.chunks_exact(stride).enumerate() {
                        self.scatter(&column[at..], table, kernel.design_len(), first, index);
                    }
                }
            }
            if let Sink::Products { sums, .. } = &mut sink {
                self.single().add_products(tile, stride, filled, sums);
            }
        }
    }
}

impl<S: Simd, T: Real> Ops<S, T, 1> {
    /// Adds the lower triangle of the tile's Gram matrix to `sums`.
    #[inline(always)]
    fn add_products(self, tile: &[T], stride: usize, rows: usize, sums: &mut Matrix) {
        let size = sums.rows();
        // Blocks that overhang repeat the last column, and those sums are dropped.
        let column = |index: usize| self.entries(&tile[index.min(size - 1) * stride..][..rows]);
        for i in (0..size).step_by(DOWN) {
            for j in (0..(i + DOWN).min(size)).step_by(ACROSS) {
                let mut block = [[self.constant(0.0); ACROSS]; DOWN];
                let down = column(i).zip(column(i + 1)).zip(column(i + 2)).zip(column(i + 3));
                let across = column(j).zip(column(j + 1)).zip(column(j + 2));
                for ((((a0, a1), a2), a3), ((b0, b1), b2)) in down.zip(across) {
                    let b = [self.load(b0), self.load(b1), self.load(b2)];
                    for (sums, a) in block.iter_mut().zip([a0, a1, a2, a3]) {
                        let a = self.load(a);
                        for (sum, b) in sums.iter_mut().zip(b) {
                            *sum = a.mul_add(b, *sum);
                        }
                    }
                }
                let mut totals = [[0.0; ACROSS]; DOWN];
                for (total, sum) in totals.as_flattened_mut().iter_mut().zip(block.as_flattened()) {
                    *total = sum.total();
                }
                for (row, totals) in (i..size).zip(totals) {
                    sums[row][j..].iter_mut().zip(totals).for_each(|(sum, total)| *sum += total);
                }
            }
        }
    }
}
