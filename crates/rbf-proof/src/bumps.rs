//! A block's weighted bumps over a box, as Taylor polynomials and bounds on their remainders.
//!
//! Bumps are added up before they are bounded, so weights that cancel do so in the polynomial too.
//! A bump that is narrow beside the box is taken by its range instead.

use crate::exponents::{Exponents, Shapes, Spread};
use crate::interval::TINY;
use crate::monomials::{Expansion, Monomials};
use crate::{Interval, quotient};
use rbf_core::{Block, Matrix};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The number of bumps that are expanded side by side, in SIMD lanes.
const LANES: usize = 8;
/// Below this exponent, a bump is not worth expanding.
const FAINT: f64 = -40.0;
/// If an exponent's rounding bound ("slack") is above this, rounding is no longer a small relative error.
pub const MOST_SLACK: f64 = 1e-3;
/// The most bumps in a family, since the time for its norm grows with the square of their number.
const LARGEST_FAMILY: usize = 3000;

pub struct Bumps<'a> {
    block: &'a Block,
    shapes: Shapes<'a>,
    pub monomials: Arc<Monomials>,
    families: Vec<Family>,
}

/// Plain bumps with equal widths. Their sum has a norm in the Hilbert space of their kernel, which
/// bounds all its derivatives however much the weights cancel.
struct Family {
    members: Vec<usize>,
    /// One for each output.
    norms: Vec<f64>,
}

/// The outputs of a block's bumps over a box.
pub struct Expanded {
    pub outputs: Vec<Expansion>,
    /// How much of the remainders is due to each variable, in any unit.
    pub blame: Vec<f64>,
}

/// What a Taylor polynomial leaves out of one bump.
struct Tails {
    spread: Spread,
    /// The bump's height at the middle of the box. `heights` has its least and its greatest over the box.
    height: f64,
    heights: [f64; 2],
    /// Bounds on the sum of the series' terms of a degree above `order`, `order - 1` and `order - 2`.
    /// `whole` bounds the sum of all terms.
    above: [f64; 3],
    whole: f64,
    is_expanded: bool,
}

impl Tails {
    /// Term by term, the series of `exp(linear t + quadratic t^2)` is at least as large as the bump's.
    fn of(exponents: &Exponents, i: usize, order: usize, is_plain: bool) -> Self {
        let mut spread = exponents.spread(i);
        let (middle, slack) = (exponents.at_middle[i], exponents.slack[i]);
        if is_plain {
            spread.range[1] =
                spread.range[1].min(middle + spread.linear + slack).min(slack.min(1e-9));
        }
        let heights = spread.range.map(|z| if z < -340.0 { 0.0 } else { libm::exp(z) });
        let heights = [heights[0], heights[1] + TINY];
        let mut tails = Self {
            spread,
            height: 0.0,
            heights,
            above: [f64::INFINITY; 3],
            whole: f64::INFINITY,
            is_expanded: false,
        };
        if order == 0 || !(slack < MOST_SLACK && middle > -300.0) {
            return tails;
        }
        tails.height = libm::exp(middle);
        tails.whole = libm::exp(middle + spread.linear + spread.quadratic);
        let (mut terms, mut left) = ([tails.height, 0.0], tails.whole);
        tails.above = [left; 3];
        for degree in 1..=order + 1 {
            left -= terms[0];
            tails.above = [left.max(0.0), tails.above[0], tails.above[1]];
            terms = [
                (spread.linear * terms[0] + 2.0 * spread.quadratic * terms[1]) / degree as f64,
                terms[0],
            ];
        }
        tails.is_expanded =
            spread.range[1] > FAINT && 4.0 * tails.above[0] < heights[1] - heights[0];
        tails
    }

    fn error(&self) -> f64 {
        if self.is_expanded { self.above[0] } else { (self.heights[1] - self.heights[0]) / 2.0 }
    }
}

impl<'a> Bumps<'a> {
    pub fn new(block: &'a Block, monomials: Arc<Monomials>) -> Self {
        let (shapes, mut by_widths) = (Shapes::new(block), BTreeMap::<Vec<u64>, Vec<usize>>::new());
        for i in (0..block.center_count()).filter(|_| !block.normalize) {
            let widths = (0..block.widths.columns()).map(|axis| block.width(i, axis).to_bits());
            by_widths.entry(widths.collect()).or_default().push(i);
        }
        let family = |members: Vec<usize>| {
            let mut squares = vec![0.0; block.output_count()];
            for (at, &a) in members.iter().enumerate() {
                let overlaps: Vec<f64> =
                    members[..at].iter().map(|&b| shapes.overlap(a, b)).collect();
                for (square, weights) in squares.iter_mut().zip(block.output_weights.iter()) {
                    let others: f64 = overlaps
                        .iter()
                        .zip(&members)
                        .map(|(overlap, &b)| overlap * weights[b])
                        .sum();
                    *square += weights[a] * (weights[a] + 2.0 * others);
                }
            }
            // Only a rotation lets an overlap lose more than a few digits, where its terms cancel.
            let dim = block.input_count();
            let span = |j: usize| {
                members.iter().map(|&i| 2.0 * block.centers[i][j].abs()).fold(0.0, f64::max)
            };
            let far: f64 = block
                .rotation
                .iter()
                .flat_map(|_| 0..dim)
                .map(|j| span(j) * shapes.reaches[members[0] * dim + j])
                .sum();
            let rounding =
                f64::EPSILON * (2.0 * members.len() as f64 + (dim + 8) as f64 * (1.0 + far));
            let norm = |(square, weights): (&f64, &[f64])| {
                let size: f64 = members.iter().map(|&i| weights[i].abs()).sum();
                let norm = (square + rounding * size * size).sqrt();
                // Squares of extreme weights overflow or vanish, and then the triangle inequality must do.
                if (1e-100..1e100).contains(&size) { norm.min(size) } else { size }
            };
            Family {
                norms: squares.iter().zip(block.output_weights.iter()).map(norm).collect(),
                members,
            }
        };
        let sizable =
            by_widths.into_values().filter(|members| (2..=LARGEST_FAMILY).contains(&members.len()));
        let families = sizable.map(family).collect();
        Self { block, shapes, monomials, families }
    }

