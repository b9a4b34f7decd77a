//! A model's outputs for each row of a table.

use crate::matching::Matched;
use crate::table::Chunk;
use crate::{Error, Model, Note, Table};
use rayon::prelude::*;
use rbf_core::{Evaluator, Extras, Rows, SampleAndHold};
use rbf_io::Cause;

/// How to predict.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PredictOptions {
    /// A column of seconds. The model then runs once per sample time, and holds its output between.
    pub time: Option<String>,
    /// Whether the coverage score is a last output.
    pub coverage: bool,
    /// Adds `NAME_low` and `NAME_high` for each output, which hold this share of new measurements.
    pub interval: Option<f64>,
}

/// One value for each row of a table and each output. It is NaN where the row lacks an input that
/// the model needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    /// The name of each output.
    pub names: Vec<String>,
    /// The values of each output.
    pub columns: Vec<Vec<f64>>,
    /// The likeliest class of each row, if the model is a classifier. Its outputs are then the probabilities.
    pub classes: Vec<Option<String>>,
    /// What else there is to know.
    pub report: PredictReport,
}

/// What became of a table's rows.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct PredictReport {
    /// How many there were.
    pub rows: usize,
    /// How many have no output, for a missing input or an overflow.
    pub empty: usize,
    /// How many lie outside the fitted data, if the model has a coverage score.
    pub outside: Option<usize>,
    /// How many have an input beyond the model's limits, or an output on one.
    pub limited: usize,
    /// What there is to know of the table.
    pub notes: Vec<Note>,
}

impl Model {
    /// The outputs for each row of `table`, whose columns are found by name.
    pub fn predict(&self, table: &Table<'_>) -> Result<Predictions, Error> {
        self.predict_with(table, &PredictOptions::default())
    }

    /// The same with options.
    pub fn predict_with(
        &self,
        table: &Table<'_>,
        options: &PredictOptions,
    ) -> Result<Predictions, Error> {
        let names = self.output_names(options)?;
        let (mut columns, mut classes) = (vec![Vec::new(); names.len()], Vec::new());
        let keep = |values: Vec<f64>| {
            if let Some(own) = &self.network.classes {
                classes.extend(
                    values
                        .chunks(names.len())
                        .map(|row| own.likeliest(row).map(|class| own.names[class].clone())),
                );
            }
            for (k, column) in columns.iter_mut().enumerate() {
                column.extend(values.iter().skip(k).step_by(names.len()));
            }
            Ok::<_, Error>(())
        };
        let report =
            self.stream(table, options, |row, values: &mut Vec<f64>| values.extend(row), keep)?;
        Ok(Predictions { names, columns, classes, report })
    }

    /// Only the outputs, row by row. It is the fastest way, as it does not score the coverage.
    pub fn outputs(&self, table: &Table<'_>) -> Result<Vec<f64>, Error> {
        let (evaluator, mut all) = (self.network.evaluator()?, Vec::new());
        Matched::open(table, &self.network, false, None)?.for_each_block(|chunks| {
            let outputs = outputs_of(&evaluator, chunks, self.network.inputs.len())?;
            outputs.iter().for_each(|outputs| all.extend_from_slice(outputs));
            Ok::<_, Error>(())
        })?;
        Ok(all)
    }

    /// Passes the outputs to `write` as CSV with a header, after the class if there is one, in memory that does not grow with a text
    /// table. Nothing is written until the first rows are known to be good.
    pub fn write_predictions<E: From<Error> + Send>(
        &self,
        table: &Table<'_>,
        options: &PredictOptions,
        mut write: impl FnMut(&[u8]) -> Result<(), E> + Send,
    ) -> Result<PredictReport, E> {
        let (mut header, classes) = (Vec::new(), self.network.classes.as_ref());
        let names: Vec<String> = classes
            .map(|classes| classes.target.clone())
            .into_iter()
            .chain(self.output_names(options)?)
            .collect();
        let cells = classes
            .iter()
            .flat_map(|classes| &classes.names)
            .map(|name| rbf_io::text_cell(name))
            .collect::<Result<Vec<_>, _>>();
        let cells = rbf_io::write_header(&names, &mut header)
            .and(cells)
            .map_err(|cause| Error::from(cause.in_file("the header")))?;
        let render = |row: &[f64], text: &mut Vec<u8>| {
            if let Some(classes) = classes {
                text.extend(
                    classes.likeliest(row).into_iter().flat_map(|class| &cells[class]).chain(b","),
                );
            }
            rbf_io::write_rows(row, row.len(), text);
        };
        let emit = |text: Vec<u8>| write(&std::mem::take(&mut header)).and_then(|()| write(&text));
        let report = self.stream(table, options, render, emit)?;
        write(&header).map(|()| report)
    }

    fn output_names(&self, options: &PredictOptions) -> Result<Vec<String>, Error> {
        let model =
            self.with_extras(Extras { interval: options.interval, coverage: options.coverage })?;
        Ok(model.network.outputs.iter().map(|output| output.name.clone()).collect())
    }

