//! Reading a whole table, and telling its measurements from its other columns.

use super::layout::Column;
use super::notation::Notation;
use super::rows::Texts;
use super::{Batch, Draw, Note, Spellings, TableReader};
use crate::Error;
use rayon::prelude::*;
use std::fmt;
use std::num::NonZeroUsize;

/// Why a column is left out of the measurements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// Most of its cells are words.
    Text,
    /// Its words are nearly all different.
    Ids,
    /// It holds dates or times.
    Dates,
    /// It has a name and no value.
    Empty,
    /// It only numbers the rows.
    RowIndex,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Ids => "IDs or free text",
            Self::Dates => "dates or times",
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
    /// For each column, its texts if it was read as labels.
    pub spellings: Vec<Option<Spellings>>,
    /// The line of each row, counted from 1.
    pub lines: Vec<usize>,
    /// The number of the table's rows, of which `columns` may hold only a sample.
    pub table_rows: usize,
    /// Which of the table's rows are in that sample.
    pub draw: Draw,
    /// The other columns.
    pub left_out: Vec<(String, LeftOut)>,
    /// What the reader passed over or had to interpret.
    pub notes: Vec<Note>,
}

impl Measurements {
    /// The number of rows.
    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }
}

impl TableReader<'_> {
    /// Reads the `required` columns, in which any text is an error. With `and_others`, every
    /// other column of measurements follows them, in the file's order.
    pub fn read_measurements(
        self,
        required: &[usize],
        and_others: bool,
    ) -> Result<Measurements, Error> {
        self.read_sample(required, and_others, |_| NonZeroUsize::MAX)
    }

    /// Like `read_measurements`, but keeps only a [`Draw`] of the rows. `most_rows` gives their
    /// greatest number from the number of columns. Every row is still read and checked.
    pub fn read_sample(
        mut self,
        required: &[usize],
        and_others: bool,
        most_rows: impl FnOnce(usize) -> NonZeroUsize,
    ) -> Result<Measurements, Error> {
        // Columns with no name and no value are common, and must not slow the others down.
        let last_used = self.layout.columns.iter().rposition(|column| column.is_used);
        let others = (0..last_used.map_or(0, |last| last + 1))
            .filter(|column| and_others && !required.contains(column));
        let wanted: Vec<usize> = required.iter().copied().chain(others).collect();
        let mut texts = vec![Texts::default(); wanted.len()];
        let mut kept = Kept::new(wanted.len(), most_rows(wanted.len()));
        while let Some(block) = self.next_block(&wanted)? {
            for chunk in &block {
                for (&column, texts) in required
                    .iter()
                    .zip(&chunk.texts)
                    .filter(|(column, _)| !self.layout.columns[**column].may_be_label)
                {
                    self.require_no_text(&[column], std::slice::from_ref(texts))?;
                }
                texts.iter_mut().zip(&chunk.texts).for_each(|(all, part)| all.merge(part));
            }
            kept.add(&block.iter().map(|chunk| &chunk.batch).collect::<Vec<_>>());
        }

        // Summaries are kept as empty rows only for callers that write an output per row, so drop them here.
        let summaries =
            self.notes.iter().filter(|note| matches!(note, Note::Summary { .. })).count();
        let Kept { columns, mut lines, present, rows, draw, .. } = kept;
        let table_rows = rows - summaries;
        let len = lines.len() - draw.among(table_rows..rows).count();
        lines.truncate(len);
        let mut table = Measurements {
            lines,
            table_rows,
            draw,
            notes: self.notes(),
            ..Measurements::default()
        };
        for (at, ((&column, mut values), mut texts)) in
            wanted.iter().zip(columns).zip(texts).enumerate()
        {
            values.truncate(len);
            let name = self.header.names[column].clone();
            let Column { mut is_label, may_be_label, .. } = self.layout.columns[column];
            if may_be_label && let Some((_, first)) = &texts.first {
                let is_word = matches!(
                    Notation::of([first.as_bytes()].into_iter()),
                    Notation::Plain | Notation::Flag
                );
                is_label = is_word && present[at] == texts.count;
                texts = if is_label {
                    Texts { spellings: texts.spellings, ..Texts::default() }
                } else {
                    texts
                };
            }
            let is_namesake = is_label && self.find(&[&name]).is_err();
            let reason = self
                .why_left_out(column, &values, present[at], &texts)
                .or(is_namesake.then_some(LeftOut::Text))
                .filter(|_| at >= required.len());
            if let Some(reason) = reason {
                let is_named = !self.layout.columns[column].name.is_empty();
                table
                    .left_out
                    .extend((is_named || reason != LeftOut::Empty).then_some((name, reason)));
                continue;
            }
            self.require_no_text(&[column], std::slice::from_ref(&texts))?;
            table.spellings.push(is_label.then_some(texts.spellings));
            // Two columns of one name could not be told apart when predicting.
            self.find(&[&name])?;
            table.names.push(name);
            table.columns.push(values);
        }
        Ok(table)
    }

    /// Why a column is left out, if it is. `count` is how many numbers the whole column has, as
    /// `values` may be only a sample.
    fn why_left_out(
        &self,
        column: usize,
        values: &[f64],
        count: usize,
        texts: &Texts,
    ) -> Option<LeftOut> {
        let mut numbers = values.iter().filter(|x| !x.is_nan());
        if texts.count > count {
            // Silently leaving out measurements would give a poor model. So two kinds of column stay in, and
            // become errors: quantities that cannot be read, and fractions mixed with one word such as `Bad`.
            let notation = match &self.layout.columns[column].notation {
                Notation::Unseen => &Notation::of(texts.first.iter().map(|text| text.1.as_bytes())),
                seen => seen,
            };
            let is_measured = !matches!(notation, Notation::Plain | Notation::Unseen)
                || !texts.differ && numbers.any(|x| x.fract() != 0.0);
            return (!is_measured).then_some(LeftOut::Text);
        }
        match count {
            0 if !values.is_empty() => Some(LeftOut::Empty),
            _ => self.layout.is_row_index(column).then_some(LeftOut::RowIndex),
        }
    }
}

