//! A block as a person types it, in YAML or JSON.

use crate::Cause;
use crate::yaml::{self, flag, is_null, number, word};
use rbf_core::{Block, BlockSpec, Error, Matrix, Network, Warp};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::{Value, json};
use std::collections::HashMap;

const KEYS: [&str; 17] = [
    "centers",
    "widths",
    "output_weights",
    "bias",
    "sample_time",
    "normalize",
    "linear_weights",
    "mean",
    "std",
    "activation",
    "inputs",
    "outputs",
    "rotation",
    "warp",
    "clip",
    "input_limits",
    "name",
];

pub(crate) fn parse_block(text: &str) -> Result<Network, Cause> {
    let Value::Object(entries) = yaml::parse(text)? else {
        let expected = "not a model: expected a saved model, or a block with the keys \
                        centers, widths, output_weights and bias";
        return Err(Cause::Malformed(expected.into()));
    };
    let mut keys = HashMap::new();
    for (typed, mut value) in entries {
        let key = key_of(&typed).ok_or_else(|| Cause::unknown("key", &typed, KEYS))?;
        let is_parsed = |name: &Value| name.is_number() || name.is_boolean();
        if ["inputs", "outputs", "name"].contains(&key) && items(&value).iter().any(is_parsed) {
            value = yaml::parse_with(text, AsWritten { key: &typed, is_list: value.is_array() })?;
        }
        if keys.insert(key, value).is_some() {
            return Err(Cause::Ambiguous(format!("the key {key:?} is set twice")));
        }
    }
    Ok(Keys(keys).network()?)
}

/// The key that `typed` means. A key may also be spelled as a block dialog's label, such as
/// `Output Weights` or `Sampling Time (s)`.
fn key_of(typed: &str) -> Option<&'static str> {
    let letters = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let typed = letters(typed).replace("centres", "centers").replace("sampling", "sample");
    let is_in_seconds = |unit: &str| ["s", "sec", "seconds"].contains(&unit);
    let typed = if typed.strip_prefix("sampletime").is_some_and(is_in_seconds) {
        "sampletime"
    } else {
        &typed
    };
    KEYS.into_iter().find(|key| letters(key) == typed)
}

/// Reads the names under one key as text, so that `1.50` and `007` stay as they were written.
struct AsWritten<'a> {
    key: &'a str,
    is_list: bool,
}

