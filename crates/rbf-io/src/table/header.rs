//! Finding the header, among titles and comments above it and units below.

use super::fields::{Cursor, Field, Separator};
use super::layout::{Column, Layout, survey_columns};
use super::notation::{is_reading, is_unit};
use super::number::Cell;
use super::options::TableOptions;
use super::sample::{Record, Sample};
use crate::csv_output::unguarded;
use crate::names::alike;
use crate::{Cause, Remedy};

/// An error and its line.
pub type Failure = (Option<usize>, Cause);

struct Survey<'a> {
    sample: &'a Sample<'a>,
    /// What the records of the usual width hold.
    columns: Vec<Column>,
    /// The first record that is surely a row. Everything that may be a header is above it.
    first: usize,
}

/// Where the header and the rows of a sample are.
pub fn layout(sample: &Sample<'_>, options: &TableOptions<'_>) -> Result<Layout, Failure> {
    let records = &sample.records;
    let usual = |record: &&Record<'_>| record.fields.len() == sample.width && record.has_number();
    let columns = if records.iter().any(|record| usual(&record)) {
        survey_columns(records.iter().filter(usual), sample.width)
    } else {
        // No record has a bare number, but the rows may still hold quantities with units, or flags.
        let full = records.iter().filter(|record| record.extent() == sample.width);
        survey_columns(full.skip(1), sample.width)
    };
    let mut survey = Survey { sample, columns, first: 0 };
    // If no record is surely a row, the rows start after the first full record. They hold text or
    // missing values.
    let full = || Some(records.iter().position(|record| record.extent() == sample.width)? + 1);
    let sure = records.iter().position(|record| usual(&record) && survey.is_clean_row(record));
    survey.first = sure.or_else(full).unwrap_or(records.len());

    let header = match options.header_line {
        Some(0) => None,
        Some(_) => Some((0, survey.names(&records[0]).ok_or_else(|| survey.misfit(&records[0]))?)),
        None => survey.guess(options.expected)?,
    };
    let Some((at, names)) = header else {
        let is_row = |record: &Record<'_>| {
            usual(&record) && !record.is_remark()
                || !record.cells.contains(&Cell::Text)
                || survey.is_like_rows(record)
        };
        let first = records.iter().position(is_row).filter(|_| options.header_line.is_none());
        let rows = &records[first.unwrap_or(0)..];
        return Ok(Layout::new(sample, Vec::new(), rows, rows[0].start));
    };
    let below = records.get(at + 1..survey.first).unwrap_or_default();
    let passed = below.iter().take_while(|record| record.is_marked() || survey.is_units(record));
    let units: Vec<usize> = (at + 1..)
        .zip(passed)
        .filter(|(_, record)| !record.is_marked())
        .map(|(at, _)| at)
        .collect();
    let last = units.last().copied().unwrap_or(at);
    Ok(Layout {
        header_line: Some(records[at].start.lines + 1),
        units_lines: units.iter().map(|&at| records[at].start.lines + 1).collect(),
        ..Layout::new(sample, names, &records[last + 1..], records[last].end)
    })
}

