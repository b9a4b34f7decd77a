//! Branch and bound for the least and the greatest value of each output.

use crate::Interval;
use crate::prover::{Limits, Prover};
use rayon::prelude::*;
use rbf_core::{Error, Evaluator, Network, PARITY};
use std::cmp::Ordering;
use std::collections::BinaryHeap;

/// The most boxes that are split in parallel. It is fixed, so that results do not depend on the number
/// of threads.
const BATCH: usize = 64;

/// What is proven of one output over a box.
#[derive(Clone, Debug, PartialEq)]
pub struct Bounds {
    /// No input in the box gives less.
    pub lower: f64,
    /// No input in the box gives more.
    pub upper: f64,
    /// The least value that was found.
    pub min: Extreme,
    /// The greatest value that was found.
    pub max: Extreme,
    /// Whether the tolerance was reached before the budget ran out.
    pub converged: bool,
    /// How many boxes were enclosed.
    pub boxes: usize,
}

/// A value that the model does return, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct Extreme {
    /// The output.
    pub value: f64,
    /// The inputs. A missing one is NaN.
    pub at: Vec<f64>,
}

/// Guaranteed bounds on each output while every input stays in its `[low, high]`. An input that is given its
/// whole [range](Network::input_ranges) may also be missing or an unseen level, where the model answers that.
///
/// They hold for the exact function, and have room for the rounding of its evaluation in f64.
pub fn bounds(
    network: &Network,
    region: &[[f64; 2]],
    limits: Limits,
) -> Result<Vec<Bounds>, Error> {
    Error::require_not_negative("tolerance", limits.tolerance)?;
    let (prover, evaluator) = (Prover::new(network, region)?, network.evaluator()?);
    let (region, probes) = (&prover.region, prover.region.probes());
    let budget =
        limits.boxes.unwrap_or_else(|| prover.affordable(0.5 / network.outputs.len() as f64));
    // A deep network has thousands of probes, and its scales vary little between them.
    let some_probes: Vec<_> =
        probes.iter().step_by(probes.len().div_ceil(256)).map(|probe| region.row(probe)).collect();
    let scales = network.rounding_scales(&some_probes)?;
    let of_output = |output: usize| {
        let [low, high] =
            [-1.0, 1.0].map(|sign| Side::new(&prover, evaluator.clone(), output, sign, &probes));
        let (mut low, mut high) = (low?, high?);
        let magnitude = low.best.value.abs().max(high.best.value.abs());
        let rounding = PARITY * scales.iter().map(|row| row[output]).fold(magnitude, f64::max);
        let gap =
            (limits.tolerance / 2.0 * (high.best.value + low.best.value) - rounding).max(rounding);
        let (below, above) = rayon::join(|| low.tighten(gap, budget), || high.tighten(gap, budget));
        let (below, above) = (below?, above?);
        // No rounding takes an output past the limits that it is clipped to.
        let [least, most] = network
            .limits_of(&network.outputs[output])
            .unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        Ok(Bounds {
            lower: (-below - rounding).max(least),
            upper: (above + rounding).min(most),
            converged: below <= low.best.value + gap && above <= high.best.value + gap,
            boxes: low.boxes + high.boxes,
            min: Extreme { value: -low.best.value, at: region.row(&low.best.at) },
            max: Extreme { value: high.best.value, at: region.row(&high.best.at) },
        })
    };
    (0..network.outputs.len()).into_par_iter().map(of_output).collect()
}

/// A box that may still hold a greater value, and the side that it would be cut along.
struct Open {
    upper: f64,
    part: Vec<Interval>,
    cut: Option<usize>,
}

impl Ord for Open {
    fn cmp(&self, other: &Self) -> Ordering {
        self.upper.total_cmp(&other.upper)
    }
}

