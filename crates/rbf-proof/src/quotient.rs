//! Normalized bumps over a box: a weighted sum of bumps, over their plain sum.

use crate::Interval;
use crate::bumps::{Expanded, MOST_SLACK};
use crate::exponents::Exponents;
use crate::monomials::{Expansion, Monomials};
use rbf_core::{Block, Matrix};

/// `exponents` are [relative](Exponents::make_relative), with these `shares` at the middle.
/// `weighted` expands their sum under each row of some weights.
pub fn normalized(
    block: &Block,
    monomials: &Monomials,
    exponents: &Exponents,
    shares: &[f64],
    weighted: impl Fn(&Matrix) -> Expanded,
) -> Expanded {
    let mean =
        |values: &[f64]| values.iter().zip(shares).map(|(value, share)| value * share).sum::<f64>();
    // With their mean at the middle subtracted, the weights make a numerator that is small all over the box.
    let levels: Vec<f64> = block.output_weights.iter().map(mean).collect();
    let centered =
        |k: usize, i: usize| levels.get(k).map_or(1.0, |level| block.output_weights[k][i] - level);
    let mut all = weighted(&Matrix::from_fn(levels.len() + 1, shares.len(), centered));
    let total = Sized::of(all.outputs.remove(levels.len()), monomials);
    let (slack, mut heights) = (mean(&exponents.slack), None);
    for (k, output) in all.outputs.iter_mut().enumerate() {
        let weights = &block.output_weights[k];
        let typical: f64 = weights
            .iter()
            .zip(shares)
            .map(|(weight, share)| (weight - levels[k]).abs() * share)
            .sum();
        let mut divided = divided(&Sized::of(output.clone(), monomials), &total, monomials, slack);
        divided.rest = divided.rest + Interval::point(levels[k]);
        let error = if slack < MOST_SLACK { divided.rest.width() } else { f64::NAN };
        if error < 0.1 * typical {
            *output = divided;
            continue;
        }
        let heights = heights.get_or_insert_with(|| ranges(exponents));
        let mean = weighted_mean(weights, heights);
        *output = if 2.0 * error < mean.width() {
            divided
        } else {
            let rest_slopes = slopes(weights, mean, heights, exponents);
            Expansion { rest: mean, rest_slopes, ..Expansion::zero(monomials.words.len(), 0) }
        };
    }
    all
}

/// An expansion, with the sizes of its parts.
struct Sized {
    coefficients: Vec<f64>,
    /// For its value and then for its slope along each variable: the size of the terms of each degree,
    /// and of the rest.
    by_degree: Matrix,
    rests: Vec<f64>,
}

impl Sized {
    fn of(
        Expansion { mut coefficients, rest, rest_slopes }: Expansion,
        monomials: &Monomials,
    ) -> Self {
        coefficients[0] += rest.middle();
        let size = |rest: Interval| Interval::outward(rest.low, rest.high, 1.0).magnitude();
        let mut rests = vec![size(rest - Interval::point(rest.middle()))];
        rests.extend(rest_slopes.into_iter().map(size));
        let mut by_degree = Matrix::zeros(rests.len(), monomials.order + 1);
        for ((coefficient, factors), word) in
            coefficients.iter().zip(&monomials.factors).zip(&monomials.words)
        {
            by_degree[0][word.len()] += coefficient.abs();
            factors.iter().for_each(|own| {
                by_degree[1 + own.variable][word.len()] += own.power * coefficient.abs()
            });
        }
        Self { coefficients, by_degree, rests }
    }

    fn polynomial(&self, part: usize) -> f64 {
        self.by_degree[part].iter().sum()
    }
}

