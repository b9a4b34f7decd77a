use crate::columns::check_columns;
use crate::{
    Block, Classes, Error, Evaluator, Guarantee, Input, MAX_COLUMNS, Operation, Output,
    PredictionInterval, Provenance, Real,
};
use alloc::{format, string::String, vec, vec::Vec};
use core::ops::{Deref, Range};

/// An operation and its wiring.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Node {
    /// A name for people.
    pub name: String,
    /// The signal that feeds each input of the operation.
    pub sources: Vec<usize>,
    /// What it computes.
    pub operation: Operation,
}

impl Node {
    /// A node from its parts. A [`Block`] is an operation.
    pub fn new(
        name: impl Into<String>,
        sources: Vec<usize>,
        operation: impl Into<Operation>,
    ) -> Self {
        Self { name: name.into(), sources, operation: operation.into() }
    }

    /// How many signals these nodes write.
    pub fn signal_count(nodes: &[Self]) -> usize {
        nodes.iter().map(|node| node.operation.output_count()).sum()
    }

    /// A name for each signal that it writes.
    pub fn output_names(&self) -> Vec<String> {
        let (name, count) = (&self.name, self.operation.output_count());
        let numbered = |count| (1..=count).map(move |k| format!("{name}.{k}"));
        match self.operation {
            Operation::Fill(_) => vec![name.clone(), format!("{name} is missing")],
            Operation::Lookup(_) => {
                numbered(count - 1).chain([format!("{name} is unseen")]).collect()
            }
            _ if count == 1 => vec![name.clone()],
            _ => numbered(count).collect(),
        }
    }

    fn check(&self, inputs: &[Input], signals: usize) -> Result<(), Error> {
        self.operation.check()?;
        let what = "sources, one per input of the operation";
        Error::require_size(what, self.operation.input_count(), self.sources.len())?;
        self.sources
            .iter()
            .try_for_each(|&source| Error::require_count("sources", 0, signals - 1, source))?;
        // Only a lookup may read a category, whose number is not a quantity. Only a fill or a
        // lookup may read an input that can be missing, since bumps give NaN for NaN.
        self.sources.iter().try_for_each(|&source| {
            let input = inputs.get(source);
            let (rule, wanted) = match &self.operation {
                Operation::Fill(_) => ("a number that may be missing", (None, true)),
                Operation::Lookup(lookup) => (
                    "a category like that of the lookup",
                    (Some(lookup.levels), lookup.missing.is_some()),
                ),
                _ => ("numbers that are never missing", (None, false)),
            };
            let found = input.map_or((None, false), |input| {
                (input.levels().map(<[_]>::len), input.may_be_missing)
            });
            let name = input.map_or("the output of a node", |input| &input.name);
            Error::require(found == wanted, "sources", rule, format_args!("{name:?}"))
        })
    }
}

/// Operations wired together, not yet checked.
///
/// *Signals* are numbered from 0: first the inputs, then the outputs of each node in turn.
/// A node reads only signals that come before its own.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct NetworkSpec {
    /// The inputs, in the order that callers pass them.
    pub inputs: Vec<Input>,
    /// The outputs, in the order that callers get them.
    pub outputs: Vec<Output>,
    /// The classes, if it is a classifier.
    pub classes: Option<Classes>,
    /// Whether the input names are made up, so that a table's columns are taken by position.
    pub positional: bool,
    /// The period in seconds at which the model runs. `None` inherits the caller's rate.
    pub sample_time: Option<f64>,
    /// The nodes, in the order that they run.
    pub nodes: Vec<Node>,
    /// Nodes that only the intervals and the coverage score need. Their signals follow those of `nodes`.
    pub auxiliary: Vec<Node>,
    /// Scores how far the inputs lie from where the model was fitted: above 1 is outside. It is no
    /// part of the outputs, unless [`Network::with_coverage_output`] makes it one.
    pub coverage: Option<Node>,
    /// A prediction interval for each output, or empty. [`Network::with_extras`] turns them into outputs.
    pub intervals: Vec<PredictionInterval>,
    /// The constraints that the model was fitted under, and is proven to satisfy.
    pub guarantees: Vec<Guarantee>,
    /// A usual value of each input, which explanations start from.
    pub typical: Option<Vec<f64>>,
    /// How the model was fitted. `None` if that is not recorded.
    pub provenance: Option<Provenance>,
}

