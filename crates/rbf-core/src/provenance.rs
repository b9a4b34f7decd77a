use alloc::{string::String, vec::Vec};

/// How a fitted model came about.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Provenance {
    /// The version of rbf that fitted it.
    pub version: String,
    /// The options, as JSON.
    pub options: String,
    /// The training table, and then the dev table if one was given.
    pub tables: Vec<TableRecord>,
    /// How its error was measured, if any rows were held out.
    pub validation: Option<ValidationRecord>,
}

/// The error that a fit printed, and how it was measured.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct ValidationRecord {
    /// How rows were held out, in words.
    pub plan: String,
    /// Each target's held-out RMSE, or the log loss of classes, with its standard error.
    pub errors: Vec<[f64; 2]>,
    /// How many rows were left out of the fit as suspected outliers.
    pub suspects: u64,
}

/// Enough about a table to recognize it later.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct TableRecord {
    /// Its name, without a folder.
    pub name: String,
    /// The number of its rows, including those with missing values.
    pub rows: u64,
    /// The size of its file. For a table in memory, the size of the columns that were read, as
    /// little-endian f64.
    pub bytes: u64,
    /// The CRC-32 of those bytes, as zlib computes it.
    pub crc32: u32,
}
