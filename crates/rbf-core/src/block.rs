use crate::{Activation, Error, Kernel, MAX_CENTERS, MAX_COLUMNS, Matrix, Real};
use alloc::vec::Vec;
use core::ops::Deref;

/// The largest magnitude of a centre, a width or an entry of the rotation, so that no distance overflows.
const MAGNITUDE_LIMIT: f64 = 1e30;

/// Compresses a heavy-tailed input: `sign(z) ln(1 + |z|)` with `z = (x - center) / scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct Warp {
    /// Where the map is steepest.
    pub center: f64,
    /// The distance from `center` at which it turns from linear to logarithmic.
    pub scale: f64,
}

impl Warp {
    /// The warped value of `x`.
    pub fn apply(self, x: f64) -> f64 {
        let z = (x - self.center) / self.scale;
        libm::log1p(z.abs()).copysign(z)
    }

    /// The derivative of `x` with respect to its warped value, at `x`.
    pub fn stretch(self, x: f64) -> f64 {
        self.scale + (x - self.center).abs()
    }

    /// The `x` whose warped value is `warped`.
    pub fn invert(self, warped: f64) -> f64 {
        self.center + self.scale * libm::expm1(warped.abs()).copysign(warped)
    }
}

/// The parameters of a block with `N` centres, `m` inputs and `p` outputs, not yet checked.
///
/// ```text
/// u     = (warp(x within input_limits) - mean) / std
/// phi_i = exp(-|rotation (u - centers_i) / widths_i|^2 / 2),  over their sum if `normalize`
/// y     = clip(activation(output_weights phi + linear_weights u + bias))
/// ```
///
/// Each part that is `None` is left out. A block without centres is a linear map.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(deny_unknown_fields))]
pub struct BlockSpec {
    /// `[N, m]`, in the units of `u`.
    pub centers: Matrix,
    /// `[N, 1]` per centre, or `[N, m]` per centre and axis. With one row, all centres share it.
    pub widths: Matrix,
    /// `[p, N]`
    pub output_weights: Matrix,
    /// `[p]`
    pub bias: Vec<f64>,
    /// Whether the bumps, the Gaussians `phi_i`, are divided by their sum.
    pub normalize: bool,
    /// `[p, m]`
    pub linear_weights: Option<Matrix>,
    /// `[m]`
    pub mean: Option<Vec<f64>>,
    /// `[m]`
    pub std: Option<Vec<f64>>,
    /// The function applied to each weighted sum.
    pub activation: Activation,
    /// `[m, m]`: any linear map. Its rows are the axes that the widths lie along.
    pub rotation: Option<Matrix>,
    /// `[m]`, with `None` for each input that is taken as it is.
    pub warp: Option<Vec<Option<Warp>>>,
    /// `[p]`: the least and the greatest value of each output.
    pub clip: Option<Vec<[f64; 2]>>,
    /// `[m]`: the `[least, greatest]` that each input is clamped to, or `None` for one that is not clamped.
    pub input_limits: Option<Vec<Option<[f64; 2]>>>,
}

impl BlockSpec {
    /// The block `y = weights x + bias`.
    pub fn linear(weights: Matrix, bias: Vec<f64>) -> Self {
        let output_weights = Matrix::zeros(weights.rows(), 0);
        Self { output_weights, linear_weights: Some(weights), bias, ..Self::default() }
    }

    pub(crate) fn with_readout(self, weights: &Matrix) -> Result<Self, Error> {
        let (count, outputs) = (self.centers.rows(), weights.rows());
        let linear = self.linear_weights.as_ref().map(Matrix::columns);
        let len = count + linear.unwrap_or(0) + usize::from(!self.normalize);
        Error::require_size("weights per output", len, weights.columns())?;
        let constant = |k: usize| if self.normalize { 0.0 } else { weights[k][len - 1] };
        Ok(Self {
            output_weights: Matrix::from_fn(outputs, count, |k, i| weights[k][i]),
            linear_weights: linear
                .map(|m| Matrix::from_fn(outputs, m, |k, j| weights[k][count + j])),
            bias: (0..outputs).map(constant).collect(),
            ..self
        })
    }

    /// Checks every size and value, and names the first part that is wrong.
    pub fn check(self) -> Result<Block, Error> {
        let mut block = Block(self);
        block.check_sizes()?;
        block.check_values()?;
        // A file does not record the column count of a matrix without rows. Dropping that count
        // here too lets a block equal its saved copy.
        if block.center_count() == 0 && block.linear_weights.is_some() {
            (block.0.centers, block.0.widths) = Default::default();
        }
        Ok(block)
    }
}

/// A valid RBF block with fixed parameters. Read them as a [`BlockSpec`].
///
/// It is algebraic and stateless: its outputs depend on its present inputs alone.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "BlockSpec"))]
pub struct Block(BlockSpec);

