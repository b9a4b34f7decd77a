//! Placing and fitting every candidate of one layer.

use crate::graph::Cell;
use crate::select::POOL;
use crate::signals::{Signals, widened};
use crate::{CandidateScore, Event, Grower, Observer, candidates};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;
use rbf_core::{LossFunction, Neuron, Real};
use rbf_place::{KMeansMode, PlaceOptions, PlacementReport, Request, place_all};
use rbf_train::{Error, RowSource, Samples, TrainConfig, Unit};
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};

/// This many rows for each parameter train a candidate about as well as all rows do.
const ROWS_PER_PARAMETER: usize = 50;
const MOST_ROWS: usize = 4096;
/// k-means finds much the same centres on this many rows per centre as on all rows. faiss samples as many.
const ROWS_PER_CENTER: NonZeroUsize = NonZeroUsize::new(256).unwrap();
/// A layer on the residual places its centres on no more rows than this.
const RESIDUAL_SAMPLE: NonZeroUsize = NonZeroUsize::new(2048).unwrap();

/// What a layer reads and what it is fitted to. Each pair is training rows, then dev rows.
pub struct Layer<'a, T> {
    pub grower: &'a Grower,
    pub observer: Observer<'a>,
    pub number: usize,
    pub rows: [&'a Signals<T>; 2],
    pub targets: [&'a [T]; 2],
    /// Whether the targets are what earlier layers left unexplained.
    pub is_residual: bool,
    /// The signals that it reads.
    pub sources: Vec<usize>,
    /// The number of leading `sources` from which an earlier layer already drew tuples for this same target.
    pub stale: usize,
}

#[derive(Default)]
pub struct Candidates {
    pub cells: Vec<Cell>,
    pub scores: Vec<CandidateScore>,
}

/// The sources as candidates see them: each standardized and then, if a family wants that, each
/// as it is.
struct Scaled<T> {
    units: Vec<Unit>,
    /// For the training rows, and for the dev rows.
    columns: [Vec<Vec<T>>; 2],
}

/// The wiring of one candidate.
struct Tuple {
    family: usize,
    /// Indices of columns in [`Scaled`].
    columns: Vec<usize>,
    deviation: f64,
}

impl<T: Real> Layer<'_, T> {
    pub fn fit(&self, random: &mut Xoshiro256PlusPlus) -> Result<Candidates, Error> {
        let scaled = self.scale();
        let tuples = self.draw(&scaled.units, random)?;
        let mut placed: Vec<_> = self.place(&tuples, &scaled)?.into_iter().zip(tuples).collect();
        if self.is_residual {
            placed = self.screen(placed, &scaled)?;
        }
        let (done, count) = (AtomicUsize::new(0), placed.len());
        let fit = |(neuron, tuple): (Neuron, Tuple)| {
            let [train, dev] = [0, 1].map(|part| self.samples(&scaled, &tuple, part));
            let turn = self.number + tuple.columns.iter().sum::<usize>();
            let parameters = self.train(&neuron, &train, turn)?;
            let block = neuron.bake(&parameters)?;
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            (self.observer)(Event::Fitting(done as f64 / count as f64));
            let sources: Vec<usize> = tuple.columns.iter().map(|&at| self.source(at)).collect();
            let score = CandidateScore {
                family: tuple.family,
                sources: sources.clone(),
                train_error: train.loss(&block)?,
                dev_error: dev.loss(&block)?,
            };
            let units = tuple.columns.iter().map(|&at| scaled.units[at]).collect();
            Ok((
                Cell {
                    neuron,
                    parameters,
                    sources,
                    units,
                    deviation: tuple.deviation,
                    layer: self.number,
                },
                score,
            ))
        };
        let fitted = placed.into_par_iter().with_max_len(1).map(fit);
        let (cells, scores) = fitted.collect::<Result<Vec<_>, Error>>()?.into_iter().unzip();
        Ok(Candidates { cells, scores })
    }

    /// The signal behind a column of [`Scaled`].
    fn source(&self, at: usize) -> usize {
        self.sources[at % self.sources.len()]
    }

    fn samples<'s>(&'s self, scaled: &'s Scaled<T>, tuple: &Tuple, part: usize) -> Samples<'s, T> {
        let inputs = tuple.columns.iter().map(|&at| &scaled.columns[part][at][..]).collect();
        // Candidates use the squared error if a head and fine-tuning follow, since those handle a
        // censored target at far less cost.
        let config = &self.grower.config;
        let is_last_word = !config.use_output_projection || config.finetune_steps == 0;
        let function = if is_last_word && !self.is_residual {
            self.rows[part].frame.function
        } else {
            LossFunction::Squared
        };
        Samples { function, ..self.rows[part].samples(inputs, self.targets[part]) }
    }

    fn scale(&self) -> Scaled<T> {
        let mut units: Vec<Unit> =
            self.sources.par_iter().map(|&source| self.rows[0].unit(source)).collect();
        if self.grower.families.iter().any(|family| !family.standardize) {
            units.resize(2 * units.len(), Unit::IDENTITY);
        }
        let columns = self.rows.map(|rows| {
            let column = |(at, unit): (usize, &Unit)| {
                unit.apply_all(&widened(&rows.frame.inputs[self.source(at)]))
            };
            units.par_iter().enumerate().map(column).collect()
        });
        Scaled { units, columns }
    }

    fn draw(&self, units: &[Unit], random: &mut Xoshiro256PlusPlus) -> Result<Vec<Tuple>, Error> {
        let (width, config) = (self.sources.len(), &self.grower.config);
        let mut tuples = Vec::new();
        for (family, options) in self.grower.families.iter().enumerate() {
            let most =
                *config.family_max_neuron_models.get(family).unwrap_or(&config.max_neuron_models);
            let stale =
                if candidates::takes_all(self.stale, options.dim, most) { self.stale } else { 0 };
            for mut columns in candidates::tuples(width, stale, options.dim, most, random)? {
                let mut deviation = 1.0;
                if !options.standardize {
                    deviation =
                        columns.iter().map(|&at| units[at].std).sum::<f64>() / options.dim as f64;
                    columns.iter_mut().for_each(|at| *at += width);
                }
                tuples.push(Tuple { family, columns, deviation });
            }
        }
        Ok(tuples)
    }

    /// Places every candidate's centres and widths.
    fn place(&self, tuples: &[Tuple], scaled: &Scaled<T>) -> Result<Vec<Neuron>, Error> {
        let Grower { families, config, .. } = self.grower;
        let requests: Vec<_> = tuples
            .iter()
            .map(|Tuple { family, columns, deviation }| Request {
                options: &families[*family],
                columns,
                unit: *deviation,
            })
            .collect();
        let seed = config.place.seed.wrapping_add(self.number as u64);
        let mut options = PlaceOptions { seed, ..config.place };
        let columns: Vec<&[T]> = scaled.columns[0].iter().map(Vec::as_slice).collect();
        let fits_sample = self.targets[0].len() <= options.sample_rows.get();
        if options.mode == KMeansMode::Auto && (self.is_residual || fits_sample) {
            let centers =
                families.iter().filter_map(|family| NonZeroUsize::new(family.centers)).max();
            let enough = match centers {
                Some(centers) if !self.is_residual => centers.saturating_mul(ROWS_PER_CENTER),
                _ => RESIDUAL_SAMPLE,
            };
            (options.mode, options.sample_rows) =
                (KMeansMode::Sample, options.sample_rows.min(enough));
        }
        let placed = place_all(&columns, &requests, &options)?;
        for (family, options) in families.iter().enumerate() {
            let [first, end] = [family, family + 1]
                .map(|family| tuples.partition_point(|tuple| tuple.family < family));
            PlacementReport::of(options, &placed[first..end])
                .inspect(|report| (self.observer)(Event::Placed(report)));
        }
        let neurons = placed.into_iter().zip(tuples);
        neurons
            .map(|(placed, tuple)| Ok(Neuron::new(families[tuple.family], placed.start, 1)?))
            .collect()
    }

    /// Keeps as many candidates as selection looks at: those whose bumps fit best as placed, before any
    /// training.
    fn screen(
        &self,
        placed: Vec<(Neuron, Tuple)>,
        scaled: &Scaled<T>,
    ) -> Result<Vec<(Neuron, Tuple)>, Error> {
        let most = POOL * self.grower.config.nbest_neurons;
        if placed.len() <= most {
            return Ok(placed);
        }
        let trainer = TrainConfig { steps: 0, ..self.grower.config.train }.check()?;
        let try_out = |(neuron, tuple): (Neuron, Tuple)| {
            let rows = share(&self.samples(scaled, &tuple, 0), MOST_ROWS, self.number);
            Ok((
                trainer.train(&neuron, &rows, None, self.grower.monitor())?.outcome.loss,
                (neuron, tuple),
            ))
        };
        let mut tried = placed.into_par_iter().map(try_out).collect::<Result<Vec<_>, Error>>()?;
        tried.sort_by(|a, b| a.0.total_cmp(&b.0));
        Ok(tried.into_iter().take(most).map(|(_, candidate)| candidate).collect())
    }

    /// Most steps are taken on a share of the rows. On a residual, which is mostly noise, all are:
    /// candidates that saw different rows make different mistakes, and the head averages them out.
    ///
    /// Candidates are not stopped early by the dev rows. Hundreds of candidates, each stopped where it suits
    /// the dev rows, would together fit those rows, and their error would no longer say when to stop growing.
    fn train(
        &self,
        neuron: &Neuron,
        rows: &Samples<'_, T>,
        turn: usize,
    ) -> Result<Vec<f64>, Error> {
        let per_parameter =
            if self.is_residual { 2 * ROWS_PER_PARAMETER } else { ROWS_PER_PARAMETER };
        let enough = (per_parameter * neuron.parameter_count()).min(MOST_ROWS).next_multiple_of(64);
        let (share, grower) = (share(rows, enough, turn), self.grower);
        let mut config = grower.config.train;
        if self.is_residual {
            config.ridge_alpha += grower.config.residual_ridge / share.len() as f64;
        }
        if self.is_residual || share.len() == rows.len() {
            return Ok(config
                .check()?
                .train(neuron, &share, None, self.grower.monitor())?
                .parameters);
        }
        let last = config.steps / 8;
        let start = TrainConfig { steps: config.steps - last, ..config }.check()?.train(
            neuron,
            &share,
            None,
            self.grower.monitor(),
        )?;
        Ok(TrainConfig { steps: last, ..config }
            .check()?
            .resume(neuron, &start.parameters, rows, None, self.grower.monitor())?
            .parameters)
    }
}

/// About `len` rows, or all if they do not make two such shares. The rows are mixed, which makes
/// any chunk a fair sample, and each `turn` takes another.
fn share<'a, T: Real>(rows: &Samples<'a, T>, len: usize, turn: usize) -> Samples<'a, T> {
    match rows.len() / len {
        0 | 1 => rows.clone(),
        shares => rows.rows(turn % shares * len..(turn % shares + 1) * len),
    }
}
