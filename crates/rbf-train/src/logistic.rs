//! Logistic regression: on the inputs, as the baseline for classes, or also on bumps along each input.

use crate::model::Model;
use crate::study::Judge;
use crate::tuning::classes::*;
use crate::{Dataset, Encoding, Error, Frame, LbfgsConfig, Unit, Units};
use rayon::prelude::*;
use rbf_core::{Block, BlockGradient, BlockSpec, Loss, LossFunction, Matrix, Rows, Scratch};
use std::ops::Range;

/// The number of logits that a model of these classes has. Two classes need one, as the first's is always 0.
pub fn logit_count(data: &Dataset<'_>) -> usize {
    data.class_count().filter(|&count| count > 2).unwrap_or(1)
}

/// The working units of some inputs. The classes keep their numbers.
pub fn encoding(data: &Dataset<'_>, warps: bool) -> Result<Encoding, Error> {
    let mut encoding = Encoding::new(data, &[], warps, LossFunction::Squared)?;
    encoding.units.targets = vec![Unit::IDENTITY; logit_count(data)];
    Ok(encoding)
}

/// The logits of the classes' shares, as if each had half a row more.
pub fn prior_logits(data: &Dataset<'_>) -> Vec<f64> {
    let (mut counts, weights) = (vec![0.0; data.class_count().unwrap_or(2)], data.weights());
    data.target(0).iter().enumerate().for_each(|(row, &class)| {
        counts[class as usize] += weights.as_ref().map_or(1.0, |weights| weights[row])
    });
    let half = 0.5 * counts.iter().sum::<f64>() / data.len() as f64;
    counts[counts.len() - logit_count(data)..]
        .iter()
        .map(|count| ((count + half) / (counts[0] + half)).ln())
        .collect()
}

/// The summed log loss of `block` on some rows, and its gradient.
pub fn gradient(
    block: &Block,
    frame: &Frame<f32>,
    rows: Range<usize>,
) -> Result<BlockGradient, rbf_core::Error> {
    let rows = frame.samples().rows(rows);
    let loss =
        Loss::Classes { classes: Rows::by_column(&rows.targets)?, row_weights: rows.weights };
    block.kernel()?.gradient(Rows::by_column(&rows.inputs)?, loss, None, &mut Scratch::new())
}

/// For each of the [`PENALTIES`], the model of each fold.
pub fn on_folds(
    judge: &Judge<'_>,
    sources: &[usize],
    bumps: usize,
) -> Result<Vec<Vec<Model>>, Error> {
    let paths = judge
        .folds
        .par_iter()
        .map(|fold| path(&fold.train, sources, bumps, PENALTIES.len()))
        .collect::<Result<Vec<_>, _>>()?;
    Ok((0..PENALTIES.len()).map(|at| paths.iter().map(|path| path[at].clone()).collect()).collect())
}

