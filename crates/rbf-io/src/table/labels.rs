//! Columns in which it only matters which cells are equal: categories, classes and groups.

use super::number::Cell;
use crate::csv_output::unguarded;
use crate::limits::MAX_COLUMNS;
use std::collections::HashMap;

/// The number that a text reads as in such a column, or NaN if it is missing.
///
/// A number in its shortest form reads as itself, as does `02` or `2.0`. Any other text, such as the
/// version `1.10`, reads as a checksum that ignores its case and padding.
pub fn label_of(text: &str) -> f64 {
    let text = unguarded(text.trim());
    match Cell::survey(text.as_bytes(), &[]) {
        Cell::Number(number) if is_shortest(text, number) => number + 0.0,
        // `none` is a common level of a category, so here it does not mean a missing value.
        Cell::Missing if !text.eq_ignore_ascii_case("none") => f64::NAN,
        _ => {
            // FNV-1a, cut to the 53 bits that an f64 holds exactly.
            let step = |hash: u64, c: char| (hash ^ u64::from(c)).wrapping_mul(0x100_0000_01b3);
            let hash = text.chars().flat_map(char::to_lowercase).fold(0xcbf2_9ce4_8422_2325, step);
            ((hash ^ hash >> 32) & ((1 << 53) - 1)) as f64
        }
    }
}

fn is_shortest(text: &str, number: f64) -> bool {
    let digits = |text: &str| text.trim_start_matches(['-', '+', '0']).replace(',', ".");
    let text = digits(text);
    // A whole number of over 15 digits, such as an ID, may lose its last digits in f64, so it is
    // hashed as text.
    number.abs() < 1e15 && text.strip_suffix(".0").unwrap_or(&text) == digits(&number.to_string())
}

/// How each [label](label_of) of a column was first spelled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spellings(HashMap<u64, String>);

impl Spellings {
    /// Takes in a cell, and returns its label.
    pub fn add(&mut self, text: &str) -> f64 {
        let label = label_of(text);
        if !label.is_nan() && self.are_complete() {
            self.0.entry(label.to_bits()).or_insert_with(|| unguarded(text.trim()).into());
        }
        label
    }

    /// Whether every label's spelling is recorded. Recording stops once there are more than [`MAX_COLUMNS`].
    pub fn are_complete(&self) -> bool {
        self.0.len() <= MAX_COLUMNS
    }

    /// The text of a label. One that was never added is taken for a number.
    pub fn of(&self, label: f64) -> String {
        self.0.get(&label.to_bits()).cloned().unwrap_or_else(|| label.to_string())
    }

    pub(super) fn merge(&mut self, later: &Self) {
        if self.are_complete() {
            later
                .0
                .iter()
                .for_each(|(&label, text)| _ = self.0.entry(label).or_insert_with(|| text.clone()));
        }
    }
}
