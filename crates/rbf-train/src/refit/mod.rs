//! Solving the weights of a model that was found on a sample once more, from sums over all rows.

mod heads;
mod shrinkage;

use crate::tuning::suspects::MISS_GAP;
use crate::{Dataset, Error, Unit, reduce_rows};
use heads::{Head, Link};
use rbf_core::{
    Block, BlockSpec, Kernel, Matrix, Network, NetworkSpec, NormalEquations, Operation, Output,
    Rows, Scratch,
};

/// The rows whose signals and design rows are held in memory at a time.
const TILE_ROWS: usize = 256;

/// One Gauss-Newton step on the weights that a model's outputs are linear in. Centres and widths stay.
///
/// It and its [`RefitSums`] serialize under the `serde` feature, so the rows may be anywhere.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Refit {
    network: Network,
    heads: Vec<Head>,
    /// For each output, the typical size of a weight, which scales the prior on its change.
    scales: Vec<f64>,
    glitch_sizes: Vec<f64>,
}

/// All that a [`Refit`] needs of some rows. Its size does not depend on their number.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RefitSums {
    /// For each head, the sums and the number of rows in them.
    heads: Vec<(NormalEquations, usize)>,
    /// What became of the rows.
    pub counts: RowCounts,
}

/// What became of the rows of a [`Refit`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct RowCounts {
    /// The number of rows that were fitted.
    pub fitted: usize,
    /// The number of rows that lack a target, a weight above 0, a known class or an input that the
    /// model needs.
    pub incomplete: usize,
    /// The number of rows left out as outliers, with a residual far above any in the sample.
    pub glitches: usize,
}

impl RefitSums {
    /// Adds the sums of the same refit over other rows.
    pub fn merge(mut self, other: &Self) -> Result<Self, Error> {
        if self.heads.is_empty() {
            self.heads.clone_from(&other.heads);
        } else if !other.heads.is_empty() {
            require_shapes(&self.shapes(), other)?;
            for ((sums, rows), other) in self.heads.iter_mut().zip(&other.heads) {
                sums.merge(&other.0);
                *rows += other.1;
            }
        }
        self.counts.fitted += other.counts.fitted;
        self.counts.incomplete += other.counts.incomplete;
        self.counts.glitches += other.counts.glitches;
        Ok(self)
    }

    fn shapes(&self) -> Vec<[usize; 2]> {
        self.heads.iter().map(|(sums, _)| [sums.design_len(), sums.target_count()]).collect()
    }
}

fn require_shapes(shapes: &[[usize; 2]], sums: &RefitSums) -> Result<(), rbf_core::Error> {
    rbf_core::Error::require(sums.shapes() == shapes, "sums", "those of one model", "of another")
}

impl Refit {
    /// For a `network` that was fitted to `sample`, which holds no glitches. It is `None` if an
    /// output is neither a weighted sum of blocks, nor its exponential or softmax.
    pub fn new(
        network: &Network,
        sample: &Dataset<'_>,
        keep_outliers: bool,
    ) -> Result<Option<Self>, Error> {
        let Some(heads) = Head::all_of(network) else { return Ok(None) };
        let width = network.outputs.len();
        let (mut scales, mut glitch_sizes) = (vec![1.0; width], vec![f64::MAX; width]);
        if network.classes.is_none() {
            let (outputs, weights) = (sample.predict(network)?, sample.weights());
            let targets: Vec<_> = (0..width).map(|k| sample.target(k)).collect();
            let (mut residuals, mut largest) = (vec![0.0; width], vec![0.0; width]);
            for (row, outputs) in outputs.chunks(width).enumerate() {
                for head in &heads {
                    head.residuals(
                        outputs,
                        |k| targets[k][row],
                        &mut residuals[head.outputs.clone()],
                    );
                }
                let root = weights.as_ref().map_or(1.0, |weights| weights[row].sqrt());
                largest
                    .iter_mut()
                    .zip(&residuals)
                    .for_each(|(most, own)| *most = (root * own.abs()).max(*most));
            }
            if !keep_outliers {
                glitch_sizes = largest.iter().map(|largest| MISS_GAP * largest).collect();
            }
            for k in heads
                .iter()
                .filter(|head| head.link == Link::Identity)
                .flat_map(|head| head.outputs.clone())
            {
                scales[k] = Unit::standardizing(&targets[k], None).std;
            }
        }
        Ok(Some(Self { network: network.clone(), heads, scales, glitch_sizes }))
    }

