//! Ridge regression on the inputs as they are: the baseline, and a candidate.

use crate::model::Model;
use crate::study::Judge;
use crate::{Dataset, Encoding, Error, Frame, Units};
use faer::{Mat, Side};
use rayon::prelude::*;
use rbf_core::{BlockSpec, LossFunction, Matrix};

/// The ridge regressions of some rows for any penalty, from one eigendecomposition.
pub struct Planes {
    units: Units,
    /// `[inputs, rank]` and `[rank, targets]`. The slopes are their product, with each term divided
    /// by its eigenvalue plus the ridge.
    directions: Mat<f64>,
    loadings: Mat<f64>,
    eigenvalues: Vec<f64>,
    sources: Vec<usize>,
    inputs: usize,
}

impl Planes {
    /// Fits the inputs `sources`. Time grows with the square of the inputs or of the rows, whichever
    /// are fewer.
    pub fn new(data: &Dataset<'_>, sources: &[usize]) -> Result<Self, Error> {
        let (narrowed, weights) = (data.with_inputs(sources), data.weights());
        let mut encoding = Encoding::new(&narrowed, &[], false, LossFunction::Squared)?;
        if let Some(weights) = &weights {
            let weighted = |j| crate::Unit::standardizing(&narrowed.input(j), Some(weights));
            encoding.units.inputs = (0..sources.len()).map(weighted).collect();
        }
        let Frame { inputs, targets, weights, .. } = encoding.frame::<f64>(&narrowed);
        let rows = data.len();
        let roots: Vec<f64> = (0..rows)
            .map(|row| (weights.as_ref().map_or(1.0, |w| w[row]) / rows as f64).sqrt())
            .collect();
        let [x, y] = [inputs, targets]
            .map(|columns| Mat::from_fn(rows, columns.len(), |i, j| roots[i] * columns[j][i]));
        let is_wide = sources.len() > rows;
        let gram = if is_wide { &x * x.transpose() } else { x.transpose() * &x };
        let eigen = gram.self_adjoint_eigen(Side::Lower).map_err(|_| Error::NotFinite)?;
        let (directions, loadings) = match is_wide {
            true => (x.transpose() * eigen.U(), eigen.U().transpose() * y),
            false => (eigen.U().to_owned(), eigen.U().transpose() * (x.transpose() * y)),
        };
        let eigenvalues = eigen.S().column_vector().iter().copied().collect();
        Ok(Self {
            units: encoding.units,
            directions,
            loadings,
            eigenvalues,
            sources: sources.into(),
            inputs: data.input_count(),
        })
    }

    /// The plane whose loss has `ridge` times its squared standardized slopes.
    pub fn model(&self, ridge: f64) -> Result<Model, Error> {
        // Below this, an eigenvalue is the rounding of a zero, as where flags sum to 1.
        let least = 1e-14 * self.eigenvalues.iter().sum::<f64>();
        let shrunk = |at: usize, k: usize| match self.eigenvalues[at] {
            value if value > least => self.loadings[(at, k)] / (value + ridge),
            _ => 0.0,
        };
        let Units { inputs, targets } = &self.units;
        let slopes = &self.directions * Mat::from_fn(self.loadings.nrows(), targets.len(), shrunk);
        let weights = Matrix::from_fn(targets.len(), inputs.len(), |k, j| slopes[(j, k)]);
        let block =
            self.units.restore(BlockSpec::linear(weights, vec![0.0; targets.len()]).check()?)?;
        Model::of("linear", block, &self.sources, self.inputs)
    }
}

/// Each ridge, with its plane on each fold.
pub fn on_folds(
    judge: &Judge<'_>,
    sources: &[usize],
    ridges: &[f64],
) -> Result<Vec<(f64, Vec<Model>)>, Error> {
    let planes = judge.folds.par_iter().map(|fold| Planes::new(&fold.train, sources));
    let planes = planes.collect::<Result<Vec<_>, _>>()?;
    let models = |&ridge: &f64| {
        Ok((ridge, planes.iter().map(|planes| planes.model(ridge)).collect::<Result<_, Error>>()?))
    };
    ridges.iter().map(models).collect()
}
