//! The covariance of a Gaussian process, and its derivatives over the hyperparameters.

use crate::dot;
use crate::tuning::kriging::*;
use faer::Mat;
use rayon::prelude::*;
use rbf_core::Scratch;
use std::f64::consts::LOG2_E;

/// The rows of the covariance matrix that are worth a task on another thread.
const ROWS_PER_TASK: usize = 160;
/// The third Gaussian is this many times narrower than the second, and so its ninth power.
pub const NARROWER: f64 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    Plane,
    /// A plane, and one Gaussian with a width for each input.
    Single,
    /// A plane, two Gaussians with widths of their own, a narrower copy of the second, and one Gaussian
    /// along each input.
    Sum,
}

#[derive(Clone)]
pub struct Covariance {
    pub structure: Structure,
    /// The logarithms of: the slope, the noise, the Gaussians' widths, their heights,
    /// the curves' widths, their heights, and a log's drift and its memory.
    pub parameters: Vec<f64>,
    priors: Vec<[f64; 2]>,
    dim: usize,
    /// How many there are of the widths, of the Gaussians over all inputs, and of the curves.
    widths: usize,
    pub copies: usize,
    pub curves: usize,
    drifts: bool,
}

/// Memory for one column of a matrix of covariances.
pub struct Buffers {
    values: Vec<f64>,
    squares: Vec<f64>,
    scratch: Scratch<f64>,
}

impl Buffers {
    pub fn new() -> Self {
        Self { values: Vec::new(), squares: Vec::new(), scratch: Scratch::new() }
    }

    /// The Gaussian of each point's distance from a centre. An axis is the points' values along it,
    /// the centre's, and the width.
    pub fn gaussian<'x>(
        &mut self,
        len: usize,
        axes: impl Iterator<Item = (&'x [f64], f64, f64)>,
    ) -> &[f64] {
        self.values.clear();
        self.values.resize(len, 0.0);
        for (points, center, width) in axes {
            let sharpness = -0.5 * LOG2_E / (width * width);
            self.values
                .iter_mut()
                .zip(points)
                .for_each(|(sum, x)| *sum += sharpness * (x - center) * (x - center));
        }
        self.scratch.exp2(&mut self.values);
        &self.values
    }
}

/// The third Gaussian's value from the second's. The floor keeps it from being subnormal, which is slow.
#[inline(always)]
pub fn narrower(gaussian: f64) -> f64 {
    let cube = |x: f64| x * x * x;
    cube(cube(if gaussian > 1e-20 { gaussian } else { 1e-20 }))
}

impl Covariance {
    /// A covariance with each hyperparameter at the middle of its prior.
    pub fn new(structure: Structure, dim: usize, drifts: bool) -> Self {
        let (widths, copies, curves) = match structure {
            Structure::Plane => (0, 0, 0),
            Structure::Single => (dim, 1, 0),
            Structure::Sum => (2 * dim, HEIGHTS.len(), dim),
        };
        let width =
            |at: usize| [WIDTHS[at / dim][0] + (dim as f64).ln() / 2.0, WIDTHS[at / dim][1]];
        let mut priors = [
            &[SLOPE, NOISE][..],
            &(0..widths).map(width).collect::<Vec<_>>(),
            &HEIGHTS[..copies],
            &vec![CURVE_WIDTH; curves],
            &vec![CURVE_HEIGHT; curves],
        ]
        .concat();
        priors.extend(drifts.then_some([DRIFT, MEMORY]).into_iter().flatten());
        Self {
            structure,
            parameters: priors.iter().map(|prior| prior[0]).collect(),
            priors,
            dim,
            widths,
            copies,
            curves,
            drifts,
        }
    }

    /// The indices in `parameters` of the first Gaussian's height, the first curve's width, the first
    /// curve's height, and the drift.
    fn starts(&self) -> [usize; 4] {
        let copies = 2 + self.widths;
        let curves = copies + self.copies;
        [copies, curves, curves + self.curves, curves + 2 * self.curves]
    }

    fn variance(&self, at: usize) -> f64 {
        (2.0 * self.parameters[at]).exp()
    }

    pub fn slope_variance(&self) -> f64 {
        self.variance(0)
    }

    /// The variance that no model can predict in a new row: the white noise, and a log's drift.
    pub fn noise_variance(&self) -> f64 {
        self.variance(1) + if self.drifts { self.variance(self.starts()[3]) } else { 0.0 }
    }

