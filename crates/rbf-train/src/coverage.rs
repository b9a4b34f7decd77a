//! The region of inputs where a model was fitted, as a few ellipsoids ("cells") around k-means centres.

use crate::{Dataset, Error, Unit, Units};
use rbf_core::{
    Activation, BlockSpec, Distance, Matrix, Network, NetworkSpec, Node, Operation, Output,
    PredictionInterval, Rows, Scratch,
};
use rbf_place::{ColumnStatistics, lloyd, pca_quantile_seeds, quantile};

const MOST_ROWS: usize = 6000;
const ROWS_PER_CELL: usize = 16;
const MOST_CELLS: usize = 48;
/// A cell is the mean of at least this many rows, so that it reveals no single training row.
const FEWEST_ROWS: usize = 4;
/// A cell's variances are shrunk towards the pooled ones, by a prior that is worth this many rows.
const PRIOR_ROWS: f64 = 6.0;
/// The share of unseen rows that the cells hold, before the margin.
const HELD: f64 = 0.995;
const MARGIN: f64 = 1.25;
/// An input is outside once it passes its range by this share of it.
const BEYOND_RANGE: f64 = 0.05;
/// Each output that is watched adds two coordinates to every cell.
const MOST_WATCHED_OUTPUTS: usize = 256;
/// A width so large that the axis adds next to nothing to the distance from a cell.
const FLAT: f64 = 1e4;
/// An input is a copy of another if, standardized, the two differ by less than this in every row.
const COPY: f32 = 0.05;
/// In a new row, a copy may differ from its original by twice the largest difference in training, plus
/// this many standard deviations.
const STRAY: f64 = 0.02;

/// The same model with a coverage score, calibrated on the rows that it was fitted to: above 1
/// means outside.
///
/// k-means cuts the rows into cells, each with a width per input. The score is the squared distance to
/// the nearest cell, so it rises in a hole as well as beyond the ranges. It also passes 1 where an
/// output's interval has left the targets' range, and where an input that was dropped as a copy of
/// another no longer matches it.
pub fn calibrate_coverage(network: Network, data: &Dataset<'_>) -> Result<Network, Error> {
    rbf_core::Error::require_size("inputs", network.inputs.len(), data.input_count())?;
    let sample = data.sample(MOST_ROWS);
    let (sources, units) = boxed_inputs(&network);
    let spec = match data.len() < 2 * FEWEST_ROWS {
        true => BlockSpec {
            centers: Matrix::zeros(1, sources.len()),
            widths: Matrix::column(vec![FLAT]),
            output_weights: Matrix::zeros(1, 1),
            bias: vec![0.0],
            ..BlockSpec::default()
        },
        false => sized_cells(&sample, &sources, &units)?,
    };
    let block = Units { inputs: units, targets: vec![Unit::IDENTITY] }.restore(spec.check()?)?;
    let coverage = Node::new("coverage", sources, Distance::to(block.into_spec())?);

    let (mut alarms, checks) =
        (Vec::new(), [strayed_copies(&network, &sample)?, beyond_targets(&network)?]);
    let mut spec = network.into_spec();
    for node in checks.into_iter().flatten() {
        let count = node.operation.output_count();
        alarms.extend((spec.push_auxiliary(node)..).take(count));
    }
    Ok(NetworkSpec { coverage: Some(with_alarms(coverage, &alarms, 1.0)?), ..spec }.check()?)
}

/// A coverage score that is also above 1 where any of these signals is beyond `limit` in size.
pub(crate) fn with_alarms(mut coverage: Node, alarms: &[usize], limit: f64) -> Result<Node, Error> {
    let Some(bumps) = coverage.operation.bumps().filter(|_| !alarms.is_empty()) else {
        return Ok(coverage);
    };
    let (own, dim) = (bumps.input_count(), bumps.input_count() + alarms.len());
    let widened = |entry: &dyn Fn(usize, usize) -> f64, alarm: f64| {
        Matrix::from_fn(bumps.center_count(), dim, |i, j| if j < own { entry(i, j) } else { alarm })
    };
    let (mean, std) =
        (0..dim).map(|j| if j < own { bumps.scaling_of(j) } else { (0.0, limit) }).unzip();
    let spec = BlockSpec {
        centers: widened(&|i, j| bumps.centers[i][j], 0.0),
        widths: widened(&|i, j| bumps.width(i, j), FLAT),
        warp: bumps.warp.clone().map(|warps| [warps, vec![None; alarms.len()]].concat()),
        mean: Some(mean),
        std: Some(std),
        ..BlockSpec::default()
    };
    coverage.operation = Distance::to(spec)?.into();
    coverage.sources.extend(alarms);
    Ok(coverage)
}

