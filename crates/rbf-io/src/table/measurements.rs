//! Reading a whole table, and telling its measurements from its other columns.

use super::TableReader;
use super::rows::Texts;
use crate::Error;
use rayon::prelude::*;
use std::fmt;

/// Why a column is no measurement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// Most of its cells are words or dates.
    Text,
    /// It has a name and no value.
    Empty,
    /// It has no name, and numbers the rows.
    RowIndex,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Empty => "empty",
            Self::RowIndex => "a row index",
        })
    }
}

/// The numeric columns of a whole table.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Measurements {
    /// The name of each column.
    pub names: Vec<String>,
    /// The values of each column. A missing one is NaN.
    pub columns: Vec<Vec<f64>>,
    /// The other columns.
    pub left_out: Vec<(String, LeftOut)>,
}

impl Measurements {
    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }

    /// Drops each row that lacks a value, and returns how many each column lacked.
    pub fn drop_incomplete_rows(&mut self) -> Vec<usize> {
        let count = |column: &Vec<f64>| column.iter().filter(|x| x.is_nan()).count();
        let missing: Vec<usize> = self.columns.par_iter().map(count).collect();
        if missing.iter().any(|&count| count > 0) {
            let mut complete = vec![true; self.row_count()];
            for column in &self.columns {
                complete.iter_mut().zip(column).for_each(|(complete, x)| *complete &= !x.is_nan());
            }
            self.columns.par_iter_mut().for_each(|column| {
                let mut complete = complete.iter();
                column.retain(|_| complete.next() == Some(&true));
            });
        }
        missing
    }
}

impl TableReader<'_> {
    /// Reads the `required` columns, in which any text is an error. With `and_others`, every
    /// other column of measurements follows them, in the file's order.
    pub fn read_measurements(
        mut self,
        required: &[usize],
        and_others: bool,
    ) -> Result<Measurements, Error> {
        let mut wanted = required.to_vec();
        wanted.extend(
            (0..self.names.len()).filter(|column| and_others && !required.contains(column)),
        );
        let (mut columns, mut texts) =
            (vec![Vec::new(); wanted.len()], vec![Texts::default(); wanted.len()]);
        // Columns with no name and no value are common, and must not slow the others down.
        let unused =
            |&column: &usize| column >= self.layout.least_fields && !required.contains(&column);
        wanted.retain(|column| !unused(column));
        while let Some(block) = self.next_block(&wanted)? {
            for stretch in &block {
                self.require_no_text(required, &stretch.texts)?;
                for (all, part) in texts.iter_mut().zip(&stretch.texts) {
                    all.count += part.count;
                    all.first = all.first.take().or_else(|| part.first.clone());
                }
            }
            columns[..wanted.len()].par_iter_mut().enumerate().for_each(|(at, column)| {
                block
                    .iter()
                    .for_each(|stretch| column.extend_from_slice(&stretch.batch.columns[at]));
            });
        }

        let mut table = Measurements::default();
        for (at, ((&column, values), texts)) in wanted.iter().zip(columns).zip(texts).enumerate() {
            let name = self.names[column].clone();
            // Enough numbers to outvote the texts.
            let numbers = values.iter().filter(|x| !x.is_nan()).take(texts.count + 1).count();
            let named = self.layout.names.as_ref().is_some_and(|names| !names[column].is_empty());
            let reason = match numbers {
                _ if at < required.len() => None,
                _ if texts.count > numbers => Some(LeftOut::Text),
                0 if !values.is_empty() => Some(LeftOut::Empty),
                _ => self.is_row_index(column).then_some(LeftOut::RowIndex),
            };
            if let Some(reason) = reason {
                table
                    .left_out
                    .extend((named || reason != LeftOut::Empty).then_some((name, reason)));
                continue;
            }
            self.require_no_text(&[column], &[texts])?;
            // Two columns of one name could not be told apart when predicting.
            self.find(&[&name])?;
            table.names.push(name);
            table.columns.push(values);
        }
        Ok(table)
    }
}
