/// What standardization needs to know of a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ColumnStatistics {
    /// The mean.
    pub mean: f64,
    /// The population standard deviation, or 1 for a constant column.
    pub std: f64,
    /// The least and the greatest value.
    pub range: [f64; 2],
    /// Whether the column varies by no more than the rounding of its own magnitude.
    pub constant: bool,
}

impl ColumnStatistics {
    /// The statistics of finite values. An empty column counts as constant zero.
    pub fn of(values: &[f64]) -> Self {
        Self::weighted(values, None)
    }

    /// The least and the greatest of finite values, or zeros if there are none.
    pub fn range_of(values: &[f64]) -> [f64; 2] {
        let extend = |[low, high]: [f64; 2], &x: &f64| {
            [if x < low { x } else { low }, if x > high { x } else { high }]
        };
        values.iter().fold([values.first().copied().unwrap_or(0.0); 2], extend)
    }

    /// The statistics of finite values, with a positive weight for each value.
    pub fn weighted(values: &[f64], weights: Option<&[f64]>) -> Self {
        let range @ [low, high] = Self::range_of(values);
        // The ends are halved first, and sums are in units of the range, so that 1e300 and 1e-300 both work.
        let (middle, half) = (low / 2.0 + high / 2.0, high / 2.0 - low / 2.0);
        if half <= 4.0 * f64::EPSILON * middle.abs() || !half.is_normal() {
            return Self { mean: middle, std: 1.0, range, constant: true };
        }
        let unit = 1.0 / half;
        let offset = average(values, weights, |x| (x - middle) * unit);
        let mean = middle + half * offset;
        let variance = average(values, weights, |x| ((x - middle) * unit - offset).powi(2));
        // A far outlier drags `middle` away from most values, so the mean loses digits. A second pass
        // restores them.
        let mean = mean + half * average(values, weights, |x| x * unit - mean * unit);
        Self { mean, std: half * variance.sqrt(), range, constant: false }
    }
}

fn average(values: &[f64], weights: Option<&[f64]>, term: impl Fn(f64) -> f64) -> f64 {
    match weights {
        None => values.iter().map(|&x| term(x)).sum::<f64>() / values.len() as f64,
        Some(weights) => {
            let sum: f64 = values.iter().zip(weights).map(|(&x, w)| w * term(x)).sum();
            sum / weights.iter().sum::<f64>()
        }
    }
}

/// The linearly interpolated quantile of sorted values, for `share` from 0 to 1. NaN if empty.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::NAN };
    let position = share.clamp(0.0, 1.0) * last as f64;
    let (below, above) = (sorted[position as usize], sorted[position.ceil() as usize]);
    below + (above - below) * position.fract()
}

/// The median of values in any order, if there are any.
pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    (!sorted.is_empty()).then(|| quantile(&sorted, 0.5))
}
