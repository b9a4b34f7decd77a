//! A table in a file or in memory, behind one interface.

use crate::column::Column;
use crate::{Error, Note, Remark};
use rayon::prelude::*;
use rbf_io::{Batch, Cause, Decimal, TableOptions, TableReader};
use serde::{Deserialize, Serialize};
use std::io::Read;
use std::path::{Path, PathBuf};

/// Columns in memory are worked on in batches of this many rows, and blocks of this many batches.
const BATCH_ROWS: usize = 4096;
const BLOCK_BATCHES: usize = 64;

/// Named columns. A file is read only when it is used, and only as far as is needed.
#[derive(Clone, Debug)]
pub struct Table<'a> {
    source: Source<'a>,
    format: TableFormat,
    /// The number of rows of the table that this is the sample of.
    pub(crate) drawn_from: Option<usize>,
}

#[derive(Clone, Debug)]
enum Source<'a> {
    File(PathBuf),
    Columns { name: String, columns: Vec<Column<'a>> },
}

/// What a file leaves open. Whatever is not set is told from the file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TableFormat {
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// The header's line, counted from 1, or 0 if there is no header.
    pub header_line: Option<usize>,
    /// The encoding of text, such as `windows-1250`.
    pub encoding: Option<String>,
    /// The sheet of a workbook.
    pub sheet: Option<String>,
    /// Further words or numbers that stand for a missing value.
    pub missing: Vec<String>,
}

impl<'a> Table<'a> {
    /// A text table, an `.xlsx` workbook, or either in gzip. `-` is standard input.
    pub fn file(path: impl AsRef<Path>) -> Self {
        Self::file_in(path, TableFormat::default())
    }

    /// The same, with what the file leaves open.
    pub fn file_in(path: impl AsRef<Path>, format: TableFormat) -> Self {
        Self { source: Source::File(path.as_ref().into()), format, drawn_from: None }
    }

