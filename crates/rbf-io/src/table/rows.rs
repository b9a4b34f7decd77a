//! Parsing a chunk of whole records into columns.

use super::fields::{Cursor, Field, last_line};
use super::footer::Sums;
use super::labels::Spellings;
use super::layout::Column;
use super::number::{Cell, Decimal, is_among};
use super::rule::{Line, Rule};
use crate::Cause;

/// Some rows of a table, in order.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    /// The columns that were asked for. A missing value is NaN.
    pub columns: Vec<Vec<f64>>,
    /// The line of each row, counted from 1.
    pub lines: Vec<usize>,
}

/// The cells of one column that are text.
#[derive(Clone, Debug, Default)]
pub struct Texts {
    pub count: usize,
    /// The line of the first text cell, and its first 40 characters.
    pub first: Option<(usize, String)>,
    /// Whether the text cells are not all the same.
    pub differ: bool,
    /// The spelling of each label, if the column is read as labels.
    pub spellings: Spellings,
}

impl Texts {
    fn add(&mut self, field: &Field<'_>, line: usize) {
        self.count += 1;
        if !self.differ {
            let text: String = field.to_text().chars().take(40).collect();
            self.differ = self.first.get_or_insert_with(|| (line, text.clone())).1 != text;
        }
    }

    pub fn merge(&mut self, later: &Self) {
        self.spellings.merge(&later.spellings);
        let Some(first) = &later.first else { return };
        self.count += later.count;
        self.differ |=
            later.differ | (self.first.get_or_insert_with(|| first.clone()).1 != first.1);
    }
}

/// A parsed chunk. Its lines are counted from 0 at its own start.
#[derive(Default)]
pub struct Parsed {
    pub batch: Batch,
    /// The text cells of each column of the batch. `sums` also has an entry for each.
    pub texts: Vec<Texts>,
    pub sums: Vec<Sums>,
    pub line_count: usize,
    /// The lines of comments and repeated headers.
    pub comments: Vec<usize>,
    /// If another table starts after `line_count` lines: the line of its header.
    pub next_header: Option<usize>,
}

pub struct Parser<'a> {
    pub rule: Rule<'a>,
    pub decimal: Decimal,
    /// The columns to read.
    pub wanted: &'a [usize],
}

