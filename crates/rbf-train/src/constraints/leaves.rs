//! A model of one output as a plain sum of blocks, which is linear in all their weights.

use crate::model::Model;
use crate::tuning::constraints::{SPARE_BUMPS, SPARE_WIDTH};
use crate::{Dataset, Error, Unit, Units};
use faer::Mat;
use rbf_core::{Activation, Block, BlockSpec, Loss, Matrix, Node, Rows, Scratch, Warp};
use rbf_place::ColumnStatistics;

#[derive(Clone)]
pub struct Leaves {
    /// Each reads only inputs, and has no activation or limit of its output.
    blocks: Vec<(String, Vec<usize>, Block)>,
    /// The activation that is applied to the sum of the blocks.
    pub activation: Activation,
    clip: Option<Vec<[f64; 2]>>,
    /// The range of each input. Blocks that have limits all have these, so nothing changes beyond them.
    pub region: Vec<[f64; 2]>,
    /// For each input that is read, the unit that takes its range to 0 to 1.
    pub units: Vec<Option<Unit>>,
}

impl Leaves {
    /// `None` if the model is no such sum. Each of the inputs `sloped` that it reads gets a linear term.
    pub fn of(model: &Model, data: &Dataset<'_>, sloped: &[usize]) -> Result<Option<Self>, Error> {
        let network = model.network()?;
        let (inputs, Some((_, last, signals))) = (network.inputs.len(), network.blocks().last())
        else {
            return Ok(None);
        };
        let (mut open, mut specs) = (vec![(signals.start, 1.0)], Vec::<(&Node, BlockSpec)>::new());
        while let Some((signal, factor)) = open.pop() {
            let Some((node, block, own)) = network.blocks().find(|block| block.2.contains(&signal))
            else {
                return Ok(None);
            };
            if own.len() > 1 || own != signals && block.activation != Activation::Identity {
                return Ok(None);
            }
            if node.sources.iter().all(|&source| source < inputs) {
                let mut spec = BlockSpec {
                    activation: Activation::Identity,
                    clip: None,
                    ..block.clone().into_spec()
                };
                weights_mut(&mut spec, true).for_each(|weight| *weight *= factor);
                specs.push((node, spec));
                continue;
            }
            let Some(weights) = &block.linear_weights else { return Ok(None) };
            if block.center_count() > 0 || block.mean.is_some() || block.bias[0] != 0.0 {
                return Ok(None);
            }
            open.extend(
                node.sources
                    .iter()
                    .zip(&weights[0])
                    .rev()
                    .map(|(&source, weight)| (source, factor * weight)),
            );
        }

        let (mut limits, mut warps) = (vec![None::<[f64; 2]>; inputs], vec![None; inputs]);
        for (node, spec) in &specs {
            for (j, &source) in node.sources.iter().enumerate() {
                warps[source] =
                    Some(warps[source].flatten().or(spec.warp.as_ref().and_then(|warps| warps[j])));
                if let Some([low, high]) = spec.input_limits.as_ref().and_then(|limits| limits[j]) {
                    limits[source] = Some(
                        limits[source]
                            .map_or([low, high], |other| [low.max(other[0]), high.min(other[1])]),
                    );
                }
            }
        }
        for input in sloped {
            let readers = || (0..specs.len()).filter(|&at| specs[at].0.sources.contains(input));
            if readers().all(|at| specs[at].1.linear_weights.is_none())
                && let Some(at) = readers().min_by_key(|&at| specs[at].0.sources.len())
            {
                specs[at].1.linear_weights = Some(Matrix::zeros(1, specs[at].0.sources.len()));
            }
        }
        let region: Vec<[f64; 2]> = (0..inputs)
            .map(|j| limits[j].unwrap_or_else(|| ColumnStatistics::range_of(&data.input(j))))
            .collect();
        let checked = |(node, spec): (&Node, BlockSpec)| {
            let own: Vec<_> = node.sources.iter().map(|&source| limits[source]).collect();
            let input_limits = own.iter().any(Option::is_some).then_some(own);
            Ok((
                node.name.clone(),
                node.sources.clone(),
                BlockSpec { input_limits, ..spec }.check()?,
            ))
        };
        Ok(Some(Self {
            blocks: specs.into_iter().map(checked).collect::<Result<_, Error>>()?,
            activation: last.activation,
            clip: last.clip.clone(),
            units: warps
                .into_iter()
                .zip(&region)
                .map(|(warp, &range)| spanning(warp?, range))
                .collect(),
            region,
        }))
    }

