//! The arguments that ask for further outputs.

use anyhow::{Context, Result};
use rbf::{Extras, Model};
use std::path::Path;

#[derive(clap::Args, Default)]
pub struct ExtraArgs {
    /// Add NAME_low and NAME_high for each output, which hold this share of new measurements, such as 0.9
    #[arg(long, value_name = "LEVEL", allow_negative_numbers = true)]
    pub interval: Option<f64>,
    /// Add the coverage score as a last output: above 1, the input is outside the fitted data
    #[arg(long)]
    pub coverage: bool,
}

impl ExtraArgs {
    /// The model of the file `path`, with those outputs.
    pub fn extend(&self, model: &Model, path: &Path) -> Result<Model> {
        let Self { interval, coverage } = *self;
        model.with_extras(Extras { interval, coverage }).context(path.display().to_string())
    }
}
