//! Training every parameter of a grown network at once.
//!
//! Adam on small batches does most of it: its decay and its averaging hold back the thousands of
//! parameters that L-BFGS would spend on noise. L-BFGS follows, and gains where there is little noise.

use crate::backprop::Backprop;
use crate::graph::{Cell, Graph};
use crate::signals::Signals;
use crate::{FineTuning, Grower};
use rbf_core::Real;
use rbf_train::{Adam, AdamPlan, Descent, Error, LearningRate, Monitor, Progress, Trainable};

const BASIS_RATE: f64 = 0.03;
/// The learning rate of a cell's weights, relative to their size, which is small on a residual.
const WEIGHT_RATE: f64 = 0.01;
const HEAD_RATE: f64 = 3e-4;
/// See [`decay`].
const PRIOR: f64 = 130.0;
const MOST_DECAY: f64 = 0.3;
/// The steps of Adam between two measurements of the dev error.
const CHECK_EVERY: usize = 50;
/// How long to go on without a better dev error: in steps of Adam, then in iterations of L-BFGS.
const PATIENCE: [usize; 2] = [600, 10];

impl Grower {
    pub(crate) fn finetune<T: Real>(
        &self,
        graph: Graph,
        error: f64,
        [train, dev]: [&Signals<T>; 2],
        has_dev: bool,
        progress: Progress<'_>,
    ) -> Result<(Graph, FineTuning), Error> {
        let (rows, steps) = (train.target().len(), self.config.finetune_steps);
        let chunks = (rows / (32 * Adam::CHUNK)).clamp(2, 16);
        let plan = AdamPlan { steps, schedule: 0.0..1.0, rows, chunks, seed: 0 };
        let mut adam = Adam::new(rates(&graph, decay(error, rows, chunks * Adam::CHUNK)), plan);
        let mut model = Backprop::new(graph, train, dev, self.trainer.ridge_alpha());
        let monitor = Monitor { progress: Some(progress), ..self.monitor() };
        let mut report = FineTuning { steps: 0, dev_error: error, polish: None };
        for step in (1..=steps.div_ceil(CHECK_EVERY))
            .map(|check| steps.min(check.saturating_mul(CHECK_EVERY)))
        {
            match adam.run_until(step, |x, batch| model.batch_gradient(x, batch), monitor) {
                Ok(()) => {}
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                // A step to where the network overflows ends the run, and the best point stands.
                Err(_) => break,
            }
            let error = model.error_at(adam.mean()).unwrap_or(f64::NAN);
            if error < report.dev_error {
                (report.steps, report.dev_error) = (step, error);
                model.keep();
            } else if step - report.steps >= PATIENCE[0] {
                break;
            }
        }

        // L-BFGS may read as many rows in all as Adam was allowed to. It needs dev rows to know when to stop.
        let iterations = (steps.saturating_mul(chunks * Adam::CHUNK) / rows).min(steps);
        if has_dev && iterations > 0 {
            let descent =
                Descent { steps: iterations, patience: PATIENCE[1], ..self.trainer.descent };
            let start = model.best.parameters();
            let outcome = descent.run(&mut model, &start, monitor)?;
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
fn rates(graph: &Graph, decay: f64) -> impl Iterator<Item = (f64, LearningRate)> + use<> {
    let head = std::iter::repeat(LearningRate { rate: HEAD_RATE, decay: 0.0 });
    let cells: Vec<LearningRate> =
        graph.cells.iter().flat_map(|cell| cell_rates(cell, decay)).collect();
    graph.parameters().into_iter().zip(cells.into_iter().chain(head))
}

fn cell_rates(cell: &Cell, decay: f64) -> Vec<LearningRate> {
    let (layout, options) = (cell.neuron.layout(), cell.neuron.options());
    // The typical size of each parameter. Moves and slopes go with the unit of the inputs.
    let mut units = vec![1.0; cell.parameters.len()];
    units[layout.delta.clone()].fill(cell.deviation);
    let slopes = if options.linear { options.dim } else { 0 };
    units[layout.weights.start + options.centers..][..slopes].fill(1.0 / cell.deviation);
    let squares = layout.weights.clone().map(|at| (cell.parameters[at] / units[at]).powi(2));
    let size = (squares.sum::<f64>() / layout.weights.len() as f64).sqrt().max(1e-12);

    let learning = |(at, unit): (usize, f64)| {
        let (rate, unit) =
            if at < layout.weights.start { (BASIS_RATE, unit) } else { (WEIGHT_RATE, unit * size) };
        LearningRate { rate: rate * unit, decay: decay / unit }
    };
    units.into_iter().enumerate().map(learning).collect()
}
