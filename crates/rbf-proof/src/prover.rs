//! Enclosing one output of a network over a box of its inputs.

use crate::Interval;
use crate::operations::{self, Enclosed};
use crate::region::Region;
use crate::sum::{Sum, Tables};
use rbf_core::{Error, Network, Operation};
use std::ops::Range;

/// The default budget, in nanoseconds of one thread.
const WORK: f64 = 1.4e10;
/// Caps the default budget in boxes, since those that are still open take memory.
const MOST_BOXES: f64 = 1e6;

/// When a proof stops. What it has shown by then is sound.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Limits {
    /// The gaps between the bounds and the values found may add up to this share of the range.
    pub tolerance: f64,
    /// The most boxes to enclose, for each bound. `None` is about ten seconds' worth for all outputs together.
    pub boxes: Option<usize>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { tolerance: 0.01, boxes: None }
    }
}

/// A network, ready to be enclosed.
pub struct Prover<'a> {
    pub network: &'a Network,
    pub region: Region<'a>,
    /// The nodes that any output needs, and that are no part of a later one's sum.
    steps: Vec<Step<'a>>,
}

struct Step<'a> {
    operation: &'a Operation,
    sum: Option<Sum<'a>>,
    /// What it reads and writes, among the sides of the box and then the nodes' signals.
    sources: Vec<usize>,
    signals: Range<usize>,
}

impl<'a> Prover<'a> {
    pub fn new(network: &'a Network, region: &[[f64; 2]]) -> Result<Self, Error> {
        let plain =
            network.nodes.iter().all(|node| !matches!(node.operation, Operation::Distance(_)));
        Error::require(plain, "nodes", "sums of bumps", "a coverage score in places")?;
        let mut prover = Self { network, region: Region::new(network, region)?, steps: Vec::new() };
        let (mut is_needed, tables) = (vec![false; network.signal_count()], &mut Tables::new());
        network.outputs.iter().for_each(|output| is_needed[output.signal] = true);
        for (node, signals) in network.wiring().collect::<Vec<_>>().into_iter().rev() {
            if !is_needed[signals.clone()].contains(&true) {
                continue;
            }
            let sum = node
                .operation
                .as_block()
                .map(|block| Sum::new(network, block, &node.sources, tables));
            let read = sum.as_ref().map_or(node.sources.clone(), |sum| {
                sum.variables.iter().map(|own| own.signal).collect()
            });
            read.iter().for_each(|&signal| is_needed[signal] = true);
            // A node that reads an input which may be missing also reads the box's side for that
            // input's missing flag.
            let gap = prover.region.gaps.iter().position(|&input| input == node.sources[0]);
            let sources = read
                .iter()
                .map(|&signal| prover.place(signal))
                .chain(gap.map(|gap| network.inputs.len() + gap));
            let (sources, first) = (sources.collect(), prover.place(signals.start));
            prover.steps.push(Step {
                operation: &node.operation,
                sum,
                sources,
                signals: first..first + signals.len(),
            });
        }
        prover.steps.reverse();
        Ok(prover)
    }

    /// A signal's index once the sides for missing flags are inserted between the inputs and the other
    /// signals.
    fn place(&self, signal: usize) -> usize {
        signal + if signal < self.network.inputs.len() { 0 } else { self.region.gaps.len() }
    }

