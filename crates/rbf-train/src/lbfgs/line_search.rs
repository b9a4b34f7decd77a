use super::{Objective, Point, Summary, dot};

/// The Armijo condition: a step must gain this share of the decrease that the slope predicts.
const SUFFICIENT_GAIN: f64 = 1e-4;
/// The Wolfe curvature condition: a step is too short if this share of the starting slope is still left.
const STILL_STEEP: f64 = 0.9;
const MOST_TRIALS: usize = 20;

/// Looks along `direction`, at most `longest` times its length. If it finds a lower point, it
/// returns true with that point in `trial`, and that point was the last to be evaluated.
pub(super) fn search(
    objective: &mut impl Objective,
    from: &Point,
    direction: &[f64],
    longest: f64,
    trial: &mut Point,
    summary: &mut Summary,
) -> bool {
    let slope = dot(&from.gradient, direction);
    if !(slope < 0.0 && slope.is_finite()) {
        return false;
    }
    let mut length = longest.min(1.0);
    let (mut may_grow, mut timid) = (true, None);
    for attempt in 1..=MOST_TRIALS {
        for ((x, from), direction) in trial.x.iter_mut().zip(&from.x).zip(direction) {
            *x = from + length * direction;
        }
        trial.evaluate(objective, summary);
        let lower = trial.value < timid.map_or(from.value, |(_, value)| value);
        if lower && trial.value <= from.value + SUFFICIENT_GAIN * length * slope {
            let steep = dot(&trial.gradient, direction) < STILL_STEEP * slope;
            if !(may_grow && steep && length < longest && attempt < MOST_TRIALS / 2) {
                summary.capped_steps += usize::from(length >= longest);
                return true;
            }
            timid = Some((length, trial.value));
            length = longest.min(4.0 * length);
            continue;
        }
        may_grow = false;
        length = match timid.take() {
            Some((shorter, _)) => shorter,
            None => {
                let bend = trial.value - from.value - length * slope;
                let vertex = -slope * length * length / (2.0 * bend);
                // `max` drops the NaN that a point outside the objective's domain gives.
                vertex.max(0.1 * length).min(0.5 * length)
            }
        };
        if -slope * length <= f64::EPSILON * from.value.abs() {
            break;
        }
    }
    false
}
