//! Training one wide neuron by Adam on small batches.
//!
//! On noisy, rugged data, hundreds of bumps that are never fitted to the end generalize better
//! than fewer that are, and a step costs nothing that grows with the square of the centres.

use super::fold_model::{Fitted, FoldModel, affordable_centers};
use super::workspace::{Part, Workspace};
use crate::search::problem::Trial;
use crate::tuning::minibatch::*;
use crate::tuning::moving::LOW_NOISE_MSE;
use crate::{Adam, AdamPlan, Error, Heuristic, RowSource, Samples};
use rayon::prelude::*;
use rbf_core::{NeuronConfig, Shape};
use std::ops::Range;
use std::sync::Arc;

/// A wide neuron to train on small batches, and the MSE of the small one that it has to beat.
#[derive(Clone, Copy)]
pub struct Wide {
    kind: NeuronConfig,
    rival: f64,
}

impl Wide {
    /// `None` unless the best small neuron shows that the data is noisy enough for it to pay.
    pub fn beside(leader: &Fitted<'_>, workspace: &Workspace<'_>) -> Option<Self> {
        let (search, rival, rows) =
            (workspace.problem.search, leader.error(), workspace.train_rows());
        let (config, dim) = (&search.config, workspace.inputs.len());
        let is_free = config.ridge_alpha.is_none()
            && config.steps.is_none()
            && search.uses(Heuristic::Minibatch);
        (is_free && rival > 2.0 * LOW_NOISE_MSE && rows >= FEWEST_ROWS).then_some(())?;
        let shape = if (2..=16).contains(&dim) {
            Shape::Rotated
        } else {
            leader.models[0].neuron.options().shape
        };
        let kind = super::kind(
            config.shape.unwrap_or(shape),
            config.normalize.unwrap_or(rival < NOISY),
            dim,
        );
        let most = (MOST_CENTERS * config.effort.factor().sqrt()) as usize;
        let wanted = (rows / ROWS_PER_PARAMETER / (2 * dim + 1)).clamp(FEWEST_CENTERS, most);
        let centers = affordable_centers(kind, config.centers.unwrap_or(wanted), workspace)?;
        Some(Self { kind: NeuronConfig { centers, width: WIDTH, ..kind }, rival })
    }

    /// Trains the wide neuron on each fold, and gives up early unless it is beating the small one.
    pub fn trial<'a>(self, workspace: &Arc<Workspace<'a>>) -> Result<Trial<'a>, Error> {
        let start = |(index, train)| {
            let model = FoldModel::placed(workspace.problem.search, self.kind, train, index)?;
            Ok(Run::new(model, workspace, train, 0.0..JUDGED_AT))
        };
        let mut runs =
            workspace.folds.par_iter().enumerate().map(start).collect::<Result<Vec<_>, Error>>()?;
        let mut advance_to = |share: f64| {
            let models = runs.par_iter_mut().map(|run| run.advance_to(share));
            Fitted::of(models.collect::<Result<_, _>>()?, workspace)
        };
        let early = advance_to(ABORT_AT[0])?;
        Ok(if early.error() > ABORT_AT[1] * self.rival { early } else { advance_to(1.0)? }.trial)
    }
}

pub fn refit(model: FoldModel, workspace: &Workspace<'_>, all: &Part) -> Result<FoldModel, Error> {
    Run::new(model, workspace, all, JUDGED_AT..1.0).advance_to(1.0)
}

/// A run of Adam over one part of the learning rate's schedule.
struct Run<'a> {
    model: FoldModel,
    workspace: &'a Workspace<'a>,
    rows: Samples<'a, f32>,
    adam: Adam,
    steps: usize,
}

impl<'a> Run<'a> {
    fn new(
        model: FoldModel,
        workspace: &'a Workspace<'a>,
        part: &'a Part,
        schedule: Range<f64>,
    ) -> Self {
        let rows = workspace.train_rows() as f64;
        let whole = (rows / 8.0).clamp(rows.min(2000.0), 8000.0)
            * workspace.problem.search.config.effort.factor().sqrt();
        let steps = (whole * (schedule.end - schedule.start)) as usize;

        // Two chunks a batch, for two threads.
        let plan = AdamPlan { steps, schedule, rows: part.len(), chunks: 2, seed: steps as u64 };
        let adam = Adam::of_neuron(&model.neuron, &model.parameters, RATES, plan);
        Self { model, workspace, rows: part.single.samples(), adam, steps }
    }

    /// Trains until `share` of this run's steps are taken, and returns the model of the averaged parameters.
    fn advance_to(&mut self, share: f64) -> Result<FoldModel, Error> {
        let Self { model, workspace, rows, adam, steps } = self;
        let gradient = |x: &[f64], batch: &[Range<usize>]| {
            let [a, b] = [0, 1].map(|at| rows.rows(batch[at].clone()));
            let block = model.neuron.bake(x)?;
            let block =
                if workspace.problem.limits.saturated { workspace.limited(block)? } else { block };
            let (sums, other) = rayon::join(|| a.gradient(&block), || b.gradient(&block));
            let mut sums = sums?;
            sums.merge(&other?);
            let per_term = 1.0 / ((a.len() + b.len()) * block.output_count()) as f64;
            Ok(model.neuron.pull_back(x, &sums)?.into_iter().map(|sum| sum * per_term).collect())
        };
        adam.run_until(
            (share * *steps as f64).ceil() as usize,
            gradient,
            workspace.problem.monitor.silent(),
        )?;
        Ok(FoldModel { parameters: adam.mean().to_vec(), ..model.clone() })
    }
}
