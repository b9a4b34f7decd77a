//! Telling a decimal comma from a thousands comma.

use super::fields::{Cursor, Separator};
use super::layout::Layout;
use super::number::{Cell, Decimal};
use crate::{Cause, Remedy};

/// The search stops after this many cells that are numbers under only one of the two decimal marks.
const ENOUGH: usize = 200;

/// The decimal mark that these records show, if any number in them has one.
/// The error comes with its line, counted from 0.
pub fn infer(text: &[u8], layout: &Layout) -> Result<Option<Decimal>, (usize, Cause)> {
    let separator = layout.separator;
    // In a comma-separated file, a number can hold a comma only inside quotes, so look for a quote instead.
    let comma = if separator == Separator::Byte(b',') { b'"' } else { b',' };
    if memchr::memchr2(b'.', comma, text).is_none() {
        return Ok(None);
    }
    let (mut cursor, mut fields) = (Cursor::new(text, separator), Vec::new());
    let (mut points, mut commas) = (0, 0);
    // The first ambiguous cell with a comma, such as 1,234, and the first with a point, such as 1.234.
    let (mut open_comma, mut open_point) = (None, None);
    // Per column: whether it holds a number below 1000 with no fraction, and whether it holds a
    // cell like 1.234.
    let mut columns = vec![[false; 2]; layout.columns.len()];
    while !cursor.rest.is_empty() && points + commas < ENOUGH {
        let line = cursor.lines;
        if cursor.record(&mut fields, crate::limits::MAX_COLUMNS).is_err() {
            break;
        }
        for ((field, column), [whole, dotted]) in
            fields.iter().zip(&layout.columns).zip(&mut columns)
        {
            let number = column.notation.number_in(field.text);
            match (Cell::parse(&number, Decimal::Point), Cell::parse(&number, Decimal::Comma)) {
                (Cell::Number(a), Cell::Number(b)) if a == b => {
                    *whole |= a != 0.0 && a.abs() < 1000.0
                }
                (Cell::Number(_), Cell::Number(_)) if field.text.contains(&b',') => {
                    open_comma = open_comma.or(Some((line, *field)))
                }
                (Cell::Number(_), Cell::Number(_)) => {
                    *dotted = true;
                    open_point = open_point.or(Some((line, *field)));
                }
                (Cell::Number(_), _) => points += 1,
                (_, Cell::Number(_)) => commas += 1,
                _ => {}
            }
        }
    }
    if points + commas > 0 {
        return Ok(Some(if commas > points { Decimal::Comma } else { Decimal::Point }));
    }
    // 870 beside 1.234, between semicolons, is how a German spreadsheet groups thousands.
    let continental = separator == Separator::Byte(b';') && columns.contains(&[true; 2]);
    match open_comma.or(open_point.filter(|_| continental)) {
        None => Ok(open_point.map(|_| Decimal::Point)),
        Some((line, field)) => {
            let text = field.to_text();
            let (fraction, whole) = (text.replace(',', "."), text.replace([',', '.'], ""));
            let reason = format!(
                "{text:?} is ambiguous: it is {fraction} if that is a decimal mark, or {whole} if it groups thousands"
            );
            Err((line, Cause::Undecided(reason, Remedy::Decimal)))
        }
    }
}
