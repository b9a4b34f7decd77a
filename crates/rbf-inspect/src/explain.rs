use crate::contributions::Contributions;
use rbf_core::{
    Block, Error, Evaluator, Extras, Kernel, Loss, Network, Node, Operation, PredictionInterval,
    Rows, Scratch,
};

/// Why a model gave its outputs for one row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Explanation {
    /// The row.
    pub inputs: Vec<f64>,
    /// The model's outputs.
    pub outputs: Vec<f64>,
    /// Its outputs at the [typical row](Network::typical_row).
    pub baselines: Vec<f64>,
    /// For each output, what each input contributes. With the baseline, they add up to the output.
    pub contributions: Vec<Vec<f64>>,
    /// For each output, the ends of its interval at the
    /// [usual level](PredictionInterval::USUAL_LEVEL). Empty if the model has no intervals.
    pub intervals: Vec<[f64; 2]>,
    /// For each output, its exact slope along each input, in the data's own units. It is 0
    /// along a category and along an input that is missing.
    pub slopes: Vec<Vec<f64>>,
    /// The coverage score, if the model has one. Above 1, the row is outside the fitted data.
    pub coverage: Option<f64>,
    /// One for each block of the network.
    pub blocks: Vec<BlockTerms>,
}

/// What one block did. For each of its outputs, the bias and all contributions add up to `sums`,
/// which is the output unless an activation or a limit changes it.
#[derive(Clone, Debug, PartialEq)]
pub struct BlockTerms {
    /// Each centre's share of the sum of the bumps. All are 0 if no bump reaches the row.
    pub shares: Vec<f64>,
    /// For each output, each centre's weight times its bump.
    pub from_centers: Vec<Vec<f64>>,
    /// For each output, each input's linear term. Empty without a linear part.
    pub from_inputs: Vec<Vec<f64>>,
    /// For each output, the weighted sum.
    pub sums: Vec<f64>,
    /// The block's outputs.
    pub outputs: Vec<f64>,
}

/// Explains rows of one model. Clone it for each thread.
#[derive(Clone, Debug)]
pub struct Explainer<'a> {
    network: &'a Network,
    kernels: Vec<Kernel<f64>>,
    /// The model with its intervals and its coverage score as outputs.
    extended: Evaluator<f64>,
    contributions: Contributions,
    scratch: Scratch<f64>,
}

impl<'a> Explainer<'a> {
    /// Prepares to explain `network`.
    pub fn new(network: &'a Network) -> Result<Self, Error> {
        // A distance node, which computes a coverage score, has no terms or slopes to explain.
        let plain =
            network.nodes.iter().all(|node| !matches!(node.operation, Operation::Distance(_)));
        Error::require(plain, "nodes", "sums of bumps", "a coverage score in places")?;
        let kernels =
            network.nodes.iter().map(|node| node.operation.kernel()).collect::<Result<_, _>>()?;
        let interval = network.intervals.first().map(|_| PredictionInterval::USUAL_LEVEL);
        let extended = network
            .with_extras(Extras { interval, coverage: network.coverage.is_some() })?
            .evaluator()?;
        Ok(Self {
            network,
            kernels,
            extended,
            contributions: Contributions::new(network)?,
            scratch: Scratch::new(),
        })
    }

    /// Explains one row of inputs.
    pub fn explain(&mut self, row: &[f64]) -> Result<Explanation, Error> {
        Ok(self.explain_rows(Rows::one(row))?.swap_remove(0))
    }

