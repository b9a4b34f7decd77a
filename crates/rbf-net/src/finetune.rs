//! Training every parameter of a grown network at once.
//!
//! Adam on small batches does most of it: its decay and its averaging hold back the thousands of
//! parameters that L-BFGS would spend on noise. L-BFGS follows, and gains where there is little.

use crate::backprop::Backprop;
use crate::graph::Graph;
use crate::signals::Signals;
use crate::{FineTuning, Grower};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::Real;
use rbf_train::{Adam, Descent, Error, Pace, Progress, Trainable, draw_batch};

/// A batch is made of stretches of so many rows, each a task for one thread.
const STRETCH: usize = 256;
const BASIS_RATE: f64 = 0.03;
/// Relative to the size of the cell's weights, which is small on a residual.
const WEIGHT_RATE: f64 = 0.01;
const HEAD_RATE: f64 = 3e-4;
/// The rates fall in a line, to this share of their start.
const LAST_SPEED: f64 = 0.3;
/// See [`decay`].
const PRIOR: f64 = 130.0;
const MOST_DECAY: f64 = 0.3;
/// The dev rows judge after so many steps.
const CHECK_EVERY: usize = 50;
/// Adam stops after so many steps without a better dev error, and L-BFGS after so many iterations.
const PATIENCE: [usize; 2] = [600, 10];

impl Grower {
    pub(crate) fn finetune<T: Real>(
        &self,
        graph: Graph,
        error: f64,
        train: &Signals<T>,
        dev: Option<&Signals<T>>,
        progress: Progress<'_>,
    ) -> Result<(Graph, FineTuning), Error> {
        let (rows, steps) = (train.target().len(), self.config.finetune_steps);
        let stretches = (rows / (32 * STRETCH)).clamp(2, 16);
        let mut adam = Adam::new(paces(&graph, decay(error, rows, stretches * STRETCH)), steps);
        let mut model = Backprop::new(graph, train, dev, self.trainer.ridge_alpha());
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(0);
        let mut report = FineTuning { steps: 0, dev_error: error, polish: None };
        for step in 1..=steps {
            let batch: Vec<_> = (0..stretches).map(|_| draw_batch(rows, STRETCH, random)).collect();
            // A step to where the network overflows ends the run, and the best point stands.
            let Ok(gradient) = model.batch_gradient(adam.position(), &batch) else { break };
            let done = step as f64 / steps as f64;
            adam.step(gradient, 1.0 - (1.0 - LAST_SPEED) * done);
            if step % CHECK_EVERY == 0 || step == steps {
                progress(done);
                let error = model.error_at(adam.mean()).unwrap_or(f64::NAN);
                if error < report.dev_error {
                    (report.steps, report.dev_error) = (step, error);
                    model.keep();
                } else if step - report.steps >= PATIENCE[0] {
                    break;
                }
            }
        }

        // It may read as many rows as Adam might. Only dev rows can tell it where to stop.
        let iterations = (steps.saturating_mul(stretches * STRETCH) / rows).min(steps);
        if dev.is_some() && iterations > 0 {
            let descent =
                Descent { steps: iterations, patience: PATIENCE[1], ..self.trainer.descent };
            let start = model.best.parameters();
            let outcome = descent.run(&mut model, &start, &|_| {})?;
            report.dev_error = outcome.dev_error.unwrap_or(report.dev_error);
            report.polish = Some(outcome);
        }
        Ok((model.best, report))
    }
}

/// Decay acts as a prior of fixed width if it grows with the noise and falls with the rows. Adam
/// divides a gradient by its own noise, which falls with the root of the batch.
fn decay(error: f64, rows: usize, batch: usize) -> f64 {
    (PRIOR * (error * batch as f64).sqrt() / rows as f64).min(MOST_DECAY)
}

/// Each parameter, in the order of [`Graph::parameters`], and how it moves.
fn paces(graph: &Graph, decay: f64) -> impl Iterator<Item = (f64, Pace)> + use<> {
    let mut paces = Vec::new();
    for cell in &graph.cells {
        let weights = &cell.parameters[cell.neuron.layout().weights.clone()];
        let size = (weights.iter().map(|w| w * w).sum::<f64>() / weights.len() as f64).sqrt();
        let size = size.max(1e-12);
        let basis = cell.parameters.len() - weights.len();
        paces.extend(std::iter::repeat_n(Pace { rate: BASIS_RATE, decay }, basis));
        paces
            .extend(weights.iter().map(|_| Pace { rate: WEIGHT_RATE * size, decay: decay / size }));
    }
    let head = std::iter::repeat(Pace { rate: HEAD_RATE, decay: 0.0 });
    graph.parameters().into_iter().zip(paces.into_iter().chain(head))
}
