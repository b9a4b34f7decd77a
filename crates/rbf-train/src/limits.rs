use crate::{Dataset, Encoding};
use rbf_core::LossFunction;
use rbf_place::ColumnStatistics;

/// An end of the targets' range is a real limit only if at least this many rows lie on it.
const FEWEST_ROWS_ON_END: usize = 10;
/// The least share of all rows that must lie on such an end.
const SHARE_ON_END: f64 = 0.02;

/// What each output of a fitted model is kept within.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputLimits {
    /// The least and the greatest value of each output, in working units.
    pub ranges: Vec<[f64; 2]>,
    /// Whether rows lie on a limit, so that a fit may pass it at no cost.
    pub saturated: bool,
}

impl OutputLimits {
    /// An end of the targets' range where rows pile up, as at a sensor's full scale, is a limit.
    /// Elsewhere the limit lies a whole range beyond the targets, and only stops a wild answer.
    pub fn of(data: &Dataset<'_>, encoding: &Encoding) -> Self {
        let (mut ranges, mut saturated) = (Vec::new(), false);
        for (k, unit) in encoding.units.targets.iter().enumerate() {
            let target = data.target(k);
            let [low, high] = ColumnStatistics::range_of(&target);
            // Rows pile up where a target is censored too, but there the true values go on beyond the end.
            let is_censored = matches!(encoding.function, LossFunction::Censored { .. });
            let [at_low, at_high] =
                [piles_up(&target, low), !is_censored && piles_up(&target, high)];
            saturated |= at_low || at_high;
            let range = [
                if at_low { low } else { low + (low - high) },
                if at_high { high } else { high + (high - low) },
            ];
            ranges.push(range.map(|end| unit.apply(end)));
        }
        Self { ranges, saturated }
    }
}

/// A limit holds far more rows than the nearest other value; the last level of a coarse scale does not.
fn piles_up(values: &[f64], end: f64) -> bool {
    let count = |value: f64| values.iter().filter(|&&y| y == value).count();
    let nearest = || {
        values
            .iter()
            .filter(|&&y| y != end)
            .min_by(|a, b| (*a - end).abs().total_cmp(&(*b - end).abs()))
    };
    let on_end = count(end);
    on_end >= FEWEST_ROWS_ON_END
        && on_end as f64 >= SHARE_ON_END * values.len() as f64
        && on_end > 2 * nearest().map_or(0, |&next| count(next))
}
