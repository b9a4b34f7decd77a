use rayon::prelude::*;
use rbf_core::{Error, Matrix, Nearest, Real, Rows, Scratch};

/// Rows times centres times inputs: about what pays for handing work to another thread.
const WORK_PER_TASK: usize = 1 << 19;

/// Each row's nearest centre and its squared distance.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assignment<T> {
    pub labels: Vec<T>,
    pub squared_distances: Vec<T>,
}

impl<T: Real> Assignment<T> {
    pub fn update(&mut self, rows: Rows<'_, T>, centers: &Matrix) -> Result<(), Error> {
        let nearest = Nearest::new(centers)?;
        self.labels.resize(rows.len(), T::default());
        self.squared_distances.resize(rows.len(), T::default());
        let chunk = (WORK_PER_TASK / centers.values().len()).max(1).next_multiple_of(256);
        let parts =
            self.labels.par_chunks_mut(chunk).zip(self.squared_distances.par_chunks_mut(chunk));
        parts.enumerate().try_for_each_init(
            Scratch::new,
            |scratch, (index, (labels, distances))| {
                nearest.assign(
                    rows.slice(index * chunk..(index + 1) * chunk),
                    labels,
                    distances,
                    scratch,
                )
            },
        )
    }
}

/// The count and the coordinate sums of each cluster.
pub(crate) struct Totals {
    pub counts: Vec<usize>,
    pub sums: Matrix,
}

impl Totals {
    pub fn of<T: Real>(rows: Rows<'_, T>, labels: &[T], clusters: usize) -> Self {
        let labels: Vec<u32> = labels.iter().map(|&label| index(label)).collect();
        let mut totals =
            Self { counts: vec![0; clusters], sums: Matrix::zeros(clusters, rows.width()) };
        labels.iter().for_each(|&label| totals.counts[label as usize] += 1);
        // Column by column within a chunk that stays in cache, whatever the layout.
        for (chunk, labels) in labels.chunks(256).enumerate() {
            let (rows, sums) =
                (rows.slice(chunk * 256..(chunk + 1) * 256), totals.sums.values_mut());
            for column in 0..rows.width() {
                rows.for_each_in_column(column, |row, x| {
                    sums[labels[row] as usize * rows.width() + column] += x.to_f64();
                });
            }
        }
        totals
    }
}

/// A label as an integer. The kernel writes labels as floating-point numbers.
#[inline]
pub(crate) fn index<T: Real>(label: T) -> u32 {
    label.to_f64() as u32
}
