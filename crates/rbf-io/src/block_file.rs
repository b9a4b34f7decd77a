//! A block as a person types it, in YAML or JSON.

use crate::{Cause, Setting, Value};
use rbf_core::{Block, BlockSpec, Error, Matrix, Network, Warp};
use serde_json::json;

const KEYS: [&str; 16] = [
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
    "name",
];

pub(crate) fn parse_block(text: &str) -> Result<Network, Cause> {
    let Value::Map(entries) = Value::parse(text)? else {
        let expected = "not a model: expected a saved model, or a block with the keys \
                        centers, widths, output_weights and bias";
        return Err(Cause::Malformed(expected.into()));
    };
    let spelled =
        |(key, value): (String, Value)| (key.to_lowercase().replace("centres", "centers"), value);
    let settings = Setting::flatten(&entries.into_iter().map(spelled).collect::<Vec<_>>())?;
    if let Some(stray) = settings.iter().find(|setting| !KEYS.contains(&&*setting.key)) {
        return Err(Cause::unknown("key", &stray.key, KEYS));
    }
    Ok(Keys(settings).network()?)
}

struct Keys(Vec<Setting>);

impl Keys {
    fn optional<T>(
        &self,
        key: &'static str,
        read: fn(&Value, &'static str) -> Result<T, Error>,
    ) -> Result<Option<T>, Error> {
        let setting = self.0.iter().find(|setting| setting.key == key);
        setting.map_or(Ok(None), |setting| setting.value.unless_null(|value| read(value, key)))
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
        if self.required("widths", |value, _| Ok(matches!(value, Value::List(_))))? {
            Error::require_size("`widths`, one per centre", centers.rows(), widths.rows())?;
        }
        let activation = self.optional("activation", |value, key| value.word(key)?.parse())?;
        let clip = |value: &Value, key| {
            let ranges = matrix_or_row(value, key)?;
            ranges.iter().map(|range| pair(range, key)).collect()
        };
        let warp = |value: &Value, key| {
            let warp = |entry: &Value| {
                pair(&vector(entry, key)?, key).map(|[center, scale]| Warp { center, scale })
            };
            value.items().iter().map(|entry| entry.unless_null(warp)).collect()
        };
        let spec = BlockSpec {
            centers,
            widths,
            output_weights: self.required("output_weights", matrix_or_row)?,
            bias: self.required("bias", vector)?,
            normalize: self.optional("normalize", Value::flag)?.unwrap_or(false),
            linear_weights: self.optional("linear_weights", matrix_or_row)?,
            mean: self.optional("mean", vector)?,
            std: self.optional("std", vector)?,
            activation: activation.unwrap_or_default(),
            rotation: self.optional("rotation", matrix_or_row)?,
            warp: self.optional("warp", warp)?,
            clip: self.optional("clip", clip)?,
            measures_distance: false,
        };
        spec.check()
    }

    fn network(&self) -> Result<Network, Error> {
        let mut spec = Network::from(self.block()?).into_spec();
        let names = |value: &Value, key| {
            value.items().iter().map(|name| name.word(key)).collect::<Result<Vec<_>, _>>()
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
        if let Some(name) = self.optional("name", Value::word)? {
            spec.nodes[0].name = name;
        }
        // NaN passes the filter, to be refused by name.
        spec.sample_time =
            self.optional("sample_time", Value::number)?.filter(|t| *t > 0.0 || t.is_nan());
        spec.check()
    }
}

fn numbers(value: &Value, key: &'static str) -> Result<Vec<f64>, Error> {
    value.items().iter().map(|item| item.number(key)).collect()
}

/// A list of rows, or a flat list as one column.
fn matrix_or_column(value: &Value, key: &'static str) -> Result<Matrix, Error> {
    let rows: Vec<_> =
        value.items().iter().map(|row| numbers(row, key)).collect::<Result<_, _>>()?;
    Matrix::from_rows(&rows).map_err(|_| Error::value(key, "rows of equal length", "ragged"))
}

/// A list of rows, or a flat list as one row.
fn matrix_or_row(value: &Value, key: &'static str) -> Result<Matrix, Error> {
    match value.items().first() {
        Some(Value::List(_)) => matrix_or_column(value, key),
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
    let widths = match (block.widths.values(), block.has_axis_widths()) {
        ([shared], _) => json!(shared),
        (per_center, false) => json!(per_center),
        _ => json!(block.widths),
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
    });
    if let Some(keys) = keys.as_object_mut() {
        keys.retain(|_, value| !value.is_null());
    }
    keys
}
