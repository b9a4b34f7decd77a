//! One self-contained page about a model and a table.

mod charts;
mod classes;
mod levels;
mod origin;
mod residuals;
mod structure;
mod svg;

use crate::{place_digits, rounded};
use charts::View;
use rbf_core::Network;
use rbf_data::{Dataset, Error, Importance, Score};
use residuals::Residuals;
use svg::escaped;

/// The most rows that the charts show, so that the page's size does not grow with the table's.
const MOST_DOTS: usize = 2500;
const MOST_OUTPUTS: usize = 3;
const MOST_TABLE_ROWS: usize = 200;

/// The HTML of a report on how `network` does on `data`, whose columns are in its order.
/// The page has no scripts and loads nothing.
pub fn report(network: &Network, data: &Dataset<'_>, title: &str) -> Result<String, Error> {
    report_on_rows(network, data, &(1..=data.len()).collect::<Vec<_>>(), title)
}

/// Like `report`, for some rows of a table. `numbers` has each row's number in that table.
pub fn report_on_rows(
    network: &Network,
    data: &Dataset<'_>,
    numbers: &[usize],
    title: &str,
) -> Result<String, Error> {
    rbf_core::Error::require_size("row numbers", data.len(), numbers.len())?;
    rbf_core::Error::require(!data.is_empty(), "data", "at least one row", "empty")?;
    let (title, sample) = (escaped(title, 120), data.sample(MOST_DOTS));
    let centers: usize = network.nodes.iter().map(|node| node.operation.center_count()).sum();
    let mut html = format!(
        "<!DOCTYPE html>\n<html lang='en'><head><meta charset='utf-8'>\
         <meta name='viewport' content='width=device-width, initial-scale=1'>\
         <meta http-equiv='Content-Security-Policy' content=\"default-src 'none'; style-src 'unsafe-inline'\">\
         <title>{title}</title><style>{}</style></head><body><h1>{title}</h1>\
         <p>A Gaussian radial-basis-function network: {} input(s), {centers} centres in {} block(s), {} parameters.</p>",
        include_str!("style.css"),
        network.inputs.len(),
        network.blocks().count(),
        network.parameter_count(),
    );
    let importance = Importance::of(network, data)?;
    let residuals = Residuals::of(
        network,
        data,
        numbers,
        if network.classes.is_some() { 0 } else { MOST_OUTPUTS },
    )?;
    html += &(errors(network, data, &residuals)?
        + &origin::validation(network)
        + &origin::constraints(network));
    // With two classes, the first probability is 1 minus the second, so it is not drawn.
    let skipped =
        usize::from(network.classes.as_ref().is_some_and(|classes| classes.names.len() == 2));
    for (k, output) in network.outputs.iter().enumerate().skip(skipped).take(MOST_OUTPUTS) {
        html += &pictures(
            network,
            (&View::new(network, k, &sample), residuals.get(k)),
            &importance.shares_of(k),
            &escaped(&output.name, 60),
            sample.len() < data.len(),
        )?;
    }
    if network.outputs.len() > MOST_OUTPUTS {
        html += &format!("<p>Only the first {MOST_OUTPUTS} outputs are drawn.</p>");
    }
    if network.nodes.len() > 1 {
        html += &format!(
            "<h2>The network</h2><p>Signals flow from the inputs on the left.</p>{}",
            structure::graph(network)
        );
    }
    if centers > 0 {
        html += "<h2>Centres</h2><p>Each centre's place in the data's own units, with its width along that input.</p>";
        html += &structure::centers(network);
    }
    Ok(html + &origin::provenance(network) + "</body></html>\n")
}

