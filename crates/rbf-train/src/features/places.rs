//! Encodes each level of a category as a short vector, its "place".
//!
//! A few levels are one-hot encoded. More are target encoded: a level's place says how its rows differ
//! from a pilot model of the other inputs, by their mean, and by their slopes where those differ too.

use crate::encoding::mean_weight;
use crate::study::{mix, pilot_outputs, row_hashes};
use crate::tuning::levels::*;
use crate::{Column, Dataset, Error, Unit};
use faer::{Mat, Side};
use rayon::prelude::*;
use rbf_core::{Input, Lookup, Matrix};

/// The rows of a category in groups: each level that has enough of them, all rare ones, and the gaps.
struct Groups {
    of_row: Vec<usize>,
    sizes: Vec<usize>,
    levels: usize,
    may_be_missing: bool,
    fewest_rows: usize,
}

impl Groups {
    fn new(data: &Dataset<'_>, at: usize, input: &Input) -> Self {
        let (values, levels) = (data.input(at), input.levels().map_or(0, <[_]>::len));
        let (fewest_rows, mut counts) = (fewest_rows(data.len()), vec![0; levels + 1]);
        values
            .iter()
            .filter(|x| !x.is_nan())
            .for_each(|&level| counts[(level as usize).min(levels)] += 1);
        let own = counts[..levels]
            .iter()
            .rposition(|&count| count >= fewest_rows)
            .map_or(1, |last| last + 1);
        let of_row: Vec<usize> = values
            .iter()
            .map(|&x| if x.is_nan() { own + 1 } else { own.min(x as usize) })
            .collect();
        let mut sizes = vec![0; own + 2];
        of_row.iter().for_each(|&group| sizes[group] += 1);
        Self { of_row, sizes, levels, may_be_missing: input.may_be_missing, fewest_rows }
    }

    fn lookup(&self, dim: usize, place: impl Fn(usize, usize) -> f64) -> Lookup {
        let (own, row) =
            (self.sizes.len() - 2, |group| (0..dim).map(|axis| place(group, axis)).collect());
        Lookup {
            levels: self.levels,
            places: Matrix::from_fn(own, dim, &place),
            pooled: row(own),
            missing: self.may_be_missing.then(|| row(own + 1)),
        }
    }

    fn used(&self) -> f64 {
        self.sizes.iter().filter(|&&size| size > 0).count() as f64
    }

    fn sums(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; self.sizes.len()];
        self.of_row.iter().zip(values).for_each(|(&group, value)| sums[group] += value);
        sums
    }
}

/// The rows that a level needs, in a table of `rows` rows, not to be pooled with the other rare ones.
pub fn fewest_rows(rows: usize) -> usize {
    (rows / TABLE_ROWS_PER_ROW).clamp(2, FEWEST_ROWS)
}

/// A one-hot encoding, or `None` if the levels are too many. The commonest level is all zeros, and rare
/// ones get the mean of the others' codes.
pub fn one_hot(data: &Dataset<'_>, at: usize, input: &Input) -> Option<Lookup> {
    let groups = Groups::new(data, at, input);
    let mut corners: Vec<usize> = (0..groups.sizes.len())
        .filter(|&group| groups.sizes[group] >= groups.fewest_rows)
        .collect();
    let most = ONE_HOT[usize::from(corners.len() as f64 > FLATTERY[0] * data.len() as f64)];
    corners.sort_by_key(|&group| std::cmp::Reverse(groups.sizes[group]));
    let total: usize = corners.iter().map(|&group| groups.sizes[group]).sum();
    let place = |group: usize, axis: usize| match corners.get(axis + 1) {
        Some(&corner) if corners.contains(&group) => f64::from(group == corner),
        Some(&corner) => groups.sizes[corner] as f64 / total as f64,
        None => 0.0,
    };
    (corners.len() <= most).then(|| groups.lookup(corners.len().max(2) - 1, place))
}

/// A category's places, and its cross-fitted columns if it needs them.
type Placed = (Lookup, Vec<Vec<f64>>);

