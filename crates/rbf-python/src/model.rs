//! A finished model.

use crate::error::{Exception, Result};
use crate::export::Source;
use crate::job::{Job, locked};
use crate::options::parsed;
use crate::table::{Part, has_infinity, table};
use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayDyn, PyArrayMethods, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use rbf::{Explanation, ModelFormat, PredictOptions, ProofOptions};
use rbf_core::{Evaluator, Rows};
use std::path::PathBuf;
use std::sync::Mutex;

/// Up to so many rows times parameters are done sooner than other threads could be woken.
const LITTLE_WORK: usize = 1 << 17;

type Array<'py> = Bound<'py, PyArrayDyn<f64>>;

#[pyclass(frozen, module = "rbfnet._native")]
pub struct Model {
    model: rbf::Model,
    evaluator: Mutex<Evaluator<f64>>,
    /// The most rows that are [little work](LITTLE_WORK).
    few_rows: usize,
}

impl Model {
    pub fn of(model: rbf::Model) -> Result<Self> {
        let evaluator = model.network().evaluator()?.into();
        let few_rows = (LITTLE_WORK / model.network().parameter_count().max(1)).max(1);
        Ok(Self { model, evaluator, few_rows })
    }

    /// The outputs of a matrix with the model's inputs as its columns. With no `job`, on this thread.
    fn outputs_of_matrix(
        &self,
        matrix: &Bound<'_, PyArray2<f64>>,
        job: Option<&Job>,
    ) -> Result<Option<Vec<f64>>> {
        let (network, borrowed) = (self.model.network(), matrix.try_readonly().ok());
        let (len, width) = (matrix.shape()[0], matrix.shape()[1]);
        let values = borrowed.as_ref().and_then(|own| own.as_slice().ok());
        let Some(values) = values.filter(|_| width == network.inputs.len() && len > 0) else {
            return Ok(None);
        };
        let columns: Vec<&[f64]>;
        let rows = if matrix.is_c_contiguous() {
            Rows::by_row(values, width)?
        } else {
            columns = values.chunks(len).collect();
            Rows::by_column(&columns)?
        };
        let outputs = match job {
            Some(job) => job.run(matrix.py(), || {
                let (is_bad, outputs) =
                    rayon::join(|| has_infinity(values), || rbf_data::predict(network, rows));
                outputs.map(|outputs| (!is_bad).then_some(outputs))
            })?,
            None if len > self.few_rows || has_infinity(values) => None,
            None => {
                let mut outputs = vec![0.0; len * network.outputs.len()];
                locked(&self.evaluator).predict(rows, &mut outputs)?;
                Some(outputs)
            }
        };
        Ok(outputs)
    }
}

