//! A small GMDH loop on `rbf-core` alone, with its own placement and its own optimizer.
//!
//! Each layer fits a neuron to every pair of its inputs and keeps the best three, whose outputs
//! join the raw inputs in the next layer.

use rbf_core::{Error, Loss, Matrix, Neuron, NeuronConfig, Rows, Scratch, Start};

const ROWS: usize = 900;
/// Rows before this one are fitted; the others choose the survivors.
const FITTED: usize = 600;

fn main() -> Result<(), Error> {
    let column = |step: f64| (0..ROWS).map(|i| 3.4 * (i as f64 * step).fract() - 1.7).collect();
    let raw: [Vec<f64>; 3] = [0.819_173, 0.671_044, 0.549_700].map(column);
    let target: Vec<f64> =
        (0..ROWS).map(|i| (0.5 * raw[0][i] * raw[1][i] + 0.7 * raw[2][i]).sin()).collect();

    let (mut inputs, mut best) = (raw.to_vec(), Vec::new());
    for layer in 1..=4 {
        let mut candidates = Vec::new();
        for (i, first) in inputs.iter().enumerate() {
            for second in &inputs[i + 1..] {
                candidates.push(fit_pair(Rows::by_column(&[first, second])?, &target)?);
            }
        }
        candidates.sort_by(|a, b| a.0.total_cmp(&b.0));
        println!("layer {layer}: mean squared error {:.5} on unseen rows", candidates[0].0);
        best.push(candidates[0].0);
        inputs =
            candidates.into_iter().take(3).map(|(_, output)| output).chain(raw.clone()).collect();
    }
    assert!(best[3] < best[0] / 4.0, "the layers should help");
    Ok(())
}

/// A neuron's error on the unseen rows, and its output for all rows.
fn fit_pair(rows: Rows<'_, f64>, target: &[f64]) -> Result<(f64, Vec<f64>), Error> {
    // Any placement will do: here, some of the rows.
    let options = NeuronConfig { centers: 8, ..NeuronConfig::default() }.check()?;
    let centers = Matrix::from_fn(8, 2, |i, j| rows.get(7 * i, j));
    let neuron = Neuron::new(
        options,
        Start { centers, widths: vec![0.8; 8], radii: Some(vec![1.6; 8]) },
        1,
    )?;

    // Any optimizer will do: here, gradient descent with momentum.
    let (mut parameters, scratch) = (vec![0.0; neuron.parameter_count()], &mut Scratch::new());
    let mut velocity = parameters.clone();
    let loss = Loss::squared(Rows::by_row(&target[..FITTED], 1)?);
    for _ in 0..500 {
        let kernel = neuron.bake(&parameters)?.kernel()?;
        let sums = kernel.gradient(rows.slice(0..FITTED), loss, None, scratch)?;
        for (at, slope) in neuron.pull_back(&parameters, &sums)?.into_iter().enumerate() {
            velocity[at] = 0.9 * velocity[at] - 0.3 * slope / FITTED as f64;
            parameters[at] += velocity[at];
        }
    }

    let mut output = vec![0.0; ROWS];
    neuron.bake(&parameters)?.kernel()?.predict(rows, &mut output, scratch)?;
    let squared: f64 = (FITTED..ROWS).map(|i| (output[i] - target[i]).powi(2)).sum();
    Ok((squared / (ROWS - FITTED) as f64, output))
}

#[test]
fn it_runs() {
    main().unwrap();
}