    /// The model that it starts from.
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// The sums over some rows, on all threads. A level or a class stands as its number, and a
    /// missing value as NaN.
    pub fn sum(
        &self,
        inputs: Rows<'_, f64>,
        targets: Rows<'_, f64>,
        weights: Option<&[f64]>,
    ) -> Result<RefitSums, Error> {
        let target_count =
            if self.network.classes.is_some() { 1 } else { self.network.outputs.len() };
        rbf_core::Error::require_size("targets", target_count, targets.width())?;
        rbf_core::Error::require_size("rows of targets", inputs.len(), targets.len())?;
        rbf_core::Error::require_size(
            "row weights",
            inputs.len(),
            weights.map_or(inputs.len(), <[f64]>::len),
        )?;
        let (probe, designs) = (self.probe()?, self.designs()?);
        let of_rows = |rows: std::ops::Range<usize>| {
            let (mut evaluator, mut scratch) = (probe.evaluator()?, Scratch::new());
            let empty = |(head, design): (&Head, &Design)| {
                (NormalEquations::new(design.plane.design_len(), head.width()), 0)
            };
            let mut sums = RefitSums {
                heads: self.heads.iter().zip(&designs).map(empty).collect(),
                ..RefitSums::default()
            };
            for first in rows.clone().step_by(TILE_ROWS) {
                let rows = first..rows.end.min(first + TILE_ROWS);
                let mut tile = Tile {
                    inputs: inputs.slice(rows.clone()),
                    written: vec![0.0; rows.len() * probe.outputs.len()],
                    targets: targets.slice(rows.clone()),
                    weights: weights.map(|weights| &weights[rows]),
                };
                evaluator.predict(tile.inputs, &mut tile.written)?;
                self.add(&tile, &designs, &mut sums, &mut scratch)?;
            }
            Ok(sums)
        };
        let cost = designs.iter().map(|design| design.plane.design_len().pow(2)).sum();
        reduce_rows(inputs.len(), cost, &of_rows, &|sums, other| sums.merge(&other))
    }

    /// The model with the weights that these sums call for.
    pub fn finish(&self, sums: &RefitSums) -> Result<Network, Error> {
        let (mut spec, designs) = (self.network.clone().into_spec(), self.designs()?);
        if !sums.heads.is_empty() {
            let shape =
                |(head, design): (&Head, &Design)| [design.plane.design_len(), head.width()];
            require_shapes(&self.heads.iter().zip(&designs).map(shape).collect::<Vec<_>>(), sums)?;
        }
        for (head, (sums, rows)) in self.heads.iter().zip(&sums.heads).filter(|own| own.1.1 > 0) {
            let scales = &self.scales[head.outputs.start..][..head.width()];
            let (changes, mut first) = (shrinkage::shrunk_changes(sums, *rows, scales)?, 0);
            for &(node, factor) in &head.terms {
                let Operation::Block(block) = &mut spec.nodes[node].operation else { continue };
                let mut own = block.clone().into_spec();
                let len = block.kernel::<f64>()?.design_len();
                for (k, changes) in changes.iter().enumerate() {
                    let linear = own.linear_weights.iter_mut().flat_map(|linear| &mut linear[k]);
                    let weights =
                        own.output_weights[k].iter_mut().chain(linear).chain([&mut own.bias[k]]);
                    weights
                        .zip(&changes[first..first + len])
                        .for_each(|(weight, change)| *weight += change / factor);
                }
                (*block, first) = (own.check()?, first + len);
            }
        }
        Ok(spec.check()?)
    }

    /// The model with every signal that its nodes write as an output.
    fn probe(&self) -> Result<Network, rbf_core::Error> {
        let NetworkSpec { inputs, nodes, .. } = self.network.clone().into_spec();
        let output = |signal: usize| Output { name: signal.to_string(), range: None, signal };
        let outputs = (inputs.len()..self.network.signal_count()).map(output).collect();
        NetworkSpec { inputs, outputs, nodes, ..NetworkSpec::default() }.check()
    }

