//! A model's parameters, for people and for programs.

use crate::text::aligned;
use crate::{Model, rounded};
use rbf_core::{Activation, Block, Lookup, Operation, Provenance, TableRecord};
use serde_json::json;
use std::fmt;

impl Model {
    /// Its columns, its size and its provenance, and each block under the keys of a hand-written one.
    pub fn to_json(&self) -> serde_json::Value {
        let (network, names) = (&self.network, self.network.signal_names());
        let blocks = network.blocks().map(|(node, block, signals)| {
            let mut block = rbf_io::block_to_json(&node.name, block);
            block["inputs"] = node.sources.iter().map(|&source| json!(names[source])).collect();
            block["outputs"] = json!(names[signals]);
            block["sample_time"] = json!(network.sample_time);
            block
        });
        let others = network.wiring().filter(|(node, _)| node.operation.as_block().is_none()).map(|(node, signals)| {
            let inputs: Vec<_> = node.sources.iter().map(|&source| &names[source]).collect();
            json!({"name": node.name, "inputs": inputs, "outputs": names[signals], "operation": node.operation})
        });
        let provenance = network.provenance.as_ref().map(|Provenance { version, options, tables, validation }| {
            json!({"version": version, "tables": tables, "validation": validation, "options": options.parse::<serde_json::Value>().ok()})
        });
        json!({
            "inputs": network.inputs.iter().map(|input| &input.name).collect::<Vec<_>>(),
            "outputs": network.outputs.iter().map(|output| &output.name).collect::<Vec<_>>(),
            "classes": network.classes,
            "levels": network.inputs.iter().filter_map(|input| Some((&input.name, json!(input.levels()?)))).collect::<serde_json::Value>(),
            "may_be_missing": network.inputs.iter().filter(|input| input.may_be_missing).map(|input| &input.name).collect::<Vec<_>>(),
            "parameters": network.parameter_count(),
            "coverage_parameters": network.coverage.as_ref().map(|node| node.operation.parameter_count()),
            "auxiliary_parameters": network.auxiliary.iter().map(|node| node.operation.parameter_count()).sum::<usize>(),
            "has_intervals": !network.intervals.is_empty(),
            "guarantees": network.guarantees.iter().map(|own| own.describe(network)).collect::<Vec<_>>(),
            "sample_time": network.sample_time,
            "direct_feedthrough": network.has_direct_feedthrough(),
            "states": network.state_count(),
            "provenance": provenance,
            "blocks": blocks.collect::<Vec<_>>(),
            "other_nodes": others.collect::<Vec<_>>(),
        })
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (network, names) = (&self.network, self.network.signal_names());
        let timing = network
            .sample_time
            .map_or("runs at its caller's rate".into(), |period| format!("runs every {period} s"));
        writeln!(
            f,
            "{} parameters in {} block(s); stateless; {timing}",
            network.parameter_count(),
            network.blocks().count()
        )?;
        if let Some(Provenance { version, tables, .. }) = &network.provenance {
            for (TableRecord { name, rows, bytes, crc32 }, role) in
                tables.iter().zip(["fitted to", "judged on"])
            {
                writeln!(
                    f,
                    "{role} {name} ({rows} rows, {bytes} bytes, CRC-32 {crc32:08x}) by rbf {version}"
                )?;
            }
        }
        network.guarantees.iter().try_for_each(|own| writeln!(f, "{}", own.describe(network)))?;
        let inputs = network.inputs.iter().map(|input| {
            let roles = [["input", "input, or missing"], ["category", "category, or missing"]];
            (
                roles[usize::from(input.levels().is_some())][usize::from(input.may_be_missing)],
                &input.name,
                input.range,
            )
        });
        let outputs = network.outputs.iter().map(|output| ("output", &output.name, output.range));
        let mut columns = vec![["column", "role", "fitted from", "to"].map(String::from).to_vec()];
        columns.extend(inputs.chain(outputs).map(|(role, name, range)| {
            let range = range.into_iter().flatten().map(|end| rounded(end, 10));
            [name.clone(), role.into()].into_iter().chain(range).collect()
        }));
        write!(f, "\n{}", aligned(&columns))?;
        network.wiring().try_for_each(|(node, signals)| {
            let reads: Vec<&str> =
                node.sources.iter().map(|&source| names[source].as_str()).collect();
            let (name, list, writes) = (&node.name, reads.join(", "), &names[signals]);
            match &node.operation {
                Operation::Block(block) => {
                    write!(f, "\n\n{name} reads {list}\n{}", describe(block, &reads, writes))
                }
                Operation::Distance(_) => {
                    write!(f, "\n\n{name} is the distance of {list} from the fitted data")
                }
                Operation::Fill(value) => write!(
                    f,
                    "\n\nwhere {list} is missing, it counts as {}, and \"{}\" is 1",
                    rounded(*value, 10),
                    writes[1]
                ),
                Operation::Lookup(lookup) => {
                    let levels = network.inputs[node.sources[0]].levels().unwrap_or_default();
                    write!(
                        f,
                        "\n\neach level of {list} has a number and a place\n{}",
                        places(lookup, levels, writes)
                    )
                }
                Operation::Softmax(_) => write!(f, "\n\n{} = softmax({list})", writes.join(", ")),
            }
        })
    }
}

