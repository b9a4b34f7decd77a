use crate::Error;
use faer::linalg::solvers::Solve;
use faer::{Mat, Side};
use rbf_core::{Matrix, NormalEquations};

/// The weights, one row per target, that minimize the summed squared error plus `penalty` times
/// their squares.
///
/// If rounding leaves the equations without a sound solution, as with identical columns and no
/// penalty, the penalty is raised until they have one.
pub fn solve_readout(sums: &NormalEquations, penalty: f64) -> Result<Matrix, Error> {
    let (len, targets) = (sums.design_len(), sums.target_count());
    let mut gram = Mat::from_fn(len, len, |i, j| if i < j { 0.0 } else { sums.product(i, j) });
    // The jitter is relative to each column's own size, so that columns in any units are treated alike.
    let largest = (0..len).map(|i| sums.product(i, i)).fold(f64::MIN_POSITIVE, f64::max);
    for jitter in (0..8).map(|step| 1e-15 * 100f64.powi(step)) {
        for i in 0..len {
            let own = sums.product(i, i);
            gram[(i, i)] = own + penalty + jitter * own.max(1e-30 * largest).max(1e-300);
        }
        let Ok(factor) = gram.llt(Side::Lower) else { continue };
        let weights = factor.solve(Mat::from_fn(len, targets, |i, k| sums.product(len + k, i)));
        if weights.is_all_finite() {
            return Ok(Matrix::from_fn(targets, len, |k, i| weights[(i, k)]));
        }
    }
    Err(Error::NotFinite)
}
