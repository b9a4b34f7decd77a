//! Measuring models on rows that they were not fitted to.

use super::HeldOut;
use super::logits::Logits;
use crate::model::Model;
use crate::tuning::PLANE_RIDGES;
use crate::tuning::validation::UNITS;
use crate::{Arithmetic, Dataset, Error, Unit, logistic, plane};
use rbf_core::{LossFunction, Network};
use std::sync::Arc;

/// Rows to fit a candidate to, and other rows to judge it on.
#[derive(Clone)]
pub struct Fold<'a> {
    pub train: Dataset<'a>,
    pub dev: Dataset<'a>,
    /// Which of the study's observations `train` has.
    pub fitted: Vec<usize>,
    /// The unit of each dev row. A unit is a set of rows that is taken to be independent of the other
    /// sets, so that their spread gives a standard error.
    pub units: Vec<usize>,
}

#[derive(Clone)]
pub struct Judge<'a> {
    pub folds: Vec<Fold<'a>>,
    pub loss: LossFunction,
    /// Each target's standard deviation, which errors are measured in.
    scales: Vec<f64>,
    /// How far each target's repeats lie from their mean, which no model can explain.
    scatter: Vec<f64>,
    /// The unit and the weight of each dev row, fold after fold. The weights sum to 1.
    rows: Vec<(usize, f64)>,
    /// The class of each dev row, if the target has classes.
    classes: Option<Vec<usize>>,
    /// The weight of each unit.
    pub unit_weights: Vec<f64>,
    /// The arithmetic that candidates are judged in, so that its rounding counts against them.
    pub arithmetic: Arithmetic,
}

/// One candidate's errors on the dev rows.
#[derive(Clone)]
pub struct Errors {
    /// The residuals over each target's scale, row by row. For classes, the calibrated logits.
    misses: Arc<[f64]>,
    /// Each unit's part of the mean square, over all targets.
    pub by_unit: Vec<f64>,
    /// The mean square, or the log loss of classes. It is infinite if any output is NaN.
    pub mean_square: f64,
    /// The factor that calibrates the candidate's logits, or 1.
    pub sharpening: f64,
}

impl<'a> Judge<'a> {
    pub fn new(folds: Vec<Fold<'a>>, scatter: Option<Vec<f64>>, loss: LossFunction) -> Self {
        let mut rows = Vec::new();
        for Fold { dev, units, .. } in &folds {
            let weights = dev.weights();
            rows.extend(
                units.iter().enumerate().map(|(row, &unit)| {
                    (unit, weights.as_ref().map_or(1.0, |weights| weights[row]))
                }),
            );
        }
        let (total, mut unit_weights) =
            (rows.iter().map(|row| row.1).sum::<f64>(), vec![0.0; UNITS]);
        for (unit, weight) in &mut rows {
            *weight /= total;
            unit_weights[*unit] += *weight;
        }
        let Fold { train, dev, .. } = &folds[0];
        let scale = |k| Unit::standardizing(&[train.target(k), dev.target(k)].concat(), None).std;
        let scales: Vec<f64> = (0..dev.target_count()).map(scale).collect();
        let classes = dev.class_count().map(|_| {
            folds
                .iter()
                .flat_map(|fold| fold.dev.target(0).into_owned())
                .map(|class| class as usize)
                .collect()
        });
        Self {
            arithmetic: Arithmetic::F64,
            classes,
            scatter: scatter.unwrap_or(vec![0.0; scales.len()]),
            folds,
            loss,
            scales,
            rows,
            unit_weights,
        }
    }

