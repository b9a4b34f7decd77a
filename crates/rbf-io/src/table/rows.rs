//! Parsing a stretch of whole records into columns.

use super::fields::{Cursor, Field};
use super::header::Layout;
use super::number::{Cell, Decimal};
use super::sample::{is_blank, is_comment};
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
    /// The line and the text of the first.
    pub first: Option<(usize, String)>,
}

/// A parsed stretch. Its lines are counted from 0 at its own start.
pub struct Parsed {
    pub batch: Batch,
    pub texts: Vec<Texts>,
    pub line_count: usize,
}

pub struct Parser<'a> {
    pub layout: &'a Layout,
    pub decimal: Decimal,
    /// The columns to read.
    pub wanted: &'a [usize],
}

impl Parser<'_> {
    pub fn parse(&self, text: &[u8]) -> Result<Parsed, (usize, Cause)> {
        let width = self.layout.numeric.len();
        let mut is_wanted = vec![false; width];
        self.wanted.iter().for_each(|&column| is_wanted[column] = true);
        // Room for a row per line, but not for more than the text could hold.
        let rows = (memchr::memchr_iter(b'\n', text).count() + 1).min(text.len() / width + 1);
        let columns = self.wanted.iter().map(|_| Vec::with_capacity(rows)).collect();
        let mut parsed = Parsed {
            batch: Batch { columns, lines: Vec::with_capacity(rows) },
            texts: vec![Texts::default(); self.wanted.len()],
            line_count: 0,
        };
        let (mut cursor, mut row, mut fields) =
            (Cursor::new(text, self.layout.separator), vec![0.0; width], Vec::new());
        while !cursor.rest.is_empty() {
            let before = cursor.clone();
            if !self.plain_row(&mut cursor, &is_wanted, &mut row) {
                cursor = before.clone();
                let unclosed =
                    || Cause::Malformed("a quote opens a cell and does not close it".into());
                cursor
                    .record(&mut fields, width + crate::limits::MAX_COLUMNS)
                    .map_err(|_| (before.lines, unclosed()))?;
                if !self.is_row(&fields).map_err(|cause| (before.lines, cause))? {
                    continue;
                }
                for (&column, texts) in self.wanted.iter().zip(&mut parsed.texts) {
                    row[column] = fields
                        .get(column)
                        .map_or(f64::NAN, |field| self.value(field, before.lines, texts));
                }
            }
            parsed.batch.lines.push(before.lines);
            for (&column, values) in self.wanted.iter().zip(&mut parsed.batch.columns) {
                values.push(row[column]);
            }
        }
        parsed.line_count = cursor.lines;
        Ok(parsed)
    }

    /// Reads a full row whose wanted cells are plain numbers, in one pass over its bytes.
    /// For any other record it returns false.
    #[inline]
    fn plain_row(&self, cursor: &mut Cursor<'_>, is_wanted: &[bool], row: &mut [f64]) -> bool {
        if self.decimal == Decimal::Comma
            || self.wanted.is_empty()
            || matches!(cursor.rest, [b'#' | b'%' | b'/', ..])
        {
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
            } else if !cursor
                .field()
                .is_ok_and(|field| column < self.layout.least_fields || field.is_blank())
            {
                return false;
            }
            if !cursor.next_field() {
                return column + 1 == self.layout.numeric.len();
            }
        }
        false
    }

    /// Whether a record is a row, as against an empty line or a comment.
    fn is_row(&self, fields: &[Field<'_>]) -> Result<bool, Cause> {
        let (least, most) = (self.layout.least_fields, self.layout.numeric.len());
        let fits = fields.len() >= least && fields.iter().skip(most).all(Field::is_blank);
        // With the right number of cells, `#12` in a column of labels starts a row.
        if is_blank(fields) || is_comment(fields) && (!fits || self.layout.numeric[0]) {
            return Ok(false);
        }
        if fits {
            return Ok(true);
        }
        let expected = if fields.len() < least { least } else { most };
        Err(Cause::Malformed(format!("expected {expected} cells, but found {}", fields.len())))
    }

    fn value(&self, field: &Field<'_>, line: usize, texts: &mut Texts) -> f64 {
        match Cell::parse(field.text, self.decimal) {
            Cell::Number(number) => return number,
            Cell::Missing => {}
            Cell::Text => {
                texts.count += 1;
                texts
                    .first
                    .get_or_insert_with(|| (line, field.to_text().chars().take(40).collect()));
            }
        }
        f64::NAN
    }
}
