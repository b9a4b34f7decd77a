//! Choosing a model's kind, size and ridge from the training rows alone.
//!
//! Each learner turns one [`Problem`] into [`Trial`]s, which are judged on the same folds. One
//! measure then chooses among them, and the winner is fitted to all rows.

mod choice;
mod classes;
mod config;
mod constrained;
mod curves;
mod exact;
mod kriging;
mod linear;
mod moving;
mod ordered;
mod problem;
mod report;
mod screening;

pub use config::{Effort, Heuristic, Search, SearchConfig};
pub use report::{Attempt, Learner, SearchReport};

use crate::intervals::{self, Calibrated};
use crate::model::Model;
use crate::tuning::choice::{FEWEST_ROWS, MOST_CELLS, MOST_ROWS, MOST_SEPARATE_TARGETS};
use crate::{Constraints, Dataset, Dev, Error, HeldOut, Monitor, Study};
use constrained::Kept;
use problem::{Problem, Trial};
use rayon::prelude::*;
use rbf_core::{LossFunction, Network};

/// A learner. It may build on the trials of earlier stages.
type Learn = for<'a> fn(&'a Problem<'a>, &[Trial<'a>]) -> Result<Vec<Trial<'a>>, Error>;

/// The learners of one stage run side by side.
const STAGES: [&[Learn]; 3] = [
    &[linear::trials, kriging::trials, moving::trials],
    &[curves::trials, kriging::on_sample],
    &[choice::averages],
];

const STAGES_FOR_CLASSES: [&[Learn]; 3] = [
    &[classes::linear, classes::curves, classes::neurons],
    &[choice::averages],
    &[choice::averages],
];

/// The model of some targets, and how it was found.
struct Found {
    model: Model,
    attempts: Vec<Attempt>,
    chosen: Attempt,
    held_out: HeldOut,
    intervals: Vec<Calibrated>,
    /// The number of boxes in the proof for each input that must rise or fall.
    boxes: Vec<usize>,
}

impl Search {
    /// Finds the best small model for `data`.
    ///
    /// With `dev` given, those rows judge the attempts and are never fitted. With `None`, the
    /// search holds rows out by the plan that the table calls for.
    pub fn run<'a>(
        &self,
        data: &Dataset<'_>,
        dev: Option<&Dev<'_>>,
        monitor: impl Into<Monitor<'a>>,
    ) -> Result<(Network, SearchReport), Error> {
        self.run_under(&Constraints::default(), data, dev, monitor)
    }

    /// Like `run`, but under constraints. The model is proven to keep them, and records that it is.
    pub fn run_under<'a>(
        &self,
        constraints: &Constraints,
        data: &Dataset<'_>,
        dev: Option<&Dev<'_>>,
        monitor: impl Into<Monitor<'a>>,
    ) -> Result<(Network, SearchReport), Error> {
        let (config, monitor) = (&self.config, monitor.into());
        constraints.check(data)?;
        let search = &mut if data.class_count().is_some() { self.for_classes()? } else { *self };
        if let Some(neuron) = config.neuron.filter(|_| data.class_count().is_none()) {
            return exact::search(
                (self, constraints),
                neuron,
                &Study::new(data, config.validation, usize::MAX)?,
                dev,
                monitor,
            );
        }
        let study = Study::new(
            data,
            config.validation,
            MOST_ROWS.min(MOST_CELLS / data.input_count()).max(FEWEST_ROWS),
        )?;
        let has_dev =
            dev.map(|dev| study.split(dev)).transpose()?.is_some_and(|split| split.dev.is_some());
        let judge = study.judge(dev.filter(|_| has_dev), LossFunction::Squared)?;

        // Targets get separate models where possible: one that is pure noise would spoil shared bumps.
        let targets: Vec<usize> = (0..data.target_count()).collect();
        let is_shared = targets.len() > MOST_SEPARATE_TARGETS
            || config.centers.is_some()
            || config.max_parameters.is_some();
        // Monotonicity is repaired one output at a time, so each then gets a model and a share of the budget.
        let is_shared = is_shared && !constraints.has_directions();
        if let Some(most) = search.config.max_parameters.as_mut().filter(|_| !is_shared) {
            let reserved = config.reserved_parameters.min(*most);
            *most = reserved + (*most - reserved) / targets.len();
        }
        let search = &*search;
        let parts: Vec<&[usize]> =
            targets.chunks(if is_shared { targets.len() } else { 1 }).collect();
        let find = |(at, targets): (usize, &&[usize])| {
            let progress = |share: f64| {
                monitor.progress.map_or((), |tell| tell((at as f64 + share) / parts.len() as f64))
            };
            let monitor = Monitor { progress: Some(&progress), ..monitor };
            find(
                &study,
                targets,
                &Problem::new(
                    (search, constraints),
                    &study,
                    judge.of_targets(targets),
                    targets,
                    !has_dev,
                    monitor,
                )?,
            )
        };
        let found = parts.iter().enumerate().map(find).collect::<Result<Vec<_>, _>>()?;

        let (model, outputs) =
            Model::joined(found.iter().map(|found| found.model.clone()).collect());
        let mut spec = study.rows().network(model.nodes);
        spec.outputs.iter_mut().zip(outputs).for_each(|(output, signal)| output.signal = signal);
        let of_all = |part: fn(&HeldOut) -> &Vec<f64>| {
            found.iter().flat_map(|found| part(&found.held_out)).copied().collect()
        };
        let held_out = HeldOut {
            rmse: of_all(|held| &held.rmse),
            spread: of_all(|held| &held.spread),
            linear_rmse: of_all(|held| &held.linear_rmse),
            ..found[0].held_out
        };
        let report = SearchReport {
            study: study.report.clone(),
            attempts: found.iter().flat_map(|found| found.attempts.clone()).collect(),
            chosen: found.iter().map(|found| found.chosen.clone()).collect(),
            held_out: Some(held_out),
            placement: model.placement,
            movement: model.movement,
            outcome: None,
        };
        // With two classes, the constraints apply to the second class's probability.
        for (k, output) in (0..targets.len()).zip(usize::from(spec.classes.is_some())..) {
            spec.guarantees
                .extend(constraints.guarantees(output, &found[k.min(found.len() - 1)].boxes));
        }
        let calibrated = found.into_iter().flat_map(|found| found.intervals).collect();
        Ok((intervals::attach(spec, calibrated, &study)?, report))
    }
}

