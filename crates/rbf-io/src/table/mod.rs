//! The one reader behind every table.

mod decimal;
mod fields;
mod header;
mod measurements;
mod number;
mod rows;
mod sample;

pub use measurements::{LeftOut, Measurements};
pub use number::Decimal;
pub use rows::Batch;

use crate::limits::MAX_LINE_BYTES;
use crate::names::alike;
use crate::{Cause, Error};
use fields::whole_records;
use header::{Layout, find_layout};
use rayon::prelude::*;
use rows::{Parsed, Parser, Texts};
use std::io::Read;
use std::path::Path;

/// Text is read in blocks of at least this size, and parsed in stretches, a stretch per task.
const BLOCK_BYTES: usize = MAX_LINE_BYTES + STRETCH_BYTES;
const STRETCH_BYTES: usize = 128 << 10;

/// What the caller knows about a table.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableOptions<'a> {
    /// The decimal mark. `None` takes it from the numbers, and refuses a table that leaves it open.
    pub decimal: Option<Decimal>,
    /// Names that the caller will look for. They tell a header from a title or a row of units.
    pub expected: &'a [&'a str],
}

/// Reads a table of numbers from text, in memory that does not grow with the text.
pub struct TableReader<'a> {
    file: String,
    source: Box<dyn Read + Send + 'a>,
    exhausted: bool,
    /// Text that is read and not yet parsed, and the number of lines before it.
    pending: Vec<u8>,
    lines: usize,
    /// The buffer that the next block is read into.
    ahead: Vec<u8>,
    layout: Layout,
    names: Vec<String>,
    decimal: Option<Decimal>,
}

