//! Ten million simulated rows of 8 inputs, which are about 1 GB of CSV.

use super::kernels::random_block;
use super::peers::Peers;
use super::print_table;
use super::product::{Cost, Product, dataset, read, simulated};
use crate::shell::scratch;
use anyhow::Result;
use rbf_core::Network;
use rbf_fixtures::Random;
use rbf_train::Score;
use std::time::Instant;

const ROWS: usize = 10_000_000;
/// The seconds that XGBoost is given.
const PATIENCE: f64 = 60.0;

pub fn run(peers: &Peers) -> Result<()> {
    let (product, folder) = (Product::build()?, scratch("bench")?);
    let (table, test, model, out) = (
        simulated(ROWS, 8)?,
        simulated(100_000, 8)?,
        folder.join("large.rbf"),
        folder.join("out.csv"),
    );
    let path = table.to_string_lossy();
    let row = |job: &str, ours: f64, megabytes: String, peer: &str, theirs: f64| {
        format!("{job} | {ours:.1} | {megabytes} | {peer} {theirs:.1} | {:.1}x", theirs / ours)
    };

    let theirs = peers.figure(&["pandas-read", &path], "seconds")?;
    let start = Instant::now();
    drop(read(&table)?);
    let mut rows =
        vec![row("Read", start.elapsed().as_secs_f64(), String::new(), "pandas", theirs) + " |"];

    let mut spec = Network::from(random_block(64, 8, &mut Random::new(0))?).into_spec();
    spec.inputs.iter_mut().for_each(|input| input.name = input.name.replace('u', "x"));
    spec.positional = false;
    rbf_io::save_model(&spec.check()?, &model)?;
    let theirs =
        peers.figure(&["pandas-predict", &path, &out.to_string_lossy(), "64"], "seconds")?;
    let both = |job: &str, [one, two]: [Cost; 2], peer: &str, theirs: f64| {
        let row = row(job, two.seconds, format!("{:.0}", two.megabytes), peer, theirs);
        format!("{row} | {:.2}x", one.seconds / two.seconds)
    };
    let costs =
        product.on_one_and_two_threads(30.0, &[&"predict", &model, &table, &"-o", &out], "")?;
    rows.push(both("Predict, file to file", costs, "pandas and NumPy", theirs));

    let theirs = peers.figure(&["xgboost-fit", &path, &PATIENCE.to_string()], "seconds")?;
    let peer = if theirs < PATIENCE { "XGBoost" } else { "XGBoost, unfinished after" };
    let costs = product.on_one_and_two_threads(30.0, &[&"fit", &table, &"-o", &model], "-t y")?;
    rows.push(both("Default fit, from the file", costs, peer, theirs));
    print_table("Job | Seconds | Peak MB | Peer, seconds | Ratio | Two threads over one", &rows);
    let rmse = Score::of(&rbf_io::load_model(&model)?, &dataset(&read(&test)?)?)?[0].rmse();
    println!(
        "\nThe table is {} MB as f64. Its noise is 1; test RMSE {rmse:.4}.",
        ROWS * 9 * 8 / 1_000_000
    );
    Ok(())
}

/// The default fit of the longest table that is held whole, and of longer ones.
pub fn in_bounded_memory() -> Result<()> {
    let (product, model) = (Product::build()?, scratch("bench")?.join("long.rbf"));
    let test = read(&simulated(1_000_000, 8)?)?;
    let row = |rows: usize| {
        let cost = product.measure(&[&"fit", &simulated(rows, 8)?, &"-o", &model], "-t y")?;
        let rmse = Score::of(&rbf_io::load_model(&model)?, &dataset(&test)?)?[0].rmse();
        Ok(format!("{rows} | {:.1} | {:.0} | {rmse:.5}", cost.seconds, cost.megabytes))
    };
    let rows =
        [1_750_000, 3_000_000, 30_000_000].map(row).into_iter().collect::<Result<Vec<_>>>()?;
    print_table("Rows | Seconds | Peak MB | Test RMSE, where the noise is 1", &rows);
    Ok(())
}
