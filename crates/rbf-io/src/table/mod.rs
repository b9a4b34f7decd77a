//! The one reader behind every table.

mod blocks;
mod decimal;
mod draw;
mod fields;
mod footer;
mod header;
mod labels;
mod layout;
mod measurements;
mod notation;
mod note;
mod number;
mod options;
mod rows;
mod rule;
mod sample;
mod separator;
mod source;
mod workbook;

pub use draw::Draw;
pub use fields::split_list;
pub use labels::{Spellings, label_of};
pub use measurements::{LeftOut, Measurements};
pub use notation::numbers_of;
pub use note::Note;
pub use number::Decimal;
pub use options::TableOptions;
pub use rows::Batch;

use crate::limits::MAX_LINE_BYTES;
use crate::names::find_columns;
use crate::{Cause, Error, Header};
use footer::Sums;
use layout::Layout;
use notation::Notation;
use rows::Texts;
use source::{Source, fill};
use std::io::Read;
use std::path::Path;

/// Reads a table of numbers. For text, gzipped or not, its memory does not grow with the table's length.
pub struct TableReader<'a> {
    file: String,
    source: Box<dyn Read + Send + 'a>,
    exhausted: bool,
    /// Text that is read and not yet parsed.
    pending: Vec<u8>,
    /// The number of lines before `pending`.
    lines: usize,
    /// The buffer that the next block is read into.
    ahead: Vec<u8>,
    layout: Layout,
    header: Header,
    is_header_given: bool,
    decimal: Option<Decimal>,
    missing: Vec<String>,
    /// The running sums of each column, or `None` for one that has not been read.
    sums: Vec<Option<Sums>>,
    /// The number of comments among the rows, and the line of the first.
    comments: Option<(usize, usize)>,
    notes: Vec<Note>,
}

impl<'a> TableReader<'a> {
    /// Opens a file, or standard input if the path is `-`.
    pub fn open(path: &Path, options: &TableOptions<'_>) -> Result<Self, Error> {
        let (file, bytes) = crate::open_input(path)?;
        Self::new(&file, bytes, options)
    }

    /// Reads the start of `bytes`, which are text, gzip or an `.xlsx` workbook, to find the
    /// separator and the header. Errors name `file`.
    pub fn new(
        file: &str,
        bytes: impl Read + Send + 'a,
        options: &TableOptions<'_>,
    ) -> Result<Self, Error> {
        let Source { text: mut source, separators, decimal, note } =
            Source::open(bytes, options).map_err(|cause| cause.in_file(file))?;
        let mut pending = Vec::new();
        let exhausted = fill(&mut source, &mut pending, 2 * MAX_LINE_BYTES)
            .map_err(|cause| cause.in_file(file))?;
        let whole =
            if exhausted { Some(pending.len()) } else { memchr::memrchr2(b'\n', b'\r', &pending) };
        let text = &pending[..whole.ok_or_else(|| blocks::line_too_long().at_line(file, 1))?];
        let layout = separator::find_layout(text, separators, options)
            .map_err(|(line, cause)| Error { line, ..cause.in_file(file) })?;
        pending.drain(..layout.start.bytes);

        let name = |(column, number): (&layout::Column, usize)| match &*column.name {
            "" => format!("column{number}"),
            name => name.into(),
        };
        let header = Header {
            line: layout.header_line,
            names: layout.columns.iter().zip(1..).map(name).collect(),
        };
        let beyond = layout.columns.iter().skip(layout.least_fields);
        let beyond =
            beyond.filter(|column| column.notation == Notation::Unseen && !column.name.is_empty());
        let beyond: Vec<String> = beyond.map(|column| column.name.clone()).collect();
        let notes =
            note.into_iter().chain(layout.units_lines.iter().map(|&line| Note::Units { line }));
        Ok(Self {
            file: file.into(),
            source,
            exhausted,
            pending,
            lines: layout.start.lines,
            ahead: Vec::new(),
            is_header_given: options.header_line.is_some(),
            decimal,
            missing: options.missing.iter().map(|word| word.trim().into()).collect(),
            sums: vec![None; header.names.len()],
            comments: None,
            notes: notes.chain((!beyond.is_empty()).then_some(Note::ShortRows(beyond))).collect(),
            header,
            layout,
        })
    }

    /// The name that errors give the table.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The name of each column. Where the file gives none, it is `column1`, `column2` and so on.
    pub fn names(&self) -> &[String] {
        &self.header.names
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        self.header.line.is_some()
    }

    /// What has been passed over or interpreted so far.
    pub fn notes(&self) -> Vec<Note> {
        let read = self
            .layout
            .columns
            .iter()
            .zip(self.names())
            .zip(&self.sums)
            .filter(|((column, _), sums)| sums.is_some() && !column.is_label);
        let notations = read.filter_map(|((column, name), _)| match &column.notation {
            Notation::Flag => Some(Note::Flags { column: name.clone() }),
            Notation::Unit(unit) => Some(Note::Unit { column: name.clone(), unit: unit.clone() }),
            _ => None,
        });
        let comments = self.comments.map(|(count, line)| Note::Comments { count, line });
        self.notes.iter().cloned().chain(notations).chain(comments).collect()
    }

