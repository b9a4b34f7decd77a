//! The rounding error of a layer's bumps.

use super::signal::{EXP_ERROR, Signal, TINY, UNIT, span};
use crate::arrays::Bumps;
use crate::tables::MOST_LANES;

/// A bump is `exp(-d)`, and `d` in f32 is off by at most `2 blur sqrt(d) + blur^2 + growth d`.
struct Exponent {
    range: [f64; 2],
    /// How far rounding may move the point relative to the centre, in the units of `sqrt(d)`.
    blur: f64,
    growth: f64,
}

impl Exponent {
    fn error_at(&self, d: f64) -> f64 {
        self.blur * (2.0 * d.sqrt() + self.blur) + self.growth * d
    }

    /// A factor that bounds the error: it is at most this times `1 + d`.
    fn share(&self) -> f64 {
        self.blur * (1.0 + self.blur) + self.growth
    }

    fn bump(&self) -> Signal {
        let ([near, far], rate) = (self.range, 1.0 - self.share());
        // `d^power exp(-rate d)` is greatest at `power / rate`.
        let peak = |power: f64| {
            let d = (power / rate).max(near).min(far);
            libm::pow(d, power) * libm::exp(self.share() - rate * d)
        };
        let error = (self.blur * self.blur + EXP_ERROR) * peak(0.0)
            + 2.0 * self.blur * peak(0.5)
            + self.growth * peak(1.0);
        Signal {
            range: [libm::exp(-far), libm::exp(-near)],
            error: if rate > 0.5 { error + TINY } else { f64::INFINITY },
        }
    }
}

/// The coordinates, and each centre's exponent.
fn exponents(bumps: &Bumps, u: &[Signal]) -> (Vec<Signal>, Vec<Exponent>) {
    let reached: Vec<_> = u
        .iter()
        .map(|x| bumps.reach.as_ref().map_or(*x, |reach| x.through(reach.formula, &[])))
        .collect();
    let v = match &bumps.rotation {
        Some(rotation) => {
            rotation.iter().map(|axis| Signal::ZERO.plus_products(axis, &reached)).collect()
        }
        None => reached,
    };
    let exponent = |(i, center): (usize, &[f64])| {
        let (mut range, mut blur) = ([0.0; 2], 0.0);
        for (axis, (x, c)) in v.iter().zip(center).enumerate() {
            let (offset, sharpness) = (
                Signal { range: x.range.map(|end| end - c), error: 0.0 },
                bumps.sharpness(i, axis),
            );
            range[0] += sharpness * offset.least().powi(2);
            range[1] += sharpness * offset.size().powi(2);
            blur += sharpness * (x.error + UNIT * c.abs()).powi(2);
        }
        // `growth` counts roundings: the offset's twice, as it is squared; those of the square, the
        // sharpness and their product; and one addition for each axis after the first.
        Exponent { range, blur: f64::sqrt(blur), growth: (v.len() + 4) as f64 * UNIT }
    };
    let all = bumps.centers.iter().enumerate().map(exponent).collect();
    (v, all)
}

/// A bound for the least of the exponents: its range holds the least one, and its error covers any of them.
fn least_of(all: &[Exponent]) -> Exponent {
    let range = [0, 1].map(|end| span(all.iter().map(|own| own.range[end]))[0]);
    Exponent { range, blur: span(all.iter().map(|own| own.blur))[1], growth: all[0].growth }
}

pub fn nearest(bumps: &Bumps, u: &[Signal]) -> Signal {
    let (v, all) = exponents(bumps, u);
    let least = least_of(&all);
    let farthest = span(v.iter().map(|x| x.size().powi(2)))[1];
    let of_squares = span(v.iter().map(|x| 2.0 * x.size() * x.error))[1];
    let error = if least.share() < 0.25 {
        least.error_at(2.0 * least.range[1] + 1.0)
    } else {
        f64::INFINITY
    };
    Signal { range: [least.range[0], least.range[1].max(farthest)], error: error.max(of_squares) }
        .rounded(2.0)
}

/// For each output, the weighted sum of the bumps, or their weighted mean.
pub fn sums(bumps: &Bumps, u: &[Signal]) -> Vec<Signal> {
    let all = exponents(bumps, u).1;
    if bumps.normalize {
        return bumps.weights.iter().map(|weights| mean(weights, &all)).collect();
    }
    let heights: Vec<_> = all.iter().map(Exponent::bump).collect();
    let sum = |weights: &[f64]| {
        let terms: Vec<_> =
            weights.iter().zip(&heights).map(|(&weight, height)| height.times(weight)).collect();
        let in_order = terms.iter().fold(Signal::ZERO, |sum, &term| sum.plus(term));
        // The layout `tables` sums in vector lanes and then adds the lanes pairwise, so that order
        // is bounded too.
        let mut lanes = [Signal::ZERO; MOST_LANES];
        terms
            .iter()
            .enumerate()
            .for_each(|(i, &term)| lanes[i % MOST_LANES] = lanes[i % MOST_LANES].plus(term));
        for half in (0..MOST_LANES.ilog2()).rev().map(|power| 1 << power) {
            (0..half).for_each(|lane| lanes[lane] = lanes[lane].plus(lanes[lane + half]));
        }
        Signal { error: in_order.error.max(lanes[0].error), ..in_order }
    };
    bumps.weights.iter().map(sum).collect()
}

/// The weighted mean of normalized bumps. Errors in the exponents move it by at most the spread of
/// the weights, times the errors' average with the normalized bumps as weights. The same average of
/// the exponents exceeds the least exponent by at most `ln N`.
fn mean(weights: &[f64], all: &[Exponent]) -> Signal {
    let (range, least, count) = (span(weights.iter().copied()), least_of(all), all.len() as f64);
    let share = least.share();
    let typical = ((1.0 + share) * least.range[1] + 2.0 * share + libm::log(count)) / (1.0 - share);
    let change = if share < 0.5 {
        least.error_at(typical) + UNIT * typical + EXP_ERROR
    } else {
        f64::INFINITY
    };
    // Each weight, its product, two sums and their quotient are rounded.
    Signal { range, error: (range[1] - range[0]) * change.min(1.0) }.rounded(2.0 * count + 2.0)
}