    /// The same model over a smaller region. Blocks that have input limits get the new ones.
    pub fn within(mut self, region: Vec<[f64; 2]>) -> Result<Self, Error> {
        self.units
            .iter_mut()
            .zip(&region)
            .for_each(|(unit, &range)| *unit = unit.and_then(|unit| spanning(unit.warp, range)));
        self.region = region;
        for (_, sources, block) in self.blocks.iter_mut().filter(|own| own.2.input_limits.is_some())
        {
            let input_limits =
                Some(sources.iter().map(|&source| Some(self.region[source])).collect());
            *block = BlockSpec { input_limits, ..block.clone().into_spec() }.check()?;
        }
        Ok(self)
    }

    /// The same model with extra bumps of weight 0 all over the box, so that a repair can bend it where
    /// its own bumps cannot.
    pub fn enriched(mut self) -> Result<Self, Error> {
        let (sources, units): (Vec<usize>, Vec<Unit>) =
            self.units.iter().enumerate().filter_map(|(j, unit)| Some((j, (*unit)?))).unzip();
        let (dim, count) =
            (sources.len(), SPARE_BUMPS[(sources.len().max(1) - 1).min(SPARE_BUMPS.len() - 1)]);
        // Roberts's sequence, which spreads evenly in any number of dimensions.
        let ratio = (0..40).fold(2.0f64, |ratio, _| (1.0 + ratio).powf(1.0 / (dim + 1) as f64));
        let spec = BlockSpec {
            centers: Matrix::from_fn(count, dim, |i, j| {
                1.1 * (0.5 + i as f64 / ratio.powi(j as i32 + 1)).fract() - 0.05
            }),
            widths: Matrix::column(vec![SPARE_WIDTH * (count as f64).powf(-1.0 / dim as f64)]),
            output_weights: Matrix::zeros(1, count),
            bias: vec![0.0],
            input_limits: Some(sources.iter().map(|&source| Some(self.region[source])).collect()),
            ..BlockSpec::default()
        };
        let block =
            Units { inputs: units, targets: vec![Unit::IDENTITY] }.restore(spec.check()?)?;
        self.blocks.push(("bumps for the constraints".into(), sources, block));
        Ok(self)
    }

    /// The sum of the blocks, without the activation and the output limits.
    pub fn sum(&self) -> Result<Model, Error> {
        let model = |(name, sources, block): &(String, Vec<usize>, Block)| {
            Model::of_node(Node::new(name, sources.clone(), block.clone()), self.region.len())
        };
        Model::sum(self.blocks.iter().map(model).collect(), 1.0)
    }

    pub fn model(&self) -> Result<Model, Error> {
        self.sum()?
            .with_last(|last| (last.activation, last.clip) = (self.activation, self.clip.clone()))
    }

    /// The weights of each block.
    pub fn weights(&self) -> Vec<Vec<f64>> {
        let own = |block: &Block| {
            weights_mut(&mut block.clone().into_spec(), !block.normalize)
                .map(|weight| *weight)
                .collect()
        };
        self.blocks.iter().map(|block| own(&block.2)).collect()
    }

    /// The same blocks, with `changes` added to their weights.
    pub fn shifted(&self, changes: impl IntoIterator<Item = f64>) -> Result<Self, Error> {
        let (mut shifted, mut changes) = (self.clone(), changes.into_iter());
        for (_, _, block) in &mut shifted.blocks {
            let mut spec = block.clone().into_spec();
            weights_mut(&mut spec, !block.normalize)
                .zip(&mut changes)
                .for_each(|(weight, change)| *weight += change);
            *block = spec.check()?;
        }
        Ok(shifted)
    }