/// The rows that are drawn from those read so far.
struct Kept {
    columns: Vec<Vec<f64>>,
    lines: Vec<usize>,
    /// The number of rows that were read.
    rows: usize,
    /// For each column, the number of those rows in which it has a value.
    present: Vec<usize>,
    draw: Draw,
    most: NonZeroUsize,
}

impl Kept {
    fn new(width: usize, most: NonZeroUsize) -> Self {
        let (columns, present) = (vec![Vec::new(); width], vec![0; width]);
        Self { columns, lines: Vec::new(), rows: 0, present, draw: Draw::default(), most }
    }

    fn add(&mut self, batches: &[&Batch]) {
        let added: usize = batches.iter().map(|batch| batch.lines.len()).sum();
        let draw = Draw::within(self.rows + added, self.most);
        if draw != self.draw {
            let stays: Vec<bool> =
                self.draw.among(0..self.rows).map(|row| draw.takes(row)).collect();
            self.columns.par_iter_mut().for_each(|column| retain(column, &stays));
            retain(&mut self.lines, &stays);
            self.draw = draw;
        }
        let taken = |batch: &&Batch| {
            let first = self.rows;
            self.rows += batch.lines.len();
            (!draw.is_whole())
                .then(|| draw.among(first..self.rows).map(|row| row - first).collect())
        };
        let taken: Vec<Option<Vec<usize>>> = batches.iter().map(taken).collect();
        for (batch, taken) in batches.iter().zip(&taken) {
            extend(&mut self.lines, &batch.lines, taken.as_deref());
        }
        let columns = self.columns.par_iter_mut().zip(&mut self.present).enumerate();
        columns.for_each(|(at, (column, present))| {
            for (batch, taken) in batches.iter().zip(&taken) {
                *present += batch.columns[at].iter().filter(|x| !x.is_nan()).count();
                extend(column, &batch.columns[at], taken.as_deref());
            }
        });
    }
}

fn retain<T>(values: &mut Vec<T>, stays: &[bool]) {
    let mut stays = stays.iter();
    values.retain(|_| stays.next() == Some(&true));
}

/// Adds the values at these places, or all.
fn extend<T: Copy>(all: &mut Vec<T>, values: &[T], places: Option<&[usize]>) {
    match places {
        Some(places) => all.extend(places.iter().map(|&at| values[at])),
        None => all.extend_from_slice(values),
    }
}
