//! What every learner is given, and what it gives back.

use super::{Attempt, Heuristic, Learner, Search, screening};
use crate::model::{Edges, Model};
use crate::study::{Errors, Judge};
use crate::{Constraints, Dataset, Encoding, Error, Monitor, OutputLimits, Plan, Study, logistic};
use rbf_core::{LossFunction, Shape};
use std::sync::Arc;

pub struct Problem<'a> {
    pub search: &'a Search,
    pub constraints: &'a Constraints,
    pub monitor: Monitor<'a>,
    pub judge: Judge<'a>,
    /// The observations that the saved model is fitted to.
    pub all: Dataset<'a>,
    /// Whether `all` includes the dev rows. If not, it is the one fold's training rows.
    pub refits: bool,
    /// All rows of a table that the observations are only a sample of.
    pub whole: Option<Dataset<'a>>,
    pub is_log: bool,
    /// The inputs that bumps may read, in an order that does not depend on the table's.
    pub inputs: Vec<usize>,
    /// The working units of those inputs and of the targets.
    pub encoding: Encoding,
    /// The limits of the outputs, in working units.
    pub limits: OutputLimits,
    first_target: usize,
    /// The input ranges of each fold's training rows, and then of all rows.
    edges: Vec<Edges>,
}

/// One kind and size of model, fitted to every fold.
#[derive(Clone)]
pub struct Trial<'a> {
    pub attempt: Attempt,
    /// One for each fold.
    pub models: Arc<[Model]>,
    pub errors: Errors,
    /// Gives the model to save.
    pub finish: Arc<dyn Fn() -> Result<Model, Error> + Send + Sync + 'a>,
}

impl Trial<'_> {
    /// Corrects the size of an average for a `part` of it whose final model is smaller than its folds'
    /// models, as after thinning.
    pub fn sized_with(mut self, part: &Trial<'_>) -> Self {
        let largest = |size: fn(&Model) -> usize| part.models.iter().map(size).max().unwrap_or(0);
        let Attempt { centers, parameters, .. } = &mut self.attempt;
        *centers = (*centers + part.attempt.centers).saturating_sub(largest(Model::center_count));
        *parameters =
            (*parameters + part.attempt.parameters).saturating_sub(largest(Model::parameter_count));
        self
    }
}

/// One model for each fold, and their errors.
pub struct Judged {
    learner: Learner,
    models: Vec<Model>,
    pub errors: Errors,
}

impl<'a> Problem<'a> {
    /// The measure that trials compete on. Less is better.
    pub fn penalized_loss(&self, trial: &Trial<'_>) -> f64 {
        self.search.penalized_loss(trial.errors.mean_square, trial.attempt.parameters)
    }

    pub fn new(
        (search, constraints): (&'a Search, &'a Constraints),
        study: &'a Study<'a>,
        mut judge: Judge<'a>,
        targets: &[usize],
        refits: bool,
        monitor: Monitor<'a>,
    ) -> Result<Self, Error> {
        judge.arithmetic = search.config.arithmetic;
        let all = if refits {
            study.observations().with_targets(targets)
        } else {
            judge.folds[0].train.clone()
        };
        let whole = (refits && study.is_sampled()).then(|| study.rows().with_targets(targets));
        let inputs = screening::inputs_for_bumps(search, &all)?;
        let warps = search.config.warp_inputs.unwrap_or(search.uses(Heuristic::InputWarps));
        let (encoding, limits) = if all.class_count().is_some() {
            (
                logistic::encoding(&all.with_inputs(&inputs), warps)?,
                OutputLimits { ranges: Vec::new(), saturated: false },
            )
        } else {
            let encoding =
                Encoding::new(&all.with_inputs(&inputs), &[], warps, LossFunction::Squared)?;
            let limits = OutputLimits::of(whole.as_ref().unwrap_or(&all), &encoding);
            (encoding, limits)
        };
        let fitted =
            judge.folds.iter().map(|fold| &fold.train).chain([whole.as_ref().unwrap_or(&all)]);
        let (edges, is_log) =
            (fitted.map(Edges::of).collect(), study.report.plan == Plan::Stretches);
        Ok(Self {
            search,
            constraints,
            monitor,
            judge,
            all,
            refits,
            whole,
            is_log,
            inputs,
            encoding,
            limits,
            first_target: targets[0],
            edges,
        })
    }

