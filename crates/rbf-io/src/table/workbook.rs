//! One sheet of an `.xlsx` workbook as CSV, so that every rule for text tables holds for it too.
//! A line of that text is the sheet's row of the same number.

use super::number::Decimal;
use super::options::TableOptions;
use crate::error::quoted;
use crate::limits::{MAX_COLUMNS, MAX_WORKBOOK_BYTES};
use crate::names::{alike, find_name};
use crate::{Cause, Remedy};
use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use std::fmt::Display;
use std::io::{Cursor, Read, Write};

/// How many of a sheet's first cells are searched for the expected names.
const CELLS_SEARCHED: usize = 50_000;

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

#[derive(Default)]
pub struct Sheet {
    pub csv: Vec<u8>,
    /// Whether any number was written with a decimal point.
    pub has_fractions: bool,
    /// Its name, if it was chosen among several.
    pub chosen: Option<String>,
}

pub fn read(bytes: &[u8], options: &TableOptions<'_>) -> Result<Sheet, Cause> {
    require_small_unpacked(bytes)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    let all = workbook.sheet_names();
    if let Some(name) = options.sheet {
        let unknown = |_| format!("there is no sheet {name:?}; the sheets are {}", quoted(&all));
        let at = find_name("sheet", name, &all)
            .map_err(|e| Cause::Undecided(unknown(e), Remedy::Sheet))?;
        return to_csv(&mut workbook, &all[at], options);
    }

    let shown = workbook.sheets_metadata().iter();
    let shown = shown.filter(|sheet| {
        sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible
    });
    let mut filled = Vec::new();
    for name in shown.map(|sheet| sheet.name.clone()).collect::<Vec<_>>() {
        filled.extend(
            names_found(&mut workbook, &name, options.expected)?.map(|found| (found, name)),
        );
    }
    let most = filled.iter().map(|(found, _)| *found).max();
    let best = filled.iter().filter(|(found, _)| Some(*found) == most);
    match &best.map(|(_, name)| name.clone()).collect::<Vec<_>>()[..] {
        [] => Ok(Sheet::default()),
        [only] => Ok(Sheet {
            chosen: (filled.len() > 1).then(|| only.clone()),
            ..to_csv(&mut workbook, only, options)?
        }),
        several => {
            let reason = format!("the table may be on any of the sheets {}", quoted(several));
            Err(Cause::Undecided(reason, Remedy::Sheet))
        }
    }
}

/// Refuses a workbook that unpacks too large: calamine holds all strings in memory, and has no
/// limit of its own.
fn require_small_unpacked(bytes: &[u8]) -> Result<(), Cause> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    require_small(archive.decompressed_size().unwrap_or(0).try_into().unwrap_or(usize::MAX))?;
    // The sizes that an archive states may be false.
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let mut part =
            archive.by_index(index).map_err(unreadable)?.take(MAX_WORKBOOK_BYTES as u64 + 1);
        unpacked += std::io::copy(&mut part, &mut std::io::sink()).map_err(unreadable)? as usize;
        require_small(unpacked)?;
    }
    Ok(())
}

/// How many of the `expected` names a sheet has near its top. `None` if it is empty.
fn names_found(
    workbook: &mut Workbook<'_>,
    sheet: &str,
    expected: &[&str],
) -> Result<Option<usize>, Cause> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(unreadable)?;
    let (mut lacking, mut is_filled) = (expected[..expected.len().min(8)].to_vec(), false);
    for _ in 0..CELLS_SEARCHED {
        let Some(cell) = cells.next_cell().map_err(unreadable)? else { break };
        is_filled |= *cell.get_value() != DataRef::Empty;
        if let Some(text) = text_of(cell.get_value()) {
            lacking.retain(|name| !alike(name, text));
        }
        if is_filled && lacking.is_empty() {
            break;
        }
    }
    Ok(is_filled.then(|| expected.len().min(8) - lacking.len()))
}

fn to_csv(
    workbook: &mut Workbook<'_>,
    name: &str,
    options: &TableOptions<'_>,
) -> Result<Sheet, Cause> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let (mut sheet, mut text) = (Sheet::default(), Vec::new());
    // For each row: where its text ends, and the commas in it. A row is padded once all are known.
    let (mut rows, mut widest, mut previous) = (Vec::<(usize, usize)>::new(), 0, None);
    while let Some(cell) = cells.next_cell().map_err(unreadable)? {
        let (row, column) = cell.get_position();
        if *cell.get_value() == DataRef::Empty {
            continue;
        }
        if previous.replace((row, column)) >= Some((row, column)) {
            return Err(unreadable("its cells are out of order"));
        }
        let (row, column) = (row as usize, column as usize);
        if column >= MAX_COLUMNS {
            return Err(Cause::TooLarge { what: "columns", limit: MAX_COLUMNS });
        }
        widest = widest.max(column);
        require_small(
            text.len()
                .saturating_add((row + 1).saturating_mul(widest + size_of::<(usize, usize)>())),
        )?;
        rows.resize(row + 1, (text.len(), 0));
        text.resize(text.len() + column - rows[row].1, b',');
        write_cell(cell.get_value(), options.decimal, &mut text)?;
        sheet.has_fractions |= matches!(cell.get_value(), DataRef::Float(x) if x.fract() != 0.0);
        rows[row] = (text.len(), column);
    }
    let mut start = 0;
    for (end, commas) in rows {
        sheet.csv.extend(&text[std::mem::replace(&mut start, end)..end]);
        sheet.csv.extend(std::iter::repeat_n(b',', widest - commas).chain([b'\n']));
    }
    Ok(sheet)
}

fn text_of<'a>(value: &'a DataRef<'_>) -> Option<&'a str> {
    match value {
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            Some(text)
        }
        DataRef::SharedString(text) => Some(text),
        _ => None,
    }
}

fn write_cell(
    value: &DataRef<'_>,
    decimal: Option<Decimal>,
    csv: &mut Vec<u8>,
) -> std::io::Result<()> {
    match value {
        DataRef::Int(whole) => write!(csv, "{whole}"),
        // If the caller says that the decimal mark is a comma, numeric cells must be written with one too.
        DataRef::Float(number) if decimal == Some(Decimal::Comma) => {
            write!(csv, "\"{}\"", format!("{number:?}").replace('.', ","))
        }
        DataRef::Float(number) => {
            crate::csv_output::write_number(*number, csv);
            Ok(())
        }
        DataRef::Bool(flag) => write!(csv, "{flag}"),
        DataRef::Error(error) => write!(csv, "{error}"),
        // A date is stored as a count of days, which is not a measurement, so it becomes text as in a CSV.
        DataRef::DateTime(date) if (0.0..3e6).contains(&date.as_f64()) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            write!(csv, "{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
        }
        other => match text_of(other).unwrap_or_default().replace(['\r', '\n', '\0'], " ") {
            text if text.contains([',', '"']) => write!(csv, "\"{}\"", text.replace('"', "\"\"")),
            text => write!(csv, "{text}"),
        },
    }
}

fn require_small(bytes: usize) -> Result<(), Cause> {
    if bytes > MAX_WORKBOOK_BYTES {
        return Err(Cause::TooLarge {
            what: "bytes in an unpacked workbook",
            limit: MAX_WORKBOOK_BYTES,
        });
    }
    Ok(())
}

fn unreadable(reason: impl Display) -> Cause {
    Cause::Malformed(format!("this is no .xlsx workbook that can be read: {reason}"))
}
