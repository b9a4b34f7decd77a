//! The pictures of one output.

use super::residuals::with_ends;
use super::svg::{Axis, Chart, escaped, shade};
use crate::rounded;
use rayon::prelude::*;
use rbf_core::{Block, Evaluator, Matrix, Network, Node, Rows};
use rbf_data::{Dataset, Error};
use rbf_place::{ColumnStatistics, quantile};

const STEPS: usize = 48;
/// The number of rows that a response curve (a partial dependence) is averaged over.
const BASE_ROWS: usize = 40;
/// How many of the base rows are drawn as curves of their own.
const DRAWN_ROWS: usize = 10;
const MOST_PANELS: usize = 16;
const MOST_ELLIPSES: usize = 200;
pub const SMALL: [f64; 2] = [260.0, 200.0];
const MEDIUM: [f64; 2] = [350.0, 300.0];

/// One output, and a sample of the rows.
pub struct View<'a> {
    network: &'a Network,
    output: usize,
    pub sample: &'a Dataset<'a>,
    /// Where nearly all rows lie, for each input.
    ranges: Vec<[f64; 2]>,
    base: Vec<Vec<f64>>,
}

/// The output along one input: a curve for each base row, with its other inputs held.
pub struct Response {
    pub input: usize,
    curves: Vec<Vec<f64>>,
    /// The means of the interval's two ends. Empty if the model has none.
    ends: [Vec<[f64; 2]>; 2],
}

fn along([low, high]: [f64; 2], step: f64) -> f64 {
    low + (high - low) * step / (STEPS - 1) as f64
}

fn column_mean(values: &Matrix, column: usize) -> f64 {
    values.iter().map(|row| row[column]).sum::<f64>() / values.rows() as f64
}

impl<'a> View<'a> {
    pub fn new(network: &'a Network, output: usize, sample: &'a Dataset<'a>) -> Self {
        let bulk = |j: usize| {
            let mut sorted = sample.input(j).into_owned();
            sorted.retain(|x| !x.is_nan());
            sorted.extend(sorted.is_empty().then_some(0.0));
            sorted.sort_unstable_by(f64::total_cmp);
            Axis::over("", [0.002, 0.998].map(|share| quantile(&sorted, share)), 0.0).range
        };
        let (inputs, base) = (0..sample.input_count(), sample.sample(BASE_ROWS));
        let columns: Vec<_> = inputs.clone().map(|j| base.input(j)).collect();
        let base =
            (0..base.len()).map(|row| columns.iter().map(|column| column[row]).collect()).collect();
        Self { network, output, sample, ranges: inputs.map(bulk).collect(), base }
    }

    fn name(&self) -> &str {
        &self.network.outputs[self.output].name
    }