impl Survey<'_> {
    /// The header is the line with the most `expected` names. Among equals, it is the nearest one
    /// above the rows that is neither a comment nor units.
    fn guess(&self, expected: &[&str]) -> Result<Option<(usize, Vec<String>)>, Failure> {
        let records = &self.sample.records;
        let used = self.columns.iter().filter(|column| column.is_used).count();
        let rank = |(at, record): (usize, &Record<'_>)| {
            let names = self.names(record)?;
            let is_there = |wanted: &&&str| names.iter().any(|name| alike(name, wanted));
            let found = expected.iter().take(8).filter(is_there).count();
            let named: Vec<_> = names.iter().filter(|name| !name.is_empty()).collect();
            let is_candidate = if at == self.first {
                // pandas numbers the columns of a frame that has no names.
                named.iter().zip(0..).all(|(name, number)| **name == number.to_string())
                    && (found > 0 || names[0].is_empty() && names.len() > 2)
            } else {
                found > 0 || self.is_words(record) && 2 * named.len() >= used
            };
            let is_units = 2 * names.iter().filter(|name| is_unit(name)).count() >= names.len()
                || named.windows(2).any(|pair| pair[0] == pair[1]);
            let is_faulty = names.iter().any(|name| is_reading(name.as_bytes()));
            let key =
                (found, !record.is_remark(), 2 * named.len() > used, !is_units && !is_faulty, at);
            is_candidate.then_some((key, (at, names)))
        };
        let best = records.iter().enumerate().take(self.first + 1).filter_map(rank).max();
        let nearest =
            records[..self.first].iter().rfind(|above| self.is_words(above) && !above.is_marked());
        match (best, nearest) {
            (None, Some(above)) if above.extent() > 1 && !self.sample.separator.is_blanks() => {
                Err(self.misfit(above))
            }
            (best, _) => Ok(best.map(|(_, header)| header)),
        }
    }

    /// The names in a record, if it has one for each column that is in use.
    fn names(&self, record: &Record<'_>) -> Option<Vec<String>> {
        let Sample { separator, width, ref records, .. } = *self.sample;
        let extent =
            self.columns.iter().rposition(|column| column.is_used).map_or(0, |last| last + 1);
        // NumPy writes the header as a comment.
        let marks = [&b"# "[..], b"% ", b"// "];
        let line = marks
            .into_iter()
            .find_map(|mark| record.text.strip_prefix(mark))
            .unwrap_or(record.text);
        let own = Cursor::split(line, separator);
        // Some instruments align the names with blanks, whatever stands between the numbers.
        let aligned =
            Cursor::split(if own.len() == 1 { own[0].text } else { line }, Separator::WideBlanks);
        // R, and pandas when it prints, leave out the field above the row labels.
        let has_labels = width > 2
            && (records[records.len() - 1].fields[0].quoted
                || separator.is_blanks() && line.starts_with(b" "));
        let fitting = |(mut fields, may_be_wider): (Vec<Field<'_>>, bool)| {
            if fields.len() == width + 1 && !may_be_wider && fields[0].text.ends_with(b":") {
                fields.remove(0);
            }
            let mut names: Vec<String> =
                fields.iter().map(|f| unguarded(&f.to_text()).into()).collect();
            if has_labels && names.len() + 1 == extent {
                names.insert(0, String::new());
            }
            let is_too_wide =
                !may_be_wider && names.iter().skip(width).any(|name| !name.is_empty());
            (names.len() >= extent.max(1) && !is_too_wide).then_some(names)
        };
        // With blanks as the separator, more names than columns means that some name holds a blank.
        [(own, !separator.is_blanks()), (aligned, false)].into_iter().find_map(fitting)
    }

    fn misfit(&self, header: &Record<'_>) -> Failure {
        let (names, cells) = (header.extent(), self.sample.width);
        let reason =
            format!("the header has {names} names, but the rows below it have {cells} cells");
        (Some(header.start.lines + 1), Cause::Undecided(reason, Remedy::HeaderLine))
    }

    /// The cells of a record that lie in columns of numbers.
    fn measured<'r>(
        &'r self,
        record: &'r Record<'_>,
    ) -> impl Iterator<Item = (&'r Field<'r>, Cell)> {
        let cells = record.fields.iter().zip(record.cells.iter().copied());
        cells.zip(&self.columns).filter(|(_, column)| column.has_numbers).map(|(cell, _)| cell)
    }

    fn is_clean_row(&self, record: &Record<'_>) -> bool {
        self.measured(record).all(|(_, cell)| cell != Cell::Text)
            && !(record.is_remark() && self.columns[0].has_numbers)
    }

    /// Whether a record has words, and no number, where the rows have numbers.
    fn is_words(&self, record: &Record<'_>) -> bool {
        record.cells.contains(&Cell::Text)
            && self.measured(record).all(|(_, cell)| !cell.is_number())
            && !self.is_like_rows(record)
    }

    /// Whether a record has a flag or a quantity as the rows have, or a label that differs from the
    /// first row's only in its digits, as times and serial numbers do.
    fn is_like_rows(&self, record: &Record<'_>) -> bool {
        let Some(row) = self.sample.records.get(self.first) else { return false };
        let shape = |text: &[u8]| {
            let mut shape: Vec<_> =
                text.iter().map(|byte| (!byte.is_ascii_digit()).then_some(*byte)).collect();
            shape.dedup();
            shape
        };
        let is_alike = |((own, theirs), column): ((&Field<'_>, &Field<'_>), &Column)| {
            column.reads(own.text) && !Cell::survey(own.text, &[]).is_number()
                || !column.is_measured()
                    && shape(own.text).contains(&None)
                    && shape(own.text) == shape(theirs.text)
        };
        record.fields.len() == self.sample.width
            && record.fields.iter().zip(&row.fields).zip(&self.columns).any(is_alike)
    }

    /// Whether a record between the header and the first sure row holds units.
    fn is_units(&self, record: &Record<'_>) -> bool {
        // A dash can mean "no unit", but a record of only dashes is a row of missing values.
        let has_text = record.cells.contains(&Cell::Text);
        let is_word = |(field, cell): &(&Field<'_>, Cell)| {
            *cell == Cell::Text || has_text && field.text == b"-"
        };
        let words = || self.measured(record).filter(is_word);
        // A word that also appears among the rows, such as `Bad`, is a faulty reading and not a unit.
        let rows = &self.sample.records[self.first..];
        let is_in_rows =
            |word: &[u8]| rows.iter().any(|row| self.measured(row).any(|(f, _)| f.text == word));
        let is_fault = words()
            .find(|(_, cell)| *cell == Cell::Text)
            .or(words().next())
            .is_none_or(|(word, _)| is_in_rows(word.text))
            || words().any(|(word, _)| is_reading(word.text))
            || self.is_like_rows(record);
        // A line of units may hold `1` for a dimensionless quantity, but only if all its cells look
        // like units: `1,oops` is a row.
        let is_plain = self.is_words(record) && self.sample.width > 1;
        !is_fault && (is_plain || record.fields.iter().all(|field| is_unit(&field.to_text())))
    }
}
