use rbf_data::rounded;
use rbf_place::PlacementReport;
use rbf_train::{MovementReport, Outcome};
use std::fmt;

/// Told of each [`Event`]. It may be called from any thread.
pub type Observer<'a> = &'a (dyn Fn(Event<'_>) + Sync);

/// Something that happened during growth.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// The centres of a family's candidates have been placed.
    Placed(&'a PlacementReport),
    /// This share of a layer's candidates is fitted.
    Fitting(f64),
    /// A layer's survivors are chosen.
    Layer(&'a LayerReport),
    /// This share of the fine-tuning is done.
    FineTuning(f64),
}

/// How one candidate did. An error is the mean squared error over the target's variance.
#[derive(Clone, Debug, PartialEq)]
pub struct CandidateScore {
    /// The index of its family in `GrowConfig::families`.
    pub family: usize,
    /// The signals that it reads: the inputs are first, and then all survivors so far.
    pub sources: Vec<usize>,
    /// Its error on the training rows.
    pub train_error: f64,
    /// Its error on the dev rows.
    pub dev_error: f64,
}

/// One layer.
#[derive(Clone, Debug, PartialEq)]
pub struct LayerReport {
    /// Its number, from 1.
    pub layer: usize,
    /// Whether it was fitted to what earlier layers left unexplained.
    pub is_residual: bool,
    /// Every candidate that was fitted. On a residual, the weakest are dropped before that.
    pub candidates: Vec<CandidateScore>,
    /// The indices of the survivors in `candidates`, in the order chosen.
    pub survivors: Vec<usize>,
    /// How far the survivors moved, for each family that has any.
    pub movement: Vec<MovementReport>,
    /// The dev error of the network if it ends here.
    pub dev_error: f64,
    /// Whether that is an improvement.
    pub improved: bool,
}

/// The finished network.
#[derive(Clone, Debug, PartialEq)]
pub struct GrowReport {
    /// The layers that it has.
    pub layers: usize,
    /// The neurons that reach the output.
    pub neurons: usize,
    /// Its dev error before fine-tuning.
    pub dev_error: f64,
    /// The fine-tuning, if there was any.
    pub finetuning: Option<FineTuning>,
}

/// Training all parameters at once: by Adam, and then by L-BFGS.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FineTuning {
    /// The step of Adam that was kept. 0 if none lowered the dev error.
    pub steps: usize,
    /// What L-BFGS did. It needs dev rows.
    pub polish: Option<Outcome>,
    /// The dev error at the end.
    pub dev_error: f64,
}

impl fmt::Display for LayerReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let best = self
            .candidates
            .iter()
            .map(|candidate| candidate.dev_error)
            .fold(f64::INFINITY, f64::min);
        write!(
            f,
            "layer {}{}: kept {} of {} candidates; dev error {} for the best, {} for the network{}",
            self.layer,
            if self.is_residual { ", on the residual" } else { "" },
            self.survivors.len(),
            self.candidates.len(),
            rounded(best, 4),
            rounded(self.dev_error, 4),
            if self.improved { "" } else { " (no improvement)" },
        )
    }
}
