//! The largest terms behind an output, for people.

use super::format::largest;
use crate::rounded;
use crate::text::aligned;
use rbf_core::{Block, Network, Node, Operation};
use rbf_inspect::{Explanation, place_digits};

/// So many centres of a block are shown, and so many blocks behind an output.
const SHOWN: usize = 5;

pub struct Centers<'a> {
    network: &'a Network,
    names: Vec<String>,
    /// For each block, where each centre is.
    places: Vec<Vec<String>>,
}

impl<'a> Centers<'a> {
    pub fn new(network: &'a Network) -> Self {
        let names = network.signal_names();
        let places = |(node, block, _): (&Node, &Block, _)| {
            let place = |i: usize| {
                let along = |(j, &source): (usize, &usize)| {
                    let (place, width) = block.place_in_data_units(i, j);
                    format!("{}={}", names[source], rounded(place, place_digits(place, width)))
                };
                format!(
                    "at {}",
                    node.sources.iter().enumerate().map(along).collect::<Vec<_>>().join(", ")
                )
            };
            (0..block.center_count()).map(place).collect()
        };
        Self { network, places: network.blocks().map(places).collect(), names }
    }

    pub fn describe(&self, explanation: &Explanation, signal: usize) -> String {
        // A probability has no terms, but its logit has.
        let softmax = self.network.wiring().find(|(node, signals)| {
            matches!(node.operation, Operation::Softmax(_)) && signals.contains(&signal)
        });
        let logit = softmax.map(|(node, signals)| node.sources[signal - signals.start]);
        let terms = aligned(&self.terms(explanation, logit.unwrap_or(signal), "  ", true));
        format!(
            "  the terms of {}:\n{terms}",
            if logit.is_some() { "its logit" } else { "its sum" }
        )
    }

    /// The terms of the block that writes `signal` and, with `descend`, of the blocks behind it.
    fn terms(
        &self,
        explanation: &Explanation,
        signal: usize,
        indent: &str,
        descend: bool,
    ) -> Vec<Vec<String>> {
        let mut blocks = self.network.blocks().zip(&explanation.blocks).zip(&self.places);
        let writer = blocks.find(|(((_, _, written), _), _)| written.contains(&signal));
        let Some((((node, block, written), terms), places)) = writer else { return Vec::new() };
        let k = signal - written.start;
        let line = |label: String, value: f64, note: String| {
            vec![format!("{indent}{label}"), rounded(value, 6), note]
        };
        let mut lines = vec![line("bias".into(), block.bias[k], String::new())];

        let centers = largest(&terms.shares);
        for &i in centers.iter().take(SHOWN) {
            lines.push(line(
                format!("centre {}, share {:.1}%", i + 1, 100.0 * terms.shares[i]),
                terms.from_centers[k][i],
                places[i].clone(),
            ));
        }
        let rest = |order: &[usize], values: &[f64], kind: &str, shown: usize| {
            (order.len() > shown).then(|| {
                line(
                    format!("{} other {kind}", order.len() - shown),
                    order[shown..].iter().map(|&at| values[at]).sum(),
                    String::new(),
                )
            })
        };
        lines.extend(rest(&centers, &terms.from_centers[k], "centres", SHOWN));

        let (linear, shown) = (
            largest(&terms.from_inputs[k]),
            if block.center_count() == 0 { SHOWN } else { 2 * SHOWN },
        );
        for &j in linear.iter().take(shown) {
            lines.push(line(
                format!("linear in {}", self.names[node.sources[j]]),
                terms.from_inputs[k][j],
                String::new(),
            ));
            lines.extend(
                descend
                    .then(|| self.terms(explanation, node.sources[j], "      ", false))
                    .into_iter()
                    .flatten(),
            );
        }
        lines.extend(rest(&linear, &terms.from_inputs[k], "linear terms", shown));
        let changed = (terms.outputs[k] - terms.sums[k]).abs() > 1e-9 * terms.sums[k].abs();
        lines.push(line(
            "sum".into(),
            terms.sums[k],
            if changed {
                format!("{} after its activation and limits", rounded(terms.outputs[k], 6))
            } else {
                String::new()
            },
        ));
        lines
    }
}
