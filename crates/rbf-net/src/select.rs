//! Choosing a layer's survivors. Outputs are computed as they are needed, so that memory never
//! holds rows times candidates.

use crate::graph::Cell;
use crate::signals::{Signals, widened};
use rbf_core::{Error, Matrix, Real, Rows, Scratch};
use rbf_train::reduce_rows;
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
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (mut chosen, mut directions) = (Vec::new(), Vec::<Vec<f64>>::new());
    for &candidate in ranked {
        let mut output = widened(&dev.output_of(&cells[candidate])?);
        let mean = output.iter().sum::<f64>() / output.len() as f64;
        output.iter_mut().for_each(|y| *y -= mean);
        let whole = dot(&output, &output).sqrt();
        for direction in &directions {
            let along = dot(&output, direction);
            output.iter_mut().zip(direction).for_each(|(y, d)| *y -= along * d);
        }
        let left = dot(&output, &output).sqrt();
        if chosen.is_empty() || left >= threshold * whole {
            chosen.push(candidate);
            directions.extend((left > 0.0).then(|| output.iter().map(|y| y / left).collect()));
        }
        if chosen.len() == count {
            break;
        }
    }
    Ok(chosen)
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
    let stretch = |range: Range<usize>| {
        let (mut outputs, scratch) =
            (vec![vec![T::default(); range.len()]; pool.len()], &mut Scratch::new());
        for ((&at, kernel), output) in pool.iter().zip(&kernels).zip(&mut outputs) {
            let inputs = train.columns(&cells[at].sources);
            kernel.predict(Rows::by_column(&inputs)?.slice(range.clone()), output, scratch)?;
        }
        let mut rows = train.samples(train.columns(kept), target).rows(range);
        rows.inputs.splice(..0, outputs.iter().map(Vec::as_slice));
        rows.linear_equations()
    };
    let cost = (pool.len() + kept.len()).pow(2) + 200 * pool.len();
    let sums = reduce_rows(target.len(), cost, &stretch, &|sums, other| sums.merge(&other))?;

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
