use crate::{Dataset, Error, predict};
use rayon::prelude::*;
use rbf_core::{Matrix, Network, Rows};
use rbf_place::{ColumnStatistics, shuffled_order};

/// The budget, in parameters times inputs times pairs of rows. It takes a few milliseconds.
const WORK: usize = 50_000_000;
/// The fewest and the most pairs of rows to compare. The most covers every pair of a table of 100 rows.
const PAIRS: [usize; 2] = [128, 10_000];
const MOST_ROWS: usize = 2048;

/// How much each input moves each output: the mean squared change when a row takes that input from
/// another row, over the target's variance unless that holds classes. Up to a factor, this is Jansen's
/// estimate of Sobol's total effect. The one-hot flags of a category share its effect equally.
#[derive(Clone, Debug, PartialEq)]
pub struct Importance {
    /// `[inputs, outputs]`
    effects: Matrix,
}

impl Importance {
    /// Measures `network` on a sample of `data`, whose columns are in the network's order.
    pub fn of(network: &Network, data: &Dataset<'_>) -> Result<Self, Error> {
        let (inputs, width) = (data.input_count(), network.outputs.len());
        let has_classes = network.classes.is_some();
        rbf_core::Error::require_size(
            "targets",
            if has_classes { 1 } else { width },
            data.target_count(),
        )?;
        let read = (0..inputs).filter(|&input| network.reads(input)).count().max(1);
        let pairs = (WORK / (network.parameter_count() * read)).clamp(PAIRS[0], PAIRS[1]);
        let sample = data.sample(pairs.min(MOST_ROWS));
        let (rows, sample) = (sample.len(), sample.subset(shuffled_order(sample.len())));
        let columns: Vec<_> = (0..inputs).map(|j| sample.input(j)).collect();
        let spreads: Vec<f64> = (0..width)
            .map(|k| if has_classes { 1.0 } else { ColumnStatistics::of(&sample.target(k)).std })
            .collect();
        let before = sample.predict(network)?;

        // Each row is paired with the next few, and so with every other if there are pairs to spare.
        let shifts = (pairs / rows.max(1)).min(rows.saturating_sub(1));
        let repeated: Vec<Vec<f64>> = columns.iter().map(|column| column.repeat(shifts)).collect();
        let categories = data.one_hot_sets();
        let effect = |input: usize| {
            // A category's one-hot flags are swapped together, or impossible rows would result.
            let set = categories
                .iter()
                .find(|set| set.contains(&input))
                .cloned()
                .unwrap_or(input..input + 1);
            let mut sums = vec![0.0; width];
            if set.clone().any(|input| network.reads(input)) {
                let other = |input: usize| {
                    (0..rows * shifts)
                        .map(|at| columns[input][(at + 1 + at / rows) % rows])
                        .collect()
                };
                let swapped: Vec<Vec<f64>> = set.clone().map(other).collect();
                let mut changed: Vec<&[f64]> = repeated.iter().map(Vec::as_slice).collect();
                changed.splice(set.clone(), swapped.iter().map(Vec::as_slice));
                let after = predict(network, Rows::by_column(&changed)?)?;
                for (at, (after, before)) in after.iter().zip(before.iter().cycle()).enumerate() {
                    sums[at % width] +=
                        ((after - before) / spreads[at % width]).powi(2) / set.len() as f64;
                }
            }
            Ok(sums)
        };
        let effects = (0..inputs).into_par_iter().map(effect).collect::<Result<Vec<_>, Error>>()?;
        Ok(Self { effects: Matrix::from_rows(&effects)? })
    }

    /// Each input's share of the effect on all outputs together.
    pub fn shares(&self) -> Vec<f64> {
        shares(self.effects.iter().map(|effects| effects.iter().sum()))
    }

    /// Each input's share of the effect on one output.
    pub fn shares_of(&self, output: usize) -> Vec<f64> {
        shares(self.effects.iter().map(|effects| effects.get(output).copied().unwrap_or(0.0)))
    }
}

fn shares(effects: impl Iterator<Item = f64> + Clone) -> Vec<f64> {
    let total = effects.clone().sum::<f64>().max(f64::MIN_POSITIVE);
    effects.map(|effect| effect / total).collect()
}
