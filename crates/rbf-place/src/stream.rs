use crate::assign::{Assignment, Totals};
use crate::require_points;
use rbf_core::{Error, Matrix, Real, Rows};

/// k-means over batches from any source, holding none of them.
///
/// Each centre is the running mean of the rows that were nearest to it when they arrived. Feed the
/// batches again for another pass. Mix the rows first if they are sorted: see [`crate::mixed_order`].
#[derive(Clone, Debug)]
pub struct StreamingLloyd {
    centers: Matrix,
    counts: Vec<usize>,
}

impl StreamingLloyd {
    /// Starts from these centres, with no rows seen.
    pub fn new(centers: Matrix) -> Self {
        Self { counts: vec![0; centers.rows()], centers }
    }

    /// Takes in one batch.
    pub fn update<T: Real>(&mut self, batch: Rows<'_, T>) -> Result<(), Error> {
        if batch.is_empty() {
            return Ok(());
        }
        require_points(batch)?;
        let mut assignment = Assignment::default();
        assignment.update(batch, &self.centers)?;
        let totals = Totals::of(batch, &assignment.labels, self.centers.rows());
        for (cluster, &count) in totals.counts.iter().enumerate().filter(|(_, count)| **count > 0) {
            self.counts[cluster] += count;
            for (center, sum) in self.centers[cluster].iter_mut().zip(&totals.sums[cluster]) {
                *center += (sum - count as f64 * *center) / self.counts[cluster] as f64;
            }
        }
        Ok(())
    }

    /// The centres so far.
    pub fn centers(&self) -> &Matrix {
        &self.centers
    }

    /// How many rows each centre has taken in, over all passes.
    pub fn counts(&self) -> &[usize] {
        &self.counts
    }
}