/// The inputs that the model reads, each with the unit that takes its range to within -1 to 1.
fn boxed_inputs(network: &Network) -> (Vec<usize>, Vec<Unit>) {
    let mut warps = vec![None; network.inputs.len()];
    for node in &network.nodes {
        for (j, &source) in
            node.sources.iter().enumerate().filter(|(_, source)| **source < network.inputs.len())
        {
            warps[source] = Some(node.operation.bumps().and_then(|bumps| bumps.warp_of(j)));
        }
    }
    let boxed = |(source, (warp, range)): (usize, (Option<_>, [f64; 2]))| {
        let plain = Unit { warp: warp?, ..Unit::IDENTITY };
        // Of two values, the mean is the middle and the deviation is half the range.
        let ends = ColumnStatistics::of(&range.map(|end| plain.apply(end)));
        Some((
            source,
            Unit { mean: ends.mean, std: ends.std * (1.0 + 2.0 * BEYOND_RANGE), ..plain },
        ))
    };
    warps.into_iter().zip(network.input_ranges()).enumerate().filter_map(boxed).unzip()
}

/// For each input that is a copy of one which the model reads, a node that passes 1 in size where the
/// two disagree. The rows cannot say which of them is the cause.
fn strayed_copies(network: &Network, sample: &Dataset<'_>) -> Result<Vec<Node>, Error> {
    let (read, others): (Vec<usize>, Vec<usize>) =
        (0..network.inputs.len()).partition(|&j| network.reads(j));
    if others.is_empty() || sample.len() < 2 * FEWEST_ROWS {
        return Ok(Vec::new());
    }
    let standardized = |j| {
        let unit = Unit::standardizing(&sample.input(j), None);
        (unit, unit.apply_all::<f32>(&sample.input(j)))
    };
    let columns: Vec<_> = (0..network.inputs.len()).map(standardized).collect();
    let watch = |copy: usize| {
        let (unit, own) = &columns[copy];
        let pairs = read.iter().flat_map(|&original| [(original, 1.0), (original, -1.0)]);
        let (original, sign, gap) = pairs.into_iter().find_map(|(original, sign)| {
            let mut gaps = own.iter().zip(&columns[original].1).map(|(a, b)| (a - sign * b).abs());
            Some((
                original,
                sign,
                gaps.try_fold(0.0, |most, gap| (gap < COPY).then(|| gap.max(most)))?,
            ))
        })?;
        let (other, allowed) = (columns[original].0, 2.0 * f64::from(gap) + STRAY);
        let weights = Matrix::from_fn(1, 2, |_, j| [-f64::from(sign), 1.0][j] / allowed);
        let block = BlockSpec {
            mean: Some(vec![other.mean, unit.mean]),
            std: Some(vec![other.std, unit.std]),
            ..BlockSpec::linear(weights, vec![0.0])
        };
        let name = format!("{} as a copy", network.inputs[copy].name);
        Some(block.check().map(|block| Node::new(name, vec![original, copy], block)))
    };
    let varying = others.into_iter().filter(|&j| columns[j].1.iter().any(|x| x.abs() > 0.1));
    Ok(varying.filter_map(watch).collect::<Result<_, _>>()?)
}

/// For each output, a node with two signals. One passes 1 where the usual interval lies wholly
/// below the targets' range, and one where it lies above.
fn beyond_targets(network: &Network) -> Result<Vec<Node>, Error> {
    let watch = |(output, interval): (&Output, &PredictionInterval)| {
        let [low, high] = output.range?;
        let half = Some(high / 2.0 - low / 2.0).filter(|half| half.is_normal())?;
        let reach = interval.unit / half * interval.multiple(PredictionInterval::USUAL_LEVEL);
        let block = BlockSpec {
            mean: Some(vec![low + half, 0.0]),
            std: Some(vec![half, 1.0]),
            activation: Activation::Relu,
            ..BlockSpec::linear(
                Matrix::from_fn(2, 2, |end, j| [[-1.0, 1.0][end], -reach][j]),
                vec![0.0; 2],
            )
        };
        let (name, sources) =
            (format!("{} in its range", output.name), vec![output.signal, interval.noise]);
        Some(block.check().map(|block| Node::new(name, sources, block)))
    };
    let outputs = network.outputs.iter().zip(&network.intervals).take(MOST_WATCHED_OUTPUTS);
    Ok(outputs.filter_map(watch).collect::<Result<_, _>>()?)
}

