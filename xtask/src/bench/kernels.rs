//! The three inner jobs, on the problem that `peers/kernels.py` sets.

use super::peers::{Peers, number};
use super::print_table;
use super::timing::fastest;
use anyhow::{Context, Result};
use rbf_core::{Block, BlockSpec, Loss, Matrix, Real, Rows, Scratch};
use rbf_fixtures::Random;
use std::hint::black_box;

pub const ROWS: usize = 16_384;

pub fn run(peers: &Peers) -> Result<()> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build()?;
    let mut table = Vec::new();
    for job in ["predict", "gradient", "kmeans"] {
        let theirs = peers.run("kernels.py", &[job], true)?;
        for (centers, inputs) in [(16, 2), (64, 8)] {
            for precision in ["float32", "float64"] {
                let time = if precision == "float32" { time::<f32> } else { time::<f64> };
                let ours = pool.install(|| time(job, centers, inputs))? * 1e9 / ROWS as f64;
                let same = theirs
                    .iter()
                    .filter(|line| line["centres"] == centers && line["precision"] == precision);
                let times = same.map(|line| {
                    Ok((number(line, "ns_per_row")?, line["peer"].as_str().unwrap_or("?")))
                });
                let best = times
                    .collect::<Result<Vec<_>>>()?
                    .into_iter()
                    .min_by(|a, b| a.0.total_cmp(&b.0));
                let (time, peer) = best.context("no peer ran")?;
                table.push(format!("{job} | {centers} x {inputs} | {precision} | {ours:.1} | {peer} {time} | {:.1}x", time / ours));
            }
        }
    }
    print_table(
        "Job | Centres x inputs | Precision | rbf, ns a row | Fastest peer | Ratio",
        &table,
    );
    Ok(())
}

/// A normalized block with round bumps, as the peers evaluate.
pub fn random_block(centers: usize, inputs: usize, random: &mut Random) -> Result<Block> {
    let spec = BlockSpec {
        centers: Matrix::from_fn(centers, inputs, |_, _| random.normal()),
        widths: Matrix::from_fn(centers, 1, |_, _| (0.5 / random.uniform(0.3, 1.0)).sqrt()),
        output_weights: Matrix::from_fn(1, centers, |_, _| random.normal()),
        bias: vec![0.0],
        normalize: true,
        ..BlockSpec::default()
    };
    Ok(spec.check()?)
}

/// Seconds for one pass over the rows.
fn time<T: Real>(job: &str, centers: usize, inputs: usize) -> Result<f64> {
    let random = &mut Random::new(0);
    let table: Vec<T> = (0..ROWS * (inputs + 1)).map(|_| T::from_f64(random.normal())).collect();
    let columns: Vec<&[T]> = table.chunks(ROWS).collect();
    let (x, y) = (Rows::by_column(&columns[1..])?, Rows::by_column(&columns[..1])?);
    let kernel = random_block(centers, inputs, random)?.kernel::<T>()?;
    let (mut scratch, mut outputs) = (Scratch::new(), vec![T::default(); ROWS]);
    let time = std::time::Duration::from_millis(700);
    match job {
        "predict" => {
            fastest(time, || Ok(kernel.predict(x, black_box(&mut outputs), &mut scratch)?))
        }
        "gradient" => fastest(time, || {
            Ok(black_box(kernel.gradient(x, Loss::squared(y), None, &mut scratch)).map(drop)?)
        }),
        _ => {
            let seeds = Matrix::from_fn(centers, inputs, |i, j| x.get(i, j).to_f64());
            let lloyd = || rbf_place::lloyd(x, seeds.clone(), 20);
            Ok(fastest(time, || Ok(black_box(lloyd()).map(drop)?))? / lloyd()?.iterations as f64)
        }
    }
}