    /// The same folds for some of the targets.
    pub fn of_targets(&self, targets: &[usize]) -> Self {
        let narrowed = |fold: &Fold<'a>| Fold {
            train: fold.train.with_targets(targets),
            dev: fold.dev.with_targets(targets),
            ..fold.clone()
        };
        let scatter = targets.iter().map(|&k| self.scatter[k]).collect();
        Self::new(self.folds.iter().map(narrowed).collect(), Some(scatter), self.loss)
    }

    /// The errors of one network for each fold.
    pub fn errors(&self, networks: &[Network]) -> Result<Errors, Error> {
        let mut misses = Vec::new();
        for (Fold { dev, .. }, network) in self.folds.iter().zip(networks) {
            let mut outputs = self.arithmetic.predict(network, dev)?;
            if self.classes.is_some() {
                misses.extend(Logits::of_outputs(network, outputs));
                continue;
            }
            for (k, scale) in self.scales.iter().enumerate() {
                for (output, &target) in
                    outputs[k..].iter_mut().step_by(self.scales.len()).zip(&*dev.target(k))
                {
                    *output = self.loss.newton_step(*output, target) / scale;
                }
            }
            misses.extend(outputs);
        }
        // Only raw logits are calibrated. A finished classifier, which gives probabilities, is judged
        // as it is.
        Ok(self.summed(misses.into(), networks.iter().all(|network| network.classes.is_none())))
    }

    /// The errors of the best linear model over all inputs.
    pub fn baseline(&self) -> Result<Errors, Error> {
        let sources: Vec<usize> = (0..self.folds[0].train.input_count()).collect();
        let candidates: Vec<Vec<Model>> = match self.classes {
            Some(_) => logistic::on_folds(self, &sources, 0)?,
            None => plane::on_folds(self, &sources, &PLANE_RIDGES)?
                .into_iter()
                .map(|(_, models)| models)
                .collect(),
        };
        let errors = candidates.iter().map(|models| self.errors(&Model::networks(models)?));
        errors
            .collect::<Result<Vec<_>, _>>()?
            .into_iter()
            .min_by(|a, b| a.mean_square.total_cmp(&b.mean_square))
            .ok_or(Error::NotFinite)
    }

    /// The errors of the mean of two candidates.
    pub fn averaged(&self, a: &Errors, b: &Errors) -> Errors {
        self.summed(a.misses.iter().zip(&*b.misses).map(|(a, b)| (a + b) / 2.0).collect(), true)
    }

    /// Each target's RMSE in its own units.
    pub fn rmse(&self, errors: &Errors) -> Vec<f64> {
        (0..self.scales.len()).map(|k| self.estimate(errors, k)[0]).collect()
    }

    pub fn held_out(&self, errors: &Errors, baseline: &Errors, refitted: bool) -> HeldOut {
        HeldOut {
            rows: self.rows.len(),
            folds: self.folds.len(),
            rmse: self.rmse(errors),
            spread: (0..self.scales.len()).map(|k| self.estimate(errors, k)[1]).collect(),
            linear_rmse: self.rmse(baseline),
            accuracy: self.logits(&errors.misses).map(|logits| logits.accuracy()),
            refitted,
        }
    }

    /// The same errors, larger by a factor.
    pub fn scaled(&self, errors: &Errors, factor: f64) -> Errors {
        if self.classes.is_none() {
            return self.summed(errors.misses.iter().map(|miss| miss * factor).collect(), false);
        }
        // For classes, `mean_square` holds the log loss, which is scaled as a mean square would be.
        let by_unit = errors.by_unit.iter().map(|part| part * factor * factor).collect();
        Errors { by_unit, mean_square: errors.mean_square * factor * factor, ..errors.clone() }
    }

    /// The standard error of a sum over the units, each of whose terms is zero on average.
    pub fn standard_error(&self, term: impl Fn(usize) -> f64) -> f64 {
        let used = self.unit_weights.iter().filter(|&&weight| weight > 0.0).count().max(2) as f64;
        ((0..UNITS).map(|unit| term(unit).powi(2)).sum::<f64>() * used / (used - 1.0)).sqrt()
    }

    /// One target's RMSE and its standard error.
    fn estimate(&self, errors: &Errors, target: usize) -> [f64; 2] {
        if self.classes.is_some() {
            let Errors { by_unit, mean_square: loss, .. } = errors;
            return [
                *loss,
                self.standard_error(|unit| by_unit[unit] - loss * self.unit_weights[unit]),
            ];
        }
        let by_unit = self.by_unit(
            errors.misses[target..].iter().step_by(self.scales.len()).map(|miss| miss * miss),
        );
        let (mean_square, scale) = (by_unit.iter().sum::<f64>(), self.scales[target]);
        let rmse = self.loss.metric(mean_square + (self.scatter[target] / scale).powi(2));
        let spread =
            self.standard_error(|unit| by_unit[unit] - mean_square * self.unit_weights[unit]);
        [scale * rmse, scale * spread / (2.0 * rmse).max(f64::MIN_POSITIVE)]
    }

    fn logits<'l>(&'l self, values: &'l [f64]) -> Option<Logits<'l>> {
        Some(Logits { values, classes: self.classes.as_ref()?, rows: &self.rows })
    }

    fn summed(&self, mut misses: Arc<[f64]>, calibrates: bool) -> Errors {
        let (width, sharpening) = (
            self.scales.len(),
            self.logits(&misses).filter(|_| calibrates).map_or(1.0, |logits| logits.sharpening()),
        );
        if sharpening != 1.0 {
            misses = misses.iter().map(|logit| logit * sharpening).collect();
        }
        let by_unit = match self.logits(&misses) {
            Some(logits) => self.by_unit(logits.losses()),
            None => self.by_unit(
                misses
                    .chunks(width)
                    .map(|row| row.iter().map(|miss| miss * miss).sum::<f64>() / width as f64),
            ),
        };
        let sum: f64 = by_unit.iter().sum();
        Errors {
            misses,
            by_unit,
            mean_square: if sum.is_nan() { f64::INFINITY } else { sum },
            sharpening,
        }
    }

    fn by_unit(&self, squares: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sums = vec![0.0; UNITS];
        squares.zip(&self.rows).for_each(|(square, &(unit, weight))| sums[unit] += weight * square);
        sums
    }
}
