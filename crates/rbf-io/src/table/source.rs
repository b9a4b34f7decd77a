//! From a file's bytes to the text of its table: unpacked, and in UTF-8.

use super::fields::Separator;
use super::separator::SEPARATORS;
use super::{Decimal, Note, TableOptions, workbook};
use crate::limits::MAX_WORKBOOK_BYTES;
use crate::text::{decoded, encoding_of, require_within};
use crate::{Cause, Remedy};
use encoding_rs::{Encoding, UTF_8};
use std::io::{Cursor, Read};

/// The number of leading bytes that the encoding is detected from.
const HEAD_BYTES: usize = 1 << 20;

pub struct Source<'a> {
    pub text: Box<dyn Read + Send + 'a>,
    /// The separators that the text may have, and its decimal mark if that is known.
    pub separators: &'static [Separator],
    pub decimal: Option<Decimal>,
    pub note: Option<Note>,
}

impl<'a> Source<'a> {
    pub fn open(bytes: impl Read + Send + 'a, options: &TableOptions<'_>) -> Result<Self, Cause> {
        let (mut bytes, mut head): (Box<dyn Read + Send>, _) = (Box::new(bytes), Vec::new());
        fill(&mut bytes, &mut head, HEAD_BYTES)?;
        if head.starts_with(b"\x1f\x8b") {
            let packed = Cursor::new(std::mem::take(&mut head)).chain(bytes);
            bytes = Box::new(flate2::read::MultiGzDecoder::new(packed));
            fill(&mut bytes, &mut head, HEAD_BYTES)?;
        }
        if head.starts_with(b"PK\x03\x04") {
            fill(&mut bytes, &mut head, MAX_WORKBOOK_BYTES + 1)?;
            require_within(head.len(), MAX_WORKBOOK_BYTES)?;
            let sheet = workbook::read(&head, options)?;
            return Ok(Self {
                text: Box::new(Cursor::new(sheet.csv)),
                separators: &SEPARATORS[..1],
                decimal: options.decimal.or(sheet.has_fractions.then_some(Decimal::Point)),
                note: sheet.chosen.map(Note::Sheet),
            });
        }
        if head.starts_with(b"\xd0\xcf\x11\xe0") {
            let reason =
                "this is an .xls workbook, or one with a password; save it as plain .xlsx or CSV";
            return Err(Cause::Malformed(reason.into()));
        }
        let encoding = options.encoding.map_or_else(|| Ok(encoding_of(&head)), named_encoding)?;
        let is_guess =
            options.encoding.is_none() && encoding != UTF_8 && Encoding::for_bom(&head).is_none();
        Ok(Self {
            text: Box::new(decoded(Cursor::new(head).chain(bytes), encoding)),
            separators: &SEPARATORS,
            decimal: options.decimal,
            note: is_guess.then(|| Note::Encoding(encoding.name())),
        })
    }
}

fn named_encoding(name: &str) -> Result<&'static Encoding, Cause> {
    // Also accept Python's spellings, such as `latin-1` and `utf_8`.
    let spellings = [name.into(), name.replace('_', "-"), name.replace(['-', '_'], "")];
    spellings.iter().find_map(|label: &String| Encoding::for_label_no_replacement(label.as_bytes())).ok_or_else(|| {
        let reason = format!("there is no encoding {name:?}; some are utf-8, utf-16le, windows-1252 and shift_jis");
        Cause::Undecided(reason, Remedy::Encoding)
    })
}

/// Reads until `buffer` is `len` long, and says whether the source ended first.
pub fn fill(source: &mut impl Read, buffer: &mut Vec<u8>, len: usize) -> Result<bool, Cause> {
    let missing = len.saturating_sub(buffer.len());
    Ok(source.take(missing as u64).read_to_end(buffer)? < missing)
}