impl PartialOrd for Open {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Open {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Open {}

/// The search for the greatest value of `sign` times one output.
struct Side<'a> {
    prover: &'a Prover<'a>,
    evaluator: Evaluator<f64>,
    output: usize,
    sign: f64,
    best: Extreme,
    boxes: usize,
}

impl<'a> Side<'a> {
    fn new(
        prover: &'a Prover<'a>,
        evaluator: Evaluator<f64>,
        output: usize,
        sign: f64,
        probes: &[Vec<f64>],
    ) -> Result<Self, Error> {
        let best = Extreme { value: f64::NEG_INFINITY, at: probes[0].clone() };
        let mut side = Self { prover, evaluator, output, sign, best, boxes: 0 };
        probes.iter().try_for_each(|probe| side.try_point(probe).map(drop))?;
        side.climb()?;
        Ok(side)
    }

    fn try_point(&mut self, at: &[f64]) -> Result<bool, Error> {
        let mut outputs = vec![0.0; self.evaluator.output_count()];
        self.evaluator.predict_row(&self.prover.region.row(at), &mut outputs)?;
        let (value, better) =
            (self.sign * outputs[self.output], self.sign * outputs[self.output] > self.best.value);
        if better {
            self.best = Extreme { value, at: at.into() };
        }
        Ok(better)
    }

    /// A compass search from the best point. A good value lets whole boxes be dropped early.
    fn climb(&mut self) -> Result<(), Error> {
        let mut step = 0.25;
        for _ in 0..100 {
            let mut moved = false;
            for (j, range) in self.prover.region.sides.iter().enumerate() {
                for direction in [-step, step] {
                    let mut at = self.best.at.clone();
                    at[j] = self.prover.region.within(j, at[j] + direction * range.width());
                    moved |= self.try_point(&at)?;
                }
            }
            step *= if moved { 1.0 } else { 0.5 };
        }
        Ok(())
    }

    /// Returns a proven upper bound, within `gap` of the best value if the budget allows.
    fn tighten(&mut self, gap: f64, budget: usize) -> Result<f64, Error> {
        let (prover, region, goal) = (self.prover, &self.prover.region, (self.output, self.sign));
        // The greatest bound among boxes that need no more work.
        let (mut open, mut settled) = (BinaryHeap::new(), self.best.value);
        let mut parts = vec![(region.sides.clone(), f64::INFINITY)];
        while !parts.is_empty() {
            self.boxes += parts.len();
            let examined =
                parts.par_drain(..).map(|(part, upper)| examine(prover, goal, part, upper));
            for own in examined.collect::<Vec<_>>() {
                if own.upper > self.best.value {
                    self.try_point(&region.middle(&own.part))?;
                }
                match own.cut {
                    Some(_) if own.upper > self.best.value + gap => open.push(own),
                    _ => settled = settled.max(own.upper),
                }
            }
            // Few boxes are split at a time at first, when each result may change which boxes matter.
            while parts.len()
                < (2 * BATCH).min(1 + self.boxes / 8).min(budget.saturating_sub(self.boxes))
                && open.peek().is_some_and(|top| top.upper > self.best.value + gap)
                && let Some(Open { upper, part, cut: Some(cut) }) = open.pop()
            {
                parts.extend(region.halves(&part, cut).map(|half| (half, upper)));
            }
        }
        if let Some(top) = open.peek() {
            settled = settled.max(top.upper);
        }
        self.climb()?;
        Ok(settled.max(self.best.value))
    }
}

/// Bounds `sign` times an output over a box, which lies in one with the bound `inherited`.
fn examine(
    prover: &Prover<'_>,
    (output, sign): (usize, f64),
    mut part: Vec<Interval>,
    inherited: f64,
) -> Open {
    let enclosed = prover.enclose(&part, output, None);
    // Where the slope keeps its sign, the greatest value is on that face.
    let mut flattened = false;
    for (x, &slope) in part.iter_mut().zip(&enclosed.slopes).filter(|(x, _)| x.width() > 0.0) {
        let slope = slope * sign;
        if slope.low > 0.0 || slope.high < 0.0 {
            (*x, flattened) = (Interval::point(if slope.low > 0.0 { x.high } else { x.low }), true);
        }
    }
    let upper = (enclosed.value * sign).high.min(inherited);
    match prover.region.cut(&part, |j| enclosed.slopes[j].width() * part[j].width()) {
        None if flattened => examine(prover, (output, sign), part, upper),
        cut => Open { upper, part, cut },
    }
}
