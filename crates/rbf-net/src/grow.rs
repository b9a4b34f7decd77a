//! Layer upon layer, until the dev error stops falling.

use crate::finetune::Tuning;
use crate::graph::{Cell, Graph};
use crate::head::{self, Head};
use crate::layer::{Candidates, Layer};
use crate::signals::{Signals, widened};
use crate::{Event, GrowReport, Grower, LayerReport, Observer, Selection, select};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::{Activation, Network, Real};
use rbf_place::ColumnStatistics;
use rbf_train::{Dataset, Descent, Dev, Error, MovementReport, Unit, Units};

/// The output may pass the range of the targets by this share of it, and no more.
const MARGIN: f64 = 0.1;
/// Once a layer lowers the dev error by less than this share, depth has stopped paying.
const DEPTH_GAIN: f64 = 0.05;
/// A residual counts as no more than this many deviations, or a few rows would draw every bump.
const OUTLIER: f64 = 3.0;
/// Fine-tuning stops after this many iterations without a better dev error.
const PATIENCE: usize = 60;

impl Grower {
    /// Grows a network for the one target of `data`. Without dev rows, the training rows stand in
    /// for them, and nothing guards against fitting their noise.
    pub fn grow(
        &self,
        data: &Dataset<'_>,
        dev: &Dev<'_>,
        observer: Observer<'_>,
    ) -> Result<(Network, GrowReport), Error> {
        rbf_core::Error::require(
            data.target_count() == 1,
            "target",
            "one column, to grow a network",
            data.target_count(),
        )?;
        for family in &self.families {
            let rule = format_args!("at most the number of inputs, {}", data.input_count());
            rbf_core::Error::require(family.dim <= data.input_count(), "dim", rule, family.dim)?;
        }
        let (train, dev) = dev.split(data)?;
        let mut outer = Units::standardizing(&train);
        let mut variance = 1.0;
        let standardized = self.families.iter().all(|family| family.standardize);
        if !standardized {
            outer.inputs.fill(Unit::IDENTITY);
        } else if self.config.tame_tails {
            outer.inputs =
                (0..train.input_count()).map(|j| Unit::taming(&train.input(j))).collect();
        }
        if !self.is_linear() {
            variance = std::mem::replace(&mut outer.targets[0], Unit::IDENTITY).std.powi(2);
        }

        let parts = [train.mixed(), dev.clone().unwrap_or(train)];
        let (graph, report) = if standardized && self.is_linear() && self.trainer.tolerates_f32() {
            Growth::<f32>::new(self, &outer, &parts, variance, observer)?.run(dev.is_some())?
        } else {
            Growth::<f64>::new(self, &outer, &parts, variance, observer)?.run(dev.is_some())?
        };
        let [low, high] =
            ColumnStatistics::range_of(&data.target(0)).map(|y| outer.targets[0].apply(y));
        // Beyond a censored target the truth is higher than any row says.
        let above = if self.config.censor_at.is_some() { 1.0 } else { MARGIN };
        let nodes =
            graph.nodes(&outer, [low - MARGIN * (high - low), high + above * (high - low)])?;
        Ok((data.network(nodes).check()?, report))
    }

    fn is_linear(&self) -> bool {
        self.families.iter().all(|family| family.activation == Activation::Identity)
    }

    /// Whether layers may be fitted to what the head still lacks, and join it beside earlier ones.
    fn can_refine(&self) -> bool {
        self.config.selection == Selection::Gain
            && self.config.use_output_projection
            && self.is_linear()
    }
}

struct Growth<'a, T> {
    grower: &'a Grower,
    observer: Observer<'a>,
    random: Xoshiro256PlusPlus,
    /// The training rows, and the dev rows.
    rows: [Signals<T>; 2],
    inputs: usize,
    cells: Vec<Cell>,
    /// The head after the latest layer.
    head: Option<Head>,
    /// The survivors that the next layer reads.
    frontier: Vec<usize>,
    /// Whether depth has stopped paying, so that layers are now fitted to the residual.
    refining: bool,
}

