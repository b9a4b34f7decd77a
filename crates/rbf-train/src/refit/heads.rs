//! The weights that a finished model's outputs are linear in.

use rbf_core::{Activation, Block, Network, Operation};
use std::ops::Range;

/// Some outputs that are one function of one weighted sum of blocks.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Head {
    pub link: Link,
    /// The indices of its outputs among the model's.
    pub outputs: Range<usize>,
    /// The index of each block among the nodes, and its factor in the sum.
    pub terms: Vec<(usize, f64)>,
    /// The signals on the way to the outputs that have limits, and those limits.
    pub clips: Vec<(usize, [f64; 2])>,
}

/// What turns the sum into outputs.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Link {
    Identity,
    Exp,
    /// The sum is the logit of the second of two classes.
    Logistic,
    Softmax,
}

impl Head {
    /// The heads of a network, or `None` if any output is not a weighted sum of blocks under a link.
    pub fn all_of(network: &Network) -> Option<Vec<Self>> {
        let graph = Graph(network.wiring().map(|(_, signals)| signals).collect(), network);
        let shown: Vec<usize> = network.outputs.iter().map(|output| output.signal).collect();
        let head = |(node, outputs): (usize, Range<usize>)| {
            let (link, last, factor) = match &network.nodes[node].operation {
                Operation::Softmax(_) => graph.logits(node)?,
                Operation::Block(block) if graph.readers(node) == 0 => match block.activation {
                    Activation::Identity => (Link::Identity, node, 1.0),
                    Activation::Exp => (Link::Exp, node, 1.0),
                    _ => return None,
                },
                _ => return None,
            };
            let mut head = Self { link, outputs, terms: Vec::new(), clips: Vec::new() };
            graph.add_terms(last, factor, &mut head).map(|()| head)
        };
        graph.writers(&shown)?.into_iter().map(head).collect()
    }

    /// The number of weighted sums.
    pub fn width(&self) -> usize {
        if self.link == Link::Logistic { 1 } else { self.outputs.len() }
    }

    /// Writes how far each sum would have to move to meet a row's targets.
    ///
    /// For classes, that is the slope of the log loss over a bound on its curvature (Böhning, 1992),
    /// so the step cannot raise the loss.
    pub fn residuals(&self, outputs: &[f64], target: impl Fn(usize) -> f64, residuals: &mut [f64]) {
        for (k, residual) in self.outputs.clone().zip(residuals) {
            *residual = match self.link {
                Link::Identity => target(k) - outputs[k],
                Link::Exp => target(k) / outputs[k] - 1.0,
                Link::Logistic => 4.0 * (target(0) - outputs[1]),
                Link::Softmax => 2.0 * (f64::from(target(0) == k as f64) - outputs[k]),
            };
        }
    }
}

/// The signals that each node writes, and the network.
struct Graph<'a>(Vec<Range<usize>>, &'a Network);

impl Graph<'_> {
    /// The nodes whose whole outputs, in order, are these signals; each with its range within `signals`.
    fn writers(&self, signals: &[usize]) -> Option<Vec<(usize, Range<usize>)>> {
        let (mut writers, mut next) = (Vec::new(), 0);
        while let Some(&signal) = signals.get(next) {
            let node = self.0.iter().position(|own| own.start == signal)?;
            let places = next..next + self.0[node].len();
            let is_whole = signals.get(places.clone())?.iter().copied().eq(self.0[node].clone());
            let is_new = writers.iter().all(|(other, _)| *other != node);
            next = places.end;
            writers.push((is_whole && is_new).then_some((node, places))?);
        }
        Some(writers)
    }

    fn readers(&self, node: usize) -> usize {
        let reads = |sources: &[usize]| sources.iter().any(|source| self.0[node].contains(source));
        self.1.nodes.iter().filter(|other| reads(&other.sources)).count()
    }

    fn block(&self, node: usize) -> Option<&Block> {
        self.1.nodes[node].operation.as_block()
    }

    /// The blocks that a node reads, if it reads nothing else, and their sums reach nothing else.
    fn parts(&self, node: usize) -> Option<Vec<usize>> {
        let is_part = |&part: &usize| {
            self.block(part).is_some_and(|block| block.activation == Activation::Identity)
                && self.readers(part) == 1
                && self.1.outputs.iter().all(|output| !self.0[part].contains(&output.signal))
        };
        let writers = self.writers(&self.1.nodes[node].sources)?;
        writers.into_iter().map(|(part, _)| Some(part).filter(is_part)).collect()
    }

    /// The weights of a block that only weighs and adds its sources as they are.
    fn plain_weights(&self, node: usize) -> Option<&rbf_core::Matrix> {
        let is_plain = |block: &&Block| {
            block.center_count() == 0
                && block.std.is_none()
                && block.warp.is_none()
                && block.input_limits.is_none()
        };
        self.block(node).filter(is_plain)?.linear_weights.as_ref()
    }

    /// The link of a softmax, the node that has its sums, and their factor.
    fn logits(&self, softmax: usize) -> Option<(Link, usize, f64)> {
        let &[logits] = &self.parts(softmax)?[..] else { return None };
        Some(
            match (
                self.plain_weights(logits).map(|weights| weights.values()),
                self.parts(logits).as_deref(),
            ) {
                (Some(&[first, second]), Some(&[sum])) => (Link::Logistic, sum, second - first),
                _ => (Link::Softmax, logits, 1.0),
            },
        )
    }

    /// Adds a node as a term, or else the terms that it adds up.
    fn add_terms(&self, node: usize, factor: f64, head: &mut Head) -> Option<()> {
        let (block, width) = (self.block(node)?, self.0[node].len());
        head.clips.extend(self.0[node].clone().zip(block.clip.iter().flatten().copied()));
        let as_sum = self.plain_weights(node).zip(self.parts(node)).filter(|(weights, parts)| {
            let expected =
                |k: usize, at: usize| if at % width == k { weights[0][at - k] } else { 0.0 };
            parts.iter().all(|&part| self.0[part].len() == width)
                && (0..width)
                    .all(|k| (0..weights.columns()).all(|at| weights[k][at] == expected(k, at)))
        });
        match as_sum {
            Some((weights, parts)) => parts
                .into_iter()
                .zip(weights[0].iter().step_by(width))
                .try_for_each(|(part, weight)| self.add_terms(part, factor * weight, head)),
            None => factor.is_normal().then(|| head.terms.push((node, factor))),
        }
    }
}