impl<'de> DeserializeSeed<'de> for AsWritten<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, yaml: D) -> Result<Value, D::Error> {
        yaml.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for AsWritten<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a block")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut names = Value::Null;
        while let Some(key) = map.next_key::<String>()? {
            match (key == self.key, self.is_list) {
                (true, true) => names = map.next_value::<Vec<String>>()?.into(),
                (true, false) => names = map.next_value::<String>()?.into(),
                (false, _) => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(names)
    }
}

/// The items of a list. Any other value counts as a list of one item.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

struct Keys(HashMap<&'static str, Value>);

impl Keys {
    fn optional<T>(
        &self,
        key: &'static str,
        read: fn(&Value, &'static str) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        self.0.get(key).filter(|value| !is_null(value)).map(|value| read(value, key)).transpose()
    }

    fn required<T>(
        &self,
        key: &'static str,
        read: fn(&Value, &'static str) -> Result<T, Error>,
    ) -> Result<T, Error> {
        self.optional(key, read)?.ok_or_else(|| Error::value(key, "given", "missing"))
    }

    fn block(&self) -> Result<Block, Error> {
        let centers = self.required("centers", matrix_or_column)?;
        let widths = self.required("widths", matrix_or_column)?;
        if self.required("widths", |value, _| Ok(value.is_array()))? {
            Error::require_size("`widths`, one per centre", centers.rows(), widths.rows())?;
        }
        let activation = self.optional("activation", |value, key| word(value, key)?.parse())?;
        let clip = |value: &Value, key| {
            let ranges = matrix_or_row(value, key)?;
            ranges.iter().map(|range| pair(range, key)).collect()
        };
        let pairs_or_nulls = |value: &Value, key| -> Result<Vec<_>, Error> {
            let one = |entry: &Value| {
                (!is_null(entry)).then(|| pair(&vector(entry, key)?, key)).transpose()
            };
            items(value).iter().map(one).collect()
        };
        let warp = |pair: Option<[f64; 2]>| pair.map(|[center, scale]| Warp { center, scale });
        let spec = BlockSpec {
            centers,
            widths,
            output_weights: self.required("output_weights", matrix_or_row)?,
            bias: self.required("bias", vector)?,
            normalize: self.optional("normalize", flag)?.unwrap_or(false),
            linear_weights: self.optional("linear_weights", matrix_or_row)?,
            mean: self.optional("mean", vector)?,
            std: self.optional("std", vector)?,
            activation: activation.unwrap_or_default(),
            rotation: self.optional("rotation", matrix_or_row)?,
            warp: self
                .optional("warp", pairs_or_nulls)?
                .map(|pairs| pairs.into_iter().map(warp).collect()),
            input_limits: self.optional("input_limits", pairs_or_nulls)?,
            clip: self.optional("clip", clip)?,
        };
        spec.check()
    }

    fn network(&self) -> Result<Network, Error> {
        let mut spec = Network::from(self.block()?).into_spec();
        let names = |value: &Value, key| {
            items(value).iter().map(|name| word(name, key)).collect::<Result<Vec<_>, _>>()
        };
        if let Some(names) = self.optional("inputs", names)? {
            Error::require_size("names in `inputs`", spec.inputs.len(), names.len())?;
            spec.inputs.iter_mut().zip(names).for_each(|(input, name)| input.name = name);
            spec.positional = false;
        }
        if let Some(names) = self.optional("outputs", names)? {
            Error::require_size("names in `outputs`", spec.outputs.len(), names.len())?;
            spec.outputs.iter_mut().zip(names).for_each(|(output, name)| output.name = name);
        }
        if let Some(name) = self.optional("name", word)? {
            spec.nodes[0].name = name;
        }
        // A sample time of 0 or less means none. NaN is kept, so that the check refuses it and names the key.
        spec.sample_time = self.optional("sample_time", number)?.filter(|t| *t > 0.0 || t.is_nan());
        spec.check()
    }
}

fn numbers(value: &Value, key: &'static str) -> Result<Vec<f64>, Error> {
    items(value).iter().map(|item| number(item, key)).collect()
}

/// A list of rows, or a flat list as one column.
fn matrix_or_column(value: &Value, key: &'static str) -> Result<Matrix, Error> {
    let rows: Vec<_> =
        items(value).iter().map(|row| numbers(row, key)).collect::<Result<_, _>>()?;
    Matrix::from_rows(&rows).map_err(|_| Error::value(key, "rows of equal length", "ragged"))
}

/// A list of rows, or a flat list as one row.
fn matrix_or_row(value: &Value, key: &'static str) -> Result<Matrix, Error> {
    match items(value).first() {
        Some(Value::Array(_)) => matrix_or_column(value, key),
        _ => Matrix::from_rows(&[numbers(value, key)?]),
    }
}

/// A flat list, or one column.
fn vector(value: &Value, key: &'static str) -> Result<Vec<f64>, Error> {
    let column = matrix_or_column(value, key)?;
    let found = format_args!("{} x {}", column.rows(), column.columns());
    Error::require(column.columns() <= 1, key, "a flat list or one column", found)?;
    Ok(column.values().to_vec())
}

fn pair(values: &[f64], key: &'static str) -> Result<[f64; 2], Error> {
    values.try_into().map_err(|_| Error::value(key, "pairs of numbers", format_args!("{values:?}")))
}

/// The keys of a hand-written block for `block`, so that it can be pasted into such a file.
pub fn block_to_json(name: &str, block: &Block) -> serde_json::Value {
    let widths =
        match (block.widths.values(), block.has_axis_widths()) {
            ([shared], _) => json!(shared),
            (per_center, false) => json!(per_center),
            _ => json!(Matrix::from_fn(block.center_count(), block.input_count(), |i, j| block
                .width(i, j))),
        };
    let warp = block.warp.as_ref().map(|warps| {
        warps.iter().map(|warp| warp.map(|warp| [warp.center, warp.scale])).collect::<Vec<_>>()
    });
    let mut keys = json!({
        "name": name,
        "centers": block.centers,
        "widths": widths,
        "output_weights": block.output_weights,
        "bias": block.bias,
        "normalize": block.normalize,
        "linear_weights": block.linear_weights,
        "mean": block.mean,
        "std": block.std,
        "activation": block.activation,
        "rotation": block.rotation,
        "warp": warp,
        "clip": block.clip,
        "input_limits": block.input_limits,
    });
    if let Some(keys) = keys.as_object_mut() {
        keys.retain(|_, value| !value.is_null());
    }
    keys
}
