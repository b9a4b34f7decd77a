//! What each level of a category does to an output, and what a missing value does.

use super::charts::View;
use super::svg::escaped;
use super::table;
use crate::rounded;
use rbf_core::Network;
use rbf_data::Error;

const MOST_INPUTS: usize = 16;
const MOST_LEVELS: usize = 30;
/// The length of the longest bar, in pixels.
const BAR: f64 = 110.0;

/// A table for each of these inputs that is a category or may be missing. `name` is HTML already.
pub fn effects(
    network: &Network,
    view: &View<'_>,
    inputs: &[usize],
    name: &str,
) -> Result<String, Error> {
    // The mean is over the whole sample: the few base rows of a response curve would give a noisy figure.
    let mean = |outputs: Vec<f64>| view.own(outputs).iter().sum::<f64>() / view.sample.len() as f64;
    let (usual, mut tables) = (mean(view.sample.predict(network)?), Vec::new());
    let has_cases =
        |&&at: &&usize| network.inputs[at].may_be_missing || network.inputs[at].levels().is_some();
    for &at in inputs.iter().filter(has_cases).take(MOST_INPUTS) {
        let (input, values) = (&network.inputs[at], view.sample.input(at));
        let levels = input.levels().unwrap_or_default();
        let count = |case: f64| {
            values.iter().filter(|x| **x == case || x.is_nan() && case.is_nan()).count()
        };
        let mut cases: Vec<_> = levels
            .iter()
            .zip(0..)
            .map(|(level, number)| (escaped(level, 40), f64::from(number)))
            .collect();
        if cases.len() > MOST_LEVELS {
            cases.sort_by_cached_key(|case| std::cmp::Reverse(count(case.1)));
            cases.truncate(MOST_LEVELS);
        }
        cases.extend(input.levels().map(|_| ("<i>unseen</i>".into(), levels.len() as f64)));
        cases.extend(input.may_be_missing.then(|| ("<i>missing</i>".into(), f64::NAN)));
        let effect = |(label, case): (String, f64)| {
            Ok((label, count(case), mean(view.sample.predict_holding(network, at, case)?) - usual))
        };
        let shown = if levels.len() > MOST_LEVELS {
            format!(" <small>{MOST_LEVELS} of {}</small>", levels.len())
        } else {
            String::new()
        };
        tables.push((
            escaped(&input.name, 40) + &shown,
            cases.into_iter().map(effect).collect::<Result<Vec<_>, Error>>()?,
        ));
    }
    if tables.is_empty() {
        return Ok(String::new());
    }
    let largest = tables
        .iter()
        .flat_map(|table| &table.1)
        .fold(f64::MIN_POSITIVE, |most, case| case.2.abs().max(most));
    let row = |(label, count, effect): (String, usize, f64)| {
        let (length, color) =
            (BAR * effect.abs() / largest, if effect < 0.0 { "#1f6fb2" } else { "#c8401f" });
        let start = if effect < 0.0 { BAR - length } else { BAR };
        let bar = format!(
            "<svg width='{}' height='12'><path class='grid' d='M{BAR} 0v12'/><path fill='{color}' d='M{start:.1} 1h{length:.1}v10h-{length:.1}z'/></svg>",
            2.0 * BAR
        );
        vec![label, count.to_string(), rounded(effect, 3), bar]
    };
    let tables = tables.into_iter().map(|(input, cases)| {
        table(
            vec![input, "Rows".into(), "Effect".into(), String::new()],
            cases.into_iter().map(row),
        )
    });
    Ok(format!(
        "<h2>{name}: the effect of each level and gap</h2><p>How far the mean output moves if the rows all take it, and keep their other inputs. \
         Rows are counted among those in the pictures.</p><div class='beside'>{}</div>",
        tables.collect::<String>()
    ))
}