    pub fn axis(&self, input: usize) -> Axis<'_> {
        Axis { label: &self.network.inputs[input].name, range: self.ranges[input] }
    }

    pub fn own(&self, outputs: Vec<f64>) -> Vec<f64> {
        outputs.into_iter().skip(self.output).step_by(self.network.outputs.len()).collect()
    }

    /// The outputs at each base row, with some inputs replaced.
    fn varied(
        &self,
        model: &mut Evaluator<f64>,
        changes: &[(usize, f64)],
    ) -> Result<Matrix, Error> {
        let (mut rows, width) = (self.base.concat(), self.ranges.len());
        for row in rows.chunks_mut(width) {
            changes.iter().for_each(|&(input, value)| row[input] = value);
        }
        let mut outputs = Matrix::zeros(self.base.len(), model.output_count());
        model.predict(Rows::by_row(&rows, width)?, outputs.values_mut())?;
        Ok(outputs)
    }

    /// The mean output over the base rows, with some inputs replaced.
    pub fn mean(&self, model: &mut Evaluator<f64>, changes: &[(usize, f64)]) -> Result<f64, Error> {
        Ok(column_mean(&self.varied(model, changes)?, self.output))
    }

    /// What the output should be in each row. A class's probability should be 1 or 0.
    fn actual(&self) -> Vec<f64> {
        match self.network.classes {
            Some(_) => self
                .sample
                .target(0)
                .iter()
                .map(|&class| f64::from(class == self.output as f64))
                .collect(),
            None => self.sample.target(self.output).into(),
        }
    }

    /// Predicted against actual, the residuals, and their histogram.
    pub fn errors(&self) -> Result<String, Error> {
        let (actual, predicted) = (self.actual(), self.own(self.sample.predict(self.network)?));
        let residuals: Vec<f64> =
            actual.iter().zip(&predicted).map(|(actual, predicted)| actual - predicted).collect();
        let both = ColumnStatistics::range_of(&[&actual[..], &predicted].concat());
        let reach = residuals.iter().fold(0.0, |most, residual| residual.abs().max(most));
        let (outputs, misses) = (
            Axis::over("predicted", both, 0.04),
            Axis::over("actual − predicted", [-reach, reach], 0.04),
        );

        let mut fit = Chart::new(MEDIUM, Axis { label: "actual", ..outputs }, outputs);
        fit.dots("rows", actual.iter().zip(&predicted).map(|(&x, &y)| [x, y]));
        fit.line("guide", outputs.range.map(|end| [end; 2]));
        let mut scatter = Chart::new(MEDIUM, outputs, misses);
        scatter.dots("rows", predicted.iter().zip(&residuals).map(|(&x, &y)| [x, y]));
        scatter.line("guide", outputs.range.map(|end| [end, 0.0]));

        let (mut shares, [low, high]) = ([0.0; STEPS - 1], misses.range);
        residuals.iter().for_each(|r| {
            shares[(((r - low) / (high - low) * (STEPS - 1) as f64) as usize).min(STEPS - 2)] +=
                100.0 / residuals.len() as f64
        });
        let mut histogram = Chart::new(
            MEDIUM,
            misses,
            Axis {
                label: "% of rows",
                range: [0.0, 1.05 * ColumnStatistics::range_of(&shares)[1]],
            },
        );
        for (bin, &share) in shares.iter().enumerate().filter(|(_, share)| **share > 0.0) {
            histogram.patch(
                [along(misses.range, bin as f64), 0.0],
                [along(misses.range, bin as f64 + 0.85), share],
                "#5b97c9",
            );
        }
        Ok([fit, scatter, histogram].map(Chart::finish).concat())
    }

    /// The response along each numeric input that the model reads, the most important first.
    pub fn responses(&self, importance: &[f64]) -> Result<Vec<Response>, Error> {
        let response = |model: &mut Evaluator<f64>, input: usize| {
            let by_step = (0..STEPS)
                .map(|step| self.varied(model, &[(input, along(self.ranges[input], step as f64))]))
                .collect::<Result<Vec<_>, _>>()?;
            let curves: Vec<Vec<f64>> = (0..self.base.len())
                .map(|row| by_step.iter().map(|step| step[row][self.output]).collect())
                .collect();
            let end = |end: usize| {
                let column = self.network.outputs.len() + 2 * self.output + end;
                let steps = by_step.iter().zip(0..).filter(|(step, _)| column < step.columns());
                steps
                    .map(|(step, at)| {
                        [along(self.ranges[input], f64::from(at)), column_mean(step, column)]
                    })
                    .collect()
            };
            Ok(Response { input, curves, ends: [0, 1].map(end) })
        };
        let mut responses = (0..self.ranges.len())
            .into_par_iter()
            .filter(|&input| {
                self.network.reads(input) && self.network.inputs[input].levels().is_none()
            })
            .map_with(with_ends(self.network)?.evaluator()?, response)
            .collect::<Result<Vec<_>, Error>>()?;
        responses.sort_by(|a, b| importance[b.input].total_cmp(&importance[a.input]));
        Ok(responses)
    }

    pub fn response_panels(&self, responses: &[Response]) -> String {
        let shown = &responses[..responses.len().min(MOST_PANELS)];
        let all: Vec<f64> = shown
            .iter()
            .flat_map(|response| response.curves.iter().take(DRAWN_ROWS).flatten())
            .chain(
                shown
                    .iter()
                    .flat_map(|response| response.ends.iter().flatten().map(|point| &point[1])),
            )
            .copied()
            .collect();
        let outputs = Axis::over(self.name(), ColumnStatistics::range_of(&all), 0.05);
        let panel = |Response { input, curves, ends }: &Response| {
            let points = |curve: &[f64]| {
                (0..STEPS)
                    .map(|step| [along(self.ranges[*input], step as f64), curve[step]])
                    .collect::<Vec<_>>()
            };
            let mut chart = Chart::new(
                if shown.len() > 3 { SMALL } else { MEDIUM },
                self.axis(*input),
                outputs,
            );
            chart.band(ends.clone());
            curves.iter().take(DRAWN_ROWS).for_each(|curve| chart.line("one", points(curve)));
            let mean: Vec<f64> = (0..STEPS)
                .map(|step| {
                    curves.iter().map(|curve| curve[step]).sum::<f64>() / curves.len() as f64
                })
                .collect();
            chart.line("mean", points(&mean));
            chart.finish()
        };
        shown.iter().map(panel).collect()
    }

    /// The place and the width of each centre that reads all of `inputs`, along each of them.
    fn bumps<const N: usize>(&self, inputs: [usize; N]) -> Vec<[(f64, f64); N]> {
        let of_block = |(node, block, _): (&Node, &Block, _)| {
            let places = inputs.map(|input| {
                node.sources
                    .iter()
                    .position(|&source| self.network.number_behind(source) == Some(input))
            });
            let count = if places.contains(&None) { 0 } else { block.center_count() };
            (0..count)
                .map(|i| places.map(|j| block.place_in_data_units(i, j.unwrap_or(0))))
                .collect::<Vec<_>>()
        };
        self.network.blocks().flat_map(of_block).take(MOST_ELLIPSES).collect()
    }

    /// With one input: the rows, the model, and each centre with its width.
    pub fn profile(&self, response: &Response) -> String {
        let (input, actual) = (response.input, self.actual());
        let outputs = Axis::over(
            self.name(),
            ColumnStatistics::range_of(&[&actual[..], &response.curves[0]].concat()),
            0.15,
        );
        let mut chart = Chart::new(
            [760.0, 380.0],
            Axis::over(self.axis(input).label, self.ranges[input], 0.03),
            outputs,
        );
        chart.band(response.ends.clone());
        chart.dots(
            "rows",
            self.sample.input(input).iter().zip(actual.iter()).map(|(&x, &y)| [x, y]),
        );
        chart.line(
            "mean",
            (0..STEPS)
                .map(|step| [along(self.ranges[input], step as f64), response.curves[0][step]]),
        );
        for (index, [(place, width)]) in self.bumps([input]).into_iter().enumerate() {
            let level = along(outputs.range, 1.0 + (index % 5) as f64 * 0.8);
            chart.line("width", [[place - width, level], [place + width, level]]);
            chart.dots("centre", [[place, level]]);
        }
        chart.finish()
    }

    /// The mean output over two inputs, with the rows, the centres and their widths.
    pub fn map(&self, [across, up]: [usize; 2]) -> Result<String, Error> {
        let corner = |cell: usize, offset: f64| {
            [
                along(self.ranges[across], (cell % STEPS) as f64 + offset),
                along(self.ranges[up], (cell / STEPS) as f64 + offset),
            ]
        };
        let mean = |model: &mut Evaluator<f64>, cell: usize| {
            let [x, y] = corner(cell, 0.0);
            self.mean(model, &[(across, x), (up, y)])
        };
        let cells = (0..STEPS * STEPS).into_par_iter().with_min_len(STEPS);
        let heights =
            cells.map_with(self.network.evaluator()?, mean).collect::<Result<Vec<_>, Error>>()?;
        let [low, high] = ColumnStatistics::range_of(&heights);
        let mut chart = Chart::new([700.0, 560.0], self.axis(across), self.axis(up));
        for (cell, height) in heights.iter().enumerate() {
            chart.patch(
                corner(cell, -0.5),
                corner(cell, 0.5),
                &shade((height - low) / (high - low).max(f64::MIN_POSITIVE)),
            );
        }
        chart.dots(
            "faint",
            self.sample
                .input(across)
                .iter()
                .zip(self.sample.input(up).iter())
                .map(|(&x, &y)| [x, y]),
        );
        let bumps = self.bumps([across, up]);
        // Many ellipses would hide the map.
        for &[(x, wide), (y, tall)] in bumps.iter().step_by(bumps.len().div_ceil(32).max(1)) {
            let angles = (0..=32).map(|step| f64::from(step) * std::f64::consts::TAU / 32.0);
            chart.line(
                "width",
                angles.map(|angle| [x + wide * angle.cos(), y + tall * angle.sin()]),
            );
        }
        chart.dots("centre", bumps.iter().map(|[x, y]| [x.0, y.0]));
        let key: String = (0..=4)
            .map(|step| f64::from(step) / 4.0)
            .map(|share| {
                format!(
                    "<span style='background:{};color:#000;padding:0 .6rem'>{}</span>",
                    shade(share),
                    rounded(low + share * (high - low), 4)
                )
            })
            .collect();
        Ok(format!("{}<p>{}: {key}</p>", chart.finish(), escaped(self.name(), 60)))
    }
}
