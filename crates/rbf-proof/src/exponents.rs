//! The logarithm of each bump over a box, as a quadratic in variables from -1 to 1.

use crate::monomials::parabola;
use rbf_core::Block;

/// A block's bumps, with their rotation and widths folded into one matrix each.
pub struct Shapes<'a> {
    block: &'a Block,
    /// For each centre, the inverse of its covariance: the whole matrix if rotated, or else its diagonal.
    precisions: Vec<f64>,
    /// `[bumps, inputs]`: the most widths that a unit step along an input crosses.
    pub reaches: Vec<f64>,
}

/// For each bump: `at_middle + slopes . t + t . bends . t / 2`.
pub struct Exponents {
    pub dim: usize,
    pub at_middle: Vec<f64>,
    /// `[bumps, inputs]`: each exponent's gradient at the middle.
    pub slopes: Vec<f64>,
    /// Each exponent's Hessian: `[bumps, inputs, inputs]`, or `[bumps, inputs]` if they are diagonal.
    bends: Vec<f64>,
    is_diagonal: bool,
    /// How far rounding may have moved each exponent, anywhere in the box. It has room for the
    /// relative errors of an expansion and of a sum over the bumps too.
    pub slack: Vec<f64>,
    /// `[bumps, inputs]`: how far rounding may have moved each exponent's slopes.
    pub slope_slack: Vec<f64>,
}

impl<'a> Shapes<'a> {
    pub fn new(block: &'a Block) -> Self {
        let (dim, mut precisions, mut reaches) = (block.input_count(), Vec::new(), Vec::new());
        for i in 0..block.center_count() {
            let Some(rotation) = &block.rotation else {
                precisions.extend((0..dim).map(|j| block.width(i, j).powi(-2)));
                reaches.extend((0..dim).map(|j| block.width(i, j).recip()));
                continue;
            };
            let scaled =
                |j: usize| (0..dim).map(move |axis| rotation[axis][j] / block.width(i, axis));
            let product =
                |at: usize| scaled(at / dim).zip(scaled(at % dim)).map(|(a, b)| a * b).sum::<f64>();
            precisions.extend((0..dim * dim).map(product));
            reaches.extend((0..dim).map(|j| scaled(j).map(f64::abs).sum::<f64>()));
        }
        Self { block, precisions, reaches }
    }

    /// The bumps' inner product as members of the Hilbert space of their kernel, if they have the same widths.
    pub fn overlap(&self, a: usize, b: usize) -> f64 {
        let (centers, dim) = (&self.block.centers, self.block.input_count());
        let offset = |j: usize| centers[a][j] - centers[b][j];
        let along = |axis: usize| match &self.block.rotation {
            Some(rotation) => (0..dim).map(|j| rotation[axis][j] * offset(j)).sum(),
            None => offset(axis),
        };
        libm::exp(
            -0.5 * (0..dim)
                .map(|axis| (along(axis) / self.block.width(a, axis)).powi(2))
                .sum::<f64>(),
        )
    }

    /// The exponents over the box with this middle and these half sides, in the block's standardized inputs.
    pub fn over(&self, middle: &[f64], radii: &[f64], order: usize) -> Exponents {
        let (dim, count, is_diagonal) =
            (middle.len(), self.block.center_count(), self.block.rotation.is_none());
        let mut all = Exponents {
            dim,
            at_middle: Vec::with_capacity(count),
            slopes: Vec::with_capacity(count * dim),
            bends: Vec::with_capacity(self.precisions.len()),
            is_diagonal,
            slack: Vec::with_capacity(count),
            slope_slack: Vec::with_capacity(count * dim),
        };
        let (steps, mut offsets) = ((count + order * (order + 4) + 8) as f64, vec![0.0; dim]);
        let precisions = self.precisions.chunks(if is_diagonal { dim } else { dim * dim });
        for ((center, precision), reach) in
            self.block.centers.iter().zip(precisions).zip(self.reaches.chunks(dim))
        {
            let (mut square, mut far, mut large) = (0.0, 1.0, 0.0);
            (0..dim).for_each(|j| offsets[j] = middle[j] - center[j]);
            for j in 0..dim {
                let pull = if is_diagonal {
                    all.bends.push(-precision[j] * radii[j] * radii[j]);
                    precision[j] * offsets[j]
                } else {
                    let row = &precision[j * dim..][..dim];
                    all.bends.extend(
                        row.iter().zip(radii).map(|(entry, radius)| -entry * radius * radii[j]),
                    );
                    row.iter().zip(&offsets).map(|(entry, offset)| entry * offset).sum()
                };
                all.slopes.push(-pull * radii[j]);
                square += pull * offsets[j];
                far += reach[j] * (offsets[j].abs() + radii[j]);
                large += reach[j] * middle[j].abs();
            }
            // Each term is a product of two distances in widths, of which one has the rounding of the
            // standardized input.
            let slack = f64::EPSILON
                * ((2 * dim + 8) as f64 * (large + far) * (far + f64::EPSILON * large) + steps);
            all.at_middle.push(-0.5 * square);
            all.slack.push(slack);
            all.slope_slack
                .extend(reach.iter().zip(radii).map(|(reach, radius)| slack * reach * radius));
        }
        all
    }
}

