use crate::signals::Signals;
use rbf_core::{Block, BlockSpec, LossFunction, Matrix, Real};
use rbf_train::{Error, RowSource, solve_readout};

/// Rounds of Newton's method, each a least-squares fit, for a loss other than the squared error.
const NEWTON_ROUNDS: usize = 3;

/// See [`penalty`].
const PENALTY_ROWS: f64 = 200.0;

/// The output: a weighted sum of survivors.
#[derive(Clone, Debug)]
pub struct Head {
    pub sources: Vec<usize>,
    /// One per source, and then the bias.
    pub weights: Vec<f64>,
    /// Whether the weights are learned. If not, the head passes its one source through.
    pub projects: bool,
}

impl Head {
    pub fn reading(source: usize) -> Self {
        Self { sources: vec![source], weights: vec![1.0, 0.0], projects: false }
    }

    /// The least-squares head over these signals.
    pub fn fit<T: Real>(
        sources: Vec<usize>,
        train: &Signals<T>,
        penalty: f64,
    ) -> Result<Self, Error> {
        let mut head = Self { sources, weights: Vec::new(), projects: true };
        let mut target = train.target().to_vec();
        for round in
            0..if train.frame.function == LossFunction::Squared { 1 } else { NEWTON_ROUNDS }
        {
            if round > 0 {
                let prediction = head.predict(train)?;
                target = train
                    .shortfall(&prediction)
                    .into_iter()
                    .zip(prediction)
                    .map(|(lack, y)| y + lack)
                    .collect();
            }
            let sums = train
                .samples(train.columns(&head.sources), &target)
                .linear_equations(head.sources.len())?;
            head.weights = solve_readout(&sums, penalty)?.values().to_vec();
        }
        Ok(head)
    }

    pub fn block(&self) -> Result<Block, rbf_core::Error> {
        let (weights, bias) = self.weights.split_at(self.sources.len());
        BlockSpec::linear(Matrix::from_rows(&[weights])?, bias.to_vec()).check()
    }

    pub fn predict<T: Real>(&self, signals: &Signals<T>) -> Result<Vec<T>, Error> {
        Ok(signals.predict(&self.block()?, &self.sources)?)
    }

    pub fn error<T: Real>(&self, signals: &Signals<T>) -> Result<f64, Error> {
        Ok(signals.with_loss(&self.sources).loss(&self.block()?)?)
    }
}

/// The ridge of the head, summed over rows. Survivors are alike and have all seen the training
/// rows, so their weights need holding back, in proportion to the `noise` that is left. The
/// second term keeps the equations sound in f32.
pub fn penalty<T: Real>(train: &Signals<T>, noise: f64) -> f64 {
    let rows = train.target().len() as f64;
    (noise * PENALTY_ROWS.min(rows / 20.0) + 3.0 * T::EPSILON * rows)
        / train.target_weight().to_f64()
}
