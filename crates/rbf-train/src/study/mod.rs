//! Prepares a table for validation: finds its outliers ("suspects"), merges repeated rows into
//! "observations", and plans how to hold some of those out.

mod judge;
mod logits;
mod logs;
mod misses;
mod repeats;
mod report;
mod suspects;

pub(crate) use judge::{Errors, Fold, Judge};
pub(crate) use logits::Logits;
pub(crate) use repeats::{mix, row_hashes};
pub use report::{HeldOut, Plan, StudyReport};
pub(crate) use suspects::pilot_outputs;

use crate::tuning::validation::*;
use crate::{Dataset, Dev, Error, Split, intervals};
use rayon::prelude::*;
use rbf_core::{LossFunction, Network, NetworkSpec};
use rbf_place::shuffled_order;
use repeats::Repeats;

rbf_core::named_choices! {
    /// What the order of a table's rows means.
    RowOrder, "row_order" {
        /// It is detected from the table.
        #[default]
        Auto = "auto",
        /// The rows are a log in time order, and near ones are alike.
        Time = "time",
        /// The order means nothing.
        None = "none",
    }
}

/// What the user knows of the rows. Groups are a column of the [`Dataset`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Validation {
    /// Whether they are in time order.
    pub row_order: RowOrder,
    /// Whether suspect rows are fitted too.
    pub keep_outliers: bool,
}

/// A table that is ready to be learned from.
pub struct Study<'a> {
    rows: Dataset<'a>,
    /// The rows that the observations are made of.
    sample: Dataset<'a>,
    repeats: Option<Repeats>,
    /// The observations in the order that they are used in, each with its place from 0 to 1. A fold
    /// holds out a range of places, and any range makes a fair dev set.
    order: Vec<(usize, f64)>,
    /// What was found.
    pub report: StudyReport,
}

impl<'a> Study<'a> {
    /// Studies `data`. The observations come from at most `most_rows` of its rows.
    pub fn new(
        data: &Dataset<'a>,
        validation: Validation,
        most_rows: usize,
    ) -> Result<Self, Error> {
        Dev::Fraction(0.0).split(data)?;
        // Outliers are not looked for among classes, since a label cannot be far from the others.
        let has_classes = data.class_count().is_some();
        let suspects = if validation.keep_outliers || has_classes {
            Vec::new()
        } else {
            suspects::find(data)?
        };
        let rows = data.without(&suspects);
        let sample = rows.sample(most_rows);
        // Classes cannot be averaged, so repeats stay separate rows. They share a place, and so a fold.
        let (repeats, together) =
            if has_classes { (None, Repeats::of(&sample)) } else { (Repeats::of(&sample), None) };
        let observed = merged(&sample, repeats.as_ref());
        let groups = sample.groups().map(|groups| match &repeats {
            Some(repeats) => repeats.first_rows.iter().map(|&row| groups[row]).collect(),
            None => groups.into_owned(),
        });
        let is_log = match validation.row_order {
            RowOrder::Auto => logs::is_log(&observed),
            order => order == RowOrder::Time,
        };
        let count = observed.len();
        let (plan, order) = match groups {
            Some(groups) => by_groups(&observed, &groups)?,
            None if is_log => (
                Plan::Stretches,
                (0..count).map(|at| (at, (at as f64 + 0.5) / count as f64)).collect(),
            ),
            None if has_classes => (Plan::Random, by_class(&observed, together.as_ref())),
            None => (Plan::Random, at_random(&observed)),
        };
        let report = StudyReport {
            plan,
            suspects,
            repeated: repeats
                .as_ref()
                .or(together.as_ref())
                .map(|repeats| (sample.len(), repeats.first_rows.len())),
            few_levels: repeats::few_levels(&observed),
        };
        Ok(Self { rows, sample, repeats, order, report })
    }

