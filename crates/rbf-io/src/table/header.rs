//! Finding the header, among titles and comments above it and units below.

use super::fields::{Cursor, Field, Separator};
use super::number::Cell;
use super::sample::{Record, Sample, is_comment};
use crate::Cause;
use crate::csv_output::unguarded;
use crate::limits::MAX_COLUMNS;
use crate::names::alike;

/// Where a table's rows start, and what its columns are.
#[derive(Clone, Debug)]
pub struct Layout {
    pub separator: Separator,
    /// One per column, empty where the header has none. `None` without a header.
    pub names: Option<Vec<String>>,
    /// Per column: whether its first rows hold numbers, or nothing at all under a name.
    pub numeric: Vec<bool>,
    /// Per column: whether the numbers in its first rows are all whole.
    pub whole: Vec<bool>,
    /// The fewest fields that a row may have.
    pub least_fields: usize,
    /// The bytes and the lines before the first row.
    pub start: (usize, usize),
    /// The line, from 1, of a row of units that was passed over.
    pub units_line: Option<usize>,
}

type Failure = (Option<usize>, Cause);

/// The layout of the table that starts with `text`. The `expected` names point to the header.
pub fn find_layout(text: &[u8], expected: &[&str]) -> Result<Layout, Failure> {
    if text.contains(&0) {
        let reason = "this is not a text file; save a workbook as CSV, and unpack an archive";
        return Err((None, Cause::Malformed(reason.into())));
    }
    let mut best: Option<(_, Result<Layout, Failure>)> = None;
    for sample in Sample::under_each_separator(text) {
        let layout = Survey::of(&sample, text).layout(expected);
        let names = layout.as_ref().ok().and_then(|layout| layout.names.as_deref());
        // `a,b` above `1,2` is two columns, however many faulty rows would pass for decimals.
        if matches!(names, Some([only]) if only.contains(','))
            && best
                .as_ref()
                .is_some_and(|(_, first)| first.as_ref().is_ok_and(|first| first.names.is_some()))
        {
            continue;
        }
        let named = names.is_some();
        // A header of the right width is strong evidence, but not for a reading that loses most
        // of the numbers. Blanks are weak evidence, since any text has them.
        let blanks = !matches!(sample.separator, Separator::Byte(_));
        let weight = match (named, blanks) {
            (true, false) => 8,
            (true, true) => 7,
            (false, _) => 4,
        };
        let merit =
            (sample.digits * weight, if sample.digits == 0 && !blanks { sample.width } else { 0 });
        if best.as_ref().is_none_or(|(most, _)| merit > *most) {
            best = Some((merit, layout));
        }
    }
    best.map_or_else(|| Err(empty()), |(_, layout)| layout)
}

fn empty() -> Failure {
    (None, Cause::Malformed("the file holds no table".into()))
}

struct Survey<'a> {
    sample: &'a Sample<'a>,
    text: &'a [u8],
    /// Per column, over the usual records with numbers: how many numbers, and how many texts.
    counts: Vec<[usize; 2]>,
}

impl<'a> Survey<'a> {
    fn of(sample: &'a Sample<'a>, text: &'a [u8]) -> Self {
        let usual =
            sample.records.iter().filter(|r| r.fields.len() == sample.width && r.has_number());
        Self { sample, text, counts: count_cells(usual, sample.width) }
    }

    fn layout(&self, expected: &[&str]) -> Result<Layout, Failure> {
        let Sample { separator, ref records, width, .. } = *self.sample;
        if width > MAX_COLUMNS {
            return Err((None, Cause::TooLarge { what: "columns", limit: MAX_COLUMNS }));
        }
        let first = self.first_row();
        let header = self.header(first, expected)?;
        let mut next = match header {
            Some((at, _)) => at + 1,
            None => records.iter().position(|r| self.may_be_row(r)).ok_or_else(empty)?,
        };
        let mut units_line = None;
        while header.is_some() && next < first && self.is_annotation(&records[next]) {
            units_line = units_line
                .or((!is_comment(&records[next].fields)).then_some(records[next].start.1 + 1));
            next += 1;
        }
        let start = if header.is_some() { records[next - 1].end } else { records[next].start };

        let names = header.map(|(_, names)| names);
        let columns = names.as_ref().map_or(width, |names| names.len().max(width));
        let named = |column: usize| {
            names.as_ref().and_then(|names| names.get(column)).is_some_and(|name| !name.is_empty())
        };
        let rows = &records[next..];
        let counts = count_cells(rows.iter().filter(|row| !is_comment(&row.fields)), columns);
        let used = |&column: &usize| named(column) || counts[column] != [0, 0];
        let fractional =
            |cell: Option<&Cell>| matches!(cell, Some(Cell::Number(x)) if x.fract() != 0.0);
        Ok(Layout {
            separator,
            numeric: (0..columns).map(|j| used(&j) && counts[j][0] >= counts[j][1]).collect(),
            whole: (0..columns)
                .map(|j| !rows.iter().any(|row| fractional(row.cells.get(j))))
                .collect(),
            least_fields: (0..columns).rfind(used).map_or(1, |last| last + 1),
            names: names.map(|mut names| {
                names.resize(columns, String::new());
                names
            }),
            start,
            units_line,
        })
    }