    /// Has `render` add each row's outputs to a buffer, on all threads, and `emit` take the buffers in order.
    fn stream<B: Default + Send, E: From<Error> + Send>(
        &self,
        table: &Table<'_>,
        options: &PredictOptions,
        render: impl Fn(&[f64], &mut B) + Sync,
        mut emit: impl FnMut(B) -> Result<(), E> + Send,
    ) -> Result<PredictReport, E> {
        // A model may read the time as one of its inputs.
        let (time, inputs) = (options.time.as_deref(), self.network.inputs.len());
        let as_input = self.network.inputs.iter().position(|input| Some(&*input.name) == time);
        let mut matched = Matched::open(table, &self.network, false, time)?;
        // The score is always computed, to count the rows outside, but shown only on request.
        let extras =
            Extras { interval: options.interval, coverage: self.network.coverage.is_some() };
        let scored = Self::from(matched.suited(&self.network)?).with_extras(extras)?;
        let evaluator = scored.network.evaluator::<f64>().map_err(Error::from)?;
        let (width, shown) = (evaluator.output_count(), self.output_names(options)?.len());
        let mut hold = time.map(|_| Hold {
            clock: SampleAndHold::new(self.network.sample_time),
            column: as_input.unwrap_or(inputs),
            outputs: vec![f64::NAN; width],
            table: matched.table.name().into(),
        });

        let limits = Limits::of(&self.network);
        let (mut report, mut outside) = (PredictReport::default(), 0);
        matched.for_each_block(|chunks| {
            let mut outputs = outputs_of(&evaluator, chunks, inputs)?;
            if let Some(hold) = &mut hold {
                chunks
                    .iter()
                    .zip(&mut outputs)
                    .try_for_each(|(chunk, outputs)| hold.apply(chunk, outputs))?;
            }
            let finish = |(outputs, chunk): (&Vec<f64>, &Chunk<'_>)| {
                let (mut buffer, mut empty, mut outside) = (B::default(), 0, 0);
                for row in outputs.chunks(width) {
                    empty += usize::from(row[0].is_nan());
                    outside += usize::from(row[width - 1] > 1.0);
                    render(&row[..shown], &mut buffer);
                }
                (
                    buffer,
                    [outputs.len() / width, empty, outside, limits.count(chunk, outputs, width)],
                )
            };
            for (buffer, counts) in outputs.par_iter().zip(chunks).map(finish).collect::<Vec<_>>() {
                emit(buffer)?;
                report.limited += counts[3];
                (report.rows, report.empty, outside) =
                    (report.rows + counts[0], report.empty + counts[1], outside + counts[2]);
            }
            Ok::<_, E>(())
        })?;
        Ok(PredictReport {
            outside: extras.coverage.then_some(outside),
            notes: matched.notes(),
            ..report
        })
    }
}

/// The outputs of each chunk, row by row. Its first columns are the `inputs`.
pub(crate) fn outputs_of(
    evaluator: &Evaluator<f64>,
    chunks: &[Chunk<'_>],
    inputs: usize,
) -> Result<Vec<Vec<f64>>, Error> {
    let outputs = chunks.par_iter().map_with(evaluator.clone(), |evaluator, chunk| {
        let rows = Rows::by_column(&chunk.columns[..inputs])?;
        let mut outputs = vec![0.0; rows.len() * evaluator.output_count()];
        evaluator.predict(rows, &mut outputs)?;
        Ok(outputs)
    });
    outputs.collect()
}

/// The limits of a model's inputs and of its outputs, each with its place among those.
struct Limits {
    inputs: Vec<(usize, [f64; 2])>,
    outputs: Vec<(usize, [f64; 2])>,
}

impl Limits {
    fn of(network: &rbf_core::Network) -> Self {
        let mut inputs = Vec::new();
        for (node, block, _) in network.blocks() {
            let limited = |(j, &source): (usize, &usize)| {
                block.limits_of(j).and_then(|limits| Some((network.number_behind(source)?, limits)))
            };
            inputs.extend(node.sources.iter().enumerate().filter_map(limited));
        }
        let outputs = network
            .outputs
            .iter()
            .enumerate()
            .filter_map(|(k, output)| Some((k, network.limits_of(output)?)))
            .collect();
        inputs.sort_by_key(|limits| limits.0);
        inputs.dedup();
        Self { inputs, outputs }
    }

    /// The rows of a chunk that a limit has changed. Each has `width` outputs.
    fn count(&self, chunk: &Chunk<'_>, outputs: &[f64], width: usize) -> usize {
        let is_on_limit =
            |row: &[f64]| self.outputs.iter().any(|(k, limits)| limits.contains(&row[*k]));
        let mut is_changed: Vec<bool> = outputs.chunks(width).map(is_on_limit).collect();
        for &(input, [low, high]) in &self.inputs {
            is_changed
                .iter_mut()
                .zip(chunk.columns[input])
                .for_each(|(is, &x)| *is |= (x < low) | (x > high));
        }
        is_changed.into_iter().filter(|&is| is).count()
    }
}

/// The outputs of the last run, and the clock that says when the next is due.
struct Hold {
    clock: SampleAndHold,
    /// The place of the time among a chunk's columns.
    column: usize,
    outputs: Vec<f64>,
    table: String,
}

impl Hold {
    fn apply(&mut self, chunk: &Chunk<'_>, outputs: &mut [f64]) -> Result<(), Error> {
        for (at, (row, &time)) in
            outputs.chunks_mut(self.outputs.len()).zip(chunk.columns[self.column]).enumerate()
        {
            let located = |error| rbf_io::Error {
                line: chunk.lines.get(at).copied(),
                ..Cause::from(error).in_file(&self.table)
            };
            if time.is_nan() {
                row.fill(f64::NAN);
            } else if self.clock.is_due(time).map_err(located)? {
                self.outputs.copy_from_slice(row);
            } else {
                row.copy_from_slice(&self.outputs);
            }
        }
        Ok(())
    }
}
