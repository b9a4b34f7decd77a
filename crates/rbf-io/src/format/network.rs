//! Between the records of the newest format and a `Network`.

use super::v2;
use crate::Cause;
use rbf_core::{
    Block, BlockSpec, Classes, Constraint, Distance, Error, Guarantee, Input, InputKind, Lookup,
    Matrix, Network, NetworkSpec, Node, Operation, Output, PredictionInterval, Provenance,
    TableRecord, ValidationRecord, Warp,
};

impl From<&Network> for v2::Model {
    fn from(network: &Network) -> Self {
        let NetworkSpec {
            inputs,
            outputs,
            classes,
            positional,
            sample_time,
            nodes,
            auxiliary,
            coverage,
            intervals,
            guarantees,
            typical,
            provenance,
        } = &**network;
        let table =
            |TableRecord { name, rows, bytes, crc32 }| v2::Table { name, rows, bytes, crc32 };
        let input = |Input { name, kind, may_be_missing, unit, range }| {
            let kind = match kind {
                InputKind::Number => v2::InputKind::Number,
                InputKind::Category { levels } => v2::InputKind::Category { levels },
            };
            v2::Input { name, kind, may_be_missing, unit, range }
        };
        let output = |Output { name, range, signal }| v2::Output { name, range, signal };
        let interval = |PredictionInterval { noise, unit, widening, multiples }| v2::Interval {
            noise,
            unit,
            widening,
            multiples,
        };
        let guarantee = |&Guarantee { output, constraint, boxes }| {
            let constraint = match constraint {
                Constraint::Rises(input) => v2::Constraint::Rises(input),
                Constraint::Falls(input) => v2::Constraint::Falls(input),
                Constraint::AtLeast(limit) => v2::Constraint::AtLeast(limit),
                Constraint::AtMost(limit) => v2::Constraint::AtMost(limit),
            };
            v2::Guarantee { output, constraint, boxes }
        };
        Self {
            provenance: provenance.clone().map(
                |Provenance { version, options, tables, validation }| v2::Provenance {
                    version,
                    tables: tables.into_iter().map(table).collect(),
                    options: v2::Json(options),
                    validation: validation.map(|ValidationRecord { plan, errors, suspects }| {
                        v2::Validation { plan, errors, suspects }
                    }),
                },
            ),
            inputs: inputs.iter().cloned().map(input).collect(),
            outputs: outputs.iter().cloned().map(output).collect(),
            classes: classes.clone().map(|Classes { target, names }| v2::Classes { target, names }),
            positional: *positional,
            sample_time: *sample_time,
            nodes: nodes.iter().map(write_node).collect(),
            auxiliary: auxiliary.iter().map(write_node).collect(),
            coverage: coverage.as_ref().map(write_node),
            intervals: intervals.iter().cloned().map(interval).collect(),
            guarantees: guarantees.iter().map(guarantee).collect(),
            typical: typical.clone(),
        }
    }
}

fn write_node(Node { name, sources, operation }: &Node) -> v2::Node {
    let operation = match operation {
        Operation::Block(block) => v2::Operation::Block(write_block(block)),
        Operation::Distance(distance) => {
            v2::Operation::Distance(write_block(distance.bumps()).bumps)
        }
        &Operation::Fill(value) => v2::Operation::Fill(value),
        Operation::Lookup(lookup) => {
            let Lookup { levels, places, pooled, missing } = lookup.clone();
            v2::Operation::Lookup(v2::Lookup { levels, places: places.into(), pooled, missing })
        }
        &Operation::Softmax(count) => v2::Operation::Softmax(count),
    };
    v2::Node { name: name.clone(), sources: sources.clone(), operation }
}

fn write_block(block: &Block) -> v2::Block {
    let BlockSpec {
        centers,
        widths,
        output_weights,
        bias,
        normalize,
        linear_weights,
        mean,
        std,
        activation,
        rotation,
        warp,
        clip,
        input_limits,
    } = block.clone().into_spec();
    let of_input =
        |warp: Option<Warp>| warp.map(|Warp { center, scale }| v2::Warp { center, scale });
    let warp = warp.map(|warps| warps.into_iter().map(of_input).collect());
    let bumps = v2::Bumps {
        warp,
        mean,
        std,
        rotation: rotation.map(Into::into),
        centers: centers.into(),
        widths: widths.into(),
    };
    v2::Block {
        bumps,
        normalize,
        output_weights: output_weights.into(),
        linear_weights: linear_weights.map(Into::into),
        bias,
        activation: activation.name().into(),
        clip,
        input_limits,
    }
}

