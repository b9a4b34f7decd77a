//! Which inputs matter, by shuffling one at a time.

use crate::{Dataset, Error};
use rayon::prelude::*;
use rbf_core::{Network, Rows};
use rbf_place::{ColumnStatistics, mixed_order};

/// Parameters times inputs times rows.
const WORK: usize = 400_000_000;

/// As many rows as a model of this size can be shuffled on in a moment.
pub fn affordable_rows(parameters: usize, inputs: usize) -> usize {
    (WORK / (parameters * inputs)).clamp(64, 4096)
}

/// What `measure` gives with each column shuffled in turn.
pub fn with_each_shuffled<R: Send>(
    columns: &[&[f64]],
    measure: impl Fn(&[&[f64]]) -> Result<R, Error> + Sync,
) -> Result<Vec<R>, Error> {
    let shuffle = |at: usize| {
        let values = columns[at];
        let shuffled: Vec<f64> =
            mixed_order(values.len()).map(|row| values[(row + 1) % values.len()]).collect();
        let mut columns = columns.to_vec();
        columns[at] = &shuffled;
        measure(&columns)
    };
    (0..columns.len()).into_par_iter().map(shuffle).collect()
}

/// Each input's share of the squared change in the outputs.
pub fn of_network(network: &Network, data: &Dataset<'_>) -> Result<Vec<f64>, Error> {
    let sample =
        data.sample(affordable_rows(network.parameter_count(), data.input_count()).min(1024));
    let (columns, width): (Vec<_>, _) =
        ((0..sample.input_count()).map(|j| sample.input(j)).collect(), network.outputs.len());
    let spreads: Vec<f64> =
        (0..width).map(|k| ColumnStatistics::of(&sample.target(k)).std).collect();
    let before = sample.predict(network)?;
    let changes =
        with_each_shuffled(&columns.iter().map(AsRef::as_ref).collect::<Vec<_>>(), |columns| {
            let after = crate::predict(network, Rows::by_column(columns)?)?;
            Ok(after
                .iter()
                .zip(&before)
                .zip(spreads.iter().cycle())
                .map(|((a, b), spread)| ((a - b) / spread).powi(2))
                .sum::<f64>())
        })?;
    let total = changes.iter().sum::<f64>().max(f64::MIN_POSITIVE);
    Ok(changes.into_iter().map(|change| change / total).collect())
}
