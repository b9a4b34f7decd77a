//! Finding the inputs whose tails would crowd all other rows into one corner.

use crate::Unit;
use crate::tuning::warps::*;
use rbf_core::Warp;
use rbf_place::{ColumnStatistics, quantile, sample_rows};

impl Unit {
    /// Like [`Unit::standardizing`], but heavy tails and outliers are first drawn in by the warp
    /// that makes the column most like a normal one.
    pub(crate) fn warping(values: &[f64]) -> Self {
        let plain = Self::standardizing(values, None);
        let kurtosis =
            values.iter().map(|&x| plain.apply(x).powi(4)).sum::<f64>() / values.len() as f64;
        if kurtosis <= HEAVY || kurtosis.is_nan() {
            return plain;
        }
        let Some(warp) = likeliest_warp(values) else {
            // Standardized, a rare flag would be many deviations high, and its few rows would get bumps
            // of their own. Scaled to within a bump's width, those rows share the others' bumps and add
            // only a slope.
            let [low, high] = ColumnStatistics::range_of(values);
            let flagged = values.len() as f64 / kurtosis;
            return Self { std: (high - low) / (flagged / ROWS_FOR_UNIT_FLAG).min(2.0), ..plain };
        };
        let warped: Vec<f64> = values.iter().map(|&x| warp.apply(x)).collect();
        Self { warp: Some(warp), ..Self::standardizing(&warped, None) }
    }
}

fn likeliest_warp(values: &[f64]) -> Option<Warp> {
    let mut sorted: Vec<f64> =
        sample_rows(values.len(), SAMPLE).into_iter().map(|row| values[row]).collect();
    // The sample may miss the very outliers that made the tails heavy.
    sorted.extend(ColumnStatistics::range_of(values));
    sorted.sort_unstable_by(f64::total_cmp);
    // A value that many rows share counts once, or the likeliest warp would be a step at it.
    sorted.dedup();
    if sorted.len() < 8 {
        return None;
    }
    let at = |share| quantile(&sorted, share);
    let spread = at(0.75) - at(0.25);
    // A warp centred on an end of the column acts as a logarithm. One on the median draws in both tails.
    let kinds = [(at(0.005), 0.125), (at(0.995), 0.125), (at(0.5), 0.5)];
    let warps = kinds.into_iter().flat_map(|(center, least)| {
        [1.0, 2.0, 4.0, 16.0].map(|times| Warp { center, scale: least * times * spread })
    });
    // Minus the log-likelihood per row, if the warped values are normal.
    let cost = |warp: Warp| {
        let warped: Vec<f64> = sorted.iter().map(|&x| warp.apply(x)).collect();
        let squeeze = warped.iter().map(|w| w.abs()).sum::<f64>() / warped.len() as f64;
        ColumnStatistics::of(&warped).std.ln() + warp.scale.ln() + squeeze
    };
    let costs = warps.filter(|warp| warp.scale.is_normal()).map(|warp| (cost(warp), warp));
    costs.filter(|(cost, _)| cost.is_finite()).min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.1)
}
