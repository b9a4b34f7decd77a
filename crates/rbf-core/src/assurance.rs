//! Prediction intervals, the coverage score, and the constraints that a fitted model is proven to satisfy.

use crate::{Activation, BlockSpec, Error, Matrix, Network, NetworkSpec, Node, Operation, Output};
use alloc::{format, string::String, vec, vec::Vec};

/// Past this coverage score, an interval widens no further.
const FARTHEST: f64 = 7.0;

/// How far one output may be from a new measurement.
///
/// ```text
/// half width = multiple(level) * (unit * noise + widening * (coverage - 1, kept from 0 to 6))
/// ```
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct PredictionInterval {
    /// The signal that predicts the relative size of the error at a row. It is about 1 on average.
    pub noise: usize,
    /// The mean size of an error, in the output's units.
    pub unit: f64,
    /// What each unit of the coverage score above 1 adds to the expected size of the error.
    pub widening: f64,
    /// Pairs `[level, multiple]` in rising order: the multiple of the expected error that covers
    /// that share of new measurements.
    pub multiples: Vec<[f64; 2]>,
}

impl PredictionInterval {
    /// The level that explanations, the report and the coverage score use.
    pub const USUAL_LEVEL: f64 = 0.9;

    /// The multiple at any level from 0 to below 1. It is interpolated, or extrapolated, from
    /// `multiples` as if errors had an exponential tail.
    pub fn multiple(&self, level: f64) -> f64 {
        let depth = |level: f64| -libm::log1p(-level);
        let next = self.multiples.partition_point(|known| known[0] < level);
        let next = next.min(self.multiples.len().saturating_sub(1));
        let [from, low] = next.checked_sub(1).map_or([0.0; 2], |at| self.multiples[at]);
        let [to, high] = self.multiples.get(next).copied().unwrap_or([0.5, f64::NAN]);
        low + (high - low) * (depth(level) - depth(from)) / (depth(to) - depth(from))
    }

    pub(crate) fn check(&self, signals: core::ops::Range<usize>) -> Result<(), Error> {
        Error::require_count("noise", signals.start, signals.end - 1, self.noise)?;
        Error::require_not_negative("unit", self.unit)?;
        Error::require_not_negative("widening", self.widening)?;
        let earlier = [[0.0; 2]].into_iter().chain(self.multiples.iter().copied());
        let rises = self.multiples.iter().zip(earlier).all(|(&[level, multiple], before)| {
            before[0] < level && level < 1.0 && before[1] <= multiple && multiple.is_finite()
        });
        let rule = "rising pairs of a level from 0 to 1 and a multiple";
        Error::require(rises && !self.multiples.is_empty(), "multiples", rule, "not")
    }
}

/// A constraint that an output is proven to satisfy while every input is in its fitted range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Guarantee {
    /// The output's place among the outputs.
    pub output: usize,
    /// The constraint that the output satisfies.
    pub constraint: Constraint,
    /// How many boxes the proof split the input ranges into, or 0 if the constraint holds by construction.
    pub boxes: usize,
}

/// A rule for the shape of an output.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Constraint {
    /// The output never falls as the input with this index rises.
    Rises(usize),
    /// The output never rises as the input with this index rises.
    Falls(usize),
    /// The output is never less than this limit.
    AtLeast(f64),
    /// The output is never more than this limit.
    AtMost(f64),
}

impl Guarantee {
    /// The guarantee as a sentence, with the names of `network`'s columns.
    pub fn describe(&self, network: &NetworkSpec) -> String {
        let name = |input: usize| network.inputs.get(input).map_or("?", |input| &input.name);
        let rule = match self.constraint {
            Constraint::Rises(input) => format!("never falls as {} rises", name(input)),
            Constraint::Falls(input) => format!("never rises as {} rises", name(input)),
            Constraint::AtLeast(limit) => format!("is at least {limit}"),
            Constraint::AtMost(limit) => format!("is at most {limit}"),
        };
        let output = network.outputs.get(self.output).map_or("?", |output| &output.name);
        match self.boxes {
            0 => format!("{output} {rule}: by the model's form"),
            boxes => format!("{output} {rule}: proven in {boxes} box(es)"),
        }
    }

    pub(crate) fn check(&self, network: &NetworkSpec) -> Result<(), Error> {
        Error::require_count("output", 0, network.outputs.len() - 1, self.output)?;
        match self.constraint {
            Constraint::Rises(input) | Constraint::Falls(input) => {
                Error::require_count("constraint", 0, network.inputs.len() - 1, input)
            }
            Constraint::AtLeast(limit) | Constraint::AtMost(limit) => {
                Error::require(limit.is_finite(), "constraint", "finite", limit)
            }
        }
    }
}

/// The outputs that a fitted model gives only on request, after its own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Extras {
    /// A level, such as 0.9. It adds `NAME_low` and `NAME_high` for each output: the ends of an
    /// interval that holds this share of new measurements.
    pub interval: Option<f64>,
    /// Whether to add the coverage score as the last output.
    pub coverage: bool,
}