    /// Equally long columns in memory, each with its name. NaN is a missing value.
    pub fn columns<V: AsRef<[f64]> + ?Sized + 'a>(
        columns: impl IntoIterator<Item = (&'a str, &'a V)>,
    ) -> Self {
        columns.into_iter().fold(Self::default(), |table, (name, values)| {
            table.with_numbers(name, values.as_ref())
        })
    }

    /// Adds columns of numbers to those in memory. `values` has one row after another.
    pub fn with_rows(self, names: &'a [impl AsRef<str>], values: &'a [f64]) -> Self {
        names.iter().enumerate().fold(self, |table, (j, name)| {
            let cells = values.get(j..).unwrap_or_default();
            table.with(Column::of_numbers(name.as_ref(), cells, names.len()))
        })
    }

    /// Adds a column of numbers to those in memory.
    pub fn with_numbers(self, name: &'a str, values: &'a [f64]) -> Self {
        self.with(Column::of_numbers(name, values, 1))
    }

    /// Adds a column of text: a category, or classes. An empty text is a missing value.
    pub fn with_text<S: AsRef<str>>(self, name: &'a str, cells: &[S]) -> Self {
        self.with(Column::of_text(name, |spellings| {
            cells.iter().map(|cell| spellings.add(cell.as_ref())).collect()
        }))
    }

    /// The same from the place of each cell among some `texts`. A place beyond them is a missing value.
    pub fn with_coded_text<S: AsRef<str>>(
        self,
        name: &'a str,
        texts: &[S],
        places: impl IntoIterator<Item = usize>,
    ) -> Self {
        self.with(Column::of_text(name, |spellings| {
            // Spellings are kept only up to a limit, and a stray word among numbers must be among them.
            let words = texts.iter().map(AsRef::as_ref).filter(|text| text.parse::<f64>().is_err());
            words.for_each(|word| _ = spellings.add(word));
            let labels: Vec<f64> = texts.iter().map(|text| spellings.add(text.as_ref())).collect();
            places.into_iter().map(|at| labels.get(at).copied().unwrap_or(f64::NAN)).collect()
        }))
    }

    fn with(mut self, column: Column<'a>) -> Self {
        if let Source::Columns { columns, .. } = &mut self.source {
            columns.push(column);
        }
        self
    }

    /// Says that the columns in memory are the [sample](crate::Options::draw) of a table of so many
    /// rows, which lies elsewhere. A fit then leaves its [`SecondPass`](crate::SecondPass) to the caller.
    pub fn drawn_from(self, rows: usize) -> Self {
        Self { drawn_from: matches!(self.source, Source::Columns { .. }).then_some(rows), ..self }
    }

    /// A pipe gives its rows only once.
    pub(crate) fn can_be_read_again(&self) -> bool {
        !matches!(&self.source, Source::File(path) if path == Path::new("-") || !path.is_file())
    }

    /// Gives columns in memory the name that errors and a model's provenance call them by.
    pub fn named(mut self, new: &str) -> Self {
        if let Source::Columns { name, .. } = &mut self.source {
            new.clone_into(name);
        }
        self
    }

    /// Its name without a folder, for what is handed on to others.
    pub(crate) fn short_name(&self) -> String {
        match &self.source {
            Source::File(path) => path.file_name().unwrap_or_default().to_string_lossy().into(),
            Source::Columns { name, .. } => name.clone(),
        }
    }

    /// The `expected` names point to a file's header.
    pub(crate) fn open(&self, expected: &[&str]) -> Result<Opened<'_>, Error> {
        self.open_through(expected, |bytes| bytes)
    }

    /// The same, with a file's bytes read through `wrap`.
    pub(crate) fn open_through<R: Read + Send + 'static>(
        &self,
        expected: &[&str],
        wrap: impl FnOnce(Box<dyn Read + Send>) -> R,
    ) -> Result<Opened<'_>, Error> {
        match &self.source {
            Source::File(path) => {
                let TableFormat { decimal, header_line, encoding, sheet, missing } = &self.format;
                let options = TableOptions {
                    decimal: *decimal,
                    expected,
                    header_line: *header_line,
                    encoding: encoding.as_deref(),
                    sheet: sheet.as_deref(),
                    missing: &missing.iter().map(String::as_str).collect::<Vec<_>>(),
                };
                let (name, bytes) = rbf_io::open_input(path)?;
                Ok(Opened::File(Box::new(TableReader::new(&name, wrap(bytes), &options)?)))
            }
            Source::Columns { name, columns } => {
                for column in columns {
                    rbf_core::Error::require_size(
                        "rows in every column",
                        columns[0].len(),
                        column.len(),
                    )
                    .map_err(|cause| Error::in_rows(name, cause))?;
                }
                Ok(Opened::Columns {
                    name: name.clone(),
                    names: columns.iter().map(|column| column.name.into()).collect(),
                    columns: columns.iter().map(Column::borrowed).collect(),
                })
            }
        }
    }
}

/// A table in memory that has no columns yet.
impl Default for Table<'_> {
    fn default() -> Self {
        let source = Source::Columns { name: "the table".into(), columns: Vec::new() };
        Self { source, format: TableFormat::default(), drawn_from: None }
    }
}

/// A table whose columns are known.
pub(crate) enum Opened<'a> {
    File(Box<TableReader<'static>>),
    Columns { name: String, names: Vec<String>, columns: Vec<Column<'a>> },
}

/// Some rows of the columns that were asked for. A missing value is NaN.
pub(crate) struct Chunk<'a> {
    pub columns: Vec<&'a [f64]>,
    /// The line of each row, if it comes from a file.
    pub lines: &'a [usize],
}

