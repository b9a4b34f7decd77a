//! Prediction intervals and constraints, beside XGBoost; and proven bounds.

use super::peers::{Peers, number};
use super::print_table;
use super::product::{DATA_SETS, Product, fit_with, read, sets_in, simulated};
use super::summary::summaries;
use crate::shell::scratch;
use anyhow::{Context, Result, ensure};
use rbf::{Model, Options, PredictOptions, ProofOptions, Table};
use rbf_fixtures::{Random, to_csv};
use std::path::Path;
use std::time::Instant;

fn default_fit(folder: &Path, name: &str) -> Result<Model> {
    fit_with(folder, name, Default::default())
}

/// For each row: whether its 90% interval holds it, and the width of that.
fn judged(model: &Model, test: &Path) -> Result<Vec<[f64; 2]>> {
    let options = PredictOptions { interval: Some(0.9), ..PredictOptions::default() };
    let (ends, table) = (model.predict_with(&Table::file(test), &options)?.columns, read(test)?);
    let rows = ends[1].iter().zip(&ends[2]).zip(table.columns.last().context("no target")?);
    Ok(rows.map(|((low, high), y)| [f64::from((low..=high).contains(&y)), high - low]).collect())
}

fn means(rows: impl Iterator<Item = [f64; 2]> + Clone) -> [f64; 2] {
    [0, 1].map(|at| rows.clone().map(|row| row[at]).sum::<f64>() / rows.clone().count() as f64)
}

pub fn intervals(peers: &Peers, data: &Path) -> Result<()> {
    let (mut rows, mut ratios) = (Vec::new(), Vec::new());
    let plain = DATA_SETS
        .into_iter()
        .filter(|&name| name != "energy")
        .chain(["california16"])
        .map(|name| (data.to_owned(), name.to_owned()));
    let mut sets: Vec<_> = plain.collect();
    for folder in ["mixed", "logs"].map(|name| data.join(name)) {
        sets.extend(sets_in(&folder)?.into_iter().map(|name| (folder.clone(), name)));
    }
    for (folder, name) in sets {
        let model = default_fit(&folder, &name)?;
        let [held, width] =
            means(judged(&model, &folder.join(format!("{name}_test.csv")))?.into_iter());
        let theirs = peers
            .run("assurance.py", &["interval", &folder.to_string_lossy(), &name], false)?
            .remove(0);
        let size: usize =
            model.network().auxiliary.iter().map(|node| node.operation.parameter_count()).sum();
        let (ratio, their_share) = (width / number(&theirs, "width")?, number(&theirs, "held")?);
        rows.push(format!(
            "{name} | {:.1}% | {:.1}% | {ratio:.3} | {size}",
            100.0 * held,
            100.0 * their_share
        ));
        ratios.push([ratio]);
    }
    rows.extend(summaries(&ratios).map(|(name, [ratio])| format!("{name} | | | {ratio:.3} |")));
    print_table(
        "Data | Test rows held | by XGBoost's | Mean width over XGBoost's | Further parameters",
        &rows,
    );

    let folder = data.join("small");
    let held = |name: &String| {
        Ok(100.0
            * means(
                judged(&default_fit(&folder, name)?, &folder.join(format!("{name}_test.csv")))?
                    .into_iter(),
            )[0])
    };
    let mut shares = sets_in(&folder)?.iter().map(held).collect::<Result<Vec<_>>>()?;
    shares.sort_by(f64::total_cmp);
    let mean = shares.iter().sum::<f64>() / shares.len() as f64;
    print_table(
        "Small tables: mean share held | median | least",
        &[format!("{mean:.1}% | {:.1}% | {:.1}%", shares[shares.len() / 2], shares[0])],
    );
    fifths()
}

