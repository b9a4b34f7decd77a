use std::fmt;

/// Something that the reader passed over or had to interpret. Lines are counted from 1.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// The text is in this encoding, which was detected.
    Encoding(&'static str),
    /// This one of a workbook's several sheets is read.
    Sheet(String),
    /// A line below the header holds units.
    Units {
        /// Its line.
        line: usize,
    },
    /// The rows end before these last names of the header.
    ShortRows(Vec<String>),
    /// A column holds flags, which are read as 1 and 0.
    Flags {
        /// Its name.
        column: String,
    },
    /// Each number of a column has a unit. It is dropped, and a percentage is read as a fraction.
    Unit {
        /// Its name.
        column: String,
        /// The unit.
        unit: String,
    },
    /// Lines among the rows are comments, or the header again.
    Comments {
        /// How many.
        count: usize,
        /// The first.
        line: usize,
    },
    /// A last row holds totals or other statistics. It reads as a row with no value.
    Summary {
        /// Its line.
        line: usize,
    },
    /// The number of lines below the last row that hold only separators.
    EmptyRows(usize),
    /// The table ends where another starts.
    OtherTable {
        /// The first line that is not read.
        line: usize,
    },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Encoding(name) => write!(f, "the text is read as {name}"),
            Self::Sheet(name) => write!(f, "the sheet {name:?} is read"),
            Self::Units { line } => write!(f, "line {line} is taken as units, not as a row"),
            Self::ShortRows(names) => {
                write!(
                    f,
                    "the rows have fewer cells than the header, and none for {}",
                    crate::error::quoted(names)
                )
            }
            Self::Flags { column } => write!(f, "the flags of {column:?} are read as 1 and 0"),
            Self::Unit { column, unit } if unit == "%" => {
                write!(f, "the percentages of {column:?} are read as fractions: 50% is 0.5")
            }
            Self::Unit { column, unit } => write!(f, "the numbers of {column:?} are in {unit}"),
            Self::Comments { count, line } => {
                write!(
                    f,
                    "left out {count} comment(s) or repeated header(s) among the rows, the first on line {line}"
                )
            }
            Self::Summary { line } => {
                write!(f, "left out line {line}, which holds totals or other statistics")
            }
            Self::EmptyRows(count) => write!(f, "left out {count} empty row(s) below the table"),
            Self::OtherTable { line } => {
                write!(f, "left out all from line {line} on, where another table starts")
            }
        }
    }
}
