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
    /// One of the [`crate::limits`] is passed.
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
        /// The nearest name, or what there is.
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
        let hint = match crate::names::nearest_name(name, known) {
            Some(nearest) => format!("the nearest is {nearest:?}"),
            None => "there are none".into(),
        };
        Self::Unknown { kind, name: name.into(), hint }
    }

    /// This cause, in `file`.
    pub fn in_file(self, file: impl fmt::Display) -> Error {
        Error { file: file.to_string(), line: None, cause: self }
    }

    /// This cause, on a line of `file`.
    pub fn at_line(self, file: impl fmt::Display, line: usize) -> Error {
        Error { line: Some(line), ..self.in_file(file) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}, line {line}: {}", self.file, self.cause),
            None => write!(f, "{}: {}", self.file, self.cause),
        }
    }
}

impl std::error::Error for Error {}
