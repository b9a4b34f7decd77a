//! Every option of `fit` and `grow`. A default means the same whether it is given or not.

mod checked;

use rbf_codegen::Precision;
use rbf_core::{Activation, NeuronConfig, Placement, Seeding, Shape};
use rbf_io::Draw;
use rbf_net::{GrowConfig, Selection};
use rbf_place::{KMeansMode, PlaceOptions};
use rbf_train::{Effort, LbfgsConfig, RowOrder, TrainConfig};
use serde::{Deserialize, Serialize};
use std::num::NonZeroUsize;

/// What to fit, and how. What is `None` is chosen from the data.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The columns to predict. An entry that is no column's name may be a list, such as `a,b`.
    pub targets: Vec<String>,
    /// The columns to predict from, likewise. If there are none, every other column but IDs, free text and dates.
    pub inputs: Vec<String>,
    /// The columns whose numbers are codes, likewise. A column of text is a category anyway.
    pub categorical: Vec<String>,
    /// Whether the target's numbers are classes. Its words always are.
    pub classify: bool,
    /// A column of row weights.
    pub weight: Option<String>,
    /// A column, of numbers or text, that is equal for rows which belong together, such as those of
    /// one batch. Each group is held out whole.
    pub group: Option<String>,
    /// Whether the rows are a log in time order.
    pub row_order: RowOrder,
    /// Whether rows that look like glitches are fitted too.
    pub keep_outliers: bool,
    /// The share of the rows that judge and are never fitted. 0 fits on every row.
    pub dev_fraction: Option<f64>,
    /// The most rows that are held in memory. Of a longer table the search sees a sample, and the
    /// weights then see every row. If `None`, 16 million cells' worth, from 4,000 to 2 million.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rows_in_memory: Option<NonZeroUsize>,
    /// The inputs along which no output of `fit` may fall, listed as `inputs` are.
    pub rises: Vec<String>,
    /// The inputs along which none may rise.
    pub falls: Vec<String>,
    /// The least and the greatest that any output of `fit` may be.
    pub limits: [Option<f64>; 2],
    /// It reaches only k-means++ and the draw of a layer's candidates.
    pub seed: u64,
    /// Whether inputs with heavy tails are warped. If `None`, they are unless the neurons are set in detail.
    pub warp_inputs: Option<bool>,
    /// The kinds of neuron: one for `fit`, and for `grow` all that compete in a layer.
    pub families: Vec<Family>,
    /// How centres get their start.
    pub placement: PlacementOptions,
    /// How a neuron is trained.
    pub training: TrainingOptions,
    /// The budgets of `fit`.
    pub search: SearchOptions,
    /// The layers of `grow`.
    pub growth: GrowthOptions,
}

/// A kind of neuron. The fields are those of [`NeuronConfig`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Family {
    /// The number of bumps. If `None`, `fit` searches and `grow` takes 16.
    pub centers: Option<usize>,
    /// The inputs per neuron. If `None`, `fit` takes all and `grow` takes 2.
    pub dim: Option<usize>,
    /// The form of a bump. If `None`, `fit` searches and `grow` takes round ones.
    pub shape: Option<Shape>,
    /// Whether bumps are divided by their sum. If `None`, `fit` searches and `grow` divides.
    pub normalize: Option<bool>,
    /// How the centres get their start.
    pub placement: Placement,
    /// Where k-means starts.
    pub seeding: Seeding,
    /// The starting width over the local spacing of centres.
    pub width: f64,
    /// Whether training moves the centres.
    pub learn_centers: bool,
    /// Whether training changes the widths.
    pub learn_widths: bool,
    /// How far a centre may move, over the local spacing. `None` sets no bound.
    pub center_radius: Option<f64>,
    /// The factor by which a width may grow or shrink.
    pub width_band: f64,
    /// Whether the neuron has a linear part.
    pub linear: bool,
    /// Whether inputs are standardized.
    pub standardize: bool,
    /// The function applied to the weighted sum.
    pub activation: Activation,
    /// This family's own [`GrowthOptions::max_neuron_models`].
    pub max_neuron_models: Option<usize>,
}

/// The input pass, which places centres.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PlacementOptions {
    /// The most rows in the sample that k-means starts from.
    pub sample_rows: usize,
    /// Which rows k-means sees.
    pub mode: KMeansMode,
    /// The most Lloyd iterations on the sample.
    pub iterations: usize,
    /// The number of streamed passes.
    pub passes: usize,
}

/// The loss and the optimizer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingOptions {
    /// The factor of the squared weights in the loss.
    pub ridge_alpha: Option<f64>,
    /// The most L-BFGS iterations of each fit.
    pub steps: Option<usize>,
    /// An exact neuron stops after this many iterations without a better dev error.
    pub patience: usize,
    /// A target at or above this means "at least this much". `None` censors nothing.
    pub censor_target_at: Option<f64>,
    /// The pairs that L-BFGS keeps.
    pub history_size: usize,
    /// Its longest update. `None` lifts the guard.
    pub max_step: Option<f64>,
    /// The least cosine of a pair that it keeps. `None` lifts the guard.
    pub curvature_eps: Option<f64>,
}

