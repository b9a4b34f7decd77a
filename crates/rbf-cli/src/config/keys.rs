//! The dotted keys, which are TorchSONN's.

use super::family::NEURON_KEYS;
use super::{Config, Family};
use rbf_core::Error;
use rbf_io::{Cause, Setting, Value};
use std::num::NonZeroUsize;

/// A key, and what setting it does to a `T`.
pub struct Key<T> {
    pub name: &'static str,
    pub apply: fn(&mut T, &Value) -> Result<(), Cause>,
}

/// `key!("name", |target, value, name| statement)`
macro_rules! key {
    ($name:literal, |$target:pat_param, $value:ident, $key:pat_param| $body:expr) => {
        Key {
            name: $name,
            apply: |$target, $value| {
                let $key = $name;
                $body;
                Ok(())
            },
        }
    };
}
pub(super) use key;

const KEYS: &[Key<Config>] = &[
    key!("model.type", |_, v, k| Error::choose(k, &v.word(k)?, &[("regressor", ())])?),
    key!("model.ref_functions", |c, v, _| c.listed = Family::list(v)?),
    key!("model.nbest_neurons", |c, v, k| c.grow.nbest_neurons = v.count(k)?),
    key!("model.max_neuron_models", |c, v, k| c.grow.max_neuron_models =
        v.unless_null(|v| v.count(k))?),
    key!("model.shortcut", |c, v, k| c.grow.shortcut = v.flag(k)?),
    key!("model.shortcut.raw_features", |c, v, k| c.grow.shortcut = v.flag(k)?),
    key!("model.use_output_projection", |c, v, k| c.grow.use_output_projection = v.flag(k)?),
    key!("model.tame_tails", |c, v, k| c.tame_tails = Some(v.flag(k)?)),
    key!("finetune_end_to_end", |c, v, k| c.skip_finetuning = !v.flag(k)?),
    key!("train.finetune_steps", |c, v, k| c.grow.finetune_steps = v.count(k)?),
    key!("train.neuron_selection_method", |c, v, k| c.grow.selection = v.word(k)?.parse()?),
    key!("train.neuron_selection_orth_threshold", |c, v, k| c.grow.orth_threshold = v.number(k)?),
    key!("train.max_layer_count", |c, v, k| c.grow.max_layer_count = v.count(k)?),
    key!("train.max_residual_layers", |c, v, k| c.grow.max_residual_layers = v.count(k)?),
    key!("train.criterion_minimum_width", |c, v, k| c.grow.criterion_minimum_width = v.count(k)?),
    key!("train.stop_train_epsilon_condition", |c, v, k| c.grow.stop_epsilon = v.number(k)?),
    key!("train.stop_train_min_delta", |c, v, k| c.grow.stop_min_delta = v.number(k)?),
    key!("train.ridge_alpha", |c, v, k| c.ridge_alpha = v.unless_null(|v| v.number(k))?),
    key!("train.steps", |c, v, k| c.steps = Some(v.count(k)?)),
    key!("train.patience", |c, v, k| c.patience = Some(positive(v, k)?.get())),
    key!("train.censor_target_at", |c, v, k| c.censor_at = v.unless_null(|v| finite(v, k))?),
    key!("train.seed", |c, v, k| c.place.seed = v.count(k)?),
    key!("train.input_sample_rows", |c, v, k| c.place.sample_rows = positive(v, k)?),
    key!("train.rbf_kmeans_iters", |c, v, k| c.place.iterations = v.count(k)?),
    key!("train.rbf_kmeans_mode", |c, v, k| c.place.mode = v.word(k)?.parse()?),
    key!("train.rbf_kmeans_passes", |c, v, k| c.place.passes = positive(v, k)?),
    key!("train.optimizer.optimizer_params.history_size", |c, v, k| c.lbfgs.history_size =
        v.count(k)?),
    key!("train.optimizer.optimizer_params.max_step", |c, v, k| c.lbfgs.max_step =
        v.unless_null(|v| v.number(k))?),
    key!("train.optimizer.optimizer_params.curvature_eps", |c, v, k| c.lbfgs.curvature_eps =
        v.unless_null(|v| v.number(k))?),
];

/// TorchSONN's keys that mean nothing here. Each also stands for every key below it.
const WITHOUT_EFFECT: &str = "defaults hydra resume tutorial train_on_first_half \
    finetune_drop_head finetune_prune_first \
    model.normalize model.num_classes model.num_out_neurons model.output_clamp_value \
    model.shortcut.prev_layers model.soft_binner model.soft_binner_scale model.squash_core_range \
    model.squash_method model.squash_n_sigma model.use_layer_norm model.use_neuron_proj \
    train.batch_size train.bias_ce_type train.checkpoint_dir train.criterion_type train.device \
    train.divergence_threshold train.dtype train.early_stop_completion_percentage \
    train.early_stop_patience train.early_stop_source train.early_stop_tolerance_steps \
    train.error_alpha train.error_normalization train.eval_display_interval \
    train.eval_smoothing_factor train.eval_step_interval train.finetune_train train.keep_last_n \
    train.layer_err_criterion train.layer_err_source train.layer_finetune \
    train.log_layer_diagnostics train.manual_best_neurons_selection train.max_best_neurons_count \
    train.min_best_neurons_count train.normalize train.optimizer.name train.optimizer.verbose \
    train.optimizer.optimizer_params train.out_proj_train train.precompute_features \
    train.save_interval train.save_last_layer train.scheduler train.shared_proj_lr_multiplier \
    train.shuffle train.skip_saving_at_epoch_end train.stop_source train.train_loss_tol \
    train.train_loss_window train.verbose";

pub fn apply(config: &mut Config, setting: Setting) -> Result<(), Cause> {
    let Setting { key: name, value } = &setting;
    if let Some(key) = KEYS.iter().find(|key| key.name == name) {
        return (key.apply)(config, value);
    }
    if Family::key_of(name).is_some() {
        config.bare.push(setting);
        return Ok(());
    }
    let is_under = |section: &str, key: &str| {
        key.strip_prefix(section).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    let known = || KEYS.iter().map(|key| key.name).chain(NEURON_KEYS.iter().map(|key| key.name));
    if known().any(|key| is_under(name, key)) && value.is_null() {
        return Ok(());
    }
    if let Some(section) = WITHOUT_EFFECT.split(' ').find(|section| is_under(section, name)) {
        // This section has keys that do count, so a misspelt one is named in full.
        let shown = if section.ends_with("optimizer_params") { name } else { section };
        if !config.without_effect.iter().any(|named| named == shown) {
            config.without_effect.push(shown.into());
        }
        return Ok(());
    }
    if let Some(family) = name.strip_prefix("model.ref_functions.") {
        return Err(Cause::Malformed(format!(
            "model.ref_functions is a list: put `- ` before {family:?}"
        )));
    }
    // A key in the wrong section is nearer to its own name than to any neighbour.
    let last = |key: &str| key.rsplit('.').next().map(str::to_owned);
    Err(match known().find(|key| last(key) == last(name)) {
        Some(misplaced) => Cause::unknown("key", name, [misplaced]),
        None => Cause::unknown("key", name, known().chain(WITHOUT_EFFECT.split(' '))),
    })
}

fn positive(value: &Value, key: &'static str) -> Result<NonZeroUsize, Error> {
    NonZeroUsize::new(value.count(key)?).ok_or_else(|| Error::value(key, "at least 1", value))
}

fn finite(value: &Value, key: &'static str) -> Result<f64, Error> {
    let number = value.number(key)?;
    Error::require(number.is_finite(), key, "finite", number).map(|()| number)
}