fn find<'a>(
    study: &Study<'_>,
    targets: &[usize],
    problem: &'a Problem<'a>,
) -> Result<Found, Error> {
    let (mut trials, judge) = (Vec::<Trial<'a>>::new(), &problem.judge);
    let has_classes = problem.all.class_count().is_some();
    for stage in if has_classes { STAGES_FOR_CLASSES } else { STAGES } {
        let found =
            stage.par_iter().map(|learn| learn(problem, &trials)).collect::<Result<Vec<_>, _>>()?;
        trials.extend(found.into_iter().flatten());
        problem.monitor.silent().advance(1.0)?;
    }
    let planes = trials
        .iter()
        .filter(|trial| trial.attempt.learner == Learner::Linear)
        .map(|trial| &trial.errors);
    let baseline = match planes.min_by(|a, b| a.mean_square.total_cmp(&b.mean_square)) {
        Some(errors) => errors.clone(),
        None => judge.baseline()?,
    };
    let Some(choice) = choice::choose(problem, &trials) else {
        return Err(problem.search.too_tight(problem.least_parameters()));
    };
    let mut attempts: Vec<Attempt> = trials.iter().map(|trial| trial.attempt.clone()).collect();
    let Kept { trial, boxes, luck } = match problem.constraints.has_directions() {
        true => constrained::choose(problem, &trials, choice.trial, &mut attempts)?,
        false => Kept { trial: choice.trial.clone(), boxes: Vec::new(), luck: 1.0 },
    };
    let (model, luck) = ((trial.finish)()?, luck.max(choice.luck));
    let model = if has_classes { model.softmax()? } else { model };
    let network = model.network()?;
    let errors = match problem.refits {
        true => judge.scaled(&trial.errors, luck),
        // The user can score the model on the same rows, and should find the same error.
        false if has_classes => trial.errors.clone(),
        false => judge.errors(std::slice::from_ref(&network))?,
    };
    let (held_out, mut intervals) =
        (judge.held_out(&errors, &baseline, problem.refits), Vec::new());
    if !has_classes {
        let networks =
            if problem.refits { Model::networks(&trial.models)? } else { vec![network.clone()] };
        let misses = study.misses(judge, &networks, targets, |_| true)?;
        // The folds' errors include neither the selection bias nor the cost of thinning, so intervals
        // are widened for both.
        let unseen = judge.errors(&networks)?.mean_square;
        let flattery =
            if problem.refits { (errors.mean_square / unseen).max(1.0).sqrt() } else { luck };
        intervals = misses.calibrate(&|input| network.reads(input), flattery.min(1e3))?;
    }
    let chosen = Attempt {
        centers: model.center_count(),
        parameters: model.parameter_count(),
        ..trial.attempt
    };
    Ok(Found { model, attempts, chosen, held_out, intervals, boxes })
}
