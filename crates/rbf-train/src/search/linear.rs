//! The linear learner: the mean, and ridge regression on all inputs or on the best few.

use super::problem::{Problem, Trial};
use super::{Learner, screening};
use crate::model::Model;
use crate::plane::{Planes, on_folds};
use crate::tuning::PLANE_RIDGES;
use crate::{Dataset, Error, Unit};
use rbf_core::{BlockSpec, Matrix};

pub fn trials<'a>(problem: &'a Problem<'a>, _: &[Trial<'a>]) -> Result<Vec<Trial<'a>>, Error> {
    let (search, count) = (problem.search, problem.all.input_count());
    if !search.is_free() {
        return Ok(Vec::new());
    }
    let mut trials = vec![constant(problem, "mean", means)?];

    let mut sets = vec![screening::distinct_inputs(&problem.all), problem.inputs.clone()];
    // Stepwise selection gives a smaller linear model, which may be all that `max_parameters` allows.
    let outputs = problem.all.target_count();
    let most = search.config.max_parameters.map_or(count, |most| {
        most.saturating_sub(outputs + search.config.reserved_parameters) / (2 + outputs)
    });
    sets.push(screening::stepwise(&problem.all, &sets[0], most)?);
    sets.iter_mut().for_each(|set| set.sort_unstable());
    sets.dedup();

    let ridges = search.config.ridge_alpha.map_or(PLANE_RIDGES.to_vec(), |ridge| vec![ridge]);
    for sources in sets.into_iter().filter(|sources| !sources.is_empty()) {
        for (ridge, models) in on_folds(&problem.judge, &sources, &ridges)? {
            let sources = sources.clone();
            let mut trial = problem.trial(Learner::Linear, models, move || {
                Planes::new(&problem.all, &sources)?.model(ridge)
            })?;
            trial.attempt.ridge_alpha = Some(ridge);
            trials.push(trial);
        }
    }
    Ok(trials)
}

fn means(data: &Dataset<'_>) -> Vec<f64> {
    let weights = data.weights();
    let mean = |k| Unit::standardizing(&data.target(k), weights.as_deref()).mean;
    (0..data.target_count()).map(mean).collect()
}

/// The model that gives the same `outputs` for every row.
pub fn constant<'a>(
    problem: &'a Problem<'a>,
    name: &'static str,
    outputs: fn(&Dataset<'_>) -> Vec<f64>,
) -> Result<Trial<'a>, Error> {
    let model = move |rows: &Dataset<'_>| {
        // A block must read something, so this one gives the first input no weight.
        let outputs = outputs(rows);
        let block = BlockSpec::linear(Matrix::zeros(outputs.len(), 1), outputs).check()?;
        Model::of(name, block, &[0], rows.input_count())
    };
    let models = problem.judge.folds.iter().map(|fold| model(&fold.train));
    problem.trial(Learner::Linear, models.collect::<Result<_, _>>()?, move || model(&problem.all))
}
