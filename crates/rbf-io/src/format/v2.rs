//! Format 2, which this release writes. A new variant goes at the end of its enum, so old files stay readable.

use serde::{Deserialize, Deserializer, Serialize, Serializer, ser};

/// A list of rows.
pub type Rows = Vec<Vec<f64>>;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub provenance: Option<Provenance>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<Output>,
    pub classes: Option<Classes>,
    pub positional: bool,
    pub sample_time: Option<f64>,
    pub nodes: Vec<Node>,
    pub auxiliary: Vec<Node>,
    pub coverage: Option<Node>,
    pub intervals: Vec<Interval>,
    pub guarantees: Vec<Guarantee>,
    pub typical: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Provenance {
    pub version: String,
    pub tables: Vec<Table>,
    pub options: Json,
    pub validation: Option<Validation>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Validation {
    pub plan: String,
    pub errors: Vec<[f64; 2]>,
    pub suspects: u64,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Table {
    pub name: String,
    pub rows: u64,
    pub bytes: u64,
    pub crc32: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    pub name: String,
    pub kind: InputKind,
    pub may_be_missing: bool,
    pub unit: Option<String>,
    pub range: Option<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum InputKind {
    Number,
    Category { levels: Vec<String> },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Output {
    pub name: String,
    pub range: Option<[f64; 2]>,
    pub signal: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Interval {
    pub noise: usize,
    pub unit: f64,
    pub widening: f64,
    pub multiples: Vec<[f64; 2]>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Guarantee {
    pub output: usize,
    pub constraint: Constraint,
    pub boxes: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Constraint {
    Rises(usize),
    Falls(usize),
    AtLeast(f64),
    AtMost(f64),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Node {
    pub name: String,
    pub sources: Vec<usize>,
    pub operation: Operation,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Operation {
    Block(Block),
    Distance(Bumps),
    Fill(f64),
    Lookup(Lookup),
    Softmax(usize),
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lookup {
    pub levels: usize,
    pub places: Rows,
    pub pooled: Vec<f64>,
    pub missing: Option<Vec<f64>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Classes {
    pub target: String,
    pub names: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub bumps: Bumps,
    pub normalize: bool,
    pub output_weights: Rows,
    pub linear_weights: Option<Rows>,
    pub bias: Vec<f64>,
    pub activation: String,
    pub clip: Option<Vec<[f64; 2]>>,
    pub input_limits: Option<Vec<Option<[f64; 2]>>>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Bumps {
    pub warp: Option<Vec<Option<Warp>>>,
    pub mean: Option<Vec<f64>>,
    pub std: Option<Vec<f64>>,
    pub rotation: Option<Rows>,
    pub centers: Rows,
    /// A row per centre, or one that all centres share.
    pub widths: Rows,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Warp {
    pub center: f64,
    pub scale: f64,
}

/// JSON text. It is embedded as a JSON value in a JSON file, and as a string in the binary form.
pub struct Json(pub String);

impl Serialize for Json {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match serializer.is_human_readable() {
            true => self
                .0
                .parse::<serde_json::Value>()
                .map_err(ser::Error::custom)?
                .serialize(serializer),
            false => self.0.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = match deserializer.is_human_readable() {
            true => serde_json::Value::deserialize(deserializer)?,
            false => {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)?
            }
        };
        Ok(Self(value.to_string()))
    }
}
