use super::{Attempt, Learner};
use crate::tuning::choice::{FREE_PARAMETERS, HUGE_PARAMETERS, SIZE_PRICE, THOROUGH_SIZE_PRICE};
use crate::tuning::moving::WORK;
use crate::{Arithmetic, Error, TrainConfig, Trainer, Validation};
use rbf_core::{Activation, LossFunction, NeuronConfig, Shape};
use rbf_place::PlaceOptions;
use std::f64::consts::LN_2;

rbf_core::named_choices! {
    /// How much time the search may spend. It counts operations, so the model never depends on the clock.
    Effort, "effort" {
        /// About a quarter of the normal time.
        Quick = "quick",
        /// About the time that gradient boosting takes.
        #[default]
        Normal = "normal",
        /// About six times the normal time, and a larger model for a smaller gain.
        Thorough = "thorough",
    }
}

impl Effort {
    pub(super) fn factor(self) -> f64 {
        match self {
            Self::Quick => 0.25,
            Self::Normal => 1.0,
            Self::Thorough => 6.0,
        }
    }
}

rbf_core::named_choices! {
    /// A part of the search that can be switched off, to measure what it is worth.
    Heuristic, "without" {
        /// The kriging learner.
        #[default]
        Kriging = "kriging",
        /// Kriging's trial of the target's logarithm.
        LogTarget = "log_target",
        /// Kriging's trial of the inputs' logarithms.
        LogInputs = "log_inputs",
        /// Kriging's trial of a covariance with one Gaussian.
        SingleGaussian = "single_gaussian",
        /// Kriging's trial of a covariance that sums several Gaussians.
        SumOfGaussians = "sum_of_gaussians",
        /// Kriging on a sample of a larger table.
        SampledKriging = "sampled_kriging",
        /// The learner that grows neurons with moving centres.
        MovingCenters = "moving_centers",
        /// Unnormalized bumps in the moving-centres learner.
        PlainBumps = "plain_bumps",
        /// Rotated bumps in the moving-centres learner.
        RotatedBumps = "rotated_bumps",
        /// The dropping of inputs that a small pilot neuron does not need.
        PilotScreening = "pilot_screening",
        /// The longer training of moving centres on data with little noise.
        LowNoisePatience = "low_noise_patience",
        /// The wide neuron that is trained on small batches.
        Minibatch = "minibatch",
        /// The mean of two models.
        Averages = "averages",
        /// Curves along single inputs.
        Curves = "curves",
        /// Bumps along pairs of inputs.
        Pairs = "pairs",
        /// The warping of inputs with heavy tails.
        InputWarps = "input_warps",
        /// The margin by which a rival must beat kriging or the plane.
        Margin = "margin",
    }
}

/// What the user has decided. What is `None` is searched for. [`SearchConfig::check`] turns it
/// into a [`Search`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct SearchConfig {
    /// The number of centres. If it is set, the model is one neuron.
    pub centers: Option<usize>,
    /// The form of the bumps.
    pub shape: Option<Shape>,
    /// Whether the bumps are divided by their sum.
    pub normalize: Option<bool>,
    /// The factor of the squared weights in the loss.
    pub ridge_alpha: Option<f64>,
    /// The most L-BFGS iterations of each fit.
    pub steps: Option<usize>,
    /// If set, the model is exactly this neuron, placed and bounded as its options say, except that
    /// `centers`, `shape`, `normalize` and the table's number of inputs take precedence. If not, the
    /// search also warps and drops inputs, and tries other kinds of model.
    pub neuron: Option<NeuronConfig>,
    /// Whether inputs with heavy tails are warped. `None` warps them unless `neuron` is set.
    pub warp_inputs: Option<bool>,
    /// What an output costs against its target. Any loss but the squared error implies a default
    /// `neuron`, if none is set.
    pub loss: LossFunction,
    /// For `neuron`: the optimizer and its patience, and the ridge and the steps to start from.
    pub train: TrainConfig,
    /// How centres get their first places.
    pub place: PlaceOptions,
    /// The most numbers that the model may hold.
    pub max_parameters: Option<usize>,
    /// The part of `max_parameters` that is already spent on the [features](crate::Features).
    pub reserved_parameters: usize,
    /// The arithmetic that the model will run in. It is fitted and judged for that.
    pub arithmetic: Arithmetic,
    /// Growth stops once the held-out RMSE of every target is at most this.
    pub goal_rmse: Option<f64>,
    /// How much time to spend.
    pub effort: Effort,
    /// What is known of the rows.
    pub validation: Validation,
    /// A heuristic to do without.
    pub without: Option<Heuristic>,
}

impl SearchConfig {
    /// Checks every rule, and names the first option that breaks one.
    pub fn check(mut self) -> Result<Search, rbf_core::Error> {
        rbf_core::Error::require_count(
            "centers",
            2,
            rbf_core::MAX_CENTERS,
            self.centers.unwrap_or(2),
        )?;
        self.goal_rmse
            .map_or(Ok(()), |goal| rbf_core::Error::require_above("goal_rmse", 0.0, goal))?;
        if self.loss != LossFunction::Squared {
            self.neuron.get_or_insert_default();
        }
        self.train.ridge_alpha = self.ridge_alpha.unwrap_or(self.train.ridge_alpha);
        self.train.steps = self.steps.unwrap_or(self.train.steps);
        Ok(Search { trainer: self.train.check()?, config: self, has_classes: false })
    }
}

/// Searches for models, with valid options.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub(super) config: SearchConfig,
    pub(super) trainer: Trainer,
    /// Whether its errors are log losses.
    has_classes: bool,
}

