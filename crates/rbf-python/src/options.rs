//! The options of a training, from an estimator's parameters.

use crate::error::{Exception, Result};
use numpy::PyArray1;
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::num::NonZeroUsize;

#[pyclass(frozen, module = "rbfnet._native")]
pub struct Options(pub rbf::Options);

#[pymethods]
impl Options {
    /// `fields` is JSON: values by their pointers into [`rbf::Options`]. They win over the `overrides`.
    #[new]
    fn new(fields: &str, overrides: Vec<String>) -> Result<Self> {
        let config = rbf::Config::load(None, &overrides)?;
        let idle = config.differences.iter().map(|own| own.key);
        if let Some(key) = idle.chain(config.without_effect.iter().map(String::as_str)).next() {
            return Err(Exception::value(format_args!("overrides: {key} has no effect here")));
        }
        let mut all = serde_json::to_value(config.options).map_err(Exception::value)?;
        for (pointer, value) in parsed::<serde_json::Map<String, Value>>(fields)? {
            let (section, field) = pointer.rsplit_once('/').unwrap_or_default();
            all.pointer_mut(section).ok_or_else(|| Exception::value(&pointer))?[field] = value;
        }
        let options: rbf::Options = parsed(&all.to_string())?;
        options.check()?;
        Ok(Self(options))
    }
}

/// Of a table with this `shape`, the sample's rows from `start` to `stop`, counted from `start`.
#[pyfunction]
pub fn draw(
    py: Python<'_>,
    rows_in_memory: Option<NonZeroUsize>,
    shape: (usize, usize),
    start: usize,
    stop: usize,
) -> Bound<'_, PyArray1<isize>> {
    let draw = rbf::Options { rows_in_memory, ..rbf::Options::default() }.draw(shape.0, shape.1);
    PyArray1::from_iter(py, draw.among(start..stop).map(|row| (row - start) as isize))
}

/// An error names the innermost key, which is the Python argument's name.
pub fn parsed<T: DeserializeOwned>(json: &str) -> Result<T> {
    let value: Value = json.parse().map_err(Exception::value)?;
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = error.path().to_string();
        let name = path.rsplit('.').next().unwrap_or_default();
        let reason = error.inner().to_string().replace("usize", "a whole number from 0");
        Exception::value(format_args!("{name}: {reason}"))
    })
}
