//! What a cell holds.

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    Text,
}

/// How pandas, R, databases, loggers and Excel in several languages say that there is no value.
const MISSING: [&str; 26] = [
    "", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "+nan", "null", "none", "missing", "\\n", "?",
    "-", "--", "---", ".", "#n/a", "#na", "#nv", "#div/0!", "#value!", "#num!", "#null!", "#ref!",
    "-1.#ind",
];

impl Cell {
    pub fn parse(text: &[u8], decimal: Decimal) -> Self {
        let plain = fast_float2::parse(text).ok().filter(|_| decimal == Decimal::Point);
        match plain.or_else(|| parse_formatted(text, decimal)) {
            Some(number) if f64::is_finite(number) => Self::Number(number),
            _ if MISSING.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text)) => {
                Self::Missing
            }
            _ => Self::Text,
        }
    }

    /// What the cell holds under either decimal mark.
    pub fn parse_either(text: &[u8]) -> Self {
        match Self::parse(text, Decimal::Point) {
            Self::Text => Self::parse(text, Decimal::Comma),
            cell => cell,
        }
    }
}

/// Reads a number with the given decimal mark, thousands in groups of three, a typographic minus
/// or a Fortran exponent.
fn parse_formatted(text: &[u8], decimal: Decimal) -> Option<f64> {
    let (mark, other) = if decimal == Decimal::Point { (b'.', b',') } else { (b',', b'.') };
    let (mut plain, mut len) = ([0; 64], 0);
    // Digits since the start or the last group mark, while in the whole part.
    let (mut run, mut grouped) = (Some(0), false);
    let mut rest = text.strip_prefix("\u{a0}".as_bytes()).unwrap_or(text);
    rest = rest.strip_suffix("\u{a0}".as_bytes()).unwrap_or(rest);
    while !rest.is_empty() {
        let byte;
        (byte, rest) = match rest {
            [0xe2, 0x88, 0x92, rest @ ..] => (b'-', rest),
            [0xc2, 0xa0, rest @ ..]
            | [0xe2, 0x80, 0xaf | 0x89 | 0x99, rest @ ..]
            | [b' ' | b'\'' | 0xa0, rest @ ..] => (other, rest),
            [b'd' | b'D', b'+' | b'-', ..] => (b'e', &rest[1..]),
            _ => (rest[0], &rest[1..]),
        };
        if byte == other {
            let digits = run?;
            let leads = (1..=3).contains(&digits) && plain[len - digits] != b'0';
            (if grouped { digits == 3 } else { leads }).then_some(())?;
            (run, grouped) = (Some(0), true);
            continue;
        }
        if byte.is_ascii_digit() {
            run = run.map(|digits| digits + 1);
        } else if len > 0 || byte == mark {
            (!grouped || run.is_none_or(|digits| digits == 3)).then_some(())?;
            run = None;
        }
        *plain.get_mut(len)? = if byte == mark { b'.' } else { byte };
        len += 1;
    }
    (!grouped || run.is_none_or(|digits| digits == 3)).then_some(())?;
    fast_float2::parse(&plain[..len]).ok()
}
