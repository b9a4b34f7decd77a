//! Fitting and growing, and the second pass over a table that lies in parts.

use crate::error::{Exception, Result};
use crate::job::Job;
use crate::model::Model;
use crate::options::Options;
use crate::table::{Part, table};
use pyo3::prelude::*;
use rbf::{Event, LongTable, RefitSums, SecondPass, Training, Weights};
use serde::{Serialize, de::DeserializeOwned};

/// A model, and the report of its training.
#[pyclass(module = "rbfnet._native")]
pub struct Fit {
    model: rbf::Model,
    report: rbf::Report,
}

#[pymethods]
impl Fit {
    /// With `drawn_from`, the `rows` are the sample of a table that is so long.
    #[new]
    fn new(
        py: Python<'_>,
        job: &Job,
        options: &Options,
        grow: bool,
        rows: Vec<Part<'_>>,
        dev: Option<Vec<Part<'_>>>,
        drawn_from: Option<usize>,
    ) -> Result<Self> {
        let rows = drawn_from.into_iter().fold(table("X", &rows)?, rbf::Table::drawn_from);
        let dev = dev.as_deref().map(|parts| table("dev", parts)).transpose()?;
        let observer = |event: Event<'_>| {
            if let Event::Progress { stage, share } = event {
                job.advance(stage, share);
            }
        };
        let training = dev.iter().fold(Training::new(&rows, &options.0), Training::with_dev);
        let training = training.observed_by(&observer).cancelled_by(job.cancel.clone());
        let (model, report) =
            job.run(py, || if grow { training.grow() } else { training.fit() })?;
        Ok(Self { model, report })
    }

    fn model(&self) -> Result<Model> {
        Model::of(self.model.clone())
    }

    /// As text, and as JSON.
    fn summary(&self) -> (String, String) {
        (self.report.to_string(), self.report.to_json().to_string())
    }

    /// What [`sum_part`] needs, if the weights have yet to see the other rows.
    fn second_pass(&self) -> Result<Option<Vec<u8>>> {
        self.pending().map(encoded).transpose()
    }

    fn finish(&mut self, sums: &[u8]) -> Result<()> {
        if let Some(pass) = self.pending().cloned() {
            self.model = pass.finish(&decoded(sums)?, &mut self.report)?;
        }
        Ok(())
    }
}

impl Fit {
    fn pending(&self) -> Option<&SecondPass> {
        match &self.report.long_table {
            Some(LongTable { weights: Weights::Pending(pass), .. }) => Some(pass),
            _ => None,
        }
    }
}

#[pyfunction]
pub fn sum_part(
    py: Python<'_>,
    job: &Job,
    second_pass: &[u8],
    rows: Vec<Part<'_>>,
) -> Result<Vec<u8>> {
    let (pass, rows): (SecondPass, _) = (decoded(second_pass)?, table("X", &rows)?);
    encoded(&job.run(py, || pass.sum(&rows))?)
}

#[pyfunction]
pub fn merge_sums(parts: Vec<Vec<u8>>) -> Result<Vec<u8>> {
    let add = |all: RefitSums, part: &Vec<u8>| all.merge(&decoded(part)?).map_err(Exception::value);
    encoded(&parts.iter().try_fold(RefitSums::default(), add)?)
}

fn encoded(value: &impl Serialize) -> Result<Vec<u8>> {
    bincode::serde::encode_to_vec(value, bincode::config::standard()).map_err(Exception::value)
}

fn decoded<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let decoded = bincode::serde::decode_from_slice(bytes, bincode::config::standard());
    Ok(decoded.map_err(Exception::value)?.0)
}