    /// The columns that hold numbers, to judge by the first rows, and are no row index.
    pub fn numeric_columns(&self) -> Vec<usize> {
        let is_numeric = |&at: &usize| {
            let column = &self.layout.columns[at];
            let is_empty = column.is_used
                && column.notation == Notation::Unseen
                && at < self.layout.least_fields;
            (column.is_measured() || is_empty) && !self.layout.is_row_index(at)
        };
        (0..self.names().len()).filter(is_numeric).collect()
    }

    /// Reads each cell of a column as its [label](label_of). A `known` text is data, even if it is `Total`.
    pub fn read_as_labels(&mut self, column: usize, known: &[String]) {
        if let Some(column) = self.layout.columns.get_mut(column) {
            (column.is_label, column.known_labels) =
                (true, known.iter().map(|text| label_of(text)).collect());
        }
    }

    /// Lets [`Self::read_measurements`] give labels for a column that is empty at first, and then
    /// holds only words.
    pub fn allow_labels(&mut self, column: usize) {
        self.layout
            .columns
            .get_mut(column)
            .into_iter()
            .for_each(|column| column.may_be_label = column.notation == Notation::Unseen);
    }

    /// Reads a column of words as flags, so that an error names the first word that is not a flag.
    pub fn read_as_flags(&mut self, column: usize) {
        self.layout
            .columns
            .get_mut(column)
            .into_iter()
            .for_each(|column| column.notation = Notation::Flag);
    }

    /// Whether a column holds words and no measurements, to judge by the first rows.
    pub fn is_text(&self, column: usize) -> bool {
        self.layout.columns.get(column).is_some_and(|column| {
            column.is_used
                && !column.is_measured()
                && !column.has_fractions
                && column.notation == Notation::Plain
        })
    }

    /// Whether a column holds `yes` and `no`, or the like.
    pub fn is_flag(&self, column: usize) -> bool {
        self.layout.columns.get(column).is_some_and(|column| column.notation == Notation::Flag)
    }

    /// Whether a column's numbers are written with no unit, and are no flags.
    pub fn is_bare(&self, column: usize) -> bool {
        self.layout.columns.get(column).is_some_and(|column| column.notation.is_bare())
    }

    /// The unit, currency or percent sign in each cell of a column.
    pub fn unit(&self, column: usize) -> Option<&str> {
        match &self.layout.columns.get(column)?.notation {
            Notation::Unit(unit) => Some(unit),
            _ => None,
        }
    }

    /// The index of each named column; no two names may match the same one. A name that is not there exactly
    /// may differ in letter case and spacing. Without a header, a number names a column by its place, from 1.
    pub fn find(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, Error> {
        let in_full = |name: &str| match name.parse::<usize>() {
            Ok(place) if !self.has_header() => format!("column{place}"),
            _ => name.into(),
        };
        let names: Vec<String> = names.iter().map(|name| in_full(name.as_ref())).collect();
        find_columns(&names, self.names()).map_err(|cause| self.about_columns(cause, None))
    }

    /// The next rows of these columns, as batches that may be worked on in parallel, or `None`
    /// at the end. A cell that is neither a number nor missing is an error.
    pub fn next_batches(&mut self, columns: &[usize]) -> Result<Option<Vec<Batch>>, Error> {
        let Some(chunks) = self.next_block(columns)? else { return Ok(None) };
        chunks.iter().try_for_each(|chunk| self.require_no_text(columns, &chunk.texts))?;
        let batches = chunks.into_iter().map(|chunk| chunk.batch);
        Ok(Some(batches.filter(|batch| !batch.lines.is_empty()).collect()))
    }

    /// All rows of these columns. A missing value is NaN.
    pub fn read_columns(self, columns: &[usize]) -> Result<Vec<Vec<f64>>, Error> {
        Ok(self.read_measurements(columns, false)?.columns)
    }

    /// An error that also says which line was taken as the header, and which columns it has.
    pub fn about_columns(&self, cause: Cause, line: Option<usize>) -> Error {
        Error { line, header: Some(Box::new(self.header.clone())), ..cause.in_file(&self.file) }
    }

    fn require_no_text(&self, columns: &[usize], texts: &[Texts]) -> Result<(), Error> {
        let firsts = columns
            .iter()
            .zip(texts)
            .filter_map(|(&column, texts)| Some((texts.first.as_ref()?, column)));
        firsts.min().map_or(Ok(()), |((line, text), column)| {
            let cause =
                Cause::NotANumber { column: self.names()[column].clone(), text: text.clone() };
            Err(self.about_columns(cause, Some(*line)))
        })
    }
}