impl Block {
    /// The number of inputs.
    pub fn input_count(&self) -> usize {
        match &self.linear_weights {
            Some(weights) if self.center_count() == 0 => weights.columns(),
            _ => self.centers.columns(),
        }
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        self.output_weights.rows()
    }

    /// The number of centres.
    pub fn center_count(&self) -> usize {
        self.centers.rows()
    }

    /// Whether a centre has a width of its own along each axis.
    pub fn has_axis_widths(&self) -> bool {
        self.widths.columns() > 1
    }

    /// The width of `center` along `axis`, however the widths are stored.
    #[inline]
    pub fn width(&self, center: usize, axis: usize) -> f64 {
        self.widths[center.min(self.widths.rows() - 1)][axis.min(self.widths.columns() - 1)]
    }

    /// The warp of one input, if it has one.
    pub fn warp_of(&self, input: usize) -> Option<Warp> {
        self.warp.as_ref().and_then(|warps| warps[input])
    }

    /// The limits of one input, if it has any.
    pub fn limits_of(&self, input: usize) -> Option<[f64; 2]> {
        self.input_limits.as_ref().and_then(|limits| limits[input])
    }

    /// The `u` of one input that has the value `x`.
    pub fn standardized(&self, input: usize, x: f64) -> f64 {
        let (mean, std) = self.scaling_of(input);
        let x = self.limits_of(input).map_or(x, |[low, high]| x.clamp(low, high));
        (self.warp_of(input).map_or(x, |warp| warp.apply(x)) - mean) / std
    }

    /// The mean and the deviation that standardize one input.
    pub fn scaling_of(&self, input: usize) -> (f64, f64) {
        let mean = self.mean.as_ref().map_or(0.0, |mean| mean[input]);
        (mean, self.std.as_ref().map_or(1.0, |std| std[input]))
    }

    /// The value of one input, in the data's own units, at which its `u` has this value.
    pub(crate) fn to_data_units(&self, input: usize, u: f64) -> f64 {
        let (mean, std) = self.scaling_of(input);
        self.warp_of(input).map_or(mean + std * u, |warp| warp.invert(mean + std * u))
    }

    /// A centre's place along one input, and its width there, in the data's own units.
    /// The width is that of the slice through the centre, with the other inputs held.
    pub fn place_in_data_units(&self, center: usize, input: usize) -> (f64, f64) {
        let width = match &self.rotation {
            None => self.width(center, input),
            Some(rotation) => {
                let along = rotation
                    .iter()
                    .enumerate()
                    .map(|(axis, row)| row[input] / self.width(center, axis));
                1.0 / libm::sqrt(along.map(|a| a * a).sum())
            }
        };
        let place = self.to_data_units(input, self.centers[center][input]);
        let derivative = self.warp_of(input).map_or(1.0, |warp| warp.stretch(place));
        (place, width * self.scaling_of(input).1 * derivative)
    }

    /// The centres along the axes of the widths: after the rotation, if there is one.
    pub fn rotated_centers(&self) -> Matrix {
        let Some(rotation) = &self.rotation else { return self.centers.clone() };
        Matrix::from_fn(self.center_count(), self.input_count(), |i, axis| {
            rotation[axis].iter().zip(&self.centers[i]).map(|(a, c)| a * c).sum()
        })
    }

    /// The magnitude that `u` is clamped to before distances are taken, so that they stay finite in
    /// precision `T`. It is `1e36` in f64.
    pub fn reach<T: Real>(&self) -> f64 {
        let narrowest = self.widths.values().iter().fold(1.0, |least, &width| width.min(least));
        let gains = self.rotation.iter().flat_map(Matrix::iter);
        let gain = gains.map(|axis| axis.iter().map(|a| a.abs()).sum()).fold(1.0, f64::max);
        let safe = libm::sqrt(T::LARGEST / self.input_count() as f64) * narrowest / (4.0 * gain);
        safe.min(1e36)
    }

    /// How many numbers the block holds.
    pub fn parameter_count(&self) -> usize {
        self.arrays().map(|(_, values)| values.len()).sum::<usize>()
            + 2 * self.warp.iter().flatten().flatten().count()
            + 2 * self.input_limits.iter().flatten().flatten().count()
    }

    /// Folds the parameters into the form that the vector kernels read.
    pub fn kernel<T: Real>(&self) -> Result<Kernel<T>, Error> {
        Kernel::new(self)
    }

    /// The same bumps with other weights: one row per output, in the order of the design row
    /// (see [`Kernel::design_len`]), as least squares gives them.
    pub fn with_readout(self, weights: &Matrix) -> Result<Self, Error> {
        self.0.with_readout(weights)?.check()
    }

    /// The parameters, to change and check again.
    pub fn into_spec(self) -> BlockSpec {
        self.0
    }

