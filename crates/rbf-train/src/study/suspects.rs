//! Finding glitches: rows that a small, smooth pilot model misses by far more than all the others, and
//! that their neighbours do not bear out.

use crate::tuning::suspects::*;
use crate::{Dataset, Dev, Error, Monitor, NeuronFit, TrainConfig, Unit};
use rayon::prelude::*;
use rbf_core::{LossFunction, NeuronConfig, Shape};
use rbf_place::{PlaceOptions, median, quantile};

/// The suspect rows, in rising order.
pub fn find(data: &Dataset<'_>) -> Result<Vec<usize>, Error> {
    let (inputs, targets) = (data.input_count(), data.target_count());
    if data.len() < FEWEST_ROWS {
        return Ok(Vec::new());
    }
    let far_in =
        |j: usize| far_values(&if j < inputs { data.input(j) } else { data.target(j - inputs) });
    let far: Vec<Vec<usize>> = (0..inputs + targets).into_par_iter().map(far_in).collect();
    let (far_inputs, far_targets) = (united(&far[..inputs]), united(&far[inputs..]));
    let usual = data.without(&united(&far));
    if too_many(data.len() - usual.len(), data.len()) {
        return Ok(Vec::new());
    }

    let (predicted, weights) = (pilot_outputs(data, &usual)?, data.weights());
    let mut suspects = Vec::new();
    for k in 0..targets {
        let target = data.target(k);
        let miss = |row: usize| {
            (target[row] - predicted[row * targets + k]).abs()
                * weights.as_ref().map_or(1.0, |weights| weights[row].sqrt())
        };
        let misses: Vec<f64> = (0..data.len()).map(miss).collect();
        let usual_miss = sampled_quantile(&misses, 0.75);
        let least =
            (MISS * usual_miss).max(LEAST_MISS * Unit::standardizing(&usual.target(k), None).std);
        let mut missed = beyond_gap(&misses, least, MISS_GAP);
        missed.extend(far_targets.iter().chain(&far_inputs).filter(|&&row| misses[row] > least));
        let missed = united(&[missed]);
        if missed.is_empty() {
            continue;
        }
        let neighbourhood = Neighbourhood::new(data, &usual, k, &missed);
        let is_suspect = |row: &&usize| match [&far_inputs, &far[inputs + k]]
            .map(|rows| rows.binary_search(row).is_ok())
        {
            // An extreme input with an extreme target is real, unless the target is a missing-value
            // code, or every input is extreme too, as in a row of totals.
            [true, true] => {
                is_code(target[**row])
                    || inputs > 1
                        && far[..inputs].iter().all(|rows| rows.binary_search(row).is_ok())
            }
            [true, false] => true,
            [false, _] => is_code(target[**row]) || !neighbourhood.bears_out(**row),
        };
        suspects.push(missed.par_iter().filter(is_suspect).copied().collect());
    }
    Ok(united(&suspects))
}

fn too_many(count: usize, rows: usize) -> bool {
    count > 1 && count as f64 > MOST_SHARE * rows as f64
}

fn united(lists: &[Vec<usize>]) -> Vec<usize> {
    let mut rows = lists.concat();
    rows.sort_unstable();
    rows.dedup();
    rows
}

fn sampled_quantile(values: &[f64], share: f64) -> f64 {
    let mut sample: Vec<f64> =
        rbf_place::mixed_order(values.len()).take(PILOT_ROWS).map(|row| values[row]).collect();
    sample.sort_unstable_by(f64::total_cmp);
    quantile(&sample, share)
}

/// The median of a column, and each value's distance from it.
fn about_middle(column: &[f64]) -> (f64, Vec<f64>) {
    let middle = sampled_quantile(column, 0.5);
    (middle, column.iter().map(|x| (x - middle).abs()).collect())
}

/// The rows whose value is far from all that is usual in its column.
fn far_values(column: &[f64]) -> Vec<usize> {
    let (_, distances) = about_middle(column);
    beyond_gap(&distances, FAR_GAP * sampled_quantile(&distances, 0.75), FAR_GAP)
}

/// The few rows whose size is above `least`, and `gap` times that of every other row. A heavy tail
/// thins out with no such gap.
fn beyond_gap(sizes: &[f64], least: f64, gap: f64) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..sizes.len()).filter(|&row| sizes[row] > least).collect();
    let usual = sizes
        .iter()
        .fold(least / gap, |most, &size| if size > most && size <= least { size } else { most });
    rows.sort_unstable_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));
    let next = |count: usize| rows.get(count).map_or(usual, |&row| sizes[row]);
    let is_gap = |&count: &usize| next(count) > 0.0 && sizes[rows[count - 1]] > gap * next(count);
    let counts = (1..=rows.len()).take_while(|&count| !too_many(count, sizes.len()));
    united(&[rows[..counts.filter(is_gap).last().unwrap_or(0)].to_vec()])
}

