//! The search when the user has set how the neuron is placed or bounded. Every attempt is then a
//! fresh fit of exactly that neuron.

use super::config::{cost_per_row, parameter_count};
use super::{Attempt, Learner, Search, SearchReport};
use crate::constraints::Repair;
use crate::model::Model;
use crate::{
    Constraints, Dev, Error, Monitor, NeuronFit, NeuronReport, Score, Split, Study, Trainer,
};
use rbf_core::{Network, NetworkSpec, NeuronConfig, Placement};

struct Fitted {
    network: Network,
    report: NeuronReport,
    options: NeuronConfig,
    attempt: Attempt,
    /// The mean squared error over the variance, on the rows that judge.
    error: f64,
}

struct ExactSearch<'a> {
    search: &'a Search,
    split: &'a Split<'a>,
    monitor: Monitor<'a>,
    attempts: Vec<Attempt>,
}

pub fn search(
    (search, constraints): (&Search, &Constraints),
    base: NeuronConfig,
    study: &Study<'_>,
    dev: Option<&Dev<'_>>,
    monitor: Monitor<'_>,
) -> Result<(Network, SearchReport), Error> {
    let config = &search.config;
    let base = NeuronConfig {
        dim: study.rows().input_count(),
        normalize: config.normalize.unwrap_or(base.normalize),
        ..base
    };
    let train = |split: &Split<'_>, is_saved: bool| {
        let monitor = if is_saved { monitor } else { monitor.silent() };
        let mut exact = ExactSearch { search, split, monitor, attempts: Vec::new() };
        let best = exact.best_size_and_shape(base, split.train.len())?;
        let best = exact.with_best_ridge(best)?;
        let mut kept = (constraints.limit(Model::of_network(best.network.clone()))?, Vec::new());
        if constraints.has_directions() {
            let data = if is_saved { study.rows() } else { &split.train };
            let repair = Repair {
                constraints,
                data,
                rmse: Some(best.attempt.rmse[0]),
                enriches: false,
                monitor,
            };
            kept = repair
                .run(&kept.0)?
                .map(|proven| (proven.model, proven.boxes))
                .ok_or(Error::Unproven)?;
        }
        let guarantees = (0..best.network.outputs.len())
            .flat_map(|k| constraints.guarantees(k, &kept.1))
            .collect();
        let network =
            NetworkSpec { nodes: kept.0.nodes, guarantees, ..best.network.into_spec() }.check()?;
        Ok((network, (best.attempt, best.report, exact.attempts)))
    };
    let (network, (chosen, NeuronReport { placement, movement, outcome }, attempts), held_out) =
        study.train_and_judge(dev, config.loss, train)?;
    let (study, placement, movement) = (study.report.clone(), vec![placement], vec![movement]);
    Ok((
        network,
        SearchReport {
            study,
            attempts,
            chosen: vec![chosen],
            held_out,
            placement,
            movement,
            outcome,
        },
    ))
}

impl ExactSearch<'_> {
    /// The default ridge suits most data. A larger one is tried if the fit overfits, and a smaller one
    /// if it is nearly exact.
    fn with_best_ridge(&mut self, best: Fitted) -> Result<Fitted, Error> {
        let loss = best.report.outcome.map_or(best.error, |outcome| outcome.loss);
        let other =
            if best.error > 1.5 * loss { Some(1e-3) } else { (loss < 1e-3).then_some(1e-10) };
        let Some(ridge) =
            other.filter(|_| self.search.config.ridge_alpha.is_none() && self.split.dev.is_some())
        else {
            return Ok(best);
        };
        let rival = self.fit(best.options, ridge)?;
        Ok(if rival.error < 0.98 * best.error { rival } else { best })
    }

    fn best_size_and_shape(&mut self, base: NeuronConfig, rows: usize) -> Result<Fitted, Error> {
        let (search, outputs) = (self.search, self.split.train.target_count());
        let penalized_loss =
            |fitted: &Fitted| search.penalized_loss(fitted.error, fitted.attempt.parameters);
        let mut shapes = search.shapes(base.dim);
        let (mut best, mut least) = (None::<Fitted>, usize::MAX);
        for centers in sizes(search, &base) {
            let work = cost_per_row(centers, base.dim)
                * (rows * search.trainer.descent.steps.min(100)) as f64;
            if best.is_some() && (centers > rows / 4 || work > 2.0 * search.budget(rows, base.dim))
            {
                break;
            }
            let mut round = Vec::new();
            for options in shapes.iter().map(|&shape| NeuronConfig { centers, shape, ..base }) {
                // Each input may get a warp, which holds two numbers.
                let warps = if search.config.warp_inputs == Some(true) { 2 * base.dim } else { 0 };
                let size = parameter_count(&options, outputs) + warps;
                least = least.min(size);
                if search.allows(size) {
                    round.push(self.fit(options, search.trainer.ridge)?);
                }
            }
            let Some(winner) =
                round.into_iter().min_by(|a, b| penalized_loss(a).total_cmp(&penalized_loss(b)))
            else {
                break;
            };
            if centers >= 16 && search.config.max_parameters.is_none() {
                shapes = vec![winner.options.shape];
            }
            if search.meets_goal(&winner.attempt.rmse) {
                return Ok(winner);
            }
            match &best {
                Some(best)
                    if penalized_loss(best) <= penalized_loss(&winner)
                        && centers >= 4 * best.options.centers =>
                {
                    break;
                }
                Some(best) if penalized_loss(best) <= penalized_loss(&winner) => {}
                _ => best = Some(winner),
            }
        }
        best.ok_or_else(|| search.too_tight(least))
    }

    fn fit(&mut self, options: NeuronConfig, ridge: f64) -> Result<Fitted, Error> {
        let (config, trainer) = (&self.search.config, Trainer { ridge, ..self.search.trainer });
        let fit = NeuronFit {
            neuron: options.check()?,
            place: config.place,
            trainer,
            warp_inputs: config.warp_inputs.unwrap_or(false),
            loss: config.loss,
        };
        let (network, report) = fit.run_on(&self.split.train, self.split, self.monitor)?;
        let rmse = Score::under(config.loss, &network, self.split.judge())?
            .iter()
            .map(Score::rmse)
            .collect();
        let NeuronConfig { centers, shape, normalize, .. } = options;
        let (learner, parameters) =
            (Learner::Neuron { shape, normalize, minibatch: false }, network.parameter_count());
        let attempt =
            Attempt { learner, target: 0, centers, parameters, ridge_alpha: Some(ridge), rmse };
        self.attempts.push(attempt.clone());
        // Akaike's correction stands in for dev rows.
        let optimism = (2.0 * attempt.parameters as f64 / self.split.train.len() as f64).exp();
        let error = report
            .outcome
            .map_or(f64::INFINITY, |outcome| outcome.dev_error.unwrap_or(outcome.loss * optimism));
        Ok(Fitted { error, network, report, options, attempt })
    }
}

/// The numbers of centres to try, rising.
fn sizes(search: &Search, base: &NeuronConfig) -> Vec<usize> {
    match (search.config.centers, base.placement) {
        (Some(centers), _) => vec![centers],
        (None, Placement::Grid) => [2usize, 3, 4, 6, 8, 12, 16, 24, 32]
            .map(|side| side.saturating_pow(base.dim as u32).min(1 << 20))
            .into(),
        (None, Placement::KMeans) => (1..=10).map(|power| 1 << power).collect(),
    }
}
