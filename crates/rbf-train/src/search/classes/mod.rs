//! The learners for classes. Their models give logits.

mod wide;

pub use wide::neurons;

use super::problem::{Problem, Trial};
use super::{Heuristic, Learner};
use crate::Error;
use crate::logistic::{self, logit_count, prior_logits};
use crate::model::Model;
use crate::tuning::classes::*;

/// The constant model of the classes' frequencies, and logistic regression.
pub fn linear<'a>(problem: &'a Problem<'a>, _: &[Trial<'a>]) -> Result<Vec<Trial<'a>>, Error> {
    let mut trials = vec![super::linear::constant(problem, "shares", prior_logits)?];
    trials.extend(regressions(problem, Learner::Linear, 0)?);
    Ok(trials)
}

/// Logistic regression with a curve along each input, where there are rows enough for that.
pub fn curves<'a>(problem: &'a Problem<'a>, _: &[Trial<'a>]) -> Result<Vec<Trial<'a>>, Error> {
    let weights = problem.inputs.len() * logit_count(&problem.all);
    let bumps = (problem.all.len() / (ROWS_PER_WEIGHT * weights)).min(BUMPS_PER_INPUT);
    // Many classes are seldom told apart by one input at a time, and would take long.
    let is_quick = 4000 * weights * (1 + bumps) <= WORK / 4;
    let takes_part = bumps >= 2
        && is_quick
        && problem.search.is_wholly_free()
        && problem.search.uses(Heuristic::Curves);
    if takes_part {
        regressions(problem, Learner::Curves { on_plane: true }, bumps)
    } else {
        Ok(Vec::new())
    }
}

fn regressions<'a>(
    problem: &'a Problem<'a>,
    learner: Learner,
    bumps: usize,
) -> Result<Vec<Trial<'a>>, Error> {
    let trial = |(at, models): (usize, Vec<Model>)| {
        problem.trial(learner, models, move || {
            Ok(logistic::path(&problem.all, &problem.inputs, bumps, at + 1)?.remove(at))
        })
    };
    logistic::on_folds(&problem.judge, &problem.inputs, bumps)?
        .into_iter()
        .enumerate()
        .map(trial)
        .collect()
}
