//! Where a regression errs: along each input, along the table, and in its worst rows.

use super::charts::{SMALL, View};
use super::svg::{Axis, Chart, escaped};
use super::table;
use crate::{place_digits, rounded, shown_value};
use rbf_core::{Extras, Network, PredictionInterval};
use rbf_data::{Dataset, Error};
use rbf_place::{ColumnStatistics, sample_rows};

const WORST_ROWS: usize = 10;
const INPUTS_OF_WORST: usize = 8;
const MOST_PANELS: usize = 16;
/// `[most bins, fewest rows per bin]` for a trend line, which joins the means of equally large bins of rows.
const PARTS: [usize; 2] = [20, 10];

/// One output on every row of the table.
pub struct Residuals<'a> {
    network: &'a Network,
    data: &'a Dataset<'a>,
    /// The number of each row in its table.
    numbers: &'a [usize],
    actual: Vec<f64>,
    predicted: Vec<f64>,
    /// The ends of the usual interval. Empty if the model has none.
    ends: Vec<[f64; 2]>,
}

/// The model with the ends of its usual intervals as further outputs, if it has any.
pub fn with_ends(network: &Network) -> Result<Network, Error> {
    let interval = network.intervals.first().map(|_| PredictionInterval::USUAL_LEVEL);
    Ok(network.with_extras(Extras { interval, coverage: false })?)
}

impl<'a> Residuals<'a> {
    /// For the first `count` outputs.
    pub fn of(
        network: &'a Network,
        data: &'a Dataset<'a>,
        numbers: &'a [usize],
        count: usize,
    ) -> Result<Vec<Self>, Error> {
        let (extended, own) = (with_ends(network)?, network.outputs.len());
        let outputs = data.predict(&extended)?;
        let rows = || outputs.chunks(extended.outputs.len());
        let of_output = |k: usize| Self {
            network,
            data,
            numbers,
            actual: data.target(k).into(),
            predicted: rows().map(|row| row[k]).collect(),
            ends: rows().filter_map(|row| row[own..].as_chunks().0.get(k).copied()).collect(),
        };
        Ok((0..count.min(own)).map(of_output).collect())
    }

    fn at(&self, row: usize) -> f64 {
        self.actual[row] - self.predicted[row]
    }

    /// The share of the rows that the interval holds, and its mean width.
    pub fn interval(&self) -> Option<[f64; 2]> {
        let rows = || self.ends.iter().zip(&self.actual).filter(|row| !row.0[0].is_nan());
        let count = Some(rows().count() as f64).filter(|&count| count > 0.0)?;
        let held = rows().filter(|([low, high], actual)| (low..=high).contains(actual)).count();
        Some([held as f64 / count, rows().map(|([low, high], _)| (high - low) / count).sum()])
    }

    /// The residuals against the row order and against each of these inputs that is a number.
    pub fn charts(&self, view: &View<'_>, inputs: &[usize]) -> String {
        let drawn = sample_rows(self.actual.len(), super::MOST_DOTS);
        let reach = drawn.iter().fold(0.0, |most, &row| self.at(row).abs().max(most));
        let misses = Axis::over("actual − predicted", [-reach, reach], 0.04);
        let chart = |size: [f64; 2], axis: Axis<'_>, along: &[f64], drawn: &[usize]| {
            let mut order: Vec<usize> = sample_rows(along.len(), 40 * super::MOST_DOTS);
            order.retain(|&row| !along[row].is_nan());
            order.sort_unstable_by(|&a, &b| along[a].total_cmp(&along[b]));
            let mut chart = Chart::new(size, axis, misses);
            let parts = || {
                order
                    .chunks(order.len().div_ceil(PARTS[0]).max(PARTS[1]))
                    .filter(|part| 2 * part.len() >= PARTS[1])
            };
            let mean = |part: &[usize], value: &dyn Fn(usize) -> f64| {
                let values = || part.iter().map(|&row| value(row)).filter(|value| !value.is_nan());
                values().sum::<f64>() / values().count() as f64
            };
            let trend = |value: &dyn Fn(usize) -> f64| {
                parts()
                    .map(|part| [mean(part, &|row| along[row]), mean(part, value)])
                    .collect::<Vec<_>>()
            };
            if !self.ends.is_empty() {
                chart.band(
                    [0, 1].map(|end| trend(&|row| self.ends[row][end] - self.predicted[row])),
                );
            }
            chart.dots("rows", drawn.iter().map(|&row| [along[row], self.at(row)]));
            chart.line("guide", axis.range.map(|end| [end, 0.0]));
            chart.line("mean", trend(&|row| self.at(row)));
            chart.finish()
        };
        let numbers: Vec<f64> = self.numbers.iter().map(|&number| number as f64).collect();
        let by_order = chart(
            [1050.0, 240.0],
            Axis::over("row", ColumnStatistics::range_of(&numbers), 0.01),
            &numbers,
            &drawn,
        );
        let fewer: Vec<usize> = drawn.iter().copied().step_by(drawn.len().div_ceil(800)).collect();
        let panel = |&input: &usize| {
            let Axis { label, range } = view.axis(input);
            chart(SMALL, Axis::over(label, range, 0.03), &self.data.input(input), &fewer)
        };
        let numeric = inputs.iter().filter(|&&input| self.network.inputs[input].levels().is_none());
        by_order + &numeric.take(MOST_PANELS).map(panel).collect::<String>()
    }

    /// A table of the rows with the greatest errors, which also shows the first few of `inputs`.
    pub fn worst(&self, inputs: &[usize]) -> String {
        let (mut rows, inputs) = (
            (0..self.actual.len()).collect::<Vec<_>>(),
            &inputs[..inputs.len().min(INPUTS_OF_WORST)],
        );
        let (worse, count) = (
            |a: &usize, b: &usize| self.at(*b).abs().total_cmp(&self.at(*a).abs()),
            WORST_ROWS.min(rows.len()),
        );
        rows.select_nth_unstable_by(count - 1, worse);
        rows.truncate(count);
        rows.sort_by(worse);
        let (worst, has_ends) = (self.data.subset(rows.iter().copied()), !self.ends.is_empty());
        let cells = |(at, &row): (usize, &usize)| {
            let shown = |value: f64| {
                if value.is_nan() {
                    "–".into()
                } else {
                    rounded(value, place_digits(value, self.at(row)).min(10))
                }
            };
            let ends =
                self.ends.get(row).map(|&[low, high]| format!("{} to {}", shown(low), shown(high)));
            let values = inputs.iter().map(|&j| {
                escaped(&shown_value(&self.network.inputs[j], worst.input(j)[at], 6), 24)
            });
            let own = [
                self.numbers[row].to_string(),
                shown(self.actual[row]),
                shown(self.predicted[row]),
                rounded(self.at(row), 4),
            ];
            own.into_iter().chain(ends).chain(values).collect()
        };
        let header = ["Row", "Actual", "Predicted", "Residual"]
            .into_iter()
            .chain(has_ends.then_some("90% interval"))
            .map(String::from);
        let header =
            header.chain(inputs.iter().map(|&j| escaped(&self.network.inputs[j].name, 24)));
        table(header.collect(), rows.iter().enumerate().map(cells))
    }
}
