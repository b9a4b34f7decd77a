//! A network as a few operations on arrays, with every constant folded. The unrolled source, the
//! loops over tables, ONNX and the bound on rounding all start from this.

use crate::{Error, Precision};
use rbf_core::{Activation, Block, Matrix, Network, Operation};
use std::f64::consts::{LN_2, LOG2_E};
use std::ops::Range;

pub struct Arrays {
    pub inputs: usize,
    /// The number of signals: the inputs, and then what the layers write.
    pub signals: usize,
    /// The layers that some output depends on, in the order that they run.
    pub layers: Vec<Layer>,
    /// The signal of each output.
    pub outputs: Vec<usize>,
    pub base: Base,
}

/// The base of the exponential that bumps are made of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Base {
    Natural,
    Two,
}

/// `outputs = after(core(before(sources)))`
pub struct Layer {
    pub name: String,
    pub sources: Vec<usize>,
    pub before: Vec<Map>,
    pub core: Core,
    pub after: Vec<Map>,
    pub outputs: Range<usize>,
}

pub enum Core {
    /// Hands its inputs on.
    Pass,
    /// `bumps + linear inputs + bias`, added up in that order.
    Sum {
        bumps: Option<Bumps>,
        linear: Option<Matrix>,
        bias: Vec<f64>,
    },
    /// The coverage score: the least of the bumps' exponents times this factor, or the greatest
    /// squared coordinate if that is more.
    Nearest(Bumps, f64),
    /// The row of the matrix whose index is nearest to the one input. That input is in range or NaN.
    Gather(Matrix),
    Softmax,
}

/// `base ^ -sum(sharpness (center - coordinate)^2)` for each centre.
pub struct Bumps {
    /// Clamps the coordinates so that distances stay finite. `None` if the inputs' limits already do.
    pub reach: Option<Map>,
    pub rotation: Option<Matrix>,
    /// `[N, m]`, after the rotation.
    pub centers: Matrix,
    /// `[1, 1]`, `[N, 1]` or `[N, m]`
    pub sharpness: Matrix,
    /// `[p, N]`
    pub weights: Matrix,
    /// Whether the weighted sums are divided by the sum of the bumps.
    pub normalize: bool,
}

/// A formula on each element of an array.
pub struct Map {
    pub formula: Formula,
    /// The formula's constants for each element. `None` leaves one as it is.
    pub lanes: Vec<Option<Vec<f64>>>,
}

/// A function of one number and of a few constants, which are named here in their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Formula {
    /// `low`, `high`
    Clamp,
    /// `-center`, `1 / scale`
    Warp,
    /// `-mean`, `1 / std`
    Scale,
    /// Clamps to plus or minus this value.
    Reach(f64),
    Activate(Activation),
    /// `value`, which stands in for a missing input.
    Fill,
    /// 1 for a missing input, and else 0.
    IsMissing,
    /// `own`, the number of levels that have their own row. It gives a level's row in a lookup
    /// table: those rows come first, then the pooled row, then any row for a missing input.
    Row {
        has_missing: bool,
    },
    /// `levels`, the number of levels. It gives 1 for an unseen level, and 0 for a known one or a
    /// missing input.
    IsUnseen,
}

impl Map {
    /// `None` if it leaves every element as it is.
    fn new(formula: Formula, len: usize, lane: impl Fn(usize) -> Option<Vec<f64>>) -> Option<Self> {
        let lanes: Vec<_> = (0..len).map(lane).collect();
        lanes.iter().any(Option::is_some).then_some(Self { formula, lanes })
    }
}

impl Bumps {
    pub fn count(&self) -> usize {
        self.centers.rows()
    }

    pub fn is_per_axis(&self) -> bool {
        self.sharpness.columns() > 1
    }

    pub fn sharpness(&self, center: usize, axis: usize) -> f64 {
        self.sharpness[center.min(self.sharpness.rows() - 1)]
            [axis.min(self.sharpness.columns() - 1)]
    }

    fn of(block: &Block, precision: Precision, base: Base) -> Self {
        let dim = block.input_count();
        let reach = match precision {
            Precision::F64 | Precision::Fixed => block.reach::<f64>(),
            // Nearly all blocks get the same reach of 1e12, so that they can share one routine.
            Precision::F32 => {
                let extent = block.centers.values().iter().chain(block.widths.values());
                block.reach::<f32>().min(extent.fold(1e12, |most, x| (1e6 * x.abs()).max(most)))
            }
        };
        let is_within = |j: usize| {
            block.limits_of(j).is_some_and(|ends| {
                ends.iter().all(|&end| 2.0 * block.standardized(j, end).abs() < reach)
            })
        };
        let (half, axes) =
            (if base == Base::Two { 0.5 * LOG2_E } else { 0.5 }, block.widths.columns());
        let rows = if axes > 1 { block.center_count() } else { block.widths.rows() };
        Self {
            reach: Map::new(Formula::Reach(reach), dim, |j| (!is_within(j)).then(Vec::new)),
            rotation: block.rotation.clone(),
            centers: block.rotated_centers(),
            sharpness: Matrix::from_fn(rows, axes, |i, axis| {
                half / (block.width(i, axis) * block.width(i, axis))
            }),
            weights: block.output_weights.clone(),
            normalize: block.normalize,
        }
    }
}