/// Noise that grows tenfold along the first input.
fn fifths() -> Result<()> {
    let (folder, mut rows) = (scratch("bench")?, Vec::new());
    for count in [1000, 5000, 20_000] {
        let mut shares = Vec::new();
        for seed in 0..5 {
            let random = &mut Random::new(seed);
            let [train, test] = [count, 20_000].map(|rows| {
                let mut table = random.table(rows, 3, 0.0, |x| (3.0 * x[0]).sin() + x[1] * x[2]);
                (0..rows).for_each(|row| {
                    table[3][row] += 0.03 * (5.5 + 4.5 * table[0][row]) * random.normal()
                });
                table
            });
            std::fs::write(folder.join("fan_train.csv"), to_csv(&train))?;
            std::fs::write(folder.join("fan_test.csv"), to_csv(&test))?;
            let all = judged(&default_fit(&folder, "fan")?, &folder.join("fan_test.csv"))?;
            let fifth = |at| {
                means(
                    all.iter()
                        .zip(&test[0])
                        .filter(|row| ((row.1 + 1.0) * 2.5) as usize == at)
                        .map(|row| *row.0),
                )[0]
            };
            shares.extend((0..5).map(|at| 100.0 * fifth(at)));
        }
        shares.sort_by(f64::total_cmp);
        rows.push(format!("{count} | {:.1}% | {:.1}% | {:.1}%", shares[0], shares[12], shares[24]));
    }
    print_table("Rows | Least share held, of 5 fifths x 5 seeds | median | greatest", &rows);
    Ok(())
}

type Truth = fn(&[f64]) -> f64;

/// Each rises along every input from -1 to 1.
const TRUTHS: [(&str, usize, Truth); 8] = [
    ("a step", 1, |x| (7.0 * x[0] - 1.0).tanh()),
    ("a dead band, then a power", 1, |x| x[0].max(0.0).powi(2)),
    ("a product", 2, |x| (x[0] + 1.0) * (x[1] + 1.0).powf(1.5)),
    ("the lesser of two", 2, |x| x[0].min(x[1])),
    ("a ridge and a cube", 4, |x| (x[0] + 2.0 * x[1] + x[2]).tanh() + x[3].powi(3)),
    ("two saturating products", 4, |x| {
        (1.0 - (-(x[0] + 1.0) * (x[1] + 1.2)).exp()) * (2.0 + x[2] + x[3].exp())
    }),
    ("a sum of steps", 8, |x| {
        x.iter().zip(1..).map(|(x, j)| (f64::from(j) * x - 0.5).tanh()).sum()
    }),
    ("a ridge and two products", 8, |x| {
        2.0 * (x[0] + x[1] + x[2]).tanh()
            + (x[3] + 1.0) * (x[4] + 1.0) / 2.0
            + (x[5] + x[6]).exp() / 3.0
            + x[7]
    }),
];

pub fn constraints(peers: &Peers) -> Result<()> {
    let (folder, mut rows, mut figures) = (scratch("bench")?, Vec::new(), Vec::new());
    let [train, test, exact] =
        ["train", "test", "exact"].map(|part| folder.join(format!("rising_{part}.csv")));
    for (&(name, dim, truth), count) in
        TRUTHS.iter().flat_map(|truth| [(truth, 300), (truth, 3000)])
    {
        let clean = Random::new(0).table(5000, dim, 0.0, truth);
        let noise = 0.05 * rbf_place::ColumnStatistics::of(&clean[dim]).std;
        std::fs::write(&exact, to_csv(&clean))?;
        std::fs::write(&train, to_csv(&Random::new(1).table(count, dim, noise, truth)))?;
        std::fs::write(&test, to_csv(&Random::new(2).table(5000, dim, noise, truth)))?;
        let (rises, free): (Vec<_>, _) =
            ((1..=dim).map(|j| format!("x{j}")).collect(), default_fit(&folder, "rising")?);
        let start = Instant::now();
        let (model, _) = rbf::fit(
            &Table::file(&train),
            &Options { rises: rises.clone(), ..Options::for_target("y") },
        )?;
        let seconds = start.elapsed().as_secs_f64();
        for (input, name) in rises.into_iter().enumerate() {
            let proof = model.prove(&ProofOptions {
                monotone: Some(name),
                tolerance: 1e9,
                ..ProofOptions::default()
            })?;
            ensure!(proof.is_monotone() && rises_densely(&model, input)?, "{proof}");
        }
        let error = |model: &Model, table: &Path| {
            Ok::<_, rbf::Error>(model.score(&Table::file(table))?.outputs[0].rmse)
        };
        let place = folder.to_string_lossy();
        let theirs = peers.run(
            "assurance.py",
            &[vec!["monotone", &place, "rising"], vec!["1"; dim]].concat(),
            false,
        )?;
        let own = error(&model, &test)?;
        let row = [
            own / error(&free, &test)?,
            own / number(&theirs[0], "rmse")?,
            error(&model, &exact)? / error(&free, &exact)?,
            seconds,
        ];
        rows.push(format!(
            "{dim}: {name} | {count} | {:.3} | {:.3} | {:.2} | {:.1}",
            row[0], row[1], row[2], row[3]
        ));
        figures.push(row);
    }
    rows.extend(summaries(&figures).map(|(name, row)| {
        format!("{name} | | {:.3} | {:.3} | {:.2} | {:.1}", row[0], row[1], row[2], row[3])
    }));
    print_table(
        "Inputs and truth | Rows | Test RMSE over the free fit's | over XGBoost's | Distance from the truth over the free fit's | Fit, s",
        &rows,
    );
    Ok(())
}

