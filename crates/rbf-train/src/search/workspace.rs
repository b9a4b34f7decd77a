//! The rows of a search in working units, split into folds.

use super::errors::{errors, mean_square};
use crate::dataset::DEV_SHARE;
use crate::{Dataset, Error, Frame, Unit, Units};
use rayon::prelude::*;
use rbf_core::{Block, BlockSpec};
use rbf_place::ColumnStatistics;

/// A smaller table is cross-validated: one dev split of it would be mostly luck.
const SMALL: usize = 2000;
const FOLDS: usize = 5;
const MOST_DEV_ROWS: usize = 30_000;
/// The search works on a sample of at most this many rows, and this many cells.
const MOST_ROWS: usize = 300_000;
const MOST_CELLS: usize = 8_000_000;
/// If this share of the targets is at an end of their range, that end is a real limit.
const SATURATED: f64 = 0.02;

/// The same rows in both precisions, mixed so that any stretch is a fair sample.
#[derive(Clone)]
pub struct Part {
    pub single: Frame<f32>,
    pub double: Frame<f64>,
}

#[derive(Clone)]
pub struct Fold {
    pub train: Part,
    pub dev: Frame<f64>,
}

#[derive(Clone)]
pub struct Workspace {
    /// The inputs of the data set that are in use.
    pub inputs: Vec<usize>,
    pub units: Units,
    pub folds: Vec<Fold>,
    /// The training rows and the dev rows together, if the model is to be refitted on both.
    pub all: Option<Part>,
    /// What each output is kept within.
    pub limits: Vec<[f64; 2]>,
    /// Whether rows lie on a limit, so that a fit may pass it at no cost.
    pub saturated: bool,
}

impl Part {
    fn new(units: &Units, data: &Dataset<'_>) -> Self {
        let double: Frame<f64> = units.frame(&data.mixed());
        let narrow = |column: &Vec<f64>| column.iter().map(|&x| x as f32).collect();
        let single = Frame {
            inputs: double.inputs.par_iter().map(narrow).collect(),
            targets: double.targets.iter().map(narrow).collect(),
            weights: double.weights.as_ref().map(narrow),
        };
        Self { single, double }
    }

    pub fn len(&self) -> usize {
        self.double.targets[0].len()
    }
}

impl Workspace {
    /// From the rows that may be fitted, and the dev rows if the user has `given` any.
    pub fn new(rest: &Dataset<'_>, given: Option<&Dataset<'_>>) -> Self {
        let rows = rest.sample(MOST_ROWS.min(MOST_CELLS / rest.input_count()).max(SMALL));
        let units = Units::taming(&rows);
        let splits = match given {
            Some(dev) => vec![(rows.clone(), dev.sample(10 * MOST_DEV_ROWS))],
            None if rows.len() >= SMALL => {
                vec![rows.set_aside(((DEV_SHARE * rows.len() as f64) as usize).min(MOST_DEV_ROWS))]
            }
            None => rows.folds(FOLDS.min(rows.len())),
        };
        let folds = splits
            .par_iter()
            .map(|(train, dev)| Fold { train: Part::new(&units, train), dev: units.frame(dev) })
            .collect();

        let mut saturated = false;
        let limit = |(k, unit): (usize, &Unit)| {
            let (target, [low, high]) =
                (rows.target(k), ColumnStatistics::range_of(&rest.target(k)));
            // Elsewhere a limit only stops a wild answer, a whole range beyond the data.
            [(low, low - high), (high, high - low)].map(|(end, beyond)| {
                let on_end = target.iter().filter(|&&y| y == end).count();
                let is_limit = on_end >= 10
                    && on_end as f64 >= SATURATED * target.len() as f64
                    && on_end > 2 * second_nearest_count(&target, end);
                saturated |= is_limit;
                unit.apply(if is_limit { end } else { end + beyond })
            })
        };
        let limits = units.targets.iter().enumerate().map(limit).collect();
        let all = given.is_none().then(|| Part::new(&units, &rows));
        let whole = Self {
            inputs: (0..rest.input_count()).collect(),
            units,
            folds,
            all,
            limits,
            saturated,
        };
        let distinct = whole.distinct_inputs();
        whole.keeping(&distinct)
    }

    /// The inputs that are neither constant nor a copy of an earlier one, and at least one.
    fn distinct_inputs(&self) -> Vec<usize> {
        let columns = &self.all.as_ref().unwrap_or(&self.folds[0].train).single.inputs;
        let is_new = |&j: &usize| {
            let column = &columns[j];
            column.iter().any(|x| x.abs() > 0.1)
                && column.iter().any(|&x| x != column[0])
                && !columns[..j].contains(column)
        };
        let kept: Vec<usize> = (0..columns.len()).into_par_iter().filter(is_new).collect();
        if kept.is_empty() { vec![0] } else { kept }
    }

    /// The same rows with only these of the inputs in use.
    pub fn keeping(mut self, kept: &[usize]) -> Self {
        fn keep<V>(items: &mut Vec<V>, kept: &[usize]) {
            let mut places = 0..;
            items.retain(|_| places.next().is_some_and(|place| kept.binary_search(&place).is_ok()));
        }
        keep(&mut self.inputs, kept);
        keep(&mut self.units.inputs, kept);
        self.folds.iter_mut().for_each(|fold| keep(&mut fold.dev.inputs, kept));
        for part in self.folds.iter_mut().map(|fold| &mut fold.train).chain(&mut self.all) {
            keep(&mut part.single.inputs, kept);
            keep(&mut part.double.inputs, kept);
        }
        self
    }

    pub fn outputs(&self) -> usize {
        self.limits.len()
    }

    pub fn train_rows(&self) -> usize {
        self.folds[0].train.len()
    }

    /// Whether it has as few training rows as a table that is cross-validated.
    pub fn is_small(&self) -> bool {
        (self.train_rows() as f64) < (1.0 - DEV_SHARE) * SMALL as f64
    }

    /// The numbers that warps and limits add to a block.
    pub fn extra_parameters(&self) -> usize {
        2 * (self.units.inputs.iter().filter(|unit| unit.warp.is_some()).count() + self.outputs())
    }

    pub fn limited(&self, block: Block) -> Result<Block, Error> {
        Ok(BlockSpec { clip: Some(self.limits.clone()), ..block.into_spec() }.check()?)
    }

    /// The weighted errors of one block per fold on that fold's dev rows, row by row.
    pub fn dev_errors(&self, blocks: &[Block]) -> Result<Vec<f64>, Error> {
        let of_fold = |(fold, block): (&Fold, &Block)| {
            errors(&self.limited(block.clone())?, &fold.dev.samples())
        };
        Ok(self.folds.iter().zip(blocks).map(of_fold).collect::<Result<Vec<_>, _>>()?.concat())
    }

    /// Each target's RMSE in its own units.
    pub fn rmse(&self, errors: &[f64]) -> Vec<f64> {
        let of_target = |(k, unit): (usize, &Unit)| {
            unit.std * mean_square(errors.iter().skip(k).step_by(self.outputs())).sqrt()
        };
        self.units.targets.iter().enumerate().map(of_target).collect()
    }
}

/// How many values equal the nearest one that is not `end`. A limit holds far more than that;
/// the last level of a coarse scale does not.
fn second_nearest_count(values: &[f64], end: f64) -> usize {
    let next = values
        .iter()
        .filter(|&&y| y != end)
        .min_by(|a, b| (*a - end).abs().total_cmp(&(*b - end).abs()));
    next.map_or(0, |next| values.iter().filter(|&y| y == next).count())
}
