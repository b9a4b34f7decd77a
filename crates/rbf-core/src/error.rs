use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::fmt::Display;

/// Why an option, a model or an argument was refused.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An option or a model parameter has a value that it may not have.
    #[error("`{name}` must be {rule}, but is {found}")]
    Value {
        /// The option or parameter.
        name: &'static str,
        /// What it must be.
        rule: String,
        /// What it is.
        found: String,
    },
    /// An array has the wrong size. Nothing is broadcast.
    #[error("expected {expected} {what}, but found {found}")]
    Size {
        /// What was counted.
        what: &'static str,
        /// How many there must be.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// A parameter cannot be held in the precision that was asked for.
    #[error("`{0}` is out of the range of f32; use f64")]
    Precision(&'static str),
}

/// How the rbf crates check their options, so that all their messages read alike.
#[doc(hidden)]
impl Error {
    /// A [`Error::Value`] from anything printable.
    pub fn value(name: &'static str, rule: impl Display, found: impl Display) -> Self {
        Self::Value { name, rule: rule.to_string(), found: found.to_string() }
    }

    /// Passes if `holds`. State the rule positively, so that NaN breaks it.
    pub fn require(
        holds: bool,
        name: &'static str,
        rule: impl Display,
        found: impl Display,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::value(name, rule, found)) }
    }

    /// Passes if `value` is finite and greater than `floor`.
    pub fn require_above(name: &'static str, floor: f64, value: f64) -> Result<(), Self> {
        let rule = format_args!("a finite number above {floor}");
        Self::require(value > floor && value.is_finite(), name, rule, value)
    }

    /// Passes if `value` is finite and not negative.
    pub fn require_not_negative(name: &'static str, value: f64) -> Result<(), Self> {
        Self::require(value >= 0.0 && value.is_finite(), name, "a finite number, 0 or more", value)
    }

    /// Passes if `count` is from `least` to `most`.
    pub fn require_count(
        name: &'static str,
        least: usize,
        most: usize,
        count: usize,
    ) -> Result<(), Self> {
        let rule = format_args!("from {least} to {most}");
        Self::require((least..=most).contains(&count), name, rule, count)
    }

    /// The choice that `text` names, in any letter case, or an error that lists them all.
    pub fn choose<T: Copy>(name: &'static str, text: &str, among: &[(&str, T)]) -> Result<T, Self> {
        let found = among.iter().find(|(choice, _)| choice.eq_ignore_ascii_case(text.trim()));
        found.map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<&str> = among.iter().map(|&(choice, _)| choice).collect();
            Self::value(name, format_args!("one of {}", names.join(", ")), format_args!("{text:?}"))
        })
    }

    /// Passes if the two sizes agree.
    pub fn require_size(what: &'static str, expected: usize, found: usize) -> Result<(), Self> {
        if expected == found { Ok(()) } else { Err(Self::Size { what, expected, found }) }
    }
}
