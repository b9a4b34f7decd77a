//! Explanations for people: each on one screen, unless the centres are asked for.

use super::centers::Centers;
use super::format::{Format, largest};
use crate::rounded;
use crate::text::{aligned, printable};
use rbf_core::{Network, PredictionInterval};
use rbf_inspect::{Explanation, place_digits, shown_value};

/// So many inputs are listed for each of one, two or three outputs. A row then takes 24 lines at most.
const INPUTS: [usize; 3] = [12, 5, 2];
const CLASSES: usize = 3;
/// Longer names and values are cut, so that a line has 80 characters at most.
const NAME: usize = 20;
const VALUE: usize = 14;

pub struct Text<'a> {
    network: &'a Network,
    typical: Vec<f64>,
    read: Vec<usize>,
    centers: Option<Centers<'a>>,
}

impl Format for Text<'_> {
    fn punctuation(&self) -> [&'static str; 3] {
        [""; 3]
    }

    fn row(&self, number: usize, explanation: Option<&Explanation>, out: &mut Vec<u8>) {
        let text = explanation.map_or("an input is missing".into(), |row| self.describe(row));
        out.extend(printable(format_args!("row {number}: {text}\n\n")).bytes());
    }
}

impl<'a> Text<'a> {
    pub fn new(network: &'a Network, with_centers: bool) -> Self {
        Self {
            network,
            typical: network.typical_row(),
            read: (0..network.inputs.len()).filter(|&input| network.reads(input)).collect(),
            centers: with_centers.then(|| Centers::new(network)),
        }
    }

    fn describe(&self, explanation: &Explanation) -> String {
        let (outputs, mut lines) = (&self.network.outputs, Vec::new());
        let mut shown: Vec<usize> = (0..outputs.len().min(INPUTS.len())).collect();
        if let Some(classes) = &self.network.classes {
            shown = largest(&explanation.outputs[..classes.names.len()]);
            let probability = |&k: &usize| {
                format!("{} {}", cut(&classes.names[k], VALUE), rounded(explanation.outputs[k], 3))
            };
            let likeliest: Vec<_> = shown.iter().take(CLASSES).map(probability).collect();
            lines.push(format!(
                "{}, by probability: {}",
                cut(&classes.target, NAME),
                likeliest.join(", ")
            ));
            shown.truncate(1);
        }
        for &k in &shown {
            let (name, value) = (cut(&outputs[k].name, 2 * NAME), explanation.outputs[k]);
            lines.push(format!("{name} = {}", rounded(value, 10)));
            lines.push(aligned(&self.contributions(explanation, k, INPUTS[shown.len() - 1])));
            if let Some(&[low, high]) =
                explanation.intervals.get(k).filter(|ends| !ends[0].is_nan())
            {
                let [low, high] =
                    [low, high].map(|end| rounded(end, place_digits(value, high - low) - 1));
                lines.push(format!(
                    "  {:.0}% interval: {low} to {high}",
                    100.0 * PredictionInterval::USUAL_LEVEL
                ));
            }
            lines.extend(
                self.centers
                    .as_ref()
                    .map(|centers| centers.describe(explanation, outputs[k].signal)),
            );
        }
        if self.network.classes.is_none() && outputs.len() > shown.len() {
            lines.push(format!("the JSON has {} more output(s)", outputs.len() - shown.len()));
        }
        if let Some(score) = explanation.coverage.filter(|score| !score.is_nan()) {
            let side = if score > 1.0 { "OUTSIDE" } else { "inside" };
            lines.push(format!("coverage {}, {side} the fitted data", rounded(score, 3)));
        }
        lines.join("\n")
    }

    /// A table whose column of contributions adds up to the output, as it is printed too.
    fn contributions(
        &self,
        explanation: &Explanation,
        output: usize,
        most: usize,
    ) -> Vec<Vec<String>> {
        let (parts, baseline) = (&explanation.contributions[output], explanation.baselines[output]);
        let mut order = self.read.clone();
        order.sort_by(|&a, &b| parts[b].abs().total_cmp(&parts[a].abs()));
        let others = order.split_off(if order.len() > most { most - 1 } else { order.len() });

        let size = parts.iter().fold(1e-7 * baseline.abs(), |most, part| part.abs().max(most));
        let step = 10f64.powf((if size > 0.0 { size } else { 1.0 }).log10().floor() - 3.0);
        // Rounding the running total keeps the errors of the single lines from adding up.
        let (mut total, mut printed) = (0.0, 0.0);
        let mut amount = |part: f64, sign: &str| {
            total += part / step;
            let steps = total.round() - std::mem::replace(&mut printed, total.round());
            format!("{}{}", if steps > 0.0 { sign } else { "" }, rounded(steps * step, 12))
        };
        let mut table =
            vec![["input", "contribution", "here", "typical", "slope"].map(String::from).to_vec()];
        table.push(vec!["a typical row".into(), amount(baseline, "")]);
        for j in order {
            let (input, here) = (&self.network.inputs[j], explanation.inputs[j]);
            let [here, typical] = [here, self.typical[j]].map(|x| {
                cut(
                    &shown_value(input, x, place_digits(x, here - self.typical[j]).clamp(6, 9)),
                    VALUE,
                )
            });
            let has_slope = input.levels().is_none() && !explanation.inputs[j].is_nan();
            let slope =
                if has_slope { rounded(explanation.slopes[output][j], 4) } else { String::new() };
            table.push(vec![cut(&input.name, NAME), amount(parts[j], "+"), here, typical, slope]);
        }
        if !others.is_empty() {
            table.push(vec![
                format!("{} other inputs", others.len()),
                amount(others.iter().map(|&j| parts[j]).sum(), "+"),
            ]);
        }
        table
    }
}

fn cut(text: &str, most: usize) -> String {
    let text = text.replace('\n', " ");
    if text.chars().count() > most {
        text.chars().take(most - 1).chain(['…']).collect()
    } else {
        text
    }
}
