//! Choosing a layer's survivors. Outputs are computed as they are needed, so that memory never
//! holds rows times candidates.

use crate::graph::Cell;
use crate::signals::{Signals, widened};
use rayon::prelude::*;
use rbf_core::{Error, Matrix, NormalEquations, Real, Rows, Scratch};
use rbf_train::{RowSource, reduce_rows};
use rbf_train::{dot, norm};
use std::ops::Range;

/// Selection by gain looks at this many candidates per survivor.
pub const POOL: usize = 8;

/// Takes `ranked` in order, but passes over a candidate if less than `threshold` of its centred
/// dev output's norm is left after removing the survivors' directions.
pub fn by_novelty<T: Real>(
    cells: &[Cell],
    ranked: &[usize],
    count: usize,
    threshold: f64,
    dev: &Signals<T>,
) -> Result<Vec<usize>, Error> {
    let (mut chosen, mut span) = (Vec::new(), Span::default());
    for &candidate in ranked {
        let output = centered_output(&cells[candidate], dev)?;
        let (whole, new) = (norm(&output), span.remove_from(output));
        if chosen.is_empty() || norm(&new) >= threshold * whole {
            chosen.push(candidate);
            span.add(new);
        }
        if chosen.len() == count {
            break;
        }
    }
    Ok(chosen)
}

/// Orthogonal matching pursuit: takes, one at a time, the candidate whose centred dev output has
/// the largest norm left after removing the survivors' directions. Their errors play no part, but
/// they are returned in the order of `ranked`, so that the first is still the best.
pub fn by_pursuit<T: Real>(
    cells: &[Cell],
    ranked: &[usize],
    count: usize,
    dev: &Signals<T>,
) -> Result<Vec<usize>, Error> {
    let output = |at: usize| centered_output(&cells[ranked[at]], dev);
    let squares = (0..ranked.len()).into_par_iter().map(|at| Ok(norm(&output(at)?).powi(2)));
    let mut left = squares.collect::<Result<Vec<f64>, Error>>()?;
    let (mut chosen, mut span) = (Vec::new(), Span::default());
    let rounding = T::EPSILON * left.iter().copied().fold(0.0, f64::max);
    while chosen.len() < count {
        let open = (0..ranked.len()).filter(|at| !chosen.contains(at));
        let best = open.max_by(|&a, &b| left[a].total_cmp(&left[b]));
        let Some(best) = best.filter(|&best| chosen.is_empty() || left[best] > rounding) else {
            break;
        };
        chosen.push(best);
        let Some(direction) = span.add(span.remove_from(output(best)?)) else { break };
        left.par_iter_mut().enumerate().try_for_each(|(at, left)| {
            *left -= dot(&output(at)?, direction).powi(2);
            Ok::<_, Error>(())
        })?;
    }
    chosen.sort_unstable();
    Ok(chosen.into_iter().map(|at| ranked[at]).collect())
}

/// Orthonormal directions that the survivors' outputs span.
#[derive(Default)]
struct Span(Vec<Vec<f64>>);

impl Span {
    fn remove_from(&self, mut output: Vec<f64>) -> Vec<f64> {
        for direction in &self.0 {
            let along = dot(&output, direction);
            output.iter_mut().zip(direction).for_each(|(y, d)| *y -= along * d);
        }
        output
    }

    /// Adds what [`Span::remove_from`] left, and returns its direction if it has one.
    fn add(&mut self, new: Vec<f64>) -> Option<&[f64]> {
        let length = Some(norm(&new)).filter(|&length| length > 0.0)?;
        self.0.push(new.into_iter().map(|y| y / length).collect());
        self.0.last().map(Vec::as_slice)
    }
}

fn centered_output<T: Real>(cell: &Cell, rows: &Signals<T>) -> Result<Vec<f64>, Error> {
    let output = widened(&rows.output_of(cell)?);
    let mean = output.iter().sum::<f64>() / output.len() as f64;
    Ok(output.into_iter().map(|y| y - mean).collect())
}

/// Adds, one at a time, the candidate that most lowers the training error of a head which already
/// reads the signals `kept`.
pub fn by_gain<T: Real>(
    cells: &[Cell],
    ranked: &[usize],
    count: usize,
    kept: &[usize],
    train: &Signals<T>,
    target: &[T],
    penalty: f64,
) -> Result<Vec<usize>, Error> {
    let pool = &ranked[..ranked.len().min(POOL * count)];
    let kernels = pool.iter().map(|&at| cells[at].block()?.kernel());
    let kernels = kernels.collect::<Result<Vec<_>, Error>>()?;
    let chunk = |range: Range<usize>| {
        let (mut outputs, scratch) =
            (vec![vec![T::default(); range.len()]; pool.len()], &mut Scratch::new());
        for ((&at, kernel), output) in pool.iter().zip(&kernels).zip(&mut outputs) {
            let inputs = train.columns(&cells[at].sources);
            kernel.predict(Rows::by_column(&inputs)?.slice(range.clone()), output, scratch)?;
        }
        let mut rows = train.samples(train.columns(kept), target).rows(range);
        rows.inputs.splice(..0, outputs.iter().map(Vec::as_slice));
        rows.linear_equations(rows.inputs.len())
    };
    let cost = (pool.len() + kept.len()).pow(2) + 200 * pool.len();
    let merge = |mut sums: NormalEquations, other| {
        sums.merge(&other);
        Ok(sums)
    };
    let sums = reduce_rows(target.len(), cost, &chunk, &merge)?;

    // Gaussian elimination: what is left of each product once some columns are removed. The
    // target comes first, and then the pool, so that what remains is a shrinking corner.
    let (len, open) = (sums.design_len() + 1, pool.len() + 1);
    let column = |at: usize| at.checked_sub(1).unwrap_or(len - 1);
    let mut left = Matrix::from_fn(len, len, |i, j| {
        sums.product(column(i), column(j)) + if i == j { penalty } else { 0.0 }
    });
    let eliminate = |left: &mut Matrix, pivot: usize, corner: usize| {
        let row: Vec<f64> = (0..corner).map(|i| left[pivot.max(i)][pivot.min(i)]).collect();
        let diagonal = left[pivot][pivot].max(penalty);
        for (i, factor) in row.iter().map(|product| product / diagonal).enumerate() {
            left[i][..=i].iter_mut().zip(&row).for_each(|(entry, term)| *entry -= factor * term);
        }
    };
    (open..len).rev().for_each(|pivot| eliminate(&mut left, pivot, pivot));
    let mut chosen = Vec::new();
    while chosen.len() < count {
        let gain = |at: usize| left[at][0].powi(2) / left[at][at].max(penalty);
        let free = (1..open).rev().filter(|at| !chosen.contains(at));
        let Some(best) = free.max_by(|&a, &b| gain(a).total_cmp(&gain(b))) else { break };
        eliminate(&mut left, best, open);
        chosen.push(best);
    }
    Ok(chosen.into_iter().map(|at| pool[at - 1]).collect())
}