/// What loggers write where they have no reading: all nines, or the end of an integer's range.
fn is_code(value: f64) -> bool {
    let size = value.abs().trunc();
    let is_end =
        |base: f64, powers: &[i32]| powers.iter().any(|&power| size == base.powi(power) - 1.0);
    is_end(10.0, &[3, 4, 5, 6, 7, 8, 9]) || is_end(2.0, &[15, 16, 31, 32]) || value == -32768.0
}

/// The outputs for all of `data` of a model that is too small to follow single rows.
pub fn pilot_outputs(data: &Dataset<'_>, usual: &Dataset<'_>) -> Result<Vec<f64>, Error> {
    let (sample, dim) = (usual.sample(PILOT_ROWS), data.input_count());
    if sample.len() < 4 * dim || dim > MOST_PILOT_INPUTS {
        let medians: Vec<f64> =
            (0..data.target_count()).map(|k| median(&sample.target(k)).unwrap_or(0.0)).collect();
        // No pilot is fitted here, so a row with a far input gets an infinite error and counts as missed.
        let mut outputs = medians.repeat(data.len());
        for row in (0..dim).flat_map(|j| far_values(&data.input(j))) {
            outputs[row * medians.len()] = f64::INFINITY;
        }
        return Ok(outputs);
    }
    let centers = (sample.len() / (PILOT_ROWS_PER_PARAMETER * (dim + 1))).clamp(2, PILOT_CENTERS);
    let fit = NeuronFit {
        neuron: NeuronConfig { centers, dim, shape: Shape::Axes, ..NeuronConfig::default() }
            .check()?,
        place: PlaceOptions::default(),
        trainer: TrainConfig {
            steps: PILOT_STEPS.min(sample.len() / 10),
            ..TrainConfig::default()
        }
        .check()?,
        warp_inputs: false,
        loss: LossFunction::Squared,
    };
    Ok(data.predict(&fit.run(&sample, &Dev::Fraction(0.0), Monitor::default())?.0)?)
}

/// The rows near those that the pilot missed.
struct Neighbourhood<'a> {
    inputs: Vec<Vec<f32>>,
    target: std::borrow::Cow<'a, [f64]>,
    missed: &'a [usize],
    /// The median of the targets, and the distance from it at which a target is extreme.
    middle: f64,
    extreme: f64,
}

impl<'a> Neighbourhood<'a> {
    fn new(data: &Dataset<'a>, usual: &Dataset<'_>, target: usize, missed: &'a [usize]) -> Self {
        let input = |j| Unit::standardizing(&usual.input(j), None).apply_all(&data.input(j));
        let target = data.target(target);
        let (middle, distances) = about_middle(&target);
        let extreme = EXTREME * sampled_quantile(&distances, 0.75);
        Self {
            inputs: (0..data.input_count()).map(input).collect(),
            target,
            missed,
            middle,
            extreme,
        }
    }

    /// Whether the nearest rows have like targets, are missed alike, or rise towards it as a peak's flank does.
    fn bears_out(&self, row: usize) -> bool {
        // Where very many rows are missed, each is compared with a part of the table, in bounded time.
        let stride =
            (self.missed.len() * self.target.len() * self.inputs.len()).div_ceil(NEIGHBOUR_WORK);
        let distance = |other: usize| {
            self.inputs.iter().map(|input| (input[other] - input[row]).powi(2)).sum::<f32>()
        };
        let own = self.target[row];
        let others = (0..self.target.len()).step_by(stride).map(|other| (distance(other), other));
        let mut others: Vec<_> = others
            .filter(|&(distance, other)| distance > 0.0 || self.target[other] != own)
            .collect();
        let (count, nearer) =
            (NEIGHBOURS.min(others.len()), |a: &(f32, usize), b: &(f32, usize)| {
                a.0.total_cmp(&b.0)
            });
        if count == 0 {
            return true;
        }
        others.select_nth_unstable_by(count - 1, nearer);
        others[..count].sort_unstable_by(nearer);
        let (missed, fitted): (Vec<usize>, Vec<usize>) = others[..count]
            .iter()
            .map(|other| other.1)
            .partition(|other| self.missed.binary_search(other).is_ok());
        let values: Vec<f64> = fitted.iter().map(|&other| self.target[other]).collect();
        let [low, high] = rbf_place::ColumnStatistics::range_of(&values);
        let is_flank = |y: &f64| (y - self.middle) * (own - self.middle).signum() > self.extreme;
        missed.len() >= FELLOWS
            || (own - (low + high) / 2.0).abs() <= high - low
            || values.first().is_some_and(is_flank)
    }
}
