//! L-BFGS for any objective, with a line search, a cap on the step and a test of each pair's curvature.

mod history;
mod line_search;

use crate::{dot, norm};
use history::History;
use rbf_core::Error;
use std::fmt;
use std::ops::ControlFlow;

/// A function to minimize. Any `FnMut(&[f64], &mut [f64]) -> f64` is one.
pub trait Objective {
    /// Returns the value at `x` and writes the gradient there. NaN means that `x` is outside the domain.
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64;

    /// Told of the start (iteration 0) and of each accepted step, right after its evaluation.
    /// `Break` stops the run.
    fn accepted(&mut self, _iteration: usize, _x: &[f64], _value: f64) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

impl<F: FnMut(&[f64], &mut [f64]) -> f64> Objective for F {
    fn evaluate(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        self(x, gradient)
    }
}

/// The optimizer's options as typed. [`LbfgsConfig::check`] turns them into an [`Lbfgs`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LbfgsConfig {
    /// How many pairs of step and gradient change are kept.
    pub history_size: usize,
    /// The longest update. `None` sets no limit.
    pub max_step: Option<f64>,
    /// A pair is kept only if the cosine between its two vectors is above this. `None` keeps all.
    pub curvature_eps: Option<f64>,
}

impl Default for LbfgsConfig {
    fn default() -> Self {
        Self { history_size: 10, max_step: Some(1.0), curvature_eps: Some(1e-8) }
    }
}

impl LbfgsConfig {
    /// Checks every rule, and names the first option that breaks one.
    pub fn check(self) -> Result<Lbfgs, Error> {
        Error::require_count("history_size", 1, 1000, self.history_size)?;
        if let Some(step) = self.max_step {
            Error::require_above("max_step", 0.0, step)?;
        }
        if let Some(eps) = self.curvature_eps {
            Error::require((0.0..1.0).contains(&eps), "curvature_eps", "from 0 to below 1", eps)?;
        }
        Ok(Lbfgs(self))
    }
}

/// Why a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stop {
    /// The gradient, or the gain of a step, is down to rounding.
    Converged,
    /// It took as many steps as it was allowed.
    IterationLimit,
    /// No step along the gradient lowers the value.
    NoDescent,
    /// The objective asked to stop. In training: the dev error no longer falls.
    Requested,
    /// The value or the gradient at the start is not finite.
    NotFinite,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Converged => "converged",
            Self::IterationLimit => "reached the iteration limit",
            Self::NoDescent => "no step lowers the loss",
            Self::Requested => "the dev error no longer falls",
            Self::NotFinite => "the loss at the start is not finite",
        })
    }
}

/// What a run did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    /// The value at the returned point.
    pub value: f64,
    /// The number of accepted steps.
    pub iterations: usize,
    /// The number of times that the objective was evaluated.
    pub evaluations: usize,
    /// How many steps `max_step` cut short.
    pub capped_steps: usize,
    /// How many pairs `curvature_eps` kept out of the history.
    pub rejected_pairs: usize,
    /// Why it ended.
    pub stop: Stop,
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { iterations, stop, capped_steps, rejected_pairs, .. } = self;
        write!(f, "stopped after {iterations} iterations: {stop} ")?;
        write!(f, "({capped_steps} capped steps, {rejected_pairs} rejected pairs)")
    }
}

/// The optimizer, with valid options.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Lbfgs(LbfgsConfig);

#[derive(Clone)]
struct Point {
    x: Vec<f64>,
    gradient: Vec<f64>,
    value: f64,
}

impl Point {
    /// Evaluates at `x`. The value is NaN unless it and the gradient are finite.
    fn evaluate(&mut self, objective: &mut impl Objective, summary: &mut Summary) {
        summary.evaluations += 1;
        let value = objective.evaluate(&self.x, &mut self.gradient);
        let finite = value.is_finite() && dot(&self.gradient, &self.gradient).is_finite();
        self.value = if finite { value } else { f64::NAN };
    }
}

impl Lbfgs {
    /// Moves `x` downhill in at most `iterations` steps. Every step lowers the value, so `x` ends
    /// at the best point of the path, and is finite if it started so.
    pub fn minimize(
        &self,
        objective: &mut impl Objective,
        x: &mut [f64],
        iterations: usize,
    ) -> Summary {
        let mut summary = Summary {
            value: f64::NAN,
            iterations: 0,
            evaluations: 0,
            capped_steps: 0,
            rejected_pairs: 0,
            stop: Stop::NotFinite,
        };
        let mut point = Point { x: x.to_vec(), gradient: vec![0.0; x.len()], value: f64::NAN };
        point.evaluate(objective, &mut summary);
        if !point.value.is_nan() {
            summary.stop = self.descend(objective, &mut point, iterations, &mut summary);
        }
        x.copy_from_slice(&point.x);
        Summary { value: point.value, ..summary }
    }

    fn descend(
        &self,
        objective: &mut impl Objective,
        point: &mut Point,
        iterations: usize,
        summary: &mut Summary,
    ) -> Stop {
        let mut history = History::new(self.0.history_size, self.0.curvature_eps);
        let (mut trial, mut direction) = (point.clone(), vec![0.0; point.x.len()]);
        let mut gain = f64::INFINITY;
        loop {
            if objective.accepted(summary.iterations, &point.x, point.value).is_break() {
                return Stop::Requested;
            }
            if norm(&point.gradient) < 1e-150 || gain <= 1e-14 * point.value.abs() {
                return Stop::Converged;
            }
            if summary.iterations >= iterations {
                return Stop::IterationLimit;
            }
            loop {
                history.direction(&point.gradient, &mut direction);
                let longest = self.0.max_step.map_or(f64::INFINITY, |step| step / norm(&direction));
                if line_search::search(objective, point, &direction, longest, &mut trial, summary) {
                    break;
                }
                // The history may have misled: try once more along the plain gradient.
                if !history.forget() {
                    return Stop::NoDescent;
                }
            }
            summary.rejected_pairs += usize::from(!history.remember(point, &trial));
            summary.iterations += 1;
            gain = point.value - trial.value;
            std::mem::swap(point, &mut trial);
        }
    }
}
