//! A table in memory: all its rows, or a sample of a long one.

use crate::table::Opened;
use crate::{Cancel, Error, Note, Remark, Table};
use rayon::prelude::*;
use rbf_core::TableRecord;
use rbf_data::Column;
use rbf_io::{Draw, LeftOut, Spellings};
use std::borrow::Cow;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::sync::{Arc, Mutex, PoisonError};

pub(crate) struct Measured<'a> {
    pub table: String,
    pub names: Vec<String>,
    pub columns: Vec<Cow<'a, [f64]>>,
    /// For each column, its texts if it holds labels.
    pub spellings: Vec<Option<Spellings>>,
    /// The line of each row in a file, or its number in memory, counted from 1.
    pub lines: Vec<usize>,
    pub notes: Vec<Note>,
    /// The number of the table's rows, and which of them were kept.
    pub table_rows: usize,
    pub draw: Draw,
}

impl<'a> Measured<'a> {
    /// The `required` columns and, with `and_others`, then every other column of measurements.
    /// At most `most_rows` are kept, which is told the number of columns. Columns in memory may
    /// already be `drawn_from` so many rows.
    pub fn read(
        opened: Opened<'a>,
        required: &[usize],
        and_others: bool,
        drawn_from: Option<usize>,
        most_rows: impl FnOnce(usize) -> NonZeroUsize,
    ) -> Result<Self, Error> {
        let table = opened.name().to_owned();
        match opened {
            Opened::File(reader) => {
                let read = reader.read_sample(required, and_others, most_rows)?;
                let left_out =
                    (!read.left_out.is_empty()).then_some(Remark::ColumnsLeftOut(read.left_out));
                let remarks = read.notes.into_iter().map(Remark::Reading).chain(left_out);
                let notes = remarks.map(|remark| Note::new(&table, remark)).collect();
                Ok(Self {
                    names: read.names,
                    spellings: read.spellings,
                    lines: read.lines,
                    columns: read.columns.into_iter().map(Cow::Owned).collect(),
                    notes,
                    table,
                    table_rows: read.table_rows,
                    draw: read.draw,
                })
            }
            Opened::Columns { columns, .. } => {
                let others = (0..columns.len()).filter(|at| and_others && !required.contains(at));
                let wanted: Vec<_> =
                    required.iter().copied().chain(others).map(|at| &columns[at]).collect();
                let rows = columns.first().map_or(0, |column| column.len());
                let table_rows = drawn_from.unwrap_or(rows);
                // Whoever drew the rows could not know which columns would be wanted.
                let draw = Draw::within(
                    table_rows,
                    most_rows(if drawn_from.is_some() { columns.len() } else { wanted.len() }),
                );
                let lines: Vec<usize> = draw.among(0..table_rows).map(|row| row + 1).collect();
                if drawn_from.is_some() {
                    rbf_core::Error::require_size("rows in the sample", lines.len(), rows)?;
                }
                let own_draw = if drawn_from.is_some() { Draw::default() } else { draw };
                Ok(Self {
                    table,
                    names: wanted.iter().map(|column| column.name.into()).collect(),
                    columns: wanted.par_iter().map(|column| column.drawn(own_draw)).collect(),
                    spellings: wanted.iter().map(|column| column.spellings.clone()).collect(),
                    lines,
                    notes: Vec::new(),
                    table_rows,
                    draw,
                })
            }
        }
    }

    pub fn row_count(&self) -> usize {
        self.columns.first().map_or(0, |column| column.len())
    }

    /// The unit that the cells of a column had.
    pub fn unit_of(&self, name: &str) -> Option<&str> {
        self.notes.iter().find_map(|note| match &note.remark {
            Remark::Reading(rbf_io::Note::Unit { column, unit }) if column == name => Some(&**unit),
            _ => None,
        })
    }

