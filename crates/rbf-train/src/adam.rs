//! Adam with decoupled decay, and a running mean of its path.

use rand::{Rng, RngExt};
use std::ops::Range;

/// The rate rises from zero over this share of a run.
const WARM_UP: f64 = 0.05;
/// The rate falls in a line over the whole schedule, to this share of its start.
const LAST_RATE: f64 = 0.3;
/// The mean reaches back over about this share of the steps so far.
const MEMORY: f64 = 1.0 / 6.0;
/// Slopes well below this move their parameter in proportion, and not by a whole step.
const FAINT_SLOPE: f64 = 1e-5;

/// How one parameter moves under [`Adam`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pace {
    /// The size of a step.
    pub rate: f64,
    /// The share of a step, per unit of its value, that draws it back to zero.
    pub decay: f64,
}

/// Steps on the noisy gradients of small batches. On noisy data the mean of its path generalizes
/// better than any minimum does.
#[derive(Clone, Debug)]
pub struct Adam {
    paces: Vec<Pace>,
    position: Vec<f64>,
    mean: Vec<f64>,
    /// The running means of each slope and of its square.
    moments: Vec<[f64; 2]>,
    step: usize,
    steps: usize,
}

impl Adam {
    /// The rows of a stretch: enough to fill the lanes, and to be worth a thread.
    pub const STRETCH: usize = 256;

    /// One of the equal stretches that `rows` mixed rows are cut into. A few of them make a batch.
    pub fn draw_stretch(rows: usize, random: &mut impl Rng) -> Range<usize> {
        let count = rows.div_ceil(Self::STRETCH).max(1) as u64;
        let drawn = random.random_range(0..count);
        let [first, end] = [drawn, drawn + 1].map(|cut| (cut * rows as u64 / count) as usize);
        first..end
    }

    /// A run of `steps` steps, from each parameter's start and at its pace.
    pub fn new(parameters: impl IntoIterator<Item = (f64, Pace)>, steps: usize) -> Self {
        let (position, paces): (Vec<_>, Vec<_>) = parameters.into_iter().unzip();
        let moments = vec![[0.0; 2]; paces.len()];
        Self { paces, mean: position.clone(), position, moments, step: 0, steps }
    }

    /// Where the next gradient is to be taken.
    pub fn position(&self) -> &[f64] {
        &self.position
    }

    /// The mean of the later positions, which is the result.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// Takes one step down the gradient of a mean loss, when the share `done` of the schedule is
    /// past. A run may be a part of a schedule.
    pub fn step(&mut self, gradient: impl IntoIterator<Item = f64>, done: f64) {
        self.step += 1;
        let step = self.step as f64;
        let speed =
            (1.0 - (1.0 - LAST_RATE) * done) * (step / (WARM_UP * self.steps as f64)).min(1.0);
        let [warm, warmer] = [0.9f64, 0.99].map(|kept| 1.0 / (1.0 - kept.powf(step)));
        let recent = (1.0 / (MEMORY * step)).min(1.0);
        let state = self.position.iter_mut().zip(&mut self.mean).zip(&mut self.moments);
        for ((((x, mean), [velocity, energy]), pace), slope) in state.zip(&self.paces).zip(gradient)
        {
            *velocity += 0.1 * (slope - *velocity);
            *energy += 0.01 * (slope * slope + 1e-30 - *energy);
            let direction = warm * *velocity / ((warmer * *energy).sqrt() + FAINT_SLOPE);
            *x -= speed * pace.rate * (direction + pace.decay * *x);
            *mean += recent * (*x - *mean);
        }
    }
}
