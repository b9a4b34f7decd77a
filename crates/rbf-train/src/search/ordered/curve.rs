//! A curve of normalized bumps at even steps from 0 to 1. Its parameters are the "rises" from each
//! weight to the next, so it is monotone if they all have one sign.

use crate::tuning::ordered::{SMOOTHNESS, WIDTH};
use faer::Mat;
use rbf_core::{BlockSpec, Matrix};

#[derive(Clone, Copy)]
pub struct Knots {
    pub steps: usize,
}

impl Knots {
    /// The number of centres that lie beyond each end, so that the curve need not level off there.
    fn overhang(self) -> usize {
        1 + usize::from(self.steps >= 8)
    }

    /// The number of rises.
    pub fn len(self) -> usize {
        self.steps + 2 * self.overhang()
    }

    fn center(self, i: usize) -> f64 {
        (i as f64 - self.overhang() as f64) / self.steps as f64
    }

    /// Writes what each rise is multiplied by at `u`, and returns the slope there for these `rises`.
    pub fn basis(self, u: f64, rises: &[f64], values: &mut [f64]) -> f64 {
        let (len, place) = (self.len(), u * self.steps as f64 + self.overhang() as f64);
        let nearest = place.round().clamp(0.0, len as f64);
        // Farther bumps are below a billionth of the nearest.
        let (first, last) = ((nearest as usize).saturating_sub(5), (nearest as usize + 5).min(len));
        let height = |i: usize| {
            (((place - nearest).powi(2) - (place - i as f64).powi(2)) / (2.0 * WIDTH * WIDTH)).exp()
        };
        let heights: [f64; 11] =
            std::array::from_fn(|at| if first + at <= last { height(first + at) } else { 0.0 });
        let total: f64 = heights.iter().sum();
        let mean: f64 =
            heights.iter().zip(0..).map(|(height, at)| height / total * f64::from(at)).sum();
        values[..first].fill(1.0);
        values[last..].fill(0.0);
        let (mut above, mut pull, mut slope) = (0.0, 0.0, 0.0);
        for i in (first..last).rev() {
            let share = heights[i + 1 - first] / total;
            (above, pull) = (above + share, pull + share * ((i + 1 - first) as f64 - mean));
            values[i] = above;
            slope += rises.get(i).map_or(0.0, |rise| rise * pull);
        }
        slope * self.steps as f64 / (WIDTH * WIDTH)
    }

    /// The quadratic form of the rises that measures roughness: mostly by the third derivative.
    pub fn roughness(self) -> Mat<f64> {
        let (len, step) = (self.len(), 1.0 / self.steps as f64);
        let square = |stencil: &[f64], factor: f64| {
            let entry = |i: usize, j: usize| {
                j.checked_sub(i)
                    .and_then(|at| stencil.get(at))
                    .map_or(0.0, |own| own * factor / step.powf(2.5))
            };
            let differences = Mat::from_fn(len + 1 - stencil.len(), len, entry);
            differences.transpose() * &differences
        };
        square(&[1.0, -2.0, 1.0], 1.0)
            + square(&[1.0, -1.0], SMOOTHNESS[0] * step)
            + square(&[1.0], SMOOTHNESS[1] * step * step)
    }

    /// The block with an output for each list of rises. Each starts from 0.
    pub fn block(self, rises: &[&[f64]]) -> BlockSpec {
        let count = self.len() + 1;
        BlockSpec {
            centers: Matrix::from_fn(count, 1, |i, _| self.center(i)),
            widths: Matrix::column(vec![WIDTH / self.steps as f64]),
            output_weights: Matrix::from_fn(rises.len(), count, |k, i| {
                rises[k][..i].iter().sum::<f64>() + 0.0
            }),
            bias: vec![0.0; rises.len()],
            normalize: true,
            ..BlockSpec::default()
        }
    }
}
