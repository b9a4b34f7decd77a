//! From options to the checked configurations of the crates that train.

use super::{Family, Options, PlacementOptions, SearchOptions, TrainingOptions};
use rbf_codegen::Precision;
use rbf_core::{Error, LossFunction, NeuronConfig, Placement};
use rbf_net::{GrowConfig, Grower};
use rbf_place::PlaceOptions;
use rbf_train::{Arithmetic, LbfgsConfig, Search, SearchConfig, TrainConfig, Validation};
use std::num::NonZeroUsize;

/// More families than this in one layer is a mistake.
const MOST_FAMILIES: usize = 64;

impl Family {
    /// The neuron, with `dim` inputs unless the family says otherwise.
    fn neuron(&self, dim: usize) -> NeuronConfig {
        let default = NeuronConfig::default();
        NeuronConfig {
            centers: self.centers.unwrap_or(default.centers),
            dim: self.dim.unwrap_or(dim),
            shape: self.shape.unwrap_or(default.shape),
            normalize: self.normalize.unwrap_or(default.normalize),
            placement: self.placement,
            seeding: self.seeding,
            width: self.width,
            learn_centers: self.learn_centers,
            learn_widths: self.learn_widths,
            center_radius: self.center_radius,
            width_band: self.width_band,
            linear: self.linear,
            standardize: self.standardize,
            activation: self.activation,
        }
    }
}

impl Options {
    /// Checks every rule that needs no table, and names the first option that breaks one.
    pub fn check(&self) -> Result<(), Error> {
        // Whether `centers` makes a full grid depends on the number of inputs.
        let ungridded = |family: &Family| Family { placement: Placement::KMeans, ..family.clone() };
        Self { families: self.families.iter().map(ungridded).collect(), ..self.clone() }
            .grower(1)
            .map(drop)
    }

    /// The search of `fit`. It is for exactly one neuron if that neuron's size and shape are both
    /// set, or if any option of its placement, its bounds or its optimizer is not the default.
    pub(crate) fn search(
        &self,
        max_parameters: Option<usize>,
        reserved_parameters: usize,
    ) -> Result<Search, Error> {
        self.check()?;
        let rule = "one family for `fit`, which makes one neuron; `grow` takes several";
        let [family] = &self.families[..] else {
            return Err(Error::value("ref_functions", rule, self.families.len()));
        };
        let &Family { centers, dim, shape, normalize, max_neuron_models, .. } = family;
        let TrainingOptions { ridge_alpha, steps, .. } = self.training;
        let is_exact = centers.is_some() && shape.is_some()
            || *family
                != Family {
                    centers,
                    dim,
                    shape,
                    normalize,
                    max_neuron_models,
                    ..Family::default()
                }
            || self.placement != PlacementOptions::default()
            || self.training
                != TrainingOptions { ridge_alpha, steps, ..TrainingOptions::default() };
        let SearchOptions { goal_rmse, effort, .. } = self.search;
        let config = SearchConfig {
            centers,
            shape,
            normalize,
            ridge_alpha,
            steps,
            neuron: is_exact.then(|| family.neuron(1)),
            warp_inputs: self.warp_inputs,
            loss: self.loss(),
            train: self.train(TrainConfig::default())?,
            place: self.place()?,
            max_parameters,
            reserved_parameters,
            arithmetic: match self.search.settled_precision() {
                Precision::F64 => Arithmetic::F64,
                Precision::F32 => Arithmetic::F32,
                Precision::Fixed => Arithmetic::Fixed,
            },
            goal_rmse,
            effort,
            validation: self.validation(),
            without: None,
        };
        config.check()
    }

    /// The grower of `grow`, for a table with so many inputs.
    pub(crate) fn grower(&self, inputs: usize) -> Result<Grower, Error> {
        Error::require_count("ref_functions", 1, MOST_FAMILIES, self.families.len())?;
        let (growth, default, usual) =
            (&self.growth, GrowConfig::default(), NeuronConfig::default());
        let own_limit = |family: &Family| family.max_neuron_models.or(growth.max_neuron_models);
        let is_usual = self.families.iter().all(|family| family.neuron(usual.dim) == usual);
        let config = GrowConfig {
            families: self
                .families
                .iter()
                .map(|family| family.neuron(usual.dim.min(inputs)))
                .collect(),
            family_max_neuron_models: self.families.iter().map(own_limit).collect(),
            warp_inputs: self.warp_inputs.unwrap_or(is_usual),
            nbest_neurons: growth.nbest_neurons,
            max_neuron_models: growth.max_neuron_models,
            shortcut: growth.shortcut,
            use_output_projection: growth.use_output_projection,
            selection: growth.selection,
            orth_threshold: growth.orth_threshold,
            max_layer_count: growth.max_layer_count,
            max_residual_layers: growth.max_residual_layers,
            criterion_minimum_width: growth.criterion_minimum_width,
            stop_epsilon: growth.stop_epsilon,
            stop_min_delta: growth.stop_min_delta,
            loss: self.loss(),
            finetune_steps: if growth.finetune { growth.finetune_steps } else { 0 },
            place: self.place()?,
            train: self.train(default.train)?,
            residual_ridge: if self.training.ridge_alpha.is_some() {
                0.0
            } else {
                default.residual_ridge
            },
        };
        config.check()
    }

    pub(crate) fn validation(&self) -> Validation {
        Validation { row_order: self.row_order, keep_outliers: self.keep_outliers }
    }

    pub(crate) fn loss(&self) -> LossFunction {
        self.training
            .censor_target_at
            .map_or(LossFunction::Squared, |at| LossFunction::Censored { at })
    }

    fn place(&self) -> Result<PlaceOptions, Error> {
        let PlacementOptions { sample_rows, mode, iterations, passes } = self.placement;
        let positive = |name, count| {
            NonZeroUsize::new(count).ok_or_else(|| Error::value(name, "at least 1", count))
        };
        let (sample_rows, passes) =
            (positive("input_sample_rows", sample_rows)?, positive("rbf_kmeans_passes", passes)?);
        Ok(PlaceOptions { sample_rows, mode, iterations, passes, seed: self.seed })
    }

    /// The options of training, with `defaults` for those that are left open.
    fn train(&self, defaults: TrainConfig) -> Result<TrainConfig, Error> {
        let TrainingOptions {
            ridge_alpha,
            steps,
            patience,
            history_size,
            max_step,
            curvature_eps,
            ..
        } = self.training;
        Error::require(patience > 0, "patience", "at least 1", patience)?;
        Ok(TrainConfig {
            ridge_alpha: ridge_alpha.unwrap_or(defaults.ridge_alpha),
            steps: steps.unwrap_or(defaults.steps),
            patience,
            lbfgs: LbfgsConfig { history_size, max_step, curvature_eps },
        })
    }
}
