//! Splitting text into records and fields.

use memchr::{memchr, memchr2_iter, memrchr2};

/// What stands between two fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Byte(u8),
    /// A run of spaces or tabs.
    Blanks,
    /// A tab, or a run of two or more blanks, so that a name or a date may hold a single space.
    WideBlanks,
}

impl Separator {
    pub fn is_blanks(self) -> bool {
        !matches!(self, Self::Byte(_))
    }
}

/// A cell's text, without its padding and its quotes.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub text: &'a [u8],
    pub quoted: bool,
}

impl Field<'_> {
    pub fn is_blank(&self) -> bool {
        // 0x1a ends a file that DOS tools wrote.
        matches!(self.text, [] | [0x1a])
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

    /// The fields of a text's first record, or none if it has an unclosed quote.
    pub fn split(text: &'a [u8], separator: Separator) -> Vec<Field<'a>> {
        let mut fields = Vec::new();
        let closed = Self::new(text, separator).record(&mut fields, crate::limits::MAX_COLUMNS + 1);
        closed.map_or(Vec::new(), |()| fields)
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
        if self.separator.is_blanks() {
            self.skip_padding();
        }
        match self.rest {
            [] => return false,
            // Python's `csv` module can end its lines with `\r\r\n` on Windows.
            [b'\r', b'\r', b'\n', rest @ ..]
            | [b'\r', b'\n', rest @ ..]
            | [b'\r' | b'\n', rest @ ..] => self.rest = rest,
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

pub fn count_lines(text: &[u8]) -> usize {
    let ends_line =
        |&at: &usize| !matches!(text[at..], [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..]);
    memchr2_iter(b'\n', b'\r', text).filter(ends_line).count()
}

/// The length of the whole records at the start of `text`, which may end in the middle of one.
pub fn whole_records(text: &[u8], separator: Separator) -> usize {
    // A last `\r` or two may be the start of a line end.
    let text = text.strip_suffix(b"\r\r").or(text.strip_suffix(b"\r")).unwrap_or(text);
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
        // Only a quote at the start of a field opens a quoted cell. Elsewhere it is text, such as an inch mark.
        if padding == before.len() || !gap.is_empty() && Cursor::new(&[], separator).ends_field(gap)
        {
            let Some(len) = closing_quote(&text[at..]) else { return whole };
            at += len + 1;
        }
    }
}

/// The names in a list such as `t,"T (K), inlet"`, which is quoted as a CSV header is.
pub fn split_list(list: &str) -> Vec<String> {
    let fields = Cursor::split(list.as_bytes(), Separator::Byte(b','));
    if fields.is_empty() { vec![list.into()] } else { fields.iter().map(|f| f.to_text()).collect() }
}

/// Where the last line of `text` starts, and that line without its end.
pub fn last_line(text: &[u8]) -> (usize, &[u8]) {
    let ends = [&b"\r\r\n"[..], b"\r\n", b"\n", b"\r"];
    let text = ends.into_iter().find_map(|end| text.strip_suffix(end)).unwrap_or(text);
    let start = memchr::memrchr2(b'\n', b'\r', text).map_or(0, |end| end + 1);
    (start, &text[start..])
}
