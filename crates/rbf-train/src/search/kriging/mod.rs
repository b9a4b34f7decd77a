//! The learner for small tables: a Gaussian process, whose mean is a sum of bumps on its rows.
//!
//! Widths, heights, the noise and any logarithms are those that make the rows likeliest, so exact
//! data is interpolated and noisy data is smoothed. The bumps that add nothing are then dropped.

mod atoms;
mod covariance;
mod likelihood;
mod thinning;

use super::problem::{Judged, Problem, Trial};
use super::{Heuristic, Learner};
use crate::encoding::mean_weight;
use crate::model::Model;
use crate::study::Fold;
use crate::tuning::kriging::*;
use crate::{Dataset, Error, Unit, Units};
use covariance::{Covariance, Structure};
use likelihood::{Points, Process};
use rayon::prelude::*;
use rbf_core::Warp;
use rbf_place::ColumnStatistics;

/// The units that a process works in.
#[derive(Clone)]
struct Transform {
    units: Units,
    log_target: bool,
    log_inputs: bool,
}

pub fn trials<'a>(problem: &'a Problem<'a>, _: &[Trial<'a>]) -> Result<Vec<Trial<'a>>, Error> {
    let found = problem.suits_kriging().then(|| likeliest(problem)).transpose()?.flatten();
    let Some((transform, process)) = found else { return Ok(Vec::new()) };
    let process = transform.on_all_rows(problem, process)?;
    let (thinned, judged) = rayon::join(
        || transform.thinned(problem, &process),
        || transform.judged(problem, &process),
    );
    Ok(vec![trial(problem, judged?, thinned?)?])
}

/// Kriges a sample of a table that is too large to krige whole. With no noise, interpolating a sample
/// can beat the other learners' fits to all rows.
pub fn on_sample<'a>(
    problem: &'a Problem<'a>,
    earlier: &[Trial<'a>],
) -> Result<Vec<Trial<'a>>, Error> {
    let least = earlier.iter().map(|trial| trial.errors.mean_square).fold(1.0, f64::min);
    let takes_part = least < EXACT[0]
        && problem.allows_kriging()
        && !problem.suits_kriging()
        && problem.search.uses(Heuristic::SampledKriging);
    let found = takes_part.then(|| likeliest(problem)).transpose()?.flatten();
    let Some((transform, process)) =
        found.filter(|found| found.1.covariance.noise_variance() < EXACT[1] * least)
    else {
        return Ok(Vec::new());
    };
    let process = transform.on_all_rows(problem, process)?;
    let judged = transform.judged(problem, &process)?;
    if judged.errors.mean_square > least {
        return Ok(Vec::new());
    }
    Ok(vec![trial(problem, judged, transform.thinned(problem, &process)?)?])
}

fn trial<'a>(
    problem: &'a Problem<'a>,
    mut judged: Judged,
    (model, miss): (Model, f64),
) -> Result<Trial<'a>, Error> {
    if !problem.search.thins_folds() {
        judged.errors = problem.judge.scaled(&judged.errors, (1.0 + miss).sqrt());
    }
    let mut trial = problem.finished_by(judged, move || Ok(model.clone()));
    let saved = (trial.finish)()?;
    (trial.attempt.centers, trial.attempt.parameters) =
        (saved.center_count(), saved.parameter_count());
    Ok(trial)
}