impl<'a, T: Real> Growth<'a, T> {
    fn new(
        grower: &'a Grower,
        outer: &Units,
        parts: &[Dataset<'_>; 2],
        variance: f64,
        observer: Observer<'a>,
    ) -> Result<Self, Error> {
        let (censor_at, target_weight) =
            (outer.censor(grower.config.censor_at)?, [T::from_f64(1.0 / variance)]);
        let rows = parts.each_ref().map(|part| Signals {
            frame: outer.frame(part),
            target_weight,
            censor_at,
        });
        let random = Xoshiro256PlusPlus::seed_from_u64(grower.config.place.seed);
        Ok(Self {
            grower,
            observer,
            random,
            rows,
            inputs: outer.inputs.len(),
            cells: Vec::new(),
            head: None,
            frontier: Vec::new(),
            refining: false,
        })
    }

    fn run(mut self, has_dev: bool) -> Result<(Graph, GrowReport), Error> {
        let config = &self.grower.config;
        let mut best: Option<(usize, f64, Head)> = None;
        for number in 1..=config.max_layer_count {
            let Some(mut report) = self.add_layer(number)? else { break };
            let margin = |error: f64| (config.stop_epsilon * error).max(config.stop_min_delta);
            report.improved =
                best.as_ref().is_none_or(|&(_, error, _)| report.dev_error < error - margin(error));
            (self.observer)(Event::Layer(&report));
            let stalled =
                best.as_ref().is_some_and(|best| report.dev_error > (1.0 - DEPTH_GAIN) * best.1);
            if report.improved {
                best = self.head.clone().map(|head| (number, report.dev_error, head));
            } else if best
                .as_ref()
                .is_some_and(|best| number - best.0 >= config.criterion_minimum_width)
            {
                break;
            }
            if let Some((_, _, head)) =
                best.as_ref().filter(|_| stalled && !self.refining && self.grower.can_refine())
            {
                (self.refining, self.frontier, self.head) =
                    (true, head.sources.clone(), Some(head.clone()));
            }
        }
        let (layers, dev_error, head) = best.ok_or(Error::NotFinite)?;
        let mut graph = Graph { inputs: self.inputs, cells: self.cells, head }.pruned();
        self.rows.iter_mut().for_each(|rows| rows.frame.inputs.truncate(graph.inputs));

        let mut finetuning = None;
        if config.finetune_steps > 0 {
            let ([train, dev], trainer) = (&self.rows, &self.grower.trainer);
            let mut tuning =
                Tuning::new(graph, train, has_dev.then_some(dev), trainer.ridge_alpha());
            let (descent, start) = (
                Descent { steps: config.finetune_steps, patience: PATIENCE, ..trainer.descent },
                tuning.start(),
            );
            finetuning =
                Some(descent.run(&mut tuning, &start, &|share| {
                    (self.observer)(Event::FineTuning(share))
                })?);
            graph = tuning.best;
        }
        let report = GrowReport { layers, neurons: graph.cells.len(), dev_error, finetuning };
        Ok((graph, report))
    }

    /// Fits a layer and adds its survivors, unless it has too few inputs for any candidate.
    fn add_layer(&mut self, number: usize) -> Result<Option<LayerReport>, Error> {
        let (grower, is_residual) = (self.grower, self.refining);
        let raw = if number == 1 || grower.config.shortcut { self.inputs } else { 0 };
        let sources = (0..raw).chain(self.frontier.iter().copied()).collect();
        let kept = self.head.as_ref().filter(|_| is_residual);
        let target = |rows: &Signals<T>| match kept {
            Some(head) => Ok::<_, Error>(rows.shortfall(&head.predict(rows)?)),
            None => Ok(rows.target().to_vec()),
        };
        let mut targets = [target(&self.rows[0])?, target(&self.rows[1])?];
        let mut read = kept.map(|head| head.sources.clone()).unwrap_or_default();
        if is_residual {
            let limit = OUTLIER * ColumnStatistics::of(&widened(&targets[0])).std;
            targets[0]
                .iter_mut()
                .for_each(|lack| *lack = T::from_f64(lack.to_f64().clamp(-limit, limit)));
        }
        let stale = if number == 1 || is_residual { 0 } else { raw };
        let layer = Layer {
            number,
            rows: self.rows.each_ref(),
            targets: [&targets[0], &targets[1]],
            is_residual,
            sources,
            stale,
        };
        let candidates = layer.fit(grower, &mut self.random, self.observer)?;
        let noise = candidates.scores.iter().map(|score| score.train_error).fold(1.0, f64::min);
        let penalty = head::penalty(&self.rows[0], noise);
        let survivors = self.select(&candidates, &read, &targets[0], penalty)?;
        if survivors.is_empty() {
            return Ok(None);
        }

        let first = self.inputs + self.cells.len();
        for cell in survivors.iter().map(|&at| &candidates.cells[at]) {
            for rows in &mut self.rows {
                let output = rows.output_of(cell)?;
                rows.frame.inputs.push(output);
            }
            self.cells.push(cell.clone());
        }
        let added = first..first + survivors.len();
        read.extend(added.clone());
        if !is_residual {
            self.frontier = added.collect();
        }
        let head = if grower.config.use_output_projection {
            Head::fit(read, &self.rows[0], penalty)?
        } else {
            Head::reading(first)
        };
        let dev_error = self.head.insert(head).error(&self.rows[1])?;
        let movement = self.movement(&candidates, &survivors)?;
        Ok(Some(LayerReport {
            layer: number,
            is_residual,
            candidates: candidates.scores,
            survivors,
            movement,
            dev_error,
            improved: false,
        }))
    }

    fn select(
        &self,
        Candidates { cells, scores, .. }: &Candidates,
        kept: &[usize],
        target: &[T],
        penalty: f64,
    ) -> Result<Vec<usize>, Error> {
        let (config, [train, dev]) = (&self.grower.config, &self.rows);
        let mut ranked: Vec<usize> =
            (0..cells.len()).filter(|&at| scores[at].dev_error.is_finite()).collect();
        // Gain leaves the dev rows out of it, so that they stay a fair judge of the layers.
        let by_gain = config.selection == Selection::Gain && config.use_output_projection;
        let error = |at: usize| if by_gain { scores[at].train_error } else { scores[at].dev_error };
        ranked.sort_by(|&a, &b| error(a).total_cmp(&error(b)));
        Ok(match config.selection {
            Selection::OmpMixed => select::by_novelty(
                cells,
                &ranked,
                config.nbest_neurons,
                config.orth_threshold,
                dev,
            )?,
            Selection::Gain if by_gain && !ranked.is_empty() => {
                select::by_gain(cells, &ranked, config.nbest_neurons, kept, train, target, penalty)?
            }
            _ => ranked.into_iter().take(config.nbest_neurons).collect(),
        })
    }

    fn movement(
        &self,
        candidates: &Candidates,
        survivors: &[usize],
    ) -> Result<Vec<MovementReport>, Error> {
        let mut reports = Vec::new();
        for (family, options) in self.grower.families.iter().enumerate() {
            let own = survivors.iter().filter(|&&at| candidates.scores[at].family == family);
            let moved = |&at: &usize| {
                let Cell { neuron, parameters, .. } = &candidates.cells[at];
                Ok((neuron.movement(parameters)?, candidates.deviations[at]))
            };
            let moves = own.map(moved).collect::<Result<Vec<_>, Error>>()?;
            reports.extend((!moves.is_empty()).then(|| MovementReport::of(options, &moves)));
        }
        Ok(reports)
    }
}