    /// The design matrix, with a row for each point and a column for each weight; or its derivative
    /// `along` an input. `columns` holds the points, as one column for each input.
    pub fn design(&self, columns: &[Vec<f64>], along: Option<usize>) -> Result<Mat<f64>, Error> {
        let (rows, mut all) = (columns[0].len(), Mat::zeros(columns[0].len(), 0));
        for (_, sources, block) in &self.blocks {
            let (kernel, first) = (block.kernel()?, all.ncols());
            let own: Vec<&[f64]> = sources.iter().map(|&source| &columns[source][..]).collect();
            let mut design = Matrix::zeros(rows, kernel.design_len());
            match along.map(|input| sources.iter().position(|&source| source == input)) {
                Some(None) => {}
                place => {
                    kernel.design(
                        Rows::by_column(&own)?,
                        design.values_mut(),
                        &mut Scratch::new(),
                    )?;
                    place
                        .flatten()
                        .into_iter()
                        .for_each(|j| differentiate(block, &own, j, &mut design));
                }
            }
            all.resize_with(rows, first + design.columns(), |i, j| design[i][j - first]);
        }
        Ok(all)
    }

    /// The slope of the blocks' sum along an input at each point.
    pub fn slopes_along(&self, input: usize, columns: &[Vec<f64>]) -> Result<Vec<f64>, Error> {
        let (mut slopes, ones) = (vec![0.0; columns[0].len()], vec![1.0; columns[0].len()]);
        for (_, sources, block) in &self.blocks {
            let Some(j) = sources.iter().position(|&source| source == input) else { continue };
            let own: Vec<&[f64]> = sources.iter().map(|&source| &columns[source][..]).collect();
            // The input limits are removed, so that a point on a limit gets the slope from inside the box.
            let kernel =
                BlockSpec { input_limits: None, ..block.clone().into_spec() }.check()?.kernel()?;
            let mut passed = vec![0.0; ones.len() * own.len()];
            kernel.gradient(
                Rows::by_column(&own)?,
                Loss::Slopes(Rows::by_column(&[&ones])?),
                Some(&mut passed),
                &mut Scratch::new(),
            )?;
            slopes
                .iter_mut()
                .zip(passed[j..].iter().step_by(own.len()))
                .for_each(|(sum, slope)| *sum += slope);
        }
        Ok(slopes)
    }
}

/// Turns a block's design rows into their slopes along its input `j`. A finite difference would lose
/// the digits that cancelling weights need.
fn differentiate(block: &Block, columns: &[&[f64]], j: usize, design: &mut Matrix) {
    let (count, dim, centers) = (block.center_count(), columns.len(), block.rotated_centers());
    let identity = Matrix::from_fn(dim, dim, |a, b| f64::from(a == b));
    let axes = block.rotation.as_ref().unwrap_or(&identity);
    for row in 0..design.rows() {
        let u: Vec<f64> = columns
            .iter()
            .enumerate()
            .map(|(at, column)| block.standardized(at, column[row]))
            .collect();
        let v: Vec<f64> = axes.iter().map(|axis| crate::dot(axis, &u)).collect();
        let log_slope = |i: usize| {
            (0..dim).map(|a| axes[a][j] * (centers[i][a] - v[a]) / block.width(i, a).powi(2)).sum()
        };
        let log_slopes: Vec<f64> = (0..count).map(log_slope).collect();
        let mean =
            if block.normalize { crate::dot(&log_slopes, &design[row][..count]) } else { 0.0 };
        let per_input = 1.0
            / block.scaling_of(j).1
            / block.warp_of(j).map_or(1.0, |warp| warp.stretch(columns[j][row]));
        for (at, value) in design[row].iter_mut().enumerate() {
            let is_own_line = at == count + j && block.linear_weights.is_some();
            *value = per_input
                * log_slopes
                    .get(at)
                    .map_or(f64::from(is_own_line), |slope| *value * (slope - mean));
        }
    }
}

/// The unit that takes a range to 0 to 1, unless that is a point.
fn spanning(warp: Option<Warp>, range: [f64; 2]) -> Option<Unit> {
    let plain = Unit { warp, ..Unit::IDENTITY };
    let [low, high] = range.map(|end| plain.apply(end));
    (high > low).then_some(Unit { mean: low, std: high - low, ..plain })
}

/// A block's weights, in the order of its design row.
fn weights_mut(spec: &mut BlockSpec, with_bias: bool) -> impl Iterator<Item = &mut f64> {
    let linear = spec.linear_weights.iter_mut().flat_map(Matrix::values_mut);
    spec.output_weights
        .values_mut()
        .iter_mut()
        .chain(linear)
        .chain(spec.bias.iter_mut().filter(move |_| with_bias))
}