    /// The table's rows, but for the suspect ones.
    pub fn rows(&self) -> &Dataset<'a> {
        &self.rows
    }

    /// Trains a model by a method that stops and chooses by dev rows of its own, and measures it.
    ///
    /// `train` is told whether its model is the one that is returned. Unless `dev` is given, a table
    /// that is cross-validated is trained once more for each fold, and that fold's held-out rows serve
    /// only to measure the result. With a single split, `train` may not get all dev rows: the rest
    /// calibrate the intervals.
    pub fn train_and_judge<R: Send>(
        &self,
        dev: Option<&Dev<'_>>,
        loss: LossFunction,
        train: impl Fn(&Split<'_>, bool) -> Result<(Network, R), Error> + Sync,
    ) -> Result<(Network, R, Option<HeldOut>), Error> {
        let everything: Vec<usize> = (0..self.order.len()).collect();
        let mut split = match dev {
            Some(Dev::Fraction(0.0)) => Split { train: self.rows.clone(), dev: None },
            Some(dev) => self.split(dev)?,
            None => self.inner_split(&everything),
        };
        let judge = split.dev.is_some().then(|| self.judge(dev, loss)).transpose()?;
        let reserved = judge.as_ref().and_then(Judge::reserved_stride);
        if let Some((Fold { dev, units, .. }, stride)) =
            judge.as_ref().map(|judge| &judge.folds[0]).zip(reserved)
        {
            split.dev = Some(dev.subset((0..dev.len()).filter(|&row| units[row] % stride != 0)));
        }
        let (network, found) = train(&split, true)?;
        let NetworkSpec { nodes, guarantees, .. } = network.into_spec();
        let network = NetworkSpec { guarantees, ..self.rows.network(nodes) }.check()?;
        let Some(judge) = judge else { return Ok((network, found, None)) };
        let of_fold = |fold: &Fold<'_>| match judge.folds.len() {
            1 => Ok(network.clone()),
            _ => Ok(train(&self.inner_split(&fold.fitted), false)?.0),
        };
        let networks = judge.folds.par_iter().map(of_fold).collect::<Result<Vec<_>, Error>>()?;
        let held_out = judge.held_out(&judge.errors(&networks)?, &judge.baseline()?, false);

        let mut calibrated = Vec::new();
        if network.classes.is_none() {
            let targets: Vec<usize> = (0..network.outputs.len()).collect();
            let is_unseen = |unit: usize| reserved.is_none_or(|stride| unit.is_multiple_of(stride));
            calibrated = self
                .misses(&judge, &networks, &targets, is_unseen)?
                .calibrate(&|j| network.reads(j), 1.0)?;
        }
        Ok((intervals::attach(network.into_spec(), calibrated, self)?, found, Some(held_out)))
    }

    /// The folds of the plan, or the one that `dev` makes.
    pub(crate) fn judge<'s>(
        &'s self,
        dev: Option<&Dev<'s>>,
        loss: LossFunction,
    ) -> Result<Judge<'s>, Error> {
        let count = self.order.len();
        let scatter = self.repeats.as_ref().map(|repeats| repeats.scatter.clone());
        if let Some(given @ Dev::Rows(_)) = dev
            && let Split { train, dev: Some(dev) } = self.split(given)?
        {
            let (dev, fitted) = (dev.sample(MOST_DEV_ROWS), (0..count).collect());
            let units = (0..dev.len()).map(|row| row % UNITS).collect();
            return Ok(Judge::new(vec![Fold { train, dev, fitted, units }], None, loss));
        }
        let folds = match dev {
            Some(&Dev::Fraction(share)) if share > 0.0 => {
                vec![self.fold(|place| place >= 1.0 - share)]
            }
            _ if count >= FEWEST_TO_HOLD_OUT && self.report.plan == Plan::Random => {
                vec![self.fold(|place| place >= 1.0 - Dev::USUAL_SHARE)]
            }
            _ => Vec::new(),
        };
        let is_usable = |fold: &Fold<'_>| !fold.train.is_empty() && !fold.dev.is_empty();
        let mut folds: Vec<_> = folds.into_iter().filter(is_usable).collect();
        if folds.is_empty() {
            let parts = if count <= MOST_FOR_MORE_FOLDS { 2 * FOLDS } else { FOLDS };
            let part = |at| self.fold(|place| (place * parts as f64) as usize == at);
            folds.extend((0..parts).map(part).filter(is_usable));
        }
        Ok(Judge::new(folds, scatter, loss))
    }

    /// All observations.
    pub(crate) fn observations(&self) -> Dataset<'_> {
        self.observed(&(0..self.order.len()).collect::<Vec<_>>())
    }

    /// Whether the observations leave out rows that could be fitted as they are.
    pub(crate) fn is_sampled(&self) -> bool {
        self.sample.len() < self.rows.len() && self.report.plan == Plan::Random
    }

    pub(crate) fn split<'s>(&'s self, dev: &Dev<'s>) -> Result<Split<'s>, Error> {
        let plain = dev.split(&self.observations())?;
        let &Dev::Fraction(share) = dev else { return Ok(plain) };
        let Fold { train, dev, .. } = self.fold(|place| place >= 1.0 - share);
        Ok(if train.len() < 2 || dev.is_empty() {
            Split { train: self.observations(), dev: None }
        } else {
            Split { train, dev: Some(dev) }
        })
    }

    /// Sets the usual share of these observations aside. From a log, they are taken in several
    /// stretches of time.
    fn inner_split(&self, among: &[usize]) -> Split<'_> {
        let turns = if self.report.plan == Plan::Stretches { DEV_STRETCHES } else { 1.0 };
        let place = |&at: &usize| (self.order[at].1 * turns).fract();
        let mut places: Vec<f64> = among.iter().map(place).collect();
        places.sort_unstable_by(f64::total_cmp);
        let from = match places.len() == self.order.len() && places.len() >= FEWEST_TO_HOLD_OUT {
            true => 1.0 - Dev::USUAL_SHARE,
            false => rbf_place::quantile(&places, 1.0 - Dev::USUAL_SHARE),
        };
        let (dev, train): (Vec<usize>, Vec<usize>) = among.iter().partition(|at| place(at) >= from);
        if train.len() < 2 {
            return Split { train: self.observed(among), dev: None };
        }
        Split { train: self.observed(&train), dev: Some(self.observed(&dev)) }
    }

    fn fold(&self, is_held: impl Fn(f64) -> bool) -> Fold<'_> {
        let (held, fitted): (Vec<usize>, Vec<usize>) =
            (0..self.order.len()).partition(|&at| is_held(self.order[at].1));
        let unit = |&at: &usize| match self.report.plan {
            Plan::Random if self.rows.class_count().is_none() => at % UNITS,
            // Repeats share their place.
            Plan::Random => (self.order[at].1 * 1e7) as usize % UNITS,
            Plan::Groups(_) => (self.order[at].1 * UNITS as f64) as usize,
            Plan::Stretches => (self.order[at].1 * STRETCHES as f64) as usize,
        };
        Fold {
            train: self.observed(&fitted),
            dev: self.observed(&held),
            units: held.iter().map(unit).collect(),
            fitted,
        }
    }

    fn observed(&self, these: &[usize]) -> Dataset<'_> {
        merged(&self.sample, self.repeats.as_ref()).subset(these.iter().map(|&at| self.order[at].0))
    }
}

