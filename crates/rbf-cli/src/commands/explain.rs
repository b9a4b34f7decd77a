use crate::columns::{Matched, TableArgs};
use crate::console::{self, rounded};
use anyhow::{Result, bail};
use rbf_core::{Network, Node};
use rbf_inspect::{BlockTerms, Explainer, Explanation, place_digits};
use serde_json::{Map, json};
use std::path::PathBuf;

/// Text shows so many centres of a block, and so many blocks behind an output.
const SHOWN: usize = 5;

/// Say why a model gives its output for each row
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rbf explain model.json new.csv --row 3\n  rbf explain model.json new.csv --json"
)]
pub struct Args {
    /// A saved model, or a block in YAML or JSON
    model: PathBuf,
    /// The table, or - for standard input
    #[arg(value_name = "DATA.csv")]
    table: PathBuf,
    /// Only these rows, counted from 1
    #[arg(long, value_name = "N[,N]", value_delimiter = ',')]
    row: Vec<usize>,
    /// Print a JSON list, with every term of every block
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    format: TableArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let network = rbf_io::load_model(&self.model)?;
        let Matched { mut reader, columns } =
            self.format.open_for(&network, &self.table, false, None)?;
        let (mut explainer, names) = (Explainer::new(&network)?, network.signal_names());
        let (mut number, mut separator) = (0, "[\n");
        while let Some(batches) = reader.next_batches(&columns)? {
            for (batch, row) in
                batches.iter().flat_map(|batch| (0..batch.lines.len()).map(move |row| (batch, row)))
            {
                number += 1;
                if !self.row.is_empty() && !self.row.contains(&number) {
                    continue;
                }
                let x: Vec<f64> = batch.columns.iter().map(|column| column[row]).collect();
                let explanation =
                    (!x.iter().any(|x| x.is_nan())).then(|| explainer.explain(&x)).transpose()?;
                let row = explanation.as_ref().map(|explanation| Row {
                    network: &network,
                    names: &names,
                    explanation,
                });
                if self.json {
                    let json = row
                        .map_or(json!({"row": number, "missing": true}), |row| row.as_json(number));
                    console::write(
                        format!("{}{json}", std::mem::replace(&mut separator, ",\n")).as_bytes(),
                    )?;
                } else {
                    console::print(format_args!(
                        "row {number}{}\n",
                        row.map_or(": an input is missing".into(), |row| row.as_text())
                    ))?;
                }
            }
        }
        if let Some(absent) = self.row.iter().find(|&&row| row == 0 || row > number) {
            bail!("{}: there is no row {absent}; the table has {number}", reader.file());
        }
        if self.json { console::print(if number == 0 { "[]" } else { "\n]" }) } else { Ok(()) }
    }
}

struct Row<'a> {
    network: &'a Network,
    names: &'a [String],
    explanation: &'a Explanation,
}

/// The places of the largest magnitudes, falling.
fn largest(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).filter(|&at| values[at] != 0.0).collect();
    order.sort_by(|&a, &b| values[b].abs().total_cmp(&values[a].abs()));
    order
}

impl Row<'_> {
    fn as_json(&self, number: usize) -> serde_json::Value {
        let Self { network, names, explanation } = self;
        let named = |sources: &mut dyn Iterator<Item = usize>, values: &[f64]| {
            sources
                .zip(values)
                .map(|(source, x)| (names[source].clone(), json!(x)))
                .collect::<Map<_, _>>()
        };
        let output = |(k, output): (usize, &rbf_core::Output)| json!({"name": output.name, "value": explanation.outputs[k], "slopes": named(&mut (0..network.inputs.len()), &explanation.slopes[k])});
        let block = |(node, terms): (&Node, &BlockTerms)| {
            let center = |i: usize| {
                let place: Vec<f64> = (0..node.sources.len())
                    .map(|j| node.block.place_in_data_units(i, j).0)
                    .collect();
                let contributions: Vec<f64> =
                    terms.from_centers.iter().map(|terms| terms[i]).collect();
                json!({"center": i + 1, "share": terms.shares[i], "at": named(&mut node.sources.iter().copied(), &place), "contributions": contributions})
            };
            json!({
                "name": node.name,
                "outputs": terms.outputs,
                "sums": terms.sums,
                "bias": node.block.bias,
                "linear": terms.from_inputs.iter().map(|terms| named(&mut node.sources.iter().copied(), terms)).collect::<Vec<_>>(),
                "centers": largest(&terms.shares).into_iter().map(center).collect::<Vec<_>>(),
            })
        };
        json!({
            "row": number,
            "coverage": explanation.coverage,
            "outputs": network.outputs.iter().enumerate().map(output).collect::<Vec<_>>(),
            "blocks": network.nodes.iter().zip(&explanation.blocks).map(block).collect::<Vec<_>>(),
        })
    }

    fn as_text(&self) -> String {
        let coverage = |score: f64| {
            format!(
                ": coverage {}, {} the fitted data",
                rounded(score, 3),
                if score > 1.0 { "OUTSIDE" } else { "inside" }
            )
        };
        let mut lines = vec![self.explanation.coverage.map(coverage).unwrap_or_default()];
        for (k, output) in self.network.outputs.iter().enumerate() {
            lines.push(format!("{} = {}", output.name, rounded(self.explanation.outputs[k], 10)));
            lines.push(console::table(&self.terms(output.signal, "", true)));
            let slopes = self
                .network
                .inputs
                .iter()
                .zip(&self.explanation.slopes[k])
                .map(|(input, &slope)| format!("{} {}", input.name, rounded(slope, 4)));
            lines.push(format!("  slope along {}", slopes.collect::<Vec<_>>().join(", ")));
        }
        lines.join("\n")
    }

    /// The terms of the block that writes `signal` and, with `descend`, of the blocks behind it.
    fn terms(&self, signal: usize, indent: &str, descend: bool) -> Vec<Vec<String>> {
        let writer = self
            .network
            .wiring()
            .zip(&self.explanation.blocks)
            .find(|((_, written), _)| written.contains(&signal));
        let Some(((node, written), terms)) = writer else { return Vec::new() };
        let (k, block) = (signal - written.start, &node.block);
        let line = |label: String, value: f64, note: String| {
            vec![format!("{indent}{label}"), rounded(value, 6), note]
        };
        let mut lines = vec![line("bias".into(), block.bias[k], String::new())];

        let centers = largest(&terms.shares);
        for &i in centers.iter().take(SHOWN) {
            let place = |(j, &source): (usize, &usize)| {
                let (place, width) = block.place_in_data_units(i, j);
                format!("{}={}", self.names[source], rounded(place, place_digits(place, width)))
            };
            let places: Vec<_> = node.sources.iter().enumerate().map(place).collect();
            lines.push(line(
                format!("centre {}, share {:.1}%", i + 1, 100.0 * terms.shares[i]),
                terms.from_centers[k][i],
                format!("at {}", places.join(", ")),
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
                descend.then(|| self.terms(node.sources[j], "    ", false)).into_iter().flatten(),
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
