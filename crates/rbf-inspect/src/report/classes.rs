//! A classifier's errors: its scores, its confusion matrix, and the calibration of its probabilities.

use super::svg::{Axis, Chart, escaped, shade};
use super::table;
use crate::rounded;
use rbf_core::{Classes, Matrix, Network};
use rbf_data::{ClassScore, Dataset, Error};

const MOST_CLASSES: usize = 40;
const BINS: usize = 10;

/// The report's section on a classifier's errors, in HTML. `None` unless `network` is a classifier.
pub fn errors(network: &Network, data: &Dataset<'_>) -> Result<Option<String>, Error> {
    let Some((score, classes)) = ClassScore::of(network, data)?.zip(network.classes.as_ref())
    else {
        return Ok(None);
    };
    let scores = vec![
        escaped(&classes.target, 60),
        rounded(score.log_loss(), 4),
        format!("{:.2}%", 100.0 * score.accuracy()),
    ];
    let scores =
        table(["Output", "Log loss", "Accuracy"].map(String::from).into(), [scores].into_iter());
    Ok(Some(
        scores + &confusion(classes, score.confusion()) + &reliability(network, classes, data)?,
    ))
}

fn confusion(classes: &Classes, counts: &Matrix) -> String {
    let names = || classes.names.iter().take(MOST_CLASSES).map(|name| escaped(name, 24));
    let row = |(name, counts): (String, &[f64])| {
        let total = counts.iter().sum::<f64>().max(1.0);
        let cell = |&count: &f64| match count {
            0.0 => "<small>·</small>".into(),
            _ => format!(
                "<span class='cell' style='background:{}'>{count}</span>",
                shade(count / total)
            ),
        };
        [name].into_iter().chain(counts.iter().take(MOST_CLASSES).map(cell)).collect()
    };
    let cut = if classes.names.len() > MOST_CLASSES {
        format!(" Only the first {MOST_CLASSES} classes are shown.")
    } else {
        String::new()
    };
    format!(
        "<h2>Confusion matrix</h2><p>A row for each true class, and a column for each predicted one. Colour is the share of the row.{cut}</p>{}",
        table(
            [String::new()].into_iter().chain(names()).collect(),
            names().zip(counts.iter()).map(row)
        )
    )
}

fn reliability(network: &Network, classes: &Classes, data: &Dataset<'_>) -> Result<String, Error> {
    let is_binary = classes.names.len() == 2;
    // For each bin: the number of rows, the sum of their probabilities, and how many have the claimed class.
    let mut bins = [[0.0; 3]; BINS];
    for (outputs, &class) in
        data.predict(network)?.chunks(network.outputs.len()).zip(&*data.target(0))
    {
        let claimed = if is_binary { 1 } else { classes.likeliest(outputs).unwrap_or(0) };
        let bin = &mut bins[((outputs[claimed] * BINS as f64) as usize).min(BINS - 1)];
        *bin =
            [bin[0] + 1.0, bin[1] + outputs[claimed], bin[2] + f64::from(claimed as f64 == class)];
    }
    let bins = bins
        .into_iter()
        .filter(|bin| bin[0] > 0.0)
        .map(|[rows, claimed, right]| (rows, claimed / rows, right / rows));
    let axis = |label| Axis::over(label, [0.0, 1.0], 0.03);
    let mut chart =
        Chart::new([440.0, 400.0], axis("predicted probability"), axis("share that came true"));
    chart.line("guide", [[0.0; 2], [1.0; 2]]);
    for (rows, claimed, right) in bins.clone() {
        // The Agresti-Coull interval, which does not shrink to a point when the share is 0 or 1.
        let middle = (rows * right + 2.0) / (rows + 4.0);
        let reach = 2.0 * (middle * (1.0 - middle) / (rows + 4.0)).sqrt();
        chart.line(
            "width",
            [-reach, reach].map(|offset| [claimed, (middle + offset).clamp(0.0, 1.0)]),
        );
    }
    chart.dots("centre", bins.map(|(_, claimed, right)| [claimed, right]));
    let what =
        if is_binary { escaped(&classes.names[1], 60) } else { "the likeliest class".into() };
    Ok(format!(
        "<h2>Reliability</h2><p>The rows in {BINS} bins by the probability of {what}, each with a 95% interval. True probabilities lie on the dashed line.</p>{}",
        chart.finish()
    ))
}