fn rises_densely(model: &Model, input: usize) -> Result<bool> {
    const STEPS: usize = 500;
    let (random, dim) = (&mut Random::new(3), model.network().inputs.len());
    let mut rows: Vec<f64> =
        (0..400).flat_map(|_| random.vector(dim, -1.2, 1.2).repeat(STEPS)).collect();
    rows.chunks_mut(dim)
        .enumerate()
        .for_each(|(at, row)| row[input] = 2.4 * (at % STEPS) as f64 / STEPS as f64 - 1.2);
    let outputs = rbf_train::predict(model.network(), rbf_core::Rows::by_row(&rows, dim)?)?;
    Ok(outputs.chunks(STEPS).all(|line| line.is_sorted_by(|a, b| *a <= b + 1e-9)))
}

pub fn bounds(data: &Path) -> Result<()> {
    let (product, path, mut models) =
        (Product::build()?, scratch("bench")?.join("bounded.rbf"), Vec::new());
    for inputs in [2, 4, 8] {
        product.measure(
            &[&"fit", &simulated(5000, inputs)?, &"-o", &path],
            "-t y --set centers=64 --set shape=round",
        )?;
        models.push(("64 round centres".to_owned(), Model::load(&path)?));
    }
    let small = data.join("small");
    for (folder, name) in [
        (&*small, "borehole320"),
        (&small, "borehole320n"),
        (data, "power"),
        (data, "concrete"),
        (data, "kin8nm"),
    ] {
        models.push((format!("the default fit of {name}"), default_fit(folder, name)?));
    }
    let row = |(name, model): &(String, Model)| {
        let (network, start) = (model.network(), Instant::now());
        let proven = model.prove(&ProofOptions::default())?.outputs.remove(0).bounds;
        let (seconds, random, ranges) =
            (start.elapsed().as_secs_f64(), &mut Random::new(1), network.input_ranges());
        let sample = (0..1_000_000)
            .flat_map(|_| &ranges)
            .map(|&[low, high]| (low + (high - low) * random.uniform(-0.2, 1.2)).clamp(low, high));
        let outputs = rbf_train::predict(
            network,
            rbf_core::Rows::by_row(&sample.collect::<Vec<_>>(), ranges.len())?,
        )?;
        ensure!(
            outputs.iter().all(|y| (proven.lower..=proven.upper).contains(y)),
            "{name} leaves its bounds"
        );
        let (range, weights) = (
            proven.max.value - proven.min.value,
            network.blocks().flat_map(|block| block.1.output_weights.values()),
        );
        let (excess, cancelling) = (
            (proven.upper - proven.lower) / range - 1.0,
            weights.map(|weight| weight.abs()).sum::<f64>() / range,
        );
        Ok(format!(
            "{name} | {} | {} | {:.1}% | {} | {seconds:.2}",
            ranges.len(),
            rbf::rounded(cancelling, 2),
            100.0 * excess,
            proven.boxes
        ))
    };
    let header = "Model | Inputs | Sum of weights over the range | Bounds beyond the range found | Boxes | Seconds";
    print_table(header, &models.iter().map(row).collect::<Result<Vec<_>>>()?);
    Ok(())
}
