//! Columns whose numbers are not written bare: flags, percentages, and quantities with a unit.

use super::number::{Cell, Decimal, is_among, parse_number};
use std::borrow::Cow;

/// The words for 0, and for 1.
const FLAGS: [&[&str]; 2] = [
    &["false", "no", "off", "falsch", "faux", "falso"],
    &["true", "yes", "on", "wahr", "vrai", "vero", "verdadero"],
];
const CURRENCIES: [char; 4] = ['$', '€', '£', '¥'];

/// How the numbers of one column are written. It is settled for the whole column, so that an `off`
/// or a `5 mA` among bare numbers stays an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notation {
    /// The first rows have no value. Bare numbers are read.
    Unseen,
    /// Bare numbers, or text.
    Plain,
    /// `TRUE` and `FALSE`, or the like, for 1 and 0.
    Flag,
    /// Each number has this unit, currency or percent sign.
    Unit(String),
    /// Measurements that no one rule can read, such as `<0.01`, or `mA` beside `A`.
    Unclear,
}

impl Notation {
    /// The notation of a column with these cells, none of which is missing.
    pub fn of<'a>(cells: impl Iterator<Item = &'a [u8]>) -> Self {
        let (numbers, texts): (Vec<_>, Vec<_>) =
            cells.partition(|text| Cell::survey(text, &[]).is_number());
        if texts.is_empty() {
            return if numbers.is_empty() { Self::Unseen } else { Self::Plain };
        }
        if texts.iter().chain(&numbers).all(|text| flag(text).is_some()) {
            return Self::Flag;
        }
        let units: Vec<&str> = texts.iter().filter_map(|text| Some(quantity(text)?.1)).collect();
        // A majority is enough, so that a stray word is an error and does not turn the column into text.
        let is_most = |count: usize| 2 * count > texts.len();
        let is_bare = |text: &&[u8]| Cell::survey(text, &[]) != Cell::Number(0.0);
        // Codes and classes, such as `2C`, `1 Jan` and `<18`, have no fractions.
        let has_fraction = |text: &&[u8]| {
            text.windows(3).any(|three| matches!(three, [b'0'..=b'9', b'.' | b',', b'0'..=b'9']))
        };
        let is_measured = !numbers.is_empty() || texts.iter().any(has_fraction);
        let is_spaced = texts.iter().any(|text| text.contains(&b' '));
        let are_known = units.iter().all(|unit| is_unit(unit));
        match units.first() {
            Some(&first) if is_most(units.len()) && units.iter().all(|&unit| unit == first) => {
                if numbers.iter().any(is_bare) || !(are_known || is_measured) {
                    Self::Plain
                } else {
                    Self::Unit(first.into())
                }
            }
            _ if is_most(units.len())
                && [are_known, is_measured, is_spaced].iter().filter(|&&sign| sign).count() > 1 =>
            {
                Self::Unclear
            }
            _ if is_measured && is_most(texts.iter().filter(|text| is_qualified(text)).count()) => {
                Self::Unclear
            }
            _ => Self::Plain,
        }
    }

    /// Whether every bare number is read as it stands.
    pub fn is_bare(&self) -> bool {
        !matches!(self, Self::Flag | Self::Unit(_))
    }

    /// What a cell of such a column holds.
    pub fn parse(&self, text: &[u8], decimal: Decimal) -> Cell {
        let bare = Cell::parse(text, decimal);
        let number = match self {
            _ if self.is_bare() || matches!(bare, Cell::Missing | Cell::Number(0.0)) => {
                return bare;
            }
            Self::Unit(unit) => {
                quantity(text).filter(|(_, own)| own == unit).and_then(|(number, _)| {
                    let number = parse_number(number.as_bytes(), decimal)?;
                    // Moving the point in the text gives the same bits as typing 0.0364 for 3.64%.
                    if unit == "%" { format!("{number}e-2").parse().ok() } else { Some(number) }
                })
            }
            _ => flag(text),
        };
        number.map_or(Cell::Text, Cell::Number)
    }

    /// A cell of such a column, without its unit.
    pub fn number_in<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        match self {
            Self::Unit(_) => {
                quantity(text).map_or(text.into(), |(number, _)| number.into_bytes().into())
            }
            _ => text.into(),
        }
    }
}

