//! The crate's evaluator on sizes, layouts and options that nothing was tuned to.

use super::kernels::random_block;
use super::peers::{Peers, number};
use super::print_table;
use super::timing::fastest;
use anyhow::Result;
use rbf_core::{Activation, Evaluator, InstructionSet, Network, Real, Rows, Shape};
use rbf_fixtures::{Kind, Random};
use std::time::Duration;

const ROWS: usize = 2000;
const TIME: Duration = Duration::from_millis(100);

pub fn run(peers: &Peers) -> Result<()> {
    sizes(peers)?;
    options()
}

/// Nanoseconds a row, for rows that are laid out by row and passed `batch` at a time.
fn by_row<T: Real>(evaluator: &mut Evaluator<T>, x: &[f64], batch: usize) -> Result<f64> {
    let x: Vec<T> = x.iter().map(|&x| T::from_f64(x)).collect();
    let (width, mut y) = (x.len() / ROWS, vec![T::default(); batch]);
    let seconds = fastest(TIME, || {
        for rows in x.chunks(batch * width) {
            match batch {
                1 => evaluator.predict_row(rows, &mut y)?,
                _ => evaluator.predict(Rows::by_row(rows, width)?, &mut y)?,
            }
        }
        Ok(())
    })?;
    Ok(seconds * 1e9 / ROWS as f64)
}

fn by_column(evaluator: &mut Evaluator<f64>, x: &[f64]) -> Result<f64> {
    let (columns, mut y): (Vec<&[f64]>, _) = (x.chunks(ROWS).collect(), vec![0.0; ROWS]);
    let seconds = fastest(TIME, || Ok(evaluator.predict(Rows::by_column(&columns)?, &mut y)?))?;
    Ok(seconds * 1e9 / ROWS as f64)
}

fn normal_rows(inputs: usize) -> Vec<f64> {
    let mut random = Random::new(1);
    (0..ROWS * inputs).map(|_| random.normal()).collect()
}

fn sizes(peers: &Peers) -> Result<()> {
    let mut table = Vec::new();
    for centers in [2, 37, 1000] {
        for inputs in [1, 3, 13, 100] {
            let size = [centers, inputs].map(|count| count.to_string());
            let theirs = peers.run("throughput.py", &["c-predict", &size[0], &size[1]], true)?;
            let [double, single] = ["float64", "float32"].map(|key| number(&theirs[0], key));
            let (double, single) = (double?, single?);
            let model = Network::from(random_block(centers, inputs, &mut Random::new(0))?);
            let (x, evaluator) = (normal_rows(inputs), &mut model.evaluator::<f64>()?);
            let ours = by_column(evaluator, &x)?;
            let ratios = [
                double / ours,
                double / by_row(evaluator, &x, ROWS)?,
                double / by_row(evaluator, &x, 100)?,
                double / by_row(evaluator, &x, 1)?,
                single / by_row(&mut model.evaluator::<f32>()?, &x, ROWS)?,
            ];
            let ratios = ratios.map(|ratio| format!("{ratio:.2}x")).join(" | ");
            table.push(format!("{centers} x {inputs} | {ours:.0} | {ratios}"));
        }
    }
    let header =
        "Centres x inputs | ns a row | By column | By row | 100 rows a call | One row a call | f32";
    print_table(header, &table);
    Ok(())
}

fn options() -> Result<()> {
    let (base, x) = (Kind::neuron(37, 13), normal_rows(13));
    let evaluator = |kind: Kind| Random::new(0).single(kind).evaluator::<f64>();
    let mut cases = Vec::new();
    for shape in [Shape::Axes, Shape::Rotated] {
        cases.push((shape.to_string(), evaluator(Kind { shape, ..base })?, 1.0));
    }
    for &activation in &Activation::ALL[1..] {
        cases.push((activation.to_string(), evaluator(Kind { activation, ..base })?, 1.0));
    }
    cases.push(("far from every centre".into(), evaluator(base)?, 1e6));
    for set in InstructionSet::available() {
        cases.push((set.to_string(), evaluator(base)?.on(set), 1.0));
    }
    let mut table = Vec::new();
    for (name, mut case, stretch) in cases {
        let stretched: Vec<f64> = x.iter().map(|x| x * stretch).collect();
        let ratio = by_column(&mut case, &stretched)? / by_column(&mut evaluator(base)?, &x)?;
        table.push(format!("{name} | {ratio:.2}"));
    }
    print_table("37 x 13 | Time over that of round bumps near the data", &table);
    Ok(())
}
