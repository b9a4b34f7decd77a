//! Enclosing the operations that have no bumps.
//!
//! A category's level and a missing-value flag are sides of the box that take only whole numbers. The
//! mean value theorem still holds along them, if a slope bounds the change from the middle for each
//! step. Such slopes are symmetric about zero, so that they are never taken as proof of monotonicity.

use crate::Interval;
use rbf_core::Lookup;

/// A signal over a box.
#[derive(Clone)]
pub struct Enclosed {
    pub value: Interval,
    pub slopes: Vec<Interval>,
    /// How much each side widens the slope that a proof is about. It may be empty.
    pub blame: Vec<f64>,
}

impl Enclosed {
    pub fn new(value: Interval, slopes: Vec<Interval>) -> Self {
        Self { value, slopes, blame: Vec::new() }
    }
}

/// Encloses the filling of a missing `x` with `value`. The slopes are along `x`, and along the flag
/// `missing`.
pub fn fill(value: f64, x: Interval, missing: Interval) -> Vec<Enclosed> {
    let (own, usual) = (missing.low == 0.0, missing.high == 1.0);
    let filled =
        hull(own.then_some([x.low, x.high]).into_iter().flatten().chain(usual.then_some(value)));
    let present = Interval { low: f64::from(!usual), high: f64::from(own) };
    vec![
        Enclosed::new(filled, vec![present, either_way(filled.width())]),
        Enclosed::new(missing, vec![Interval::ZERO, either_way(1.0)]),
    ]
}

/// Encloses a category's encoding. The slopes are along the level, and along the flag `missing`.
pub fn look_up(lookup: &Lookup, levels: Interval, missing: Interval) -> Vec<Enclosed> {
    let middle = levels.middle().floor() as usize;
    let present = (levels.low as usize..=levels.high as usize).filter(|_| missing.low == 0.0);
    let axis = |axis: usize| {
        let at = |level: usize| lookup.place(level)[axis];
        let absent =
            lookup.missing.as_ref().filter(|_| missing.high == 1.0).map(|place| place[axis]);
        let value = hull(present.clone().map(at).chain(absent));
        let steps = present
            .clone()
            .map(|level| (at(level) - at(middle)).abs() / level.abs_diff(middle).max(1) as f64);
        Enclosed::new(value, vec![either_way(steps.fold(0.0, f64::max)), either_way(value.width())])
    };
    let unseen = present
        .clone()
        .map(|level| f64::from(level >= lookup.levels))
        .chain((missing.high == 1.0).then_some(0.0));
    let unseen = Enclosed::new(hull(unseen), vec![either_way(1.0); 2]);
    (0..lookup.pooled.len()).map(axis).chain([unseen]).collect()
}

pub fn softmax(logits: &[Interval]) -> Vec<Enclosed> {
    let probability = |k: usize| {
        let others = logits
            .iter()
            .enumerate()
            .filter(|&(j, _)| j != k)
            .map(|(_, &logit)| (logit - logits[k]).exp());
        // A sum that overflows has only lost its lower end, which is at least 1.
        let total =
            (Interval::ONE + others.sum()).intersect(Interval { low: 1.0, high: f64::INFINITY });
        total.reciprocal().intersect(Interval { low: 0.0, high: 1.0 })
    };
    let values: Vec<Interval> = (0..logits.len()).map(probability).collect();
    let enclosed = |(k, &value): (usize, &Interval)| {
        let slope = |(j, &other): (usize, &Interval)| {
            let size = (value * if j == k { Interval::ONE - value } else { other })
                .intersect(Interval { low: 0.0, high: 0.25 });
            if j == k { size } else { Interval { low: -size.high, high: -size.low } }
        };
        Enclosed::new(value, values.iter().enumerate().map(slope).collect())
    };
    values.iter().enumerate().map(enclosed).collect()
}

fn hull(values: impl Iterator<Item = f64>) -> Interval {
    let empty = Interval { low: f64::INFINITY, high: f64::NEG_INFINITY };
    values.fold(empty, |all, x| Interval { low: all.low.min(x), high: all.high.max(x) })
}

/// From `-size` to `size`, widened to allow for two roundings in `size`.
fn either_way(size: f64) -> Interval {
    Interval::outward(-size, size, 4.0)
}
