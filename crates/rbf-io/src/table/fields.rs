//! Splitting text into records and fields.

use memchr::{memchr, memchr2_iter, memrchr2};

/// What stands between two fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// A run of spaces or tabs.
    Blanks,
    /// A run of two or more, so that a name or a date may hold a single space.
    WideBlanks,
}

/// A cell's text, without its padding and its quotes.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub text: &'a [u8],
    pub quoted: bool,
}

impl Field<'_> {
    pub fn is_blank(&self) -> bool {
        self.text.is_empty()
    }

    pub fn to_text(self) -> String {
        let text = String::from_utf8_lossy(self.text);
        if self.quoted { text.replace("\"\"", "\"") } else { text.trim().into() }
    }
}

/// A quote that opens a field and does not close it.
#[derive(Debug)]
pub struct UnclosedQuote;

/// A place in a text.
#[derive(Clone, Debug)]
pub struct Cursor<'a> {
    pub rest: &'a [u8],
    pub separator: Separator,
    /// How many line ends it has passed.
    pub lines: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8], separator: Separator) -> Self {
        Self { rest: text, separator, lines: 0 }
    }

    /// Reads a record into `fields`.
    pub fn record(
        &mut self,
        fields: &mut Vec<Field<'a>>,
        most: usize,
    ) -> Result<(), UnclosedQuote> {
        fields.clear();
        loop {
            let field = self.field()?;
            if fields.len() < most {
                fields.push(field);
            }
            if !self.next_field() {
                return Ok(());
            }
        }
    }

    /// Reads up to the next separator or line end.
    #[inline]
    pub fn field(&mut self) -> Result<Field<'a>, UnclosedQuote> {
        self.skip_padding();
        let start = self.rest;
        if let Some(inside) = start.strip_prefix(b"\"") {
            let len = closing_quote(inside).ok_or(UnclosedQuote)?;
            let lines = count_lines(&inside[..len]);
            self.rest = &inside[len + 1..];
            if self.bare().is_empty() {
                self.lines += lines;
                return Ok(Field { text: inside[..len].trim_ascii(), quoted: true });
            }
            if lines > 0 {
                return Err(UnclosedQuote);
            }
            return Ok(Field {
                text: start[..start.len() - self.rest.len()].trim_ascii(),
                quoted: false,
            });
        }
        Ok(Field { text: self.bare(), quoted: false })
    }

    /// Passes the separator and returns true, or passes the line end and returns false.
    #[inline]
    pub fn next_field(&mut self) -> bool {
        if !matches!(self.separator, Separator::Byte(_)) {
            self.skip_padding();
        }
        match self.rest {
            [] => return false,
            [b'\r', b'\n', rest @ ..] | [b'\r' | b'\n', rest @ ..] => self.rest = rest,
            [_, rest @ ..] => {
                if let Separator::Byte(_) = self.separator {
                    self.rest = rest;
                }
                return true;
            }
        }
        self.lines += 1;
        false
    }

    #[inline]
    pub fn skip_padding(&mut self) {
        while let [byte @ (b' ' | b'\t'), rest @ ..] = self.rest
            && self.separator != Separator::Byte(*byte)
        {
            self.rest = rest;
        }
    }

    /// Whether a field that has reached `rest` ends there.
    #[inline]
    pub fn ends_field(&self, rest: &[u8]) -> bool {
        match (self.separator, rest) {
            (_, [] | [b'\n' | b'\r', ..]) => true,
            (Separator::Byte(separator), [byte, ..]) => separator == *byte,
            (Separator::Blanks, [byte, ..]) => matches!(byte, b' ' | b'\t'),
            (Separator::WideBlanks, rest) => matches!(rest, [b'\t', ..] | [b' ', b' ' | b'\t', ..]),
        }
    }

    #[inline]
    fn bare(&mut self) -> &'a [u8] {
        let len = (0..self.rest.len()).find(|&at| self.ends_field(&self.rest[at..]));
        let (text, rest) = self.rest.split_at(len.unwrap_or(self.rest.len()));
        self.rest = rest;
        text.trim_ascii()
    }
}

/// Where the quote is that closes a field, given the text after the one that opened it.
fn closing_quote(inside: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += memchr(b'"', &inside[at..])?;
        if inside.get(at + 1) != Some(&b'"') {
            return Some(at);
        }
        at += 2;
    }
}

fn count_lines(text: &[u8]) -> usize {
    memchr2_iter(b'\n', b'\r', text).filter(|&at| !text[at..].starts_with(b"\r\n")).count()
}

/// The length of the whole records at the start of `text`, which may end in the middle of one.
pub fn whole_records(text: &[u8], separator: Separator) -> usize {
    // A last `\r` may be the first half of a line end.
    let text = text.strip_suffix(b"\r").unwrap_or(text);
    let (mut whole, mut at) = (0, 0);
    loop {
        let quote = memchr(b'"', &text[at..]).map(|offset| at + offset);
        if let Some(end) = memrchr2(b'\n', b'\r', &text[at..quote.unwrap_or(text.len())]) {
            whole = at + end + 1;
        }
        let Some(quote) = quote else { return whole };
        let before = &text[whole..quote];
        let padding = before
            .iter()
            .rev()
            .take_while(|&&byte| matches!(byte, b' ' | b'\t') && separator != Separator::Byte(byte))
            .count();
        let gap = &before[(before.len() - padding)
            .saturating_sub(usize::from(matches!(separator, Separator::Byte(_))))..];
        at = quote + 1;
        // Elsewhere in a field a quote is an inch mark.
        if padding == before.len() || !gap.is_empty() && Cursor::new(&[], separator).ends_field(gap)
        {
            let Some(len) = closing_quote(&text[at..]) else { return whole };
            at += len + 1;
        }
    }
}
