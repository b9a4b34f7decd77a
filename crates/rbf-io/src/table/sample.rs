//! The first records of a file, as one separator splits them.

use super::fields::{Cursor, Field, Separator};
use super::notation::quantity;
use super::number::Cell;
use super::options::TableOptions;
use crate::limits::MAX_COLUMNS;
use std::collections::BTreeMap;

/// The most records that are looked at. A data logger's preamble is shorter than half of this.
const MOST_RECORDS: usize = 1000;
/// The most cells that are looked at, unless that would leave fewer than 20 records.
const MOST_CELLS: usize = 100_000;

pub struct Record<'a> {
    pub fields: Vec<Field<'a>>,
    pub cells: Vec<Cell>,
    pub text: &'a [u8],
    /// Where the record starts. `end` is where the next one starts.
    pub start: Place,
    pub end: Place,
}

/// The bytes and the lines before a place in the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Place {
    pub bytes: usize,
    pub lines: usize,
}

impl Record<'_> {
    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| cell.is_number())
    }

    /// The number of fields up to the last that holds anything.
    pub fn extent(&self) -> usize {
        self.fields.iter().rposition(|field| !field.is_blank()).map_or(0, |last| last + 1)
    }

    /// Whether it starts with a comment mark.
    pub fn is_marked(&self) -> bool {
        after_comment_mark(&self.fields[0]).is_some()
    }

    /// Whether it starts with a comment mark and a blank, as a comment does and a label such as `#12` does not.
    pub fn is_remark(&self) -> bool {
        after_comment_mark(&self.fields[0]).is_some_and(|rest| matches!(rest, [] | [b' ', ..]))
    }
}

/// The first records that hold anything.
pub struct Sample<'a> {
    pub separator: Separator,
    pub records: Vec<Record<'a>>,
    /// The usual number of fields in a record with numbers.
    pub width: usize,
    /// The number of digits in the numbers of the records of that width. The right separator gives
    /// the most: a wrong one cuts numbers apart or glues them to their neighbours.
    pub digits: usize,
}

impl<'a> Sample<'a> {
    /// The sample of `text` that starts at `from`.
    pub fn new(
        text: &'a [u8],
        from: Place,
        separator: Separator,
        options: &TableOptions<'_>,
    ) -> Self {
        let mut cursor =
            Cursor { lines: from.lines, ..Cursor::new(&text[from.bytes..], separator) };
        let place = |cursor: &Cursor<'_>| Place {
            bytes: text.len() - cursor.rest.len(),
            lines: cursor.lines,
        };
        let (mut records, mut cell_count, mut any_number) = (Vec::new(), 0, false);
        while !cursor.rest.is_empty()
            && records.len() < MOST_RECORDS
            && (cell_count < MOST_CELLS || records.len() < 20)
        {
            let (start, mut fields) = (place(&cursor), Vec::new());
            if cursor.record(&mut fields, MAX_COLUMNS + 1).is_err() {
                break;
            }
            cell_count += fields.len();
            let cells =
                fields.iter().map(|field| Cell::survey(field.text, options.missing)).collect();
            let end = place(&cursor);
            let record = Record { fields, cells, text: &text[start.bytes..end.bytes], start, end };
            // Below a given header, a line of words after the rows may open a table of another shape.
            let is_words = !record.has_number()
                && record.cells.iter().filter(|&&cell| cell == Cell::Text).count() > 1;
            if options.header_line.is_some() && any_number && is_words && !record.is_marked() {
                break;
            }
            any_number |=
                record.has_number() && (options.header_line.is_none() || !records.is_empty());
            records.extend((record.extent() > 0).then_some(record));
        }

        let mut by_width = BTreeMap::new();
        for record in records.iter().filter(|record| record.has_number() || !any_number) {
            let (count, digits) = by_width.entry(record.fields.len()).or_insert(([0; 2], 0));
            count[usize::from(record.is_remark())] += 1;
            for (field, cell) in record.fields.iter().zip(&record.cells) {
                if cell.is_number()
                    || separator != Separator::Blanks && quantity(field.text).is_some()
                {
                    *digits += field.text.iter().filter(|byte| byte.is_ascii_digit()).count();
                }
            }
        }
        let usual = by_width.into_iter().max_by_key(|&(width, (count, _))| (count, width));
        let (width, (_, digits)) = usual.unwrap_or_default();
        Self { separator, records, width, digits }
    }
}

/// What follows the `#`, `%` or `//` that a field starts with, unless it is quoted or a spreadsheet's error.
pub fn after_comment_mark<'a>(field: &Field<'a>) -> Option<&'a [u8]> {
    let ([b'#' | b'%', rest @ ..] | [b'/', b'/', rest @ ..]) = field.text else { return None };
    (!field.quoted && Cell::survey(field.text, &[]) == Cell::Text).then_some(rest)
}
