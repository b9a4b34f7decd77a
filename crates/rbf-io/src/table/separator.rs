//! Choosing the separator, by how well the table reads under each.

use super::fields::{Cursor, Separator};
use super::header::{self, Failure};
use super::layout::Layout;
use super::options::TableOptions;
use super::sample::{Place, Sample};
use crate::limits::MAX_COLUMNS;
use crate::{Cause, Remedy};
use rayon::prelude::*;

/// The separators that are tried. Of two that explain the text equally well, the earlier is taken.
pub const SEPARATORS: [Separator; 6] = [
    Separator::Byte(b','),
    Separator::Byte(b'\t'),
    Separator::Byte(b';'),
    Separator::Byte(b'|'),
    Separator::Blanks,
    Separator::WideBlanks,
];

/// The layout under the separator that explains `text` best.
pub fn find_layout(
    text: &[u8],
    separators: &[Separator],
    options: &TableOptions<'_>,
) -> Result<Layout, Failure> {
    if text.contains(&0) {
        let reason =
            "this is no text, .xlsx or .gz file, unless it is UTF-16 without a byte-order mark";
        return Err((None, Cause::Undecided(reason.into(), Remedy::Encoding)));
    }
    let from = start_of_line(text, options.header_line.unwrap_or(1))?;
    let mut best: Option<(_, Result<Layout, Failure>)> = None;
    let read = |&separator: &Separator| {
        let sample = Sample::new(text, from, separator, options);
        (separator, layout_of(&sample, options), sample.digits, sample.width)
    };
    for (separator, layout, digits, width) in separators.par_iter().map(read).collect::<Vec<_>>() {
        let header = layout.as_ref().ok().filter(|layout| layout.header_line.is_some());
        let has_header = |layout: &Layout| layout.header_line.is_some();
        // `a,b` above `1,2` is two columns, even if more rows would parse as one column with decimal commas.
        if header
            .is_some_and(|layout| matches!(&layout.columns[..], [only] if only.name.contains(',')))
            && best.as_ref().is_some_and(|(_, best)| best.as_ref().is_ok_and(has_header))
        {
            continue;
        }
        // A header of the right width doubles the score, so it cannot save a separator that loses
        // most of the numbers. Blanks score a little less, since any text has them.
        let weight = if header.is_some() { 8 - usize::from(separator.is_blanks()) } else { 4 };
        let fields = if digits == 0 && !separator.is_blanks() { width } else { 0 };
        let evidence = (digits * weight, fields);
        if best.as_ref().is_none_or(|(most, _)| evidence > *most) {
            best = Some((evidence, layout));
        }
    }
    best.map_or_else(|| Err(no_table()), |(_, layout)| layout)
}

fn layout_of(sample: &Sample<'_>, options: &TableOptions<'_>) -> Result<Layout, Failure> {
    let first = sample.records.first().ok_or_else(no_table)?;
    if let Some(line) =
        options.header_line.filter(|&line| line > 0 && line != first.start.lines + 1)
    {
        return Err((
            Some(line),
            Cause::Undecided("this line is empty".into(), Remedy::HeaderLine),
        ));
    }
    let layout = header::layout(sample, options)?;
    if layout.columns.len() > MAX_COLUMNS {
        return Err((None, Cause::TooLarge { what: "columns", limit: MAX_COLUMNS }));
    }
    Ok(layout)
}

fn start_of_line(text: &[u8], line: usize) -> Result<Place, Failure> {
    let mut cursor = Cursor::new(text, Separator::Byte(b'\n'));
    while cursor.lines + 1 < line {
        let Some(end) = memchr::memchr2(b'\n', b'\r', cursor.rest) else {
            let reason = format!("there is no line {line} to be the header");
            return Err((None, Cause::Undecided(reason, Remedy::HeaderLine)));
        };
        cursor.rest = &cursor.rest[end..];
        cursor.next_field();
    }
    Ok(Place { bytes: text.len() - cursor.rest.len(), lines: cursor.lines })
}

fn no_table() -> Failure {
    (None, Cause::Malformed("the file holds no table".into()))
}
