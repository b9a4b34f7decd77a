//! Least squares with unknowns that may not be negative.

use crate::Error;
use faer::linalg::solvers::Solve;
use faer::{Col, ColRef, Mat, MatRef, Side};

/// Moves `x` to the minimum of `x' gram x / 2 - rhs' x`, where `gram` is positive definite. The
/// unknowns that `is_bounded` names must not be negative at the start, and never become so.
///
/// It is the active-set method of Lawson and Hanson, but each round frees every unknown that the
/// gradient would raise from zero, and not just one.
pub fn solve_nonnegative(
    gram: MatRef<'_, f64>,
    rhs: ColRef<'_, f64>,
    is_bounded: impl Fn(usize) -> bool,
    x: &mut [f64],
) -> Result<(), Error> {
    let mut free: Vec<usize> = (0..x.len()).filter(|&i| !is_bounded(i) || x[i] > 0.0).collect();
    let mut least = f64::INFINITY;
    loop {
        loop {
            let part = Mat::from_fn(free.len(), free.len(), |a, b| gram[(free[a], free[b])]);
            let factor = part.llt(Side::Lower).map_err(|_| Error::NotFinite)?;
            let goal = factor.solve(Col::from_fn(free.len(), |at| rhs[free[at]]));
            // The share of the step to `goal` at which each unknown would reach zero, or 2 if it would not.
            let reach = |(&i, &goal): (&usize, &f64)| {
                if is_bounded(i) && goal < 0.0 { x[i] / (x[i] - goal) } else { 2.0 }
            };
            let reaches: Vec<f64> = free.iter().zip(goal.iter()).map(reach).collect();
            let share = reaches.iter().copied().fold(1.0, f64::min);
            for ((&i, goal), &reach) in free.iter().zip(goal.iter()).zip(&reaches) {
                let moved = if reach <= share { 0.0 } else { x[i] + share * (goal - x[i]) };
                x[i] = if is_bounded(i) { moved.max(0.0) } else { moved };
            }
            let (count, mut reaches) = (free.len(), reaches.into_iter());
            free.retain(|_| reaches.next().is_some_and(|reach| reach > share));
            if free.len() == count {
                break;
            }
        }
        let (point, count) = (ColRef::from_slice(x), free.len());
        let pulls = rhs - gram * point;
        let value = -(point.transpose() * (&pulls + rhs)) / 2.0;
        free = (0..x.len()).filter(|&i| !is_bounded(i) || x[i] > 0.0 || pulls[i] > 0.0).collect();
        if !value.is_finite() {
            return Err(Error::NotFinite);
        }
        if free.len() == count || value >= least - 1e-13 * value.abs() {
            return Ok(());
        }
        least = value;
    }
}
