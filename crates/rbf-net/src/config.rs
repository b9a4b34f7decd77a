use rbf_core::{Error, LossFunction, NeuronConfig, NeuronOptions};
use rbf_place::PlaceOptions;
use rbf_train::{Cancel, Monitor, TrainConfig, Trainer};

/// The most survivors of a layer.
const MOST_SURVIVORS: usize = 1024;
/// The most candidates of one family in a layer.
pub const MOST_CANDIDATES: usize = 1_000_000;

rbf_core::named_choices! {
    /// How a layer's survivors are chosen.
    Selection, "neuron_selection_method" {
        /// One by one, by what each adds to the linear head. Once depth stops paying, further layers
        /// are fitted to the residual, and join the head beside the earlier ones.
        #[default]
        Gain = "gain",
        /// By least dev error.
        Plain = "plain",
        /// By least dev error, passing over a candidate that the survivors nearly span.
        OmpMixed = "omp_mixed",
        /// One by one, by the most variance on the dev rows that the survivors do not span.
        Omp = "omp",
    }
}

/// The options of growth as typed. [`GrowConfig::check`] turns them into a [`Grower`].
#[derive(Clone, Debug, PartialEq)]
pub struct GrowConfig {
    /// The kinds of neuron that compete in every layer.
    pub families: Vec<NeuronConfig>,
    /// Whether standardized inputs with heavy tails are warped first.
    pub warp_inputs: bool,
    /// How many candidates of a layer are kept, as its "survivors".
    pub nbest_neurons: usize,
    /// The most candidates per family and layer. `None` tries every tuple of inputs.
    pub max_neuron_models: Option<usize>,
    /// The most candidates per layer for each family in turn. A family without an entry has
    /// `max_neuron_models`.
    pub family_max_neuron_models: Vec<Option<usize>>,
    /// Whether the raw inputs feed every layer.
    pub shortcut: bool,
    /// Whether a linear head combines survivors. If not, the output is the best one.
    pub use_output_projection: bool,
    /// How survivors are chosen.
    pub selection: Selection,
    /// For [`Selection::OmpMixed`]: the least share of a candidate's norm that must be new.
    pub orth_threshold: f64,
    /// The most layers.
    pub max_layer_count: usize,
    /// The most layers that are fitted to a residual. Each adds its survivors to the model.
    pub max_residual_layers: usize,
    /// Growth stops after this many layers without an improvement.
    pub criterion_minimum_width: usize,
    /// The share of the best dev error that an improvement must gain.
    pub stop_epsilon: f64,
    /// The absolute fall in dev error that an improvement must gain, if that is more than
    /// `stop_epsilon` asks.
    pub stop_min_delta: f64,
    /// What the output costs against its target.
    pub loss: LossFunction,
    /// The most steps of training all parameters at once, afterwards. 0 for none.
    pub finetune_steps: usize,
    /// How candidates' centres are placed. Its seed also draws the candidates.
    pub place: PlaceOptions,
    /// The training of each candidate.
    pub train: TrainConfig,
    /// More ridge for a candidate that is fitted to a residual: this much, over its number of rows.
    pub residual_ridge: f64,
}

impl Default for GrowConfig {
    fn default() -> Self {
        Self {
            families: vec![NeuronConfig::default()],
            warp_inputs: false,
            nbest_neurons: 16,
            max_neuron_models: Some(500),
            family_max_neuron_models: Vec::new(),
            shortcut: true,
            use_output_projection: true,
            selection: Selection::Gain,
            orth_threshold: 0.3,
            max_layer_count: 50,
            max_residual_layers: 12,
            criterion_minimum_width: 3,
            stop_epsilon: 0.001,
            stop_min_delta: 0.0,
            loss: LossFunction::Squared,
            finetune_steps: 2000,
            place: PlaceOptions::default(),
            residual_ridge: 12.0,
            train: TrainConfig { steps: 10, ridge_alpha: 1e-4, ..TrainConfig::default() },
        }
    }
}

impl GrowConfig {
    /// Checks every rule, and names the first option that breaks one.
    pub fn check(self) -> Result<Grower, Error> {
        Error::require(!self.families.is_empty(), "ref_functions", "at least one family", "empty")?;
        Error::require_count("nbest_neurons", 1, MOST_SURVIVORS, self.nbest_neurons)?;
        for &most in self.family_max_neuron_models.iter().chain([&self.max_neuron_models]).flatten()
        {
            Error::require_count("max_neuron_models", 1, MOST_CANDIDATES, most)?;
        }
        let share = self.orth_threshold;
        Error::require(
            (0.0..=1.0).contains(&share),
            "neuron_selection_orth_threshold",
            "from 0 to 1",
            share,
        )?;
        for (name, count) in [
            ("max_layer_count", self.max_layer_count),
            ("criterion_minimum_width", self.criterion_minimum_width),
        ] {
            Error::require(count > 0, name, "at least 1", count)?;
        }
        Error::require_not_negative("stop_train_epsilon_condition", self.stop_epsilon)?;
        Error::require_not_negative("stop_train_min_delta", self.stop_min_delta)?;
        Error::require_not_negative("residual_ridge", self.residual_ridge)?;
        let families =
            self.families.iter().map(|family| family.check()).collect::<Result<_, _>>()?;
        Ok(Grower {
            families,
            trainer: self.train.check()?,
            config: self,
            cancel: Cancel::default(),
        })
    }
}

/// Grows networks, with valid options.
#[derive(Clone, Debug)]
pub struct Grower {
    pub(crate) config: GrowConfig,
    pub(crate) families: Vec<NeuronOptions>,
    pub(crate) trainer: Trainer,
    cancel: Cancel,
}

impl Grower {
    /// The same grower, which stops when `cancel` is thrown.
    pub fn cancelled_by(self, cancel: Cancel) -> Self {
        Self { cancel, ..self }
    }

    pub(crate) fn monitor(&self) -> Monitor<'_> {
        Monitor { progress: None, cancel: Some(&self.cancel) }
    }
}
