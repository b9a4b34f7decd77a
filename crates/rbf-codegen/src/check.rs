//! Check vectors. They come from the model alone, never from a user's rows.

use crate::Error;
use rbf_core::{Input, InstructionSet, Network, Node, Output, Rows};

/// The number of check points that are spread over the input ranges.
const SPREAD: usize = 48;
/// The number of check points that lie far outside the input ranges.
const FAR: usize = 4;
/// A quick testbench's budget, in parameters times vectors. The slowest interpreter runs it in seconds.
const QUICK_WORK: usize = 2_000_000;

/// Whether to write a self-checking program, and how thorough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Testbench {
    /// None.
    #[default]
    None,
    /// With a vector on every centre that reads the inputs, so that it notices any changed weight.
    Complete,
    /// Like `Complete`, but on only some of the centres if the model is large.
    Quick,
}

/// Inputs to try an export on, with the outputs that the library gives.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckVectors {
    /// The input rows: on the centres, across the ranges, on each level and with each missing
    /// value; and last, rows about a million times the ranges away.
    pub inputs: Vec<Vec<f64>>,
    /// The outputs of each row.
    pub expected: Vec<Vec<f64>>,
    /// The number of leading rows that are near the data. The rest are far away.
    pub near: usize,
    /// The scale of each output: the largest of its [`Network::rounding_scales`] near the data.
    pub scales: Vec<f64>,
    /// The rounding scales of each row. Far away they may exceed those near the data.
    row_scales: Vec<Vec<f64>>,
}

impl CheckVectors {
    /// The vectors of a model, with each input passed through `round` first. They are the same on
    /// every processor.
    pub fn new(
        network: &Network,
        extent: Testbench,
        round: impl Fn(f64) -> f64,
    ) -> Result<Self, Error> {
        let ranges = network.input_ranges();
        let mut points = Points::new(network, &ranges);
        let centers = direct_centers(network);
        let most = if extent == Testbench::Complete {
            usize::MAX
        } else {
            (QUICK_WORK / network.parameter_count()).max(8)
        };

        let mut rows = Vec::new();
        for &(node, i) in centers.iter().step_by(centers.len().div_ceil(most).max(1)) {
            let mut row = points.next(1.0);
            network.move_to_center(node, i, &mut row);
            rows.push(row);
        }
        rows.extend([0, 1].map(|end| ranges.iter().map(|range| range[end]).collect()));
        rows.extend((0..SPREAD.min(most)).map(|_| points.next(1.0)));
        rows.retain(|row| row.iter().all(|x| x.is_finite()));
        for (j, input) in network.inputs.iter().enumerate().filter(|(j, _)| network.reads(*j)) {
            // Each level, an unseen one on either side, and a missing value.
            let levels = input.levels().map_or(0, |levels| levels.len() + 2);
            let numbers =
                (0..levels).step_by(levels.div_ceil(most).max(1)).map(|at| at as f64 - 1.0);
            for value in numbers.chain(input.may_be_missing.then_some(f64::NAN)) {
                let mut row = points.next(1.0);
                row[j] = value;
                rows.push(row);
            }
        }
        let near = rows.len();
        rows.extend(
            (0..FAR).map(|_| points.next(4e6)).filter(|row| row.iter().all(|x| x.is_finite())),
        );
        rows.iter_mut().flatten().filter(|x| !x.is_nan()).for_each(|x| *x = round(*x));

        let expected = outputs_of(network, &rows)?;
        let row_scales = network.rounding_scales(&rows)?;
        let scale = |k: usize| row_scales[..near].iter().map(|row| row[k]).fold(1e-300, f64::max);
        let scales = (0..network.outputs.len()).map(scale).collect();
        Ok(Self { inputs: rows, expected, near, scales, row_scales })
    }

    /// What an error in one output of one row is measured against.
    pub fn scale(&self, row: usize, output: usize) -> f64 {
        self.scales[output].max(self.row_scales[row][output])
    }

    /// Adds a row whose first input is NaN.
    pub(crate) fn add_nan(&mut self, network: &Network) -> Result<(), Error> {
        let mut row = self.inputs[0].clone();
        row[0] = f64::NAN;
        self.expected.extend(outputs_of(network, std::slice::from_ref(&row))?);
        self.row_scales.push(self.scales.clone());
        self.inputs.push(row);
        Ok(())
    }
}

/// Rows on which to measure the error of f32 or of fixed point against f64.
pub(crate) struct Sample {
    pub rows: Vec<Vec<f64>>,
    /// The width of each output's fitted range, or else its scale.
    pub spreads: Vec<f64>,
}

