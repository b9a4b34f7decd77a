//! The first records of a file, and the separator that explains them best.

use super::fields::{Cursor, Field, Separator};
use super::number::Cell;
use crate::limits::MAX_COLUMNS;

/// Records, and cells, that are looked at. A logger's preamble is shorter than half of this.
const MOST_RECORDS: usize = 1000;
const MOST_CELLS: usize = 100_000;

/// Among equals, the first is taken.
const SEPARATORS: [Separator; 6] = [
    Separator::Byte(b','),
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b'|'),
    Separator::Blanks,
    Separator::WideBlanks,
];

pub struct Record<'a> {
    pub fields: Vec<Field<'a>>,
    pub cells: Vec<Cell>,
    /// Where it starts and where the next starts, each as bytes and lines before.
    pub start: (usize, usize),
    pub end: (usize, usize),
}

impl Record<'_> {
    pub fn has_number(&self) -> bool {
        self.cells.iter().any(|cell| matches!(cell, Cell::Number(_)))
    }

    /// The number of fields up to the last that holds anything.
    pub fn extent(&self) -> usize {
        self.fields.iter().rposition(|field| !field.is_blank()).map_or(0, |last| last + 1)
    }
}

/// The first records that are not blank, as one separator splits them.
pub struct Sample<'a> {
    pub separator: Separator,
    pub records: Vec<Record<'a>>,
    /// The usual number of fields in a record with numbers.
    pub width: usize,
    /// The digits in the numbers of such records. The right separator leaves the most of them
    /// whole: a wrong one cuts numbers or glues them to their neighbours.
    pub digits: usize,
}

impl<'a> Sample<'a> {
    pub fn under_each_separator(text: &'a [u8]) -> impl Iterator<Item = Self> {
        SEPARATORS.into_iter().map(move |separator| Self::new(text, separator))
    }

    fn new(text: &'a [u8], separator: Separator) -> Self {
        let (mut cursor, mut records, mut cell_count) =
            (Cursor::new(text, separator), Vec::new(), 0);
        let place = |cursor: &Cursor<'_>| (text.len() - cursor.rest.len(), cursor.lines);
        while !cursor.rest.is_empty()
            && records.len() < MOST_RECORDS
            && (cell_count < MOST_CELLS || records.len() < 20)
        {
            let (start, mut fields) = (place(&cursor), Vec::new());
            if cursor.record(&mut fields, MAX_COLUMNS + 1).is_err() {
                break;
            }
            if !is_blank(&fields) {
                cell_count += fields.len();
                let cells = fields.iter().map(|field| Cell::parse_either(field.text)).collect();
                records.push(Record { fields, cells, start, end: place(&cursor) });
            }
        }

        let mut by_width = std::collections::BTreeMap::new();
        let any_number = records.iter().any(Record::has_number);
        for record in records.iter().filter(|record| record.has_number() || !any_number) {
            let numbers = record
                .fields
                .iter()
                .zip(&record.cells)
                .filter(|(_, cell)| matches!(cell, Cell::Number(_)));
            let digits =
                numbers.flat_map(|(field, _)| field.text).filter(|byte| byte.is_ascii_digit());
            let (count, total) = by_width.entry(record.fields.len()).or_insert((0, 0));
            *count += usize::from(!is_comment(&record.fields));
            *total += digits.count();
        }
        let usual = by_width.into_iter().max_by_key(|&(width, (count, _))| (count, width));
        let (width, (_, digits)) = usual.unwrap_or_default();
        Self { separator, records, width, digits }
    }
}

/// Whether a record is an empty row. A lone `""` is not: it is a row with one missing value.
pub fn is_blank(fields: &[Field<'_>]) -> bool {
    // 0x1a ends a file that DOS tools wrote.
    fields.iter().all(|field| matches!(field.text, [] | [0x1a]))
        && !matches!(fields, [Field { quoted: true, .. }])
}

/// Whether a record starts as a comment does.
pub fn is_comment(fields: &[Field<'_>]) -> bool {
    fields.first().is_some_and(|first| {
        matches!(first.text, [b'#' | b'%', ..] | [b'/', b'/', ..])
            && !first.quoted
            && Cell::parse_either(first.text) == Cell::Text
    })
}