    /// One Gaussian's width along an input. The third Gaussian is a narrower copy of the second.
    pub fn width(&self, copy: usize, input: usize) -> f64 {
        self.parameters[2 + copy.min(1) * self.dim + input].exp()
            / if copy == 2 { NARROWER } else { 1.0 }
    }

    pub fn copy_variance(&self, copy: usize) -> f64 {
        if copy < self.copies { self.variance(self.starts()[0] + copy) } else { 0.0 }
    }

    pub fn curve_width(&self, input: usize) -> f64 {
        self.parameters[self.starts()[1] + input].exp()
    }

    pub fn curve_variance(&self, input: usize) -> f64 {
        self.variance(self.starts()[2] + input)
    }

    /// The signal's variance at the origin. The constant term adds 1 to it.
    pub fn signal_variance(&self) -> f64 {
        1.0 + (0..self.copies).map(|copy| self.copy_variance(copy)).sum::<f64>()
            + (0..self.curves).map(|j| self.curve_variance(j)).sum::<f64>()
    }

    /// Minus the logarithm of the priors, whose slopes it writes to `gradient`. Their tails are
    /// exponential, so that exact data can take a height or the noise to almost nothing.
    pub fn prior_cost(&self, gradient: &mut [f64]) -> f64 {
        let cost = |((&x, &[middle, scale]), slope): ((&f64, &[f64; 2]), &mut f64)| {
            let z = (x - middle) / scale;
            *slope = z / (1.0 + z * z).sqrt() / scale;
            (1.0 + z * z).sqrt() - 1.0
        };
        self.parameters.iter().zip(&self.priors).zip(gradient).map(cost).sum::<f64>()
            + PARAMETER_PRICE
                * (self.parameters.len() - self.widths.saturating_sub(self.dim)) as f64
    }

    /// Writes the signal's covariance between one of the `rows` and the last `column.len()` of the `points`.
    pub fn column(
        &self,
        points: &[Vec<f64>],
        rows: &[Vec<f64>],
        row: usize,
        column: &mut [f64],
        buffers: &mut Buffers,
    ) {
        let (len, from) = (column.len(), points[0].len() - column.len());
        column.fill(1.0);
        for (points, rows) in points.iter().zip(rows) {
            add(column, self.slope_variance() * rows[row], &points[from..]);
        }
        for copy in 0..self.copies.min(2) {
            let gaussian = buffers.gaussian(
                len,
                (0..self.dim).map(|j| (&points[j][from..], rows[j][row], self.width(copy, j))),
            );
            add(column, self.copy_variance(copy), gaussian);
            if copy == 1 {
                let height = self.copy_variance(2);
                column
                    .iter_mut()
                    .zip(gaussian)
                    .for_each(|(sum, &gaussian)| *sum += height * narrower(gaussian));
            }
        }
        for j in 0..self.curves {
            let axis = (&points[j][from..], rows[j][row], self.curve_width(j));
            add(column, self.curve_variance(j), buffers.gaussian(len, [axis].into_iter()));
        }
    }

    /// The lower triangle of the covariance of the rows' targets, noise included.
    pub fn matrix(&self, rows: &[Vec<f64>], noise_factors: &[f64]) -> Mat<f64> {
        let (len, drift) = (noise_factors.len(), self.drift(noise_factors.len()));
        let (mut matrix, nugget) =
            (Mat::zeros(len, len), NUGGET * (self.signal_variance() + self.slope_variance()));
        let columns: Vec<_> = matrix
            .col_iter_mut()
            .filter_map(|column| Some(column.try_as_col_major_mut()?.as_slice_mut()))
            .collect();
        let columns = columns.into_par_iter().enumerate().with_min_len(ROWS_PER_TASK / 4);
        columns.for_each_init(Buffers::new, |buffers, (row, column)| {
            let column = &mut column[row..];
            self.column(rows, rows, row, column, buffers);
            add(column, 1.0, &drift);
            column[0] += self.variance(1) * noise_factors[row] + nugget;
        });
        matrix
    }

    /// The covariance of a log's noise at each lag.
    fn drift(&self, len: usize) -> Vec<f64> {
        let at = self.starts()[3];
        let at_lag = |lag: usize| {
            self.variance(at) * (-(lag as f64) / self.parameters[at + 1].exp()).max(-100.0).exp()
        };
        (0..if self.drifts { len } else { 0 }).map(at_lag).collect()
    }

