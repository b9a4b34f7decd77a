//! The errors that intervals are calibrated on.

use super::{Fold, Judge, Study};
use crate::intervals::{Misses, Role};
use crate::tuning::intervals::{MOST_CELLS, MOST_ROWS, RESERVE};
use crate::tuning::validation::UNITS;
use crate::{Dataset, Error};
use rbf_core::Network;

impl Study<'_> {
    /// The errors of one network for each fold, for the given `targets`. An interval is for a single
    /// new row, so repeats count one by one here, and not by their mean.
    ///
    /// Only dev rows of the units that `is_unseen` passes count as held out.
    pub(crate) fn misses(
        &self,
        judge: &Judge<'_>,
        networks: &[Network],
        targets: &[usize],
        is_unseen: impl Fn(usize) -> bool,
    ) -> Result<Misses, Error> {
        let most =
            (MOST_CELLS / self.rows.input_count()).clamp(UNITS, MOST_ROWS).div_ceil(networks.len());
        let mut misses = Misses::default();
        for (fold, network) in judge.folds.iter().zip(networks) {
            let (rows, units) = self.held_rows(fold, targets);
            for role in [Role::HeldOut, Role::Seen] {
                let own: Vec<usize> = (0..rows.len())
                    .filter(|&row| is_unseen(units[row]) == (role == Role::HeldOut))
                    .collect();
                let part = rows.subset(own.iter().copied());
                misses.add(network, judge.loss, &part, (role, most), |row| units[own[row]])?;
            }
            // One split holds out few rows, but the fitted ones show just as well where the noise is large.
            if networks.len() == 1 && fold.train.len() >= super::FEWEST_TO_HOLD_OUT / 2 {
                misses
                    .add(network, judge.loss, &fold.train, (Role::Seen, most), |row| row % UNITS)?;
            }
        }
        Ok(misses)
    }

    /// The table's rows behind a fold's dev observations, and the unit of each.
    fn held_rows<'s>(&'s self, fold: &Fold<'s>, targets: &[usize]) -> (Dataset<'s>, Vec<usize>) {
        let is_own = fold.fitted.len() < self.order.len();
        let Some(repeats) = self.repeats.as_ref().filter(|_| is_own) else {
            return (fold.dev.clone(), fold.units.clone());
        };
        let held = (0..self.order.len()).filter(|at| fold.fitted.binary_search(at).is_err());
        let mut units = vec![None; self.order.len()];
        held.zip(&fold.units).for_each(|(at, &unit)| units[self.order[at].0] = Some(unit));
        let owners = repeats.owners.iter().enumerate();
        let (rows, units): (Vec<_>, _) =
            owners.filter_map(|(row, &owner)| Some((row, units[owner]?))).unzip();
        (self.sample.subset(rows).with_targets(targets), units)
    }
}

impl Judge<'_> {
    /// With a single split, every n-th dev unit is hidden from training, to calibrate the intervals on.
    /// Returns that n, or `None` for classes, several folds or too few dev rows.
    pub(super) fn reserved_stride(&self) -> Option<usize> {
        let ([fold], [fewest, most]) = (&self.folds[..], RESERVE) else { return None };
        let mut units = fold.units.clone();
        units.sort_unstable();
        units.dedup();
        let stride = (fold.dev.len() / most).clamp(3, units.len().max(6) / 2);
        let reserved = units.iter().filter(|&unit| unit % stride == 0).count();
        let suits = fold.dev.class_count().is_none() && fold.dev.len() >= fewest;
        (suits && reserved > 0 && 2 * reserved <= units.len()).then_some(stride)
    }
}
