//! How the size of an error changes along the inputs and along the output.
//!
//! The logarithm of that size is a sum of slopes and bumps along single signals. Terms are added one by
//! one while the next is statistically significant, and weighted by gamma regression.

use crate::tuning::intervals::*;
use crate::tuning::validation::UNITS;
use crate::{Error, Unit};
use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side};
use rayon::prelude::*;
use rbf_core::{Activation, BlockSpec, Matrix, NetworkSpec, Node};
use rbf_place::{ColumnStatistics, quantile, sample_rows};

const BINS: usize = 128;

/// A signal that the noise may follow, with its bulk scaled to lie from 0 to 1.
pub struct Axis {
    /// The input that this axis follows, or `None` for the model's output.
    input: Option<usize>,
    unit: Unit,
    limits: [f64; 2],
    /// The bin of each row.
    bins: Vec<u8>,
}

impl Axis {
    /// `None` if nearly all the values are equal.
    pub fn new(input: Option<usize>, values: &[f64]) -> Option<Self> {
        let rows = sample_rows(values.len(), values.len().min(SHAPE_ROWS));
        let mut sorted: Vec<f64> = rows.into_iter().map(|row| values[row]).collect();
        sorted.sort_unstable_by(f64::total_cmp);
        let limits = [TAIL, 1.0 - TAIL].map(|share| quantile(&sorted, share));
        let warped = Unit { warp: Unit::warping(&sorted).warp, ..Unit::IDENTITY };
        let [low, high] = limits.map(|end| warped.apply(end));
        let unit = Unit { mean: low, std: high - low, ..warped };
        let bin = |&x: &f64| (unit.apply(x) * BINS as f64).clamp(0.0, BINS as f64 - 1.0) as u8;
        let varies = unit.std.is_normal() && unit.std > 1e-12 * high.abs();
        varies.then(|| Self { input, unit, limits, bins: values.iter().map(bin).collect() })
    }
}

/// A function along an axis.
#[derive(Clone, Copy, PartialEq)]
enum Atom {
    Slope,
    Bump { center: f64, width: f64 },
}

impl Atom {
    /// Each atom, with its value in each bin.
    fn all() -> Vec<(Self, [f64; BINS])> {
        let bumps = STEPS.into_iter().flat_map(|steps| {
            let bump = move |at| Self::Bump {
                center: f64::from(at) / f64::from(steps),
                width: WIDTH / f64::from(steps),
            };
            (0..=steps).map(bump)
        });
        let tabled = |atom: Self| {
            let value = |u: f64| match atom {
                Self::Slope => u,
                Self::Bump { center, width } => (-0.5 * ((u - center) / width).powi(2)).exp(),
            };
            (atom, std::array::from_fn(|bin| value((bin as f64 + 0.5) / BINS as f64)))
        };
        [Self::Slope].into_iter().chain(bumps).map(tabled).collect()
    }
}

/// An atom along an axis, less its mean over the rows.
struct Term {
    axis: usize,
    atom: Atom,
    mean: f64,
    values: Vec<f64>,
}

pub struct Noise {
    /// The block along each axis that has any term, and that axis's input.
    curves: Vec<(Option<usize>, BlockSpec)>,
    constant: f64,
    terms: usize,
    /// The expected size of each row's error.
    pub levels: Vec<f64>,
}

