use crate::bounds::{CenterBound, WidthBound};
use crate::{Block, BlockGradient, BlockSpec, Error, MAX_COLUMNS, Matrix, NeuronOptions, Shape};
use alloc::{vec, vec::Vec};
use core::ops::Range;

/// Where a neuron's bumps were placed, in the units of `u`.
#[derive(Clone, Debug, PartialEq)]
pub struct Start {
    /// `[centers, dim]`
    pub centers: Matrix,
    /// Each bump's starting width.
    pub widths: Vec<f64>,
    /// How far each centre may move. `None` sets no bound.
    pub radii: Option<Vec<f64>>,
}

/// Where each kind of parameter lies in a neuron's flat vector. What is not learned is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// `[centers, dim]`: the raw move of each centre.
    pub delta: Range<usize>,
    /// `[centers]` for round bumps, or else `[centers, dim]`: the raw log-scale of each width.
    pub rho: Range<usize>,
    /// `[dim]`, or empty for round bumps: the logarithm of a factor that divides every width along an axis.
    pub scale: Range<usize>,
    /// `[dim, dim]` for rotated bumps: the linear map that all centres share, minus the identity.
    pub map: Range<usize>,
    /// `[outputs, design_len]`. The weights come last; the parameters before them are called the *basis*.
    pub weights: Range<usize>,
}

/// How far training took a neuron from its start, centre by centre.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Movement {
    /// How far each centre moved, in the units of `u`.
    pub distances: Vec<f64>,
    /// The share of its radius that each centre uses. Empty without a bound.
    pub radius_used: Vec<f64>,
    /// Each width divided by its starting value, without the scale that all centres share.
    pub width_scales: Vec<f64>,
    /// The share of `width_band` that each width uses, on a logarithmic scale.
    pub band_used: Vec<f64>,
}

/// A trainable block with its starting centres and widths: the map from a flat vector of raw
/// parameters to a [`Block`], and back for gradients. All parameters are zero at the start, and any
/// vector keeps the centres and widths within their bounds.
///
/// It works in the units of `u`. To take raw inputs, set `mean` and `std` on the block that `bake` gives.
#[derive(Clone, Debug)]
pub struct Neuron {
    options: NeuronOptions,
    start: Start,
    outputs: usize,
    layout: Layout,
    band: WidthBound,
}

impl Neuron {
    /// A neuron whose `outputs` share one set of bumps.
    pub fn new(options: NeuronOptions, start: Start, outputs: usize) -> Result<Self, Error> {
        let (centers, dim) = (options.centers, options.dim);
        Error::require_count("outputs", 1, MAX_COLUMNS, outputs)?;
        Error::require_size("starting centres", centers, start.centers.rows())?;
        Error::require_size("coordinates per centre", dim, start.centers.columns())?;
        Error::require_size("starting widths", centers, start.widths.len())?;
        Error::require_size("radii", centers, start.radii.as_ref().map_or(centers, Vec::len))?;
        start.widths.iter().try_for_each(|&width| Error::require_above("widths", 0.0, width))?;
        start.radii.iter().flatten().try_for_each(|&r| Error::require_above("radii", 0.0, r))?;

        let mut end = 0;
        let mut next = |learned: bool, len: usize| {
            let first = end;
            end += if learned { len } else { 0 };
            first..end
        };
        let per_axis = options.learn_widths && options.shape != Shape::Round;
        let layout = Layout {
            delta: next(options.learn_centers, centers * dim),
            rho: next(options.learn_widths, if per_axis { centers * dim } else { centers }),
            scale: next(per_axis, dim),
            map: next(per_axis && options.shape == Shape::Rotated, dim * dim),
            weights: next(true, outputs * options.design_len()),
        };
        Ok(Self { options, start, outputs, layout, band: WidthBound::new(options.width_band) })
    }

    /// The options.
    pub fn options(&self) -> &NeuronOptions {
        &self.options
    }

    /// The starting centres and widths.
    pub fn start(&self) -> &Start {
        &self.start
    }

    /// Where each kind of parameter lies.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The number of outputs.
    pub fn output_count(&self) -> usize {
        self.outputs
    }

    /// The length of the flat vector.
    pub fn parameter_count(&self) -> usize {
        self.layout.weights.end
    }