/// The numbers in a column of these texts, if each is a plain number or missing, or each is a flag such as `yes`.
pub fn numbers_of(texts: &[impl AsRef<str>]) -> Option<Vec<f64>> {
    let cells = || texts.iter().map(|text| text.as_ref().trim().as_bytes());
    let has_flags =
        cells().all(|text| flag(text).is_some() || Cell::survey(text, &[]) == Cell::Missing);
    let notation = if has_flags { Notation::Flag } else { Notation::Plain };
    let number = |text| match notation.parse(text, Decimal::Point) {
        Cell::Number(number) => Some(number),
        Cell::Missing => Some(f64::NAN),
        Cell::Text => None,
    };
    cells().map(number).collect()
}

fn flag(text: &[u8]) -> Option<f64> {
    let is = |value: u8| is_among(text, FLAGS[usize::from(value)]) || text == [b'0' + value];
    [0, 1].into_iter().find(|&value| is(value)).map(f64::from)
}

/// The number and the unit of a cell such as `3.6 l/s`, `12%` or `-$5`.
pub fn quantity(text: &[u8]) -> Option<(String, &str)> {
    // Skip long texts quickly: while a wrong separator is being tried, a cell may be a whole line.
    (text.len() <= 64).then_some(())?;
    let text = std::str::from_utf8(text).ok()?;
    let (number, unit) = if let Some(at) = text.find(CURRENCIES) {
        let unit = &text[at..text.ceil_char_boundary(at + 1)];
        (text.replacen(unit, "", 1).replace(char::is_whitespace, ""), unit)
    } else {
        let starts_unit = |&(at, c): &(usize, char)| {
            let is_exponent = matches!(c, 'e' | 'E')
                && text[at + 1..].starts_with(|c: char| c.is_ascii_digit() || "+-".contains(c));
            (c.is_alphabetic() || "%°‰/".contains(c)) && !is_exponent
        };
        let (number, unit) = text.split_at(text.char_indices().find(starts_unit)?.0);
        // A digit is a power in `m3/h`; any other makes the cell a date, a fraction or a code.
        let is_power = |(at, digit): (usize, &str)| {
            ["2", "3"].contains(&digit)
                && unit[..at].ends_with(|c: char| c.is_alphabetic() || c == '^')
        };
        let plausible = !number.ends_with(['-', '.'])
            && unit.len() <= 12
            && unit.match_indices(|c: char| c.is_ascii_digit()).all(is_power);
        plausible.then(|| (number.trim().to_owned(), unit))?
    };
    Cell::survey(number.as_bytes(), &[]).is_number().then_some((number, unit))
}

/// Whether a text is an instrument's reading, such as `overflow`, `<0.01` or `5 mA`, and so neither
/// a column's name nor a unit.
pub fn is_reading(text: &[u8]) -> bool {
    const FAULTS: [&str; 10] = [
        "inf", "-inf", "+inf", "infinity", "bad", "fault", "fail", "invalid", "overflow", "timeout",
    ];
    is_among(text, &FAULTS)
        || is_qualified(text) && !Cell::survey(text, &[]).is_number()
        || quantity(text).is_some_and(|(_, unit)| !unit.starts_with('/') && is_unit(unit))
}

/// Whether a cell is a number with a limit or a tolerance, such as `<0.01` or `1.2 ± 0.1`.
fn is_qualified(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text);
    let value = text.trim_start_matches(['<', '>', '=', '≤', '≥', '~', '≈']);
    let value = value.split('±').next().and_then(|value| value.split("+/-").next());
    value.is_some_and(|value| Cell::survey(value.trim().as_bytes(), &[]).is_number())
}

/// Whether a text is written as units are.
pub fn is_unit(text: &str) -> bool {
    const UNITS: [&str; 48] = [
        "m", "s", "g", "A", "K", "V", "W", "J", "N", "C", "F", "Hz", "Pa", "Nm", "Wh", "bar",
        "ohm", "l", "L", "h", "min", "sec", "rad", "deg", "degC", "degF", "rpm", "psi", "ppm",
        "dB", "in", "ft", "lb", "mol", "unit", "1", "t", "lbs", "mph", "hp", "atm", "Ah", "VA",
        "cc", "pcs", "hours", "days", "years",
    ];
    let base = text.trim_end_matches(['2', '3']);
    let unprefixed = base.strip_prefix(['n', 'u', 'm', 'c', 'h', 'k', 'M', 'G']).unwrap_or(base);
    text.is_empty()
        || text.starts_with(['[', '(', '-', '°', 'µ', '%'])
        || text.starts_with(CURRENCIES)
        || text.contains(['/', '^', '²', '³']) && !text.contains(' ')
        || UNITS.contains(&base)
        || UNITS.contains(&unprefixed)
}
