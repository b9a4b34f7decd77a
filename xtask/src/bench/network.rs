//! `rbf grow` on the rows and features of TorchSONN's California tutorial.

use super::peers::{Peers, number, xgboost};
use super::print_table;
use super::product::{DATA_SETS, Product, dataset, read, simulated};
use crate::shell::{root, scratch};
use anyhow::{Result, ensure};
use rbf_core::NeuronConfig;
use rbf_net::{Event, GrowConfig};
use rbf_place::ColumnStatistics;
use rbf_train::{Dev, Score};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

fn files(data: &Path) -> [PathBuf; 3] {
    ["train", "dev", "test"].map(|part| data.join(format!("california16_{part}.csv")))
}

pub fn layer(peers: &Peers, data: &Path) -> Result<()> {
    let (product, [train, dev, _], model) =
        (Product::build()?, files(data), scratch("bench")?.join("layer.rbf"));
    let unit = number(&xgboost(peers, data, "california", 3)?, "seconds")?;
    let options = "-t MedHouseVal --set centers=8 --set shape=round --set train.max_layer_count=1 --set finetune_end_to_end=false";
    let cost = product.fastest(5, &[&"grow", &train, &"--dev", &dev, &"-o", &model], options)?;

    let (train, dev, errors) = (read(&train)?, read(&dev)?, OnceLock::new());
    let families = vec![NeuronConfig { centers: 8, ..NeuronConfig::default() }];
    let grower =
        GrowConfig { families, max_layer_count: 1, finetune_steps: 0, ..GrowConfig::default() }
            .check()?;
    grower.grow(&dataset(&train)?, &Dev::Rows(dataset(&dev)?), &|event| {
        if let Event::Layer(report) = event {
            errors.get_or_init(|| report.candidates.clone());
        }
    })?;
    // The recorded errors are over the variance of the rows that they were measured on.
    let [train_std, dev_std] =
        [&train, &dev].map(|table| ColumnStatistics::of(&table.columns[16]).std);
    let (candidates, theirs) = (
        errors.into_inner().unwrap_or_default(),
        read(&root().join("testdata/reference/california16_rbf8_pairs.csv"))?.columns,
    );
    let pairs = theirs[0].iter().zip(&theirs[1]).map(|(&i, &j)| vec![i as usize, j as usize]);
    ensure!(
        pairs.eq(candidates.iter().map(|candidate| candidate.sources.clone())),
        "the pairs differ"
    );
    let ours: Vec<f64> = candidates
        .iter()
        .map(|candidate| candidate.dev_error * (train_std / dev_std).powi(2))
        .collect();
    let wins = ours.iter().zip(&theirs[3]).filter(|(ours, theirs)| ours < theirs).count();
    let errors = |errors: &[f64]| {
        format!(
            "{:.4} | {:.3}",
            ColumnStatistics::range_of(errors)[0],
            ColumnStatistics::of(errors).mean
        )
    };
    let rows = [
        format!(
            "rbf | {:.3} | {:.2} | {:.0} | {} | {wins} of 120",
            cost.seconds,
            cost.seconds / unit,
            cost.megabytes,
            errors(&ours)
        ),
        format!(
            "TorchSONN, as recorded | 143 | 64 | 2,400 | {} | {} of 120",
            errors(&theirs[3]),
            120 - wins
        ),
    ];
    print_table(
        &format!(
            "One layer | Seconds | XGBoost fits of {unit} s | MB | Best dev error | Mean | Pairs won"
        ),
        &rows,
    );
    Ok(())
}

pub fn whole(peers: &Peers, data: &Path) -> Result<()> {
    let (product, [train, dev, test], model) =
        (Product::build()?, files(data), scratch("bench")?.join("network.rbf"));
    let unit = number(&xgboost(peers, data, "california", 3)?, "seconds")?;
    let ([low, high], test) =
        (ColumnStatistics::range_of(&read(&train)?.columns[16]), read(&test)?);
    let mut rows = Vec::new();
    for neuron in ["--set centers=8 --set shape=round", ""] {
        let (mut errors, mut seconds, mut parameters) = (Vec::new(), 0.0, 0);
        for seed in 10..14 {
            let options = format!(
                "-t MedHouseVal {neuron} --set model.nbest_neurons=24 --set train.censor_target_at=5 --set train.seed={seed}"
            );
            seconds += product
                .measure(&[&"grow", &train, &"--dev", &dev, &"-o", &model], &options)?
                .seconds
                / 4.0;
            let network = rbf_io::load_model(&model)?;
            let misses = dataset(&test)?
                .predict(&network)?
                .into_iter()
                .zip(&test.columns[16])
                .map(|(y, truth)| (y.clamp(low, high) - truth).powi(2));
            errors.push(misses.sum::<f64>() / test.row_count() as f64);
            parameters += network.parameter_count();
        }
        let ColumnStatistics { mean, range: [least, most], .. } = ColumnStatistics::of(&errors);
        let name = if neuron.is_empty() { "default" } else { "8 round centres" };
        rows.push(format!(
            "{name} | {mean:.4} | {least:.4} to {most:.4} | {} | {seconds:.1} | {:.1}",
            parameters / 4,
            seconds / unit
        ));
    }
    print_table(
        &format!(
            "Neuron | Mean test MSE | Four seeds | Parameters | Seconds | XGBoost fits of {unit} s"
        ),
        &rows,
    );
    Ok(())
}

pub fn growth(data: &Path) -> Result<()> {
    let (product, model, mut rows) =
        (Product::build()?, scratch("bench")?.join("grown.rbf"), Vec::new());
    for name in DATA_SETS {
        let (train, test) =
            (data.join(format!("{name}_train.csv")), read(&data.join(format!("{name}_test.csv")))?);
        let cost = product.measure(
            &[&"grow", &train, &"-o", &model, &"-t", &test.names[test.names.len() - 1]],
            "",
        )?;
        let (network, test) = (rbf_io::load_model(&model)?, dataset(&test)?);
        let (truth, rmse) = (test.target(0), Score::of(&network, &test)?[0].rmse());
        let worst = test
            .predict(&network)?
            .iter()
            .zip(truth.iter())
            .map(|(y, truth)| (y - truth).abs())
            .fold(0.0, f64::max);
        let [low, high] = ColumnStatistics::range_of(&truth);
        rows.push(format!(
            "{name} | {rmse:.3e} | {:.2} | {} | {:.1}",
            worst / (high - low),
            network.parameter_count(),
            cost.seconds
        ));
    }
    print_table("Data | Test RMSE | Worst error over the range | Parameters | Seconds", &rows);

    rows.clear();
    for (count, candidates) in [(20_000, 200), (200_000, 200), (20_000, 2000), (200_000, 2000)] {
        let options = format!(
            "-t y --set model.max_neuron_models={candidates} --set train.max_layer_count=1 --set finetune_end_to_end=false"
        );
        let cost = product.measure(&[&"grow", &simulated(count, 64)?, &"-o", &model], &options)?;
        rows.push(format!("{count} | {candidates} | {:.2} | {:.0}", cost.seconds, cost.megabytes));
    }
    print_table("Rows, of 64 inputs | Candidates | Seconds | MB", &rows);
    Ok(())
}
