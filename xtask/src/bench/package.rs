//! The Python package: beside XGBoost, scikit-learn and the crate, and on Dask.

use super::peers::{Peers, number};
use super::print_table;
use super::product::{DATA_SETS, dataset, read};
use super::timing::fastest;
use anyhow::Result;
use std::path::Path;
use std::time::Duration;

pub fn speed(peers: &Peers, data: &Path) -> Result<()> {
    peers.install_package()?;
    let mut rows = Vec::new();
    for name in DATA_SETS {
        let line =
            peers.run("package.py", &["speed", &data.to_string_lossy(), name], false)?.remove(0);
        let table = read(&data.join(format!("{name}_train.csv")))?;
        let options = rbf::Options::for_target(&table.names[dataset(&table)?.input_count()]);
        let table = rbf::Table::columns(table.names.iter().map(String::as_str).zip(&table.columns));
        // As many runs as in Python.
        let runs = Duration::from_secs_f64(2.5 * number(&line, "fit")?);
        let in_rust = fastest(runs, || Ok(rbf::fit(&table, &options).map(drop)?))?;
        let ratio = |a, b| Ok::<_, anyhow::Error>(number(&line, a)? / number(&line, b)?);
        rows.push(format!(
            "{name} | {:.2} | {:.0}x | {:.0}x | {:.2} | {:.0}x",
            number(&line, "fit")? / in_rust,
            ratio("xgboost", "batch")?,
            ratio("xgboost", "frame")?,
            1e6 * number(&line, "row")?,
            ratio("ridge", "row")?,
        ));
    }
    print_table(
        "Set | Fit, over the crate's time | Array, over XGBoost | Frame | One row, µs | Over Ridge",
        &rows,
    );
    Ok(())
}

pub fn dask(peers: &Peers) -> Result<()> {
    peers.install_package()?;
    let row = |partitions: &str| {
        let line = peers.run("package.py", &["dask", partitions, "250000"], false)?.remove(0);
        let figure = |key| number(&line, key);
        Ok(format!(
            "{partitions} | {:.0} | {:.0} | {:.0} | {:.0} | {:.0} | {:.6}",
            figure("seconds")?,
            figure("worker_mb")?,
            figure("sample_rows")?,
            figure("model_bytes")? / 1e3,
            figure("sums_bytes")? / 1e3,
            figure("rmse")? / figure("local_rmse")?,
        ))
    };
    print_table(
        "Partitions | Seconds | Peak MB of a worker | Rows to the client | Model, kB | Sums, kB | Test RMSE over one machine's",
        &["20", "60", "180"].map(row).into_iter().collect::<Result<Vec<_>>>()?,
    );
    Ok(())
}
