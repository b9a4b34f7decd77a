//! Models as the learners build them: blocks in the data's own units, which can be added up.

use crate::tuning::EDGE_MARGIN;
use crate::{Dataset, Error, MovementReport};
use rbf_core::{
    Activation, Block, BlockSpec, Input, Matrix, Network, NetworkSpec, Node, Operation, Output,
};
use rbf_place::PlacementReport;

/// Nodes over a table's inputs. The last one gives the outputs.
#[derive(Clone)]
pub struct Model {
    /// The number of the table's inputs, which are the first signals.
    inputs: usize,
    pub nodes: Vec<Node>,
    pub placement: Vec<PlacementReport>,
    pub movement: Vec<MovementReport>,
}

impl Model {
    /// A model of one block, which reads `sources` among the table's `inputs` inputs. The block's
    /// columns are sorted into the table's order.
    pub fn of(
        name: impl Into<String>,
        block: Block,
        sources: &[usize],
        inputs: usize,
    ) -> Result<Self, Error> {
        let mut order: Vec<usize> = (0..sources.len()).collect();
        order.sort_by_key(|&at| sources[at]);
        fn picked<T: Copy>(values: Option<Vec<T>>, order: &[usize]) -> Option<Vec<T>> {
            values.map(|values| order.iter().map(|&at| values[at]).collect())
        }
        let columns = |matrix: &Matrix| match matrix.columns() == order.len() {
            true => Matrix::from_fn(matrix.rows(), order.len(), |i, j| matrix[i][order[j]]),
            false => matrix.clone(),
        };
        let spec = block.into_spec();
        let spec = BlockSpec {
            centers: columns(&spec.centers),
            // With a rotation, widths lie along its axes and not along the inputs.
            widths: if spec.rotation.is_some() { spec.widths } else { columns(&spec.widths) },
            rotation: spec.rotation.as_ref().map(columns),
            linear_weights: spec.linear_weights.as_ref().map(columns),
            mean: picked(spec.mean, &order),
            std: picked(spec.std, &order),
            warp: picked(spec.warp, &order),
            ..spec
        };
        let node = Node::new(name, order.iter().map(|&at| sources[at]).collect(), spec.check()?);
        Ok(Self::of_node(node, inputs))
    }

    pub fn of_node(node: Node, inputs: usize) -> Self {
        Self { inputs, nodes: vec![node], placement: Vec::new(), movement: Vec::new() }
    }

    /// Adds a last node, and returns the first signal that it writes.
    pub fn push(&mut self, node: Node) -> usize {
        let first = self.signal_count();
        self.nodes.push(node);
        first
    }

    fn signal_count(&self) -> usize {
        self.inputs + Node::signal_count(&self.nodes)
    }

    /// A network whose last node gives its outputs.
    pub fn of_network(network: Network) -> Self {
        let inputs = network.inputs.len();
        Self {
            inputs,
            nodes: network.into_spec().nodes,
            placement: Vec::new(),
            movement: Vec::new(),
        }
    }

    /// The models side by side, and the signals of each one's outputs.
    pub fn joined(models: Vec<Self>) -> (Self, Vec<usize>) {
        let inputs = models[0].inputs;
        let mut all =
            Self { inputs, nodes: Vec::new(), placement: Vec::new(), movement: Vec::new() };
        let (mut written, mut outputs) = (0, Vec::new());
        for model in models {
            let (shift, width) = (written, model.output_count());
            for mut node in model.nodes {
                node.sources
                    .iter_mut()
                    .filter(|source| **source >= inputs)
                    .for_each(|source| *source += shift);
                let stem = node.name.split(" #").next().unwrap_or_default().to_owned();
                let earlier = all
                    .nodes
                    .iter()
                    .filter(|node| node.name.split(" #").next() == Some(&stem))
                    .count();
                node.name = if earlier == 0 { stem } else { format!("{stem} #{}", earlier + 1) };
                written += node.operation.output_count();
                all.nodes.push(node);
            }
            outputs.extend(inputs + written - width..inputs + written);
            all.placement.extend(model.placement);
            all.movement.extend(model.movement);
        }
        (all, outputs)
    }

    /// The sum of the models, times `factor`.
    pub fn sum(mut models: Vec<Self>, factor: f64) -> Result<Self, Error> {
        if models.len() == 1 && factor == 1.0 {
            return Ok(models.remove(0));
        }
        let factors = vec![factor; models.len()];
        Self::weighted(models, &factors)
    }

    /// The sum of the models, each times its own factor.
    pub fn weighted(models: Vec<Self>, factors: &[f64]) -> Result<Self, Error> {
        let width = models[0].output_count();
        let (mut all, sources) = Self::joined(models);
        let weight = |k: usize, at: usize| if at % width == k { factors[at / width] } else { 0.0 };
        let weights = Matrix::from_fn(width, sources.len(), weight);
        let name = if factors[0] == 1.0 { "sum" } else { "mean" };
        all.nodes.push(Node::new(
            name,
            sources,
            BlockSpec::linear(weights, vec![0.0; width]).check()?,
        ));
        Ok(all)
    }

