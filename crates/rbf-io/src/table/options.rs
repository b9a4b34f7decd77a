use super::number::Decimal;

/// What the caller knows about a table. Whatever is `None` is detected from the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct TableOptions<'a> {
    /// The decimal mark. Without it, a table whose numbers could be read with either mark is refused.
    pub decimal: Option<Decimal>,
    /// Names of columns that the caller will look for. They help to find the header, and the sheet.
    pub expected: &'a [&'a str],
    /// The header's line, counted from 1, or 0 if there is no header. The table then ends where
    /// another one starts.
    pub header_line: Option<usize>,
    /// The encoding of text, by a name that browsers know, such as `windows-1252`.
    pub encoding: Option<&'a str>,
    /// The sheet of a workbook.
    pub sheet: Option<&'a str>,
    /// Further words or numbers that stand for a missing value, in any letter case.
    pub missing: &'a [&'a str],
}
