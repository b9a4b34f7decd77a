//! Growing several kinds of neuron from small to large, side by side, and dropping the losers.

use super::fold_model::{Fitted, FoldModel, affordable_centers, size};

use super::workspace::{Part, TrainBudget, Workspace};
use crate::search::config::cost_per_row;
use crate::search::problem::Trial;
use crate::tuning::moving::*;
use crate::{Effort, Error, Heuristic};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rbf_core::{NeuronConfig, Shape};
use std::sync::Arc;

/// A kind of neuron. Its bumps are all but unbounded: priors hold them instead.
pub fn kind(shape: Shape, normalize: bool, dim: usize) -> NeuronConfig {
    NeuronConfig {
        dim,
        shape,
        normalize,
        center_radius: None,
        width_band: 1e4,
        ..NeuronConfig::default()
    }
}

struct Path<'a> {
    kind: NeuronConfig,
    latest: Option<Fitted<'a>>,
    best: Option<Fitted<'a>>,
    failures: usize,
    spent: f64,
    open: bool,
}

pub struct Paths<'a> {
    pub workspace: Arc<Workspace<'a>>,
    paths: Vec<Path<'a>>,
    /// The number of centres in the latest step.
    centers: usize,
    /// The share of the budget that these paths may spend. It is halved when a wide neuron trains
    /// beside them.
    pub share: f64,
    pub trials: Vec<Trial<'a>>,
}

impl<'a> Paths<'a> {
    pub fn new(workspace: Arc<Workspace<'a>>) -> Self {
        let (search, inputs) = (workspace.problem.search, workspace.inputs.len());
        let (shapes, normalize) = (search.shapes(inputs), search.config.normalize);
        let plain =
            shapes.last().filter(|_| normalize.is_none() && search.uses(Heuristic::PlainBumps));
        let plain = plain.map(|&shape| NeuronConfig { width: 2.0, ..kind(shape, false, inputs) });
        // Beside kriging, only the two most unlike kinds are worth their time.
        let normalized =
            if workspace.problem.suits_kriging() && search.config.max_parameters.is_none() {
                &shapes[..1]
            } else {
                &shapes
            };
        let kinds = normalized
            .iter()
            .map(|&shape| kind(shape, normalize.unwrap_or(true), inputs))
            .chain(plain);
        let path =
            |kind| Path { kind, latest: None, best: None, failures: 0, spent: 0.0, open: true };
        Self {
            paths: kinds.map(path).collect(),
            workspace,
            centers: 0,
            share: 1.0,
            trials: Vec::new(),
        }
    }