#[pymethods]
impl Model {
    #[new]
    fn new(bytes: &[u8]) -> Result<Self> {
        Self::of(rbf::Model::from_bytes(bytes)?)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> Result<(Bound<'py, PyBytes>,)> {
        Ok((PyBytes::new(py, &self.model.to_bytes(ModelFormat::Binary)?),))
    }

    #[staticmethod]
    fn load(path: PathBuf) -> Result<Self> {
        Self::of(rbf::Model::load(path)?)
    }

    fn save(&self, path: PathBuf) -> Result<()> {
        Ok(self.model.save(path)?)
    }

    /// As text, and as JSON.
    fn show(&self) -> (String, String) {
        (self.model.to_string(), self.model.to_json().to_string())
    }

    /// The name of each input, and its levels if it is a category.
    fn inputs(&self) -> Vec<(&str, Option<Vec<String>>)> {
        let inputs = self.model.network().inputs.iter();
        inputs.map(|input| (&*input.name, input.levels().map(Vec::from))).collect()
    }

    /// The inputs without which a row has no answer.
    fn needed(&self) -> Vec<&str> {
        let network = self.model.network();
        let needed = (0..network.inputs.len()).filter(|&input| network.needs(input));
        needed.map(|input| &*network.inputs[input].name).collect()
    }

    fn targets(&self) -> Vec<&str> {
        self.model.network().targets()
    }

    fn classes(&self) -> Option<Vec<String>> {
        Some(self.model.network().classes.as_ref()?.names.clone())
    }

    fn is_positional(&self) -> bool {
        self.model.network().positional
    }

    /// The quick way for a few rows in a plain matrix of floats. It is `None` for all else, and for
    /// all that calls for an error or a warning.
    fn predict_few<'py>(&self, rows: &Bound<'py, PyAny>, flat: bool) -> Result<Option<Array<'py>>> {
        let Ok(matrix) = rows.cast_exact::<PyArray2<f64>>() else { return Ok(None) };
        let outputs = self.outputs_of_matrix(matrix, None)?;
        let outputs = outputs.filter(|outputs| !outputs.iter().any(|y| y.is_nan()));
        let width = (!flat).then(|| self.model.network().outputs.len());
        outputs.map(|outputs| shaped(rows.py(), outputs, width)).transpose()
    }

    fn predict<'py>(&self, py: Python<'py>, job: &Job, rows: Vec<Part<'py>>) -> Result<Array<'py>> {
        let network = self.model.network();
        let are_inputs = |names: &[String]| {
            names.iter().eq(network
                .inputs
                .iter()
                .filter(|own| own.levels().is_none())
                .map(|own| &own.name))
        };
        let outputs = match &rows[..] {
            [Part::Matrix(names, matrix)] if are_inputs(names) => {
                self.outputs_of_matrix(matrix, Some(job))?
            }
            _ => None,
        };
        let outputs = match outputs {
            Some(outputs) => outputs,
            None => {
                let rows = table("X", &rows)?;
                job.run(py, || self.model.outputs(&rows))?
            }
        };
        shaped(py, outputs, Some(network.outputs.len()))
    }

    /// The further outputs that are asked for, after the model's own.
    fn predict_with<'py>(
        &self,
        py: Python<'py>,
        job: &Job,
        rows: Vec<Part<'py>>,
        interval: Option<f64>,
        coverage: bool,
    ) -> Result<Vec<Bound<'py, PyArray1<f64>>>> {
        let (rows, options) =
            (table("X", &rows)?, PredictOptions { time: None, coverage, interval });
        let columns = job.run(py, || self.model.predict_with(&rows, &options))?.columns;
        let extras = columns.into_iter().skip(self.model.network().outputs.len());
        Ok(extras.map(|column| column.into_pyarray(py)).collect())
    }

    /// For each row and output: the output, its baseline, each input's contribution, and each input's slope.
    fn explain<'py>(&self, py: Python<'py>, job: &Job, rows: Vec<Part<'py>>) -> Result<Array<'py>> {
        let (network, rows) = (self.model.network(), table("X", &rows)?);
        let width = 2 + 2 * network.inputs.len();
        let numbers = |Explanation { outputs, baselines, contributions, slopes, .. }| {
            let of_output = |k: usize| {
                [&[outputs[k], baselines[k]][..], &contributions[k], &slopes[k]].concat()
            };
            (0..outputs.len()).flat_map(of_output).collect::<Vec<f64>>()
        };
        let all = job.run(py, || self.model.explain_as(&rows, numbers))?;
        let gap = vec![f64::NAN; width * network.outputs.len()];
        shaped(
            py,
            all.iter().flat_map(|row| row.as_ref().unwrap_or(&gap)).copied().collect(),
            Some(width),
        )
    }

    /// From [`ProofOptions`] as JSON; the proof as text, and as JSON.
    fn prove(&self, py: Python<'_>, job: &Job, options: &str) -> Result<(String, String)> {
        let options: ProofOptions = parsed(options)?;
        let proof = job.run(py, || self.model.prove(&options))?;
        Ok((proof.to_string(), proof.to_json().to_string()))
    }

    /// The page, and the notes on the table.
    fn report(
        &self,
        py: Python<'_>,
        job: &Job,
        rows: Vec<Part<'_>>,
        name: &str,
    ) -> Result<(String, Vec<String>)> {
        let rows = table("X", &rows)?;
        let (page, notes) = job.run(py, || self.model.report(&rows, name))?;
        Ok((page, notes.iter().map(ToString::to_string).collect()))
    }

    fn export(
        &self,
        py: Python<'_>,
        job: &Job,
        source: &str,
        folder: PathBuf,
    ) -> Result<(Vec<PathBuf>, Vec<String>)> {
        let source: Source = parsed(source)?;
        job.run(py, || source.write(&self.model, &folder))
    }

    fn verify(&self, py: Python<'_>, job: &Job, source: &str, seconds: f64) -> Result<String> {
        let timeout = std::time::Duration::try_from_secs_f64(seconds).map_err(Exception::value)?;
        let source: Source = parsed(source)?;
        Ok(job.run(py, || source.verify(&self.model, timeout, job))?.to_string())
    }
}

/// Rows of `width` values, or a vector.
fn shaped(py: Python<'_>, values: Vec<f64>, width: Option<usize>) -> Result<Array<'_>> {
    let (len, vector) = (values.len(), values.into_pyarray(py));
    Ok(match width {
        Some(width) => vector.reshape([len / width, width])?.to_dyn().clone(),
        None => vector.to_dyn().clone(),
    })
}