impl Sample {
    /// An export that strays further than this share of an output's spread is refused.
    pub const LIMIT: f64 = 0.02;

    /// The check vectors near the data, and `count` more points in the fitted ranges.
    pub fn new(network: &Network, count: usize) -> Result<Self, Error> {
        let (vectors, ranges) =
            (CheckVectors::new(network, Testbench::Quick, |x| x)?, network.input_ranges());
        let mut points = Points::new(network, &ranges);
        // Drawn from wider ranges and clamped, some points land on a face or a corner, where the
        // terms are largest.
        let rows = vectors.inputs[..vectors.near]
            .iter()
            .cloned()
            .chain((0..count).map(|_| points.next(1.2)));
        let rows = rows.map(|row| within(row, network, &ranges)).collect();
        let spread = |(output, &scale): (&Output, &f64)| {
            output
                .range
                .map(|[low, high]| high - low)
                .filter(|&spread| spread > 0.0)
                .unwrap_or(scale)
        };
        Ok(Self {
            rows,
            spreads: network.outputs.iter().zip(&vectors.scales).map(spread).collect(),
        })
    }

    /// Points within a width of a centre, which is where a user's rows tend to lie. Along an input
    /// that the centre's node does not read as a number, they are anywhere in the range.
    pub fn near_centers(network: &Network, count: usize) -> Vec<Vec<f64>> {
        let (centers, ranges) = (direct_centers(network), network.input_ranges());
        let mut points = Points::new(network, &ranges);
        let point = |at: usize| {
            let mut row = points.next(1.0);
            let Some(&(node, i)) = centers.get(at * centers.len() / count) else { return row };
            for (j, &source) in node.sources.iter().enumerate() {
                let Some((input, bumps)) =
                    network.number_behind(source).zip(node.operation.bumps())
                else {
                    continue;
                };
                let ([low, high], (place, width)) =
                    (ranges[input], bumps.place_in_data_units(i, j));
                row[input] = place + width.min((high - low) / 8.0) * 2.0 * points.share();
            }
            within(row, network, &ranges)
        };
        (0..count).map(point).collect()
    }
}

/// Clamps each number to its range. Missing values and categories are left as they are.
fn within(row: Vec<f64>, network: &Network, ranges: &[[f64; 2]]) -> Vec<f64> {
    let coordinate = |((x, input), &[low, high]): ((f64, &Input), &[f64; 2])| {
        if x.is_nan() || input.levels().is_some() { x } else { x.max(low).min(high) }
    };
    row.into_iter().zip(&network.inputs).zip(ranges).map(coordinate).collect()
}

/// The centres of the nodes that read an input.
fn direct_centers(network: &Network) -> Vec<(&Node, usize)> {
    let reads_input =
        |node: &&Node| node.sources.iter().any(|&source| network.number_behind(source).is_some());
    let direct = network.nodes.iter().filter(reads_input);
    direct.flat_map(|node| (0..node.operation.center_count()).map(move |i| (node, i))).collect()
}

/// Pseudo-random points in the input ranges. Unlike regular ones, they do not line up with a grid
/// of centres: far out, a tie between two centres would be decided by rounding.
struct Points<'a> {
    network: &'a Network,
    ranges: &'a [[f64; 2]],
    state: u64,
}

impl<'a> Points<'a> {
    pub fn new(network: &'a Network, ranges: &'a [[f64; 2]]) -> Self {
        Self { network, ranges, state: 0 }
    }

    /// A point within the ranges, after they are widened by this factor about their middles.
    pub fn next(&mut self, factor: f64) -> Vec<f64> {
        let (ranges, inputs) = (self.ranges, &self.network.inputs);
        let coordinate = |(&[low, high], input): (&[f64; 2], &Input)| {
            let x = low / 2.0 + high / 2.0 + (high - low) * self.share() * factor;
            if input.levels().is_some() { x.round() } else { x }
        };
        ranges.iter().zip(inputs).map(coordinate).collect()
    }

    /// A number from -1/2 to 1/2.
    fn share(&mut self) -> f64 {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 44) as f64 / f64::from(1 << 20) - 0.5
    }
}

pub(crate) fn outputs_of(network: &Network, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>, Error> {
    let mut outputs = vec![0.0; rows.len() * network.outputs.len()];
    let mut evaluator = network.evaluator()?.on(InstructionSet::portable());
    evaluator.predict(Rows::by_row(&rows.concat(), network.inputs.len())?, &mut outputs)?;
    Ok(outputs.chunks(network.outputs.len()).map(<[f64]>::to_vec).collect())
}