/// The transform and the process that make the rows likeliest, unless a plain plane does.
fn likeliest(problem: &Problem<'_>) -> Result<Option<(Transform, Process)>, Error> {
    let (search, dim) = (problem.search, problem.inputs.len());
    let fit = |transform: &Transform, start: Covariance, rows: usize, steps: usize| {
        let process = Process::fit(
            transform.points(problem, &problem.all, rows),
            start,
            steps,
            problem.monitor,
        )?;
        let logarithms = usize::from(transform.log_target) + usize::from(transform.log_inputs);
        Ok((process.cost + LOGARITHM_PRICE * logarithms as f64, transform.clone(), process))
    };
    let least = |fits: Result<Vec<(f64, Transform, Process)>, Error>| {
        fits?.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).ok_or(Error::NotFinite)
    };
    let start = |structure| Covariance::new(structure, dim, problem.is_log);
    let structures = [
        (Structure::Sum, Heuristic::SumOfGaussians),
        (Structure::Single, Heuristic::SingleGaussian),
    ];
    let structures: Vec<Structure> =
        structures.into_iter().filter(|kind| search.uses(kind.1)).map(|kind| kind.0).collect();

    let transforms = Transform::all(problem);
    let race = transforms
        .par_iter()
        .map(|transform| fit(transform, start(structures[0]), RACE_ROWS[0], STEPS[0]));
    let (_, transform, leader) = least(race.collect())?;

    let mut finalists = vec![
        (Transform::plain(problem), start(Structure::Plane)),
        (transform.clone(), leader.covariance),
    ];
    finalists
        .extend(structures[1..].iter().map(|&structure| (transform.clone(), start(structure))));
    finalists.extend(
        (transform.log_target || transform.log_inputs)
            .then(|| (transform.clone(), start(Structure::Plane))),
    );
    let race = finalists
        .into_par_iter()
        .map(|(transform, start)| fit(&transform, start, RACE_ROWS[1], STEPS[1]));
    let (_, transform, process) = least(race.collect())?;
    let is_plane = process.covariance.structure == Structure::Plane
        && !transform.log_target
        && !transform.log_inputs;
    Ok((!is_plane).then_some((transform, process)))
}

impl Transform {
    /// Standardized, with no warp.
    fn plain(problem: &Problem<'_>) -> Self {
        let inputs = problem
            .inputs
            .iter()
            .map(|&j| Unit::standardizing(&problem.all.input(j), None))
            .collect();
        Self {
            units: Units { inputs, ..problem.encoding.units.clone() },
            log_target: false,
            log_inputs: false,
        }
    }

    /// The problem's own units, and those with each logarithm that the columns allow.
    fn all(problem: &Problem<'_>) -> Vec<Self> {
        let least_if_positive = |values: &[f64]| {
            let [low, high] = ColumnStatistics::range_of(values);
            (low > 1e-290 && high > LEAST_RATIO * low).then_some(low)
        };
        let (search, own) = (problem.search, &problem.encoding.units);
        let logarithm = |(&j, unit): (&usize, &Unit)| {
            let values = problem.all.input(j);
            // Far above its scale, a warp about zero is a logarithm.
            let Some(warp) =
                least_if_positive(&values).map(|low| Warp { center: 0.0, scale: 1e-9 * low })
            else {
                return *unit;
            };
            Unit {
                warp: Some(warp),
                ..Unit::standardizing(
                    &values.iter().map(|&x| warp.apply(x)).collect::<Vec<_>>(),
                    None,
                )
            }
        };
        let mut all = vec![Self { units: own.clone(), log_target: false, log_inputs: false }];
        let inputs: Vec<Unit> = problem.inputs.iter().zip(&own.inputs).map(logarithm).collect();
        if inputs != own.inputs
            && search.uses(Heuristic::LogInputs)
            && search.config.warp_inputs != Some(false)
        {
            all.push(Self {
                units: Units { inputs, ..own.clone() },
                log_target: false,
                log_inputs: true,
            });
        }
        let target = problem.all.target(0);
        // The logarithm of a target must stay where `Activation::Exp` can undo it.
        if least_if_positive(&target).is_some()
            && target.iter().all(|&y| y < 1e30)
            && search.uses(Heuristic::LogTarget)
        {
            let targets =
                vec![Unit::standardizing(&target.iter().map(|y| y.ln()).collect::<Vec<_>>(), None)];
            let logged = |other: Self| Self {
                units: Units { targets: targets.clone(), ..other.units },
                log_target: true,
                ..other
            };
            all.extend(all.clone().into_iter().map(logged));
        }
        all
    }

