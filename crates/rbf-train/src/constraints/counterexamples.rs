//! Looking for the points at which a model's slope is worst. That is far quicker than a proof.

use super::leaves::Leaves;
use crate::tuning::constraints::*;
use crate::{Dataset, Error, Unit};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use rbf_place::ColumnStatistics;

/// A point in the box of the inputs' ranges, with each coordinate from 0 to 1.
pub type Point = Vec<f64>;

impl Leaves {
    /// A random point of the box. With an `overhang`, some land on a face, where slopes are often worst.
    pub fn random_point(&self, random: &mut Xoshiro256PlusPlus, overhang: f64) -> Point {
        let coordinate = |_| random.random_range(-overhang..1.0 + overhang).clamp(0.0, 1.0);
        self.units.iter().map(coordinate).collect()
    }

    /// The points as a column for each input, in the data's units.
    pub fn columns(&self, points: &[Point]) -> Vec<Vec<f64>> {
        (0..self.units.len())
            .map(|j| points.iter().map(|point| self.value(j, point[j])).collect())
            .collect()
    }

    fn value(&self, input: usize, share: f64) -> f64 {
        let [low, high] = self.region[input];
        self.units[input].map_or(low, |unit| unit.invert(share).clamp(low, high))
    }

    /// The derivative of an input over its coordinate in the box, where the input's value is `x`.
    pub fn stretch(&self, input: usize, x: f64) -> f64 {
        self.units[input]
            .map_or(0.0, |unit| unit.std * unit.warp.map_or(1.0, |warp| warp.stretch(x)))
    }

    /// `sign` times the slope of the blocks' sum along one coordinate, at each point.
    fn slopes(&self, (input, sign): (usize, f64), points: &[Point]) -> Result<Vec<f64>, Error> {
        let columns = self.columns(points);
        let slopes = self.slopes_along(input, &columns)?.into_iter().zip(&columns[input]);
        Ok(slopes.map(|(slope, &x)| sign * slope * self.stretch(input, x)).collect())
    }

    /// The same model with its input limits drawn in towards the rows on each side where its slopes get
    /// worse beyond them. No row supports the model there, and the truth may well turn back. A slope
    /// that is wrong by less than `harmless` is cheaper to mend than to cut off.
    pub fn narrowed(
        &self,
        data: &Dataset<'_>,
        directions: &[(usize, f64)],
        harmless: f64,
    ) -> Result<Self, Error> {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        let points: Vec<Point> = (0..STARTS / 2).map(|_| self.random_point(random, 0.3)).collect();
        let worst = |shares: &[[f64; 2]]| {
            let within = |point: &Point| {
                point.iter().zip(shares).map(|(x, [low, high])| low + x * (high - low)).collect()
            };
            let points: Vec<Point> = points.iter().map(within).collect();
            let least =
                |&direction| Ok(self.slopes(direction, &points)?.into_iter().fold(0.0, f64::min));
            directions.iter().map(least).collect::<Result<Vec<f64>, Error>>()
        };
        let mut region: Vec<[f64; 2]> =
            (0..self.units.len()).map(|j| ColumnStatistics::range_of(&data.input(j))).collect();
        let share = |(range, unit): (&[f64; 2], &Option<Unit>)| {
            range.map(|end| unit.map_or(0.0, |unit| unit.apply(end)))
        };
        let mut shares: Vec<[f64; 2]> = region.iter().zip(&self.units).map(share).collect();
        let inside = worst(&shares)?;
        for (j, side) in
            (0..shares.len()).filter(|&j| self.units[j].is_some()).flat_map(|j| [(j, 0), (j, 1)])
        {
            let fitted = shares[j][side];
            for kept in MARGINS_KEPT {
                shares[j][side] = fitted + kept * (side as f64 - fitted);
                if kept == 0.0
                    || worst(&shares)?
                        .iter()
                        .zip(&inside)
                        .all(|(own, inside)| *own >= WORSE_SLOPE * inside - harmless)
                {
                    region[j][side] =
                        [f64::min, f64::max][side](region[j][side], self.value(j, shares[j][side]));
                    break;
                }
            }
        }
        self.clone().within(region)
    }

    /// Distinct points at which `sign` times the slope along `input` is below `least`.
    pub fn counterexamples(
        &self,
        (input, sign): (usize, f64),
        least: f64,
        mut starts: Vec<Point>,
        random: &mut Xoshiro256PlusPlus,
    ) -> Result<Vec<Point>, Error> {
        let measured = |points: Vec<Point>| {
            Ok::<Vec<(f64, Point)>, Error>(
                self.slopes((input, sign), &points)?.into_iter().zip(points).collect(),
            )
        };
        starts.extend((0..STARTS).map(|_| self.random_point(random, 0.3)));
        let mut worst = measured(starts)?;
        worst.sort_by(|a, b| a.0.total_cmp(&b.0));
        // Take every second one of the worst points, as the very worst may all lie in one dip.
        let mut worst: Vec<_> = worst.into_iter().step_by(2).take(DESCENTS).collect();
        for round in 0..DESCENT_ROUNDS {
            let reach = 0.4 * 0.7f64.powi(round);
            let mut near = |point: &Point| -> Point {
                point
                    .iter()
                    .map(|x| {
                        (x + reach * random.random_range(-1.0f64..1.0).powi(3)).clamp(0.0, 1.0)
                    })
                    .collect()
            };
            let tries = worst.iter().flat_map(|own| [&own.1; TRIES]).map(&mut near).collect();
            for (at, tried) in measured(tries)?.into_iter().enumerate() {
                if tried.0 < worst[at / TRIES].0 {
                    worst[at / TRIES] = tried;
                }
            }
        }
        worst.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut found: Vec<(f64, Point)> = Vec::new();
        for (slope, point) in worst.into_iter().filter(|own| own.0 < least) {
            if found.last().is_none_or(|last| slope - last.0 > 1e-3 * (least - last.0)) {
                found.push((slope, point));
            }
        }
        Ok(found.into_iter().map(|own| own.1).collect())
    }
}
