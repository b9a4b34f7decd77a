//! The vector kernels, written once for every instruction set and both precisions.
//!
//! Each vector lane holds one row. A *strip* is the handful of rows that one [`lanes::Lanes`] value
//! holds. A *strip buffer* holds one such value, an *entry*, per input or per centre, and is small
//! enough to stay in cache.

mod backward;
mod bumps;
mod lanes;
mod lone;
mod math;
mod modes;
mod nearest;
mod normal;
mod predict;
mod real;
mod scratch;
mod width;

pub use backward::{BlockGradient, Loss};
pub(crate) use lone::ByAxis;
pub(crate) use modes::Mode;
pub use nearest::Nearest;
pub use normal::NormalEquations;
pub(crate) use predict::Graph;
pub use real::Real;
pub use scratch::{InstructionSet, Scratch};

use crate::{Activation, Block, Error, Matrix};
use alloc::vec::Vec;
use core::f64::consts::LOG2_E;

/// A [`Block`] with its constants precomputed in precision `T`. It predicts, and gives rows of the
/// design matrix and gradients.
#[derive(Clone, Debug)]
pub struct Kernel<T> {
    count: usize,
    dim: usize,
    outputs: usize,
    /// The signal that feeds each input.
    sources: Vec<usize>,
    scalings: Vec<Scaling<T>>,
    reach: T,
    /// `[dim, dim]`, or empty.
    rotation: Vec<T>,
    /// `[count, dim]`, after the rotation.
    centers: Vec<T>,
    /// The centres before the rotation, which the rotation's gradient needs. Empty without a rotation.
    unrotated: Matrix,
    /// `-log2(e) / (2 width^2)`, so that a bump is a power of two. `[count]` or `[count, dim]`.
    sharpness: Vec<T>,
    /// `centers` again, interleaved in pairs for the distance loop. `paired_factors` is `sharpness` likewise.
    paired_centers: Vec<[T; 2]>,
    paired_factors: Vec<[T; 2]>,
    per_axis: bool,
    normalize: bool,
    mode: Mode<T>,
    /// `[outputs, count]`
    weights: Vec<T>,
    /// `[outputs, dim]`, or empty.
    linear: Vec<T>,
    bias: Vec<T>,
    activation: Activation,
    /// `[outputs, 2]`, or empty.
    clip: Vec<T>,
}

/// `u = (warp(x within limits) - mean) * inverse_std`
#[derive(Clone, Copy, Debug)]
struct Scaling<T> {
    limits: Option<[T; 2]>,
    /// The warp's centre and inverse scale.
    warp: Option<[T; 2]>,
    mean: T,
    inverse_std: T,
}

impl<T: Real> Kernel<T> {
    pub(crate) fn new(block: &Block) -> Result<Self, Error> {
        let (count, dim) = (block.center_count(), block.input_count());
        let per_axis = block.has_axis_widths();
        let axes = if per_axis { dim } else { 1 };
        let sharpness = Matrix::from_fn(count, axes, |i, axis| {
            let width = block.width(i, axis);
            -0.5 * LOG2_E / (width * width)
        });
        let reach = block.reach::<T>();
        let farthest = block.centers.values().iter().fold(0.0, |most, c| c.abs().max(most));
        let widest = block.widths.values().iter().fold(0.0, |most, w| w.max(most));
        if farthest + 40.0 * widest > reach {
            return Err(Error::Precision("widths"));
        }
        let scaling = |j| {
            let (mean, std) = block.scaling_of(j);
            let warp = match block.warp_of(j) {
                Some(warp) => Some([cast("warp", warp.center)?, cast("warp", 1.0 / warp.scale)?]),
                None => None,
            };
            let limits = match block.limits_of(j) {
                Some([low, high]) => {
                    Some([cast("input_limits", low)?, cast("input_limits", high)?])
                }
                None => None,
            };
            Ok(Scaling {
                limits,
                warp,
                mean: cast("mean", mean)?,
                inverse_std: cast("std", 1.0 / std)?,
            })
        };
        let all = |name, values: &[f64]| -> Result<Vec<T>, Error> {
            values.iter().map(|&value| cast(name, value)).collect()
        };
        let optional =
            |name, part: &Option<Matrix>| all(name, part.as_ref().map_or(&[], Matrix::values));
        let centers = all("centers", block.rotated_centers().values())?;
        let sharpness = all("widths", sharpness.values())?;
        Ok(Self {
            count,
            dim,
            outputs: block.output_count(),
            sources: (0..dim).collect(),
            scalings: (0..dim).map(scaling).collect::<Result<_, Error>>()?,
            reach: T::from_f64(reach),
            rotation: optional("rotation", &block.rotation)?,
            paired_centers: bumps::paired(&centers, dim),
            paired_factors: bumps::paired(&sharpness, axes),
            centers,
            unrotated: block.rotation.as_ref().map(|_| block.centers.clone()).unwrap_or_default(),
            sharpness,
            per_axis,
            normalize: block.normalize,
            mode: Mode::Sum,
            weights: all("output_weights", block.output_weights.values())?,
            linear: optional("linear_weights", &block.linear_weights)?,
            bias: all("bias", &block.bias)?,
            activation: block.activation,
            clip: all("clip", block.clip.as_ref().map_or(&[], |clip| clip.as_flattened()))?,
        })
    }

    pub(crate) fn in_mode(self, mode: Mode<T>) -> Self {
        Self { mode, ..self }
    }

    pub(crate) fn reading(mut self, sources: &[usize]) -> Self {
        self.sources.copy_from_slice(sources);
        self
    }

    /// The length of the design row: the bumps, then `u` if there is a linear part, then a
    /// constant 1 unless the bumps are normalized.
    pub fn design_len(&self) -> usize {
        self.count + self.linear_len() + usize::from(!self.normalize)
    }

    fn linear_len(&self) -> usize {
        if self.linear.is_empty() { 0 } else { self.dim }
    }
}

fn cast<T: Real>(name: &'static str, value: f64) -> Result<T, Error> {
    if value.abs() <= T::LARGEST { Ok(T::from_f64(value)) } else { Err(Error::Precision(name)) }
}
