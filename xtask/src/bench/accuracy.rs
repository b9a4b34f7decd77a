//! `rbf fit` with no options, beside XGBoost.

use super::peers::{Peers, number, xgboost};
use super::print_table;
use super::product::{DATA_SETS, Product, dataset, read};
use crate::shell::scratch;
use anyhow::Result;
use rbf_core::Rows;
use rbf_train::Score;
use std::path::Path;
use std::time::Instant;

pub fn run(peers: &Peers, data: &Path) -> Result<()> {
    let (product, model) = (Product::build()?, scratch("bench")?.join("fit.rbf"));
    let (mut rows, mut logs) = (Vec::new(), [0.0; 4]);
    for name in DATA_SETS {
        let (train, test) =
            (data.join(format!("{name}_train.csv")), read(&data.join(format!("{name}_test.csv")))?);
        let theirs = xgboost(peers, data, name, 1)?;
        let their_speed =
            peers.figure(&["xgboost-predict", &train.to_string_lossy()], "ns_per_row")?;
        let cost = product.measure(
            &[&"fit", &train, &"-o", &model, &"-t", &test.names[test.names.len() - 1]],
            "",
        )?;
        let network = rbf_io::load_model(&model)?;

        let repeated = |column: &Vec<f64>| column.iter().copied().cycle().take(16_384).collect();
        let columns: Vec<Vec<f64>> =
            test.columns[..network.inputs.len()].iter().map(repeated).collect();
        let (columns, mut speed): (Vec<&[f64]>, _) =
            (columns.iter().map(Vec::as_slice).collect(), f64::INFINITY);
        for _ in 0..5 {
            let start = Instant::now();
            rbf_train::predict(&network, Rows::by_column(&columns)?)?;
            speed = speed.min(start.elapsed().as_secs_f64() * 1e9 / 16_384.0);
        }

        let ours = [
            Score::of(&network, &dataset(&test)?)?[0].rmse(),
            network.parameter_count() as f64,
            cost.seconds,
            speed,
        ];
        let theirs = [
            number(&theirs, "rmse")?,
            number(&theirs, "parameters")?,
            number(&theirs, "seconds")?,
            their_speed,
        ];
        let ratios: [f64; 4] = std::array::from_fn(|at| ours[at] / theirs[at]);
        logs.iter_mut()
            .zip(ratios)
            .for_each(|(sum, ratio)| *sum += ratio.ln() / DATA_SETS.len() as f64);
        rows.push(format!(
            "{name} | {:.3e} | {} | {:.2} | {}",
            ours[0],
            ours[1],
            ours[2],
            shown(ratios)
        ));
    }
    rows.push(format!("geometric mean | | | | {}", shown(logs.map(f64::exp))));
    print_table(
        "Data | Test RMSE | Parameters | Fit, s | Over XGBoost's: RMSE | parameters | fit time | predict time",
        &rows,
    );
    Ok(())
}

fn shown([rmse, size, fit, predict]: [f64; 4]) -> String {
    format!("{rmse:.3} | 1/{:.0} | {fit:.2} | 1/{:.0}", 1.0 / size, 1.0 / predict)
}
