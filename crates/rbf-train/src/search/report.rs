use crate::{HeldOut, MovementReport, Outcome, StudyReport};
use rbf_core::Shape;
use rbf_place::PlacementReport;
use std::fmt;

/// A kind of model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Learner {
    /// Ridge regression, or the mean.
    Linear,
    /// Bumps on some of the rows, with the widths and heights that make the rows likeliest.
    Kriging {
        /// Whether it models the target's logarithm.
        log_target: bool,
        /// Whether it takes the logarithms of positive inputs.
        log_inputs: bool,
    },
    /// One neuron, whose centres and widths are trained.
    Neuron {
        /// The form of the bumps.
        shape: Shape,
        /// Whether they are divided by their sum.
        normalize: bool,
        /// Whether it is trained on small batches, and not to the end.
        minibatch: bool,
    },
    /// The mean of two models, one of which may itself be such a mean.
    Average,
    /// Bumps along one input or two, on top of another model.
    Curves {
        /// Whether that model is a plane.
        on_plane: bool,
    },
    /// Curves along single inputs and along sums of those, which rise or fall by their form.
    OrderedCurves,
}

impl fmt::Display for Learner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Linear => f.write_str("a linear model"),
            Self::Kriging { log_target, log_inputs } => {
                let of = [
                    ["", " on logarithms of the inputs"],
                    [" of the target's logarithm", " on logarithms of the inputs and the target"],
                ];
                write!(f, "kriging{}", of[usize::from(log_target)][usize::from(log_inputs)])
            }
            Self::Neuron { shape, normalize, minibatch } => {
                let (kind, how) = (
                    if normalize { "normalized" } else { "plain" },
                    if minibatch { ", by mini-batches" } else { "" },
                );
                write!(f, "one neuron ({shape}, {kind}{how})")
            }
            Self::OrderedCurves => f.write_str("curves with ordered weights"),
            Self::Average => f.write_str("a mean of models"),
            Self::Curves { on_plane: true } => {
                f.write_str("a plane with bumps along one or two inputs")
            }
            Self::Curves { on_plane: false } => {
                f.write_str("neurons with bumps along one or two inputs")
            }
        }
    }
}

/// One model that the search tried.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// Its kind.
    pub learner: Learner,
    /// The first of the targets that it is for.
    pub target: usize,
    /// The number of centres.
    pub centers: usize,
    /// How many numbers it holds.
    pub parameters: usize,
    /// The ridge, if it has one.
    pub ridge_alpha: Option<f64>,
    /// The RMSE of each of its targets on the rows that judged it, or the log loss of classes.
    pub rmse: Vec<f64>,
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.centers {
            0 => self.learner.fmt(f),
            centers => write!(f, "{}, {centers} centres", self.learner),
        }
    }
}

/// What a search tried and chose.
#[derive(Clone, Debug, PartialEq)]
pub struct SearchReport {
    /// What was found in the table.
    pub study: StudyReport,
    /// Everything that was tried.
    pub attempts: Vec<Attempt>,
    /// One for each target, or one for all.
    pub chosen: Vec<Attempt>,
    /// `None` if no rows were held out.
    pub held_out: Option<HeldOut>,
    /// How the model's neurons were placed, unless they were grown from smaller ones.
    pub placement: Vec<PlacementReport>,
    /// How far their centres then moved.
    pub movement: Vec<MovementReport>,
    /// How L-BFGS went, if the user fixed the neuron with `SearchConfig::neuron`.
    pub outcome: Option<Outcome>,
}
