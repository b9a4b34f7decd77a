//! The one measure that chooses among trials, and how much that choice owes to luck.

use super::problem::{Problem, Trial};
use super::{Attempt, Heuristic, Learner};
use crate::Error;
use crate::model::Model;
use crate::tuning::choice::{MARGIN, RESAMPLES};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub struct Choice<'t, 'a> {
    pub trial: &'t Trial<'a>,
    /// The selection bias: the factor by which its RMSE is too low, as it was the best of many on the
    /// same rows.
    pub luck: f64,
}

/// The smallest trial that meets the user's goal, or else the one with the least penalized loss.
pub fn choose<'t, 'a>(problem: &Problem<'_>, trials: &'t [Trial<'a>]) -> Option<Choice<'t, 'a>> {
    let search = problem.search;
    let allowed: Vec<&Trial<'a>> =
        trials.iter().filter(|trial| search.accepts(&trial.attempt)).collect();
    let enough = allowed.iter().filter(|trial| search.meets_goal(&trial.attempt.rmse));
    if let Some(trial) = enough.min_by_key(|trial| trial.attempt.parameters) {
        return Some(Choice { trial, luck: 1.0 });
    }

    // The incumbent is the model that others must beat by a margin. That is kriging where possible, since it
    // is tuned by likelihood and cannot have overfitted the folds. A log has so few independent stretches
    // that there it is the linear model. A table that is large enough for one split needs no incumbent.
    let of_kind = |learner| {
        best(problem, allowed.iter().copied().filter(|trial| trial.attempt.learner == learner))
    };
    let kriging = allowed.iter().copied().find(|trial| {
        matches!(trial.attempt.learner, Learner::Kriging { .. })
            && problem.suits_kriging()
            && !problem.is_log
    });
    let incumbent = kriging
        .or_else(|| of_kind(Learner::Linear))
        .filter(|_| search.uses(Heuristic::Margin) && problem.judge.folds.len() > 1);
    let doubt = |trial: &Trial<'_>| {
        let share = |trial: &Trial<'_>, unit: usize| {
            trial.errors.by_unit[unit] / (trial.errors.mean_square + 1e-20)
        };
        incumbent.map_or(0.0, |incumbent| {
            problem.judge.standard_error(|unit| share(trial, unit) - share(incumbent, unit))
                * search.power()
        })
    };
    let margins: Vec<f64> = allowed.iter().map(|trial| MARGIN * doubt(trial)).collect();

    // The winner when each validation unit is counted as often as `counts` says.
    let winner = |counts: &[f64]| {
        let total: f64 = problem
            .judge
            .unit_weights
            .iter()
            .zip(counts)
            .map(|(weight, count)| weight * count)
            .sum();
        let loss = |trial: &Trial<'_>| match search
            .penalized_loss(weighted(trial, counts) / total, trial.attempt.parameters)
        {
            loss if loss.is_nan() => f64::INFINITY,
            loss => loss,
        };
        let to_beat = incumbent.map_or(f64::INFINITY, loss);
        let losses =
            allowed.iter().zip(&margins).map(|(&trial, margin)| (loss(trial), margin, trial));
        let rivals = losses.filter(|&(loss, margin, _)| loss + margin <= to_beat);
        rivals.min_by(|a, b| a.0.total_cmp(&b.0)).map(|best| best.2).or(incumbent)
    };
    let weights = &problem.judge.unit_weights;
    let trial = winner(&vec![1.0; weights.len()])?;

    // The bootstrap of Tsamardinos, Greasidou and Borboudakis (2018): choose again on resampled
    // units, and see how that choice does on the units that it has not seen.
    let used: Vec<usize> = (0..weights.len()).filter(|&unit| weights[unit] > 0.0).collect();
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
    let mut resample = || {
        let mut counts = vec![0.0; weights.len()];
        (0..used.len()).for_each(|_| counts[used[random.random_range(0..used.len())]] += 1.0);
        let unseen: Vec<f64> = counts.iter().map(|&count| f64::from(count == 0.0)).collect();
        let loss = |trial| (weighted(trial, &unseen) + 1e-20).ln() / 2.0;
        winner(&counts).map_or(0.0, |other| loss(other) - loss(trial))
    };
    let luck = ((0..RESAMPLES).map(|_| resample()).sum::<f64>() / RESAMPLES as f64).exp();
    Some(Choice { trial, luck: if luck.is_finite() { luck.max(1.0) } else { 1.0 } })
}

fn weighted(trial: &Trial<'_>, counts: &[f64]) -> f64 {
    trial.errors.by_unit.iter().zip(counts).map(|(square, count)| square * count).sum()
}

/// The trial with the least penalized loss.
pub fn best<'t, 'a>(
    problem: &Problem<'_>,
    trials: impl Iterator<Item = &'t Trial<'a>>,
) -> Option<&'t Trial<'a>> {
    let loss = |trial: &Trial<'_>| problem.penalized_loss(trial);
    trials.min_by(|a, b| loss(a).total_cmp(&loss(b)))
}

/// The average of the best nonlinear model and the one of another kind that complements it best. If the
/// two make different errors, the average can be worth its larger size.
pub fn averages<'a>(
    problem: &'a Problem<'a>,
    trials: &[Trial<'a>],
) -> Result<Vec<Trial<'a>>, Error> {
    let models = || trials.iter().filter(|trial| trial.attempt.learner != Learner::Linear);
    let may_average = problem.search.is_wholly_free() && problem.search.uses(Heuristic::Averages);
    let Some(first) = best(problem, models()).filter(|_| may_average) else {
        return Ok(Vec::new());
    };
    let loss = |other: &Trial<'_>| {
        let Attempt { parameters, .. } = other.attempt;
        let errors = problem.judge.averaged(&first.errors, &other.errors);
        problem.search.penalized_loss(errors.mean_square, first.attempt.parameters + parameters)
    };
    let others = models()
        .filter(|other| other.attempt.learner != first.attempt.learner)
        .map(|other| (loss(other), other));
    let Some((_, second)) = others.min_by(|a, b| a.0.total_cmp(&b.0)) else {
        return Ok(Vec::new());
    };
    let mean = |a: Model, b: Model| Model::sum(vec![a, b], 0.5);
    let means = first.models.iter().zip(&*second.models).map(|(a, b)| mean(a.clone(), b.clone()));
    let (a, b) = (first.finish.clone(), second.finish.clone());
    let finish = move || {
        let (a, b) = rayon::join(|| a(), || b());
        mean(a?, b?)
    };
    Ok(vec![
        problem
            .trial(Learner::Average, means.collect::<Result<_, _>>()?, finish)?
            .sized_with(first)
            .sized_with(second),
    ])
}
