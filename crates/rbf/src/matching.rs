//! Finding a model's columns in a table, and reading them as the model takes them.

use crate::levels::Levels;
use crate::table::{Chunk, Opened};
use crate::{Error, Note, Remark, Table};
use rayon::prelude::*;
use rbf_core::Network;
use rbf_io::Cause;
use std::borrow::Cow;

/// A table with the columns that a model needs.
pub(crate) struct Matched<'a> {
    pub table: Opened<'a>,
    /// The model's inputs, then its targets if they were asked for, then the extra column.
    feeds: Vec<Feed>,
    note: Option<Note>,
}

enum Feed {
    Numbers(usize),
    Labels(usize, Levels),
    /// An input that the model has no use for has its typical value.
    Constant(f64),
}

impl<'a> Matched<'a> {
    /// Columns match by name, or by position where the model or the table has no names. An `extra`
    /// column that is an input is read as that.
    pub fn open(
        table: &'a Table<'a>,
        network: &Network,
        with_targets: bool,
        extra: Option<&str>,
    ) -> Result<Self, Error> {
        let (inputs, targets) =
            (&network.inputs, if with_targets { network.targets() } else { Vec::new() });
        let apart = extra.filter(|extra| inputs.iter().all(|input| input.name != *extra));
        let names: Vec<&str> = inputs
            .iter()
            .map(|input| &*input.name)
            .chain(targets.iter().copied())
            .chain(apart)
            .collect();
        let mut table = table.open(&names)?;
        let is_needed =
            |at: usize| at >= inputs.len() || network.reads(at) || extra == Some(names[at]);
        let has_text = inputs.iter().any(|input| input.levels().is_some())
            || with_targets && network.classes.is_some();
        let mut places = table.numeric_columns();
        places.extend((0..table.names().len()).filter(|&column| has_text && table.is_text(column)));
        places.sort_unstable();

        // Fitted on a table without a header, `column3` means the third only in one as wide.
        let is_narrower = places.len() == inputs.len() + usize::from(apart.is_some());
        let by_name = !network.positional
            && (table.has_header() || table.find(&names).is_ok() && !is_narrower);
        let columns: Vec<Option<usize>> = if by_name {
            let is_there: Vec<bool> = (0..names.len())
                .map(|at| is_needed(at) || table.find(&names[at..=at]).is_ok())
                .collect();
            let mut found = table
                .find(
                    &names
                        .iter()
                        .zip(&is_there)
                        .filter(|name| *name.1)
                        .map(|name| name.0)
                        .collect::<Vec<_>>(),
                )?
                .into_iter();
            is_there.iter().map(|&is_there| is_there.then(|| found.next()).flatten()).collect()
        } else {
            by_position(&table, network, places, targets.len(), apart)?
                .into_iter()
                .map(Some)
                .collect()
        };

        let (typical, mut feeds) = (network.typical_row(), Vec::new());
        for (at, column) in columns.into_iter().enumerate() {
            let classes = network.classes.as_ref().filter(|_| with_targets && at == inputs.len());
            let levels = inputs
                .get(at)
                .map_or(classes.map(|classes| &classes.names[..]), |input| input.levels());
            feeds.push(match (column.filter(|_| is_needed(at) || network.watches(at)), levels) {
                (None, _) => Feed::Constant(typical[at]),
                (Some(column), Some(levels)) => {
                    table.read_as_labels(column, levels);
                    Feed::Labels(column, Levels::named(levels.into()))
                }
                (Some(column), None) => {
                    table.require_numbers(column)?;
                    require_unit(
                        &table,
                        column,
                        names[at],
                        inputs.get(at).and_then(|input| input.unit.as_deref()),
                    )?;
                    Feed::Numbers(column)
                }
            });
        }
        let note =
            (!by_name && !network.positional).then(|| Note::new(table.name(), Remark::ByPosition));
        Ok(Self { table, feeds, note })
    }

