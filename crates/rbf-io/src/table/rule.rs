//! The one rule for what a line below the header is. A line of data is a row or an error; only
//! blank lines, comments and repeats of the header are neither.

use super::fields::{Cursor, Field};
use super::layout::Layout;
use super::notation::is_reading;
use super::number::Cell;
use super::sample::after_comment_mark;
use crate::limits::MAX_COLUMNS;

/// How many lines are searched for another table's first row: enough for a title or two, a header and units.
const LINES_BEFORE_ROWS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line {
    /// A row of data, even if every cell is empty: pandas writes `,` for a row of NaN.
    Row,
    Blank,
    Comment,
    /// The header again, as where logs were joined.
    Header,
    /// Data with the wrong number of cells, which is an error.
    Misfit,
}

pub struct Rule<'a> {
    pub layout: &'a Layout,
    /// The caller's own words for a missing value.
    pub missing: &'a [&'a str],
}

impl Rule<'_> {
    pub fn classify(&self, fields: &[Field<'_>]) -> Line {
        let columns = &self.layout.columns;
        if fields.iter().all(Field::is_blank) {
            // In a table of one column, an empty line is all that is left of a missing value.
            return if fields.len() > 1 || columns.len() == 1 { Line::Row } else { Line::Blank };
        }
        let repeats = |(field, name): (&Field<'_>, &String)| field.text == name.as_bytes();
        if self.layout.header_line.is_some()
            && fields.len() >= self.layout.least_fields
            && fields.iter().zip(columns.iter().map(|column| &column.name)).all(repeats)
            && fields.iter().any(|field| self.cell(field) == Cell::Text)
        {
            return Line::Header;
        }
        let fits = fields.len() >= self.layout.least_fields
            && fields.iter().skip(columns.len()).all(Field::is_blank);
        let mark = after_comment_mark(&fields[0]).filter(|_| self.cell(&fields[0]) == Cell::Text);
        match mark {
            Some(rest) if !self.is_marked_row(rest, fields, fits) => Line::Comment,
            _ if fits => Line::Row,
            _ => Line::Misfit,
        }
    }

    /// Whether a line that starts with a comment mark, and then `rest`, is data all the same.
    fn is_marked_row(&self, rest: &[u8], fields: &[Field<'_>], fits: bool) -> bool {
        let columns = &self.layout.columns;
        let others = fields.iter().zip(columns).skip(1).filter(|(_, column)| column.is_measured());
        let has_number = others
            .clone()
            .any(|(field, column)| self.cell(field).is_number() || column.reads(field.text));
        let is_clean = fits
            && others
                .clone()
                .all(|(field, column)| self.cell(field) != Cell::Text || column.reads(field.text));
        // A spreadsheet shows `####` for a number that its cell is too narrow for.
        if fits && others.clone().any(|(field, _)| field.text.starts_with(b"###")) {
            return true;
        }
        let is_numbered = Cell::survey(rest.trim_ascii(), self.missing) != Cell::Text;
        if columns[0].has_numbers && !columns[0].has_words {
            // `#0.5,3` is a row that someone has commented out; `####,3` is one with a faulty cell.
            is_clean && has_number && !is_numbered
        } else if matches!(rest, [] | [b' ', ..]) {
            is_clean && (has_number || is_numbered && rest.iter().any(u8::is_ascii_digit))
        } else {
            // A label, such as `#12`.
            is_clean || has_number
        }
    }

    /// If another table starts at `text`, the line of its header, counted from 0.
    pub fn next_table(&self, text: &[u8]) -> Option<usize> {
        let (mut cursor, mut fields, mut header) =
            (Cursor::new(text, self.layout.separator), Vec::new(), None);
        while cursor.lines < LINES_BEFORE_ROWS && !cursor.rest.is_empty() {
            let line = cursor.lines;
            cursor.record(&mut fields, MAX_COLUMNS).ok()?;
            if fields.iter().any(|field| self.cell(field).is_number()) {
                // A header is as wide as the row below it. A remark such as `Pump restarted, by hand` is not.
                return header
                    .filter(|&(_, _, width)| width == fields.len())
                    .map(|(line, ..)| line);
            }
            let is_word =
                |field: &&Field<'_>| self.cell(field) == Cell::Text && !is_reading(field.text);
            let mut words: Vec<_> = fields.iter().filter(is_word).map(|field| field.text).collect();
            words.sort_unstable();
            words.dedup();
            if words.len() > header.map_or(1, |(_, most, _)| most) {
                header = Some((line, words.len(), fields.len()));
            }
        }
        None
    }

    pub fn cell(&self, field: &Field<'_>) -> Cell {
        Cell::survey(field.text, self.missing)
    }
}