    /// Explains each row, many times faster than one by one. The result holds a few numbers per
    /// row and centre, so pass a large table a [slice](Rows::slice) at a time.
    pub fn explain_rows(&mut self, rows: Rows<'_, f64>) -> Result<Vec<Explanation>, Error> {
        let (network, len) = (self.network, rows.len());
        Error::require_size("inputs", network.inputs.len(), rows.width())?;
        let mut explanations = vec![Explanation::default(); len];
        let input = |j| (0..len).map(|row| rows.get(row, j)).collect();
        let mut signals: Vec<Vec<f64>> = (0..rows.width()).map(input).collect();
        for (Node { sources, operation, .. }, kernel) in network.nodes.iter().zip(&self.kernels) {
            let (x, design_len, width) =
                (columns(&signals, sources), kernel.design_len(), operation.output_count());
            let mut outputs = vec![0.0; len * width];
            kernel.predict(Rows::by_column(&x)?, &mut outputs, &mut self.scratch)?;
            if let Some(block) = operation.as_block() {
                let mut design = vec![0.0; len * design_len];
                kernel.design(Rows::by_column(&x)?, &mut design, &mut self.scratch)?;
                let own = design.chunks(design_len).zip(outputs.chunks(width));
                for (explanation, (design, outputs)) in explanations.iter_mut().zip(own) {
                    explanation.blocks.push(BlockTerms::of(block, design, outputs));
                }
            }
            let output = |k| outputs.iter().skip(k).step_by(width).copied().collect();
            signals.extend((0..width).map(output));
        }
        for output in &network.outputs {
            let slopes = self.slopes(output.signal, &signals)?;
            for (row, explanation) in explanations.iter_mut().enumerate() {
                explanation.outputs.push(signals[output.signal][row]);
                explanation.slopes.push(slopes.iter().map(|along| along[row]).collect());
            }
        }
        let width = self.extended.output_count();
        let mut extended = vec![0.0; len * width];
        self.extended.predict(rows, &mut extended)?;
        for (row, (own, extended)) in
            explanations.iter_mut().zip(extended.chunks(width)).enumerate()
        {
            own.inputs = (0..rows.width()).map(|j| rows.get(row, j)).collect();
            own.contributions = self.contributions.of(&own.inputs)?;
            own.baselines.clone_from(&self.contributions.baselines);
            let (ends, coverage) = extended[network.outputs.len()..].as_chunks();
            (own.intervals, own.coverage) = (ends.into(), coverage.first().copied());
        }
        Ok(explanations)
    }

    /// The slopes of one signal along each input, by back-propagation.
    fn slopes(&mut self, signal: usize, signals: &[Vec<f64>]) -> Result<Vec<Vec<f64>>, Error> {
        let len = signals[signal].len();
        let mut slopes = vec![vec![0.0; len]; signals.len()];
        slopes[signal].fill(1.0);
        for (node, kernel) in self.network.nodes.iter().zip(&self.kernels).rev() {
            let own = slopes.split_off(slopes.len() - node.operation.output_count());
            let own: Vec<&[f64]> = own.iter().map(Vec::as_slice).collect();
            let (x, loss) = (columns(signals, &node.sources), Loss::Slopes(Rows::by_column(&own)?));
            let mut passed = vec![0.0; len * x.len()];
            match node.operation {
                Operation::Fill(_) => (0..len)
                    .filter(|&row| !x[0][row].is_nan())
                    .for_each(|row| passed[row] = own[0][row]),
                Operation::Lookup(_) => {}
                Operation::Softmax(count) => {
                    let probabilities = &signals[slopes.len()..][..count];
                    for (row, passed) in passed.chunks_mut(count).enumerate() {
                        let mean: f64 = own
                            .iter()
                            .zip(probabilities)
                            .map(|(slope, p)| slope[row] * p[row])
                            .sum();
                        (0..count)
                            .for_each(|k| passed[k] = probabilities[k][row] * (own[k][row] - mean));
                    }
                }
                _ => drop(kernel.gradient(
                    Rows::by_column(&x)?,
                    loss,
                    Some(&mut passed),
                    &mut self.scratch,
                )?),
            }
            for (row, passed) in passed.chunks(x.len()).enumerate() {
                let paths = node.sources.iter().zip(passed);
                paths.for_each(|(&source, slope)| slopes[source][row] += slope);
            }
        }
        Ok(slopes)
    }
}

fn columns<'a>(signals: &'a [Vec<f64>], sources: &[usize]) -> Vec<&'a [f64]> {
    sources.iter().map(|&source| &signals[source][..]).collect()
}

impl BlockTerms {
    fn of(block: &Block, design: &[f64], outputs: &[f64]) -> Self {
        let (bumps, u) = design.split_at(block.center_count());
        let total = bumps.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let products = |weights: &[f64], values: &[f64]| -> Vec<f64> {
            weights.iter().zip(values).map(|(w, v)| w * v).collect()
        };
        let from_centers: Vec<_> =
            block.output_weights.iter().map(|weights| products(weights, bumps)).collect();
        let linear =
            |k: usize| block.linear_weights.as_ref().map_or(&[][..], |weights| &weights[k]);
        let from_inputs: Vec<_> = (0..outputs.len()).map(|k| products(linear(k), u)).collect();
        let sums = (0..outputs.len())
            .map(|k| block.bias[k] + from_centers[k].iter().chain(&from_inputs[k]).sum::<f64>())
            .collect();
        let shares = bumps.iter().map(|bump| bump / total).collect();
        Self { shares, from_centers, from_inputs, sums, outputs: outputs.into() }
    }
}