    fn arrays(&self) -> impl Iterator<Item = (&'static str, &[f64])> {
        let optional = [
            ("linear_weights", self.linear_weights.as_ref().map(Matrix::values)),
            ("mean", self.mean.as_deref()),
            ("std", self.std.as_deref()),
            ("rotation", self.rotation.as_ref().map(Matrix::values)),
            ("clip", self.clip.as_ref().map(|clip| clip.as_flattened())),
        ];
        let required = [
            ("centers", self.centers.values()),
            ("widths", self.widths.values()),
            ("output_weights", self.output_weights.values()),
            ("bias", &self.bias[..]),
        ];
        required.into_iter().chain(optional.into_iter().filter_map(|(name, a)| Some((name, a?))))
    }

    fn check_sizes(&self) -> Result<(), Error> {
        let (n, m, p) = (self.center_count(), self.input_count(), self.output_count());
        Error::require_count("centers", usize::from(self.normalize), MAX_CENTERS, n)?;
        Error::require_count("inputs", 1, MAX_COLUMNS, m)?;
        Error::require_count("outputs", 1, MAX_COLUMNS, p)?;
        let shape = (self.widths.rows(), self.widths.columns());
        let fits =
            if n == 0 { shape.0 == 0 } else { [(1, 1), (1, m), (n, 1), (n, m)].contains(&shape) };
        let rule = format_args!("one number, {n} numbers, 1 x {m} or {n} x {m}");
        let rule = if n == 0 { format_args!("empty, as there are no centres") } else { rule };
        Error::require(fits, "widths", rule, format_args!("{} x {}", shape.0, shape.1))?;
        let matrices = [
            ("output_weights", Some(&self.output_weights), p, n),
            ("linear_weights", self.linear_weights.as_ref(), p, m),
            ("rotation", self.rotation.as_ref(), m, m),
        ];
        for (name, matrix, rows, columns) in matrices {
            let Some(matrix) = matrix else { continue };
            let found = format_args!("{} x {}", matrix.rows(), matrix.columns());
            let fits = (matrix.rows(), matrix.columns()) == (rows, columns);
            Error::require(fits, name, format_args!("{rows} x {columns}"), found)?;
        }
        let lists = [
            ("values in `bias`, one per output", Some(self.bias.len()), p),
            ("values in `mean`, one per input", self.mean.as_ref().map(Vec::len), m),
            ("values in `std`, one per input", self.std.as_ref().map(Vec::len), m),
            ("entries in `warp`, one per input", self.warp.as_ref().map(Vec::len), m),
            (
                "entries in `input_limits`, one per input",
                self.input_limits.as_ref().map(Vec::len),
                m,
            ),
            ("ranges in `clip`, one per output", self.clip.as_ref().map(Vec::len), p),
        ];
        lists.into_iter().try_for_each(|(what, found, expected)| {
            Error::require_size(what, expected, found.unwrap_or(expected))
        })
    }

    fn check_values(&self) -> Result<(), Error> {
        for (name, values) in self.arrays() {
            let (rule, allowed) = match name {
                "widths" => ("above 0, from 1e-30 to 1e30", 1e-30..=MAGNITUDE_LIMIT),
                "centers" | "rotation" => {
                    ("finite, at most 1e30 in size", -MAGNITUDE_LIMIT..=MAGNITUDE_LIMIT)
                }
                "std" => ("finite and above 0", f64::MIN_POSITIVE..=f64::MAX),
                _ => ("finite", f64::MIN..=f64::MAX),
            };
            if let Some(wrong) = values.iter().find(|x| !allowed.contains(x)) {
                return Err(Error::value(name, rule, format_args!("{wrong:?}")));
            }
        }
        for warp in self.warp.iter().flatten().flatten() {
            let sound = warp.center.is_finite() && warp.scale > 0.0 && warp.scale.is_normal();
            let found = format_args!("{:?} and {:?}", warp.center, warp.scale);
            Error::require(sound, "warp", "a finite center and a scale above 0", found)?;
        }
        for [low, high] in self.input_limits.iter().flatten().flatten() {
            let sound = low <= high && low.is_finite() && high.is_finite();
            Error::require(
                sound,
                "input_limits",
                "a finite [least, greatest]",
                format_args!("[{low}, {high}]"),
            )?;
        }
        self.clip.iter().flatten().try_for_each(|[low, high]| {
            let found = format_args!("[{low}, {high}]");
            Error::require(low <= high, "clip", "[least, greatest]", found)
        })
    }
}

impl Deref for Block {
    type Target = BlockSpec;

    fn deref(&self) -> &BlockSpec {
        &self.0
    }
}

impl TryFrom<BlockSpec> for Block {
    type Error = Error;

    fn try_from(spec: BlockSpec) -> Result<Self, Error> {
        spec.check()
    }
}
