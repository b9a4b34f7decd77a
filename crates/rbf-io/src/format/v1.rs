//! Format 1, which is frozen and only read.

use super::v2;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    inputs: Vec<Input>,
    outputs: Vec<Output>,
    positional: bool,
    sample_time: Option<f64>,
    nodes: Vec<Node>,
    coverage: Option<Node>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Input {
    name: String,
    range: Option<[f64; 2]>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Output {
    name: String,
    range: Option<[f64; 2]>,
    signal: usize,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Node {
    name: String,
    sources: Vec<usize>,
    block: Block,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Block {
    centers: Vec<Vec<f64>>,
    widths: Vec<Vec<f64>>,
    output_weights: Vec<Vec<f64>>,
    bias: Vec<f64>,
    normalize: bool,
    linear_weights: Option<Vec<Vec<f64>>>,
    mean: Option<Vec<f64>>,
    std: Option<Vec<f64>>,
    activation: Activation,
    rotation: Option<Vec<Vec<f64>>>,
    warp: Option<Vec<Option<Warp>>>,
    clip: Option<Vec<[f64; 2]>>,
    measures_distance: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Warp {
    center: f64,
    scale: f64,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Activation {
    Identity,
    Relu,
    LeakyRelu,
    Elu,
    Tanh,
    Sigmoid,
    Softplus,
    Silu,
}

const ACTIVATIONS: [&str; 8] =
    ["identity", "relu", "leaky_relu", "elu", "tanh", "sigmoid", "softplus", "silu"];

impl From<Model> for v2::Model {
    fn from(model: Model) -> Self {
        let input = |Input { name, range }| v2::Input {
            name,
            kind: v2::InputKind::Number,
            may_be_missing: false,
            unit: None,
            range,
        };
        let output = |Output { name, range, signal }| v2::Output { name, range, signal };
        Self {
            provenance: None,
            classes: None,
            inputs: model.inputs.into_iter().map(input).collect(),
            outputs: model.outputs.into_iter().map(output).collect(),
            positional: model.positional,
            sample_time: model.sample_time,
            nodes: model.nodes.into_iter().map(Into::into).collect(),
            auxiliary: Vec::new(),
            coverage: model.coverage.map(Into::into),
            intervals: Vec::new(),
            guarantees: Vec::new(),
            typical: None,
        }
    }
}

impl From<Node> for v2::Node {
    fn from(Node { name, sources, block }: Node) -> Self {
        let Block {
            centers,
            widths,
            mean,
            std,
            rotation,
            output_weights,
            bias,
            normalize,
            linear_weights,
            clip,
            ..
        } = block;
        let warp = |Warp { center, scale }| v2::Warp { center, scale };
        let warp = block.warp.map(|warps| warps.into_iter().map(|entry| entry.map(warp)).collect());
        let bumps = v2::Bumps { warp, mean, std, rotation, centers, widths };
        let activation = ACTIVATIONS[block.activation as usize].into();
        let operation = match block.measures_distance {
            true => v2::Operation::Distance(bumps),
            false => v2::Operation::Block(v2::Block {
                bumps,
                normalize,
                output_weights,
                linear_weights,
                bias,
                activation,
                clip,
                input_limits: None,
            }),
        };
        Self { name, sources, operation }
    }
}