impl Parser<'_> {
    /// Parses the first `len` bytes of `text`. The rest is only looked at to recognize a second table.
    pub fn parse(&self, text: &[u8], len: usize) -> Result<Parsed, (usize, Cause)> {
        let layout = self.rule.layout;
        let width = layout.columns.len();
        let mut is_wanted = vec![false; width];
        self.wanted.iter().for_each(|&column| is_wanted[column] = true);
        let may_be_plain = self.decimal == Decimal::Point
            && !self.wanted.is_empty()
            && self
                .wanted
                .iter()
                .map(|&column| &layout.columns[column])
                .all(|column| column.notation.is_bare() && !column.is_label);
        // Room for a row per line, but not for more than the text could hold.
        let rows = (memchr::memchr_iter(b'\n', &text[..len]).count() + 1).min(len / width + 1);
        let columns = self.wanted.iter().map(|_| Vec::with_capacity(rows)).collect();
        let mut parsed = Parsed {
            batch: Batch { columns, lines: Vec::with_capacity(rows) },
            texts: vec![Texts::default(); self.wanted.len()],
            ..Parsed::default()
        };
        let mut cursor = Cursor::new(&text[..len], layout.separator);
        let (mut row, mut fields) = (vec![0.0; width], Vec::new());
        while !cursor.rest.is_empty() {
            let before = cursor.clone();
            if !(may_be_plain && self.plain_row(&mut cursor, &is_wanted, &mut row)) {
                cursor = before.clone();
                let unclosed =
                    || Cause::Malformed("a quote opens a cell and does not close it".into());
                cursor
                    .record(&mut fields, width + crate::limits::MAX_COLUMNS)
                    .map_err(|_| (before.lines, unclosed()))?;
                let line = self.rule.classify(&fields);
                if matches!(line, Line::Row | Line::Misfit)
                    && self.may_open_table(line, &fields, &text[..len - before.rest.len()])
                    && let Some(header) = self.rule.next_table(&text[len - before.rest.len()..])
                {
                    (parsed.next_header, cursor) = (Some(before.lines + header), before);
                    break;
                }
                match line {
                    Line::Row => {}
                    Line::Blank => continue,
                    Line::Comment | Line::Header => {
                        parsed.comments.push(before.lines);
                        continue;
                    }
                    Line::Misfit => return Err((before.lines, self.misfit(&fields))),
                }
                for (&column, texts) in self.wanted.iter().zip(&mut parsed.texts) {
                    row[column] = fields
                        .get(column)
                        .map_or(f64::NAN, |field| self.value(column, field, before.lines, texts));
                }
            }
            parsed.batch.lines.push(before.lines);
            for (&column, values) in self.wanted.iter().zip(&mut parsed.batch.columns) {
                values.push(row[column]);
            }
        }
        // A code for a missing value, such as -9999, is compared as a number, so that -9999.00 matches too.
        for word in self.rule.missing {
            if let Cell::Number(code) = Cell::survey(word.as_bytes(), &[]) {
                let values = parsed.batch.columns.iter_mut().flatten();
                values.filter(|value| **value == code).for_each(|value| *value = f64::NAN);
            }
        }
        parsed.sums = parsed.batch.columns.iter().map(|values| Sums::of(values)).collect();
        parsed.line_count = cursor.lines;
        Ok(parsed)
    }

    /// Reads a full row whose wanted cells are plain numbers, in one pass over its bytes.
    /// For any other record it returns false.
    #[inline]
    fn plain_row(&self, cursor: &mut Cursor<'_>, is_wanted: &[bool], row: &mut [f64]) -> bool {
        let layout = self.rule.layout;
        cursor.skip_padding();
        if matches!(cursor.rest, [b'#' | b'%' | b'/', ..]) {
            return false;
        }
        for (column, (&is_wanted, slot)) in is_wanted.iter().zip(row).enumerate() {
            if is_wanted {
                cursor.skip_padding();
                match fast_float2::parse_partial::<f64, _>(cursor.rest) {
                    Ok((number, len))
                        if number.is_finite() && cursor.ends_field(&cursor.rest[len..]) =>
                    {
                        (*slot, cursor.rest) = (number, &cursor.rest[len..]);
                    }
                    _ => return false,
                }
            } else if cursor.field().is_err() {
                return false;
            }
            if !cursor.next_field() {
                return column + 1 == layout.columns.len();
            }
        }
        false
    }

    /// Whether a record may start another table, and is not just a row with stray words. Either it
    /// does not fit the columns, or it has text in the first two numeric columns and the last line
    /// of `above` has no number, as a blank line or a title has none.
    fn may_open_table(&self, line: Line, fields: &[Field<'_>], above: &[u8]) -> bool {
        let cells = fields.iter().zip(&self.rule.layout.columns);
        let mut measured =
            cells.filter(|(_, column)| column.has_numbers).map(|(field, _)| self.rule.cell(field));
        let follows_gap = || {
            let last = Cursor::split(last_line(above).1, self.rule.layout.separator);
            !above.is_empty() && !last.iter().any(|field| self.rule.cell(field).is_number())
        };
        line == Line::Misfit
            || [measured.next(), measured.next()] == [Some(Cell::Text); 2] && follows_gap()
    }

    fn misfit(&self, fields: &[Field<'_>]) -> Cause {
        let (least, most) = (self.rule.layout.least_fields, self.rule.layout.columns.len());
        let expected = if fields.len() < least { least } else { most };
        Cause::Malformed(format!("expected {expected} cells, but found {}", fields.len()))
    }

    fn value(&self, column: usize, field: &Field<'_>, line: usize, texts: &mut Texts) -> f64 {
        let Column { notation, is_label, may_be_label, .. } = &self.rule.layout.columns[column];
        if *is_label {
            let is_missing = field.is_blank() || is_among(field.text, self.rule.missing);
            return match std::str::from_utf8(field.text) {
                _ if is_missing => f64::NAN,
                Ok(text) if !text.contains('"') => texts.spellings.add(text),
                _ => texts.spellings.add(&field.to_text()),
            };
        }
        match notation.parse(field.text, self.decimal) {
            _ if !self.rule.missing.is_empty()
                && is_among(&notation.number_in(field.text), self.rule.missing) => {}
            Cell::Number(number) => return number,
            Cell::Text if !field.is_blank() && !is_among(field.text, self.rule.missing) => {
                texts.add(field, line);
                if *may_be_label {
                    return texts.spellings.add(&field.to_text());
                }
            }
            Cell::Missing | Cell::Text => {}
        }
        f64::NAN
    }
}
