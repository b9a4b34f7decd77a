//! A neuron on each fold, and from there to a trial.

use super::minibatch;

use super::workspace::{Part, TrainBudget, Workspace};
use crate::model::Model;
use crate::search::config::parameter_count;
use crate::search::problem::Trial;
use crate::tuning::moving::REFIT_STEPS;
use crate::{Error, Learner, MovementReport, RowSource, Search, Units, solve_readout};
use rbf_core::{Block, Neuron, NeuronConfig, Seeding};
use rbf_place::{KMeansMode, PlaceOptions, PlacementReport, place};
use std::sync::Arc;

/// A neuron that is fitted to one fold.
#[derive(Clone)]
pub struct FoldModel {
    pub neuron: Neuron,
    pub parameters: Vec<f64>,
    /// The variance of the noise, as far as it is known. It sets the next ridge.
    pub noise: f64,
    pub mean_square_weight: f64,
    /// The ridge of its last L-BFGS fit.
    pub ridge: Option<f64>,
    /// How its centres were placed, or `None` once more centres have been added.
    pub placement: Option<PlacementReport>,
}

impl FoldModel {
    /// A neuron at its placed start. Each `variant` but the first starts k-means elsewhere.
    pub fn placed(
        search: &Search,
        config: NeuronConfig,
        part: &Part,
        variant: usize,
    ) -> Result<Self, Error> {
        let seeding = if variant == 0 { config.seeding } else { Seeding::KMeansPlusPlus };
        let (config, given) = (NeuronConfig { seeding, ..config }.check()?, search.config.place);
        let mode = if given.mode == KMeansMode::Auto { KMeansMode::Sample } else { given.mode };
        let rows = part.single.samples().rows(0..(30 * config.centers).max(4096));
        let placed = place(
            &rows.inputs,
            &config,
            1.0,
            &PlaceOptions { mode, seed: variant as u64, ..given },
        )?;
        let neuron = Neuron::new(config, placed.start.clone(), rows.targets.len())?;
        let placement = PlacementReport::of(&config, &[placed]);
        Ok(Self {
            parameters: vec![0.0; neuron.parameter_count()],
            neuron,
            noise: if config.normalize { 0.3 } else { 0.01 },
            mean_square_weight: 0.0,
            ridge: None,
            placement,
        })
    }

    pub fn block(&self) -> Result<Block, Error> {
        Ok(self.neuron.bake(&self.parameters)?)
    }

    /// Its `block` in the data's own units.
    fn model(&self, block: Block, workspace: &Workspace<'_>) -> Result<Model, Error> {
        let (block, name) =
            (workspace.encoding.units.restore(block)?, self.neuron.options().short_name());
        Model::of(name, block, &workspace.inputs, workspace.problem.all.input_count())
    }

    /// The model to save, refitted on every row that may be fitted.
    fn finish(&self, workspace: &Workspace<'_>, error: f64) -> Result<Model, Error> {
        let (problem, search) = (workspace.problem, workspace.problem.search);
        let part = || Part::new(&workspace.encoding, &problem.all.with_inputs(&workspace.inputs));
        let last = match self.ridge {
            _ if !problem.refits => self.clone(),
            None => minibatch::refit(self.clone(), workspace, &part())?,
            Some(_) => {
                let steps = search.config.steps.unwrap_or(REFIT_STEPS).min(REFIT_STEPS);
                self.trained(
                    search,
                    &TrainBudget {
                        part: &part(),
                        rows: usize::MAX,
                        steps,
                        monitor: problem.monitor.silent(),
                    },
                )?
            }
        };
        let mut block = last.block()?;
        // The search saw only a sample, but the weights can be solved on every row, a chunk at a time.
        if let Some(whole) = problem.whole.as_ref().filter(|_| !problem.limits.saturated) {
            let sums = workspace
                .encoding
                .rows(&whole.with_inputs(&workspace.inputs))
                .normal_equations(&block)?;
            let penalty =
                search.config.ridge_alpha.map_or(error, |ridge| ridge * whole.len() as f64);
            block = block.with_readout(&solve_readout(&sums, penalty)?)?;
        }
        let mut model = last.model(block, workspace)?;
        model.movement.push(MovementReport::of(
            last.neuron.options(),
            &[(last.neuron.movement(&last.parameters)?, 1.0)],
        ));
        model.placement.extend(last.placement);
        Ok(model)
    }
}

/// One kind and size of neuron, fitted to every fold and judged.
#[derive(Clone)]
pub struct Fitted<'a> {
    pub models: Vec<FoldModel>,
    pub trial: Trial<'a>,
    /// The penalized loss.
    pub loss: f64,
}

impl<'a> Fitted<'a> {
    pub fn of(mut models: Vec<FoldModel>, workspace: &Arc<Workspace<'a>>) -> Result<Self, Error> {
        let (problem, &NeuronConfig { shape, normalize, .. }) =
            (workspace.problem, &**models[0].neuron.options());
        let learner = Learner::Neuron { shape, normalize, minibatch: models[0].ridge.is_none() };
        let baked = models
            .iter()
            .map(|model| model.model(model.block()?, workspace))
            .collect::<Result<_, _>>()?;
        let judged = problem.judged(learner, baked)?;
        let error = judged.errors.mean_square;
        for model in &mut models {
            // A dev error far above the training error is overfitting, so the next ridge is larger.
            // Unnormalized bases keep a small ridge, because they win on low-noise data, where large
            // weights are signal.
            let overfit = (error / model.noise.max(1e-300)).clamp(1.0, 10.0);
            model.noise =
                if normalize { error.min(1.0) * overfit * overfit } else { model.noise.min(error) };
        }
        let (first, own) = (models[0].clone(), workspace.clone());
        let mut trial = problem.finished_by(judged, move || first.finish(&own, error));
        trial.attempt.ridge_alpha = models[0].ridge;
        Ok(Self {
            loss: problem.search.penalized_loss(error, trial.attempt.parameters),
            models,
            trial,
        })
    }

    pub fn error(&self) -> f64 {
        self.trial.errors.mean_square
    }
}

/// The numbers in the block that such a neuron becomes, with its warps and limits.
pub fn size(neuron: &NeuronConfig, units: &Units) -> usize {
    let (outputs, warps) =
        (units.targets.len(), units.inputs.iter().filter(|unit| unit.warp.is_some()).count());
    parameter_count(neuron, outputs) + 2 * (warps + neuron.dim + outputs)
}

/// The most centres, up to `wanted`, that the user's budget allows.
pub fn affordable_centers(
    kind: NeuronConfig,
    wanted: usize,
    workspace: &Workspace<'_>,
) -> Option<usize> {
    let size = |centers| size(&NeuronConfig { centers, ..kind }, &workspace.encoding.units);
    (2..=wanted).rev().find(|&centers| workspace.problem.search.allows(size(centers)))
}
