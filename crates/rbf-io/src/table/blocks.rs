//! Reading a table a block at a time, and parsing each block on all threads.

use super::fields::whole_records;
use super::footer::{Footer, Sums};
use super::rows::{Batch, Parsed, Parser};
use super::rule::Rule;
use super::source::fill;
use super::{Decimal, Note, TableReader, decimal};
use crate::limits::MAX_LINE_BYTES;
use crate::{Cause, Error, Remedy};
use rayon::prelude::*;
use std::ops::Range;

/// Text is read in blocks of at least this size.
const BLOCK_BYTES: usize = MAX_LINE_BYTES + 2 * CHUNK_BYTES;
/// A block is parsed in chunks of about this size, one chunk per task.
const CHUNK_BYTES: usize = 128 << 10;

impl TableReader<'_> {
    pub(super) fn next_block(&mut self, wanted: &[usize]) -> Result<Option<Vec<Parsed>>, Error> {
        for &column in wanted {
            let exists = rbf_core::Error::require_count("columns", 0, self.sums.len() - 1, column);
            exists.map_err(|error| Cause::from(error).in_file(&self.file))?;
            self.sums[column].get_or_insert_default();
        }
        if !self.exhausted {
            self.exhausted = fill(&mut self.source, &mut self.pending, BLOCK_BYTES)
                .map_err(|cause| cause.in_file(&self.file))?;
        }
        if self.pending.is_empty() {
            return Ok(None);
        }
        let missing: Vec<&str> = self.missing.iter().map(String::as_str).collect();
        let rule = Rule { layout: &self.layout, missing: &missing };
        let footer = self.exhausted.then(|| Footer::find(&self.pending, &rule));
        // The last bytes of a block are held back for the next block, as they may turn out to be the footer.
        let end = footer
            .as_ref()
            .map_or(self.pending.len() - CHUNK_BYTES.min(self.pending.len()), |footer| {
                footer.start
            });
        let chunks = self.chunks(end)?;
        let len = chunks.last().map_or(0, |last| last.end);
        if self.decimal.is_none() {
            let inferred = decimal::infer(&self.pending[..len], &self.layout);
            self.decimal = inferred
                .map_err(|(line, cause)| cause.at_line(&self.file, self.lines + line + 1))?;
        }
        let parser = Parser { rule, decimal: self.decimal.unwrap_or(Decimal::Point), wanted };
        let parse = |chunk: Range<usize>| parser.parse(&self.pending[chunk.start..], chunk.len());
        // One thread reads the next block while the others parse this one.
        let (exhausted, results) = rayon::join(
            || {
                self.ahead.clear();
                if self.exhausted {
                    return Ok(true);
                }
                self.ahead.extend_from_slice(&self.pending[len..]);
                fill(&mut self.source, &mut self.ahead, BLOCK_BYTES)
            },
            || chunks.into_par_iter().with_max_len(1).map(parse).collect::<Vec<_>>(),
        );
        let doubted =
            footer.as_ref().filter(|footer| !footer.is_sure && !footer.summaries.is_empty());
        let as_rows = doubted.and_then(|footer| parse(footer.start..self.pending.len()).ok());
        std::mem::swap(&mut self.pending, &mut self.ahead);

        let mut block = Vec::with_capacity(results.len());
        for result in results {
            let parsed = result
                .map_err(|(line, cause)| self.about_columns(cause, Some(self.lines + line + 1)))?;
            let next_header = parsed.next_header.map(|line| self.lines + line + 1);
            block.push(self.take_in(parsed, wanted));
            if let Some(header) = next_header {
                return self.end_at_other_table(header).map(|()| Some(block));
            }
        }
        self.exhausted = exhausted.map_err(|cause| cause.in_file(&self.file))?;
        match (footer, as_rows.filter(|last| self.are_rows(last, wanted))) {
            (_, Some(last)) => block.push(self.take_in(last, wanted)),
            (Some(footer), None) => self.take_in_footer(&footer, &mut block, wanted),
            (None, None) => {}
        }
        Ok(Some(block))
    }

    /// Cuts the pending text up to `end` into chunks of whole records.
    fn chunks(&self, end: usize) -> Result<Vec<Range<usize>>, Error> {
        let (mut chunks, mut start) = (Vec::new(), 0);
        while start < end {
            let rest = &self.pending[start..end];
            let within = |most: usize| match rest.get(..most) {
                None if self.exhausted => rest.len(),
                part => whole_records(part.unwrap_or(rest), self.layout.separator),
            };
            match [CHUNK_BYTES, MAX_LINE_BYTES].into_iter().map(within).find(|&len| len > 0) {
                Some(len) => {
                    chunks.push(start..start + len);
                    start += len;
                }
                None if start == 0 || self.exhausted => {
                    let lines = super::fields::count_lines(&self.pending[..start]);
                    return Err(line_too_long().at_line(&self.file, self.lines + lines + 1));
                }
                None => break,
            }
        }
        Ok(chunks)
    }

    /// Gives the next chunk the file's own line numbers, and adds it to the running counts.
    fn take_in(&mut self, mut parsed: Parsed, wanted: &[usize]) -> Parsed {
        let of_texts =
            parsed.texts.iter_mut().filter_map(|texts| Some(&mut texts.first.as_mut()?.0));
        let lines = parsed.batch.lines.iter_mut().chain(of_texts).chain(&mut parsed.comments);
        lines.for_each(|line| *line += self.lines + 1);
        self.lines += parsed.line_count;
        for (&column, &sums) in wanted.iter().zip(&parsed.sums) {
            self.sums[column] = self.sums[column].map(|earlier| earlier.and(sums));
        }
        if let Some(&line) = parsed.comments.first() {
            self.comments.get_or_insert((0, line)).0 += parsed.comments.len();
        }
        parsed
    }

    /// Whether the last rows are data although their labels look like a summary's: they have all
    /// their values, and none is near its column's total or mean.
    fn are_rows(&self, last: &Parsed, wanted: &[usize]) -> bool {
        wanted.iter().zip(&last.batch.columns).all(|(&column, values)| {
            let sums = self.sums[column].unwrap_or_default();
            !self.layout.columns[column].is_measured()
                || values.iter().all(|&value| !value.is_nan() && !sums.is_summed_up_by(value))
        })
    }

    /// Adds the footer to the block. Each summary stays as a row of NaN, so that predictions line up
    /// with the file's rows. So does a last row that holds the columns' totals without such a label.
    fn take_in_footer(&mut self, footer: &Footer, block: &mut Vec<Parsed>, wanted: &[usize]) {
        if let Some(Parsed { batch, .. }) =
            block.iter_mut().rfind(|parsed| !parsed.batch.lines.is_empty())
        {
            let last = batch.lines.len() - 1;
            let columns = wanted
                .iter()
                .zip(&batch.columns)
                .filter(|(column, _)| !self.layout.columns[**column].is_label);
            if Sums::end_in_totals(
                columns
                    .map(|(&column, values)| (self.sums[column].unwrap_or_default(), values[last])),
            ) {
                batch.columns.iter_mut().for_each(|values| values[last] = f64::NAN);
                self.notes.push(Note::Summary { line: batch.lines[last] });
            }
        }
        if let Some(&line) = footer.comments.first() {
            self.comments.get_or_insert((0, self.lines + line + 1)).0 += footer.comments.len();
        }
        let lines: Vec<usize> = footer.summaries.iter().map(|line| self.lines + line + 1).collect();
        self.notes.extend(lines.iter().map(|&line| Note::Summary { line }));
        self.notes.extend((footer.empty_rows > 0).then_some(Note::EmptyRows(footer.empty_rows)));
        let batch = Batch { columns: vec![vec![f64::NAN; lines.len()]; wanted.len()], lines };
        block.push(Parsed { batch, ..Parsed::default() });
    }

    /// Ends the table where another starts. That is an error unless the caller chose a table by its
    /// header line.
    fn end_at_other_table(&mut self, header: usize) -> Result<(), Error> {
        let line = self.lines + 1;
        if !self.is_header_given {
            let reason = format!("another table starts here, whose header is on line {header}");
            return Err(
                self.about_columns(Cause::Undecided(reason, Remedy::HeaderLine), Some(line))
            );
        }
        self.notes.push(Note::OtherTable { line });
        (self.pending, self.exhausted) = (Vec::new(), true);
        Ok(())
    }
}

pub fn line_too_long() -> Cause {
    Cause::TooLarge { what: "bytes in a line or after an unclosed quote", limit: MAX_LINE_BYTES }
}