    pub fn named_columns(&self) -> impl Iterator<Item = Column<'_>> {
        self.names.iter().zip(&self.columns).map(|(name, values)| Column::new(name, values))
    }

    /// Takes a column out, and returns its name and its values.
    pub fn remove(&mut self, column: usize) -> (String, Cow<'a, [f64]>) {
        self.spellings.remove(column);
        (self.names.remove(column), self.columns.remove(column))
    }

    /// Leaves out each column from `first` on that there is a `reason` for, and names it.
    pub fn leave_out(
        &mut self,
        first: usize,
        reason: impl Fn(&Self, usize) -> Option<LeftOut> + Sync,
    ) {
        let reasons: Vec<_> = (first..self.names.len())
            .into_par_iter()
            .filter_map(|at| Some((at, reason(self, at)?)))
            .collect();
        let mut left_out: Vec<_> =
            reasons.into_iter().rev().map(|(at, reason)| (self.remove(at).0, reason)).collect();
        left_out.reverse();
        self.notes.extend(
            (!left_out.is_empty())
                .then(|| Note::new(&self.table, Remark::ColumnsLeftOut(left_out))),
        );
    }

    /// Leaves out the columns from `first` on that only count the rows, unless no other varies.
    /// In a sorted table, a counter would give the target away.
    pub fn leave_out_counters(&mut self, first: usize) {
        // A shorter run of whole numbers may well be a set of set points.
        const FEWEST_ROWS: usize = 20;
        const NAMES: [&str; 10] =
            ["id", "index", "idx", "row", "no", "nr", "number", "sample", "run", "record"];
        let is_counter = |&at: &usize| {
            let (name, values) = (self.names[at].to_lowercase(), &self.columns[at]);
            let is_named_so =
                name.split(|c: char| !c.is_alphanumeric()).any(|word| NAMES.contains(&word));
            // In a sample, a counter has also counted the rows that were passed over.
            let passed_over =
                self.draw.among(0..self.table_rows).zip(0..).map(|(row, kept)| (row - kept) as f64);
            let mut present = values
                .iter()
                .zip(passed_over)
                .map(|(x, passed)| x - passed)
                .filter(|x| !x.is_nan());
            let Some(start) = present.next() else { return false };
            values.len() >= FEWEST_ROWS
                && (is_named_so || start == 0.0 || start == 1.0)
                && present.zip(1..).all(|(x, step)| x == start + f64::from(step))
        };
        let (counters, others): (Vec<usize>, Vec<usize>) =
            (first..self.names.len()).partition(is_counter);
        if !others.iter().any(|&at| self.columns[at].windows(2).any(|pair| pair[0] != pair[1])) {
            return;
        }
        for at in counters.into_iter().rev() {
            let (name, _) = self.remove(at);
            self.notes.push(Note::new(&self.table, Remark::Counter(name)));
        }
    }

    /// Leaves out each row that lacks a value in a column that `is_needed`.
    pub fn keep_complete_rows(
        &mut self,
        is_needed: impl Fn(usize) -> bool + Sync,
    ) -> Result<(), Error> {
        let rows = self.row_count();
        let count = |(at, column): (usize, &Cow<'_, [f64]>)| {
            if is_needed(at) { column.iter().filter(|x| x.is_nan()).count() } else { 0 }
        };
        let missing: Vec<usize> = self.columns.par_iter().enumerate().map(count).collect();
        if missing.iter().any(|&count| count > 0) {
            let mut gaps = vec![0; rows];
            for (column, _) in self.columns.iter().zip(&missing).filter(|(_, count)| **count > 0) {
                gaps.iter_mut()
                    .zip(&**column)
                    .for_each(|(gaps, x)| *gaps += usize::from(x.is_nan()));
            }
            let incomplete = gaps.iter().filter(|&&count| count > 0).count();
            self.notes.push(Note::new(
                &self.table,
                Remark::rows_left_out(incomplete, rows, self.names.iter().zip(missing)),
            ));
            let mut of_lines = gaps.iter();
            self.lines.retain(|_| of_lines.next() == Some(&0));
            self.columns.par_iter_mut().for_each(|column| {
                let mut gaps = gaps.iter();
                column.to_mut().retain(|_| gaps.next() == Some(&0));
            });
        }
        if self.row_count() == 0 {
            Err(Error::in_table(
                &self.table,
                if rows == 0 {
                    "the table has no rows"
                } else {
                    "no row has all the values that are needed"
                },
            ))
        } else {
            Ok(())
        }
    }
}

/// Counts and checksums a table's bytes as they are read, and stops the reading if it is cancelled.
#[derive(Clone)]
pub(crate) struct Tally(Arc<Mutex<Counts>>);

struct Counts {
    file: Option<Box<dyn Read + Send>>,
    bytes: u64,
    checksum: crc32fast::Hasher,
    cancel: Cancel,
}

impl Tally {
    pub fn new(cancel: Cancel) -> Self {
        Self(Arc::new(Mutex::new(Counts {
            file: None,
            bytes: 0,
            checksum: crc32fast::Hasher::new(),
            cancel,
        })))
    }

    /// A reader of `file` that counts here.
    pub fn watch(&self, file: Box<dyn Read + Send>) -> Self {
        self.counts().file = Some(file);
        self.clone()
    }

    /// The record of `table`, from which `read` has come.
    pub fn record(mut self, table: &Table<'_>, read: &Measured<'_>) -> Result<TableRecord, Error> {
        if self.counts().file.is_some() {
            // The reader stops where a second table starts.
            io::copy(&mut self, &mut io::sink())
                .map_err(|error| rbf_io::Cause::Io(error).in_file(&read.table))?;
        } else {
            for values in read.columns.iter().flat_map(|column| column.chunks(1024)) {
                self.counts()
                    .add(&values.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<u8>>());
            }
        }
        let counts = self.counts();
        Ok(TableRecord {
            name: table.short_name(),
            rows: read.table_rows as u64,
            bytes: counts.bytes,
            crc32: counts.checksum.clone().finalize(),
        })
    }

    fn counts(&self) -> std::sync::MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Counts {
    fn add(&mut self, bytes: &[u8]) {
        self.checksum.update(bytes);
        self.bytes += bytes.len() as u64;
    }
}

impl Read for Tally {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut counts = self.counts();
        counts.cancel.check().map_err(io::Error::other)?;
        let len = counts.file.as_mut().map_or(Ok(0), |file| file.read(buffer))?;
        counts.add(&buffer[..len]);
        Ok(len)
    }
}