fn errors(
    network: &Network,
    data: &Dataset<'_>,
    residuals: &[Residuals<'_>],
) -> Result<String, Error> {
    let row = |(k, (output, score)): (usize, (&rbf_core::Output, Score))| {
        let interval = residuals.get(k).and_then(Residuals::interval);
        let own = [
            escaped(&output.name, 60),
            rounded(score.rmse(), 4),
            rounded(score.mae(), 4),
            score.r2().map_or("–".into(), |r2| format!("{r2:.5}")),
            rounded(score.max_error(), 4),
            rounded(score.bias(), 3),
        ];
        own.into_iter()
            .chain(
                interval
                    .into_iter()
                    .flat_map(|[held, width]| [format!("{:.1}%", 100.0 * held), rounded(width, 4)]),
            )
            .collect()
    };
    let mut html = format!(
        "<h2>Errors</h2><p>Over all {} rows of the table. They are held-out errors only if the model was not fitted to it.",
        data.len()
    );
    if let Some(coverage) = network.coverage_alone() {
        let outside = data.predict(&coverage)?.iter().filter(|&&score| score > 1.0).count();
        html += &format!(
            " {outside} of them ({:.1}%) lie outside the data that it was fitted to.",
            100.0 * outside as f64 / data.len() as f64
        );
    }
    if let Some(section) = classes::errors(network, data)? {
        return Ok(html + "</p>" + &section);
    }
    let scores = network
        .outputs
        .iter()
        .zip(Score::of(network, data)?)
        .enumerate()
        .take(MOST_TABLE_ROWS)
        .map(row);
    let header = [
        "Output",
        "RMSE",
        "MAE",
        "R²",
        "Greatest error",
        "Bias",
        "In the 90% interval",
        "Its mean width",
    ];
    let header =
        header.into_iter().take(if network.intervals.is_empty() { 6 } else { 8 }).map(String::from);
    Ok(html
        + " The bias is the mean of predicted minus actual.</p>"
        + &table(header.collect(), scores))
}

fn pictures(
    network: &Network,
    (view, residuals): (&View<'_>, Option<&Residuals<'_>>),
    importance: &[f64],
    name: &str,
    sampled: bool,
) -> Result<String, Error> {
    let note = if sampled {
        format!("<p>The pictures show {MOST_DOTS} random rows.</p>")
    } else {
        String::new()
    };
    let responses = view.responses(importance)?;
    let mut inputs: Vec<usize> = (0..importance.len())
        .filter(|&input| network.reads(input) || network.watches(input))
        .collect();
    inputs.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
    let read: Vec<usize> = inputs.iter().copied().filter(|&input| network.reads(input)).collect();
    let band = if network.intervals.is_empty() { "" } else { " The band is the 90% interval." };
    let mean_band =
        if band.is_empty() { "" } else { " The band is the mean of their 90% intervals." };
    let mut html = String::new();
    if let Some(residuals) = residuals {
        html += &format!(
            "<h2>{name}: predictions and residuals</h2>{note}{}\
             <h2>{name}: residuals along the table and along each input</h2><p>The red line is their local mean, which should stay near zero.{band}</p>{}\
             <h2>{name}: the worst rows</h2><p>Rows are counted from 1, as <code>rbf explain --row</code> takes them.</p>{}",
            view.errors()?,
            residuals.charts(view, &inputs),
            residuals.worst(&read),
        );
    }
    html += &levels::effects(network, view, &read, name)?;
    html += &match &responses[..] {
        [] => String::new(),
        [_] if read.len() > 1 => format!(
            "<h2>{name}: the response</h2><p>Thin lines are single rows, and the red line is the mean.{mean_band}</p>{}",
            view.response_panels(&responses)
        ),
        [only] => format!(
            "<h2>{name}: the response</h2><p>The rows and the model.{band} Below them, each centre with its width.</p>{}",
            view.profile(only)
        ),
        [first, second, ..] => format!(
            "<h2>{name}: the response along each input</h2><p>One input varies while the others stay as in a row of the \
             table. Thin lines are single rows, and the red line is the mean.{mean_band} The most important input is first.</p>{}\
             <h2>{name}: the two most important inputs</h2><p>Colour is the mean output, and grey dots are rows. Red dots are \
             the centres that read both inputs; ellipses give the widths of up to 32 of them along these two inputs.</p>{}",
            view.response_panels(&responses),
            view.map([first.input, second.input])?
        ),
    };
    let row = |&at: &usize| {
        let input = &network.inputs[at];
        let end = |side: usize| {
            input.range.map_or("–".into(), |range| {
                rounded(range[side], place_digits(range[side], range[1] - range[0]))
            })
        };
        vec![escaped(&input.name, 60), format!("{:.1}%", 100.0 * importance[at]), end(0), end(1)]
    };
    let header = ["Input", "Importance", "Fitted from", "to"].map(String::from).into();
    Ok(html
        + &format!("<h2>{name}: the inputs</h2>")
        + &table(header, read.iter().take(MOST_TABLE_ROWS).map(row)))
}

/// An HTML table. The cells must be escaped already.
fn table(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let body: String = rows.map(|cells| format!("<tr><td>{}", cells.join("<td>"))).collect();
    format!("<div class='wide'><table><tr><th>{}{body}</table></div>", header.join("<th>"))
}
