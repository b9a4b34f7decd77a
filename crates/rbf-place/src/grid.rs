use crate::{quantile, require_points};
use rbf_core::{Error, MAX_CENTERS, Matrix, Real, Rows};

/// Every combination of `side` quantiles per input, evenly from 10% to 90%. The last input varies
/// fastest.
pub fn quantile_grid<T: Real>(rows: Rows<'_, T>, side: usize) -> Result<Matrix, Error> {
    require_points(rows)?;
    Error::require_count("side", 2, MAX_CENTERS, side)?;
    let dim = rows.width();
    let count = side.saturating_pow(dim as u32);
    Error::require_count("centers", 2, MAX_CENTERS, count)?;
    let mut sorted = vec![0.0; rows.len()];
    let mut levels = Matrix::zeros(dim, side);
    for column in 0..dim {
        rows.for_each_in_column(column, |row, x| sorted[row] = x.to_f64());
        sorted.sort_unstable_by(f64::total_cmp);
        for (step, level) in levels[column].iter_mut().enumerate() {
            *level = quantile(&sorted, 0.1 + 0.8 * step as f64 / (side - 1) as f64);
        }
    }
    Ok(Matrix::from_fn(count, dim, |i, j| levels[j][i / side.pow((dim - 1 - j) as u32) % side]))
}