impl<'a> TableReader<'a> {
    /// Opens a file, or standard input if the path is `-`.
    pub fn open(path: &Path, options: &TableOptions<'_>) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Self::new("standard input", std::io::stdin(), options);
        }
        let file =
            std::fs::File::open(path).map_err(|error| Cause::Io(error).in_file(path.display()))?;
        Self::new(&path.display().to_string(), file, options)
    }

    /// Reads the start of `bytes`, to find the separator and the header. Errors name `file`.
    pub fn new(
        file: &str,
        bytes: impl Read + Send + 'a,
        options: &TableOptions<'_>,
    ) -> Result<Self, Error> {
        let (mut source, mut pending) = (Box::new(crate::text::decoded(bytes)), Vec::new());
        let exhausted = fill(&mut source, &mut pending, 2 * MAX_LINE_BYTES)
            .map_err(|cause| cause.in_file(file))?;
        let whole = if exhausted {
            Some(pending.len())
        } else {
            memchr::memrchr(b'\n', &pending).or_else(|| memchr::memrchr(b'\r', &pending))
        };
        let text = &pending[..whole.ok_or_else(|| line_too_long().at_line(file, 1))?];
        let layout = find_layout(text, options.expected)
            .map_err(|(line, cause)| Error { line, ..cause.in_file(file) })?;
        pending.drain(..layout.start.0);
        let name = |column: usize| match &layout.names {
            Some(names) if !names[column].is_empty() => names[column].clone(),
            _ => format!("column{}", column + 1),
        };
        let names = (0..layout.numeric.len()).map(name).collect();
        Ok(Self {
            file: file.into(),
            source,
            exhausted,
            pending,
            lines: layout.start.1,
            ahead: Vec::new(),
            layout,
            names,
            decimal: options.decimal,
        })
    }

    /// The name that errors give the table.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The name of each column. Where the file gives none, it is `column1`, `column2` and so on.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Whether the file names its columns.
    pub fn has_header(&self) -> bool {
        self.layout.names.is_some()
    }

    /// The line of a row of units below the header, which is passed over.
    pub fn units_line(&self) -> Option<usize> {
        self.layout.units_line
    }

    /// The columns that hold numbers, to judge by the first rows, and are no row index.
    pub fn numeric_columns(&self) -> Vec<usize> {
        (0..self.names.len()).filter(|&j| self.layout.numeric[j] && !self.is_row_index(j)).collect()
    }

    /// A column of its own for each name. A name that is not there exactly may differ in letter
    /// case and spacing. Without a header, a number names a column by its place, from 1.
    pub fn find(&self, names: &[impl AsRef<str>]) -> Result<Vec<usize>, Error> {
        let columns =
            names.iter().map(|name| self.find_one(name.as_ref())).collect::<Result<Vec<_>, _>>();
        let columns = columns.map_err(|cause| cause.in_file(&self.file))?;
        let mut taken = vec![None; self.names.len()];
        for (name, &column) in names.iter().map(AsRef::as_ref).zip(&columns) {
            if let Some(other) = taken[column].replace(name) {
                let reason = format!(
                    "the column {:?} is asked for twice, as {other:?} and as {name:?}",
                    self.names[column]
                );
                return Err(Cause::Ambiguous(reason).in_file(&self.file));
            }
        }
        Ok(columns)
    }

    /// The next rows of these columns, as batches that may be worked on in parallel, or `None`
    /// at the end. A cell that is neither a number nor missing is an error.
    pub fn next_batches(&mut self, columns: &[usize]) -> Result<Option<Vec<Batch>>, Error> {
        let Some(stretches) = self.next_block(columns)? else { return Ok(None) };
        stretches.iter().try_for_each(|stretch| self.require_no_text(columns, &stretch.texts))?;
        Ok(Some(stretches.into_iter().map(|stretch| stretch.batch).collect()))
    }

    /// All rows of these columns. A missing value is NaN.
    pub fn read_columns(self, columns: &[usize]) -> Result<Vec<Vec<f64>>, Error> {
        Ok(self.read_measurements(columns, false)?.columns)
    }

    fn find_one(&self, name: &str) -> Result<usize, Cause> {
        let exact = |other: &str| other == name;
        let tests: [&dyn Fn(&str) -> bool; 2] = [&exact, &|other| alike(other, name)];
        for matches in tests {
            let mut found = (0..self.names.len()).filter(|&column| matches(&self.names[column]));
            match (found.next(), found.next()) {
                (Some(column), None) => return Ok(column),
                (Some(a), Some(b)) => {
                    return Err(Cause::Ambiguous(format!(
                        "columns {} and {} are both named {name:?}",
                        a + 1,
                        b + 1
                    )));
                }
                _ => {}
            }
        }
        if self.has_header() {
            return Err(Cause::unknown("column", name, self.names.iter().map(String::as_str)));
        }
        let count = self.names.len();
        let hint = format!("the file has no header, so its columns are column1 to column{count}");
        let place = name.parse().ok().filter(|place| (1..=count).contains(place));
        place.map(|place: usize| place - 1).ok_or(Cause::Unknown {
            kind: "column",
            name: name.into(),
            hint,
        })
    }

    /// Whether a column is the row labels that pandas and R write under no name.
    fn is_row_index(&self, column: usize) -> bool {
        let Some(names) = &self.layout.names else { return false };
        let unnamed =
            |name: &String| name.is_empty() || name.starts_with("Unnamed: ") || name == "#";
        names[..=column].iter().all(unnamed)
            && self.layout.whole[column]
            && self.layout.numeric[column]
    }

    fn require_no_text(&self, columns: &[usize], texts: &[Texts]) -> Result<(), Error> {
        let firsts = columns
            .iter()
            .zip(texts)
            .filter_map(|(&column, texts)| Some((texts.first.as_ref()?, column)));
        firsts.min().map_or(Ok(()), |((line, text), column)| {
            Err(Cause::NotANumber { column: self.names[column].clone(), text: text.clone() }
                .at_line(&self.file, *line))
        })
    }

    fn next_block(&mut self, wanted: &[usize]) -> Result<Option<Vec<Parsed>>, Error> {
        for &column in wanted {
            let exists = rbf_core::Error::require_count("columns", 0, self.names.len() - 1, column);
            exists.map_err(|error| Cause::from(error).in_file(&self.file))?;
        }
        if !self.exhausted {
            self.exhausted = fill(&mut self.source, &mut self.pending, BLOCK_BYTES)
                .map_err(|cause| cause.in_file(&self.file))?;
        }
        if self.pending.is_empty() {
            return Ok(None);
        }
        let stretches = self.stretches()?;
        let len = stretches.last().map_or(0, |last| last.end);
        let locate = |lines: usize, (line, cause): (usize, Cause)| {
            cause.at_line(&self.file, lines + line + 1)
        };
        if self.decimal.is_none() {
            let inferred = decimal::infer(&self.pending[..len], self.layout.separator);
            self.decimal = inferred.map_err(|failure| locate(self.lines, failure))?;
        }
        let parser = Parser {
            layout: &self.layout,
            decimal: self.decimal.unwrap_or(Decimal::Point),
            wanted,
        };
        let parse = |stretch| parser.parse(&self.pending[stretch]);
        // One thread reads the next block while the others parse this one.
        let (exhausted, results) = rayon::join(
            || {
                self.ahead.clear();
                self.ahead.extend_from_slice(&self.pending[len..]);
                Ok(self.exhausted || fill(&mut self.source, &mut self.ahead, BLOCK_BYTES)?)
            },
            || stretches.into_par_iter().with_max_len(1).map(parse).collect::<Vec<_>>(),
        );
        let mut block = Vec::with_capacity(results.len());
        for result in results {
            let mut parsed = result.map_err(|failure| locate(self.lines, failure))?;
            let of_texts =
                parsed.texts.iter_mut().filter_map(|texts| Some(&mut texts.first.as_mut()?.0));
            parsed.batch.lines.iter_mut().chain(of_texts).for_each(|line| *line += self.lines + 1);
            self.lines += parsed.line_count;
            block.push(parsed);
        }
        self.exhausted = exhausted.map_err(|cause: Cause| cause.in_file(&self.file))?;
        std::mem::swap(&mut self.pending, &mut self.ahead);
        Ok(Some(block))
    }

    /// Cuts the pending text into stretches of whole records.
    fn stretches(&self) -> Result<Vec<std::ops::Range<usize>>, Error> {
        let (mut stretches, mut start) = (Vec::new(), 0);
        while start < self.pending.len() {
            let rest = &self.pending[start..];
            let within = |most: usize| match rest.get(..most) {
                None if self.exhausted => rest.len(),
                part => whole_records(part.unwrap_or(rest), self.layout.separator),
            };
            match [STRETCH_BYTES, MAX_LINE_BYTES].into_iter().map(within).find(|&len| len > 0) {
                Some(len) => {
                    stretches.push(start..start + len);
                    start += len;
                }
                None if start == 0 => {
                    return Err(line_too_long().at_line(&self.file, self.lines + 1));
                }
                None => break,
            }
        }
        Ok(stretches)
    }
}

/// Reads until `pending` is `len` long, and says whether the source ended first.
fn fill(source: &mut impl Read, pending: &mut Vec<u8>, len: usize) -> Result<bool, Cause> {
    let missing = len.saturating_sub(pending.len());
    Ok(source.take(missing as u64).read_to_end(pending)? < missing)
}

fn line_too_long() -> Cause {
    Cause::TooLarge { what: "bytes in a line or after an unclosed quote", limit: MAX_LINE_BYTES }
}
