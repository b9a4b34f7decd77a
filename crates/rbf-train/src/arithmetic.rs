//! What the arithmetic that a model will run in does to its predictions.

use crate::{Dataset, Error};
use rbf_core::{Network, Rows};

/// The arithmetic that a model will run in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Arithmetic {
    /// Double precision.
    #[default]
    F64,
    /// Single precision.
    F32,
    /// Integers, as `rbf-codegen` writes them.
    Fixed,
}

/// The rows sampled to estimate how large a network's terms are, and so its rounding error.
const PROBES: usize = 16;

impl Arithmetic {
    /// The share of a term that is taken to be lost to rounding. For integers it is ten times the
    /// true one, so that the rounding stays small beside the model's own error.
    pub(crate) fn rounding(self) -> f64 {
        match self {
            Self::F64 => 1e-13,
            Self::F32 => 1e-7,
            Self::Fixed => 1e-6,
        }
    }

    /// A network's outputs, with the rounding that they are judged with.
    pub(crate) fn predict(self, network: &Network, rows: &Dataset<'_>) -> Result<Vec<f64>, Error> {
        if self == Self::F32 {
            return Ok(predict_in_f32(network, rows));
        }
        let mut outputs = rows.predict(network)?;
        if self == Self::Fixed {
            let probes = rows.sample(PROBES);
            let row = |at: usize| (0..probes.input_count()).map(|j| probes.input(j)[at]).collect();
            let scales =
                network.rounding_scales(&(0..probes.len()).map(row).collect::<Vec<_>>())?;
            let count = network.outputs.len();
            let noise: Vec<f64> = (0..count)
                .map(|k| {
                    self.rounding() * scales.iter().map(|row| row[k]).sum::<f64>()
                        / scales.len() as f64
                })
                .collect();
            // Alternating signs simulate rounding: like it, they are uncorrelated with the residuals.
            for (row, sign) in outputs.chunks_mut(count).zip([1.0, -1.0].into_iter().cycle()) {
                row.iter_mut().zip(&noise).for_each(|(output, noise)| *output += sign * noise);
            }
        }
        Ok(outputs)
    }
}

/// The outputs as computed in f32. They are all NaN for a network that f32 cannot hold.
fn predict_in_f32(network: &Network, rows: &Dataset<'_>) -> Vec<f64> {
    let columns: Vec<Vec<f32>> = (0..rows.input_count())
        .map(|j| rows.input(j).iter().map(|&x| x as f32).collect())
        .collect();
    let columns: Vec<&[f32]> = columns.iter().map(Vec::as_slice).collect();
    let outputs = Rows::by_column(&columns).and_then(|rows| crate::predict(network, rows));
    outputs.map_or(vec![f64::NAN; rows.len() * network.outputs.len()], |outputs| {
        outputs.into_iter().map(f64::from).collect()
    })
}
