//! The box of inputs that a proof is about.

use crate::Interval;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::{Error, Network};

pub struct Region<'a> {
    network: &'a Network,
    /// A side for each input, and then one for each of `gaps`, which is 1 where that is missing.
    pub sides: Vec<Interval>,
    /// The inputs that may be missing.
    pub gaps: Vec<usize>,
}

impl<'a> Region<'a> {
    pub fn new(network: &'a Network, region: &[[f64; 2]]) -> Result<Self, Error> {
        Error::require_size("ranges, one per input", network.inputs.len(), region.len())?;
        for &[low, high] in region {
            let sound = low <= high && -1e30 <= low && high <= 1e30;
            Error::require(
                sound,
                "range",
                "from low to high, within 1e30",
                format_args!("{low}:{high}"),
            )?;
        }
        let mut sides: Vec<Interval> =
            region.iter().map(|&[low, high]| Interval { low, high }).collect();
        let mut gaps = Vec::new();
        for (j, (input, whole)) in network.inputs.iter().zip(network.input_ranges()).enumerate() {
            let is_whole = region[j] == whole;
            if let Some(levels) = input.levels() {
                let are_levels = region[j]
                    .iter()
                    .all(|end| end.fract() == 0.0 && (0.0..=levels.len() as f64).contains(end));
                Error::require(
                    are_levels,
                    "range",
                    "between the numbers of two levels, for a category",
                    format_args!("{:?}", region[j]),
                )?;
                // The number past the last stands for every unseen level.
                sides[j].high += f64::from(is_whole);
            }
            if input.may_be_missing {
                gaps.push(j);
                sides.push(Interval { low: 0.0, high: f64::from(is_whole) });
            }
        }
        Ok(Self { network, sides, gaps })
    }

    /// Whether a side takes only whole numbers.
    fn is_discrete(&self, side: usize) -> bool {
        self.network.inputs.get(side).is_none_or(|input| input.levels().is_some())
    }

    pub fn middle(&self, region: &[Interval]) -> Vec<f64> {
        region
            .iter()
            .enumerate()
            .map(|(j, x)| if self.is_discrete(j) { x.middle().floor() } else { x.middle() })
            .collect()
    }

    /// The row of inputs that a point of the box stands for.
    pub fn row(&self, point: &[f64]) -> Vec<f64> {
        let (row, missing) = point.split_at(self.network.inputs.len());
        let mut row = row.to_vec();
        self.gaps
            .iter()
            .zip(missing)
            .filter(|gap| *gap.1 == 1.0)
            .for_each(|(&input, _)| row[input] = f64::NAN);
        row
    }

    /// The nearest value that a side has.
    pub fn within(&self, side: usize, x: f64) -> f64 {
        let x = x.clamp(self.sides[side].low, self.sides[side].high);
        if self.is_discrete(side) { x.round() } else { x }
    }

    /// The side of a box to split: that with the greatest positive `weight` among those that can be
    /// split, if any. Where weights overflow they say nothing, and the relatively widest side is split.
    pub fn cut(&self, part: &[Interval], weight: impl Fn(usize) -> f64) -> Option<usize> {
        let middle = self.middle(part);
        let is_divisible = |&j: &usize| {
            (part[j].low < middle[j] || self.is_discrete(j)) && middle[j] < part[j].high
        };
        let weighed = |j: usize| match weight(j) {
            weight if weight < 1e290 => (j, weight),
            _ => (j, 1e300 * (part[j].width() / self.sides[j].width())),
        };
        let weights = (0..part.len()).filter(is_divisible).map(weighed).filter(|side| side.1 > 0.0);
        weights.max_by(|a, b| a.1.total_cmp(&b.1)).map(|side| side.0)
    }

    pub fn halves(&self, part: &[Interval], cut: usize) -> [Vec<Interval>; 2] {
        let (middle, mut halves) = (self.middle(part)[cut], [part.to_vec(), part.to_vec()]);
        (halves[0][cut].high, halves[1][cut].low) =
            (middle, middle + f64::from(self.is_discrete(cut)));
        halves
    }

    /// Points spread over the box, and the centres that lie in it.
    pub fn probes(&self) -> Vec<Vec<f64>> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut point = || -> Vec<f64> {
            // Some land on a face, where extremes often lie.
            let coordinate = |(j, x): (usize, &Interval)| {
                self.within(j, x.low + x.width() * random.random_range(-0.2..1.2))
            };
            self.sides.iter().enumerate().map(coordinate).collect()
        };
        let mut probes: Vec<_> = (0..512).map(|_| point()).collect();
        for node in &self.network.nodes {
            for i in 0..node.operation.center_count().min(512) {
                let mut probe = point();
                self.network.move_to_center(node, i, &mut probe);
                probes.push(probe.iter().enumerate().map(|(j, &x)| self.within(j, x)).collect());
            }
        }
        probes
    }
}
