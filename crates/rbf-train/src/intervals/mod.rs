//! Prediction intervals: a small model of the errors' size, and conformal quantiles of the held-out
//! errors over that size.

mod levels;
mod noise;

use crate::tuning::intervals::*;
use crate::{Dataset, Error, Study, Unit};
use noise::Noise;
use rayon::prelude::*;
use rbf_core::{LossFunction, Network, NetworkSpec, PredictionInterval};

/// The absolute errors of one model or several on some rows, gathered to calibrate intervals.
#[derive(Default)]
pub struct Misses {
    inputs: Vec<Vec<f64>>,
    /// For each target, the models' outputs and the sizes of their errors.
    outputs: Vec<Vec<f64>>,
    sizes: Vec<Vec<f64>>,
    weights: Vec<f64>,
    /// Each row's validation unit. Rows of different units are independent.
    units: Vec<usize>,
    roles: Vec<Role>,
}

/// What a row's error may be used for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// The row was used to fit the model or to steer its training. Its error tells where errors are
    /// large, but not how large.
    Seen,
    /// The row was held out. Its error tells both where errors are large and how large.
    HeldOut,
}

impl Misses {
    /// Takes in the errors of `network` on `rows`. `unit_of` gives a row's unit from its index in `rows`.
    pub fn add(
        &mut self,
        network: &Network,
        loss: LossFunction,
        rows: &Dataset<'_>,
        (role, most): (Role, usize),
        unit_of: impl Fn(usize) -> usize,
    ) -> Result<(), Error> {
        let taken = rbf_place::sample_rows(rows.len(), most.min(rows.len()));
        let (rows, width) = (rows.subset(taken.iter().copied()), rows.target_count());
        self.inputs.resize(rows.input_count(), Vec::new());
        self.outputs.resize(width, Vec::new());
        self.sizes.resize(width, Vec::new());
        self.inputs.iter_mut().enumerate().for_each(|(j, all)| all.extend(&*rows.input(j)));
        let outputs = rows.predict(network)?;
        for k in 0..width {
            for (&output, &target) in outputs.iter().skip(k).step_by(width).zip(&*rows.target(k)) {
                self.outputs[k].push(output);
                self.sizes[k].push(loss.newton_step(output, target).abs());
            }
        }
        self.weights.extend(rows.weights().map_or(vec![1.0; rows.len()], Into::into));
        self.units.extend(taken.into_iter().map(unit_of));
        self.roles.resize(self.units.len(), role);
        Ok(())
    }

    /// The interval of each target, for a model that reads the inputs which `is_read` says.
    ///
    /// `flattery` is the factor by which errors on new rows are expected to exceed these.
    pub fn calibrate(
        &self,
        is_read: &(dyn Fn(usize) -> bool + Sync),
        flattery: f64,
    ) -> Result<Vec<Calibrated>, Error> {
        let mut inputs: Vec<usize> = (0..self.inputs.len()).collect();
        inputs.sort_by_key(|&j| !is_read(j));
        inputs.truncate(MOST_INPUTS);
        let axes: Vec<_> =
            inputs.par_iter().filter_map(|&j| noise::Axis::new(Some(j), &self.inputs[j])).collect();
        (0..self.sizes.len()).into_par_iter().map(|k| self.of_target(k, &axes, flattery)).collect()
    }

    fn of_target(
        &self,
        k: usize,
        axes: &[noise::Axis],
        flattery: f64,
    ) -> Result<Calibrated, Error> {
        let (outputs, sizes) = (&self.outputs[k], &self.sizes[k]);
        let magnitude = outputs.iter().fold(f64::MIN_POSITIVE, |most, y| y.abs().max(most));
        let [seen, held] = [Role::Seen, Role::HeldOut]
            .map(|role| self.mean(sizes, role).max(ROUNDING * magnitude));
        let relative =
            |(size, role): (&f64, &Role)| size / if *role == Role::Seen { seen } else { held };
        let sizes: Vec<f64> = sizes.iter().zip(&self.roles).map(relative).collect();
        let own = noise::Axis::new(None, outputs);
        let noise =
            Noise::fit(axes.iter().chain(&own).collect(), &sizes, &self.weights, &self.units)?;

        // The noise model was fitted to these rows too, so each of its terms makes the scores a little
        // too small.
        let factor = flattery * (1.0 + 2.0 * noise.term_count() as f64 / sizes.len() as f64);
        let held_rows = (0..sizes.len()).filter(|&row| self.roles[row] == Role::HeldOut);
        let score = |row: usize| (factor * sizes[row] / noise.levels[row], self.weights[row]);
        let spread = match rbf_place::ColumnStatistics::range_of(outputs) {
            [low, high] if low < high => Unit::standardizing(outputs, None).std,
            _ => 0.0,
        };
        let interval = PredictionInterval {
            noise: 0,
            unit: held,
            widening: WIDENING * spread.max(held),
            multiples: conformal_multiples(held_rows.map(score).collect()),
        };
        Ok(Calibrated { noise, interval })
    }

    fn mean(&self, values: &[f64], role: Role) -> f64 {
        let rows = values.iter().zip(&self.weights).zip(&self.roles).filter(|row| *row.1 == role);
        let total: f64 = rows.clone().map(|((_, weight), _)| weight).sum();
        rows.map(|((value, weight), _)| value * (weight / total)).sum()
    }
}

/// For each of `LEVELS`, the score that a new row stays below with that probability.
///
/// A new score is as likely to fall into any of the `n + 1` gaps between `n` known ones. Past the
/// greatest, the tail is taken to be exponential.
fn conformal_multiples(mut scores: Vec<(f64, f64)>) -> Vec<[f64; 2]> {
    scores.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let total: f64 = scores.iter().map(|row| row.1).sum();
    let last_gap: f64 = scores.iter().map(|row| (row.1 / total).powi(2)).sum();
    let mut ranked = vec![[0.0; 2]];
    for &(score, weight) in &scores {
        ranked.push([ranked[ranked.len() - 1][0] + weight / total / (1.0 + last_gap), score]);
    }
    let [reached, greatest] = ranked[ranked.len() - 1];
    let mean: f64 = scores.iter().map(|(score, weight)| score * weight / total).sum();
    let multiple = |level: f64| match ranked.partition_point(|known| known[0] < level) {
        next if next == ranked.len() => greatest + mean * ((1.0 - reached) / (1.0 - level)).ln(),
        next => {
            let [[from, low], [to, high]] = [ranked[next - 1], ranked[next]];
            (low + (high - low) * (level - from) / (to - from)).min(high)
        }
    };
    // Errors that are all zero still leave room for rounding.
    LEVELS.iter().map(|&level| [level, multiple(level).max(LEAST_MULTIPLE * level)]).collect()
}

/// One output's interval, before it is wired into a network.
pub struct Calibrated {
    noise: Noise,
    interval: PredictionInterval,
}

/// Gives each output of `spec` its interval, if there are any.
pub fn attach(
    mut spec: NetworkSpec,
    all: Vec<Calibrated>,
    study: &Study<'_>,
) -> Result<Network, Error> {
    for (k, Calibrated { noise, interval }) in all.into_iter().enumerate() {
        let noise = noise.wire(&mut spec, k)?;
        spec.intervals.push(PredictionInterval { noise, ..interval });
    }
    levels::widen_between_levels(
        spec,
        &study.observations(),
        study.report.few_levels.iter().map(|own| own.0),
    )
}
