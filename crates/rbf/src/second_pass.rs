//! Showing every row of a long table to a model that was found on a sample.

use crate::matching::Matched;
use crate::{Error, Model, Options, Precision, Report, Table};
use rbf_core::{LossFunction, Network, Rows};
use rbf_data::Dataset;
use rbf_train::{Monitor, Refit, RefitSums, RowCounts};
use serde::{Deserialize, Serialize};

/// Rows are summed in blocks of about this many cells, however they were read, so that a file and
/// columns in memory give the same bits.
const BLOCK_CELLS: usize = 1 << 19;

/// What became of a table that was too long to hold. The rest of a [`Report`] is of its sample.
#[derive(Clone, Debug, PartialEq)]
pub struct LongTable {
    /// The number of its rows.
    pub rows: usize,
    /// Which of them the weights have seen.
    pub weights: Weights,
}

/// Which rows of a [`LongTable`] the weights have seen.
#[derive(Clone, Debug, PartialEq)]
pub enum Weights {
    /// All that are usable.
    OfAllRows(RowCounts),
    /// Those of the sample, for this reason.
    OfSample(&'static str),
    /// Those of the sample so far. The caller has the rows, and may run this pass over them.
    Pending(Box<SecondPass>),
}

/// A pass over a table's rows, in any parts and on any machines, which solves a model's weights.
/// It and its sums serialize.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SecondPass {
    refit: Refit,
    weight: Option<String>,
}

impl SecondPass {
    /// The sums over a part of the table. [Merge](RefitSums::merge) those of all parts.
    pub fn sum(&self, part: &Table<'_>) -> Result<RefitSums, Error> {
        self.sum_watched(part, 1, Monitor::default())
    }

    /// The finished model, from the sums over the whole table. It brings the fit's `report` up to date.
    pub fn finish(&self, sums: &RefitSums, report: &mut Report) -> Result<Model, Error> {
        let network = self.refit.finish(sums).map_err(|cause| Error::in_rows("the sums", cause))?;
        if let Some(long) = &mut report.long_table {
            long.weights = Weights::OfAllRows(sums.counts);
        }
        Ok(network.into())
    }

    /// `monitor` is told the share of `all_rows` that is done.
    pub(crate) fn sum_watched(
        &self,
        table: &Table<'_>,
        all_rows: usize,
        monitor: Monitor<'_>,
    ) -> Result<RefitSums, Error> {
        let network = self.refit.network();
        let mut matched = Matched::open(table, network, true, self.weight.as_deref())?;
        let name = matched.table.name().to_owned();
        let (inputs, targets) = (network.inputs.len(), network.targets().len());
        let mut block = vec![Vec::new(); inputs + targets + usize::from(self.weight.is_some())];
        let block_rows = (BLOCK_CELLS / block.len()).max(1024);
        let (mut sums, mut done) = (RefitSums::default(), 0);
        let mut take = |block: &mut [Vec<f64>], rows: usize| -> Result<(), rbf_train::Error> {
            let columns: Vec<&[f64]> = block.iter().map(|column| &column[..rows]).collect();
            let weights = columns.get(inputs + targets).copied();
            for &weight in weights.into_iter().flatten().filter(|weight| !weight.is_nan()) {
                rbf_core::Error::require_not_negative("weight", weight)?;
            }
            let own = self.refit.sum(
                Rows::by_column(&columns[..inputs])?,
                Rows::by_column(&columns[inputs..inputs + targets])?,
                weights,
            )?;
            sums = std::mem::take(&mut sums).merge(&own)?;
            block.iter_mut().for_each(|column| drop(column.drain(..rows)));
            done += rows;
            monitor.advance(done as f64 / all_rows.max(done).max(1) as f64)
        };
        matched.for_each_block(|chunks| {
            for chunk in chunks {
                block.iter_mut().zip(&chunk.columns).for_each(|(all, own)| all.extend(*own));
                while block[0].len() >= block_rows {
                    take(&mut block, block_rows).map_err(|cause| Error::in_rows(&name, cause))?;
                }
            }
            Ok::<_, Error>(())
        })?;
        let rest = block[0].len();
        take(&mut block, rest).map_err(|cause| Error::in_rows(&name, cause))?;
        Ok(sums)
    }
}

impl Weights {
    /// The pass that `network` is due, which was fitted to this `sample` of `table`; or why it gets none.
    pub(crate) fn due(
        network: &Network,
        table: &Table<'_>,
        sample: &Dataset<'_>,
        options: &Options,
        has_dev_table: bool,
    ) -> Result<Self, rbf_train::Error> {
        let has_dev = has_dev_table || options.dev_fraction.is_some_and(|share| share > 0.0);
        let obstacles = [
            (!table.can_be_read_again(), "a pipe cannot be read twice"),
            (has_dev, "the dev rows have judged this very model"),
            (!network.guarantees.is_empty(), "the constraints are proven for these weights"),
            (
                options.search.settled_precision() != Precision::F64,
                "these weights were chosen to suit the precision",
            ),
            (options.loss() != LossFunction::Squared, "the target is censored"),
        ];
        if let Some(&(_, reason)) = obstacles.iter().find(|obstacle| obstacle.0) {
            return Ok(Self::OfSample(reason));
        }
        Ok(match Refit::new(network, sample, options.keep_outliers)? {
            Some(refit) => {
                Self::Pending(SecondPass { refit, weight: options.weight.clone() }.into())
            }
            None => Self::OfSample("the output is not linear in them"),
        })
    }
}
