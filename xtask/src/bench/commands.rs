//! Each command on small and large simulated tables, on one thread and on two.

use super::peers::Peers;
use super::print_table;
use super::product::{Product, simulated};
use crate::shell::scratch;
use anyhow::Result;
use std::ffi::OsStr;

/// The seconds that XGBoost is given.
const PATIENCE: &str = "300";

pub fn run(peers: &Peers) -> Result<()> {
    let (product, folder, mut rows) = (Product::build()?, scratch("bench")?, Vec::new());
    let [model, other, out] =
        ["fitted.rbf", "other.rbf", "command.out"].map(|name| folder.join(name));
    for (count, inputs) in [(100, 3), (100, 100), (5000, 1), (5000, 100), (200_000, 13)] {
        let table = simulated(count, inputs)?;
        let time = |words: &[&dyn AsRef<OsStr>], options: &str| {
            let seconds = if count < 100_000 { 1.0 } else { 5.0 };
            let costs = product.on_one_and_two_threads(seconds, words, options)?;
            let [one, two] = costs.map(|cost| cost.seconds);
            anyhow::Ok((two, format!("{two:.3} ({:.1}x)", one / two)))
        };
        let fit = time(&[&"fit", &table, &"-o", &model], "-t y")?;
        let theirs =
            peers.figure(&["xgboost-fit", &table.to_string_lossy(), PATIENCE], "seconds")?;
        let exact = "-t y --set centers=37 --set shape=axes --set train.steps=40";
        let cells = [
            format!("{count} x {inputs}"),
            format!("{:.1}x", theirs / fit.0),
            fit.1,
            time(&[&"fit", &table, &"-o", &other], exact)?.1,
            time(&[&"predict", &model, &table, &"-o", &out], "")?.1,
            time(&[&"score", &model, &table], "")?.1,
            time(&[&"explain", &model, &table], "")?.1,
            time(&[&"report", &model, &table, &"-o", &out], "")?.1,
        ];
        rows.push(cells.join(" | "));
    }
    let header = "Rows x inputs | XGBoost's time over `fit`'s | `fit` | `fit`, 37 centres | `predict` | `score` | `explain` | `report`";
    print_table(header, &rows);
    Ok(())
}
