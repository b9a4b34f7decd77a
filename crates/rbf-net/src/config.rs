use rbf_core::{Error, NeuronConfig, NeuronOptions};
use rbf_place::PlaceOptions;
use rbf_train::{TrainConfig, Trainer};

/// The most survivors of a layer.
const MOST_SURVIVORS: usize = 1024;
/// The most candidates of one family in a layer.
pub(crate) const MOST_CANDIDATES: usize = 1_000_000;

/// How a layer's survivors are chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Selection {
    /// One by one, by what each adds to the linear head. Once depth stops paying, further layers
    /// are fitted to the residual, and join the head beside the earlier ones.
    #[default]
    Gain,
    /// By least dev error.
    Plain,
    /// By least dev error, passing over a candidate that the survivors nearly span.
    OmpMixed,
}

impl std::str::FromStr for Selection {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let methods = [("gain", Self::Gain), ("plain", Self::Plain), ("omp_mixed", Self::OmpMixed)];
        Error::choose("neuron_selection_method", text, &methods)
    }
}

/// The options of growth as typed. [`GrowConfig::check`] turns them into a [`Grower`].
#[derive(Clone, Debug, PartialEq)]
pub struct GrowConfig {
    /// The kinds of neuron that compete in every layer.
    pub families: Vec<NeuronConfig>,
    /// Whether standardized inputs with heavy tails are warped first.
    pub tame_tails: bool,
    /// The survivors of a layer.
    pub nbest_neurons: usize,
    /// The most candidates per family and layer. `None` tries every tuple of inputs.
    pub max_neuron_models: Option<usize>,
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
    /// The most of them that are fitted to a residual. Each adds its survivors to the model.
    pub max_residual_layers: usize,
    /// Growth stops after this many layers without an improvement.
    pub criterion_minimum_width: usize,
    /// The share of the best dev error that an improvement must gain.
    pub stop_epsilon: f64,
    /// The amount that it must gain, if that is more.
    pub stop_min_delta: f64,
    /// A target at or above this means "at least this much".
    pub censor_at: Option<f64>,
    /// The most steps of training all parameters at once, afterwards. 0 for none.
    pub finetune_steps: usize,
    /// The input pass. Its seed also draws the candidates.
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
            tame_tails: false,
            nbest_neurons: 16,
            max_neuron_models: Some(500),
            shortcut: true,
            use_output_projection: true,
            selection: Selection::Gain,
            orth_threshold: 0.3,
            max_layer_count: 50,
            max_residual_layers: 12,
            criterion_minimum_width: 3,
            stop_epsilon: 0.001,
            stop_min_delta: 0.0,
            censor_at: None,
            finetune_steps: 2000,
            place: PlaceOptions::default(),
            residual_ridge: 12.0,
            train: TrainConfig { steps: 10, ridge_alpha: 1e-4, ..TrainConfig::default() },
        }
    }
}

impl GrowConfig {
    /// Checks every rule, and names the first option that breaks one.
    pub fn check(self) -> Result<Grower, rbf_train::Error> {
        Error::require(!self.families.is_empty(), "ref_functions", "at least one family", "empty")?;
        Error::require_count("nbest_neurons", 1, MOST_SURVIVORS, self.nbest_neurons)?;
        Error::require_count(
            "max_neuron_models",
            1,
            MOST_CANDIDATES,
            self.max_neuron_models.unwrap_or(1),
        )?;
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
        Ok(Grower { families, trainer: self.train.check()?, config: self })
    }
}

/// Grows networks, with valid options.
#[derive(Clone, Debug)]
pub struct Grower {
    pub(crate) config: GrowConfig,
    pub(crate) families: Vec<NeuronOptions>,
    pub(crate) trainer: Trainer,
}