impl Network {
    /// The same model with further outputs. It fails if the model has no such intervals or score.
    pub fn with_extras(&self, extras: Extras) -> Result<Self, Error> {
        let mut spec = self.clone().into_spec();
        if extras == Extras::default() {
            return spec.check();
        }
        let intervals = core::mem::take(&mut spec.intervals);
        spec.nodes.append(&mut spec.auxiliary);
        let coverage = spec.coverage.take().map(|node| spec.push(node));
        if let Some(level) = extras.interval {
            let is_share = level > 0.0 && level < 1.0;
            Error::require(is_share, "interval", "above 0 and below 1, such as 0.9", level)?;
            Error::require(!intervals.is_empty(), "intervals", "calibrated", "absent")?;
            let beyond = BlockSpec {
                activation: Activation::Relu,
                clip: Some(vec![[0.0, FARTHEST - 1.0]]),
                ..BlockSpec::linear(Matrix::column(vec![1.0]), vec![-1.0])
            };
            let beyond = beyond.check()?;
            let beyond = coverage.map(|score| spec.push(Node::new("beyond", vec![score], beyond)));
            for (output, interval) in self.outputs.iter().zip(&intervals) {
                let first = spec.push(self.interval_ends(output, interval, level, beyond)?);
                for (signal, end) in (first..).zip(["low", "high"]) {
                    spec.show(format!("{}_{end}", output.name), output.range, signal);
                }
            }
        }
        if extras.coverage {
            let score = coverage.ok_or_else(|| Error::value("coverage", "calibrated", "absent"))?;
            spec.show("coverage".into(), None, score);
        }
        spec.check()
    }

    /// The same model with its coverage score as one more output, if it has such a score.
    pub fn with_coverage_output(&self) -> Option<Self> {
        self.with_extras(Extras { interval: None, coverage: true }).ok()
    }

    /// A model whose one output is this one's coverage score, if it has such a score.
    pub fn coverage_alone(&self) -> Option<Self> {
        let mut spec = self.with_coverage_output()?.into_spec();
        spec.outputs.drain(..self.outputs.len());
        NetworkSpec { classes: None, guarantees: Vec::new(), ..spec }.check().ok()
    }

    /// Whether the intervals or the coverage score look at this input.
    pub fn watches(&self, input: usize) -> bool {
        self.auxiliary.iter().chain(&self.coverage).any(|node| node.sources.contains(&input))
    }

    /// The same model for a table that lacks the `absent` inputs, which only the auxiliary nodes read.
    /// Each auxiliary block that depends on one outputs 0 instead, which stands for its usual value.
    pub fn without_watching(&self, absent: &[usize]) -> Result<Self, Error> {
        let (mut spec, mut absent, mut next) =
            (self.clone().into_spec(), absent.to_vec(), self.signal_count());
        for Node { sources, operation, .. } in &mut spec.auxiliary {
            let count = operation.output_count();
            match operation {
                _ if !sources.iter().any(|source| absent.contains(source)) => {}
                Operation::Block(block) => {
                    let weights = Matrix::zeros(count, sources.len());
                    *block = BlockSpec::linear(weights, vec![0.0; count]).check()?;
                }
                _ => absent.extend(next..next + count),
            }
            next += count;
        }
        spec.check()
    }

    /// The node that writes the low and the high end of an output's interval, clipped as the output is.
    fn interval_ends(
        &self,
        output: &Output,
        interval: &PredictionInterval,
        level: f64,
        beyond: Option<usize>,
    ) -> Result<Node, Error> {
        let sources: Vec<usize> =
            [output.signal, interval.noise].into_iter().chain(beyond).collect();
        let reaches =
            [interval.unit, interval.widening].map(|size| size * interval.multiple(level));
        let weights = Matrix::from_fn(2, sources.len(), |end, source| match source {
            0 => 1.0,
            _ => [-1.0, 1.0][end] * reaches[source - 1],
        });
        let clip = self.limits_of(output).map(|limits| vec![limits; 2]);
        let ends = BlockSpec { clip, ..BlockSpec::linear(weights, vec![0.0; 2]) };
        Ok(Node::new(format!("interval of {}", output.name), sources, ends.check()?))
    }

    /// What an output is clipped to, if it is.
    pub fn limits_of(&self, output: &Output) -> Option<[f64; 2]> {
        let (_, block, signals) = self.blocks().find(|block| block.2.contains(&output.signal))?;
        Some(block.clip.as_ref()?[output.signal - signals.start])
    }
}

impl NetworkSpec {
    /// Adds a last node, and returns the first signal that it writes.
    fn push(&mut self, node: Node) -> usize {
        let first = self.inputs.len() + Node::signal_count(&self.nodes);
        self.nodes.push(node);
        first
    }

    /// Adds a last auxiliary node, and returns the first signal that it writes.
    pub fn push_auxiliary(&mut self, node: Node) -> usize {
        let earlier = Node::signal_count(&self.nodes) + Node::signal_count(&self.auxiliary);
        self.auxiliary.push(node);
        self.inputs.len() + earlier
    }

    fn show(&mut self, mut name: String, range: Option<[f64; 2]>, signal: usize) {
        while self.outputs.iter().any(|output| output.name == name) {
            name.push('_');
        }
        self.outputs.push(Output { name, range, signal });
    }
}