impl Arrays {
    pub fn new(network: &Network, precision: Precision, base: Base) -> Result<Self, Error> {
        if precision == Precision::F32 {
            network.evaluator::<f32>()?;
        }
        let mut layers = Vec::new();
        for (node, outputs) in network.wiring() {
            let layer = |before: Vec<Map>, core: Core, outputs: Range<usize>| Layer {
                name: node.name.clone(),
                sources: node.sources.clone(),
                before,
                core,
                after: Vec::new(),
                outputs,
            };
            let alone = |formula: Formula, constants: &[f64]| {
                vec![Map { formula, lanes: vec![Some(constants.into())] }]
            };
            let (first, last) = (outputs.start..outputs.end - 1, outputs.end - 1..outputs.end);
            match &node.operation {
                Operation::Block(block) => {
                    let (core, after) = (sum(block, precision, base), finishing(block));
                    layers.push(Layer { after, ..layer(standardizing(block), core, outputs) });
                }
                Operation::Distance(distance) => {
                    let (block, factor) =
                        (distance.bumps(), if base == Base::Two { LN_2 } else { 1.0 });
                    layers.push(layer(
                        standardizing(block),
                        Core::Nearest(Bumps::of(block, precision, base), factor),
                        outputs,
                    ));
                }
                &Operation::Fill(value) => layers.extend([
                    layer(alone(Formula::Fill, &[value]), Core::Pass, first),
                    layer(alone(Formula::IsMissing, &[]), Core::Pass, last),
                ]),
                Operation::Lookup(lookup) => {
                    let row = alone(
                        Formula::Row { has_missing: lookup.missing.is_some() },
                        &[lookup.places.rows() as f64],
                    );
                    let places = Matrix::from_rows(&lookup.all_places().collect::<Vec<_>>())?;
                    layers.push(layer(row, Core::Gather(places), first));
                    layers.push(layer(
                        alone(Formula::IsUnseen, &[lookup.levels as f64]),
                        Core::Pass,
                        last,
                    ));
                }
                Operation::Softmax(_) => layers.push(layer(Vec::new(), Core::Softmax, outputs)),
            }
        }
        let outputs: Vec<usize> = network.outputs.iter().map(|output| output.signal).collect();
        let mut is_needed = vec![false; network.signal_count()];
        outputs.iter().for_each(|&signal| is_needed[signal] = true);
        layers.reverse();
        layers.retain(|layer| {
            let is_kept = is_needed[layer.outputs.clone()].contains(&true);
            layer.sources.iter().for_each(|&source| is_needed[source] |= is_kept);
            is_kept
        });
        layers.reverse();
        Ok(Self { inputs: network.inputs.len(), signals: is_needed.len(), layers, outputs, base })
    }
}

fn standardizing(block: &Block) -> Vec<Map> {
    let scale = |j: usize| {
        Some(block.scaling_of(j))
            .filter(|&own| own != (0.0, 1.0))
            .map(|(mean, std)| vec![-mean, 1.0 / std])
    };
    let maps = [
        Map::new(Formula::Clamp, block.input_count(), |j| block.limits_of(j).map(Vec::from)),
        Map::new(Formula::Warp, block.input_count(), |j| {
            block.warp_of(j).map(|warp| vec![-warp.center, 1.0 / warp.scale])
        }),
        Map::new(Formula::Scale, block.input_count(), scale),
    ];
    maps.into_iter().flatten().collect()
}

fn sum(block: &Block, precision: Precision, base: Base) -> Core {
    let (mut bumps, mut bias) =
        ((block.center_count() > 0).then(|| Bumps::of(block, precision, base)), block.bias.clone());
    // Normalized bumps add up to 1, so the median weight can move into the bias, where it is rounded once.
    if let Some(Bumps { weights, .. }) =
        bumps.as_mut().filter(|_| block.normalize && precision == Precision::F32)
    {
        for (k, bias) in bias.iter_mut().enumerate() {
            let mut sorted = weights[k].to_vec();
            sorted.sort_unstable_by(f64::total_cmp);
            let common = sorted[sorted.len() / 2];
            weights[k].iter_mut().for_each(|weight| *weight -= common);
            *bias += common;
        }
    }
    Core::Sum { bumps, linear: block.linear_weights.clone(), bias }
}

fn finishing(block: &Block) -> Vec<Map> {
    let (len, activation) = (block.output_count(), block.activation);
    let maps = [
        Map::new(Formula::Activate(activation), len, |_| {
            (activation != Activation::Identity).then(Vec::new)
        }),
        Map::new(Formula::Clamp, len, |k| block.clip.as_ref().map(|clip| clip[k].into())),
    ];
    maps.into_iter().flatten().collect()
}

/// The entries of a matrix, column after column.
pub fn by_column(matrix: &Matrix) -> impl Iterator<Item = f64> {
    (0..matrix.columns()).flat_map(|j| matrix.iter().map(move |row| row[j]))
}