/// What `fit` may spend.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchOptions {
    /// The most numbers that the model may hold.
    pub max_parameters: Option<usize>,
    /// The most bytes of flash that its C may take in the layout `tables`. See [`crate::Footprint`].
    pub max_flash: Option<usize>,
    /// The arithmetic that it will run in. If `None`, f32 under `max_flash`, and else f64.
    pub precision: Option<Precision>,
    /// Growth stops once the held-out RMSE of every target is at most this.
    pub goal_rmse: Option<f64>,
    /// How much time to spend.
    pub effort: Effort,
}

impl SearchOptions {
    /// The precision that is asked for or implied.
    pub(crate) fn settled_precision(&self) -> Precision {
        self.precision.unwrap_or(if self.max_flash.is_some() {
            Precision::F32
        } else {
            Precision::F64
        })
    }
}

/// How `grow` makes layers. The fields are those of [`GrowConfig`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GrowthOptions {
    /// The survivors of a layer.
    pub nbest_neurons: usize,
    /// The most candidates per family and layer. `None` tries all.
    pub max_neuron_models: Option<usize>,
    /// Whether the raw inputs feed every layer.
    pub shortcut: bool,
    /// Whether a linear head combines survivors.
    pub use_output_projection: bool,
    /// How survivors are chosen.
    pub selection: Selection,
    /// For [`Selection::OmpMixed`]: the least share of a candidate's norm that must be new.
    pub orth_threshold: f64,
    /// The most layers.
    pub max_layer_count: usize,
    /// The most of them that are fitted to a residual.
    pub max_residual_layers: usize,
    /// Growth stops after this many layers without an improvement.
    pub criterion_minimum_width: usize,
    /// The share of the best dev error that an improvement must gain.
    pub stop_epsilon: f64,
    /// The amount that it must gain, if that is more.
    pub stop_min_delta: f64,
    /// Whether all parameters are afterwards trained at once.
    pub finetune: bool,
    /// The most steps of that.
    pub finetune_steps: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            targets: Vec::new(),
            inputs: Vec::new(),
            categorical: Vec::new(),
            classify: false,
            weight: None,
            group: None,
            row_order: RowOrder::Auto,
            keep_outliers: false,
            dev_fraction: None,
            rows_in_memory: None,
            rises: Vec::new(),
            falls: Vec::new(),
            limits: [None; 2],
            seed: PlaceOptions::default().seed,
            warp_inputs: None,
            families: vec![Family::default()],
            placement: PlacementOptions::default(),
            training: TrainingOptions::default(),
            search: SearchOptions::default(),
            growth: GrowthOptions::default(),
        }
    }
}

impl Default for Family {
    fn default() -> Self {
        let neuron = NeuronConfig::default();
        Self {
            centers: None,
            dim: None,
            shape: None,
            normalize: None,
            placement: neuron.placement,
            seeding: neuron.seeding,
            width: neuron.width,
            learn_centers: neuron.learn_centers,
            learn_widths: neuron.learn_widths,
            center_radius: neuron.center_radius,
            width_band: neuron.width_band,
            linear: neuron.linear,
            standardize: neuron.standardize,
            activation: neuron.activation,
            max_neuron_models: None,
        }
    }
}

impl Default for PlacementOptions {
    fn default() -> Self {
        let PlaceOptions { sample_rows, mode, iterations, passes, .. } = PlaceOptions::default();
        Self { sample_rows: sample_rows.get(), mode, iterations, passes: passes.get() }
    }
}

impl Default for TrainingOptions {
    fn default() -> Self {
        let TrainConfig { patience, lbfgs, .. } = TrainConfig::default();
        let LbfgsConfig { history_size, max_step, curvature_eps } = lbfgs;
        Self {
            ridge_alpha: None,
            steps: None,
            patience,
            censor_target_at: None,
            history_size,
            max_step,
            curvature_eps,
        }
    }
}

impl Default for GrowthOptions {
    fn default() -> Self {
        let grow = GrowConfig::default();
        Self {
            nbest_neurons: grow.nbest_neurons,
            max_neuron_models: grow.max_neuron_models,
            shortcut: grow.shortcut,
            use_output_projection: grow.use_output_projection,
            selection: grow.selection,
            orth_threshold: grow.orth_threshold,
            max_layer_count: grow.max_layer_count,
            max_residual_layers: grow.max_residual_layers,
            criterion_minimum_width: grow.criterion_minimum_width,
            stop_epsilon: grow.stop_epsilon,
            stop_min_delta: grow.stop_min_delta,
            finetune: true,
            finetune_steps: grow.finetune_steps,
        }
    }
}

impl Options {
    /// The defaults, for one target.
    pub fn for_target(name: &str) -> Self {
        Self { targets: vec![name.into()], ..Self::default() }
    }

    /// Which rows of a table of this size make its sample.
    pub fn draw(&self, rows: usize, columns: usize) -> Draw {
        Draw::within(rows, self.rows_held(columns))
    }

    pub(crate) fn rows_held(&self, columns: usize) -> NonZeroUsize {
        // Half of this, which a draw may come to, is still more than the search looks at.
        let usual = (16_000_000 / columns.max(1)).clamp(4000, 2_000_000);
        self.rows_in_memory.or(NonZeroUsize::new(usual)).unwrap_or(NonZeroUsize::MAX)
    }
}
