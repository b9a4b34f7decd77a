//! Telling a log in time order from a shuffled table, a sorted one and a designed sweep.

use crate::tuning::logs::*;
use crate::{Dataset, Unit};
use rayon::prelude::*;
use std::collections::HashSet;

/// In a log, some input wanders: it changes little from row to row, and follows no schedule.
pub fn is_log(data: &Dataset<'_>) -> bool {
    if data.len() < FEWEST_ROWS
        || (0..data.target_count()).any(|k| is_sorted(&data.target(k)))
        || is_by_class(data)
    {
        return false;
    }
    let inputs = || (0..data.input_count()).into_par_iter().map(|j| data.input(j));
    let has_sorted_input = inputs().any(|input| is_sorted(&input));
    inputs().any(|input| {
        let unit = Unit::standardizing(&input, None);
        // Half the mean squared change over `lag` rows, standardized. It is 1 between unrelated rows.
        let change = |lag: usize| {
            let squares =
                input.iter().zip(&input[lag..]).map(|(a, b)| ((b - a) / unit.std).powi(2));
            squares.sum::<f64>() / (2 * (input.len() - lag)) as f64
        };
        // Sorting by one input also makes correlated inputs change slowly. Unlike in a log, their
        // change does not grow with the lag.
        change(1) < SLOW
            && (!has_sorted_input || change(1) < ADDS_UP * change(LAG))
            && !is_swept(&input)
    })
}

/// Whether the rows of each class stand together, in whatever order the classes come.
fn is_by_class(data: &Dataset<'_>) -> bool {
    data.class_count().is_some_and(|count| data.target(0).chunk_by(|a, b| a == b).count() <= count)
}

fn is_sorted(values: &[f64]) -> bool {
    let is_constant = values.iter().all(|&x| x == values[0]);
    !is_constant && (values.is_sorted() || values.is_sorted_by(|a, b| a >= b))
}

/// A sweep mostly moves one way, or goes through its levels in the same order again and again.
fn is_swept(values: &[f64]) -> bool {
    let mut stops: Vec<u64> = values.iter().map(|x| x.to_bits()).collect();
    stops.dedup();
    let moves = stops.len() - 1;
    let rises =
        stops.windows(2).filter(|pair| f64::from_bits(pair[0]) < f64::from_bits(pair[1])).count();
    let stops = &stops[..stops.len().min(MOST_STOPS)];
    let (levels, turns) = (
        stops.iter().collect::<HashSet<_>>().len(),
        stops.windows(3).collect::<HashSet<_>>().len(),
    );
    rises.max(moves - rises) as f64 >= ONE_WAY * moves as f64
        || 2 * stops.len() >= 3 * levels && turns <= 2 * levels
}
