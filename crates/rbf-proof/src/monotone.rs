//! Whether an output only rises or only falls along an input.

use crate::prover::{Limits, Prover};
use crate::{Interval, form};
use rayon::prelude::*;
use rbf_core::{Error, Evaluator, Network};
use std::collections::VecDeque;

/// The number of boxes that are enclosed in parallel. It is fixed, so that results do not depend on the
/// number of threads.
const BATCH: usize = 128;
/// A slope this small is the outward rounding of zero.
const FLAT: f64 = 1e-100;

/// What is known of an output along one input, over a box. A slope below 1e-100 counts as none.
#[derive(Clone, Debug, PartialEq)]
pub enum Monotonicity {
    /// Proven: it never falls.
    Rises,
    /// Proven: it never rises.
    Falls,
    /// Proven: it does not change.
    Constant,
    /// Proven by two points: it does both.
    Neither {
        /// Inputs at which the slope is positive.
        rises_at: Vec<f64>,
        /// Inputs at which it is negative.
        falls_at: Vec<f64>,
    },
    /// The budget ran out with neither a proof nor a counterexample.
    Undecided,
}

/// A verdict, and the work that it took.
#[derive(Clone, Debug, PartialEq)]
pub struct Direction {
    /// What is known.
    pub verdict: Monotonicity,
    /// How many boxes were enclosed. With 0, the verdict follows from the network's form.
    pub boxes: usize,
}

/// Whether `output` only rises or only falls with `input`, while every input stays in its range.
pub fn monotonicity(
    network: &Network,
    region: &[[f64; 2]],
    input: usize,
    output: usize,
    limits: Limits,
) -> Result<Monotonicity, Error> {
    let share = 1.0 / network.outputs.len() as f64;
    let budget = |prover: &Prover<'_>| limits.boxes.unwrap_or_else(|| prover.affordable(share));
    Ok(decide(network, region, [input, output], budget)?.verdict)
}

/// Like `monotonicity`, but within a `share` of the default budget, with the work that it took.
pub fn direction(
    network: &Network,
    region: &[[f64; 2]],
    input: usize,
    output: usize,
    share: f64,
) -> Result<Direction, Error> {
    decide(network, region, [input, output], |prover| prover.affordable(share))
}

fn decide(
    network: &Network,
    region: &[[f64; 2]],
    [input, output]: [usize; 2],
    budget: impl FnOnce(&Prover<'_>) -> usize,
) -> Result<Direction, Error> {
    Error::require_count("input", 0, network.inputs.len() - 1, input)?;
    Error::require_count("output", 0, network.outputs.len() - 1, output)?;
    let own = &network.inputs[input];
    let found = format_args!("the category {:?}", own.name);
    Error::require(own.levels().is_none(), "monotone", "a number", found)?;
    let prover = Prover::new(network, region)?;
    let by_form = verdict(form::signs(network, input, output));
    if by_form != Monotonicity::Undecided {
        return Ok(Direction { verdict: by_form, boxes: 0 });
    }
    let (region, budget) = (&prover.region, budget(&prover));
    let mut witnesses = Witnesses {
        prover: &prover,
        evaluator: network.evaluator()?,
        input,
        output,
        found: [None, None],
    };
    region.probes().into_iter().try_for_each(|probe| witnesses.look_at(probe))?;

    // The signs that the slope may have, over the boxes that are settled.
    let (mut open, mut signs, mut boxes) = (VecDeque::from([region.sides.clone()]), [false; 2], 0);
    while !open.is_empty()
        && witnesses.found.contains(&None)
        && signs != [true; 2]
        && boxes + open.len() <= budget
    {
        let batch: Vec<_> = open.drain(..open.len().min(BATCH)).collect();
        let examine = |part: &Vec<Interval>| {
            let enclosed = prover.enclose(part, output, Some(input));
            let slope = enclosed.slopes[input];
            let width =
                |j: usize| f64::from(enclosed.slopes[j].magnitude() > FLAT) * part[j].width();
            let cut = || {
                region
                    .cut(part, |j| enclosed.blame[j])
                    .or_else(|| region.cut(part, |j| width(j) / region.sides[j].width()))
            };
            let own = [slope.high > FLAT, slope.low < -FLAT];
            (own, slope.middle(), (own == [true; 2]).then(cut).flatten())
        };
        boxes += batch.len();
        for (part, (own, likely, cut)) in
            batch.iter().zip(batch.par_iter().map(examine).collect::<Vec<_>>())
        {
            if witnesses.found[usize::from(likely < 0.0)].is_none() {
                witnesses.look_at(region.middle(part))?;
            }
            match cut {
                Some(cut) => open.extend(region.halves(part, cut)),
                None => signs = [signs[0] || own[0], signs[1] || own[1]],
            }
        }
    }
    let verdict = match witnesses.found {
        [Some(rises_at), Some(falls_at)] => Monotonicity::Neither { rises_at, falls_at },
        _ if open.is_empty() => verdict(signs),
        _ => Monotonicity::Undecided,
    };
    Ok(Direction { verdict, boxes })
}

fn verdict(signs: form::Signs) -> Monotonicity {
    match signs {
        [false, false] => Monotonicity::Constant,
        [true, false] => Monotonicity::Rises,
        [false, true] => Monotonicity::Falls,
        [true, true] => Monotonicity::Undecided,
    }
}

/// Points at which the slope is proven positive, and proven negative.
struct Witnesses<'a> {
    prover: &'a Prover<'a>,
    evaluator: Evaluator<f64>,
    input: usize,
    output: usize,
    found: [Option<Vec<f64>>; 2],
}

impl Witnesses<'_> {
    /// Records `point` if the sign of its slope can be proven. A cheap finite difference first tells
    /// whether that proof is worth trying.
    fn look_at(&mut self, point: Vec<f64>) -> Result<(), Error> {
        let (row, side) = (self.prover.region.row(&point), self.prover.region.sides[self.input]);
        let (mut moved, mut outputs) = (row.clone(), vec![0.0; self.evaluator.output_count()]);
        let mut value = |step: f64| {
            moved[self.input] = row[self.input] + step * (side.width() + 1e-6 * side.magnitude());
            self.evaluator.predict_row(&moved, &mut outputs).map(|()| outputs[self.output])
        };
        let change = value(1e-7)? - value(-1e-7)?;
        let sign = usize::from(change < 0.0);
        if change != 0.0 && self.found[sign].is_none() {
            let part: Vec<_> = point.iter().map(|&x| Interval::point(x)).collect();
            let proven = self.prover.enclose(&part, self.output, None).slopes[self.input];
            self.found[sign] = ((proven * change.signum()).low > FLAT).then_some(row);
        }
        Ok(())
    }
}