    /// The nanoseconds that one box takes, roughly.
    pub fn cost(&self) -> f64 {
        let (dim, terms) = (self.block.input_count() as f64, self.monomials.words.len() as f64);
        let (bends, per_term) =
            if self.block.rotation.is_some() { (dim * dim, 0.7) } else { (dim, 0.45) };
        let rows = (self.block.output_count() + usize::from(self.block.normalize)) as f64;
        let per_bump =
            60.0 + 3.0 * bends + dim * (8.0 + 4.0 * rows) + terms * (per_term + 0.2 * rows);
        let products: usize = self.monomials.products.iter().map(Vec::len).sum();
        self.block.center_count() as f64 * per_bump
            + rows * (25.0 * terms + products as f64)
            + 500.0
    }

    /// Expands the bumps over a box in the block's standardized inputs. If the box is a point,
    /// `is_point` skips the polynomials to save time.
    pub fn expand(&self, middle: &[f64], radii: &[f64], is_point: bool) -> Expanded {
        let order = if is_point { 0 } else { self.monomials.order };
        let mut exponents = self.shapes.over(middle, radii, self.monomials.order);
        if !self.block.normalize {
            return self.weighted(&exponents, &self.block.output_weights, radii, order);
        }
        let shares = exponents.make_relative();
        quotient::normalized(self.block, &self.monomials, &exponents, &shares, |weights| {
            self.weighted(&exponents, weights, radii, order)
        })
    }

    /// The sum of the bumps under each row of weights.
    fn weighted(
        &self,
        exponents: &Exponents,
        weights: &Matrix,
        radii: &[f64],
        order: usize,
    ) -> Expanded {
        let (dim, count) = (exponents.dim, weights.columns());
        let mut tails: Vec<Tails> =
            (0..count).map(|i| Tails::of(exponents, i, order, !self.block.normalize)).collect();
        let sizes: Vec<f64> =
            (0..count).map(|i| weights.iter().map(|row| row[i].abs()).sum()).collect();
        let mut all = Expanded {
            outputs: vec![Expansion::zero(self.monomials.words.len(), dim); weights.rows()],
            blame: vec![0.0; dim],
        };
        for family in self.families.iter().filter(|_| order > 0) {
            family.bound(&self.shapes, exponents, radii, order, (&mut tails, &sizes), &mut all);
        }

        let mut slopes = vec![[0.0; 2]; dim];
        for (i, tails) in tails.iter().enumerate() {
            let Tails { spread, heights, above, whole, is_expanded, .. } = *tails;
            let (rounding, due) = (
                1.5 * exponents.slack[i] * whole,
                sizes[i] * tails.error() / (spread.linear + 2.0 * spread.quadratic + TINY),
            );
            for (j, ends) in slopes.iter_mut().enumerate() {
                let (slope, sway, slack) = (
                    exponents.slopes[i * dim + j],
                    exponents.sway(i, j),
                    exponents.slope_slack[i * dim + j],
                );
                all.blame[j] += due * (slope.abs() + sway);
                *ends = if is_expanded {
                    let size = slope.abs() * (above[1] + rounding)
                        + sway * (above[2] + rounding)
                        + 2.0 * slack * whole;
                    [-size, size]
                } else {
                    let [low, high] = [slope - sway - slack, slope + sway + slack];
                    [low * heights[usize::from(low < 0.0)], high * heights[usize::from(high > 0.0)]]
                };
            }
            let ends =
                if is_expanded { [-above[0] - rounding, above[0] + rounding] } else { heights };
            for (output, weights) in all.outputs.iter_mut().zip(weights.iter()) {
                // The slack has room for the rounding of these sums.
                let add = |sum: &mut Interval, ends: [f64; 2]| {
                    let first = usize::from(weights[i] < 0.0);
                    (sum.low, sum.high) = (
                        sum.low + weights[i] * ends[first],
                        sum.high + weights[i] * ends[1 - first],
                    );
                };
                add(&mut output.rest, ends);
                output.rest_slopes.iter_mut().zip(&slopes).for_each(|(sum, &ends)| add(sum, ends));
            }
        }
        let expanded: Vec<(usize, f64)> =
            (0..count).filter(|&i| tails[i].is_expanded).map(|i| (i, tails[i].height)).collect();
        self.add_polynomials(exponents, &expanded, weights, &mut all.outputs);
        all
    }

