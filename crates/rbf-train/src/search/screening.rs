//! Selecting the inputs that are worth modelling, in time that is linear in their number.

use super::Search;
use crate::tuning::screening::*;
use crate::{Dataset, Error, Unit};
use faer::{Col, Mat};
use rayon::prelude::*;
use std::collections::HashSet;

/// The inputs that bumps may read, in the order of their names. There is at least one.
pub fn inputs_for_bumps(search: &Search, data: &Dataset<'_>) -> Result<Vec<usize>, Error> {
    let mut inputs = distinct_inputs(data);
    // The smallest neuron that is of any use has about a dozen numbers for each input.
    let affordable = search.config.max_parameters.map_or(usize::MAX, |most| (most / 12).max(1));
    let is_wide = inputs.len() > MOST_INPUTS && data.len() < ROWS_PER_INPUT * inputs.len();
    if is_wide || inputs.len() > affordable {
        let found = stepwise(data, &inputs, affordable.min(MOST_INPUTS))?;
        inputs = if found.is_empty() { vec![inputs[0]] } else { found };
    }
    inputs.sort_by_key(|&j| data.input_name(j));
    Ok(inputs)
}

/// The inputs that are neither constant nor a copy of another, and at least one.
pub fn distinct_inputs(data: &Dataset<'_>) -> Vec<usize> {
    let categories = data.one_hot_sets();
    let fingerprint = |j: usize| {
        // The last flag of a category follows from the others.
        categories.iter().all(|set| set.end != j + 1).then_some(())?;
        let input = data.input(j);
        let column: Vec<f32> = Unit::standardizing(&input, None).apply_all(&input);
        // The sign is normalized, so that a negated copy matches too. Adding zero turns -0 into 0.
        let sign = column.iter().find(|x| x.abs() > 0.1)?.signum();
        Some((column.into_iter().map(|x| (sign * x + 0.0).to_bits()).collect::<Vec<_>>(), j))
    };
    let mut columns: Vec<_> =
        (0..data.input_count()).into_par_iter().filter_map(fingerprint).collect();
    columns.sort_by_key(|&(_, j)| data.input_name(j));
    let mut seen = HashSet::new();
    let kept: Vec<usize> =
        columns.iter().filter(|(column, _)| seen.insert(column)).map(|&(_, j)| j).collect();
    if kept.is_empty() { vec![0] } else { kept }
}

/// Forward stepwise selection of up to `most` inputs. By a line or a parabola, each explains more of
/// the residual than the best of as many pure-noise inputs would.
pub fn stepwise(data: &Dataset<'_>, among: &[usize], most: usize) -> Result<Vec<usize>, Error> {
    let data = data.sample(MOST_ROWS);
    let rows = data.len();
    let standardized = |values: &[f64]| Unit::standardizing(values, None).apply_all::<f64>(values);
    let features = |&j: &usize| {
        let line = standardized(&data.input(j));
        [standardized(&line.iter().map(|x| x * x).collect::<Vec<_>>()), line]
    };
    let features: Vec<Vec<f64>> = among.par_iter().flat_map_iter(features).collect();
    let mut features = Mat::from_fn(rows, features.len(), |i, j| features[j][i]);
    let targets: Vec<Vec<f64>> = match data.class_count() {
        Some(_) => {
            data.class_indicators().iter().map(|indicator| standardized(indicator)).collect()
        }
        None => (0..data.target_count()).map(|k| standardized(&data.target(k))).collect(),
    };
    let mut left = Mat::from_fn(rows, targets.len(), |i, k| targets[k][i]);

    let (chance, mut chosen) =
        (2.0 * ((features.ncols() * targets.len()) as f64).ln() + MARGIN, Vec::new());
    while chosen.len() < most.min(MOST_INPUTS) && 2 * chosen.len() + 2 < rows {
        let products = features.transpose() * &left;
        let squares: Vec<f64> =
            left.col_iter().map(|left| left.squared_norm_l2() + 1e-20).collect();
        let explained = |j: usize| {
            let size = features.col(j).squared_norm_l2() + 1e-12 * rows as f64;
            (
                squares
                    .iter()
                    .zip(products.row(j).iter())
                    .map(|(square, product)| product * product / size / square)
                    .fold(0.0, f64::max),
                j / 2,
            )
        };
        let Some((share, at)) =
            (0..features.ncols()).map(explained).max_by(|a, b| a.0.total_cmp(&b.0))
        else {
            break;
        };
        if chosen.contains(&among[at])
            || -((rows - 2 * chosen.len() - 2) as f64) * (1.0 - share).ln() < chance
        {
            break;
        }
        chosen.push(among[at]);
        for j in [2 * at + 1, 2 * at] {
            let size = features.col(j).norm_l2();
            let direction: Col<f64> = features.col(j) / size.max(1e-6);
            for matrix in [&mut features, &mut left] {
                let along = direction.transpose() * &*matrix;
                faer::linalg::matmul::matmul(
                    matrix.as_mut(),
                    faer::Accum::Add,
                    direction.as_mat(),
                    along.as_mat(),
                    -1.0,
                    faer::Par::Seq,
                );
            }
        }
    }
    Ok(chosen)
}
