//! What a table's first records say of it: its separator, its columns, and where its rows start.

use super::fields::Separator;
use super::notation::Notation;
use super::number::{Cell, Decimal};
use super::sample::{Place, Record, Sample};

#[derive(Clone, Debug)]
pub struct Layout {
    pub separator: Separator,
    pub columns: Vec<Column>,
    /// The fewest fields that a row may have.
    pub least_fields: usize,
    /// Where the first row starts.
    pub start: Place,
    /// The header's line, if there is a header. It and `units_lines` are counted from 1.
    pub header_line: Option<usize>,
    pub units_lines: Vec<usize>,
}

/// One column, to judge by the first rows.
#[derive(Clone, Debug)]
pub struct Column {
    /// Empty if the header has none.
    pub name: String,
    /// Whether it has a name or a value.
    pub is_used: bool,
    /// Whether it has bare numbers, and at least as many of them as words.
    pub has_numbers: bool,
    pub has_words: bool,
    pub has_fractions: bool,
    pub notation: Notation,
    /// Whether the caller reads it as labels, whatever it holds.
    pub is_label: bool,
    /// The labels that the caller knows of. A last row with one of them is data, not a summary.
    pub known_labels: Vec<f64>,
    /// Whether the column is read as labels if it turns out to hold only words. Its first rows are empty.
    pub may_be_label: bool,
}

impl Column {
    /// Whether its cells are numbers, bare or not.
    pub fn is_measured(&self) -> bool {
        self.has_numbers || !self.notation.is_bare()
    }

    /// Whether a cell is a flag or a quantity as this column writes them.
    pub fn reads(&self, text: &[u8]) -> bool {
        let is_read = |mark| self.notation.parse(text, mark).is_number();
        !self.notation.is_bare() && [Decimal::Point, Decimal::Comma].into_iter().any(is_read)
    }
}

impl Layout {
    /// The layout of `rows`, which follow `start`, under these names.
    pub fn new(sample: &Sample<'_>, names: Vec<String>, rows: &[Record<'_>], start: Place) -> Self {
        let mut columns = survey_columns(rows.iter(), names.len().max(sample.width));
        for (column, name) in columns.iter_mut().zip(names) {
            column.is_used |= !name.is_empty();
            column.name = name;
        }
        let used = columns.iter().rposition(|column| column.is_used).map_or(1, |last| last + 1);
        let (separator, least_fields) = (sample.separator, used.min(sample.width));
        Self { separator, columns, least_fields, start, header_line: None, units_lines: Vec::new() }
    }

    /// Whether a column is the row labels that pandas and R write under no name.
    pub fn is_row_index(&self, column: usize) -> bool {
        let unnamed = |Column { name, .. }: &Column| {
            name.is_empty() || name.starts_with("Unnamed: ") || name == "#"
        };
        self.header_line.is_some()
            && self.columns[..=column].iter().all(unnamed)
            && self.columns[column].has_numbers
            && !self.columns[column].has_fractions
    }
}

/// What each of `width` columns holds in these records. Lines that start like comments count only
/// if no other line has a number.
pub fn survey_columns<'r>(
    records: impl Iterator<Item = &'r Record<'r>>,
    width: usize,
) -> Vec<Column> {
    let (remarks, rows): (Vec<_>, Vec<_>) = records.partition(|record| record.is_remark());
    let rows =
        if rows.iter().any(|row| row.has_number()) { rows } else { [rows, remarks].concat() };
    let column = |j: usize| {
        let cells =
            || rows.iter().filter_map(|row| Some((row.fields.get(j)?.text, *row.cells.get(j)?)));
        let numbers = cells().filter(|(_, cell)| cell.is_number()).count();
        let words = cells().filter(|(_, cell)| *cell == Cell::Text).count();
        let is_word = |row: &&Record<'_>| row.cells.get(j) == Some(&Cell::Text) && !row.is_marked();
        let values = cells().filter(|(_, cell)| *cell != Cell::Missing).map(|(text, _)| text);
        Column {
            name: String::new(),
            is_label: false,
            known_labels: Vec::new(),
            may_be_label: false,
            is_used: numbers + words > 0,
            has_numbers: numbers > 0 && numbers >= words,
            has_words: rows.iter().any(is_word),
            has_fractions: cells()
                .any(|(_, cell)| matches!(cell, Cell::Number(x) if x.fract() != 0.0)),
            notation: if words == 0 && numbers > 0 {
                Notation::Plain
            } else {
                Notation::of(values)
            },
        }
    };
    (0..width).map(column).collect()
}
