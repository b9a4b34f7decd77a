use rbf_core::{Error, Evaluator, Kernel, Loss, Network, Rows, Scratch};

/// Why a model gave its outputs for one row.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    /// The model's outputs.
    pub outputs: Vec<f64>,
    /// For each output, its exact slope along each input, in the data's own units.
    pub slopes: Vec<Vec<f64>>,
    /// The coverage score, if the model has one. Above 1 is outside.
    pub coverage: Option<f64>,
    /// One for each node of the network.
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
    coverage: Option<Evaluator<f64>>,
    scratch: Scratch<f64>,
}

impl<'a> Explainer<'a> {
    /// Prepares to explain `network`.
    pub fn new(network: &'a Network) -> Result<Self, Error> {
        crate::require_no_coverage_output(network)?;
        let kernels =
            network.nodes.iter().map(|node| node.block.kernel()).collect::<Result<_, _>>()?;
        let coverage = network.coverage_alone().map(|alone| alone.evaluator()).transpose()?;
        Ok(Self { network, kernels, coverage, scratch: Scratch::new() })
    }

    /// Explains one row of inputs.
    pub fn explain(&mut self, row: &[f64]) -> Result<Explanation, Error> {
        let network = self.network;
        Error::require_size("inputs", network.inputs.len(), row.len())?;
        let (mut signals, mut blocks) = (row.to_vec(), Vec::new());
        for index in 0..network.nodes.len() {
            let terms = self.terms(index, &signals)?;
            signals.extend(&terms.outputs);
            blocks.push(terms);
        }
        let slopes = network
            .outputs
            .iter()
            .map(|output| self.slopes(output.signal, &signals))
            .collect::<Result<_, _>>()?;
        let mut score = [0.0];
        let coverage =
            self.coverage.as_mut().map(|meter| meter.predict_row(row, &mut score)).transpose()?;
        let outputs = network.outputs.iter().map(|output| signals[output.signal]).collect();
        Ok(Explanation { outputs, slopes, coverage: coverage.map(|()| score[0]), blocks })
    }

    fn terms(&mut self, index: usize, signals: &[f64]) -> Result<BlockTerms, Error> {
        let (node, kernel) = (&self.network.nodes[index], &self.kernels[index]);
        let (block, x): (_, Vec<f64>) =
            (&node.block, node.sources.iter().map(|&source| signals[source]).collect());
        let (mut design, mut outputs) =
            (vec![0.0; kernel.design_len()], vec![0.0; block.output_count()]);
        kernel.design(Rows::one(&x), &mut design, &mut self.scratch)?;
        kernel.predict(Rows::one(&x), &mut outputs, &mut self.scratch)?;

        let (bumps, u) = design.split_at(block.center_count());
        let total = bumps.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let products = |weights: &[f64], values: &[f64]| {
            weights.iter().zip(values).map(|(w, v)| w * v).collect::<Vec<_>>()
        };
        let from_centers: Vec<_> =
            block.output_weights.iter().map(|weights| products(weights, bumps)).collect();
        let linear = |k: usize| {
            block
                .linear_weights
                .as_ref()
                .map(|weights| products(&weights[k], u))
                .unwrap_or_default()
        };
        let from_inputs: Vec<_> = (0..outputs.len()).map(linear).collect();
        let sums = (0..outputs.len())
            .map(|k| block.bias[k] + from_centers[k].iter().chain(&from_inputs[k]).sum::<f64>())
            .collect();
        Ok(BlockTerms {
            shares: bumps.iter().map(|bump| bump / total).collect(),
            from_centers,
            from_inputs,
            sums,
            outputs,
        })
    }

    /// The slopes of one signal along the inputs, by back-propagation.
    fn slopes(&mut self, signal: usize, signals: &[f64]) -> Result<Vec<f64>, Error> {
        let mut slopes = vec![0.0; signals.len()];
        slopes[signal] = 1.0;
        for ((node, written), kernel) in
            self.network.wiring().zip(&self.kernels).collect::<Vec<_>>().into_iter().rev()
        {
            let x: Vec<f64> = node.sources.iter().map(|&source| signals[source]).collect();
            let mut passed = vec![0.0; x.len()];
            kernel.gradient(
                Rows::one(&x),
                Loss::Slopes(Rows::one(&slopes[written])),
                Some(&mut passed),
                &mut self.scratch,
            )?;
            node.sources.iter().zip(passed).for_each(|(&source, slope)| slopes[source] += slope);
        }
        slopes.truncate(self.network.inputs.len());
        Ok(slopes)
    }
}