fn places(lookup: &Lookup, levels: &[String], axes: &[String]) -> String {
    let row = |name: &str, number: String, place: &[f64]| {
        [name.into(), number].into_iter().chain(place.iter().map(|&x| rounded(x, 4))).collect()
    };
    let mut table = vec![
        ["level".into(), "number".into()]
            .into_iter()
            .chain(axes[..lookup.pooled.len()].iter().cloned())
            .collect(),
    ];
    table.extend(
        levels
            .iter()
            .enumerate()
            .map(|(number, level)| row(level, number.to_string(), lookup.place(number))),
    );
    table.push(row("(unseen)", "other".into(), &lookup.pooled));
    table.extend(lookup.missing.as_ref().map(|place| row("(missing)", "NaN".into(), place)));
    aligned(&table)
}

fn describe(block: &Block, inputs: &[&str], outputs: &[String]) -> String {
    let mut lines = Vec::new();
    if block.center_count() > 0 {
        let kind = if block.normalize { "normalized bumps" } else { "bumps" };
        let tilted = if block.rotation.is_some() { ", on rotated axes" } else { "" };
        lines.push(format!(
            "  {} {kind}{tilted}: each centre, with its width along that input in brackets",
            block.center_count()
        ));
        let header = inputs
            .iter()
            .map(|&name| name.to_owned())
            .chain(outputs.iter().map(|name| format!("weight: {name}")));
        let mut table = vec![["#".into()].into_iter().chain(header).collect()];
        for i in 0..block.center_count() {
            let places = (0..inputs.len()).map(|j| {
                let (center, width) = block.place_in_data_units(i, j);
                let digits = rbf_inspect::place_digits(center, width);
                format!("{} ({})", rounded(center, digits), rounded(width, 3))
            });
            let weights = block.output_weights.iter().map(|weights| rounded(weights[i], 5));
            table.push([(i + 1).to_string()].into_iter().chain(places).chain(weights).collect());
        }
        lines.push(aligned(&table));
    }
    for (k, output) in outputs.iter().enumerate() {
        let mut sum = rounded(block.bias[k], 10);
        if block.center_count() > 0 {
            sum += " + bumps";
        }
        for (j, (weight, name)) in
            block.linear_weights.iter().flat_map(|weights| &weights[k]).zip(inputs).enumerate()
        {
            let (mean, std) = block.scaling_of(j);
            let input = block.warp_of(j).map_or((*name).to_owned(), |warp| {
                format!("warp({name}, {}, {})", rounded(warp.center, 10), rounded(warp.scale, 5))
            });
            let input = if mean == 0.0 { input } else { format!("({input}{})", signed(-mean, 10)) };
            sum += &format!("{} * {input}", signed(weight / std, 5));
        }
        if block.activation != Activation::Identity {
            sum = format!("{}({sum})", block.activation);
        }
        let clip = block.clip.as_ref().map(|clip| {
            format!(", kept from {} to {}", rounded(clip[k][0], 6), rounded(clip[k][1], 6))
        });
        lines.push(format!("  {output} = {sum}{}", clip.unwrap_or_default()));
    }
    let limits = inputs.iter().enumerate().filter_map(|(j, name)| {
        let [low, high] = block.limits_of(j)?;
        Some(format!("{name} from {} to {}", rounded(low, 6), rounded(high, 6)))
    });
    if block.input_limits.is_some() {
        lines.push(format!("  inputs are first kept: {}", limits.collect::<Vec<_>>().join(", ")));
    }
    if block.warp.is_some() {
        lines.push("  warp(x, c, s) = sign(x - c) * ln(1 + |x - c| / s)".into());
    }
    lines.join("\n")
}

fn signed(term: f64, digits: usize) -> String {
    format!(" {} {}", if term < 0.0 { '-' } else { '+' }, rounded(term.abs(), digits))
}