/// The models for the first `count` of the [`PENALTIES`], on these inputs with up to `bumps` bumps
/// along each.
pub fn path(
    data: &Dataset<'_>,
    sources: &[usize],
    bumps: usize,
    count: usize,
) -> Result<Vec<Model>, Error> {
    let (logits, mut bias) = (logit_count(data), prior_logits(data));
    let rows =
        data.sample((WORK / (logits * sources.len() * (1 + bumps))).max(4000)).with_inputs(sources);
    let encoding = encoding(&rows, true)?;
    let mut frame: Frame<f32> = encoding.frame(&rows);
    let curves: Vec<Vec<[f64; 2]>> =
        frame.inputs.iter().map(|column| places(column, bumps)).collect();
    for (j, &[center, width]) in
        curves.iter().enumerate().flat_map(|(j, curve)| curve.iter().map(move |bump| (j, bump)))
    {
        let column = frame.inputs[j]
            .iter()
            .map(|x| (-0.5 * ((x - center as f32) / width as f32).powi(2)).max(-30.0).exp());
        frame.inputs.push(column.collect());
    }

    let width = frame.inputs.len();
    let (mut x, lbfgs) = (
        vec![0.0; logits * width],
        LbfgsConfig { max_step: None, ..LbfgsConfig::default() }.check()?,
    );
    x.append(&mut bias);
    let fit = |&penalty: &f64| {
        let mut objective = |x: &[f64], slopes: &mut [f64]| {
            let (weights, bias) = x.split_at(logits * width);
            let block = Matrix::new(logits, width, weights.into())
                .and_then(|weights| BlockSpec::linear(weights, bias.into()).check());
            let Ok(sums) = block.and_then(|block| gradient(&block, &frame, 0..rows.len())) else {
                return f64::NAN;
            };
            let own = sums
                .linear_weights
                .values()
                .iter()
                .zip(weights)
                .map(|(slope, weight)| slope + 2.0 * penalty * weight);
            // A small penalty on the biases keeps that of a class with no rows from falling without end.
            let of_bias = sums.bias.iter().zip(bias).map(|(slope, bias)| slope + 0.02 * bias);
            slopes
                .iter_mut()
                .zip(own.chain(of_bias))
                .for_each(|(slot, slope)| *slot = slope / rows.len() as f64);
            let squares = |values: &[f64]| values.iter().map(|x| x * x).sum::<f64>();
            (sums.loss + penalty * squares(weights) + 0.01 * squares(bias)) / rows.len() as f64
        };
        lbfgs.minimize(&mut objective, &mut x, STEPS);
        model(&x, &curves, &encoding.units, sources, data)
    };
    PENALTIES[..count].iter().map(fit).collect()
}

/// The centre and the width of up to `most` bumps, at even quantiles of a column's distinct values.
fn places(column: &[f32], most: usize) -> Vec<[f64; 2]> {
    let mut sorted: Vec<f64> =
        column.iter().take(if most == 0 { 0 } else { 4000 }).map(|&x| x.into()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    sorted.dedup();
    // A column of two values gets no bump, since its linear term can already fit both.
    let count = most.min(sorted.len().saturating_sub(2));
    let at = |step: f64| rbf_place::quantile(&sorted, step / count as f64);
    (0..count)
        .map(|i| i as f64 + 0.5)
        .map(|step| [at(step), 0.5 * (at(step + 1.0) - at(step - 1.0)) + 1e-6])
        .collect()
}

/// A plane, and a block for each input that has bumps. `x` has each logit's weights, and then the biases.
fn model(
    x: &[f64],
    curves: &[Vec<[f64; 2]>],
    units: &Units,
    sources: &[usize],
    data: &Dataset<'_>,
) -> Result<Model, Error> {
    let (logits, mut next) = (units.targets.len(), sources.len());
    let width = x.len() / logits - 1;
    let weights = |first: usize, count: usize| {
        Matrix::from_fn(logits, count, |k, at| x[k * width + first + at])
    };
    let plane = BlockSpec::linear(weights(0, sources.len()), x[logits * width..].into()).check()?;
    let mut terms = vec![Model::of("linear", units.restore(plane)?, sources, data.input_count())?];
    for (j, curve) in curves.iter().enumerate().filter(|(_, curve)| !curve.is_empty()) {
        let [centers, widths] =
            [0, 1].map(|part| Matrix::column(curve.iter().map(|bump| bump[part]).collect()));
        let spec = BlockSpec {
            centers,
            widths,
            output_weights: weights(next, curve.len()),
            bias: vec![0.0; logits],
            ..BlockSpec::default()
        };
        let block = Units { inputs: vec![units.inputs[j]], targets: units.targets.clone() }
            .restore(spec.check()?)?;
        terms.push(Model::of(
            format!("bumps along {}", data.input_name(sources[j])),
            block,
            &[sources[j]],
            data.input_count(),
        )?);
        next += curve.len();
    }
    Model::sum(terms, 1.0)
}
