//! Wide neurons for classes, trained by Adam on small batches and stopped early.

use crate::logistic::{self, logit_count, prior_logits};
use crate::model::Model;
use crate::search::problem::{Problem, Trial};
use crate::search::{Learner, moving};
use crate::tuning::wide::*;
use crate::{Adam, AdamPlan, Dataset, Error, Frame};
use rayon::prelude::*;
use rbf_core::{Neuron, NeuronConfig, Shape};
use rbf_place::{KMeansMode, PlaceOptions, place};
use std::ops::Range;

pub fn neurons<'a>(problem: &'a Problem<'a>, _: &[Trial<'a>]) -> Result<Vec<Trial<'a>>, Error> {
    let trials = kinds(problem)
        .into_par_iter()
        .map(|kind| checkpoints(problem, kind))
        .collect::<Result<Vec<_>, _>>()?;
    Ok(trials.concat())
}

/// The kinds of neuron that the options allow, each as wide as the rows support.
fn kinds(problem: &Problem<'_>) -> Vec<NeuronConfig> {
    let (config, dim, rows) =
        (&problem.search.config, problem.inputs.len(), problem.judge.folds[0].train.len());
    let logits = logit_count(&problem.all);
    let wanted =
        (rows as f64 * logits as f64 * (INPUTS / dim as f64).min(1.0) * config.effort.factor())
            .sqrt() as usize;
    let wanted = config.centers.unwrap_or(wanted.min(MOST_CENTERS).min(rows / 2).max(2));
    let mut kinds = Vec::new();
    for (shape, normalize) in [(Shape::Rotated, false), (Shape::Axes, false), (Shape::Axes, true)] {
        let shape = config.shape.unwrap_or(if (2..=MOST_INPUTS_TO_ROTATE).contains(&dim) {
            shape
        } else {
            Shape::Axes
        });
        let normalize = config.normalize.unwrap_or(normalize);
        let free = NeuronConfig {
            width: WIDTHS[usize::from(normalize)],
            ..moving::kind(shape, normalize, dim)
        };
        let kind = |centers| NeuronConfig {
            centers,
            dim,
            shape,
            normalize,
            ..config.neuron.unwrap_or(free)
        };
        let affordable = (2..=wanted)
            .rev()
            .map(kind)
            .find(|kind| problem.search.allows(moving::size(kind, &problem.encoding.units)));
        kinds.extend(affordable.filter(|kind| !kinds.contains(kind)));
    }
    kinds
}

/// A trial for each stage of one training, until the held-out loss has stopped falling.
fn checkpoints<'a>(problem: &'a Problem<'a>, kind: NeuronConfig) -> Result<Vec<Trial<'a>>, Error> {
    let (config, rows) = (&problem.search.config, problem.judge.folds[0].train.len());
    let steps = config.steps.unwrap_or(
        ((STEPS[0] * (rows as f64).sqrt()).min(STEPS[1]) * config.effort.factor().sqrt()) as usize,
    );
    let start = |rows: &Dataset<'_>| {
        let frame = frame(problem, rows);
        let (neuron, parameters) = placed(problem, kind, &frame, prior_logits(rows))?;
        Ok(Run::new(neuron, &parameters, frame, steps, 0.0..1.0))
    };
    let mut runs = problem
        .judge
        .folds
        .par_iter()
        .map(|fold| start(&fold.train))
        .collect::<Result<Vec<_>, Error>>()?;
    let learner = Learner::Neuron { shape: kind.shape, normalize: kind.normalize, minibatch: true };
    let mut trials = Vec::<Trial<'a>>::new();
    for share in CHECKPOINTS {
        let taken = (share * steps as f64).ceil() as usize;
        let models = runs
            .par_iter_mut()
            .map(|run| run.advance_to(problem, taken))
            .collect::<Result<Vec<_>, _>>()?;
        let (neuron, parameters, judged) =
            (runs[0].neuron.clone(), runs[0].adam.mean().to_vec(), models[0].clone());
        let finish = move || match problem.refits {
            true => {
                let more = (REFIT * taken as f64) as usize + 1;
                Run::new(
                    neuron.clone(),
                    &parameters,
                    frame(problem, &problem.all),
                    more,
                    share..share,
                )
                .advance_to(problem, more)
            }
            false => Ok(judged.clone()),
        };
        trials.push(problem.trial(learner, models, finish)?);
        problem.monitor.advance(share)?;
        if matches!(&trials[..], [.., before, last] if last.errors.mean_square > WORSE * before.errors.mean_square)
        {
            break;
        }
    }
    Ok(trials)
}

fn frame(problem: &Problem<'_>, rows: &Dataset<'_>) -> Frame<f32> {
    problem.encoding.frame(&rows.mixed().with_inputs(&problem.inputs))
}

/// A neuron at its start, where it answers with these logits everywhere.
fn placed(
    problem: &Problem<'_>,
    kind: NeuronConfig,
    frame: &Frame<f32>,
    logits: Vec<f64>,
) -> Result<(Neuron, Vec<f64>), Error> {
    let (kind, rows) = (kind.check()?, frame.samples().rows(0..(20 * kind.centers).max(2048)));
    let options = PlaceOptions { mode: KMeansMode::Sample, ..problem.search.config.place };
    let neuron = Neuron::new(kind, place(&rows.inputs, &kind, 1.0, &options)?.start, logits.len())?;
    let mut parameters = vec![0.0; neuron.parameter_count()];
    for (weights, logit) in
        parameters[neuron.layout().weights.clone()].chunks_mut(kind.design_len()).zip(logits)
    {
        let constants =
            if kind.normalize { 0..kind.centers } else { weights.len() - 1..weights.len() };
        weights[constants].fill(logit);
    }
    Ok((neuron, parameters))
}

struct Run {
    neuron: Neuron,
    frame: Frame<f32>,
    adam: Adam,
}

impl Run {
    fn new(
        neuron: Neuron,
        start: &[f64],
        frame: Frame<f32>,
        steps: usize,
        schedule: Range<f64>,
    ) -> Self {
        let rows = frame.targets[0].len();
        let plan = AdamPlan { steps, schedule, rows, chunks: 1, seed: steps as u64 };
        Self { adam: Adam::of_neuron(&neuron, start, RATES, plan), neuron, frame }
    }

    /// Trains until `steps` steps are taken in all, and returns the model of the averaged parameters.
    fn advance_to(&mut self, problem: &Problem<'_>, steps: usize) -> Result<Model, Error> {
        let Self { neuron, frame, adam } = self;
        let gradient = |x: &[f64], batch: &[Range<usize>]| {
            let sums = logistic::gradient(&neuron.bake(x)?, frame, batch[0].clone())?;
            Ok(neuron
                .pull_back(x, &sums)?
                .into_iter()
                .map(|sum| sum / batch[0].len() as f64)
                .collect())
        };
        adam.run_until(steps, gradient, problem.monitor.silent())?;
        let block = problem.encoding.units.restore(neuron.bake(adam.mean())?)?;
        Model::of(neuron.options().short_name(), block, &problem.inputs, problem.all.input_count())
    }
}
