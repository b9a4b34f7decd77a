//! Enclosing one block over a box, together with the blocks that it only adds up.
//!
//! They share one polynomial, so what cancels between them is not counted.

use crate::Interval;
use crate::bumps::Bumps;
use crate::monomials::{Monomials, parabola};
use crate::operations::Enclosed;
use rbf_core::{Activation, Block, Network, Warp};
use std::collections::HashMap;
use std::sync::Arc;

/// Sums of sums are opened to this depth. Deeper ones could hold a block exponentially often.
const DEEPEST: usize = 3;

/// The monomials for each number of variables, with products or without.
pub type Tables = HashMap<(usize, bool), Arc<Monomials>>;

/// A signal as a block takes it in: within its limits, and warped.
#[derive(Clone, Copy, PartialEq)]
pub struct Variable {
    pub signal: usize,
    limits: Option<[f64; 2]>,
    warp: Option<Warp>,
}

impl Variable {
    /// Its values while its signal is in `x`, and its slopes over that signal.
    pub fn over(&self, x: Interval) -> [Interval; 2] {
        let [x, slope] = self.limits.map_or([x, Interval::ONE], |limits| x.clamped(limits));
        let Some(warp) = self.warp else { return [x, slope] };
        let steepness = x.image(|x| 1.0 / warp.stretch(x), &[warp.center]);
        [x.image(|x| warp.apply(x), &[]), slope * steepness]
    }
}

/// The bumps of one block.
struct Term<'a> {
    block: &'a Block,
    bumps: Bumps<'a>,
    /// The sum's own number for each of the block's variables and monomials.
    variables: Vec<usize>,
    slots: Vec<usize>,
    /// An output of the sum, an output of the block, and the factor between them.
    uses: Vec<(usize, usize, f64)>,
}

/// `factor * (variable - mean)` in one output.
struct Linear {
    output: usize,
    variable: usize,
    mean: f64,
    factor: f64,
}

pub struct Sum<'a> {
    last: &'a Block,
    pub variables: Vec<Variable>,
    /// The least half side along each variable. It is below rounding, and lets slopes be taken on a face too.
    thinnest: Vec<f64>,
    terms: Vec<Term<'a>>,
    linear: Vec<Linear>,
    constants: Vec<Interval>,
    /// The variables and the powers of each monomial. The first is the constant.
    slots: Vec<Vec<(usize, f64)>>,
    slot_of: HashMap<Vec<usize>, usize>,
    /// The slots of each variable, and of its square if there is one.
    own_slots: Vec<(usize, Option<usize>)>,
}

/// One output before its activation: a polynomial, and the sizes of what was added up in each term.
struct Total {
    coefficients: Vec<[f64; 2]>,
    rest: Interval,
    rest_slopes: Vec<Interval>,
    /// For each variable, how much of the width of the rest's slope along the focus is due to it.
    blame: Vec<f64>,
}

impl<'a> Sum<'a> {
    /// For the block `last` of `network`, which reads `sources`.
    pub fn new(
        network: &'a Network,
        last: &'a Block,
        sources: &[usize],
        tables: &mut Tables,
    ) -> Self {
        let mut sum = Self {
            last,
            variables: Vec::new(),
            thinnest: Vec::new(),
            terms: Vec::new(),
            linear: Vec::new(),
            constants: vec![Interval::ZERO; last.output_count()],
            slots: Vec::new(),
            slot_of: HashMap::new(),
            own_slots: Vec::new(),
        };
        sum.slot(Vec::new());
        (0..last.output_count())
            .for_each(|k| sum.add(network, (last, sources), (k, k, 1.0), 0, tables));
        for j in 0..sum.variables.len() {
            let slots = (sum.slot(vec![j]), sum.slot_of.get(&vec![j, j]).copied());
            sum.own_slots.push(slots);
        }
        sum
    }