impl Opened<'_> {
    pub fn name(&self) -> &str {
        match self {
            Self::File(reader) => reader.file(),
            Self::Columns { name, .. } => name,
        }
    }

    pub fn names(&self) -> &[String] {
        match self {
            Self::File(reader) => reader.names(),
            Self::Columns { names, .. } => names,
        }
    }

    pub fn has_header(&self) -> bool {
        !matches!(self, Self::File(reader) if !reader.has_header())
    }

    pub fn numeric_columns(&self) -> Vec<usize> {
        match self {
            Self::File(reader) => reader.numeric_columns(),
            Self::Columns { names, .. } => {
                (0..names.len()).filter(|&column| !self.is_text(column)).collect()
            }
        }
    }

    pub fn read_as_labels(&mut self, column: usize, known: &[String]) {
        match self {
            Self::File(reader) => reader.read_as_labels(column, known),
            Self::Columns { columns, .. } => _ = columns[column].spellings.get_or_insert_default(),
        }
    }

    pub fn is_text(&self, column: usize) -> bool {
        match self {
            Self::File(reader) => reader.is_text(column),
            Self::Columns { columns, .. } => columns[column].spellings.is_some(),
        }
    }

    pub fn is_flag(&self, column: usize) -> bool {
        matches!(self, Self::File(reader) if reader.is_flag(column))
    }

    pub fn allow_labels(&mut self, column: usize) {
        if let Self::File(reader) = self {
            reader.allow_labels(column);
        }
    }

    /// Refuses text in memory. A file's is refused as it is read, with its line, unless it is a flag.
    pub fn require_numbers(&mut self, column: usize) -> Result<(), Error> {
        match (self.is_text(column), self) {
            (true, Self::Columns { name, names, .. }) => {
                return Err(Error::in_table(
                    name,
                    format!("column {:?} holds text, but must hold numbers", names[column]),
                ));
            }
            (true, Self::File(reader)) => reader.read_as_flags(column),
            (false, _) => {}
        }
        Ok(())
    }

    pub fn is_bare(&self, column: usize) -> bool {
        !matches!(self, Self::File(reader) if !reader.is_bare(column))
    }

    pub fn unit(&self, column: usize) -> Option<&str> {
        let Self::File(reader) = self else { return None };
        reader.unit(column)
    }

    /// A column of its own for each name.
    pub fn find(&self, wanted: &[impl AsRef<str>]) -> Result<Vec<usize>, Error> {
        match self {
            Self::File(reader) => Ok(reader.find(wanted)?),
            Self::Columns { names, .. } => {
                rbf_io::find_columns(wanted, names).map_err(|cause| self.about_columns(cause))
            }
        }
    }

    pub fn about_columns(&self, cause: Cause) -> Error {
        match self {
            Self::File(reader) => reader.about_columns(cause, None).into(),
            Self::Columns { name, .. } => cause.in_file(name).into(),
        }
    }

    pub fn notes(&self) -> Vec<Note> {
        let Self::File(reader) = self else { return Vec::new() };
        reader
            .notes()
            .into_iter()
            .map(|note| Note::new(reader.file(), Remark::Reading(note)))
            .collect()
    }

    /// Passes all rows of these columns to `work`, in order, as blocks of chunks that may be worked
    /// on in parallel. The next block of a file is parsed meanwhile, so no thread waits for a write.
    pub fn for_each_block<E: From<Error> + Send>(
        &mut self,
        columns: &[usize],
        mut work: impl FnMut(&[Chunk<'_>]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let reader = match self {
            Self::File(reader) => reader,
            Self::Columns { columns: all, .. } => {
                let rows = all.first().map_or(0, Column::len);
                let cells = |&first: &usize| -> Vec<_> {
                    columns
                        .iter()
                        .map(|&at| all[at].cells(first..rows.min(first + BATCH_ROWS)))
                        .collect()
                };
                let firsts: Vec<usize> = (0..rows).step_by(BATCH_ROWS).collect();
                return firsts.chunks(BLOCK_BATCHES).try_for_each(|firsts| {
                    let cells: Vec<_> = firsts.par_iter().map(cells).collect();
                    let chunks = cells.iter().map(|cells| Chunk {
                        columns: cells.iter().map(AsRef::as_ref).collect(),
                        lines: &[],
                    });
                    work(&chunks.collect::<Vec<_>>())
                });
            }
        };
        fn chunk(batch: &Batch) -> Chunk<'_> {
            Chunk {
                columns: batch.columns.iter().map(Vec::as_slice).collect(),
                lines: &batch.lines,
            }
        }
        let mut next = reader.next_batches(columns);
        while let Some(batches) = next.map_err(Error::from)? {
            let chunks: Vec<_> = batches.iter().map(chunk).collect();
            let worked;
            (worked, next) = rayon::join(|| work(&chunks), || reader.next_batches(columns));
            worked?;
        }
        Ok(())
    }
}