/// The places of these categories. `numbers` has the other features.
pub fn learn(
    data: &Dataset<'_>,
    inputs: &[Input],
    categories: &[usize],
    numbers: Option<&Dataset<'_>>,
) -> Result<Vec<Placed>, Error> {
    let groups: Vec<Groups> =
        categories.par_iter().map(|&at| Groups::new(data, at, &inputs[at])).collect();
    let weights = data.weights().map_or(vec![1.0; data.len()], |weights| {
        let mean = mean_weight(data);
        weights.iter().map(|weight| weight / mean).collect()
    });
    let Pilot { mut left, mut probes } = Pilot::new(data, numbers)?;

    // Backfitting: each category's means are fitted to the residual that the other categories leave.
    let mut means = vec![vec![Vec::new(); left.len()]; groups.len()];
    for at in (0..groups.len()).cycle().take(3 * groups.len()) {
        for (left, means) in left.iter_mut().zip(&mut means[at]) {
            let of_row = &groups[at].of_row;
            left.iter_mut()
                .zip(of_row)
                .for_each(|(left, &group)| *left += means.get(group).unwrap_or(&0.0));
            *means = Dimension::new(&groups[at], left.clone(), &weights).places;
            left.iter_mut().zip(of_row).for_each(|(left, &group)| *left -= means[group]);
        }
    }
    // Categories may interact, so each one's effect is also a signal along which the others' slopes are
    // tested.
    let own_probes = probes.len();
    probes.extend(groups.iter().zip(&means).map(|(groups, means)| {
        standardized(&groups.of_row.iter().map(|&group| means[0][group]).collect::<Vec<_>>())
    }));

    let keys = fold_keys(data);
    let of_category = |(at, (groups, means)): (usize, (&Groups, &Vec<Vec<f64>>))| {
        let with_mean = |(left, means): (&Vec<f64>, &Vec<f64>)| {
            left.iter().zip(&groups.of_row).map(|(left, &group)| left + means[group]).collect()
        };
        let mut dimensions =
            directions(groups, left.iter().zip(means).map(with_mean).collect(), &weights, &[])?;
        let probes = probes
            .iter()
            .enumerate()
            .filter(|&(probe, _)| probe != own_probes + at)
            .take(MOST_SLOPES);
        let slopes =
            probes.map(|(_, probe)| probe.iter().zip(&left[0]).map(|(x, left)| x * left).collect());
        dimensions.extend(directions(groups, slopes.collect(), &weights, &dimensions)?);
        dimensions.truncate(MOST_DIMENSIONS);

        let flattery = groups.used() * dimensions.len() as f64 / data.len() as f64;
        let is_weak = dimensions[0].explained < WEAK * groups.used();
        let crossed = dimensions.iter().filter(|_| flattery > FLATTERY[usize::from(!is_weak)]);
        let columns =
            crossed.map(|dimension| dimension.cross_fitted(groups, &weights, &keys)).collect();
        Ok((groups.lookup(dimensions.len(), |group, axis| dimensions[axis].places[group]), columns))
    };
    groups.par_iter().zip(&means).enumerate().map(of_category).collect()
}

/// A number for each row that is equal for those which must not inform one another's places: the
/// copies of a row, and the rows of a group.
fn fold_keys(data: &Dataset<'_>) -> Vec<u64> {
    let mixed = |x: &f64| mix(x.to_bits());
    match data.groups() {
        Some(groups) => groups.iter().map(mixed).collect(),
        None if data.has_replicates() => (0..data.len() as u64).map(mix).collect(),
        // Unlike a numeric target, a class is often equal by chance, so only the inputs identify a copy.
        None if data.class_count().is_some() => row_hashes(data),
        None => row_hashes(data)
            .into_iter()
            .zip(data.target(0).iter().map(mixed))
            .map(|(a, b)| a ^ b)
            .collect(),
    }
}

fn standardized(values: &[f64]) -> Vec<f64> {
    Unit::warping(values).apply_all(values)
}

struct Pilot {
    /// The pilot model's standardized residual for each target.
    left: Vec<Vec<f64>>,
    /// The pilot model's first output and its inputs, standardized. Levels' slopes are taken along these.
    probes: Vec<Vec<f64>>,
}

impl Pilot {
    fn new(data: &Dataset<'_>, numbers: Option<&Dataset<'_>>) -> Result<Self, Error> {
        let whole = data.whole();
        let targets = match data.class_count() {
            Some(_) => whole.class_indicators(),
            None => (0..data.target_count()).map(|k| without_glitches(&whole.target(k))).collect(),
        };
        let names: Vec<String> =
            (0..targets.len().min(MOST_TARGETS)).map(|k| k.to_string()).collect();
        let rows = numbers.unwrap_or(data).with_other_targets(
            names.iter().zip(&targets).map(|(name, values)| Column::new(name, values)).collect(),
        )?;
        let outputs = numbers.map(|_| pilot_outputs(&rows, &rows)).transpose()?;
        let output = |k: usize| {
            (0..data.len())
                .map(|row| {
                    outputs
                        .as_ref()
                        .map(|outputs| outputs[row * names.len() + k])
                        .filter(|y| y.is_finite())
                        .unwrap_or(0.0)
                })
                .collect::<Vec<_>>()
        };
        let left = |k: usize| {
            let left: Vec<f64> =
                rows.target(k).iter().zip(output(k)).map(|(y, output)| y - output).collect();
            let left = without_glitches(&left);
            Unit::standardizing(&left, rows.weights().as_deref()).apply_all(&left)
        };
        let inputs = (0..numbers.map_or(0, Dataset::input_count).min(MOST_SLOPES))
            .map(|j| standardized(&rows.input(j)));
        Ok(Self {
            left: (0..names.len()).map(left).collect(),
            probes: numbers.map(|_| standardized(&output(0))).into_iter().chain(inputs).collect(),
        })
    }
}