    /// The cells of a record that lie in columns of numbers.
    fn in_numeric_columns<'r>(
        &'r self,
        record: &'r Record<'_>,
    ) -> impl Iterator<Item = (&'r Field<'r>, Cell)> {
        let numeric = self.counts.iter().map(|&[numbers, texts]| numbers > 0 && numbers >= texts);
        record
            .fields
            .iter()
            .zip(record.cells.iter().copied())
            .zip(numeric)
            .filter(|(_, numeric)| *numeric)
            .map(|(cell, _)| cell)
    }

    /// The first record that is surely a row: everything that may be a header is above it.
    fn first_row(&self) -> usize {
        let records = &self.sample.records;
        let sure = |record: &Record<'_>| {
            let mut cells = self.in_numeric_columns(record);
            record.fields.len() == self.sample.width
                && record.has_number()
                && cells.all(|(_, cell)| cell != Cell::Text)
                && !is_comment(&record.fields)
        };
        // Without any number, all but the first full record are rows, of text or of missing values.
        let full = || {
            records.iter().position(|record| record.extent() == self.sample.width).map(|at| at + 1)
        };
        records.iter().position(sure).or_else(full).unwrap_or(records.len())
    }

    /// Whether a record is a row, even if a faulty one, and so must not be passed over as a title.
    fn may_be_row(&self, record: &Record<'_>) -> bool {
        let full = record.fields.len() == self.sample.width && record.has_number();
        (full || !record.cells.contains(&Cell::Text)) && !is_comment(&record.fields)
    }

    /// Whether a record between the header and the first sure row holds units or a remark.
    fn is_annotation(&self, record: &Record<'_>) -> bool {
        let cells = || self.in_numeric_columns(record);
        // A quantity without a unit has the unit 1.
        let numbers =
            cells().any(|(field, cell)| matches!(cell, Cell::Number(_)) && field.text != b"1");
        let worded =
            cells().any(|(field, cell)| cell == Cell::Text || field.text.starts_with(b"-"));
        let ones = cells().any(|(field, _)| field.text == b"1");
        // Otherwise `1,oops` would pass for units, and a faulty row would vanish.
        let plausible = !(ones || self.sample.width == 1) || record.fields.iter().all(is_unit);
        is_comment(&record.fields) || !numbers && worded && plausible
    }

    /// The header's place and its names.
    fn header(
        &self,
        first: usize,
        expected: &[&str],
    ) -> Result<Option<(usize, Vec<String>)>, Failure> {
        let records = &self.sample.records;
        let wanted = |names: &[String]| {
            let is_there = |wanted: &&&str| names.iter().any(|name| alike(name, wanted));
            expected.iter().take(8).filter(is_there).count()
        };
        // pandas numbers the columns of a frame that has no names.
        let numbered = |names: &[String]| {
            let names = names.iter().skip_while(|name| name.is_empty());
            names.enumerate().all(|(at, name)| *name == at.to_string())
        };
        let fitting: Vec<(usize, Vec<String>)> = (0..records.len().min(first + 1))
            .filter_map(|at| Some((at, self.names(&records[at])?)))
            .filter(|(at, names)| {
                *at < first
                    || numbered(names)
                        && (wanted(names) > 0 || names[0].is_empty() && names.len() > 2)
            })
            .collect();
        if let Some(found) = fitting
            .iter()
            .filter(|(_, names)| wanted(names) > 0)
            .max_by_key(|(at, names)| (wanted(names), !is_comment(&records[*at].fields)))
        {
            return Ok(Some(found.clone()));
        }

        let is_text = |at: usize| {
            let mut cells = self.in_numeric_columns(&records[at]);
            records[at].cells.contains(&Cell::Text)
                && cells.all(|(_, cell)| !matches!(cell, Cell::Number(_)))
        };
        let full = |names: &[String]| {
            2 * names.iter().filter(|name| !name.is_empty()).count() >= self.used_columns()
        };
        let mut upward: Vec<_> = fitting
            .into_iter()
            .rev()
            .filter(|(at, names)| *at == first || is_text(*at) && full(names))
            .collect();
        if upward.iter().any(|(at, _)| !is_comment(&records[*at].fields)) {
            upward.retain(|(at, _)| !is_comment(&records[*at].fields));
        }
        let units = upward.windows(2).take_while(|pair| {
            let (below, above) = (&records[pair[0].0], &records[pair[1].0]);
            looks_like_units(below) && above.extent() >= below.extent()
        });
        if let Some(found) = upward.get(units.count()) {
            return Ok(Some(found.clone()));
        }
        match (0..first)
            .rfind(|&at| is_text(at) && !is_comment(&records[at].fields))
            .map(|at| &records[at])
        {
            Some(above)
                if above.extent() > 1 && matches!(self.sample.separator, Separator::Byte(_)) =>
            {
                let reason = format!(
                    "the header has {} names, but the rows below it have {} cells",
                    above.extent(),
                    self.sample.width
                );
                Err((Some(above.start.1 + 1), Cause::Malformed(reason)))
            }
            _ => Ok(None),
        }
    }

    fn used_columns(&self) -> usize {
        self.counts.iter().filter(|&&counts| counts != [0, 0]).count()
    }

    /// The names in a record, if it has as many as a header of this table must.
    fn names(&self, record: &Record<'_>) -> Option<Vec<String>> {
        let extent =
            self.counts.iter().rposition(|&counts| counts != [0, 0]).map_or(0, |last| last + 1);
        let width = self.sample.width;
        let fits = |fields: &[Field<'_>]| {
            fields.len() >= extent && fields.iter().skip(width).all(Field::is_blank)
        };
        let line = &self.text[record.start.0..record.end.0];
        // NumPy writes the header as a comment. A mark that touches a name is part of it.
        let uncommented =
            [&b"# "[..], b"% ", b"// "].into_iter().find_map(|mark| line.strip_prefix(mark));
        let blanks = !matches!(self.sample.separator, Separator::Byte(_));
        let separators = if blanks {
            &[Separator::Blanks, Separator::WideBlanks][..]
        } else {
            &[self.sample.separator]
        };
        let mut fields = Vec::new();
        for index_is_unnamed in [false, true] {
            for &separator in separators {
                Cursor::new(uncommented.unwrap_or(line), separator)
                    .record(&mut fields, MAX_COLUMNS + 1)
                    .ok()?;
                if index_is_unnamed {
                    // R, and pandas when it prints, leave out the field above the row labels.
                    let labels = self.sample.records.last().is_some_and(|row| row.fields[0].quoted);
                    (width > 2 && (labels || blanks && line.starts_with(b" "))).then_some(())?;
                    fields.insert(0, Field { text: &[], quoted: false });
                }
                if fits(&fields) {
                    return Some(
                        fields.iter().map(|field| unguarded(&field.to_text()).into()).collect(),
                    );
                }
            }
        }
        None
    }
}

