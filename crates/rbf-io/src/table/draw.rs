//! Which rows of a long table make its sample.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use std::num::NonZeroUsize;
use std::ops::Range;

/// One random row from each run of 1, 2, 4 or more rows, counted from 0.
///
/// The draw depends only on the rows' numbers, so each part of a table can be sampled on its own. A
/// sparser draw is a subset of a denser one, so a reader can thin its sample as the table goes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Draw {
    halvings: u32,
}

impl Draw {
    /// The densest draw that takes at most `most` rows from a table of `rows` rows.
    pub fn within(rows: usize, most: NonZeroUsize) -> Self {
        let run = rows.div_ceil(most.get()).min(1 << (usize::BITS - 1));
        Self { halvings: run.next_power_of_two().ilog2() }
    }

    /// Whether it takes every row.
    pub fn is_whole(self) -> bool {
        self.halvings == 0
    }

    /// The rows of this range that it takes, in order.
    pub fn among(self, rows: Range<usize>) -> impl Iterator<Item = usize> + Clone {
        let runs = rows.start >> self.halvings..rows.end.div_ceil(1 << self.halvings);
        runs.map(move |run| self.row_of(run)).filter(move |row| rows.contains(row))
    }

    pub(super) fn takes(self, row: usize) -> bool {
        self.row_of(row >> self.halvings) == row
    }

    /// The row drawn from a run. It is the row of one of the run's halves, which makes sparser draws subsets.
    fn row_of(self, run: usize) -> usize {
        (0..self.halvings).rev().fold(run, |run, level| {
            let coin = SplitMix64::seed_from_u64((run as u64) << 6 | u64::from(level)).next_u64();
            2 * run + (coin >> 63) as usize
        })
    }
}
