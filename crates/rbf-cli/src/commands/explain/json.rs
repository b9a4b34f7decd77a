//! Explanations for programs: every term of every block.

use super::{Format, largest};
use anyhow::Result;
use rbf_core::{Network, Node};
use rbf_inspect::{BlockTerms, Explanation};
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

pub struct Json<'a> {
    network: &'a Network,
    /// For each block, the names of what it reads.
    reads: Vec<Vec<String>>,
    inputs: Vec<String>,
    /// For each block, the place of each centre. It is the same in every row, and most of the text.
    places: Vec<Vec<Box<RawValue>>>,
}

/// An object of these names and values.
struct Named<'a>(&'a [String], &'a [f64]);

impl Serialize for Named<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().zip(self.1))
    }
}

#[derive(Serialize)]
struct Row<'a> {
    row: usize,
    coverage: Option<f64>,
    outputs: Vec<Output<'a>>,
    blocks: Vec<Block<'a>>,
}

#[derive(Serialize)]
struct Output<'a> {
    name: &'a str,
    value: f64,
    slopes: Named<'a>,
}

#[derive(Serialize)]
struct Block<'a> {
    name: &'a str,
    outputs: &'a [f64],
    sums: &'a [f64],
    bias: &'a [f64],
    linear: Vec<Named<'a>>,
    centers: Vec<Center<'a>>,
}

#[derive(Serialize)]
struct Center<'a> {
    center: usize,
    share: f64,
    at: &'a RawValue,
    contributions: Vec<f64>,
}

impl<'a> Json<'a> {
    pub fn new(network: &'a Network) -> Result<Self> {
        let names = network.signal_names();
        let read = |node: &Node| node.sources.iter().map(|&source| names[source].clone()).collect();
        let reads: Vec<Vec<String>> = network.nodes.iter().map(read).collect();
        let places = |(Node { block, .. }, reads): (&Node, &Vec<String>)| {
            let place = |i: usize| {
                let along = (0..reads.len()).map(|j| block.place_in_data_units(i, j).0);
                to_raw_value(&Named(reads, &along.collect::<Vec<_>>()))
            };
            (0..block.center_count()).map(place).collect()
        };
        let places = network.nodes.iter().zip(&reads).map(places).collect::<Result<_, _>>()?;
        Ok(Self { network, reads, inputs: names[..network.inputs.len()].into(), places })
    }

    fn block<'b>(&'b self, index: usize, terms: &'b BlockTerms) -> Block<'b> {
        let center = |i: usize| Center {
            center: i + 1,
            share: terms.shares[i],
            at: &self.places[index][i],
            contributions: terms.from_centers.iter().map(|terms| terms[i]).collect(),
        };
        let node = &self.network.nodes[index];
        Block {
            name: &node.name,
            outputs: &terms.outputs,
            sums: &terms.sums,
            bias: &node.block.bias,
            linear: terms
                .from_inputs
                .iter()
                .map(|terms| Named(&self.reads[index], terms))
                .collect(),
            centers: largest(&terms.shares).into_iter().map(center).collect(),
        }
    }
}

impl Format for Json<'_> {
    fn row(&self, row: usize, explanation: Option<&Explanation>, out: &mut Vec<u8>) -> Result<()> {
        out.extend(b",\n");
        let Some(Explanation { outputs, slopes, coverage, blocks }) = explanation else {
            return Ok(serde_json::to_writer(out, &json!({"row": row, "missing": true}))?);
        };
        let output = |k: usize| Output {
            name: &self.network.outputs[k].name,
            value: outputs[k],
            slopes: Named(&self.inputs, &slopes[k]),
        };
        let outputs = (0..outputs.len()).map(output).collect();
        let blocks = blocks.iter().enumerate().map(|(at, terms)| self.block(at, terms)).collect();
        Ok(serde_json::to_writer(out, &Row { row, coverage: *coverage, outputs, blocks })?)
    }
}
