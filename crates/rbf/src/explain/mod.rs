//! Why a model gives its output for each row of a table.

mod centers;
mod format;
mod json;
mod text;

use crate::matching::Matched;
use crate::{Error, Model, Note, Table};
use format::Format;
use rayon::prelude::*;
use rbf_core::Rows;
use rbf_inspect::{Explainer, Explanation};

/// A task explains rows times parameters of about this much.
const WORK_PER_TASK: usize = 1 << 18;

/// What [`Model::write_explanations`] writes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ExplainOptions {
    /// Only these rows, counted from 1. If there are none, all.
    pub rows: Vec<usize>,
    /// A JSON list with every input and every term of every block, in place of text with the largest contributions.
    pub json: bool,
    /// Whether the text also lists the centres that answer.
    pub centers: bool,
}

impl Model {
    /// One explanation for each row of `table`, or `None` where it lacks an input that the model needs.
    pub fn explain(&self, table: &Table<'_>) -> Result<Vec<Option<Explanation>>, Error> {
        self.explain_as(table, |explanation| explanation)
    }

    /// The same, but it keeps only the `part` of each that is wanted, which saves much memory.
    pub fn explain_as<T: Send>(
        &self,
        table: &Table<'_>,
        part: impl Fn(Explanation) -> T + Sync,
    ) -> Result<Vec<Option<T>>, Error> {
        let mut all = Vec::new();
        let add = |_, own: Option<Explanation>, some: &mut Vec<_>| some.push(own.map(&part));
        self.explain_each(table, &[], add, |some| {
            all.extend(some);
            Ok::<_, Error>(())
        })?;
        Ok(all)
    }

    /// Passes the explanations to `write`, in memory that does not grow with a text table, and
    /// returns what there is to know of that table.
    pub fn write_explanations<E: From<Error> + Send>(
        &self,
        table: &Table<'_>,
        options: &ExplainOptions,
        mut write: impl FnMut(&[u8]) -> Result<(), E> + Send,
    ) -> Result<Vec<Note>, E> {
        let format: Box<dyn Format> = match options.json {
            true => Box::new(json::Json::new(&self.network)),
            false => Box::new(text::Text::new(&self.network, options.centers)),
        };
        let [opening, between, closing] = format.punctuation().map(str::as_bytes);
        let render = |number, explanation: Option<Explanation>, text: &mut Vec<u8>| {
            text.extend(if text.is_empty() { &[] } else { between });
            format.row(number, explanation.as_ref(), text);
        };
        // Chosen rows wait until all of them are known to exist.
        let (mut is_open, mut waiting) = (false, Vec::new());
        let emit = |text: Vec<u8>| {
            let before = if std::mem::replace(&mut is_open, true) { between } else { opening };
            if options.rows.is_empty() {
                return write(before).and_then(|()| write(&text));
            }
            waiting.extend(before.iter().chain(&text));
            Ok(())
        };
        let notes = self.explain_each(table, &options.rows, render, emit)?;
        write(&[if is_open { &waiting } else { opening }, closing].concat()).map(|()| notes)
    }

    /// Has `render` add each row's explanation to a buffer, on all threads, and `emit` take the buffers in order.
    fn explain_each<B: Default + Send, E: From<Error> + Send>(
        &self,
        table: &Table<'_>,
        chosen: &[usize],
        render: impl Fn(usize, Option<Explanation>, &mut B) + Sync,
        mut emit: impl FnMut(B) -> Result<(), E> + Send,
    ) -> Result<Vec<Note>, E> {
        let mut matched = Matched::open(table, &self.network, false, None)?;
        let network = &matched.suited(&self.network)?;
        let explainer = Explainer::new(network).map_err(Error::from)?;
        // JSON has text for every parameter, and it waits in memory until a few tasks are done.
        let len = if chosen.is_empty() {
            (WORK_PER_TASK / network.parameter_count()).clamp(8, 256)
        } else {
            1
        };
        let read: Vec<usize> = (0..network.inputs.len()).filter(|&j| network.needs(j)).collect();
        let explain = |explainer: &mut Explainer<'_>, &(first, rows): &(usize, Rows<'_, f64>)| {
            let mut buffer = B::default();
            for (at, explanation) in explainer.explain_rows(rows)?.into_iter().enumerate() {
                let is_complete = read.iter().all(|&j| !rows.get(at, j).is_nan());
                render(first + at, is_complete.then_some(explanation), &mut buffer);
            }
            Ok(buffer)
        };
        let mut count = 0;
        matched.for_each_block(|chunks| {
            let mut tasks = Vec::new();
            for chunk in chunks {
                let rows = Rows::by_column(&chunk.columns).map_err(Error::from)?;
                let is_wanted =
                    |at: &usize| chosen.is_empty() || chosen.contains(&(count + at + 1));
                let starts = (0..rows.len()).step_by(len).filter(is_wanted);
                tasks.extend(starts.map(|at| (count + at + 1, rows.slice(at..at + len))));
                count += rows.len();
            }
            tasks.chunks(8 * rayon::current_num_threads()).try_for_each(|tasks| {
                let buffers: Result<Vec<B>, Error> =
                    tasks.par_iter().map_with(explainer.clone(), explain).collect();
                buffers?.into_iter().try_for_each(&mut emit)
            })
        })?;
        match chosen.iter().find(|&&row| row == 0 || row > count) {
            Some(absent) => Err(Error::in_table(
                matched.table.name(),
                format!("there is no row {absent}; the table has {count}"),
            )
            .into()),
            None => Ok(matched.notes()),
        }
    }
}