impl Noise {
    /// `sizes` have a mean of about 1.
    pub fn fit(
        axes: Vec<&Axis>,
        sizes: &[f64],
        weights: &[f64],
        units: &[usize],
    ) -> Result<Self, Error> {
        let total: f64 = weights.iter().sum();
        let shares: Vec<f64> = weights.iter().map(|weight| weight / total).collect();
        let mut regression = Regression {
            sizes: sizes.iter().map(|size| size + QUIETEST).collect(),
            shares: &shares,
            terms: Vec::new(),
            weights: vec![0.0],
            logs: vec![0.0; sizes.len()],
        };
        let atoms = Atom::all();
        // The best of all candidate terms reaches about this chi-squared by chance.
        let threshold = 2.0 * ((atoms.len() * axes.len()).max(2) as f64).ln();
        while regression.terms.len() < MOST_TERMS.min(sizes.len() / ROWS_PER_TERM) {
            let pulls = regression.pulls();
            let Some(term) = strongest(&axes, &atoms, &pulls, &shares) else { break };
            // Rows of one unit may err together, so the units are what counts as evidence.
            let mut by_unit = [0.0; UNITS];
            for ((value, pull), &unit) in term.values.iter().zip(&pulls).zip(units) {
                by_unit[unit] += value * pull;
            }
            let chance: f64 = by_unit.iter().map(|sum| sum * sum).sum();
            if by_unit.iter().sum::<f64>().powi(2) <= threshold * chance {
                break;
            }
            regression.add(term)?;
        }

        let Regression { terms, weights, logs, .. } = regression;
        let curve = |(at, axis): (usize, &&Axis)| {
            let own: Vec<_> =
                terms.iter().zip(&weights[1..]).filter(|(term, _)| term.axis == at).collect();
            (!own.is_empty()).then(|| (axis.input, curve(axis, &own)))
        };
        Ok(Self {
            curves: axes.iter().enumerate().filter_map(curve).collect(),
            constant: weights[0],
            terms: terms.len(),
            levels: logs.iter().map(|log| log.exp()).collect(),
        })
    }

    pub fn term_count(&self) -> usize {
        self.terms
    }

    /// Adds the noise model to the auxiliary nodes, as the noise of one output, and returns its signal.
    pub fn wire(self, spec: &mut NetworkSpec, output: usize) -> Result<usize, Error> {
        let (name, own) = (spec.outputs[output].name.clone(), spec.outputs[output].signal);
        let mut sources = Vec::new();
        for (input, curve) in self.curves {
            let along = input.map_or(&name, |input| &spec.inputs[input].name);
            let label = format!("noise of {name} along {along}");
            sources.push(spec.push_auxiliary(Node::new(
                label,
                vec![input.unwrap_or(own)],
                curve.check()?,
            )));
        }
        // A block must read something.
        let weight = f64::from(!sources.is_empty());
        sources.extend(sources.is_empty().then_some(own));
        let sum = BlockSpec {
            activation: Activation::Exp,
            clip: Some(vec![ColumnStatistics::range_of(&self.levels)]),
            ..BlockSpec::linear(
                Matrix::from_fn(1, sources.len(), |_, _| weight),
                vec![self.constant],
            )
        };
        Ok(spec.push_auxiliary(Node::new(format!("noise of {name}"), sources, sum.check()?)))
    }
}

/// The candidate term with the largest score statistic: its squared gradient over that gradient's variance.
fn strongest(
    axes: &[&Axis],
    atoms: &[(Atom, [f64; BINS])],
    pulls: &[f64],
    shares: &[f64],
) -> Option<Term> {
    let along = |(at, axis): (usize, &&Axis)| {
        let (mut best, mut bins) = ((0.0, None), [[0.0; 3]; BINS]);
        for ((&bin, pull), share) in axis.bins.iter().zip(pulls).zip(shares) {
            let [sum, squares, weight] = &mut bins[usize::from(bin)];
            (*sum, *squares, *weight) = (*sum + pull, *squares + pull * pull, *weight + share);
        }
        for (atom, table) in atoms {
            let mean: f64 = table.iter().zip(&bins).map(|(value, bin)| value * bin[2]).sum();
            let [sum, chance] = [1, 2].map(|power| {
                let terms = table.iter().zip(&bins);
                terms
                    .map(|(value, bin)| (value - mean).powi(power) * bin[power as usize - 1])
                    .sum::<f64>()
            });
            // A slope is favoured: it has the fewest parameters, and keeps its trend at the ends, where
            // a bump turns back.
            let gain =
                sum * sum / (chance + 1e-18) * if *atom == Atom::Slope { SLOPE_BONUS } else { 1.0 };
            best = if gain > best.0 { (gain, Some((at, *atom, mean, table))) } else { best };
        }
        best
    };
    let candidates = axes.par_iter().enumerate().map(along);
    let (axis, atom, mean, table) =
        candidates.reduce_with(|a, b| if b.0 > a.0 { b } else { a })?.1?;
    let values = axes[axis].bins.iter().map(|&bin| table[usize::from(bin)] - mean).collect();
    Some(Term { axis, atom, mean, values })
}

