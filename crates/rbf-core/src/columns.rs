//! What goes into a network, and what comes out.

use crate::Error;
use alloc::{collections::BTreeSet, string::String, vec::Vec};

/// One input of a network.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Input {
    /// The column's name.
    pub name: String,
    /// What it holds.
    pub kind: InputKind,
    /// Whether the model still predicts when this input is missing, which NaN stands for.
    pub may_be_missing: bool,
    /// The unit that its cells had in the training table, as in `5.5 kg`.
    pub unit: Option<String>,
    /// The least and the greatest value that the model was fitted on.
    pub range: Option<[f64; 2]>,
}

/// What an input holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum InputKind {
    /// A quantity.
    #[default]
    Number,
    /// One of a list of levels. Its signal is the level's index in the list, from 0. Any other
    /// number is an unseen level.
    Category {
        /// The name of each level.
        levels: Vec<String>,
    },
}

impl Input {
    /// A number that is never missing.
    pub fn number(name: impl Into<String>, range: Option<[f64; 2]>) -> Self {
        Self {
            name: name.into(),
            kind: InputKind::Number,
            may_be_missing: false,
            unit: None,
            range,
        }
    }

    /// The name of the level with this number, if it is a category and is not missing.
    pub fn level(&self, number: f64) -> Option<&str> {
        let levels = self.levels().filter(|_| !number.is_nan())?;
        // A lookup rounds to the nearest level, and so does this.
        let nearest = (number >= -0.5).then(|| levels.get(libm::floor(number + 0.5) as usize));
        Some(nearest.flatten().map_or("(unseen)", String::as_str))
    }

    /// The names of its levels, if it is a category.
    pub fn levels(&self) -> Option<&[String]> {
        if let InputKind::Category { levels } = &self.kind { Some(levels) } else { None }
    }
}

/// One output of a network.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Output {
    /// The column's name.
    pub name: String,
    /// The least and the greatest target that the model was fitted on.
    pub range: Option<[f64; 2]>,
    /// The signal that holds its value.
    pub signal: usize,
}

/// What a classifier tells apart. Its first outputs are the probabilities of these classes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Classes {
    /// The name of the column that holds the class.
    pub target: String,
    /// The name of each class.
    pub names: Vec<String>,
}

impl Classes {
    /// The index of the likeliest class, given a row's outputs. A tie goes to the first class.
    /// `None` if every probability is NaN.
    pub fn likeliest(&self, outputs: &[f64]) -> Option<usize> {
        let classes =
            outputs.iter().take(self.names.len()).zip(0..).filter(|class| !class.0.is_nan());
        classes.reduce(|best, next| if next.0 > best.0 { next } else { best }).map(|best| best.1)
    }
}

pub(crate) fn check_columns<'a>(
    key: &'static str,
    columns: impl Iterator<Item = (&'a str, Option<[f64; 2]>)>,
) -> Result<(), Error> {
    let mut seen = BTreeSet::new();
    for (name, range) in columns {
        Error::require(seen.insert(name), key, "distinct names", format_args!("{name:?} twice"))?;
        if let Some([low, high]) = range {
            let sound = low <= high && low.is_finite() && high.is_finite();
            let found = format_args!("[{low}, {high}]");
            Error::require(sound, "range", "a finite [least, greatest]", found)?;
        }
    }
    Ok(())
}