fn count_cells<'r>(records: impl Iterator<Item = &'r Record<'r>>, width: usize) -> Vec<[usize; 2]> {
    let mut counts = vec![[0; 2]; width];
    for record in records {
        for ([numbers, texts], cell) in counts.iter_mut().zip(&record.cells) {
            *numbers += usize::from(matches!(cell, Cell::Number(_)));
            *texts += usize::from(*cell == Cell::Text);
        }
    }
    counts
}

/// Whether at least half of a record's cells are written as units are.
fn looks_like_units(record: &Record<'_>) -> bool {
    2 * record.fields.iter().filter(|field| is_unit(field)).count() >= record.fields.len()
}

fn is_unit(field: &Field<'_>) -> bool {
    const UNITS: [&str; 36] = [
        "m", "s", "g", "A", "K", "V", "W", "J", "N", "C", "F", "Hz", "Pa", "Nm", "Wh", "bar",
        "ohm", "l", "L", "h", "min", "sec", "rad", "deg", "degC", "degF", "rpm", "psi", "ppm",
        "dB", "in", "ft", "lb", "mol", "unit", "1",
    ];

    let text = field.to_text();
    let base = text.trim_end_matches(['2', '3']);
    let unprefixed = base.strip_prefix(['n', 'u', 'm', 'c', 'h', 'k', 'M', 'G']).unwrap_or(base);
    text.is_empty()
        || text.starts_with(['[', '(', '-', '°', 'µ', '%', '\u{fffd}'])
        || text.contains(['/', '^', '²', '³']) && !text.contains(' ')
        || UNITS.contains(&base)
        || UNITS.contains(&unprefixed)
}