impl Search {
    /// The exponent that turns a mean loss into the reported metric: 0.5 for an RMSE, 1 for a log loss.
    pub(super) fn power(&self) -> f64 {
        if self.has_classes { 1.0 } else { 0.5 }
    }

    /// The logarithm of the reported error plus a penalty for size. It ranks models: the lower the better.
    pub(super) fn penalized_loss(&self, mean_squared_error: f64, parameters: usize) -> f64 {
        let price =
            if self.config.effort == Effort::Thorough { THOROUGH_SIZE_PRICE } else { SIZE_PRICE };
        let huge = (parameters as f64 / HUGE_PARAMETERS).powi(3) * LN_2 / SIZE_PRICE;
        self.power() * (mean_squared_error + 1e-20).ln()
            + price * ((parameters as f64 + FREE_PARAMETERS).ln() + huge)
    }

    /// The same search for classes, unless it has options that mean nothing there.
    pub(super) fn for_classes(&self) -> Result<Self, rbf_core::Error> {
        let SearchConfig { goal_rmse, loss, neuron, .. } = self.config;
        let activation = neuron.map_or(Activation::Identity, |neuron| neuron.activation);
        rbf_core::Error::require(goal_rmse.is_none(), "goal_rmse", "unset for classes", "set")?;
        rbf_core::Error::require(
            loss == LossFunction::Squared,
            "censor_target_at",
            "unset for classes",
            "set",
        )?;
        rbf_core::Error::require(
            activation == Activation::Identity,
            "activation",
            "the identity for classes",
            activation,
        )?;
        Ok(Self { has_classes: true, ..*self })
    }

    pub(super) fn uses(&self, heuristic: Heuristic) -> bool {
        self.config.without != Some(heuristic)
    }

    /// Whether the user has set nothing that asks for a neuron.
    pub(super) fn is_free(&self) -> bool {
        self.config.centers.is_none() && self.config.shape.is_none()
    }

    /// Whether the user has left size, shape, normalization, ridge and steps all to the search.
    pub(super) fn is_wholly_free(&self) -> bool {
        let SearchConfig { normalize, ridge_alpha, steps, .. } = self.config;
        self.is_free() && normalize.is_none() && ridge_alpha.is_none() && steps.is_none()
    }

    /// Whether an attempt has the size that the user wants.
    pub(super) fn accepts(&self, attempt: &Attempt) -> bool {
        let is_wanted = |centers| attempt.centers == centers && attempt.learner != Learner::Linear;
        self.allows(attempt.parameters) && self.config.centers.is_none_or(is_wanted)
    }

    pub(super) fn allows(&self, parameters: usize) -> bool {
        self.config
            .max_parameters
            .is_none_or(|most| parameters + self.config.reserved_parameters <= most)
    }

    pub(super) fn meets_goal(&self, rmse: &[f64]) -> bool {
        self.config.goal_rmse.is_some_and(|goal| rmse.iter().all(|&rmse| rmse <= goal))
    }

    /// Whether the folds' kriged models are thinned like the one to save. That takes long, and thinning
    /// changes the error little unless the size or the precision is limited.
    pub(crate) fn thins_folds(&self) -> bool {
        self.config.max_parameters.is_some() || self.config.arithmetic != Arithmetic::F64
    }

    /// The error to return when no model is within `max_parameters`. The smallest needs `least`.
    pub(super) fn too_tight(&self, least: usize) -> Error {
        let rule = format_args!("at least {least} for these inputs and options");
        rbf_core::Error::value("max_parameters", rule, self.config.max_parameters.unwrap_or(0))
            .into()
    }

    /// The operations that growing one kind of neuron may spend on a table of this size.
    pub(super) fn budget(&self, rows: usize, inputs: usize) -> f64 {
        let cells = (rows * inputs.max(4)) as f64;
        self.config.effort.factor() * WORK * (cells / 1e5).sqrt().clamp(0.3, 10.0)
    }

    pub(super) fn most_rows_to_krige(&self) -> usize {
        (crate::tuning::kriging::MOST_ROWS as f64 * self.config.effort.factor().cbrt()) as usize
    }

    /// The shapes worth trying on this number of inputs.
    pub(super) fn shapes(&self, inputs: usize) -> Vec<Shape> {
        match (self.config.shape, inputs) {
            (Some(shape), _) => vec![shape],
            (None, 1) => vec![Shape::Round],
            // The shared map grows with the square of the inputs.
            (None, 49..) => vec![Shape::Axes],
            (None, _) if self.config.max_parameters.is_some() => Shape::ALL.to_vec(),
            (None, _) if !self.uses(Heuristic::RotatedBumps) => vec![Shape::Axes],
            (None, _) => vec![Shape::Axes, Shape::Rotated],
        }
    }
}

/// The operations of one iteration on one row, roughly.
pub(super) fn cost_per_row(centers: usize, inputs: usize) -> f64 {
    (centers * (centers / 2 + 7 * inputs + 30)) as f64
}

/// The numbers in a baked neuron with standardized inputs.
pub(super) fn parameter_count(neuron: &NeuronConfig, outputs: usize) -> usize {
    let &NeuronConfig { centers, dim, shape, linear, .. } = neuron;
    let widths = if shape == Shape::Round { 1 } else { dim };
    let map = if shape == Shape::Rotated { dim * dim } else { 0 };
    centers * (dim + widths + outputs)
        + map
        + 2 * dim
        + outputs * (1 + if linear { dim } else { 0 })
}