    /// Judges one model for each fold. `finish` fits the same kind to all rows.
    pub fn trial(
        &'a self,
        learner: Learner,
        models: Vec<Model>,
        finish: impl Fn() -> Result<Model, Error> + Send + Sync + 'a,
    ) -> Result<Trial<'a>, Error> {
        Ok(self.finished_by(self.judged(learner, models)?, finish))
    }

    /// The first half of [`Self::trial`], for a learner whose last fit depends on the errors.
    pub fn judged(&self, learner: Learner, models: Vec<Model>) -> Result<Judged, Error> {
        let models = models
            .into_iter()
            .zip(&self.edges)
            .map(|(model, edges)| self.bounded(learner, model, edges));
        let models = models.collect::<Result<Vec<_>, _>>()?;
        let errors = self.judge.errors(&Model::networks(&models)?)?;
        let models = models
            .into_iter()
            .map(|model| model.times(errors.sharpening))
            .collect::<Result<_, _>>()?;
        Ok(Judged { learner, models, errors })
    }

    pub fn finished_by(
        &'a self,
        Judged { learner, models, errors }: Judged,
        finish: impl Fn() -> Result<Model, Error> + Send + Sync + 'a,
    ) -> Trial<'a> {
        let attempt = Attempt {
            learner,
            target: self.first_target,
            centers: models.iter().map(Model::center_count).max().unwrap_or(0),
            parameters: models.iter().map(Model::parameter_count).max().unwrap_or(0),
            ridge_alpha: None,
            rmse: self.judge.rmse(&errors),
        };
        let (edges, sharpening) = (&self.edges[self.edges.len() - 1], errors.sharpening);
        let finish = Arc::new(move || self.bounded(learner, finish()?.times(sharpening)?, edges));
        Trial { attempt, models: models.into(), errors, finish }
    }

    /// Any model but a plane gets limits for its inputs and outputs, and all get the user's.
    fn bounded(&self, learner: Learner, mut model: Model, edges: &Edges) -> Result<Model, Error> {
        if learner == Learner::Linear {
            return self.constraints.limit(model);
        }
        edges.limit(&mut model.nodes)?;
        if self.all.class_count().is_some() {
            return Ok(model);
        }
        let of_targets = self.limits.ranges.iter().zip(&self.encoding.units.targets);
        let ranges: Vec<_> =
            of_targets.map(|(range, unit)| range.map(|end| unit.invert(end))).collect();
        self.constraints.limit(model.clipped(&ranges)?)
    }

    /// Whether the options and the targets leave room for kriging.
    pub fn allows_kriging(&self) -> bool {
        self.all.target_count() == 1
            && self.all.len() >= 4
            && self.search.is_wholly_free()
            && self.search.uses(Heuristic::Kriging)
    }

    /// Whether kriging can see all rows, or of a log all that it needs.
    pub fn suits_kriging(&self) -> bool {
        self.allows_kriging() && (self.all.len() <= self.search.most_rows_to_krige() || self.is_log)
    }

    /// The size of the smallest model that the options allow.
    pub fn least_parameters(&self) -> usize {
        let (config, outputs) = (&self.search.config, self.encoding.units.targets.len());
        if self.search.is_free() {
            return 2 * outputs + self.search.config.reserved_parameters;
        }
        let neuron =
            super::moving::kind(config.shape.unwrap_or(Shape::Round), true, self.inputs.len());
        super::moving::size(
            &rbf_core::NeuronConfig { centers: config.centers.unwrap_or(2), ..neuron },
            &self.encoding.units,
        ) + config.reserved_parameters
    }
}