impl NetworkSpec {
    /// Checks the wiring, the names and the ranges.
    pub fn check(self) -> Result<Network, Error> {
        Error::require_count("inputs", 1, MAX_COLUMNS, self.inputs.len())?;
        Error::require_count("outputs", 1, MAX_COLUMNS, self.outputs.len())?;
        check_columns("inputs", self.inputs.iter().map(|c| (c.name.as_str(), c.range)))?;
        check_columns("outputs", self.outputs.iter().map(|c| (c.name.as_str(), c.range)))?;
        for levels in self.inputs.iter().filter_map(Input::levels) {
            check_columns("levels", levels.iter().map(|level| (level.as_str(), None)))?;
        }
        if let Some(Classes { names, .. }) = &self.classes {
            Error::require_count("classes", 2, self.outputs.len().max(2), names.len())?;
            Error::require_size(
                "outputs, one per class",
                names.len(),
                self.outputs.len().min(names.len()),
            )?;
            check_columns("classes", names.iter().map(|name| (name.as_str(), None)))?;
        }
        if let Some(period) = self.sample_time {
            Error::require_above("sample_time", 0.0, period)?;
        }
        Error::require(!self.nodes.is_empty(), "nodes", "at least one block", "empty")?;
        let mut signals = self.inputs.len();
        for node in self.nodes.iter().chain(&self.auxiliary) {
            node.check(&self.inputs, signals)?;
            signals += node.operation.output_count();
        }
        if let Some(node) = &self.coverage {
            let is_distance = matches!(node.operation, Operation::Distance(_));
            Error::require(is_distance, "coverage", "a distance", "another operation")?;
            node.check(&self.inputs, signals)?;
        }
        let last = self.inputs.len() + Node::signal_count(&self.nodes) - 1;
        for output in &self.outputs {
            Error::require_count("signal", self.inputs.len(), last, output.signal)?;
        }
        if !self.intervals.is_empty() {
            Error::require_size("intervals", self.outputs.len(), self.intervals.len())?;
        }
        self.intervals.iter().try_for_each(|own| own.check(self.inputs.len()..signals))?;
        self.guarantees.iter().try_for_each(|guarantee| guarantee.check(&self))?;
        if let Some(typical) = &self.typical {
            Error::require_size("typical values", self.inputs.len(), typical.len())?;
            typical
                .iter()
                .try_for_each(|x| Error::require(x.is_finite(), "typical", "finite", x))?;
        }
        Ok(Network(self))
    }
}

/// A valid model: the one form that is predicted from, saved and exported.
/// Read its parts as a [`NetworkSpec`].
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "NetworkSpec"))]
pub struct Network(NetworkSpec);

impl Network {
    /// Prepares to predict in precision `T`. In f64 it cannot fail.
    pub fn evaluator<T: Real>(&self) -> Result<Evaluator<T>, Error> {
        Evaluator::new(self)
    }

    /// How many numbers the nodes hold. Those of the intervals and the coverage score are not counted.
    pub fn parameter_count(&self) -> usize {
        self.nodes.iter().map(|node| node.operation.parameter_count()).sum()
    }

    /// The names of the target columns: one for each output, or the column of a classifier's class.
    pub fn targets(&self) -> Vec<&str> {
        match &self.classes {
            Some(classes) => vec![&classes.target],
            None => self.outputs.iter().map(|output| &*output.name).collect(),
        }
    }

    /// Whether any node reads this signal. An input that none reads may be anything.
    pub fn reads(&self, signal: usize) -> bool {
        self.nodes.iter().any(|node| node.sources.contains(&signal))
    }

    /// Whether a row has no answer if this input is missing.
    pub fn needs(&self, input: usize) -> bool {
        self.inputs.get(input).is_some_and(|input| !input.may_be_missing) && self.reads(input)
    }

    /// The number of signals: inputs and block outputs.
    pub fn signal_count(&self) -> usize {
        self.inputs.len() + Node::signal_count(&self.nodes)
    }

    /// Each node with the signals that it writes.
    pub fn wiring(&self) -> impl Iterator<Item = (&Node, Range<usize>)> {
        self.nodes.iter().scan(self.inputs.len(), |next, node| {
            let first = core::mem::replace(next, *next + node.operation.output_count());
            Some((node, first..*next))
        })
    }

    /// Each node that is a block, with that block and the signals that it writes.
    pub fn blocks(&self) -> impl Iterator<Item = (&Node, &Block, Range<usize>)> {
        self.wiring()
            .filter_map(|(node, signals)| Some((node, node.operation.as_block()?, signals)))
    }

