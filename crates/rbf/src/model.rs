use crate::Error;
use rbf_core::{Extras, Network};
use rbf_io::ModelFormat;
use std::path::Path;

/// A fitted or hand-written model. It prints its parameters in the data's own units.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub(crate) network: Network,
}

impl Model {
    /// Reads a saved model of any released version, or a block written by hand.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(rbf_io::load_model(path.as_ref())?.into())
    }

    /// Writes JSON for a name that ends in `.json`, and the binary form for `.rbf`.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        Ok(rbf_io::save_model(&self.network, path.as_ref())?)
    }

    /// The model in the bytes of such a file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        Ok(rbf_io::decode_model(bytes).map_err(|cause| cause.in_file("the model"))?.into())
    }

    /// The bytes that [`Model::save`] writes.
    pub fn to_bytes(&self, format: ModelFormat) -> Result<Vec<u8>, Error> {
        Ok(rbf_io::encode_model(&self.network, format)
            .map_err(|cause| cause.in_file("the model"))?)
    }

    /// Its inputs, outputs, nodes and provenance. [`Network::evaluator`] predicts a row at a time.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The same model with its coverage score as a last output.
    pub fn with_coverage_output(&self) -> Result<Self, Error> {
        self.with_extras(Extras { interval: None, coverage: true })
    }

    /// The same model with the ends of its intervals, its coverage score or both as further outputs.
    pub fn with_extras(&self, extras: Extras) -> Result<Self, Error> {
        match extras {
            Extras { coverage: true, .. } if self.network.coverage.is_none() => {
                Err(Error::NoCoverage)
            }
            Extras { interval: Some(_), .. } if self.network.intervals.is_empty() => {
                Err(Error::NoIntervals)
            }
            _ => Ok(self.network.with_extras(extras)?.into()),
        }
    }
}

impl From<Network> for Model {
    fn from(network: Network) -> Self {
        Self { network }
    }
}