    /// The neuron with the least error so far.
    pub fn leader(&self) -> Option<&Fitted<'a>> {
        self.paths
            .iter()
            .filter_map(|path| path.best.as_ref())
            .min_by(|a, b| a.error().total_cmp(&b.error()))
    }

    pub fn has_met_goal(&self) -> bool {
        let search = self.workspace.problem.search;
        self.trials
            .iter()
            .any(|trial| search.accepts(&trial.attempt) && search.meets_goal(&trial.attempt.rmse))
    }

    /// Grows until a step has `until` centres, or every path has ended.
    pub fn grow(&mut self, until: usize) -> Result<(), Error> {
        let (workspace, problem) = (self.workspace.clone(), self.workspace.problem);
        let (config, whole) = (
            &problem.search.config,
            problem.search.budget(workspace.train_rows(), workspace.inputs.len()),
        );
        while self.centers < until
            && !self.has_met_goal()
            && self.paths.iter().any(|path| path.open)
        {
            // With little noise, more training keeps lowering the error, so the budget and the
            // iterations are raised.
            let is_exact = self.leader().is_some_and(|leader| leader.error() < LOW_NOISE_MSE)
                && problem.search.uses(Heuristic::LowNoisePatience);
            let budget = whole * if is_exact { 1.5 } else { self.share };
            let steps = config.steps.unwrap_or(
                STEPS * if is_exact || config.effort == Effort::Thorough { 2 } else { 1 },
            );
            let next = ((self.centers as f64 * GROWTH).ceil() as usize).max(FIRST_CENTERS);
            self.centers = next.min(config.centers.unwrap_or(rbf_core::MAX_CENTERS));
            let open = self.paths.par_iter_mut().filter(|path| path.open);
            let trials = open
                .map(|path| path.step(&workspace, self.centers, steps, budget))
                .collect::<Result<Vec<_>, _>>()?;
            self.trials.extend(trials.into_iter().flatten());

            // A path is closed once it trails the best by a margin. That margin starts wide, since
            // small neurons say little about large ones.
            let front = self
                .paths
                .iter()
                .filter(|path| path.open)
                .map(Path::least_error)
                .fold(f64::INFINITY, f64::min);
            let margin = (1.0 + 8.0 / self.centers as f64).powi(if is_exact { 4 } else { 1 });
            for path in self
                .paths
                .iter_mut()
                .filter(|_| self.centers >= 9 && config.max_parameters.is_none())
            {
                path.open &=
                    path.spent < CHEAP * budget / 2.0 || path.least_error() <= front * margin;
            }
            let spent = self.paths.iter().map(|path| path.spent / budget).fold(0.0, f64::max);
            problem.monitor.advance(spent.min(1.0))?;
        }
        Ok(())
    }
}

impl<'a> Path<'a> {
    fn least_error(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, Fitted::error)
    }

    /// Trains the next step, or closes the path.
    fn step(
        &mut self,
        workspace: &Arc<Workspace<'a>>,
        wanted: usize,
        steps: usize,
        budget: f64,
    ) -> Result<Option<Trial<'a>>, Error> {
        let (problem, all_rows) = (workspace.problem, workspace.train_rows());
        let (search, is_set) = (problem.search, problem.search.config.centers.is_some());
        let reached = self.latest.as_ref().map_or(0, |latest| latest.trial.attempt.centers);
        let supported = if is_set { wanted } else { wanted.min(all_rows / 2).max(2) };
        let centers = affordable_centers(self.kind, supported, workspace).unwrap_or(0);
        let kind = NeuronConfig { centers, ..self.kind };
        let rows =
            all_rows.min((ROWS_PER_PARAMETER * size(&kind, &workspace.encoding.units)).max(4096));
        self.spent += cost_per_row(centers, kind.dim)
            * (rows * steps.min(1000) * workspace.folds.len()) as f64;
        if centers <= reached || !is_set && reached > 0 && self.spent > budget {
            self.open = false;
            return Ok(None);
        }

        let train = |(index, part): (usize, &Part)| {
            let start = match self.latest.as_ref().map(|latest| &latest.models[index]) {
                None => FoldModel::placed(search, kind, part, index)?,
                Some(earlier) => {
                    let random =
                        &mut Xoshiro256PlusPlus::seed_from_u64((centers * 8 + index) as u64);
                    earlier.enlarged(
                        centers,
                        part,
                        &workspace.limited(earlier.block()?)?,
                        random,
                    )?
                }
            };
            start.trained(
                search,
                &TrainBudget { part, rows, steps, monitor: problem.monitor.silent() },
            )
        };
        let models =
            workspace.folds.par_iter().enumerate().map(train).collect::<Result<Vec<_>, Error>>()?;
        let fitted = self.latest.insert(Fitted::of(models, workspace)?);
        if is_set || self.best.as_ref().is_none_or(|best| fitted.loss < best.loss) {
            (self.best, self.failures) = (Some(fitted.clone()), 0);
        } else {
            self.failures += 1;
        }
        let has_rows_to_spare =
            fitted.trial.attempt.parameters < all_rows * problem.all.target_count();
        self.open = self.failures < PATIENCE || has_rows_to_spare && self.spent < CHEAP * budget;
        Ok(Some(fitted.trial.clone()))
    }
}
