//! What a cell holds.

/// The mark between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

impl std::str::FromStr for Decimal {
    type Err = rbf_core::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::Err::choose("decimal", text, &[("point", Self::Point), ("comma", Self::Comma)])
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    Text,
}

/// How pandas, R, databases, loggers and Excel in several languages say that there is no value.
const MISSING: [&str; 28] = [
    "",
    "na",
    "n/a",
    "n.a.",
    "<na>",
    "nan",
    "-nan",
    "+nan",
    "null",
    "none",
    "missing",
    "\\n",
    "?",
    "-",
    "--",
    "---",
    ".",
    "#n/a",
    "#n/a n/a",
    "#na",
    "#nv",
    "#n/b",
    "#n/d",
    "#getting_data",
    "-1.#ind",
    "1.#ind",
    "-1.#qnan",
    "1.#qnan",
];

impl Cell {
    pub fn parse(text: &[u8], decimal: Decimal) -> Self {
        match parse_number(text, decimal) {
            Some(number) => Self::Number(number),
            None if is_missing(text) => Self::Missing,
            None => Self::Text,
        }
    }

    /// What the cell holds under either decimal mark, if the words in `missing` mean no value.
    pub fn survey(text: &[u8], missing: &[&str]) -> Self {
        match Self::parse(text, Decimal::Point) {
            _ if is_among(text, missing) => Self::Missing,
            Self::Text => Self::parse(text, Decimal::Comma),
            cell => cell,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number(_))
    }
}

pub fn is_among(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| word.as_bytes().eq_ignore_ascii_case(text))
}

fn is_missing(text: &[u8]) -> bool {
    // A spreadsheet's errors have one form in every language: #DIV/0!, #NAME?, #WERT!, #¡REF!
    let is_error = matches!(text, [b'#', name @ .., b'!' | b'?']
        if name.len() > 2 && !name[0].is_ascii_digit()
            && !name.iter().any(|byte| byte.is_ascii_lowercase() || *byte == b' '));
    is_error || is_among(text, &MISSING)
}

/// A finite number. A negative one may also be written as in accounting: `(5)` or `5-`.
pub fn parse_number(text: &[u8], decimal: Decimal) -> Option<f64> {
    let plain = fast_float2::parse(text).ok().filter(|_| decimal == Decimal::Point);
    let number = plain.or_else(|| match text {
        [b'(', inner @ .., b')'] | [inner @ .., b'-'] if inner.first()?.is_ascii_digit() => {
            parse_formatted(inner, decimal).map(|size| -size)
        }
        _ => parse_formatted(text, decimal),
    });
    number.filter(|number| number.is_finite())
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
            | [b' ' | b'\'', rest @ ..] => (other, rest),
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