    /// The exponential of its output.
    pub fn exponential(self) -> Result<Self, Error> {
        self.with_last(|last| last.activation = Activation::Exp)
    }

    /// Its outputs times a factor.
    pub fn times(self, factor: f64) -> Result<Self, Error> {
        self.with_last(|last| {
            let linear = last.linear_weights.iter_mut().flat_map(Matrix::values_mut);
            last.output_weights
                .values_mut()
                .iter_mut()
                .chain(linear)
                .chain(&mut last.bias)
                .for_each(|weight| *weight *= factor);
        })
    }

    /// The probabilities of the classes whose logits it gives.
    pub fn softmax(mut self) -> Result<Self, Error> {
        if self.output_count() == 1 {
            let both = BlockSpec::linear(Matrix::column(vec![-0.5, 0.5]), vec![0.0; 2]).check()?;
            self.nodes.push(Node::new("logits", vec![self.signal_count() - 1], both));
        }
        let (count, end) = (self.output_count(), self.signal_count());
        self.nodes.push(Node::new(
            "softmax",
            (end - count..end).collect(),
            Operation::Softmax(count),
        ));
        Ok(self)
    }

    /// Its outputs kept within these ranges.
    pub fn clipped(self, ranges: &[[f64; 2]]) -> Result<Self, Error> {
        self.with_last(|last| last.clip = Some(ranges.into()))
    }

    pub fn with_last(mut self, change: impl FnOnce(&mut BlockSpec)) -> Result<Self, Error> {
        if let Some(Node { operation: Operation::Block(last), .. }) = self.nodes.last_mut() {
            let mut spec = last.clone().into_spec();
            change(&mut spec);
            *last = spec.check()?;
        }
        Ok(self)
    }

    pub fn output_count(&self) -> usize {
        self.nodes.last().map_or(0, |last| last.operation.output_count())
    }

    pub fn parameter_count(&self) -> usize {
        self.nodes.iter().map(|node| node.operation.parameter_count()).sum()
    }

    pub fn center_count(&self) -> usize {
        self.nodes.iter().map(|node| node.operation.center_count()).sum()
    }

    pub fn networks(models: &[Self]) -> Result<Vec<Network>, Error> {
        models.iter().map(Self::network).collect()
    }

    /// As a network with made-up names, to predict with.
    pub fn network(&self) -> Result<Network, Error> {
        let end = self.signal_count();
        let output = |signal: usize| Output { name: signal.to_string(), range: None, signal };
        let spec = NetworkSpec {
            inputs: (0..self.inputs).map(|j| Input::number(j.to_string(), None)).collect(),
            outputs: (end - self.output_count()..end).map(output).collect(),
            nodes: self.nodes.clone(),
            ..NetworkSpec::default()
        };
        Ok(spec.check()?)
    }
}

/// The range of each input in the training rows, and a margin. Beyond those, a nonlinear model's inputs
/// are clamped, so that it does not extrapolate.
#[derive(Clone, Debug)]
pub struct Edges {
    ranges: Vec<[f64; 2]>,
    margin: f64,
}

impl Edges {
    /// The edges of these rows.
    pub fn of(data: &Dataset<'_>) -> Self {
        let [least, per_row, most] = EDGE_MARGIN;
        Self {
            ranges: (0..data.input_count())
                .map(|j| rbf_place::ColumnStatistics::range_of(&data.input(j)))
                .collect(),
            margin: (per_row / data.len() as f64).clamp(least, most),
        }
    }

    /// Gives each block limits for the table's inputs that it reads.
    pub fn limit(&self, nodes: &mut [Node]) -> Result<(), Error> {
        for Node { sources, operation, .. } in nodes {
            let Operation::Block(block) = operation else { continue };
            let limits = |(j, &source): (usize, &usize)| {
                let range = *self.ranges.get(source)?;
                // The margin is taken after the warp, so that a logarithm's input stays above zero.
                let warp = block.warp_of(j);
                let [low, high] = range.map(|end| warp.map_or(end, |warp| warp.apply(end)));
                let margin = self.margin * (high - low);
                let [low, high] = [low - margin, high + margin]
                    .map(|end| warp.map_or(end, |warp| warp.invert(end)));
                Some([low.min(range[0]).max(f64::MIN), high.max(range[1]).min(f64::MAX)])
            };
            let limits: Vec<_> = sources.iter().enumerate().map(limits).collect();
            let input_limits = limits.iter().any(Option::is_some).then_some(limits);
            *block = BlockSpec { input_limits, ..block.clone().into_spec() }.check()?;
        }
        Ok(())
    }
}
