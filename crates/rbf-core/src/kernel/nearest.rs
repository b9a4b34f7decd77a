//! The assignment step of k-means.

use super::lanes::Ops;
use super::real::Job;
use super::scratch::take;
use super::{Real, Scratch};
use crate::{Error, Matrix, Rows};
use alloc::vec::Vec;
use fearless_simd::Simd;

/// Finds the nearest of a set of points, by Euclidean distance. A tie goes to the lowest index.
#[derive(Clone, Debug)]
pub struct Nearest<T> {
    dim: usize,
    centers: Vec<[T; 2]>,
}

pub struct Pass<'a, T> {
    search: &'a Nearest<T>,
    rows: Rows<'a, T>,
    labels: &'a mut [T],
    squared_distances: &'a mut [T],
}

impl<T: Real> Nearest<T> {
    /// Searches among the rows of `centers`.
    pub fn new(centers: &Matrix) -> Result<Self, Error> {
        // Labels are stored in `T`, and f32 holds whole numbers exactly only up to 2^24.
        Error::require_count("centers", 1, 1 << 24, centers.rows())?;
        Error::require_count("dim", 1, crate::MAX_COLUMNS, centers.columns())?;
        let values: Vec<T> = centers.values().iter().map(|&c| T::from_f64(c)).collect();
        Ok(Self {
            dim: centers.columns(),
            centers: super::bumps::paired(&values, centers.columns()),
        })
    }

    /// Writes each row's nearest centre, as a whole number in `T`, and its squared distance.
    pub fn assign(
        &self,
        rows: Rows<'_, T>,
        labels: &mut [T],
        squared_distances: &mut [T],
        scratch: &mut Scratch<T>,
    ) -> Result<(), Error> {
        Error::require_size("inputs", self.dim, rows.width())?;
        Error::require_size("places for labels", rows.len(), labels.len())?;
        Error::require_size("places for distances", rows.len(), squared_distances.len())?;
        let len = (self.dim + 1) * scratch.strip();
        scratch.run(Job::Nearest(Pass { search: self, rows, labels, squared_distances }), len);
        Ok(())
    }
}

impl<S: Simd, T: Real, const U: usize> Ops<S, T, U> {
    #[inline(always)]
    pub fn nearest(
        self,
        Pass { search, rows, labels, squared_distances }: Pass<'_, T>,
        mut memory: &mut [T],
    ) {
        let x = take(&mut memory, search.dim * Self::WIDTH);
        for first in (0..rows.len()).step_by(Self::WIDTH) {
            self.gather(&rows, first, x);
            let (mut least, mut label) = (self.constant(f64::INFINITY), self.constant(0.0));
            let mut index = label;
            for pair in search.centers.chunks_exact(search.dim) {
                for distance in self.squared_distances::<false>(x, pair, &[]) {
                    label = distance.if_below(least, index, label);
                    least = distance.min(least);
                    index = index + self.constant(1.0);
                }
            }
            label.store(memory);
            self.scatter(memory, labels, 1, first, 0);
            least.store(memory);
            self.scatter(memory, squared_distances, 1, first, 0);
        }
    }
}
