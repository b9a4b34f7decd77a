//! Layer upon layer, until the dev error stops falling.

use crate::graph::{Cell, Graph};
use crate::head::{self, Head};
use crate::layer::{Candidates, Layer};
use crate::signals::{ENOUGH_ROWS, Signals, widened};
use crate::{Event, GrowReport, Grower, LayerReport, Observer, Selection, select};
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;
use rbf_core::Real;
use rbf_place::ColumnStatistics;
use rbf_train::{Error, MovementReport};

/// A stage ends with the first layer that lowers the dev error by less than this share.
const STAGE_GAIN: f64 = 0.05;
/// A residual is clipped at this many standard deviations, or a few outliers would attract every bump.
const OUTLIER: f64 = 3.0;

/// What a layer is fitted to, and what it reads besides the raw inputs.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    /// Fits the target, and reads the last layer's survivors.
    Deepening,
    /// Fits the residual, and reads the survivors of the best deep layer and of the last layer.
    Stacking,
    /// Fits the residual, and reads the survivors of the best deep layer alone. On noisy data, stacked
    /// layers soon fit the noise, while layers side by side go on averaging it out.
    Widening,
}

impl Stage {
    fn next(self) -> Self {
        if self == Self::Deepening { Self::Stacking } else { Self::Widening }
    }
}

pub struct Growth<'a, T> {
    grower: &'a Grower,
    observer: Observer<'a>,
    random: Xoshiro256PlusPlus,
    /// The training rows, and the dev rows.
    rows: [Signals<T>; 2],
    inputs: usize,
    cells: Vec<Cell>,
    /// The head after the latest layer.
    head: Option<Head>,
    /// The survivors of the last layer that was fitted to the target.
    frontier: Vec<usize>,
    /// The survivors of the last layer, while stacking.
    stacked: Vec<usize>,
    stage: Stage,
}

impl<'a, T: Real> Growth<'a, T> {
    pub fn new(grower: &'a Grower, rows: [Signals<T>; 2], observer: Observer<'a>) -> Self {
        Self {
            grower,
            observer,
            random: Xoshiro256PlusPlus::seed_from_u64(grower.config.place.seed),
            inputs: rows[0].frame.inputs.len(),
            rows,
            cells: Vec::new(),
            head: None,
            frontier: Vec::new(),
            stacked: Vec::new(),
            stage: Stage::Deepening,
        }
    }

    /// The pruned network of the best layer.
    pub fn run(mut self) -> Result<(Graph, GrowReport), Error> {
        let config = &self.grower.config;
        let mut best: Option<(usize, f64, Head)> = None;
        let mut residual_layers = 0;
        for number in 1..=config.max_layer_count {
            let Some(mut report) = self.add_layer(number)? else { break };
            let before = best.as_ref().map(|best| best.1);
            let margin = |error: f64| (config.stop_epsilon * error).max(config.stop_min_delta);
            report.improved = before.is_none_or(|error| report.dev_error < error - margin(error));
            (self.observer)(Event::Layer(&report));
            if report.improved {
                best = self.head.clone().map(|head| (number, report.dev_error, head));
            }
            let Some((layer, _, head)) = &best else { break };
            residual_layers += usize::from(report.is_residual);
            if number - layer >= config.criterion_minimum_width
                || report.is_residual && residual_layers >= config.max_residual_layers
            {
                break;
            }
            let stalled = before.is_some_and(|error| report.dev_error > (1.0 - STAGE_GAIN) * error);
            if stalled && self.stage != Stage::Widening && self.grower.can_refine() {
                self.enter_next_stage(head);
            }
        }
        let (_, dev_error, head) = best.ok_or(Error::NotFinite)?;
        let graph = Graph { inputs: self.inputs, cells: self.cells, head }.pruned();
        let layers = graph.cells.chunk_by(|a, b| a.layer == b.layer).count();
        let report = GrowReport { layers, neurons: graph.cells.len(), dev_error, finetuning: None };
        Ok((graph, report))
    }

    /// A new stage starts from the `best` head so far.
    fn enter_next_stage(&mut self, best: &Head) {
        if self.stage == Stage::Deepening {
            self.frontier.clone_from(&best.sources);
            // From here on the head reads every layer's survivors, so the rows are capped to bound the
            // memory.
            self.rows[0].truncate(ENOUGH_ROWS);
        }
        (self.stage, self.head, self.stacked) = (self.stage.next(), Some(best.clone()), Vec::new());
    }

    /// Fits a layer and adds its survivors, unless it has too few inputs for any candidate.
    fn add_layer(&mut self, number: usize) -> Result<Option<LayerReport>, Error> {
        let (grower, is_residual) = (self.grower, self.stage != Stage::Deepening);
        let raw = if number == 1 || grower.config.shortcut { self.inputs } else { 0 };
        let sources = (0..raw).chain(self.frontier.iter().chain(&self.stacked).copied()).collect();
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
            grower,
            observer: self.observer,
            number,
            rows: self.rows.each_ref(),
            targets: [&targets[0], &targets[1]],
            is_residual,
            sources,
            stale,
        };
        let candidates = layer.fit(&mut self.random)?;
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
        match self.stage {
            Stage::Deepening => self.frontier = added.collect(),
            Stage::Stacking => self.stacked = added.collect(),
            Stage::Widening => {}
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
        Candidates { cells, scores }: &Candidates,
        kept: &[usize],
        target: &[T],
        penalty: f64,
    ) -> Result<Vec<usize>, Error> {
        let (config, [train, dev]) = (&self.grower.config, &self.rows);
        let mut ranked: Vec<usize> =
            (0..cells.len()).filter(|&at| scores[at].dev_error.is_finite()).collect();
        // Selection by gain uses only the training rows, so that the dev rows stay a fair judge of the
        // layers.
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
            Selection::Omp => select::by_pursuit(cells, &ranked, config.nbest_neurons, dev)?,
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
                let Cell { neuron, parameters, deviation, .. } = &candidates.cells[at];
                Ok((neuron.movement(parameters)?, *deviation))
            };
            let moves = own.map(moved).collect::<Result<Vec<_>, Error>>()?;
            reports.extend((!moves.is_empty()).then(|| MovementReport::of(options, &moves)));
        }
        Ok(reports)
    }
}