    /// Adds `factor` times one output of a block, before its activation, to one output of the sum.
    fn add(
        &mut self,
        network: &'a Network,
        (block, sources): (&'a Block, &[usize]),
        (output, own, factor): (usize, usize, f64),
        depth: usize,
        tables: &mut Tables,
    ) {
        let constant =
            |value: f64, factor: f64| Interval::outward(value * factor, value * factor, 8.0);
        self.constants[output] = self.constants[output] + constant(block.bias[own], factor);
        if block.center_count() > 0 {
            let known = self.terms.iter().position(|term| std::ptr::eq(term.block, block));
            let at = known.unwrap_or_else(|| self.add_term(block, sources, tables));
            self.terms[at].uses.push((output, own, factor));
        }
        let weights = block.linear_weights.iter().flat_map(|weights| &weights[own]);
        for (j, (weight, &source)) in
            weights.zip(sources).enumerate().filter(|(_, (weight, _))| **weight != 0.0)
        {
            let ((mean, std), is_plain) =
                (block.scaling_of(j), block.limits_of(j).is_none() && block.warp_of(j).is_none());
            let (factor, opens) =
                (factor * weight / std, is_plain && block.center_count() == 0 && depth < DEEPEST);
            let writer = (opens && source >= network.inputs.len())
                .then(|| network.blocks().find(|block| block.2.contains(&source)));
            match writer.flatten().filter(|(_, inner, _)| {
                inner.activation == Activation::Identity && inner.clip.is_none()
            }) {
                Some((node, inner, signals)) => {
                    self.constants[output] = self.constants[output] - constant(mean, factor);
                    self.add(
                        network,
                        (inner, &node.sources),
                        (output, source - signals.start, factor),
                        depth + 1,
                        tables,
                    );
                }
                None => {
                    let variable = self.variable(block, j, source);
                    self.linear.push(Linear { output, variable, mean, factor });
                }
            }
        }
    }

    fn add_term(&mut self, block: &'a Block, sources: &[usize], tables: &mut Tables) -> usize {
        let table = || Arc::new(Monomials::new(sources.len(), block.normalize));
        let bumps = Bumps::new(
            block,
            tables.entry((sources.len(), block.normalize)).or_insert_with(table).clone(),
        );
        let variables: Vec<usize> = sources
            .iter()
            .enumerate()
            .map(|(j, &source)| self.variable(block, j, source))
            .collect();
        let slots = bumps
            .monomials
            .words
            .iter()
            .map(|word| self.slot(word.iter().map(|&j| variables[j]).collect()));
        let slots = slots.collect();
        self.terms.push(Term { block, bumps, variables, slots, uses: Vec::new() });
        self.terms.len() - 1
    }

    fn variable(&mut self, block: &Block, j: usize, signal: usize) -> usize {
        let variable = Variable { signal, limits: block.limits_of(j), warp: block.warp_of(j) };
        self.variables.iter().position(|known| *known == variable).unwrap_or_else(|| {
            self.variables.push(variable);
            self.thinnest.push(1e-18 * block.scaling_of(j).1);
            self.variables.len() - 1
        })
    }

    fn slot(&mut self, mut word: Vec<usize>) -> usize {
        word.sort_unstable();
        *self.slot_of.entry(word).or_insert_with_key(|word| {
            self.slots
                .push(word.chunk_by(|a, b| a == b).map(|run| (run[0], run.len() as f64)).collect());
            self.slots.len() - 1
        })
    }

    /// The nanoseconds that one box takes, roughly.
    pub fn cost(&self) -> f64 {
        let per_output = 12 * self.slots.len() + 60 * self.variables.len();
        let own = 10 * self.linear.len() + self.constants.len() * per_output + 500;
        own as f64 + self.terms.iter().map(|term| term.bumps.cost()).sum::<f64>()
    }

    /// Each output while each variable is in its interval. `focus` weighs the variables whose slopes matter.
    pub fn enclose(&self, values: &[Interval], focus: &[f64], is_point: bool) -> Vec<Enclosed> {
        let middle: Vec<f64> = values.iter().map(|x| x.middle()).collect();
        let radius =
            |j: usize| (values[j] - Interval::point(middle[j])).magnitude().max(self.thinnest[j]);
        let radii: Vec<f64> = (0..values.len()).map(radius).collect();
        let focus: Vec<f64> =
            focus.iter().zip(&radii).map(|(weight, radius)| weight / radius).collect();
        let totals = self.totals(&middle, &radii, &focus, is_point);
        let finish = |(k, total): (usize, Total)| {
            let Enclosed { value, slopes, blame } = self.bounded(total, &focus);
            let [mut value, mut gain] = value.activated(self.last.activation);
            if let Some(clip) = &self.last.clip {
                let [within, passes] = value.clamped(clip[k]);
                (value, gain) = (within, gain * passes);
            }
            let per_unit = |(&slope, &radius): (&Interval, &f64)| {
                slope * Interval::point(radius).reciprocal() * gain
            };
            let blame = blame.iter().map(|blame| blame * gain.magnitude()).collect();
            Enclosed { value, slopes: slopes.iter().zip(&radii).map(per_unit).collect(), blame }
        };
        totals.into_iter().enumerate().map(finish).collect()
    }

    fn totals(&self, middle: &[f64], radii: &[f64], focus: &[f64], is_point: bool) -> Vec<Total> {
        let total = |&rest: &Interval| Total {
            coefficients: vec![[0.0; 2]; self.slots.len()],
            rest,
            rest_slopes: vec![Interval::ZERO; middle.len()],
            blame: vec![0.0; focus.len()],
        };
        let mut totals: Vec<Total> = self.constants.iter().map(total).collect();
        let add = |[sum, size]: &mut [f64; 2], term: f64| {
            (*sum, *size) = (*sum + term, *size + term.abs())
        };
        for &Linear { output, variable, mean, factor } in &self.linear {
            add(&mut totals[output].coefficients[0], factor * (middle[variable] - mean));
            add(
                &mut totals[output].coefficients[self.own_slots[variable].0],
                factor * radii[variable],
            );
        }
        for Term { block, bumps, variables, slots, uses } in &self.terms {
            let standardized = |(j, &variable): (usize, &usize)| {
                let (mean, std) = block.scaling_of(j);
                ((middle[variable] - mean) / std, radii[variable] / std)
            };
            let (u, sides): (Vec<f64>, Vec<f64>) =
                variables.iter().enumerate().map(standardized).unzip();
            let expanded = bumps.expand(&u, &sides, is_point);
            let all_blame: f64 = expanded.blame.iter().sum();
            for &(output, own, factor) in uses {
                let (total, own) = (&mut totals[output], &expanded.outputs[own]);
                slots
                    .iter()
                    .zip(&own.coefficients)
                    .for_each(|(&slot, term)| add(&mut total.coefficients[slot], factor * term));
                let (scaled, mut doubt) =
                    (|rest: Interval| Interval::outward(rest.low, rest.high, 8.0) * factor, 0.0);
                total.rest = total.rest + scaled(own.rest);
                for (&variable, &slope) in variables.iter().zip(&own.rest_slopes) {
                    total.rest_slopes[variable] = total.rest_slopes[variable] + scaled(slope);
                    doubt += focus
                        .get(variable)
                        .filter(|weight| **weight > 0.0)
                        .map_or(0.0, |weight| weight * scaled(slope).width());
                }
                for (&variable, blame) in
                    variables.iter().zip(&expanded.blame).filter(|_| doubt > 0.0)
                {
                    // A remainder shrinks with a high power of the sides, so a cut pays more there.
                    total.blame[variable] += bumps.monomials.order as f64 * doubt * blame
                        / (all_blame + f64::MIN_POSITIVE);
                }
            }
        }
        totals
    }

    /// The range of a total, and of its slope along each variable from -1 to 1.
    fn bounded(
        &self,
        Total { mut coefficients, rest, rest_slopes, mut blame }: Total,
        focus: &[f64],
    ) -> Enclosed {
        let rounding =
            f64::EPSILON * (self.slots.len() + self.terms.len() + self.variables.len() + 16) as f64;
        let mut slopes = vec![[0.0; 2]; rest_slopes.len()];
        let mut value = [-1.0, 1.0]
            .map(|side| side * rounding * coefficients.iter().map(|own| own[1]).sum::<f64>());
        for (&[coefficient, size], factors) in coefficients.iter().zip(&self.slots) {
            let odd = factors.iter().filter(|factor| factor.1 as u8 % 2 == 1).count();
            let is_linear = matches!(factors[..], [(_, 1.0)]);
            for &(j, power) in factors {
                let is_even = odd == 1 && power as u8 % 2 == 1;
                let [low, high] = if is_linear {
                    [coefficient; 2]
                } else {
                    term_range(power * coefficient, is_even)
                };
                slopes[j] = [
                    slopes[j][0] + low - rounding * power * size,
                    slopes[j][1] + high + rounding * power * size,
                ];
                for &(other, times) in
                    factors.iter().filter(|_| focus.get(j).is_some_and(|weight| *weight > 0.0))
                {
                    blame[other] += focus[j] * (high - low) * (times - f64::from(other == j));
                }
            }
        }
        let mut widen = |[low, high]: [f64; 2]| value = [value[0] + low, value[1] + high];
        let mut take = |slot: usize| std::mem::take(&mut coefficients[slot][0]);
        widen([take(0); 2]);
        self.own_slots
            .iter()
            .for_each(|&(slope, bend)| widen(parabola(take(slope), bend.map_or(0.0, &mut take))));
        for (own, factors) in coefficients.iter().zip(&self.slots) {
            widen(term_range(
                own[0],
                factors.iter().all(|factor| (factor.1 as u8).is_multiple_of(2)),
            ));
        }
        let with_rest =
            |([low, high], rest): ([f64; 2], Interval)| Interval::outward(low, high, 1.0) + rest;
        Enclosed {
            value: with_rest((value, rest)),
            slopes: slopes.into_iter().zip(rest_slopes).map(with_rest).collect(),
            blame,
        }
    }
}

/// The range of a monomial times its coefficient. NaN stays NaN.
#[inline]
fn term_range(coefficient: f64, is_even: bool) -> [f64; 2] {
    let size = coefficient.abs();
    if is_even { [(coefficient - size) / 2.0, (coefficient + size) / 2.0] } else { [-size, size] }
}
