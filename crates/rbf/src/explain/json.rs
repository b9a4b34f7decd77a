//! Explanations for programs: every term of every block.

use super::format::{Format, largest};
use rbf_core::{Network, Node};
use rbf_inspect::{BlockTerms, Explanation};
use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::{RawValue, to_raw_value};

pub struct Json<'a> {
    network: &'a Network,
    inputs: Vec<String>,
    blocks: Vec<Fixed<'a>>,
}

/// What is the same of a block in every row.
struct Fixed<'a> {
    name: &'a str,
    bias: &'a [f64],
    /// The names of what it reads.
    reads: Vec<String>,
    /// The place of each centre, which is most of the text.
    places: Vec<Box<RawValue>>,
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
    #[serde(skip_serializing_if = "Option::is_none")]
    class: Option<&'a str>,
    outputs: Vec<Output<'a>>,
    blocks: Vec<Block<'a>>,
}

#[derive(Serialize)]
struct Output<'a> {
    name: &'a str,
    value: f64,
    baseline: f64,
    contributions: Named<'a>,
    slopes: Named<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    interval: Option<[f64; 2]>,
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
    pub fn new(network: &'a Network) -> Self {
        let names = network.signal_names();
        let fixed = |(node, block, _): (&'a Node, &'a rbf_core::Block, _)| {
            let reads: Vec<String> =
                node.sources.iter().map(|&source| names[source].clone()).collect();
            let place = |i: usize| {
                let along = (0..reads.len()).map(|j| block.place_in_data_units(i, j).0);
                to_raw_value(&Named(&reads, &along.collect::<Vec<_>>())).unwrap_or_default()
            };
            Fixed {
                name: &node.name,
                bias: &block.bias,
                places: (0..block.center_count()).map(place).collect(),
                reads,
            }
        };
        Self {
            network,
            inputs: names[..network.inputs.len()].into(),
            blocks: network.blocks().map(fixed).collect(),
        }
    }
}

impl Fixed<'_> {
    fn with<'b>(&'b self, terms: &'b BlockTerms) -> Block<'b> {
        let center = |i: usize| Center {
            center: i + 1,
            share: terms.shares[i],
            at: &self.places[i],
            contributions: terms.from_centers.iter().map(|terms| terms[i]).collect(),
        };
        Block {
            name: self.name,
            outputs: &terms.outputs,
            sums: &terms.sums,
            bias: self.bias,
            linear: terms.from_inputs.iter().map(|terms| Named(&self.reads, terms)).collect(),
            centers: largest(&terms.shares).into_iter().map(center).collect(),
        }
    }
}

impl Format for Json<'_> {
    fn punctuation(&self) -> [&'static str; 3] {
        ["[\n", ",\n", "\n]\n"]
    }

    fn row(&self, row: usize, explanation: Option<&Explanation>, out: &mut Vec<u8>) {
        let written = match explanation {
            None => serde_json::to_writer(out, &json!({"row": row, "missing": true})),
            Some(Explanation {
                outputs,
                baselines,
                contributions,
                intervals,
                slopes,
                coverage,
                blocks,
                ..
            }) => {
                let output = |k: usize| Output {
                    name: &self.network.outputs[k].name,
                    value: outputs[k],
                    baseline: baselines[k],
                    contributions: Named(&self.inputs, &contributions[k]),
                    interval: intervals.get(k).copied(),
                    slopes: Named(&self.inputs, &slopes[k]),
                };
                let class = self
                    .network
                    .classes
                    .as_ref()
                    .and_then(|classes| Some(&*classes.names[classes.likeliest(outputs)?]));
                let outputs = (0..outputs.len()).map(output).collect();
                let blocks = self
                    .blocks
                    .iter()
                    .zip(blocks)
                    .map(|(fixed, terms)| fixed.with(terms))
                    .collect();
                serde_json::to_writer(
                    out,
                    &Row { row, coverage: *coverage, class, outputs, blocks },
                )
            }
        };
        debug_assert!(written.is_ok(), "names and numbers can always be written to memory");
    }
}
