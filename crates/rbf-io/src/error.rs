use std::fmt;

/// Why a file could not be read or written: the file, the place and the cause.
#[derive(Debug)]
pub struct Error {
    /// The file's name, as it was given.
    pub file: String,
    /// The line, counted from 1, if the cause has one.
    pub line: Option<usize>,
    /// What is wrong.
    pub cause: Cause,
    /// The table's header, if the cause concerns a column.
    pub header: Option<Box<Header>>,
}

/// What was taken as a table's header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// Its line, counted from 1. `None` if no header was found.
    pub line: Option<usize>,
    /// The name of each column.
    pub names: Vec<String>,
}

/// An option of [`crate::TableOptions`] that may cure an error.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Say which line is the header.
    HeaderLine,
    /// Name the encoding.
    Encoding,
    /// Name the sheet.
    Sheet,
    /// Say which decimal mark the numbers have.
    Decimal,
    /// Say that this text stands for a missing value.
    Missing(String),
}

/// What is wrong with a file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// A model's or an option's value is not valid.
    #[error(transparent)]
    Invalid(#[from] rbf_core::Error),
    /// The content is not of the form that it must have.
    #[error("{0}")]
    Malformed(String),
    /// The content can be read in two ways.
    #[error("{0}")]
    Ambiguous(String),
    /// The content is ambiguous, and the option that the remedy names can settle it.
    #[error("{0}")]
    Undecided(String, Remedy),
    /// One of the [`crate::limits`] is exceeded.
    #[error("more than {limit} {what}, which is the limit")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The most that is allowed.
        limit: usize,
    },
    /// A cell holds no finite number.
    #[error("column {column:?} holds {text:?}, which is not a finite number")]
    NotANumber {
        /// The column's name.
        column: String,
        /// The start of the cell.
        text: String,
    },
    /// A column or a key does not exist.
    #[error("there is no {kind} {name:?}; {hint}")]
    Unknown {
        /// "column" or "key".
        kind: &'static str,
        /// The name that was asked for.
        name: String,
        /// The nearest known name, or a remark that there are none.
        hint: String,
    },
    /// A later release wrote the model.
    #[error("the model has format version {0}, but this release reads up to {max}; upgrade rbf", max = crate::FORMAT_VERSION)]
    NewerFormat(u32),
}

impl Cause {
    /// The error that `name` is not among `known`, with the nearest that is.
    pub fn unknown<'a>(
        kind: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let hint = match nearest_name(name, known) {
            Some(nearest) => format!("the nearest is {nearest:?}"),
            None => "there are none".into(),
        };
        Self::Unknown { kind, name: name.into(), hint }
    }

    /// This cause, in `file`.
    pub fn in_file(self, file: impl fmt::Display) -> Error {
        Error { file: file.to_string(), line: None, cause: self, header: None }
    }

    /// This cause, on a line of `file`.
    pub fn at_line(self, file: impl fmt::Display, line: usize) -> Error {
        Error { line: Some(line), ..self.in_file(file) }
    }
}

impl Error {
    /// The options that may cure it, the likeliest first.
    pub fn remedies(&self) -> Vec<Remedy> {
        match (&self.cause, &self.header) {
            (Cause::Undecided(_, remedy), _) => vec![remedy.clone()],
            (Cause::NotANumber { text, .. }, _) => vec![Remedy::Missing(text.clone())],
            (_, Some(header)) if header.names.iter().all(|name| name.is_ascii()) => {
                vec![Remedy::HeaderLine]
            }
            (_, Some(_)) => vec![Remedy::HeaderLine, Remedy::Encoding],
            (_, None) => Vec::new(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.cause)?,
            None => write!(f, "{}: {}", self.file, self.cause)?,
        }
        self.header.iter().try_for_each(|header| write!(f, "\n  {header}"))
    }
}

impl fmt::Display for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = quoted(&self.names);
        match self.line {
            Some(line) => write!(f, "line {line} is taken as the header; its columns are {names}"),
            None => write!(f, "the table has no header, so its columns are {names}"),
        }
    }
}

impl std::error::Error for Error {}

/// The one of `known` that is most like `name`.
fn nearest_name<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Names are cut short, because the edit distance takes time quadratic in their length.
    let short = |name: &str| name.chars().take(80).collect::<String>().to_lowercase();
    let name = short(name);
    let likeness =
        |other: &'a str| (strsim::normalized_damerau_levenshtein(&name, &short(other)), other);
    known
        .into_iter()
        .map(likeness)
        .reduce(|best, next| if next.0 > best.0 { next } else { best })
        .map(|best| best.1)
}

/// Names in quotes, and only the count of those past the first thirty.
pub(crate) fn quoted(names: &[String]) -> String {
    let quoted = |name: &String| format!("{:?}", name.chars().take(80).collect::<String>());
    listed(names.iter().map(quoted), 30)
}

/// The first items with commas between them, and then the count of the others.
pub fn listed(items: impl IntoIterator<Item = String>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown = items.by_ref().take(most).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