    /// At most `most` of these rows. A log gives evenly spaced ones, as near rows tell little that is new.
    fn points(&self, problem: &Problem<'_>, rows: &Dataset<'_>, most: usize) -> Points {
        let stride = if problem.is_log { problem.all.len().div_ceil(RACE_ROWS[1]) } else { 1 };
        let rows = rows.subset(
            (0..rows.len()).step_by(stride).take(most.min(problem.search.most_rows_to_krige())),
        );
        let (target, unit) = (rows.target(0), self.units.targets[0]);
        let y: Vec<f64> =
            if self.log_target { target.iter().map(|y| y.ln()).collect() } else { target.to_vec() };
        let noise_factors = |weights: std::borrow::Cow<'_, [f64]>| {
            let mean = mean_weight(&rows);
            weights.iter().map(|weight| (mean / weight).min(1e12)).collect()
        };
        Points {
            x: problem
                .inputs
                .iter()
                .zip(&self.units.inputs)
                .map(|(&j, unit)| unit.apply_all(&rows.input(j)))
                .collect(),
            noise_factors: rows.weights().map_or(vec![1.0; rows.len()], noise_factors),
            log_jacobian: -(rows.len() as f64) * unit.std.ln()
                - if self.log_target { y.iter().sum() } else { 0.0 },
            y: unit.apply_all(&y),
        }
    }

    /// Fits the best process of the comparison further, on all rows. It was chosen on a sample.
    fn on_all_rows(&self, problem: &Problem<'_>, process: Process) -> Result<Process, Error> {
        if problem.all.len() <= RACE_ROWS[1] || problem.is_log {
            return Ok(process);
        }
        let steps = (STEPS[2] as f64 * problem.search.config.effort.factor().sqrt()) as usize;
        Process::fit(
            self.points(problem, &problem.all, usize::MAX),
            process.covariance,
            steps,
            problem.monitor,
        )
    }

    /// Fits the process to each fold, and measures its dev error.
    fn judged(&self, problem: &Problem<'_>, process: &Process) -> Result<Judged, Error> {
        let refits = process.points.len() <= MOST_ROWS_TO_REFIT_FOLDS || problem.is_log;
        let of_fold = |fold: &Fold<'_>| {
            let (points, steps) = (
                self.points(problem, &fold.train, usize::MAX),
                if refits { FOLD_STEPS } else { 0 },
            );
            let process = Process::fit(points, process.covariance.clone(), steps, problem.monitor)?;
            match problem.search.thins_folds() {
                true => Ok(self.thinned(problem, &process)?.0),
                false => self.model(problem, &process, &process.atoms()),
            }
        };
        let (models, Self { log_target, log_inputs, .. }) =
            (problem.judge.folds.par_iter().map(of_fold), self);
        problem.judged(
            Learner::Kriging { log_target: *log_target, log_inputs: *log_inputs },
            models.collect::<Result<_, _>>()?,
        )
    }

    /// The model to save, and the share by which thinning raises its squared error.
    fn thinned(&self, problem: &Problem<'_>, process: &Process) -> Result<(Model, f64), Error> {
        // The input and output limits that are added later count as parameters too.
        let size = |model: &Model| {
            model.parameter_count()
                + 2
                + model.nodes.iter().map(|node| 2 * node.sources.len()).sum::<usize>()
        };
        let Some(selection) = thinning::select(process, problem.search) else {
            return Ok((self.model(problem, process, &process.atoms())?, 0.0));
        };
        let model = |count| self.model(problem, process, &selection.first(count));
        let counts: Vec<usize> = (1..selection.len()).collect();
        let affordable = match problem.search.config.max_parameters {
            Some(_) => counts.partition_point(|&count| {
                model(count + 1).is_ok_and(|model| problem.search.allows(size(&model)))
            }),
            None => counts.len(),
        };
        Ok((model(affordable + 1)?, selection.miss))
    }

    fn model(
        &self,
        problem: &Problem<'_>,
        process: &Process,
        expansion: &atoms::Expansion,
    ) -> Result<Model, Error> {
        let mut units = self.units.clone();
        if self.log_target {
            // The exponential of a mean logarithm is the median. Half the variance makes it the mean.
            let Unit { mean, std, .. } = &mut units.targets[0];
            *mean += *std * *std * process.covariance.noise_variance() / 2.0;
        }
        let model = expansion.model(process, &units, problem)?;
        if self.log_target { model.exponential() } else { Ok(model) }
    }
}
