//! Check vectors. They come from the model alone, never from a user's rows.

use crate::Error;
use rbf_core::{InstructionSet, Network, Rows};

/// Points spread over the ranges.
const SPREAD: usize = 48;
const FAR: usize = 4;
/// Parameters times vectors that the slowest interpreter gets through in seconds.
const QUICK_WORK: usize = 2_000_000;

/// Whether to write a self-checking program, and how thorough.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Testbench {
    /// None.
    #[default]
    None,
    /// With a vector on every centre that reads the inputs, so that it notices any changed weight.
    Complete,
    /// The same, but on a share of the centres if the model is large.
    Quick,
}

/// Inputs to try an export on, with the outputs that the library gives.
#[derive(Clone, Debug, PartialEq)]
pub struct CheckVectors {
    /// Rows on the centres and across the ranges, and then rows a million widths away.
    pub inputs: Vec<Vec<f64>>,
    /// The outputs of each row.
    pub expected: Vec<Vec<f64>>,
    /// How many of the rows are not far away.
    pub near: usize,
    /// The scale of each output: its largest magnitude near the data, or its largest weight if
    /// that is larger, since rounding grows with the terms of a sum.
    pub scales: Vec<f64>,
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
        let mut state = 0u64;
        // Shares of a range that are in line with no grid of centres: far out, a tie between two
        // centres would be decided by rounding.
        let mut point = |stretch: f64| -> Vec<f64> {
            let coordinate = |&[low, high]: &[f64; 2]| {
                state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
                let share = (state >> 44) as f64 / f64::from(1 << 20) - 0.5;
                low / 2.0 + high / 2.0 + (high - low) * share * stretch
            };
            ranges.iter().map(coordinate).collect()
        };
        let inputs = ranges.len();
        let direct =
            network.nodes.iter().filter(|node| node.sources.iter().any(|&source| source < inputs));
        let centers: Vec<_> = direct
            .flat_map(|node| (0..node.block.center_count()).map(move |i| (node, i)))
            .collect();
        let most = if extent == Testbench::Complete {
            usize::MAX
        } else {
            (QUICK_WORK / network.parameter_count()).max(8)
        };

        let mut rows = Vec::new();
        for &(node, i) in centers.iter().step_by(centers.len().div_ceil(most).max(1)) {
            let mut row = point(1.0);
            for (j, &source) in
                node.sources.iter().enumerate().filter(|(_, source)| **source < inputs)
            {
                row[source] = node.block.to_data_units(j, node.block.centers[i][j]);
            }
            rows.push(row);
        }
        rows.extend([0, 1].map(|end| ranges.iter().map(|range| range[end]).collect()));
        rows.extend((0..SPREAD.min(most)).map(|_| point(1.0)));
        rows.retain(|row| row.iter().all(|x| x.is_finite()));
        let near = rows.len();
        rows.extend((0..FAR).map(|_| point(4e6)).filter(|row| row.iter().all(|x| x.is_finite())));
        rows.iter_mut().flatten().for_each(|x| *x = round(*x));

        let expected = outputs_of(network, &rows)?;
        let scale = |(k, output): (usize, &rbf_core::Output)| {
            let weights = network.wiring().filter(|(_, written)| written.contains(&output.signal));
            let weights = weights
                .map(|(node, written)| node.block.largest_weight(output.signal - written.start));
            expected[..near].iter().map(|row| row[k].abs()).chain(weights).fold(1e-300, f64::max)
        };
        let scales = network.outputs.iter().enumerate().map(scale).collect();
        Ok(Self { inputs: rows, expected, near, scales })
    }

    /// What an error in one output of one row is measured against.
    pub fn scale(&self, row: usize, output: usize) -> f64 {
        self.scales[output].max(self.expected[row][output].abs())
    }

    /// Adds a row whose first input is NaN.
    pub(crate) fn add_nan(&mut self, network: &Network) -> Result<(), Error> {
        let mut row = self.inputs[0].clone();
        row[0] = f64::NAN;
        self.expected.extend(outputs_of(network, std::slice::from_ref(&row))?);
        self.inputs.push(row);
        Ok(())
    }
}

fn outputs_of(network: &Network, rows: &[Vec<f64>]) -> Result<Vec<Vec<f64>>, Error> {
    let mut outputs = vec![0.0; rows.len() * network.outputs.len()];
    let mut evaluator = network.evaluator()?.on(InstructionSet::portable());
    evaluator.predict(Rows::by_row(&rows.concat(), network.inputs.len())?, &mut outputs)?;
    Ok(outputs.chunks(network.outputs.len()).map(<[f64]>::to_vec).collect())
}