    /// The boxes that this share of the default budget pays for.
    pub fn affordable(&self, share: f64) -> usize {
        let sides = self.region.sides.len();
        let cost = |step: &Step<'_>| {
            let chain = (step.sources.len() + 4) * step.signals.len() * (2 * sides + 10);
            chain as f64
                + step.sum.as_ref().map_or(50.0 * step.signals.len().pow(2) as f64, Sum::cost)
        };
        let passes = if self.is_layered() { 1.5 } else { 1.0 };
        let cost =
            passes * self.steps.iter().map(cost).sum::<f64>() + (500 + 2 * sides * sides) as f64;
        ((share * (WORK / cost).min(MOST_BOXES)) as usize).max(1)
    }

    fn is_layered(&self) -> bool {
        self.steps
            .iter()
            .filter(|step| !matches!(step.operation, Operation::Fill(_) | Operation::Lookup(_)))
            .count()
            > 1
    }

    /// One output over a box, with its slopes along the sides. With a `focus`, the blame says how
    /// much each side widens the slope along that input.
    ///
    /// Between layers, each signal is tightened by the mean value theorem, whose excess shrinks
    /// with the square of the box's size.
    pub fn enclose(&self, part: &[Interval], output: usize, focus: Option<usize>) -> Enclosed {
        let side = |(j, &value): (usize, &Interval)| Enclosed {
            value,
            slopes: (0..part.len()).map(|other| Interval::point(f64::from(other == j))).collect(),
            blame: Vec::new(),
        };
        let mut signals: Vec<Enclosed> = part.iter().enumerate().map(side).collect();
        let mut middles: Vec<Interval> =
            self.region.middle(part).into_iter().map(Interval::point).collect();
        let offsets: Vec<Interval> =
            part.iter().zip(&middles).map(|(&x, &middle)| x - middle).collect();
        let (wanted, is_layered) =
            (self.place(self.network.outputs[output].signal), self.is_layered());
        for step in self.steps.iter().take_while(|step| step.signals.start <= wanted) {
            signals.resize(step.signals.start, Enclosed::new(Interval::ZERO, Vec::new()));
            let sources: Vec<&Enclosed> =
                step.sources.iter().map(|&source| &signals[source]).collect();
            let along: Vec<f64> = focus
                .iter()
                .flat_map(|&j| sources.iter().map(move |own| own.slopes[j].magnitude()))
                .collect();
            let local = step.enclose(
                &sources.iter().map(|own| own.value).collect::<Vec<_>>(),
                &along,
                false,
            );
            let mut written: Vec<Enclosed> =
                local.iter().map(|local| chained(local, &sources, part, focus)).collect();
            if is_layered {
                middles.resize(step.signals.start, Interval::ZERO);
                let at_middle = step.enclose(
                    &step.sources.iter().map(|&source| middles[source]).collect::<Vec<_>>(),
                    &[],
                    true,
                );
                for (own, middle) in written.iter_mut().zip(at_middle) {
                    let change = own
                        .slopes
                        .iter()
                        .zip(&offsets)
                        .map(|(&slope, &offset)| slope * offset)
                        .sum();
                    own.value = own.value.intersect(middle.value + change);
                    middles.push(middle.value);
                }
            }
            signals.extend(written);
        }
        signals.swap_remove(wanted)
    }
}

impl Step<'_> {
    /// Its outputs, with slopes and blame along its own sources.
    fn enclose(&self, x: &[Interval], focus: &[f64], is_point: bool) -> Vec<Enclosed> {
        let missing = x.get(1).copied().unwrap_or(Interval::ZERO);
        match (self.operation, &self.sum) {
            (_, Some(sum)) => {
                let (values, inner): (Vec<_>, Vec<_>) =
                    sum.variables.iter().zip(x).map(|(own, &x)| own.over(x).into()).unzip();
                let focus: Vec<f64> = focus
                    .iter()
                    .zip(&inner)
                    .map(|(weight, slope)| weight * slope.magnitude())
                    .collect();
                let mut outputs = sum.enclose(&values, &focus, is_point);
                let is_forked = focus.iter().filter(|&&weight| weight > 0.0).count() > 1;
                for Enclosed { slopes, blame, .. } in &mut outputs {
                    // A warp's slope is blamed only where the input acts by several paths. On one, it
                    // cannot change the sign.
                    for j in (0..blame.len()).filter(|&j| is_forked && focus[j] > 0.0) {
                        blame[j] += slopes[j].magnitude() * focus[j] * inner[j].width()
                            / inner[j].magnitude();
                    }
                    slopes
                        .iter_mut()
                        .zip(&inner)
                        .for_each(|(slope, &inner)| *slope = *slope * inner);
                }
                outputs
            }
            (&Operation::Fill(value), _) => operations::fill(value, x[0], missing),
            (Operation::Lookup(lookup), _) => operations::look_up(lookup, x[0], missing),
            _ => operations::softmax(x),
        }
    }
}

/// The chain rule, from a node's sources to the sides of the box.
fn chained(
    local: &Enclosed,
    sources: &[&Enclosed],
    part: &[Interval],
    focus: Option<usize>,
) -> Enclosed {
    let mut own = Enclosed::new(local.value, vec![Interval::ZERO; part.len()]);
    own.blame.extend(focus.iter().flat_map(|_| vec![0.0; part.len()]));
    let paths = focus
        .map_or(0, |j| sources.iter().filter(|source| source.slopes[j] != Interval::ZERO).count());
    for (at, (source, &slope)) in sources.iter().zip(&local.slopes).enumerate() {
        if slope == Interval::ZERO {
            continue;
        }
        let sums = own
            .slopes
            .iter_mut()
            .zip(&source.slopes)
            .filter(|(_, inner)| **inner != Interval::ZERO);
        sums.for_each(|(sum, &inner)| *sum = *sum + slope * inner);

        let Some(focus) = focus else { continue };
        let spread = |j: usize| source.slopes[j].magnitude() * part[j].width();
        let whole = (0..part.len()).map(spread).sum::<f64>() + f64::MIN_POSITIVE;
        let forked =
            if paths > 1 { slope.magnitude() * source.slopes[focus].width() / 2.0 } else { 0.0 };
        let due = local.blame.get(at).unwrap_or(&0.0) + forked;
        for (j, blame) in own.blame.iter_mut().enumerate() {
            *blame += due * spread(j) / whole
                + source.blame.get(j).map_or(0.0, |inner| inner * slope.magnitude());
        }
    }
    own
}
