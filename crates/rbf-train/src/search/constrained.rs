//! The choice among models when the output must rise or fall.

use super::choice::{self, best};
use super::problem::{Problem, Trial};
use super::{Attempt, Learner, ordered};
use crate::Error;
use crate::constraints::{Proven, Repair};
use crate::model::Model;
use crate::tuning::constraints::{COSTLY, MOST_REPAIRS};
use std::sync::Arc;

/// A trial whose final model is proven to rise or fall as asked, and the boxes in each direction's proof.
pub struct Kept<'a> {
    pub trial: Trial<'a>,
    pub boxes: Vec<usize>,
    pub luck: f64,
}

/// Returns the unconstrained `winner` if it already rises and falls as asked. Otherwise the repaired
/// best of each kind compete with ordered curves, which are monotone by construction. All that is tried
/// is added to `attempts`.
pub fn choose<'a>(
    problem: &'a Problem<'a>,
    trials: &[Trial<'a>],
    winner: &Trial<'a>,
    attempts: &mut Vec<Attempt>,
) -> Result<Kept<'a>, Error> {
    let (mut kept, is_changed) = repairs(problem, winner)?;
    if !is_changed && let Some(own) = kept.pop() {
        return Ok(own);
    }
    let by_form = vec![0; problem.constraints.directions().count()];
    kept.extend(ordered::trials(problem, winner)?.into_iter().map(|trial| Kept {
        trial,
        boxes: by_form.clone(),
        luck: 1.0,
    }));

    let loss = |trial: &Trial<'_>| problem.penalized_loss(trial);
    let mut tried = vec![&winner.attempt];
    loop {
        let to_beat = kept.iter().map(|own| loss(&own.trial)).fold(f64::INFINITY, f64::min);
        // A plane's repair is quick and sure, so it is tried however many came before.
        let is_open = |trial: &&Trial<'_>| {
            let Attempt { learner, centers, .. } = trial.attempt;
            // A learner gets another repair only with over twice the bumps, which can bend where fewer
            // could not.
            let is_new =
                tried.iter().all(|own| own.learner != learner || centers > 2 * own.centers);
            let has_turn = tried.len() < MOST_REPAIRS || learner == Learner::Linear;
            has_turn && is_new && problem.search.accepts(&trial.attempt) && loss(trial) < to_beat
        };
        let Some(next) = best(problem, trials.iter().filter(is_open)) else { break };
        tried.push(&next.attempt);
        kept.extend(repairs(problem, next)?.0);
    }
    let rivals: Vec<Trial<'a>> = kept.iter().map(|own| own.trial.clone()).collect();
    attempts.extend(rivals.iter().map(|trial| trial.attempt.clone()));
    let choice = choice::choose(problem, &rivals).ok_or(Error::Unproven)?;
    let at = rivals.iter().position(|trial| std::ptr::eq(trial, choice.trial)).unwrap_or(0);
    Ok(Kept { luck: choice.luck, ..kept.swap_remove(at) })
}

/// A trial repaired with its own bumps and, if that costs much, with further ones; and whether its
/// weights had to change.
fn repairs<'a>(
    problem: &'a Problem<'a>,
    trial: &Trial<'a>,
) -> Result<(Vec<Kept<'a>>, bool), Error> {
    let free = (trial.finish)()?;
    let Some((plain, cost)) = repaired(problem, trial, &free, false)? else {
        return Ok((Vec::new(), true));
    };
    let enriches =
        cost > Some(COSTLY) && trial.attempt.learner != Learner::Linear && problem.search.is_free();
    let enriched = enriches.then(|| repaired(problem, trial, &free, true)).transpose()?.flatten();
    Ok(([plain].into_iter().chain(enriched.map(|own| own.0)).collect(), cost.is_some()))
}

/// One repair of the model `free`, with its [cost](Proven::cost). `None` if it fails or is too large.
fn repaired<'a>(
    problem: &'a Problem<'a>,
    trial: &Trial<'a>,
    free: &Model,
    enriches: bool,
) -> Result<Option<(Kept<'a>, Option<f64>)>, Error> {
    let judge = &problem.judge;
    let repair = Repair {
        constraints: problem.constraints,
        data: &problem.all,
        rmse: problem.all.class_count().is_none().then(|| trial.attempt.rmse[0]),
        enriches,
        monitor: problem.monitor,
    };
    let proven =
        repair.run(free)?.filter(|proven| problem.search.allows(proven.model.parameter_count()));
    let Some(Proven { mut model, boxes, cost }) = proven else { return Ok(None) };

    // The repair's change is added to each fold's model. That undoes a little of the fit to the fold's
    // dev rows, so the estimated error is on the high side.
    let changed = |own: &Model| {
        Model::weighted(vec![own.clone(), model.clone(), free.clone()], &[1.0, 1.0, -1.0])
    };
    let models = trial.models.iter().map(changed).collect::<Result<Vec<_>, _>>()?;
    let (before, after) = (
        judge.errors(&Model::networks(&trial.models)?)?,
        judge.errors(&Model::networks(&models)?)?,
    );
    let errors = judge
        .scaled(&after, (trial.errors.mean_square / (before.mean_square + 1e-30)).max(1.0).sqrt());
    let attempt = Attempt {
        centers: model.center_count(),
        parameters: model.parameter_count(),
        rmse: judge.rmse(&errors),
        ..trial.attempt.clone()
    };
    (model.placement, model.movement) = (free.placement.clone(), free.movement.clone());
    let trial = Trial {
        attempt,
        models: models.into(),
        errors,
        finish: Arc::new(move || Ok(model.clone())),
    };
    Ok(Some((Kept { trial, boxes, luck: 1.0 }, cost)))
}