    /// A name for each signal: an input's, an output's, or that of the node which writes it.
    pub fn signal_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.inputs.iter().map(|input| input.name.clone()).collect();
        for node in &self.nodes {
            names.extend(node.output_names());
        }
        self.outputs.iter().for_each(|output| names[output.signal].clone_from(&output.name));
        names
    }

    /// The input whose value a signal carries: the signal itself if it is an input, or the source
    /// of the fill node that writes it.
    pub fn number_behind(&self, signal: usize) -> Option<usize> {
        if signal < self.inputs.len() {
            return Some(signal);
        }
        let (node, signals) = self.wiring().find(|(_, signals)| signals.contains(&signal))?;
        (matches!(node.operation, Operation::Fill(_)) && signal == signals.start)
            .then(|| node.sources[0])
    }

    /// Moves a row of inputs onto one centre of a node. Only the numeric inputs that the node reads change.
    pub fn move_to_center(&self, node: &Node, center: usize, row: &mut [f64]) {
        let Some(bumps) = node.operation.bumps() else { return };
        for (j, &source) in node.sources.iter().enumerate() {
            if let Some(input) = self.number_behind(source) {
                row[input] = bumps.to_data_units(j, bumps.centers[center][j]);
            }
        }
    }

    /// The range of each input: the fitted one, or else the span of the centres plus two widths
    /// either way. A category's range runs from 0 to the number of its last level.
    pub fn input_ranges(&self) -> Vec<[f64; 2]> {
        let mut covered = vec![[f64::INFINITY, f64::NEG_INFINITY]; self.inputs.len()];
        for (node, bumps) in
            self.nodes.iter().filter_map(|node| Some((node, node.operation.bumps()?)))
        {
            for (j, &source) in node.sources.iter().enumerate() {
                let Some([low, high]) = covered.get_mut(source) else { continue };
                for (place, width) in
                    (0..bumps.center_count()).map(|i| bumps.place_in_data_units(i, j))
                {
                    (*low, *high) = (low.min(place - 2.0 * width), high.max(place + 2.0 * width));
                }
            }
        }
        let known =
            |range: [f64; 2]| if (range[1] - range[0]).is_finite() { range } else { [-1.0, 1.0] };
        self.inputs
            .iter()
            .zip(covered)
            .map(|(input, covered)| match input.levels() {
                Some(levels) => [0.0, levels.len().saturating_sub(1) as f64],
                None => input.range.unwrap_or(known(covered)),
            })
            .collect()
    }

    /// A usual value of each input: that of the training rows, or else the middle of its range.
    pub fn typical_row(&self) -> Vec<f64> {
        let middle = |(input, [low, high]): (&Input, [f64; 2])| match input.levels() {
            Some(_) => 0.0,
            None => low / 2.0 + high / 2.0,
        };
        let middles = || self.inputs.iter().zip(self.input_ranges()).map(middle).collect();
        self.typical.clone().unwrap_or_else(middles)
    }

    /// Whether an input reaches the outputs in the same step. Always true.
    pub const fn has_direct_feedthrough(&self) -> bool {
        true
    }

    /// The number of states. Always 0: a network is algebraic and has no state-space form.
    pub const fn state_count(&self) -> usize {
        0
    }

    /// The parts, to change and check again.
    pub fn into_spec(self) -> NetworkSpec {
        self.0
    }
}

/// A network of one block, with inputs `u1, u2, ...` and outputs `y1, y2, ...`.
impl From<Block> for Network {
    fn from(block: Block) -> Self {
        let inputs = block.input_count();
        let output = |k| Output { name: format!("y{}", k + 1), range: None, signal: inputs + k };
        Self(NetworkSpec {
            inputs: (1..=inputs).map(|j| Input::number(format!("u{j}"), None)).collect(),
            outputs: (0..block.output_count()).map(output).collect(),
            positional: true,
            nodes: vec![Node::new("block", (0..inputs).collect(), block)],
            ..NetworkSpec::default()
        })
    }
}

impl Deref for Network {
    type Target = NetworkSpec;

    fn deref(&self) -> &NetworkSpec {
        &self.0
    }
}

impl TryFrom<NetworkSpec> for Network {
    type Error = Error;

    fn try_from(spec: NetworkSpec) -> Result<Self, Error> {
        spec.check()
    }
}
