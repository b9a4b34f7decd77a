//! From `--config` and `--set` to the options of the libraries.

mod family;
mod keys;

pub use family::Family;

use anyhow::{Context, Result};
use rbf_core::NeuronConfig;
use rbf_io::{Cause, Setting};
use rbf_net::GrowConfig;
use rbf_place::PlaceOptions;
use rbf_train::{LbfgsConfig, TrainConfig};
use std::path::Path;

/// Every option that a user can set. What is `None` is left to the command.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The entries of `model.ref_functions`.
    listed: Vec<Family>,
    /// Bare neuron options, which apply to every family.
    bare: Vec<Setting>,
    pub(crate) place: PlaceOptions,
    lbfgs: LbfgsConfig,
    pub(crate) ridge_alpha: Option<f64>,
    pub(crate) steps: Option<usize>,
    patience: Option<usize>,
    pub(crate) censor_at: Option<f64>,
    /// The options that only growth has. The others are filled in by [`Config::grow`].
    grow: GrowConfig,
    skip_finetuning: bool,
    tame_tails: Option<bool>,
    /// TorchSONN's keys that were set and mean nothing here.
    pub(crate) without_effect: Vec<String>,
}

impl Config {
    pub(crate) fn load(file: Option<&Path>, assignments: &[String]) -> Result<Self> {
        let mut config = Self::default();
        if let Some(file) = file {
            config
                .apply(rbf_io::read_settings(file)?)
                .map_err(|cause| cause.in_file(file.display()))?;
        }
        for assignment in assignments {
            let applied =
                Setting::from_assignment(assignment).and_then(|settings| config.apply(settings));
            applied.with_context(|| format!("--set {assignment}"))?;
        }
        Ok(config)
    }

    /// Takes in settings, and checks each option's own rules at once, so that an error can name
    /// where it was set.
    pub fn apply(&mut self, settings: Vec<Setting>) -> Result<(), Cause> {
        settings.into_iter().try_for_each(|setting| keys::apply(self, setting))?;
        self.grow(vec![NeuronConfig::default()])
            .check()
            .map_err(|error| Cause::Malformed(error.to_string()))?;
        self.families()?.iter().try_for_each(Family::check_alone)
    }

    /// The families of neurons: those listed, or else one with the defaults.
    pub(crate) fn families(&self) -> Result<Vec<Family>, Cause> {
        let mut families =
            if self.listed.is_empty() { vec![Family::default()] } else { self.listed.clone() };
        for family in &mut families {
            self.bare.iter().try_for_each(|setting| family.apply(setting))?;
        }
        Ok(families)
    }

    /// Whether the user has said how centres are placed or how the optimizer works.
    pub(crate) fn has_set_method(&self) -> bool {
        let defaults = PlaceOptions { seed: self.place.seed, ..PlaceOptions::default() };
        self.lbfgs != LbfgsConfig::default() || self.patience.is_some() || self.place != defaults
    }

    pub(crate) fn grow(&self, families: Vec<NeuronConfig>) -> GrowConfig {
        GrowConfig {
            families,
            tame_tails: self.tame_tails.unwrap_or(self.listed.is_empty() && self.bare.is_empty()),
            censor_at: self.censor_at,
            finetune_steps: if self.skip_finetuning { 0 } else { self.grow.finetune_steps },
            place: self.place,
            train: self.train(self.grow.train),
            residual_ridge: if self.ridge_alpha.is_some() { 0.0 } else { self.grow.residual_ridge },
            ..self.grow
        }
    }

    /// The options of training, with `defaults` for those that were not set.
    pub(crate) fn train(&self, defaults: TrainConfig) -> TrainConfig {
        TrainConfig {
            ridge_alpha: self.ridge_alpha.unwrap_or(defaults.ridge_alpha),
            steps: self.steps.unwrap_or(defaults.steps),
            patience: self.patience.unwrap_or(defaults.patience),
            lbfgs: self.lbfgs,
        }
    }
}
