//! Least squares for a change of weights, shrunk as far as the rows leave it in doubt.

use crate::Error;
use faer::{Col, Mat, Side};
use rbf_core::{Matrix, NormalEquations};

/// Each penalty that is tried is this many times the last.
const PENALTY_STEP: f64 = 3.0;
/// A smaller penalty, as a share of the largest eigenvalue, would let the rounding of the sums through.
const LEAST_PENALTY: f64 = 1e-13;

/// The change of each weight, with a row for each target. The design's last column is a constant,
/// which is not used.
///
/// The ridge penalty is the one with the least Mallows's Cp, so noise alone changes the weights little.
/// It is at least that of a prior under which a change is about its target's entry of `scales`.
pub fn shrunk_changes(
    sums: &NormalEquations,
    rows: usize,
    scales: &[f64],
) -> Result<Matrix, Error> {
    let len = sums.design_len() - 1;
    // Bumps are at most 1. A linear term in large units must not be penalized less than they are.
    let total = sums.product(len, len);
    let sizes: Vec<f64> = (0..len).map(|i| (sums.product(i, i) / total).max(1.0).sqrt()).collect();
    let gram = Mat::from_fn(len, len, |i, j| sums.product(i, j) / (sizes[i] * sizes[j]));
    let eigen = gram.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NotFinite)?;
    let values: Vec<f64> = eigen.S().column_vector().iter().map(|value| value.max(0.0)).collect();
    let largest = values.iter().copied().fold(f64::MIN_POSITIVE, f64::max);

    let mut changes = Matrix::zeros(scales.len(), len);
    for (k, scale) in scales.iter().enumerate() {
        let target = len + 1 + k;
        let slopes =
            eigen.U().transpose() * Col::from_fn(len, |i| sums.product(target, i) / sizes[i]);
        let noise = sums.product(target, target) / rows as f64;
        let risk = |penalty: f64| -> f64 {
            let of_direction = |(value, slope): (&f64, &f64)| {
                let share = value / (value + penalty);
                2.0 * noise * share - (2.0 - share) * slope * slope / (value + penalty)
            };
            values.iter().zip(slopes.iter()).map(of_direction).sum()
        };
        let least = (noise / (scale * scale)).max(LEAST_PENALTY * largest);
        let penalties = std::iter::successors(Some(least), |penalty| Some(penalty * PENALTY_STEP));
        let tried = penalties.take_while(|penalty| *penalty < largest).map(|own| (risk(own), own));
        if let Some((_, penalty)) =
            tried.filter(|own| own.0 < 0.0).min_by(|a, b| a.0.total_cmp(&b.0))
        {
            let change = eigen.U() * Col::from_fn(len, |i| slopes[i] / (values[i] + penalty));
            (0..len).for_each(|i| changes[k][i] = change[i] / sizes[i]);
        }
    }
    Ok(changes)
}
