//! The native half of the Python package `rbfnet`. `python/rbfnet/_native.pyi` has its interface.

mod error;
mod export;
mod job;
mod model;
mod options;
mod table;
mod training;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::error::FitWarning;
    #[pymodule_export]
    use crate::job::Job;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::options::{Options, draw};
    #[pymodule_export]
    use crate::training::{Fit, merge_sums, sum_part};
    use pyo3::prelude::*;
    use std::ffi::OsString;
    use std::process::ExitCode;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn label_of(text: &str) -> f64 {
        rbf::label_of(text)
    }

    #[pyfunction]
    fn numbers_of(texts: Vec<String>) -> Option<Vec<f64>> {
        rbf_io::numbers_of(&texts)
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> bool {
        py.detach(|| rbf_cli::run(arguments) == ExitCode::SUCCESS)
    }
}
