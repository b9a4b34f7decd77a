use crate::Error;
use alloc::{vec, vec::Vec};
use core::ops::{Index, IndexMut};

/// A small dense matrix of parameters, stored row by row. `matrix[i]` is row `i`.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Vec<Vec<f64>>", into = "Vec<Vec<f64>>"))]
pub struct Matrix {
    rows: usize,
    columns: usize,
    values: Vec<f64>,
}

impl Matrix {
    /// Takes `rows * columns` values, row by row.
    pub fn new(rows: usize, columns: usize, values: Vec<f64>) -> Result<Self, Error> {
        Error::require_size("values in the matrix", rows.saturating_mul(columns), values.len())?;
        Ok(Self { rows, columns, values })
    }

    /// A matrix of zeros.
    pub fn zeros(rows: usize, columns: usize) -> Self {
        Self { rows, columns, values: vec![0.0; rows * columns] }
    }

    /// A matrix whose entry in row `i` and column `j` is `entry(i, j)`.
    pub fn from_fn(
        rows: usize,
        columns: usize,
        mut entry: impl FnMut(usize, usize) -> f64,
    ) -> Self {
        let mut values = Vec::with_capacity(rows * columns);
        for i in 0..rows {
            values.extend((0..columns).map(|j| entry(i, j)));
        }
        Self { rows, columns, values }
    }

    /// Copies rows, which must be equally long.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self, Error> {
        let columns = rows.first().map_or(0, |row| row.as_ref().len());
        let mut values = Vec::new();
        for row in rows {
            Error::require_size("values in every row", columns, row.as_ref().len())?;
            values.extend_from_slice(row.as_ref());
        }
        Ok(Self { rows: rows.len(), columns, values })
    }

    /// A matrix of one column.
    pub fn column(values: Vec<f64>) -> Self {
        Self { rows: values.len(), columns: 1, values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Every entry, row by row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Every entry, row by row.
    pub fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// Adds a matrix of the same shape, entry by entry.
    pub fn accumulate(&mut self, other: &Self) {
        self.values.iter_mut().zip(&other.values).for_each(|(sum, term)| *sum += term);
    }

    /// The rows in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        (0..self.rows).map(|i| &self[i])
    }
}

impl Index<usize> for Matrix {
    type Output = [f64];

    #[inline]
    fn index(&self, row: usize) -> &[f64] {
        &self.values[row * self.columns..(row + 1) * self.columns]
    }
}

impl IndexMut<usize> for Matrix {
    #[inline]
    fn index_mut(&mut self, row: usize) -> &mut [f64] {
        &mut self.values[row * self.columns..(row + 1) * self.columns]
    }
}

impl TryFrom<Vec<Vec<f64>>> for Matrix {
    type Error = Error;

    fn try_from(rows: Vec<Vec<f64>>) -> Result<Self, Error> {
        Self::from_rows(&rows)
    }
}

impl From<Matrix> for Vec<Vec<f64>> {
    fn from(matrix: Matrix) -> Self {
        matrix.iter().map(<[f64]>::to_vec).collect()
    }
}