/// How far one exponent strays over the box.
#[derive(Clone, Copy)]
pub struct Spread {
    /// Its least and its greatest value, with the slack.
    pub range: [f64; 2],
    /// The sums of the sizes of its linear and of its quadratic terms.
    pub linear: f64,
    pub quadratic: f64,
}

impl Exponents {
    pub fn is_diagonal(&self) -> bool {
        self.is_diagonal
    }

    /// One bump's bends: all, or the diagonal.
    #[inline]
    pub fn bends(&self, i: usize) -> &[f64] {
        let len = if self.is_diagonal { self.dim } else { self.dim * self.dim };
        &self.bends[i * len..][..len]
    }

    /// The most that an exponent's slope along `j` differs from that at the middle.
    #[inline]
    pub fn sway(&self, i: usize, j: usize) -> f64 {
        match self.is_diagonal {
            true => self.bends(i)[j].abs(),
            false => self.bends(i)[j * self.dim..][..self.dim].iter().map(|bend| bend.abs()).sum(),
        }
    }

    pub fn spread(&self, i: usize) -> Spread {
        let (mut range, mut linear, mut quadratic) = ([self.at_middle[i]; 2], 0.0, 0.0);
        for (j, slope) in self.slopes[i * self.dim..][..self.dim].iter().enumerate() {
            let (own, sway) = (
                self.bends(i)[if self.is_diagonal { j } else { j * (self.dim + 1) }],
                self.sway(i, j),
            );
            let ([low, high], cross) = (parabola(*slope, own / 2.0), (sway - own.abs()) / 2.0);
            range = [range[0] + low - cross, range[1] + high + cross];
            (linear, quadratic) = (linear + slope.abs(), quadratic + sway / 2.0);
        }
        // `max` and `min` turn the NaN of an overflow into an infinite bound.
        let range = [
            (range[0] - self.slack[i]).max(f64::NEG_INFINITY),
            (range[1] + self.slack[i]).min(f64::INFINITY),
        ];
        Spread { range, linear, quadratic }
    }

    /// Subtracts from all exponents their mean, weighted by each bump's share of the sum at the middle
    /// of the box, and returns those shares.
    ///
    /// Normalized bumps stay as they were, but their exponents now move far less. By Jensen's
    /// inequality their sum is at least 1 everywhere.
    pub fn make_relative(&mut self) -> Vec<f64> {
        let greatest = self.at_middle.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let mut shares: Vec<f64> = self.at_middle.iter().map(|z| libm::exp(z - greatest)).collect();
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        self.at_middle.iter_mut().for_each(|z| *z = *z - greatest - libm::log(total));
        let parts = [
            (&mut self.slopes, -1.0),
            (&mut self.bends, -1.0),
            (&mut self.slack, 2.0),
            (&mut self.slope_slack, 2.0),
        ];
        for (values, factor) in parts {
            let len = values.len() / shares.len();
            let mut mean = vec![0.0; len];
            for (own, share) in values.chunks(len).zip(&shares).filter(|(_, share)| **share > 1e-30)
            {
                mean.iter_mut().zip(own).for_each(|(mean, value)| *mean += share * value);
            }
            for own in values.chunks_mut(len) {
                own.iter_mut().zip(&mean).for_each(|(value, mean)| *value += factor * mean);
            }
        }
        shares
    }
}
