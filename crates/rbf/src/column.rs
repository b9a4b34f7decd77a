//! One column of a table in memory.

use rbf_io::{Draw, Spellings};
use std::borrow::Cow;
use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Column<'a> {
    pub name: &'a str,
    /// Every `stride`-th of these is a cell, from the first. Text stands as its labels.
    values: Cow<'a, [f64]>,
    stride: usize,
    /// Its texts, if it is read as labels.
    pub spellings: Option<Spellings>,
}

impl<'a> Column<'a> {
    pub fn of_numbers(name: &'a str, values: &'a [f64], stride: usize) -> Self {
        Self { name, values: values.into(), stride, spellings: None }
    }

    /// `labels` gives the label of each cell, and adds its text to the spellings.
    pub fn of_text(name: &'a str, labels: impl FnOnce(&mut Spellings) -> Vec<f64>) -> Self {
        let mut spellings = Spellings::default();
        Self { name, values: labels(&mut spellings).into(), stride: 1, spellings: Some(spellings) }
    }

    pub fn borrowed(&self) -> Column<'_> {
        Column {
            spellings: self.spellings.clone(),
            ..Column::of_numbers(self.name, &self.values, self.stride)
        }
    }

    pub fn len(&self) -> usize {
        self.values.len().div_ceil(self.stride)
    }

    pub fn cells(&self, rows: Range<usize>) -> Cow<'_, [f64]> {
        match self.stride {
            1 => self.values[rows].into(),
            stride => rows.map(|row| self.values[row * stride]).collect(),
        }
    }

    /// The cells that `draw` takes. All of a borrowed slice are not copied.
    pub fn drawn(&self, draw: Draw) -> Cow<'a, [f64]> {
        match self.stride {
            1 if draw.is_whole() => self.values.clone(),
            stride => draw.among(0..self.len()).map(|row| self.values[row * stride]).collect(),
        }
    }
}
