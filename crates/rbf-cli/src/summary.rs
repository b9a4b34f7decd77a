use crate::console::{self, rounded};
use anyhow::Result;
use rbf_core::Network;
use rbf_train::{Attempt, Dataset, Dev, Score, SearchReport};

/// The error on the dev rows, which were not fitted but did choose where to stop.
pub fn print_dev_errors(network: &Network, data: &Dataset<'_>, dev: &Dev<'_>) -> Result<()> {
    let (rows, kind) = match dev.split(data)? {
        (_, Some(dev)) => (dev, "dev rows, which chose where to stop"),
        (train, None) => (train, "fitted rows; none were held out"),
    };
    network.outputs.iter().zip(Score::of(network, &rows)?).try_for_each(|(output, score)| {
        console::print(format_args!(
            "{}: RMSE {} on {} {kind}",
            output.name,
            rounded(score.rmse(), 4),
            rows.len()
        ))
    })
}

/// What was tried and chosen, how well it does, and which inputs matter.
pub fn of_search(network: &Network, report: &SearchReport, goal: Option<f64>) -> String {
    let mut lines = Vec::new();
    if report.attempts.len() > 1 {
        lines.push(format!("tried {} models:\n{}", report.attempts.len(), attempts(report)));
    }
    let mut chosen: Vec<String> = report.chosen.iter().map(ToString::to_string).collect();
    chosen.dedup();
    let average = if report.chosen.len() > 1 {
        format!("the mean of {} neurons: ", report.chosen.len())
    } else {
        String::new()
    };
    lines.push(format!(
        "chose {average}{}; {} parameters",
        chosen.join(" and "),
        network.parameter_count()
    ));

    for (k, output) in network.outputs.iter().enumerate() {
        lines.push(match &report.held_out {
            Some(held) => format!(
                "{}: held-out RMSE {}; a linear model has {}",
                output.name,
                rounded(held.rmse[k], 4),
                rounded(held.linear_rmse[k], 4)
            ),
            None => format!(
                "{}: RMSE {} on the fitted rows; no rows were set aside",
                output.name,
                rounded(report.chosen[0].rmse[k], 4)
            ),
        });
    }
    if let Some(held) = &report.held_out {
        let how = if held.folds > 1 {
            format!("by {}-fold cross-validation of single models on", held.folds)
        } else {
            "on".into()
        };
        let then = if held.refitted { ", before the final refit" } else { "" };
        lines.push(format!("  measured {how} {} rows that also guided the fit{then}", held.rows));
    }
    let reached = report.held_out.as_ref().map_or(&report.chosen[0].rmse, |held| &held.rmse);
    if let Some(goal) = goal.filter(|&goal| reached.iter().any(|&rmse| rmse > goal)) {
        lines.push(format!("the goal of {goal} was not reached"));
    }
    lines.push(importance(network, report));
    lines.join("\n")
}

/// One row per kind of model: the sizes that were tried, and the best of them.
fn attempts(report: &SearchReport) -> String {
    let kind = |attempt: &Attempt| match (attempt.centers, attempt.ridge_alpha) {
        (0, _) => "linear".to_owned(),
        (_, ridge) => format!(
            "{}, {}{}",
            attempt.shape,
            if attempt.normalize { "normalized" } else { "plain" },
            if ridge.is_none() { ", by mini-batches" } else { "" }
        ),
    };
    let mut rows =
        vec![["kind", "centres", "best at", "parameters", "RMSE"].map(String::from).to_vec()];
    for name in report.attempts.iter().map(kind) {
        let own = || report.attempts.iter().filter(|attempt| kind(attempt) == name);
        let best = own().min_by(|a, b| a.rmse[0].total_cmp(&b.rmse[0]));
        let Some(best) = best.filter(|_| rows.iter().all(|row| row[0] != name)) else { continue };
        let [least, most] = [own().map(|a| a.centers).min(), own().map(|a| a.centers).max()]
            .map(|centers| centers.unwrap_or(0));
        let sizes = if least == most { most.to_string() } else { format!("{least} to {most}") };
        let rmse: Vec<String> = best.rmse.iter().map(|&rmse| rounded(rmse, 4)).collect();
        rows.push(vec![
            name.clone(),
            sizes,
            best.centers.to_string(),
            best.parameters.to_string(),
            rmse.join(", "),
        ]);
    }
    console::table(&rows)
}

fn importance(network: &Network, report: &SearchReport) -> String {
    const SHOWN: usize = 12;
    let listed = |names: Vec<String>| {
        let more = if names.len() > SHOWN {
            format!(" and {} more", names.len() - SHOWN)
        } else {
            String::new()
        };
        names[..names.len().min(SHOWN)].join(", ") + &more
    };
    let (mut used, unused): (Vec<usize>, Vec<usize>) =
        (0..network.inputs.len()).partition(|&input| network.reads(input));
    used.sort_by(|&a, &b| report.importance[b].total_cmp(&report.importance[a]));
    let shares = used
        .iter()
        .map(|&j| format!("{} {:.0}%", network.inputs[j].name, 100.0 * report.importance[j]));
    let mut text = format!("inputs by importance: {}", listed(shares.collect()));
    if !unused.is_empty() {
        text += &format!(
            "\nnot used, as they add nothing: {}",
            listed(unused.iter().map(|&j| network.inputs[j].name.clone()).collect())
        );
    }
    text
}