    /// The block that these parameters stand for.
    pub fn bake(&self, parameters: &[f64]) -> Result<Block, Error> {
        Error::require_size("parameters", self.parameter_count(), parameters.len())?;
        let (count, dim) = (self.options.centers, self.options.dim);
        let mut centers = self.start.centers.clone();
        for (i, (delta, bound)) in self.moves(parameters).enumerate() {
            centers[i].iter_mut().zip(delta).for_each(|(c, d)| *c += bound.shrink * d);
        }
        let rho = &parameters[self.layout.rho.clone()];
        let shared: Vec<f64> =
            parameters[self.layout.scale.clone()].iter().map(|&s| libm::exp(-s)).collect();
        let axes = shared.len().max(1);
        let widths = Matrix::from_fn(count, axes, |i, axis| {
            let own = rho.get(i * axes + axis).map_or(1.0, |&rho| self.band.scale(rho));
            self.start.widths[i] * own * shared.get(axis).unwrap_or(&1.0)
        });
        let map = &parameters[self.layout.map.clone()];
        let rotation = (!map.is_empty())
            .then(|| Matrix::from_fn(dim, dim, |i, j| map[i * dim + j] + f64::from(i == j)));

        let (weights, len) = (&parameters[self.layout.weights.clone()], self.options.design_len());
        let spec = BlockSpec {
            centers,
            widths,
            rotation,
            output_weights: Matrix::zeros(self.outputs, count),
            linear_weights: self.options.linear.then(|| Matrix::zeros(self.outputs, dim)),
            bias: vec![0.0; self.outputs],
            normalize: self.options.normalize,
            activation: self.options.activation,
            ..BlockSpec::default()
        };
        spec.with_readout(&Matrix::new(self.outputs, len, weights.to_vec())?)?.check()
    }

    /// Turns a gradient for the block baked from `parameters` into one for the parameters.
    pub fn pull_back(&self, parameters: &[f64], baked: &BlockGradient) -> Result<Vec<f64>, Error> {
        Error::require_size("parameters", self.parameter_count(), parameters.len())?;
        let (layout, count, dim) = (&self.layout, self.options.centers, self.options.dim);
        let axes = layout.scale.len().max(1);
        let sizes = [
            (count * dim, &baked.centers),
            (count * axes, &baked.log_widths),
            (layout.map.len(), &baked.rotation),
            (self.outputs * count, &baked.output_weights),
        ];
        for (expected, part) in sizes {
            Error::require_size("entries in the block's gradient", expected, part.values().len())?;
        }

        let mut gradient = Vec::with_capacity(parameters.len());
        for ((delta, bound), slope) in self.moves(parameters).zip(baked.centers.iter()) {
            let along = bound.bend * delta.iter().zip(slope).map(|(d, g)| d * g).sum::<f64>();
            gradient.extend(delta.iter().zip(slope).map(|(d, g)| bound.shrink * g + along * d));
        }
        let rho = parameters[layout.rho.clone()].iter().zip(baked.log_widths.values());
        gradient.extend(rho.map(|(&rho, slope)| slope * self.band.log_slope(rho)));
        let mut shared = vec![0.0; layout.scale.len()];
        for slopes in baked.log_widths.iter() {
            shared.iter_mut().zip(slopes).for_each(|(sum, slope)| *sum -= slope);
        }
        gradient.extend(shared);
        gradient.extend(baked.rotation.values());
        for k in 0..self.outputs {
            gradient.extend(&baked.output_weights[k]);
            gradient.extend(&baked.linear_weights[k]);
            gradient.extend((!self.options.normalize).then(|| baked.bias[k]));
        }
        Error::require_size("entries in the block's gradient", parameters.len(), gradient.len())?;
        Ok(gradient)
    }

    /// How far these parameters are from the start.
    pub fn movement(&self, parameters: &[f64]) -> Result<Movement, Error> {
        Error::require_size("parameters", self.parameter_count(), parameters.len())?;
        let norm = |delta: &[f64]| libm::sqrt(delta.iter().map(|d| d * d).sum());
        let bounded = self.moves(parameters).filter(|_| self.start.radii.is_some());
        let rho = parameters[self.layout.rho.clone()].iter();
        Ok(Movement {
            distances: self.moves(parameters).map(|(d, bound)| bound.shrink * norm(d)).collect(),
            radius_used: bounded.map(|(_, bound)| bound.used).collect(),
            width_scales: rho.clone().map(|&rho| self.band.scale(rho)).collect(),
            band_used: rho.map(|&rho| self.band.used(rho).abs()).collect(),
        })
    }

    fn moves<'a>(&'a self, raw: &'a [f64]) -> impl Iterator<Item = (&'a [f64], CenterBound)> {
        let deltas = raw[self.layout.delta.clone()].chunks_exact(self.options.dim).enumerate();
        deltas.map(|(i, d)| (d, CenterBound::at(d, self.start.radii.as_ref().map(|r| r[i]))))
    }
}