/// Cells over these inputs in these units, wide enough to hold nearly all new rows.
fn sized_cells(
    sample: &Dataset<'_>,
    sources: &[usize],
    units: &[Unit],
) -> Result<BlockSpec, Error> {
    let (shaping, judging) = sample.set_aside(sample.len() / 3);
    let [shaping, judging] = [shaping, judging].map(|part| -> Vec<Vec<f64>> {
        sources
            .iter()
            .zip(units)
            .map(|(&source, unit)| unit.apply_all(&part.input(source)))
            .collect()
    });
    let mut spec = cells(&shaping)?;

    // The size is set by rows that did not shape the cells, or fresh rows would fall outside.
    let mut scores = vec![0.0; judging[0].len()];
    // The score also has a term for the inputs' ranges. Widths this narrow make it negligible, so that
    // only the distance to the cells is measured.
    let shrunk =
        Matrix::from_fn(spec.widths.rows(), spec.widths.columns(), |i, j| spec.widths[i][j] * 1e-3);
    let probe = Operation::from(Distance::to(BlockSpec { widths: shrunk, ..spec.clone() })?);
    let judging: Vec<&[f64]> = judging.iter().map(Vec::as_slice).collect();
    probe.kernel()?.predict(Rows::by_column(&judging)?, &mut scores, &mut Scratch::new())?;
    scores.sort_unstable_by(f64::total_cmp);
    // A high quantile of few rows is unreliable, so the margin grows as the rows get fewer.
    let margin = MARGIN * (1.0 + 30.0 / scores.len() as f64);
    let scale = (margin * quantile(&scores, HELD) * 1e-6).max(1.0).sqrt();
    spec.widths.values_mut().iter_mut().for_each(|width| *width *= scale);
    Ok(spec)
}

fn cells(columns: &[Vec<f64>]) -> Result<BlockSpec, Error> {
    let (dim, count) = (columns.len(), (columns[0].len() / ROWS_PER_CELL).clamp(1, MOST_CELLS));
    let units: Vec<Unit> = columns.iter().map(|column| Unit::standardizing(column, None)).collect();
    let standardized: Vec<Vec<f32>> =
        columns.iter().zip(&units).map(|(column, unit)| unit.apply_all(column)).collect();
    let standardized: Vec<&[f32]> = standardized.iter().map(Vec::as_slice).collect();
    let rows = Rows::by_column(&standardized)?;
    let clusters = lloyd(rows, pca_quantile_seeds(rows, count)?, 12)?;

    let (mut squares, mut typical) = (Matrix::zeros(count, dim), vec![0.0; dim]);
    for (j, column) in standardized.iter().enumerate() {
        for (&x, &label) in column.iter().zip(&clusters.labels) {
            let square = (f64::from(x) - clusters.centers[label as usize][j]).powi(2);
            squares[label as usize][j] += square;
            typical[j] += square / column.len() as f64;
        }
    }
    let kept: Vec<usize> = (0..count).filter(|&cell| clusters.sizes[cell] >= FEWEST_ROWS).collect();
    let variance = |cell: usize, j: usize| {
        (squares[cell][j] + PRIOR_ROWS * typical[j]) / (clusters.sizes[cell] as f64 + PRIOR_ROWS)
    };
    Ok(BlockSpec {
        centers: Matrix::from_fn(kept.len(), dim, |i, j| {
            units[j].mean + units[j].std * clusters.centers[kept[i]][j]
        }),
        // The floor gives a width to an input that is constant within a cell.
        widths: Matrix::from_fn(kept.len(), dim, |i, j| {
            units[j].std * (variance(kept[i], j) + 1e-3).sqrt()
        }),
        output_weights: Matrix::zeros(1, kept.len()),
        bias: vec![0.0],
        ..BlockSpec::default()
    })
}
