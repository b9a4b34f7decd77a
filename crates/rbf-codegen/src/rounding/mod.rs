//! A proven bound on what f32 loses, in any layout and with or without fused multiply-adds.
//!
//! Over a box of inputs, each signal has a range and a greatest error, and each operation adds its
//! own worst rounding. The box with the greatest error is split, for a fixed amount of work.

mod bumps;
mod signal;

use crate::arrays::{Arrays, Base, Core, Formula, Layer, Map};
use crate::{Error, Precision};
use rbf_core::{Activation, BlockSpec, Network, NetworkSpec, Output};
use rbf_proof::Limits;
use signal::{Signal, UNIT};

/// The budget for the analysis, in parameters times splits. It takes a fraction of a second.
const WORK: usize = 3_000_000;
const MOST_SPLITS: usize = 2000;
/// A safety factor for second-order rounding errors, for the arithmetic of this analysis, and for
/// the f64 model's own rounding.
const SLACK: f64 = 1.01;

/// For each output, the most that an f32 export differs from the model in f64, for any inputs in `region`,
/// at any level of a category and with any input missing. The rounding of the inputs is included.
///
/// It takes the maths library's `exp` to be within 2 units in the last place, and its `log` within 4.
/// A bound is infinite where f32 can hardly tell an input's values apart.
pub fn f32_error_bounds(network: &Network, region: &[[f64; 2]]) -> Result<Vec<f64>, Error> {
    let is_box =
        region.len() == network.inputs.len() && region.iter().all(|[low, high]| low <= high);
    rbf_core::Error::require(
        is_box,
        "range",
        "from low to high, for each input",
        format_args!("{region:?}"),
    )?;
    let arrays = Arrays::new(network, Precision::F32, Base::Natural)?;
    let exponents = arrays
        .layers
        .iter()
        .map(|layer| exponent_ranges(network, layer, region))
        .collect::<Result<Vec<_>, _>>()?;
    let errors = |part: &[[f64; 2]]| errors(&arrays, &exponents, part);
    let whole = errors(region);
    let piece = |part: Vec<[f64; 2]>, depth: usize| {
        let errors = errors(&part);
        let shares = errors
            .iter()
            .zip(&whole)
            .map(|(own, whole)| if own == whole { 1.0 } else { own / whole });
        Piece { worst: shares.fold(0.0, f64::max), part, depth, errors }
    };
    let is_split = |&j: &usize| {
        network.reads(j) && network.inputs[j].levels().is_none() && region[j][0] < region[j][1]
    };
    let (axes, mut pieces): (Vec<usize>, _) =
        ((0..region.len()).filter(is_split).collect(), vec![piece(region.into(), 0)]);
    for _ in
        (0..MOST_SPLITS.min(WORK / network.parameter_count().max(1))).filter(|_| !axes.is_empty())
    {
        let worst = (0..pieces.len()).max_by(|&a, &b| pieces[a].worst.total_cmp(&pieces[b].worst));
        let Piece { part, depth, .. } = pieces.swap_remove(worst.unwrap_or(0));
        let axis = axes[depth % axes.len()];
        pieces.extend([0, 1].map(|end| {
            let mut half = part.clone();
            half[axis][end] = part[axis][0].midpoint(part[axis][1]);
            piece(half, depth + 1)
        }));
    }
    Ok((0..whole.len())
        .map(|k| SLACK * pieces.iter().map(|piece| piece.errors[k]).fold(0.0, f64::max))
        .collect())
}

struct Piece {
    part: Vec<[f64; 2]>,
    depth: usize,
    errors: Vec<f64>,
    /// The greatest of `errors`, each as a share of that output's error over the whole region.
    worst: f64,
}

fn errors(arrays: &Arrays, exponents: &[Vec<[f64; 2]>], part: &[[f64; 2]]) -> Vec<f64> {
    let mut signals: Vec<_> = part.iter().map(|&range| Signal::stored(range)).collect();
    signals.resize(arrays.signals, Signal::ZERO);
    let apply = |mut values: Vec<Signal>, Map { formula, lanes }: &Map| {
        for (value, lane) in values.iter_mut().zip(lanes) {
            *value = lane.as_ref().map_or(*value, |constants| value.through(*formula, constants));
        }
        values
    };
    for (layer, exponents) in arrays.layers.iter().zip(exponents) {
        let u = layer
            .before
            .iter()
            .fold(layer.sources.iter().map(|&source| signals[source]).collect(), apply);
        let mut y = match &layer.core {
            Core::Pass => u,
            Core::Gather(rows) => (0..rows.columns())
                .map(|k| Signal::stored(signal::span(rows.iter().map(|row| row[k]))))
                .collect(),
            // The magnitudes of a probability's derivatives with respect to the logits add up to at most 1/2.
            Core::Softmax => {
                let passed = u.iter().map(|logit| logit.error).fold(0.0, f64::max) / 2.0;
                vec![
                    Signal { range: [0.0, 1.0], error: passed + (3 * u.len() + 10) as f64 * UNIT };
                    u.len()
                ]
            }
            Core::Nearest(own, _) => vec![bumps::nearest(own, &u)],
            Core::Sum { bumps: own, linear, bias } => {
                let sums =
                    own.as_ref().map_or(vec![Signal::ZERO; bias.len()], |own| bumps::sums(own, &u));
                let finish = |(k, sum): (usize, Signal)| {
                    let sum =
                        linear.as_ref().map_or(sum, |linear| sum.plus_products(&linear[k], &u));
                    sum.plus(Signal::stored([bias[k]; 2]))
                };
                sums.into_iter().enumerate().map(finish).collect()
            }
        };
        y.iter_mut()
            .zip(exponents)
            .for_each(|(y, &[low, high])| y.range = y.range.map(|end| end.max(low).min(high)));
        signals[layer.outputs.clone()].copy_from_slice(&layer.after.iter().fold(y, apply));
    }
    arrays.outputs.iter().map(|&signal| signals[signal].error).collect()
}

/// The proven range of each argument of a layer's `exp` activation, or none for another activation.
/// Plain interval arithmetic gives ranges that are far too wide for `exp` where weights cancel.
fn exponent_ranges(
    network: &Network,
    layer: &Layer,
    region: &[[f64; 2]],
) -> Result<Vec<[f64; 2]>, Error> {
    let is_exp = layer.after.iter().any(|map| map.formula == Formula::Activate(Activation::Exp));
    let at = network.wiring().position(|(_, outputs)| outputs == layer.outputs);
    let Some((at, block)) =
        at.filter(|_| is_exp).and_then(|at| Some((at, network.nodes[at].operation.bumps()?)))
    else {
        return Ok(Vec::new());
    };
    let mut nodes = network.nodes[..=at].to_vec();
    nodes[at].operation =
        BlockSpec { activation: Activation::Identity, clip: None, ..block.clone().into_spec() }
            .check()?
            .into();
    let outputs = layer
        .outputs
        .clone()
        .map(|signal| Output { name: signal.to_string(), range: None, signal })
        .collect();
    let bare =
        NetworkSpec { inputs: network.inputs.clone(), nodes, outputs, ..NetworkSpec::default() }
            .check()?;
    let limits = Limits { tolerance: 0.05, boxes: Some(1 + WORK / 30 / bare.parameter_count()) };
    Ok(rbf_proof::bounds(&bare, region, limits)?
        .iter()
        .map(|bounds| [bounds.lower, bounds.upper])
        .collect())
}
