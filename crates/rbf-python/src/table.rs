//! NumPy's arrays as a table, without a copy.

use crate::error::{Exception, Result};
use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

/// One or more columns, each with its name.
#[derive(FromPyObject)]
pub enum Part<'py> {
    Numbers(String, PyReadonlyArray1<'py, f64>),
    /// In either order, by row or by column.
    Matrix(Vec<String>, PyReadonlyArray2<'py, f64>),
    /// The place of each cell among some texts, or a negative number for a missing one.
    Text(String, PyReadonlyArray1<'py, isize>, Vec<String>),
}

/// The table that errors call `name`.
pub fn table<'a>(name: &str, parts: &'a [Part<'_>]) -> Result<rbf::Table<'a>> {
    parts.iter().try_fold(rbf::Table::default().named(name), |table, part| {
        Ok(match part {
            Part::Numbers(name, values) => {
                let values = values.as_slice().map_err(Exception::value)?;
                require_finite(values, |_| name)?;
                table.with_numbers(name, values)
            }
            Part::Matrix(names, matrix) => {
                let (values, rows) =
                    (matrix.as_slice().map_err(Exception::value)?, matrix.shape()[0]);
                rbf_core::Error::require_size("columns", names.len(), matrix.shape()[1])?;
                if matrix.is_c_contiguous() {
                    require_finite(values, |at| &names[at % names.len()])?;
                    return Ok(table.with_rows(names, values));
                }
                require_finite(values, |at| &names[at / rows])?;
                let columns = names.iter().zip(values.chunks(rows));
                columns.fold(table, |table, (name, values)| table.with_numbers(name, values))
            }
            Part::Text(name, places, texts) => {
                let places = places.as_slice().map_err(Exception::value)?;
                table.with_coded_text(name, texts, places.iter().map(|&at| at as usize))
            }
        })
    })
}

/// It has no branch, so that the compiler vectorizes it.
pub fn has_infinity(values: &[f64]) -> bool {
    values.iter().fold(false, |found, x| found | x.is_infinite())
}

/// A model would answer infinity as it does the edge of its data, and so hide a fault upstream.
fn require_finite<'a>(values: &[f64], name: impl Fn(usize) -> &'a String) -> Result<()> {
    match has_infinity(values).then(|| values.iter().position(|x| x.is_infinite())).flatten() {
        Some(at) => Err(Exception::value(format_args!(
            "column {:?} holds infinity; put NaN for a missing value",
            name(at)
        ))),
        None => Ok(()),
    }
}
