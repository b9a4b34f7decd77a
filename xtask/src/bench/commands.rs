//! Each command on small and large simulated tables, on one thread and on two.

use super::peers::Peers;
use super::print_table;
use super::product::{Product, simulated};
use crate::shell::scratch;
use anyhow::Result;
use rbf_inspect::Limits;
use std::ffi::OsStr;
use std::time::Instant;

/// The seconds that XGBoost is given.
const PATIENCE: &str = "300";
/// On a larger table, nobody reads an explanation of every row.
const MOST_EXPLAINED: usize = 200_000;

pub fn run(peers: &Peers) -> Result<()> {
    commands(peers)?;
    bounds()
}

fn commands(peers: &Peers) -> Result<()> {
    let (product, folder, mut rows) = (Product::build()?, scratch("bench")?, Vec::new());
    let [model, other, out] =
        ["fitted.rbf", "other.rbf", "command.out"].map(|name| folder.join(name));
    for (count, inputs) in
        [(100, 3), (100, 100), (5000, 1), (5000, 100), (200_000, 13), (2_000_000, 13)]
    {
        let table = simulated(count, inputs)?;
        let seconds = |words: &[&dyn AsRef<OsStr>], options: &str, threads: usize| {
            let options = format!("{options} --threads {threads}");
            let first = product.measure(words, &options)?.seconds;
            let again = (first < 3.0).then(|| product.fastest(2, words, &options)).transpose()?;
            anyhow::Ok(again.map_or(first, |again| again.seconds.min(first)))
        };
        let time = |words: &[&dyn AsRef<OsStr>], options: &str| {
            let (one, two) = (seconds(words, options, 1)?, seconds(words, options, 2)?);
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
            match count <= MOST_EXPLAINED {
                true => time(&[&"explain", &model, &table], "")?.1,
                false => String::new(),
            },
            time(&[&"report", &model, &table, &"-o", &out], "")?.1,
        ];
        rows.push(cells.join(" | "));
    }
    let header = "Rows x inputs | XGBoost's time over `fit`'s | `fit` | `fit`, 37 centres | `predict` | `score` | `explain` | `report`";
    print_table(header, &rows);
    Ok(())
}

fn bounds() -> Result<()> {
    let (product, model, mut rows) =
        (Product::build()?, scratch("bench")?.join("bounded.rbf"), Vec::new());
    for inputs in [2, 4, 8] {
        product.measure(
            &[&"fit", &simulated(5000, inputs)?, &"-o", &model],
            "-t y --set centers=64 --set shape=round",
        )?;
        let (network, start) = (rbf_io::load_model(&model)?, Instant::now());
        let proven = rbf_inspect::bounds(&network, &network.input_ranges(), Limits::default())?
            .swap_remove(0);
        let excess = (proven.upper - proven.lower) / (proven.max.value - proven.min.value) - 1.0;
        rows.push(format!(
            "{inputs} | {:.1}% | {} | {:.2}",
            100.0 * excess,
            proven.boxes,
            start.elapsed().as_secs_f64()
        ));
    }
    print_table(
        "Inputs, of 64 fitted centres | Bounds beyond the range found | Boxes | Seconds",
        &rows,
    );
    Ok(())
}
