//! The learner whose models rise or fall by their form: `sum h(x) + g1(sum h1(x)) + g2(sum h2(x)) + ...`.
//!
//! Each curve is a block of normalized bumps along one signal, which is monotone if its weights are in
//! order. The outer ones all rise, so the directions of the inner ones carry through.

mod curve;
mod fit;

use super::Learner;
use super::problem::{Problem, Trial};
use crate::Error;
use crate::tuning::ordered::*;
use fit::{Curves, Rows};
use rayon::prelude::*;

/// Finer curves and more outer ones are tried for as long as they help. The unconstrained model `free`
/// suggests the direction of each new outer curve.
pub fn trials<'a>(problem: &'a Problem<'a>, free: &Trial<'_>) -> Result<Vec<Trial<'a>>, Error> {
    let (mut trials, mut least) = (Vec::new(), f64::INFINITY);
    for steps in STEPS.into_iter().filter(|_| problem.search.is_free()) {
        let (start, mut own_least) = (Curves::new(problem, steps), f64::INFINITY);
        if start.size(0) > MOST_WEIGHTS.max(if trials.is_empty() { 4 * MOST_WEIGHTS } else { 0 }) {
            break;
        }
        let rows: Vec<Rows> =
            problem.judge.folds.iter().map(|fold| start.rows(problem, &fold.train)).collect();
        let mut folds = vec![start.clone(); rows.len()];
        let affordable = |&outer: &usize| {
            outer == 0 || problem.inputs.len() > 1 && start.size(outer) <= MOST_WEIGHTS
        };
        for outer in (0..=MOST_OUTER).take_while(affordable) {
            let fit = |(at, curves): (usize, &mut Curves)| {
                let rows = &rows[at];
                if outer > 0 {
                    let direction = curves.missed_direction(
                        problem,
                        &free.models[at],
                        &problem.judge.folds[at].train,
                    )?;
                    let mut starts = vec![curves.with_ridge(rows, &direction)];
                    starts.extend((outer == 1).then(|| curves.with_outer_curve(rows)));
                    let raced = |mut start: Curves| {
                        Ok((start.fit(rows, ITERATIONS / 2, problem.monitor)?, start))
                    };
                    let raced = starts.into_iter().map(raced).collect::<Result<Vec<_>, Error>>()?;
                    *curves = raced
                        .into_iter()
                        .min_by(|a, b| a.0.total_cmp(&b.0))
                        .ok_or(Error::NotFinite)?
                        .1;
                }
                curves.fit(rows, ITERATIONS, problem.monitor).and_then(|_| curves.model(problem))
            };
            let models = match folds.par_iter_mut().enumerate().map(fit).collect() {
                Err(Error::NotFinite) => break,
                models => models?,
            };
            let first = folds[0].clone();
            let trial = problem.trial(Learner::OrderedCurves, models, move || {
                let mut curves = first.clone();
                curves.fit(&first.rows(problem, &problem.all), ITERATIONS / 2, problem.monitor)?;
                curves.model(problem)
            })?;
            let loss = problem.penalized_loss(&trial);
            trials.push(trial);
            if loss >= own_least {
                break;
            }
            own_least = loss;
        }
        if own_least >= least {
            break;
        }
        least = own_least;
    }
    Ok(trials)
}