    /// Adds the sum of `pull` times the matrix's derivative over each parameter, over the lower triangle.
    pub fn add_slopes(
        &self,
        rows: &[Vec<f64>],
        noise_factors: &[f64],
        pull: &Mat<f64>,
        gradient: &mut [f64],
    ) {
        let (len, tasks) = (gradient.len(), noise_factors.len().div_ceil(ROWS_PER_TASK));
        let of_task = |task: usize| {
            let mut part = vec![0.0; len];
            self.add_slopes_of_rows((task, tasks), rows, noise_factors, pull, &mut part);
            part
        };
        (0..tasks)
            .into_par_iter()
            .map(of_task)
            .collect::<Vec<_>>()
            .iter()
            .for_each(|part| add(gradient, 1.0, part));
    }

    /// Like `add_slopes`, for every `step`-th column from `first` on.
    fn add_slopes_of_rows(
        &self,
        (first, step): (usize, usize),
        rows: &[Vec<f64>],
        noise_factors: &[f64],
        pull: &Mat<f64>,
        gradient: &mut [f64],
    ) {
        let buffers = &mut Buffers::new();
        let ([copies, curve_widths, curve_heights, drift_at], drift) =
            (self.starts(), self.drift(pull.nrows()));
        let by_lag: Vec<f64> =
            drift.iter().enumerate().map(|(lag, value)| lag as f64 * value).collect();
        let heights = [0, 1, 2].map(|copy| self.copy_variance(copy));
        let (mut work, mut trace) = (Vec::new(), 0.0);
        for (row, factor) in noise_factors.iter().enumerate().skip(first).step_by(step) {
            let pull = &pull.col_as_slice(row)[row..];
            let (len, along) = (pull.len(), |j: usize| (&rows[j][row..], rows[j][row]));
            let slope: f64 = rows.iter().map(|x| x[row] * dot(pull, &x[row..])).sum();
            gradient[0] += 2.0 * self.slope_variance() * slope;
            gradient[1] += 2.0 * self.variance(1) * factor * pull[0];
            trace += pull[0];
            if self.drifts {
                gradient[drift_at] += 2.0 * dot(pull, &drift[..len]);
                gradient[drift_at + 1] +=
                    dot(pull, &by_lag[..len]) / self.parameters[drift_at + 1].exp();
            }
            for family in 0..self.copies.min(2) {
                buffers.gaussian(
                    len,
                    (0..self.dim).map(|j| (along(j).0, along(j).1, self.width(family, j))),
                );
                work.clear();
                work.resize(len, 0.0);
                for copy in family..=2 * family {
                    if copy > family {
                        buffers
                            .values
                            .iter_mut()
                            .for_each(|gaussian| *gaussian = narrower(*gaussian));
                    }
                    gradient[copies + copy] += 2.0 * heights[copy] * dot(pull, &buffers.values);
                    add(
                        &mut work,
                        heights[copy] * NARROWER.powi(2 * (copy - family) as i32),
                        &buffers.values,
                    );
                }
                work.iter_mut().zip(pull).for_each(|(sum, pull)| *sum *= pull);
                for (j, at) in (0..self.dim).zip(2 + family * self.dim..) {
                    gradient[at] +=
                        moment(&work, along(j), &mut buffers.squares) / self.variance(at);
                }
            }
            for j in 0..self.curves {
                let gaussian = buffers
                    .gaussian(len, [(along(j).0, along(j).1, self.curve_width(j))].into_iter());
                let height = self.curve_variance(j);
                gradient[curve_heights + j] += 2.0 * height * dot(pull, gaussian);
                work.iter_mut()
                    .zip(pull.iter().zip(gaussian))
                    .for_each(|(product, (pull, gaussian))| *product = pull * gaussian);
                gradient[curve_widths + j] += height
                    * moment(&work, along(j), &mut buffers.squares)
                    / self.variance(curve_widths + j);
            }
        }
        // The nugget is a share of the signal's variance, so it adds to the gradient of the slope and
        // each height.
        for at in [0].into_iter().chain(copies..curve_widths).chain(curve_heights..drift_at) {
            gradient[at] += 2.0 * NUGGET * self.variance(at) * trace;
        }
    }
}

fn add(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

/// The sum of the weights times the squared distances of the points from a centre.
fn moment(weights: &[f64], (points, center): (&[f64], f64), squares: &mut Vec<f64>) -> f64 {
    squares.clear();
    squares.extend(points.iter().map(|x| (x - center) * (x - center)));
    dot(weights, squares)
}
