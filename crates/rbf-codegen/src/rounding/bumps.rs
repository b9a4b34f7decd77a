//! The rounding error of a layer's bumps.

use super::signal::{EXP_ERROR, Signal, TINY, UNIT, span};
use crate::arrays::Bumps;
use crate::tables::MOST_LANES;

/// A bump is `exp(-d)`, and `d` in f32 is off by at most `2 blur sqrt(d) + blur^2 + growth d`.
struct Exponent {
    range: [f64; 2],
    /// How far the point may have moved against the centre, in the bump's own measure.
    blur: f64,
    growth: f64,
}

impl Exponent {
    fn error_at(&self, d: f64) -> f64 {
        self.blur * (2.0 * d.sqrt() + self.blur) + self.growth * d
    }

    /// The error is at most this share of `1 + d`.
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
        // An offset's rounding counts twice. Then come its square, the sharpness, their product, and the sum.
        Exponent { range, blur: f64::sqrt(blur), growth: (v.len() + 4) as f64 * UNIT }
    };
    let all = bumps.centers.iter().enumerate().map(exponent).collect();
    (v, all)
}

/// An exponent that stands for the least of all: its range holds that, and its error any one's.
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
        let shares = Shares::of(&all);
        return bumps.weights.iter().map(|weights| shares.mean(weights)).collect();
    }
    let heights: Vec<_> = all.iter().map(Exponent::bump).collect();
    let sum = |weights: &[f64]| {
        let terms: Vec<_> =
            weights.iter().zip(&heights).map(|(&weight, height)| height.times(weight)).collect();
        let in_order = terms.iter().fold(Signal::ZERO, |sum, &term| sum.plus(term));
        // The loops add up in lanes, and the lanes half to half.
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

/// What is known of normalized bumps, exact, in f32 and anywhere between.
struct Shares {
    /// The most that each can be.
    caps: Vec<f64>,
    /// How far each one's logarithm may be off, before they are divided by their sum.
    changes: Vec<f64>,
    /// The most that the mean of those changes can be, under the shares.
    mean_change: f64,
}

impl Shares {
    fn of(all: &[Exponent]) -> Self {
        // Taking the least exponent from another is rounded too.
        let change = |own: &Exponent, d: f64| own.error_at(d) + UNIT * d + EXP_ERROR;
        let changes: Vec<_> = all.iter().map(|own| change(own, own.range[1])).collect();
        let (least, farthest) =
            (least_of(all), || all.iter().zip(&changes).map(|(own, change)| own.range[1] + change));
        let shift = span(farthest())[0];
        let least_total: f64 = farthest().map(|d| libm::exp(shift - d)).sum();
        let cap = |(own, change): (&Exponent, &f64)| {
            (libm::exp(shift - own.range[0] + change) / least_total).min(1.0)
        };
        // Under the shares, the mean exponent exceeds the least by at most `ln N`.
        let share = least.share();
        let typical = ((1.0 + share) * least.range[1] + 2.0 * share + libm::log(all.len() as f64))
            / (1.0 - share);
        Self {
            caps: all.iter().zip(&changes).map(cap).collect(),
            mean_change: if share < 0.5 { change(&least, typical) } else { f64::INFINITY },
            changes,
        }
    }

    /// The greatest mean of some values: the greatest take all that they can.
    fn greatest(&self, values: impl Iterator<Item = f64>) -> f64 {
        let mut pairs: Vec<_> = values.zip(&self.caps).collect();
        pairs.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let take = |(sum, left): (f64, f64), (value, cap): (f64, &f64)| match cap.min(left) {
            0.0 => (sum, left),
            share => (sum + share * value, left - share),
        };
        pairs.into_iter().fold((0.0, 1.0), take).0
    }

    /// A change of one share's logarithm moves the mean by that share of its weight's distance from the mean.
    fn mean(&self, weights: &[f64]) -> Signal {
        let range = [-1.0, 1.0]
            .map(|sign| sign * self.greatest(weights.iter().map(|weight| sign * weight)));
        let distances =
            || weights.iter().map(|weight| (weight - range[0]).max(range[1] - weight).max(TINY));
        let moved = self
            .greatest(distances().zip(&self.changes).map(|(distance, change)| distance * change));
        // Each weight, its product, two sums and their quotient are rounded.
        let rounding = (2 * weights.len() + 2) as f64
            * UNIT
            * self.greatest(weights.iter().map(|weight| weight.abs()));
        Signal {
            range,
            error: moved.min(span(distances())[1] * self.mean_change).min(range[1] - range[0])
                + rounding,
        }
        .rounded(0.0)
    }
}