/// Divides the numerator `N` by the denominator `D`. With `Q` the quotient's Taylor polynomial, the
/// remainder is `(N - Q D) / D`, and `D` is at least 1.
fn divided(numerator: &Sized, denominator: &Sized, monomials: &Monomials, slack: f64) -> Expansion {
    let (mut series, below, dim) =
        (Vec::<f64>::new(), &denominator.coefficients, numerator.rests.len() - 1);
    for (coefficient, products) in numerator.coefficients.iter().zip(&monomials.products) {
        let known: f64 =
            products.iter().map(|&[a, b]| series[a as usize] * below[b as usize]).sum();
        series.push((coefficient - known) / below[0]);
    }
    let quotient =
        Sized::of(Expansion { coefficients: series, ..Expansion::zero(0, dim) }, monomials);
    let (order, rounding) = (monomials.order, f64::EPSILON * (monomials.words.len() + 300) as f64);
    // Bounds what truncation drops from a product of the quotient and the denominator. `own` and
    // `other` pick a part of each: 0 for the value, or else a slope.
    let left = |own: usize, other: usize| {
        let above =
            |degree: usize| denominator.by_degree[other][order + 1 - degree..].iter().sum::<f64>();
        let cut: f64 =
            (1..=order).map(|degree| quotient.by_degree[own][degree] * above(degree)).sum();
        cut + quotient.polynomial(own)
            * (denominator.rests[other] + rounding * denominator.polynomial(other))
    };
    let unexplained = |part: usize| numerator.rests[part] + rounding * numerator.polynomial(part);
    let over_least = 1.0 + 4.0 * slack + rounding;
    let rest = (unexplained(0) + left(0, 0)) * over_least;
    let slope = |part: usize| {
        let growth = denominator.polynomial(part) + denominator.rests[part];
        (unexplained(part) + left(part, 0) + left(0, part) + rest * growth) * over_least
    };
    Expansion {
        rest: Interval::outward(-rest, rest, 1.0),
        rest_slopes: (1..=dim).map(slope).map(|size| Interval::outward(-size, size, 1.0)).collect(),
        coefficients: quotient.coefficients,
    }
}

/// The range of each bump, up to a common factor that keeps them finite.
fn ranges(exponents: &Exponents) -> Vec<Interval> {
    let ranges: Vec<[f64; 2]> =
        (0..exponents.at_middle.len()).map(|i| exponents.spread(i).range).collect();
    let shift = Interval::point(ranges.iter().fold(0.0, |most, range| range[1].max(most)));
    ranges.into_iter().map(|[low, high]| (Interval { low, high } - shift).exp()).collect()
}

/// The mean is greatest when the bumps of the largest weights are as high as they can be, and
/// the rest as low. Every such split is tried.
fn weighted_mean(weights: &[f64], heights: &[Interval]) -> Interval {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.sort_unstable_by(|&a, &b| weights[b].total_cmp(&weights[a]));
    let greatest = |sign: f64| {
        let at = |rank: usize| order[if sign > 0.0 { rank } else { order.len() - 1 - rank }];
        let lows = heights.iter().map(|height| Interval::point(height.low));
        let mut total: Interval = lows.clone().sum();
        let mut sum: Interval = lows.zip(weights).map(|(low, &weight)| low * (sign * weight)).sum();
        let mut most = f64::NEG_INFINITY;
        for i in (0..order.len()).map(at) {
            let rise = Interval::point(heights[i].high) - Interval::point(heights[i].low);
            (total, sum) = (total + rise, sum + rise * (sign * weights[i]));
            most = most.max((sum * total.reciprocal()).high);
        }
        most.min(sign * weights[at(0)])
    };
    Interval { low: -greatest(-1.0), high: greatest(1.0) }
}

/// The slopes of the weighted mean. Each bump adds its share, times its weight's difference from the
/// mean, times its exponent's slope.
fn slopes(
    weights: &[f64],
    mean: Interval,
    heights: &[Interval],
    exponents: &Exponents,
) -> Vec<Interval> {
    let (dim, per_height) = (exponents.dim, heights.iter().copied().sum::<Interval>().reciprocal());
    let mut slopes = vec![Interval::ZERO; dim];
    for (i, (&height, &weight)) in heights.iter().zip(weights).enumerate() {
        let pull = (height * per_height).intersect(Interval { low: 0.0, high: 1.0 })
            * (Interval::point(weight) - mean);
        for (j, sum) in slopes.iter_mut().enumerate() {
            let (slope, sway) = (
                exponents.slopes[i * dim + j],
                exponents.sway(i, j) + exponents.slope_slack[i * dim + j],
            );
            *sum = *sum + pull * Interval::outward(slope - sway, slope + sway, 1.0);
        }
    }
    slopes
}