/// The sum of some terms along one axis. Its mean over the rows is 0.
fn curve(axis: &Axis, terms: &[(&Term, &f64)]) -> BlockSpec {
    let (mut bumps, mut slope, mut bias) = ([const { Vec::new() }; 3], None, 0.0);
    for &(term, &weight) in terms {
        bias -= weight * term.mean;
        match term.atom {
            Atom::Slope => *slope.get_or_insert(0.0) += weight,
            Atom::Bump { center, width } => {
                bumps.iter_mut().zip([center, width, weight]).for_each(|(all, own)| all.push(own));
            }
        }
    }
    let [centers, widths, weights] = bumps;
    BlockSpec {
        output_weights: Matrix::from_fn(1, weights.len(), |_, i| weights[i]),
        centers: Matrix::column(centers),
        widths: Matrix::column(widths),
        linear_weights: slope.map(|slope| Matrix::column(vec![slope])),
        bias: vec![bias],
        warp: axis.unit.warp.map(|warp| vec![Some(warp)]),
        mean: Some(vec![axis.unit.mean]),
        std: Some(vec![axis.unit.std]),
        input_limits: Some(vec![Some(axis.limits)]),
        ..BlockSpec::default()
    }
}

struct Regression<'a> {
    sizes: Vec<f64>,
    shares: &'a [f64],
    terms: Vec<Term>,
    /// The constant, and then one for each term.
    weights: Vec<f64>,
    /// The logarithm of each row's expected size.
    logs: Vec<f64>,
}

impl Regression<'_> {
    /// The gradient of the log-likelihood over each row's entry of `logs`, capped so that one outlier
    /// cannot dominate.
    fn pulls(&self) -> Vec<f64> {
        let pull = |(size, log): (&f64, &f64)| (size * (-log).exp()).min(HARDEST_PULL);
        let pulls: Vec<f64> = self.sizes.iter().zip(&self.logs).map(pull).collect();
        let mean: f64 = pulls.iter().zip(self.shares).map(|(pull, share)| pull * share).sum();
        pulls.iter().zip(self.shares).map(|(pull, share)| (pull / mean - 1.0) * share).collect()
    }

    /// Adds a term and refits all weights by Fisher scoring, whose matrix does not change from step to step.
    fn add(&mut self, term: Term) -> Result<(), Error> {
        self.terms.push(term);
        self.weights.push(0.0);
        let (rows, count) = (self.sizes.len(), self.terms.len());
        let design = Mat::from_fn(rows, count, |row, at| self.terms[at].values[row]);
        let weighted = Mat::from_fn(rows, count, |row, at| design[(row, at)] * self.shares[row]);
        let gram = design.transpose() * weighted + Mat::<f64>::identity(count, count) * RIDGE;
        let factor = gram.llt(Side::Lower).map_err(|_| Error::NotFinite)?;
        for _ in 0..SCORING_STEPS {
            let pulls = self.pulls();
            let slopes = design.transpose() * Col::from_fn(rows, |row| pulls[row]);
            let step =
                factor.solve(Col::from_fn(count, |at| slopes[at] - RIDGE * self.weights[at + 1]));
            let change = &design * &step;
            // Fisher steps overshoot when they are large, so no row's logarithm may change by more than 1.
            let share = 1.0 / change.norm_max().max(1.0);
            self.weights[1..]
                .iter_mut()
                .zip(step.iter())
                .for_each(|(weight, step)| *weight += share * step);
            self.logs
                .iter_mut()
                .zip(change.iter())
                .for_each(|(log, change)| *log += share * change);
        }
        let mean: f64 =
            self.logs.iter().zip(self.shares).map(|(log, share)| log.exp() * share).sum();
        self.weights[0] -= mean.ln();
        self.logs.iter_mut().for_each(|log| *log -= mean.ln());
        Ok(())
    }
}
