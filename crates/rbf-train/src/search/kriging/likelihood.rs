//! Fitting a Gaussian process by its marginal likelihood.

use super::covariance::Covariance;
use crate::tuning::kriging::CONVERGED;
use crate::{Error, LbfgsConfig, Monitor, Objective};
use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Col, ColRef, Side};
use std::ops::ControlFlow;

/// No hyperparameter's logarithm goes farther from zero, so that widths and heights stay usable.
const FARTHEST: f64 = 25.0;

/// Rows in working units.
pub struct Points {
    /// One vector for each input.
    pub x: Vec<Vec<f64>>,
    pub y: Vec<f64>,
    /// Each row's noise variance over the usual one.
    pub noise_factors: Vec<f64>,
    /// What makes the likelihoods of different transforms of the target comparable.
    pub log_jacobian: f64,
}

impl Points {
    pub fn len(&self) -> usize {
        self.y.len()
    }
}

/// A Gaussian process conditioned on its rows.
pub struct Process {
    pub points: Points,
    pub covariance: Covariance,
    pub factor: Llt<f64>,
    /// The weight of each row's covariance in the mean.
    pub weights: Col<f64>,
    /// Minus the logarithm of the likelihood and the priors.
    pub cost: f64,
}

impl Process {
    /// Improves `covariance` in at most `steps` L-BFGS iterations.
    pub fn fit(
        points: Points,
        mut covariance: Covariance,
        steps: usize,
        monitor: Monitor<'_>,
    ) -> Result<Self, Error> {
        let mut parameters = covariance.parameters.clone();
        let mut objective = Likelihood {
            points: &points,
            covariance: &mut covariance,

            values: Vec::new(),
            monitor: monitor.silent(),
        };
        if steps > 0 {
            let lbfgs =
                LbfgsConfig { history_size: 30, max_step: Some(3.0), ..LbfgsConfig::default() }
                    .check()?;
            lbfgs.minimize(&mut objective, &mut parameters, steps);
        }
        objective.monitor.advance(0.0)?;
        // The Cholesky factorization may fail by rounding on rows that the parameters were not fitted
        // to. The noise is then raised until it succeeds.
        let more_noise = |_| {
            let solved = objective.solve(&parameters, &mut vec![0.0; parameters.len()]);
            parameters[1] += 1.0;
            solved
        };
        let (factor, weights, cost) =
            (0..FARTHEST as usize).find_map(more_noise).ok_or(Error::NotFinite)?;
        Ok(Self { points, covariance, factor, weights, cost })
    }
}

struct Likelihood<'a> {
    points: &'a Points,
    covariance: &'a mut Covariance,

    /// The cost after each step.
    values: Vec<f64>,
    monitor: Monitor<'a>,
}

impl Likelihood<'_> {
    /// The Cholesky factor, the weights and the cost at `parameters`. Writes the priors' part of the
    /// gradient.
    fn solve(
        &mut self,
        parameters: &[f64],
        gradient: &mut [f64],
    ) -> Option<(Llt<f64>, Col<f64>, f64)> {
        let Points { x, y, noise_factors, log_jacobian } = self.points;
        parameters.iter().all(|parameter| parameter.abs() <= FARTHEST).then_some(())?;
        self.covariance.parameters.copy_from_slice(parameters);
        let factor = self.covariance.matrix(x, noise_factors).llt(Side::Lower).ok()?;
        let (y, weights) = (ColRef::from_slice(y), factor.solve(ColRef::from_slice(y)));
        let log_determinant: f64 =
            factor.L().diagonal().column_vector().iter().map(|pivot| pivot.ln()).sum();
        let cost = 0.5 * (y.transpose() * &weights) + log_determinant - log_jacobian
            + self.covariance.prior_cost(gradient);
        cost.is_finite().then_some((factor, weights, cost))
    }
}

impl Objective for Likelihood<'_> {
    fn evaluate(&mut self, parameters: &[f64], gradient: &mut [f64]) -> f64 {
        let Some((factor, weights, cost)) = self.solve(parameters, gradient) else {
            return f64::NAN;
        };
        // The cost's derivative over each entry of the lower triangle, which stands for its mirror too.
        let mut pull = factor.inverse();
        for (row, &own) in weights.iter().enumerate() {
            let column = &mut pull.col_as_slice_mut(row)[row..];
            column
                .iter_mut()
                .zip(weights.get(row..).iter())
                .for_each(|(entry, other)| *entry -= own * other);
            column[0] /= 2.0;
        }
        self.covariance.add_slopes(&self.points.x, &self.points.noise_factors, &pull, gradient);
        cost
    }

    fn accepted(&mut self, _: usize, _: &[f64], value: f64) -> ControlFlow<()> {
        self.values.push(value);
        let has_converged =
            self.values.iter().rev().nth(3).is_some_and(|earlier| earlier - value < CONVERGED);
        if has_converged || self.monitor.advance(0.0).is_err() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::covariance::Structure;
    use super::*;
    use rbf_fixtures::{Random, assert_close, finite_differences};

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let random = &mut Random::new(1);
        let x = vec![random.vector(30, -2.0, 2.0), random.vector(30, -2.0, 2.0)];
        let points = Points {
            x,
            y: random.vector(30, -1.0, 1.0),
            noise_factors: random.vector(30, 0.5, 2.0),
            log_jacobian: 0.0,
        };
        for (structure, drifts) in
            [(Structure::Plane, true), (Structure::Single, false), (Structure::Sum, true)]
        {
            let covariance = &mut Covariance::new(structure, 2, drifts);
            let at = random.vector(covariance.parameters.len(), -1.0, 0.5);
            let likelihood = std::cell::RefCell::new(Likelihood {
                points: &points,
                covariance,

                values: Vec::new(),
                monitor: Monitor::default(),
            });
            let mut gradient = vec![0.0; at.len()];
            likelihood.borrow_mut().evaluate(&at, &mut gradient);
            let expected = finite_differences(&at, |at| {
                likelihood.borrow_mut().evaluate(at, &mut at.to_vec())
            });
            assert_close(&gradient, &expected, 1e-5, structure);
        }
    }
}