impl TryFrom<v2::Model> for Network {
    type Error = Cause;

    fn try_from(model: v2::Model) -> Result<Self, Cause> {
        let v2::Model {
            provenance,
            inputs,
            outputs,
            classes,
            positional,
            sample_time,
            nodes,
            auxiliary,
            coverage,
            intervals,
            guarantees,
            typical,
        } = model;
        let interval = |v2::Interval { noise, unit, widening, multiples }| PredictionInterval {
            noise,
            unit,
            widening,
            multiples,
        };
        let guarantee = |v2::Guarantee { output, constraint, boxes }| {
            let constraint = match constraint {
                v2::Constraint::Rises(input) => Constraint::Rises(input),
                v2::Constraint::Falls(input) => Constraint::Falls(input),
                v2::Constraint::AtLeast(limit) => Constraint::AtLeast(limit),
                v2::Constraint::AtMost(limit) => Constraint::AtMost(limit),
            };
            Guarantee { output, constraint, boxes }
        };
        let table =
            |v2::Table { name, rows, bytes, crc32 }| TableRecord { name, rows, bytes, crc32 };
        let input = |v2::Input { name, kind, may_be_missing, unit, range }| {
            let kind = match kind {
                v2::InputKind::Number => InputKind::Number,
                v2::InputKind::Category { levels } => InputKind::Category { levels },
            };
            Input { name, kind, may_be_missing, unit, range }
        };
        let spec = NetworkSpec {
            inputs: inputs.into_iter().map(input).collect(),
            outputs: outputs
                .into_iter()
                .map(|v2::Output { name, range, signal }| Output { name, range, signal })
                .collect(),
            classes: classes.map(|v2::Classes { target, names }| Classes { target, names }),
            positional,
            sample_time,
            nodes: nodes.into_iter().map(read_node).collect::<Result<_, _>>()?,
            auxiliary: auxiliary.into_iter().map(read_node).collect::<Result<_, _>>()?,
            coverage: coverage.map(read_node).transpose()?,
            intervals: intervals.into_iter().map(interval).collect(),
            guarantees: guarantees.into_iter().map(guarantee).collect(),
            typical,
            provenance: provenance.map(
                |v2::Provenance { version, tables, options, validation }| Provenance {
                    version,
                    options: options.0,
                    validation: validation.map(|v2::Validation { plan, errors, suspects }| {
                        ValidationRecord { plan, errors, suspects }
                    }),
                    tables: tables.into_iter().map(table).collect(),
                },
            ),
        };
        Ok(spec.check()?)
    }
}

fn read_node(v2::Node { name, sources, operation }: v2::Node) -> Result<Node, Cause> {
    match read_operation(operation) {
        Ok(operation) => Ok(Node { name, sources, operation }),
        Err(error) => Err(Cause::Malformed(format!("in the node {name:?}, {error}"))),
    }
}

fn read_operation(operation: v2::Operation) -> Result<Operation, Error> {
    Ok(match operation {
        v2::Operation::Fill(value) => Operation::Fill(value),
        v2::Operation::Lookup(v2::Lookup { levels, places, pooled, missing }) => {
            Operation::Lookup(Lookup { levels, places: places.try_into()?, pooled, missing })
        }
        v2::Operation::Softmax(count) => Operation::Softmax(count),
        v2::Operation::Distance(bumps) => Distance::to(read_bumps(bumps)?)?.into(),
        v2::Operation::Block(v2::Block {
            bumps,
            normalize,
            output_weights,
            linear_weights,
            bias,
            activation,
            clip,
            input_limits,
        }) => {
            let spec = BlockSpec {
                normalize,
                output_weights: output_weights.try_into()?,
                linear_weights: linear_weights.map(Matrix::try_from).transpose()?,
                bias,
                activation: activation.parse()?,
                clip,
                input_limits,
                ..read_bumps(bumps)?
            };
            spec.check()?.into()
        }
    })
}

fn read_bumps(
    v2::Bumps { warp, mean, std, rotation, centers, widths }: v2::Bumps,
) -> Result<BlockSpec, Error> {
    let of_input =
        |warp: Option<v2::Warp>| warp.map(|v2::Warp { center, scale }| Warp { center, scale });
    Ok(BlockSpec {
        warp: warp.map(|warps| warps.into_iter().map(of_input).collect()),
        mean,
        std,
        rotation: rotation.map(Matrix::try_from).transpose()?,
        centers: centers.try_into()?,
        widths: widths.try_into()?,
        ..BlockSpec::default()
    })
}