/// The observations of `sample`: its rows, with any repeats of a row replaced by their mean.
fn merged<'a>(sample: &Dataset<'a>, repeats: Option<&'a Repeats>) -> Dataset<'a> {
    repeats.map_or(sample.clone(), |repeats| sample.with_values(&repeats.means))
}

/// An order that does not depend on the table's own. Rows with like targets get places far apart, so
/// that each fold has its share of high and low ones.
fn at_random(data: &Dataset<'_>) -> Vec<(usize, f64)> {
    let (target, hashes) = (data.target(0), repeats::row_hashes(data));
    let mut ranked: Vec<usize> = (0..data.len()).collect();
    ranked.par_sort_by(|&a, &b| target[a].total_cmp(&target[b]).then(hashes[a].cmp(&hashes[b])));
    let placed =
        |rank: usize| (ranked[rank], (rank as f64 * std::f64::consts::GOLDEN_RATIO).fract());
    shuffled_order(ranked.len()).into_iter().map(placed).collect()
}

/// The order of `at_random`, with the observations of each class spread evenly, so that every fold has
/// its share of a rare one.
fn by_class(data: &Dataset<'_>, repeats: Option<&Repeats>) -> Vec<(usize, f64)> {
    let (classes, order) = (data.target(0), at_random(data));
    let first = |row: usize| repeats.map_or(row, |repeats| repeats.first_rows[repeats.owners[row]]);
    let mut members = vec![Vec::new(); data.class_count().unwrap_or(0)];
    order
        .iter()
        .filter(|&&(row, _)| first(row) == row)
        .for_each(|&(row, _)| members[classes[row] as usize].push(row));
    let mut places = vec![0.0; data.len()];
    for (class, rows) in members.iter().enumerate() {
        let offset = ((class + 1) as f64 * std::f64::consts::GOLDEN_RATIO).fract();
        rows.iter()
            .enumerate()
            .for_each(|(rank, &row)| places[row] = (rank as f64 + offset) / rows.len() as f64);
    }
    order.into_iter().map(|(row, _)| (row, places[first(row)])).collect()
}

/// The order of `at_random`, with one place for all rows of a group.
fn by_groups(data: &Dataset<'_>, groups: &[f64]) -> Result<(Plan, Vec<(usize, f64)>), Error> {
    let mut labels = groups.to_vec();
    labels.sort_unstable_by(f64::total_cmp);
    labels.dedup();
    rbf_core::Error::require(
        labels.len() > 1,
        "group",
        "a column with two groups or more",
        "one group",
    )?;
    let ranks = shuffled_order(labels.len());
    let place = |row: usize| {
        let group = labels.partition_point(|&label| label < groups[row]);
        (ranks[group] as f64 + 0.5) / labels.len() as f64
    };
    Ok((
        Plan::Groups(labels.len()),
        at_random(data).into_iter().map(|(row, _)| (row, place(row))).collect(),
    ))
}
