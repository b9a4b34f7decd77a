use crate::Cause;

/// A spreadsheet evaluates a cell as a formula if it starts with one of these.
const FORMULA_STARTS: [char; 6] = ['=', '+', '-', '@', '\t', '\r'];

/// Appends a CSV header. A name that a spreadsheet would run as a formula gets an apostrophe in
/// front, which the table reader takes off again.
pub fn write_header(names: &[impl AsRef<str>], text: &mut Vec<u8>) -> Result<(), Cause> {
    let inert = |name: &str| {
        let runs = name.trim_start_matches(' ').starts_with(FORMULA_STARTS);
        if runs { format!("'{name}") } else { name.into() }
    };
    // Some spreadsheets also split at `;` and tabs, so a formula could start inside an unquoted name.
    let splits = names.iter().any(|name| name.as_ref().contains([';', '\t']));
    let quoting = if splits { csv::QuoteStyle::Always } else { csv::QuoteStyle::Necessary };
    let mut writer = csv::WriterBuilder::new().quote_style(quoting).from_writer(text);
    writer
        .write_record(names.iter().map(|name| inert(name.as_ref())))
        .map_err(std::io::Error::from)?;
    Ok(writer.flush()?)
}

/// A text as one CSV cell, guarded against running as a formula as a header's names are. A number
/// is left as it is.
pub fn text_cell(text: &str) -> Result<Vec<u8>, Cause> {
    if text.parse::<f64>().is_ok_and(f64::is_finite) {
        return Ok(text.into());
    }
    let mut cell = Vec::new();
    write_header(&[text], &mut cell)?;
    cell.pop();
    Ok(cell)
}

/// A name without the apostrophe that [`write_header`] puts before a formula.
pub(crate) fn unguarded(name: &str) -> &str {
    name.strip_prefix('\'')
        .filter(|rest| rest.trim_start_matches(' ').starts_with(FORMULA_STARTS))
        .unwrap_or(name)
}

/// Appends rows of `width` numbers, in the fewest digits that read back the same.
/// NaN is an empty cell.
pub fn write_rows(values: &[f64], width: usize, text: &mut Vec<u8>) {
    for row in values.chunks(width.max(1)) {
        for (column, &value) in row.iter().enumerate() {
            if column > 0 {
                text.push(b',');
            }
            if !value.is_nan() {
                write_number(value, text);
            } else if width == 1 {
                // Readers skip an empty line, which would move every later row.
                text.extend_from_slice(b"\"\"");
            }
        }
        text.push(b'\n');
    }
}

#[inline]
pub(crate) fn write_number(value: f64, text: &mut Vec<u8>) {
    let mut digits = zmij::Buffer::new();
    let number = digits.format(value);
    text.extend_from_slice(number.strip_suffix(".0").unwrap_or(number).as_bytes());
}
