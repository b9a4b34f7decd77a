//! What a person typed in YAML or JSON, in any of the spellings that those and Python allow.

use crate::Cause;
use crate::limits::MAX_NESTING;
use rbf_core::Error;
use serde::de::DeserializeSeed;
use serde_json::Value;
use std::marker::PhantomData;

/// The most values in a document, with its aliases expanded. Without aliases, a block at the size
/// limit holds far fewer if its numbers are written to full precision.
const MOST_VALUES: usize = 2_000_000;

/// Parses YAML, of which JSON is a part.
pub(crate) fn parse(text: &str) -> Result<Value, Cause> {
    parse_with(text, PhantomData)
}

pub(crate) fn parse_with<T>(
    text: &str,
    seed: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, Cause> {
    let options = serde_saphyr::options! {
        // `y`, `n` and `On` stay text, since they may be column names. `flag` reads them where one is expected.
        strict_booleans: true,
        // NaN and infinity are kept as text, so that a later check can refuse them and name the key.
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        with_snippet: false,
        // PyYAML writes an alias for each repeat of a row, so only the unfolded size is limited.
        budget: serde_saphyr::budget! {
            max_depth: MAX_NESTING,
            max_nodes: MOST_VALUES,
            max_events: 2 * MOST_VALUES,
            max_aliases: MOST_VALUES,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::with_deserializer_from_str_with_options(text, options, |yaml| {
        seed.deserialize(yaml)
    })
    .map_err(|error| Cause::Malformed(error.to_string()))
}

/// Whether a value is null, also as Python spells it.
pub fn is_null(value: &Value) -> bool {
    value.is_null()
        || value.as_str().is_some_and(|text| ["", "none", "null"].contains(&&*text.to_lowercase()))
}

/// The number that `key` must hold. It may be NaN or infinite.
pub fn number(value: &Value, key: &'static str) -> Result<f64, Error> {
    let of_text = |text: &str| {
        text.trim().replace('−', "-").replace(".nan", "nan").replace(".inf", "inf").parse().ok()
    };
    value.as_f64().or_else(|| of_text(value.as_str()?)).ok_or_else(|| wrong(value, key, "a number"))
}

/// The whole number, 0 or more, that `key` must hold.
pub fn count(value: &Value, key: &'static str) -> Result<u64, Error> {
    let is_whole = |x: &f64| x.fract() == 0.0 && (0.0..u64::MAX as f64).contains(x);
    let whole =
        value.as_u64().or_else(|| number(value, key).ok().filter(is_whole).map(|x| x as u64));
    whole.ok_or_else(|| wrong(value, key, "a whole number, 0 or more"))
}

/// The flag that `key` must hold.
pub fn flag(value: &Value, key: &'static str) -> Result<bool, Error> {
    match &*word(value, key)?.to_lowercase() {
        "true" | "yes" | "on" | "y" | "1" => Ok(true),
        "false" | "no" | "off" | "n" | "0" => Ok(false),
        _ => Err(wrong(value, key, "true or false")),
    }
}

/// The name that `key` must hold.
pub fn word(value: &Value, key: &'static str) -> Result<String, Error> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Bool(_) | Value::Number(_) => Ok(value.to_string()),
        _ => Err(wrong(value, key, "a single value")),
    }
}

fn wrong(value: &Value, key: &'static str, rule: &str) -> Error {
    let found = match value {
        Value::Null => "empty".into(),
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a map".into(),
        scalar => scalar.to_string().chars().take(60).collect::<String>(),
    };
    Error::value(key, rule, found)
}
