//! What a model records of itself: its constraints, how it was validated, and where it came from.

use super::svg::escaped;
use super::table;
use crate::rounded;
use rbf_core::{Network, Provenance, TableRecord, ValidationRecord};

const MOST_LINES: usize = 100;

pub fn constraints(network: &Network) -> String {
    if network.guarantees.is_empty() {
        return "<h2>Constraints</h2><p>The model was fitted under none.</p>".into();
    }
    let lines = network
        .guarantees
        .iter()
        .take(MOST_LINES)
        .map(|own| format!("<li>{}", escaped(&own.describe(network), 300)));
    format!(
        "<h2>Constraints</h2><p>The fit proved these for all inputs in their fitted ranges. <code>rbf bounds</code> proves them again.</p><ul>{}</ul>",
        lines.collect::<String>()
    )
}

pub fn validation(network: &Network) -> String {
    let record = network.provenance.as_ref().and_then(|provenance| provenance.validation.as_ref());
    let Some(ValidationRecord { plan, errors, suspects }) = record else {
        return "<h2>Validation</h2><p>The model records no held-out error.</p>".into();
    };
    let metric = if network.classes.is_some() { "Held-out log loss" } else { "Held-out RMSE" };
    let names = network.targets();
    let row = |(name, &[error, spread]): (&str, &[f64; 2])| {
        vec![escaped(name, 60), rounded(error, 4), rounded(spread, 2)]
    };
    format!(
        "<h2>Validation</h2><p>The fit measured its error {}. It left out {suspects} row(s) as glitches.</p>{}",
        escaped(plan, 400),
        table(
            ["Output", metric, "Standard error"].map(String::from).into(),
            names.into_iter().zip(errors).take(MOST_LINES).map(row)
        )
    )
}

pub fn provenance(network: &Network) -> String {
    let Some(Provenance { version, options, tables, .. }) = &network.provenance else {
        return "<h2>Provenance</h2><p>The model records none.</p>".into();
    };
    let row = |(TableRecord { name, rows, bytes, crc32 }, role): (&TableRecord, &str)| {
        vec![
            escaped(name, 80),
            role.into(),
            rows.to_string(),
            bytes.to_string(),
            format!("{crc32:08x}"),
        ]
    };
    format!(
        "<h2>Provenance</h2><p>Fitted by rbf {}.</p>{}<details><summary>Its options</summary><code>{}</code></details>",
        escaped(version, 40),
        table(
            ["Table", "Role", "Rows", "Bytes", "CRC-32"].map(String::from).into(),
            tables.iter().zip(["training", "dev"]).map(row)
        ),
        escaped(options, 20_000)
    )
}
