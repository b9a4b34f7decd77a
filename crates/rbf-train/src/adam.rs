//! Adam with decoupled decay, and a running mean of its path.

use rand::{Rng, RngExt};
use std::ops::Range;

/// The rate rises from zero over this share of a run.
const WARM_UP: f64 = 0.05;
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

    /// Takes one step down the gradient of a mean loss, at `speed` times each rate.
    pub fn step(&mut self, gradient: impl IntoIterator<Item = f64>, speed: f64) {
        self.step += 1;
        let step = self.step as f64;
        let speed = speed * (step / (WARM_UP * self.steps as f64)).min(1.0);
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

/// A random stretch of `len` out of `rows` mixed rows, or all of them if they are fewer.
pub fn draw_batch(rows: usize, len: usize, random: &mut impl Rng) -> Range<usize> {
    // Starts before 0 and past the end give the outer rows their turn as often as the others.
    let drawn = random.random_range(0..(rows + len).max(1) as u64) as usize;
    let first = drawn.saturating_sub(len).min(rows.saturating_sub(len));
    first..rows.min(first + len)
}
