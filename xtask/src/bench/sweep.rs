//! Sizes, layouts and options that nothing was tuned to. It has no peer: it looks for cliffs.

use super::print_table;
use super::product::{Product, simulated};
use crate::shell::scratch;
use anyhow::Result;
use rbf_core::{Activation, InstructionSet, Network, Rows, Shape};
use rbf_fixtures::{Kind, Random};
use rbf_inspect::Limits;
use std::time::Instant;

const ROWS: usize = 2048;

/// Seconds of the fastest run in about a twentieth of a second.
fn quickest(mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    let (begun, mut best) = (Instant::now(), f64::INFINITY);
    while best.is_infinite() || begun.elapsed().as_millis() < 50 {
        let start = Instant::now();
        work()?;
        best = best.min(start.elapsed().as_secs_f64());
    }
    Ok(best)
}

/// Nanoseconds a row: by column, by row, one at a time, far away, in f32, and without vectors.
fn evaluation(model: &Network) -> Result<String> {
    let width = model.inputs.len();
    let near = Random::new(1).vector(ROWS * width, -2.0, 2.0);
    let (far, narrow): (Vec<f64>, Vec<f32>) = near.iter().map(|&x| (x * 1e6, x as f32)).unzip();
    let (columns, mut y, mut y32): (Vec<&[f64]>, _, _) =
        (near.chunks(ROWS).collect(), vec![0.0; ROWS], vec![0.0; ROWS]);
    let (mut double, mut single) = (model.evaluator()?, model.evaluator()?);
    let mut portable = model.evaluator()?.on(InstructionSet::portable());
    let times = [
        quickest(|| Ok(double.predict(Rows::by_column(&columns)?, &mut y)?))?,
        quickest(|| Ok(double.predict(Rows::by_row(&near, width)?, &mut y)?))?,
        quickest(|| {
            Ok(near.chunks(width).try_for_each(|row| double.predict_row(row, &mut y[..1]))?)
        })?,
        quickest(|| Ok(double.predict(Rows::by_row(&far, width)?, &mut y)?))?,
        quickest(|| Ok(single.predict(Rows::by_row(&narrow, width)?, &mut y32)?))?,
        quickest(|| Ok(portable.predict(Rows::by_column(&columns)?, &mut y)?))?,
    ];
    Ok(times.map(|seconds| format!("{:.0}", seconds * 1e9 / ROWS as f64)).join(" | "))
}

pub fn run() -> Result<()> {
    let base = Kind::neuron(37, 13);
    let mut kinds: Vec<Kind> = [(2, 1), (37, 3), (37, 13), (2, 100), (1000, 13), (1000, 100)]
        .map(|(n, m)| Kind::neuron(n, m))
        .into();
    kinds.extend([Shape::Axes, Shape::Rotated].map(|shape| Kind { shape, ..base }));
    kinds.extend(
        [Activation::Relu, Activation::Tanh, Activation::Softplus]
            .map(|activation| Kind { activation, ..base }),
    );
    let row = |kind: &Kind| {
        Ok(format!(
            "{} x {}, {}, {} | {}",
            kind.centers,
            kind.inputs,
            kind.shape,
            kind.activation,
            evaluation(&Random::new(0).single(*kind))?
        ))
    };
    print_table(
        "ns a row | By column | By row | One row | Far away | f32 | Portable",
        &kinds.iter().map(row).collect::<Result<Vec<_>>>()?,
    );
    commands()?;
    bounds()
}

fn commands() -> Result<()> {
    let (product, folder, mut rows) = (Product::build()?, scratch("bench")?, Vec::new());
    let (model, out) = (folder.join("sweep.rbf"), folder.join("sweep.out"));
    for (count, inputs) in [(100, 3), (100, 100), (5000, 1), (5000, 100), (200_000, 13)] {
        let table = simulated(count, inputs)?;
        let mut cells = vec![format!("{count} x {inputs}")];
        for (words, options) in [
            (
                &[&"fit" as &dyn AsRef<std::ffi::OsStr>, &table, &"-o", &model][..],
                "-t y --set centers=37 --set shape=axes --set train.steps=40",
            ),
            (&[&"fit", &table, &"-o", &model], "-t y"),
            (&[&"predict", &model, &table, &"-o", &out], ""),
            (&[&"report", &model, &table, &"-o", &out], ""),
        ] {
            let [one, two] = [1, 2]
                .map(|threads| product.measure(words, &format!("{options} --threads {threads}")));
            cells.push(format!("{:.3} / {:.3}", one?.seconds, two?.seconds));
        }
        rows.push(cells.join(" | "));
    }
    print_table(
        "Rows x inputs; seconds on 1 / 2 threads | Fit of 37 centres | Default fit | Predict | Report",
        &rows,
    );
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
