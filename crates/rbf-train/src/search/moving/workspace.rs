//! The rows of a problem in working units.

use crate::search::problem::Problem;
use crate::{Dataset, Encoding, Error, Frame, Monitor, Samples};
use rayon::prelude::*;
use rbf_core::{Block, BlockSpec, Real};

/// The same rows in both precisions, mixed so that any chunk is a fair sample.
#[derive(Clone)]
pub struct Part {
    pub single: Frame<f32>,
    pub double: Frame<f64>,
}

#[derive(Clone)]
pub struct Workspace<'a> {
    pub problem: &'a Problem<'a>,
    /// The inputs of the table that are in use, and their units.
    pub inputs: Vec<usize>,
    pub encoding: Encoding,
    /// The training rows of each fold.
    pub folds: Vec<Part>,
}

/// How one model is trained.
pub struct TrainBudget<'a> {
    pub part: &'a Part,
    pub rows: usize,
    pub steps: usize,
    pub monitor: Monitor<'a>,
}

impl Part {
    pub fn new(encoding: &Encoding, data: &Dataset<'_>) -> Self {
        let double: Frame<f64> = encoding.frame(&data.mixed());
        let narrow = |column: &Vec<f64>| column.iter().map(|&x| x as f32).collect();
        let single = Frame {
            inputs: double.inputs.par_iter().map(narrow).collect(),
            targets: double.targets.iter().map(narrow).collect(),
            weights: double.weights.as_ref().map(narrow),
            target_weights: double.target_weights.as_ref().map(narrow),
            function: double.function,
        };
        Self { single, double }
    }

    pub fn len(&self) -> usize {
        self.double.targets[0].len()
    }
}

impl<'a> Workspace<'a> {
    pub fn new(problem: &'a Problem<'a>) -> Self {
        let (inputs, encoding) = (problem.inputs.clone(), problem.encoding.clone());
        let folds = problem
            .judge
            .folds
            .par_iter()
            .map(|fold| Part::new(&encoding, &fold.train.with_inputs(&inputs)))
            .collect();
        Self { problem, inputs, encoding, folds }
    }

    /// The same rows with only these of the inputs in use.
    pub fn keeping(&self, kept: &[usize]) -> Self {
        fn keep<V>(items: &mut Vec<V>, kept: &[usize]) {
            let mut places = 0..;
            items.retain(|_| places.next().is_some_and(|place| kept.binary_search(&place).is_ok()));
        }
        let mut narrowed = self.clone();
        keep(&mut narrowed.inputs, kept);
        keep(&mut narrowed.encoding.units.inputs, kept);
        for part in &mut narrowed.folds {
            keep(&mut part.single.inputs, kept);
            keep(&mut part.double.inputs, kept);
        }
        narrowed
    }

    pub fn train_rows(&self) -> usize {
        self.folds[0].len()
    }

    pub fn limited(&self, block: Block) -> Result<Block, Error> {
        Ok(BlockSpec { clip: Some(self.problem.limits.ranges.clone()), ..block.into_spec() }
            .check()?)
    }
}

/// Each output's residual under the loss (output minus target, for the squared error), times the root
/// of the row's weight, row by row.
pub fn errors<T: Real>(block: &Block, rows: &Samples<'_, T>) -> Result<Vec<f64>, Error> {
    let width = rows.targets.len();
    let error = |(at, y): (usize, T)| {
        -rows.function.newton_step(y, rows.targets[at % width][at / width]).to_f64()
            * rows.weights.map_or(1.0, |weights| weights[at / width].to_f64().sqrt())
    };
    Ok(rows.outputs(block)?.into_iter().enumerate().map(error).collect())
}

pub fn mean_square(values: &[f64]) -> f64 {
    values.iter().map(|x| x * x).sum::<f64>() / values.len() as f64
}