/// Clamps outliers to at most one bulk's width beyond the bulk, which is from the 2% to the 98% quantile.
fn without_glitches(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.par_sort_unstable_by(f64::total_cmp);
    let [low, high] = [0.02, 0.98].map(|share| rbf_place::quantile(&sorted, share));
    values
        .iter()
        .map(|&x| if low < high { x.clamp(low - (high - low), high + (high - low)) } else { x })
        .collect()
}

/// One coordinate of the places: the mean of a score in each group, shrunk towards zero the more it may
/// be due to chance.
struct Dimension {
    scores: Vec<f64>,
    places: Vec<f64>,
    /// The weight of the prior, in rows.
    prior: f64,
    /// How much the groups' means differ, as a chi-squared statistic.
    explained: f64,
}

impl Dimension {
    fn new(groups: &Groups, scores: Vec<f64>, weights: &[f64]) -> Self {
        let (rows, weighted) = (scores.len() as f64, || {
            scores.iter().zip(weights).map(|(score, weight)| score * weight)
        });
        let (sums, totals) = (groups.sums(weighted()), groups.sums(weights.iter().copied()));
        let between: f64 =
            sums.iter().zip(&totals).map(|(sum, total)| sum * sum / total.max(1e-300)).sum();
        let all: f64 = weighted().zip(&scores).map(|(weighted, score)| weighted * score).sum();
        let explained = between / ((all - between) / (rows - groups.used()).max(1.0)).max(1e-12);
        let prior = rows / (explained - groups.used()).max(1.0);
        Self {
            places: sums.iter().zip(&totals).map(|(sum, total)| sum / (total + prior)).collect(),
            scores,
            prior,
            explained,
        }
    }

    /// The place of each row's group, from the rows of the other folds.
    fn cross_fitted(&self, groups: &Groups, weights: &[f64], keys: &[u64]) -> Vec<f64> {
        let mut sums = vec![[[0.0; 2]; FOLDS]; groups.sizes.len()];
        for (row, &group) in groups.of_row.iter().enumerate() {
            for (_, [sum, total]) in sums[group]
                .iter_mut()
                .enumerate()
                .filter(|(fold, _)| *fold != keys[row] as usize % FOLDS)
            {
                (*sum, *total) = (*sum + weights[row] * self.scores[row], *total + weights[row]);
            }
        }
        groups
            .of_row
            .iter()
            .zip(keys)
            .map(|(&group, &key)| sums[group][key as usize % FOLDS])
            .map(|[sum, total]| sum / (total + self.prior))
            .collect()
    }
}

/// The linear combinations of `scores` whose means differ most among the groups, in ways that the
/// `earlier` dimensions do not. If `earlier` is empty, at least one is returned.
fn directions(
    groups: &Groups,
    mut scores: Vec<Vec<f64>>,
    weights: &[f64],
    earlier: &[Dimension],
) -> Result<Vec<Dimension>, Error> {
    if scores.is_empty() {
        return Ok(Vec::new());
    }
    scores
        .iter_mut()
        .for_each(|score| *score = Unit::standardizing(score, Some(weights)).apply_all(score));
    let roots: Vec<f64> =
        groups.sums(weights.iter().copied()).iter().map(|total| total.sqrt().max(1e-150)).collect();
    let sums: Vec<Vec<f64>> = scores
        .iter()
        .map(|score| groups.sums(score.iter().zip(weights).map(|(score, weight)| score * weight)))
        .collect();
    // By chance alone, each entry is a standard normal variable.
    let mut deviates =
        Mat::from_fn(roots.len(), scores.len(), |group, at| sums[at][group] / roots[group]);
    for dimension in earlier {
        let along = Mat::from_fn(roots.len(), 1, |group, _| roots[group] * dimension.places[group]);
        deviates -= &along * (along.transpose() * &deviates) / along.squared_norm_l2().max(1e-300);
    }
    let eigen = (deviates.transpose() * &deviates)
        .self_adjoint_eigen(Side::Lower)
        .map_err(|_| Error::NotFinite)?;
    let chance = (MARGIN * (groups.used().sqrt() + (scores.len() as f64).sqrt())).powi(2)
        + WORTH * weights.len() as f64;
    let ranked = (0..scores.len()).rev().enumerate().take(MOST_DIMENSIONS);
    let dimension = |(_, at): (usize, usize)| {
        let mix = |row: usize| {
            scores
                .iter()
                .zip(eigen.U().col(at).iter())
                .map(|(score, share)| share * score[row])
                .sum::<f64>()
        };
        // The sign of an eigenvector is arbitrary, and a single score should keep its own.
        let sign = eigen.U().col(at).sum().signum();
        Dimension::new(groups, (0..weights.len()).map(|row| sign * mix(row)).collect(), weights)
    };
    Ok(ranked
        .filter(|&(rank, at)| eigen.S()[at] > chance || rank == 0 && earlier.is_empty())
        .map(dimension)
        .collect())
}
