//! The library's errors and notes, as exceptions and warnings.

use pyo3::create_exception;
use pyo3::exceptions::{PyKeyboardInterrupt, PyUserWarning, PyValueError};
use pyo3::prelude::*;
use rbf_io::Cause;
use std::io;

create_exception!(
    rbfnet,
    FitWarning,
    PyUserWarning,
    "Some rows or columns were left out, or some rows have no answer or an unseen level."
);

/// An exception, which `?` makes of any error that the library returns.
pub struct Exception(PyErr);

pub type Result<T> = std::result::Result<T, Exception>;

impl Exception {
    pub fn value(message: impl ToString) -> Self {
        Self(PyValueError::new_err(message.to_string()))
    }
}

impl From<rbf::Error> for Exception {
    fn from(error: rbf::Error) -> Self {
        Self(match &error {
            rbf::Error::File(rbf_io::Error { cause: Cause::Io(cause), .. })
            | rbf::Error::Tool { cause, .. } => {
                io::Error::new(cause.kind(), error.to_string()).into()
            }
            rbf::Error::Cancelled => PyKeyboardInterrupt::new_err(error.to_string()),
            _ => PyValueError::new_err(advised(&error)),
        })
    }
}

/// The message, and the argument that cures it.
pub fn advised(error: &rbf::Error) -> String {
    match (error, error.fitting_ports()) {
        (_, Some(ports)) => format!("{error}, so pass port_format=\"{ports}\""),
        (rbf::Error::File(rbf_io::Error { cause: Cause::NotANumber { .. }, .. }), _) => {
            format!(
                "{error}; put NaN for a missing value, or name a column of codes in `categorical`"
            )
        }
        _ => error.to_string(),
    }
}

impl From<rbf_core::Error> for Exception {
    fn from(error: rbf_core::Error) -> Self {
        Self::value(error)
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}