    /// As [`Opened::for_each_block`], with a column for each of the model's. Levels and classes
    /// stand as their numbers, and an unknown one as the number past the last.
    pub fn for_each_block<E: From<Error> + Send>(
        &mut self,
        mut work: impl FnMut(&[Chunk<'_>]) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (feeds, columns): (_, Vec<usize>) =
            (&self.feeds, self.feeds.iter().filter_map(Feed::column).collect());
        self.table.for_each_block(&columns, |chunks| {
            let fed: Vec<_> = chunks.par_iter().map(|chunk| fed(feeds, chunk)).collect();
            let chunks = fed.iter().zip(chunks).map(|(columns, chunk)| Chunk {
                columns: columns.iter().map(AsRef::as_ref).collect(),
                lines: chunk.lines,
            });
            work(&chunks.collect::<Vec<_>>())
        })
    }

    /// `network`, with intervals and a coverage score that do without the inputs which the table lacks.
    pub fn suited(&self, network: &Network) -> Result<Network, Error> {
        let lacking =
            (0..network.inputs.len()).filter(|&input| self.feeds[input].column().is_none());
        Ok(network.without_watching(&lacking.collect::<Vec<_>>())?)
    }

    /// The table's name for each of the model's columns that is read.
    pub fn column_names(&self) -> impl Iterator<Item = String> {
        self.feeds.iter().map(|feed| {
            feed.column().map(|column| self.table.names()[column].clone()).unwrap_or_default()
        })
    }

    /// All that there is to say of the table so far.
    pub fn notes(&self) -> Vec<Note> {
        self.note.iter().cloned().chain(self.table.notes()).collect()
    }
}

impl Feed {
    fn column(&self) -> Option<usize> {
        if let Self::Numbers(column) | Self::Labels(column, _) = self {
            Some(*column)
        } else {
            None
        }
    }
}

fn fed<'c>(feeds: &[Feed], chunk: &Chunk<'c>) -> Vec<Cow<'c, [f64]>> {
    let (rows, mut read) =
        (chunk.columns.first().map_or(0, |column| column.len()), chunk.columns.iter().copied());
    let column = |feed: &Feed| match feed {
        Feed::Numbers(_) => read.next().unwrap_or_default().into(),
        Feed::Labels(_, levels) => levels.numbers(read.next().unwrap_or_default()).into(),
        Feed::Constant(value) => vec![*value; rows].into(),
    };
    feeds.iter().map(column).collect()
}

/// Among these `columns`, those of the inputs, of so many targets, and the extra one.
fn by_position(
    table: &Opened<'_>,
    network: &Network,
    mut columns: Vec<usize>,
    target_count: usize,
    extra: Option<&str>,
) -> Result<Vec<usize>, Error> {
    let (extra, inputs) = (table.find(extra.as_slice())?, network.inputs.len());
    columns.retain(|column| !extra.contains(column));
    if let Ok(named) = table.find(&network.targets())
        && table.has_header()
        && columns.len() > inputs
    {
        columns.retain(|column| !named.contains(column));
        columns.extend(&named[..target_count]);
    }
    let bare: Vec<usize> =
        columns.iter().copied().filter(|&column| table.is_bare(column)).collect();
    if bare.len() == inputs + target_count {
        columns = bare;
    }
    if columns.len() != inputs + target_count {
        let why = if network.positional {
            "the model names no inputs"
        } else {
            "the table has no header"
        };
        let then = if target_count > 0 {
            format!(" and then {target_count} target(s)")
        } else {
            String::new()
        };
        return Err(table.about_columns(Cause::Malformed(format!(
            "expected {inputs} input(s){then}, but found {} column(s) of numbers; they are taken by position, as {why}",
            columns.len(),
        ))));
    }
    Ok([columns, extra].concat())
}

/// Refuses `5500 g` where the model has learned from `5.5 kg`.
fn require_unit(
    table: &Opened<'_>,
    column: usize,
    name: &str,
    fitted: Option<&str>,
) -> Result<(), Error> {
    match fitted.zip(table.unit(column)) {
        Some((fitted, found)) if fitted != found => Err(table.about_columns(Cause::Malformed(
            format!("{name:?} is in {found} here, but the model takes it in {fitted}"),
        ))),
        _ => Ok(()),
    }
}