    /// Computes the Taylor coefficients. Since `exp(z)' = exp(z) z'`, each follows from those of lower
    /// degree.
    fn add_polynomials(
        &self,
        exponents: &Exponents,
        bumps: &[(usize, f64)],
        weights: &Matrix,
        outputs: &mut [Expansion],
    ) {
        let (dim, factors) = (exponents.dim, &self.monomials.factors);
        let Some(&(first, _)) = bumps.first() else { return };
        let mut terms = vec![[0.0; LANES]; factors.len()];
        let mut sums = vec![terms.clone(); outputs.len()];
        let (mut slopes, mut bends) =
            (vec![[0.0; LANES]; dim], vec![[0.0; LANES]; exponents.bends(first).len()]);
        for chunk in bumps.chunks(LANES) {
            terms[0] = [0.0; LANES];
            for (lane, &(i, height)) in chunk.iter().enumerate() {
                terms[0][lane] = height;
                slopes
                    .iter_mut()
                    .zip(&exponents.slopes[i * dim..])
                    .for_each(|(lanes, &own)| lanes[lane] = own);
                bends
                    .iter_mut()
                    .zip(exponents.bends(i))
                    .for_each(|(lanes, &own)| lanes[lane] = own);
            }
            for (at, own) in factors.iter().enumerate().skip(1) {
                let (along, mut sum) = (own[0], [0.0; LANES]);
                add_product(&mut sum, &slopes[along.variable], &terms[along.lower]);
                if !exponents.is_diagonal() {
                    for other in &factors[along.lower] {
                        add_product(
                            &mut sum,
                            &bends[along.variable * dim + other.variable],
                            &terms[other.lower],
                        );
                    }
                } else if along.power > 1.0 {
                    add_product(
                        &mut sum,
                        &bends[along.variable],
                        &terms[factors[along.lower][0].lower],
                    );
                }
                let share = along.power.recip();
                terms[at] = sum.map(|sum| sum * share);
            }
            for (sums, weights) in sums.iter_mut().zip(weights.iter()) {
                let weights =
                    std::array::from_fn(|lane| chunk.get(lane).map_or(0.0, |bump| weights[bump.0]));
                sums.iter_mut()
                    .zip(&terms)
                    .for_each(|(sum, term)| add_product(sum, &weights, term));
            }
        }
        for (output, sums) in outputs.iter_mut().zip(sums) {
            output.coefficients = sums.iter().map(|lanes| lanes.iter().sum()).collect();
        }
    }
}

#[inline(always)]
fn add_product(sum: &mut [f64; LANES], a: &[f64; LANES], b: &[f64; LANES]) {
    *sum = std::array::from_fn(|lane| sum[lane] + a[lane] * b[lane]);
}

impl Family {
    /// Bounds the members' remainders together, if that is tighter than one by one.
    ///
    /// Along a step of `d` widths, the `n`-th derivative is at most `norm d^n sqrt((2n - 1)!!)`.
    fn bound(
        &self,
        shapes: &Shapes<'_>,
        exponents: &Exponents,
        radii: &[f64],
        order: usize,
        (tails, sizes): (&mut [Tails], &[f64]),
        all: &mut Expanded,
    ) {
        let first = self.members[0];
        let square = 2.0 * (tails[first].spread.quadratic + exponents.slack[first]);
        let per_step = (1..=order)
            .fold(1.001, |product, k| product * (square * (2 * k + 1) as f64).sqrt() / k as f64);
        let together = per_step * square.sqrt() / (order + 1) as f64;
        let apart: f64 = self.members.iter().map(|&i| sizes[i] * tails[i].error()).sum();
        let error = together * self.norms.iter().sum::<f64>();
        if !(error < apart && self.members.iter().all(|&i| tails[i].whole.is_finite())) {
            return;
        }
        self.members
            .iter()
            .for_each(|&i| (tails[i].is_expanded, tails[i].above) = (true, [0.0; 3]));
        let add = |sum: &mut Interval, size: f64| {
            *sum = Interval { low: sum.low - size, high: sum.high + size }
        };
        for (output, norm) in all.outputs.iter_mut().zip(&self.norms) {
            add(&mut output.rest, norm * together);
            for ((slope, radius), reach) in
                output.rest_slopes.iter_mut().zip(radii).zip(&shapes.reaches[first * radii.len()..])
            {
                add(slope, norm * per_step * radius * reach);
            }
        }
        all.blame
            .iter_mut()
            .enumerate()
            .for_each(|(j, blame)| *blame += error * exponents.sway(first, j) / square);
    }
}
