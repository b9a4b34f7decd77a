//! Adam with decoupled weight decay (AdamW), and a running mean of its iterates.

use crate::{Error, Monitor};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use std::ops::Range;

/// The rate rises from zero over this share of a run.
const WARM_UP: f64 = 0.05;
/// The rate falls linearly over the whole schedule, to this share of its start.
const LAST_RATE: f64 = 0.3;
/// The running mean of the parameters covers about this share of the steps so far.
const MEMORY: f64 = 1.0 / 6.0;
/// Adam's epsilon: a gradient well below this moves its parameter in proportion, and not by a whole step.
const FAINT_SLOPE: f64 = 1e-5;

/// How one parameter moves under [`Adam`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LearningRate {
    /// The size of a step.
    pub rate: f64,
    /// Weight decay: each step also takes `rate * decay` times the parameter's value off it.
    pub decay: f64,
}

/// An optimizer for the noisy gradients of small batches. On noisy data the mean of its iterates
/// generalizes better than any minimum does.
#[derive(Clone, Debug)]
pub struct Adam {
    rates: Vec<LearningRate>,
    position: Vec<f64>,
    mean: Vec<f64>,
    /// For each parameter, the running means of its gradient and of that gradient's square.
    moments: Vec<[f64; 2]>,
    step: usize,
    plan: AdamPlan,
    random: Xoshiro256PlusPlus,
}

/// How long a run of [`Adam`] is, and what its batches are.
#[derive(Clone, Debug, PartialEq)]
pub struct AdamPlan {
    /// The number of steps.
    pub steps: usize,
    /// The part of the learning rate's whole schedule, from 0 to 1, that those steps cover.
    pub schedule: Range<f64>,
    /// The number of rows. They must be mixed, so that any chunk of them is a fair sample.
    pub rows: usize,
    /// The chunks in a batch.
    pub chunks: usize,
    /// The seed that draws the chunks of each batch.
    pub seed: u64,
}

impl Adam {
    /// The rows of a chunk: enough to fill the SIMD lanes, and to be worth a thread.
    pub const CHUNK: usize = 256;

    /// Starts a run. Each parameter comes with its starting value and its own learning rate.
    pub fn new(parameters: impl IntoIterator<Item = (f64, LearningRate)>, plan: AdamPlan) -> Self {
        let (position, rates): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        let (moments, random) =
            (vec![[0.0; 2]; rates.len()], Xoshiro256PlusPlus::seed_from_u64(plan.seed));
        Self { rates, mean: position.clone(), position, moments, step: 0, plan, random }
    }

    /// Goes on until the run has taken `steps` steps, or all of its plan. `gradient` gives the gradient
    /// of the mean loss at a point, over some chunks of the rows.
    pub fn run_until(
        &mut self,
        steps: usize,
        mut gradient: impl FnMut(&[f64], &[Range<usize>]) -> Result<Vec<f64>, Error>,
        monitor: Monitor<'_>,
    ) -> Result<(), Error> {
        while self.step < steps.min(self.plan.steps) {
            let batch: Vec<_> = (0..self.plan.chunks).map(|_| self.draw_chunk()).collect();
            self.take_step(&gradient(&self.position, &batch)?);
            monitor.advance(self.step as f64 / self.plan.steps as f64)?;
        }
        Ok(())
    }

    /// Starts a run for a neuron at `start`. `parts` has the `[rate, decay]` of the centres' moves,
    /// their widths, the shared scales, the shared map and the weights.
    pub(crate) fn of_neuron(
        neuron: &rbf_core::Neuron,
        start: &[f64],
        parts: [[f64; 2]; 5],
        plan: AdamPlan,
    ) -> Self {
        let (layout, mut rates) = (neuron.layout(), Vec::new());
        let ranges = [&layout.delta, &layout.rho, &layout.scale, &layout.map, &layout.weights];
        for (range, [rate, decay]) in ranges.into_iter().zip(parts) {
            rates.resize(range.end, LearningRate { rate, decay });
        }
        Self::new(start.iter().copied().zip(rates), plan)
    }

    /// The running mean of the recent iterates, which is the result of the run.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// One of the equal chunks that the rows are cut into.
    fn draw_chunk(&mut self) -> Range<usize> {
        let (rows, count) =
            (self.plan.rows as u64, self.plan.rows.div_ceil(Self::CHUNK).max(1) as u64);
        let drawn = self.random.random_range(0..count);
        let [first, end] = [drawn, drawn + 1].map(|cut| (cut * rows / count) as usize);
        first..end
    }

    fn take_step(&mut self, gradient: &[f64]) {
        self.step += 1;
        let (step, steps, schedule) =
            (self.step as f64, self.plan.steps as f64, &self.plan.schedule);
        let done = schedule.start + step / steps * (schedule.end - schedule.start);
        let speed = (1.0 - (1.0 - LAST_RATE) * done) * (step / (WARM_UP * steps)).min(1.0);
        let [warm, warmer] = [0.9f64, 0.99].map(|kept| 1.0 / (1.0 - kept.powf(step)));
        let recent = (1.0 / (MEMORY * step)).min(1.0);
        let state = self.position.iter_mut().zip(&mut self.mean).zip(&mut self.moments);
        for ((((x, mean), [velocity, energy]), learning), &slope) in
            state.zip(&self.rates).zip(gradient)
        {
            *velocity += 0.1 * (slope - *velocity);
            *energy += 0.01 * (slope * slope + 1e-30 - *energy);
            let direction = warm * *velocity / ((warmer * *energy).sqrt() + FAINT_SLOPE);
            *x -= speed * learning.rate * (direction + learning.decay * *x);
            *mean += recent * (*x - *mean);
        }
    }
}
