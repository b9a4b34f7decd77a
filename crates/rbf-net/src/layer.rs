//! Placing and fitting every candidate of one layer.

use crate::graph::Cell;
use crate::signals::{Signals, widened};
use crate::{CandidateScore, Event, Grower, Observer, candidates};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rbf_core::{Neuron, Real};
use rbf_place::{KMeansMode, PlaceOptions, PlacementReport, Request, place_all};
use rbf_train::{Error, Samples, TrainConfig, Unit};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

/// So many rows find the way for a candidate about as well as all of them.
const ROWS_PER_PARAMETER: usize = 50;
const MOST_ROWS: usize = 4096;
/// A layer on the residual places its centres on no more rows than this.
const RESIDUAL_SAMPLE: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

/// What a layer reads and what it is fitted to. Each pair is training rows, then dev rows.
pub struct Layer<'a, T> {
    pub number: usize,
    pub rows: [&'a Signals<T>; 2],
    pub targets: [&'a [T]; 2],
    /// Whether the targets are what earlier layers left unexplained.
    pub is_residual: bool,
    /// The signals that it reads.
    pub sources: Vec<usize>,
    /// Tuples of so many of the first sources were tried on this target before.
    pub stale: usize,
}

#[derive(Default)]
pub struct Candidates {
    pub cells: Vec<Cell>,
    pub scores: Vec<CandidateScore>,
    /// The mean deviation of each cell's inputs, as it sees them.
    pub deviations: Vec<f64>,
}

impl<T: Real> Layer<'_, T> {
    pub fn fit(
        &self,
        grower: &Grower,
        random: &mut Xoshiro256PlusPlus,
        observer: Observer<'_>,
    ) -> Result<Candidates, Error> {
        // Every source standardized and then, if a family wants that, every source as it is.
        let width = self.sources.len();
        let mut units: Vec<Unit> =
            self.sources.par_iter().map(|&source| self.rows[0].unit(source)).collect();
        if grower.families.iter().any(|family| !family.standardize) {
            units.resize(2 * width, Unit::IDENTITY);
        }
        let scaled = self.rows.map(|rows| -> Vec<Vec<T>> {
            let column = |(at, unit): (usize, &Unit)| {
                unit.apply_all(&widened(&rows.frame.inputs[self.sources[at % width]]))
            };
            units.par_iter().enumerate().map(column).collect()
        });

        let mut tuples = Vec::new();
        for (family, options) in grower.families.iter().enumerate() {
            let offset = if options.standardize { 0 } else { width };
            for tuple in candidates::tuples(
                width,
                self.stale,
                options.dim,
                grower.config.max_neuron_models,
                random,
            )? {
                let spread =
                    tuple.iter().map(|&at| units[at].std).sum::<f64>() / options.dim as f64;
                let columns: Vec<usize> = tuple.iter().map(|at| at + offset).collect();
                tuples.push((family, columns, if options.standardize { 1.0 } else { spread }));
            }
        }
        let requests: Vec<_> = tuples
            .iter()
            .map(|(family, columns, unit)| Request {
                options: &grower.families[*family],
                columns,
                unit: *unit,
            })
            .collect();
        let seed = grower.config.place.seed.wrapping_add(self.number as u64);
        let columns: Vec<&[T]> = scaled[0].iter().map(Vec::as_slice).collect();
        let mut options = PlaceOptions { seed, ..grower.config.place };
        if self.is_residual && options.mode == KMeansMode::Auto {
            (options.mode, options.sample_rows) =
                (KMeansMode::Sample, options.sample_rows.min(RESIDUAL_SAMPLE));
        }
        let placed = place_all(&columns, &requests, &options)?;
        for (family, options) in grower.families.iter().enumerate() {
            let [first, end] =
                [family, family + 1].map(|family| tuples.partition_point(|tuple| tuple.0 < family));
            PlacementReport::of(options, &placed[first..end])
                .inspect(|report| observer(Event::Placed(report)));
        }

        let done = AtomicUsize::new(0);
        let fit =
            |(placed, (family, columns, _)): (rbf_place::Placed, &(usize, Vec<usize>, f64))| {
                let neuron = Neuron::new(grower.families[*family], placed.start, 1)?;
                let [train, dev] = [0, 1].map(|part| {
                    self.rows[part].samples(
                        columns.iter().map(|&at| &scaled[part][at][..]).collect(),
                        self.targets[part],
                    )
                });
                let parameters = self.train(
                    grower,
                    &neuron,
                    &train,
                    self.number + columns.iter().sum::<usize>(),
                )?;
                let kernel = neuron.bake(&parameters)?.kernel()?;
                observer(Event::Fitting(
                    (done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / tuples.len() as f64,
                ));
                let sources: Vec<usize> =
                    columns.iter().map(|&at| self.sources[at % width]).collect();
                let score = CandidateScore {
                    family: *family,
                    sources: sources.clone(),
                    train_error: train.loss(&kernel)?,
                    dev_error: dev.loss(&kernel)?,
                };
                let units = columns.iter().map(|&at| units[at]).collect();
                Ok((Cell { neuron, parameters, sources, units, layer: self.number }, score))
            };
        let fitted = placed
            .into_par_iter()
            .zip(&tuples)
            .with_max_len(1)
            .map(fit)
            .collect::<Result<Vec<_>, Error>>()?;
        let (cells, scores) = fitted.into_iter().unzip();
        Ok(Candidates { cells, scores, deviations: tuples.iter().map(|tuple| tuple.2).collect() })
    }

    /// Most steps are taken on a share of the rows. They are mixed, which makes any stretch a fair
    /// sample, and each `turn` takes another. On a residual, which is mostly noise, all steps are:
    /// candidates that saw different rows make different mistakes, and the head averages them out.
    ///
    /// The dev rows do not stop it. Hundreds of candidates, each stopped where it suits the dev
    /// rows, would together fit those rows, and their error would no longer say when to stop growing.
    fn train(
        &self,
        grower: &Grower,
        neuron: &Neuron,
        rows: &Samples<'_, T>,
        turn: usize,
    ) -> Result<Vec<f64>, Error> {
        let per_parameter =
            if self.is_residual { 2 * ROWS_PER_PARAMETER } else { ROWS_PER_PARAMETER };
        let enough = (per_parameter * neuron.parameter_count()).min(MOST_ROWS).next_multiple_of(64);
        let shares = rows.len() / enough;
        let first = turn % shares.max(1) * enough;
        let share = if shares < 2 { rows.clone() } else { rows.rows(first..first + enough) };
        let mut config = grower.config.train;
        if self.is_residual {
            config.ridge_alpha += grower.config.residual_ridge / share.len() as f64;
        }
        if self.is_residual || shares < 2 {
            return Ok(config.check()?.train(neuron, &share, None, &|_| {})?.parameters);
        }
        let last = config.steps / 8;
        let start = TrainConfig { steps: config.steps - last, ..config }.check()?.train(
            neuron,
            &share,
            None,
            &|_| {},
        )?;
        Ok(TrainConfig { steps: last, ..config }
            .check()?
            .resume(neuron, &start.parameters, rows, None, &|_| {})?
            .parameters)
    }
}