    fn designs(&self) -> Result<Vec<Design<'_>>, rbf_core::Error> {
        let design = |head: &Head| {
            let nodes = head.terms.iter().filter_map(|term| self.network.nodes.get(term.0));
            let blocks =
                nodes.filter_map(|node| Some((&node.sources[..], node.operation.as_block()?)));
            let kernel = |(sources, block): (_, &Block)| Ok((sources, block.kernel()?));
            let terms =
                blocks.map(kernel).collect::<Result<Vec<(_, Kernel<f64>)>, rbf_core::Error>>()?;
            let len = terms.iter().map(|term| term.1.design_len()).sum();
            Ok(Design {
                terms,
                plane: BlockSpec::linear(Matrix::zeros(1, len), vec![0.0]).check()?.kernel()?,
            })
        };
        self.heads.iter().map(design).collect()
    }

    fn add(
        &self,
        tile: &Tile<'_>,
        designs: &[Design<'_>],
        sums: &mut RefitSums,
        scratch: &mut Scratch<f64>,
    ) -> Result<(), Error> {
        let (width, classes) = (self.network.outputs.len(), self.network.classes.as_ref());
        let (mut outputs, mut residuals) =
            (vec![0.0; width], Matrix::zeros(tile.inputs.len(), width));
        let mut fitted = Vec::new();
        for row in 0..tile.inputs.len() {
            let shown = self.network.outputs.iter().map(|output| tile.signal(row, output.signal));
            outputs.iter_mut().zip(shown).for_each(|(output, value)| *output = value);
            let (target, weight) = (|k| tile.targets.get(row, k), tile.weight(row));
            for head in &self.heads {
                head.residuals(&outputs, target, &mut residuals[row][head.outputs.clone()]);
            }
            let is_known = classes.is_none_or(|classes| target(0) < classes.names.len() as f64);
            let mut sizes = residuals[row].iter().zip(&self.glitch_sizes);
            if !(weight > 0.0 && is_known) || residuals[row].iter().any(|own| own.is_nan()) {
                sums.counts.incomplete += 1;
            } else if sizes.any(|(own, &most)| own.abs() * weight.sqrt() > most) {
                sums.counts.glitches += 1;
            } else {
                fitted.push(row);
            }
        }
        sums.counts.fitted += fitted.len();

        for ((head, design), (sums, count)) in self.heads.iter().zip(designs).zip(&mut sums.heads) {
            // Rows whose output is clipped are left out, since a small change of the weights does not
            // move it.
            let is_free = |&row: &usize| {
                head.clips.iter().all(|(signal, ends)| !ends.contains(&tile.signal(row, *signal)))
            };
            let rows: Vec<usize> = fitted.iter().copied().filter(is_free).collect();
            let own = |&row: &usize| &residuals[row][head.outputs.start..][..head.width()];
            let residuals: Vec<f64> = rows.iter().flat_map(own).copied().collect();
            let weights: Option<Vec<f64>> =
                tile.weights.map(|all| rows.iter().map(|&row| all[row]).collect());
            let values = design.rows(tile, &rows, scratch)?;
            design.plane.add_normal_equations(
                Rows::by_row(values.values(), design.plane.design_len() - 1)?,
                Rows::by_row(&residuals, head.width())?,
                weights.as_deref(),
                sums,
                scratch,
            )?;
            *count += rows.len();
        }
        Ok(())
    }
}

/// What each weight of a head is multiplied by.
struct Design<'a> {
    /// The sources and the kernel of each term.
    terms: Vec<(&'a [usize], Kernel<f64>)>,
    /// A linear model of all terms' design rows, whose normal equations are theirs.
    plane: Kernel<f64>,
}

impl Design<'_> {
    fn rows(
        &self,
        tile: &Tile<'_>,
        rows: &[usize],
        scratch: &mut Scratch<f64>,
    ) -> Result<Matrix, Error> {
        let (mut all, mut first) = (Matrix::zeros(rows.len(), self.plane.design_len() - 1), 0);
        for (sources, kernel) in &self.terms {
            let read =
                Matrix::from_fn(rows.len(), sources.len(), |i, j| tile.signal(rows[i], sources[j]));
            let mut own = Matrix::zeros(rows.len(), kernel.design_len());
            kernel.design(
                Rows::by_row(read.values(), sources.len())?,
                own.values_mut(),
                scratch,
            )?;
            (0..rows.len())
                .for_each(|i| all[i][first..][..kernel.design_len()].copy_from_slice(&own[i]));
            first += kernel.design_len();
        }
        Ok(all)
    }
}

/// Some rows, and the signals that the nodes write for them, row by row.
struct Tile<'a> {
    inputs: Rows<'a, f64>,
    written: Vec<f64>,
    targets: Rows<'a, f64>,
    weights: Option<&'a [f64]>,
}

impl Tile<'_> {
    fn signal(&self, row: usize, signal: usize) -> f64 {
        match signal.checked_sub(self.inputs.width()) {
            Some(at) => self.written[row * (self.written.len() / self.inputs.len()) + at],
            None => self.inputs.get(row, signal),
        }
    }

    fn weight(&self, row: usize) -> f64 {
        self.weights.map_or(1.0, |weights| weights[row])
    }
}
