//! From a table and options to the rows that are learned from.

use crate::levels::{Levels, counts, why_no_category};
use crate::measured::{Measured, Tally};
use crate::table::Opened;
use crate::{Cancel, Error, Note, Options, Remark, Table};
use rayon::prelude::*;
use rbf_core::{Input, InputKind, MAX_CLASSES, MAX_COLUMNS, TableRecord};
use rbf_data::{Column, Dataset};
use rbf_io::{Cause, LeftOut, split_list};
use rbf_train::Features;
use std::num::NonZeroUsize;

/// The rows of a training. Their columns are the targets, the weight, and then the inputs. Levels
/// and classes stand as their numbers.
pub(crate) struct Rows<'a> {
    pub train: Measured<'a>,
    groups: Option<Vec<f64>>,
    dev: Option<Measured<'a>>,
    pub inputs: Vec<Input>,
    pub classes: Option<Vec<String>>,
    /// The options, with each column under the table's own name for it.
    pub options: Options,
    pub records: Vec<TableRecord>,
}

pub(crate) struct Reader<'r> {
    pub options: &'r Options,
    pub cancel: &'r Cancel,
    pub on_note: &'r dyn Fn(&Note),
}

/// What the columns that were read are for.
struct Roles {
    targets: usize,
    first_input: usize,
    /// The columns from here on were not asked for by name.
    first_other: usize,
    categorical: Vec<String>,
    /// The place of the groups, and whether that column is an input too.
    group: Option<(usize, bool)>,
}

impl Reader<'_> {
    pub fn read<'a>(
        &self,
        table: &'a Table<'a>,
        dev: Option<&'a Table<'a>>,
    ) -> Result<Rows<'a>, Error> {
        let Options { targets, inputs, dev_fraction, .. } = self.options;
        rbf_core::Error::require(!targets.is_empty(), "targets", "at least one column", "empty")?;
        rbf_core::Error::require(
            dev.is_none() || dev_fraction.is_none(),
            "dev_fraction",
            "unset where there is a dev table",
            "set",
        )?;

        let expected: Vec<String> =
            targets.iter().chain(inputs).flat_map(|list| split_list(list)).collect();
        let (mut opened, tally) = self.open(table, &expected)?;
        let (required, mut roles) = self.roles(&mut opened)?;
        let mut train =
            Measured::read(opened, &required, inputs.is_empty(), table.drawn_from, |width| {
                self.options.rows_held(width)
            })?;
        let records = vec![tally.record(table, &train)?];
        let kept = keep_usable(&mut train, &roles);
        // The notes are told even if the table is refused, as they may hold the reason.
        train.notes.iter().for_each(self.on_note);
        kept?;
        let groups = roles.group.take().map(|(at, is_input)| {
            if is_input { train.columns[at].to_vec() } else { train.remove(at).1.into_owned() }
        });
        if train.names.len() == roles.first_input {
            return Err(Error::in_table(&train.table, "no column is left to be an input"));
        }

        let classes = number_classes(&mut train, roles.targets)?;
        let options = Options {
            targets: train.names[..roles.targets].into(),
            weight: self.options.weight.as_ref().map(|_| train.names[roles.targets].clone()),
            inputs: if inputs.is_empty() {
                Vec::new()
            } else {
                train.names[roles.first_input..].into()
            },
            categorical: roles.categorical,
            ..self.options.clone()
        };
        let inputs = number_levels(&mut train, roles.first_input)?;
        let options = Options {
            rises: numbers_named(&options.rises, &inputs, &train.table)?,
            falls: numbers_named(&options.falls, &inputs, &train.table)?,
            ..options
        };
        let mut rows = Rows { train, groups, dev: None, inputs, classes, options, records };
        rows.dev = dev.map(|dev| self.read_dev(dev, &mut rows)).transpose()?;
        Ok(rows)
    }

    /// The columns that are asked for by name. Tells the table which of all to read as labels.
    fn roles(&self, table: &mut Opened<'_>) -> Result<(Vec<usize>, Roles), Error> {
        let Options { targets, inputs, categorical, classify, weight, group, .. } = self.options;
        let mut names = split_names(table, targets);
        let (targets, first_input) = (names.len(), names.len() + usize::from(weight.is_some()));
        names.extend(weight.iter().cloned().chain(split_names(table, inputs)));
        let (mut required, coded) =
            (table.find(&names)?, table.find(&split_names(table, categorical))?);
        let weights = &required[targets..first_input];
        weights.iter().try_for_each(|&column| table.require_numbers(column))?;
        if let Some(&stray) = coded.iter().find(|column| {
            weights.contains(column) || !inputs.is_empty() && !required.contains(column)
        }) {
            return Err(rbf_core::Error::value(
                "categorical",
                "among the inputs",
                format_args!("{:?}", table.names()[stray]),
            )
            .into());
        }
        for column in (0..table.names().len()).filter(|column| !weights.contains(column)) {
            let has_classes =
                required[..targets].contains(&column) && (*classify || table.is_flag(column));
            if has_classes || coded.contains(&column) || table.is_text(column) {
                table.read_as_labels(column, &[]);
            } else {
                table.allow_labels(column);
            }
        }
        let group = table.find(group.as_slice())?.pop().map(|column| {
            match required.iter().position(|&other| other == column) {
                Some(at) => (at, true),
                None => {
                    table.read_as_labels(column, &[]);
                    required.push(column);
                    (required.len() - 1, false)
                }
            }
        });
        let categorical = coded.iter().map(|&column| table.names()[column].clone()).collect();
        let first_other = required.len();
        Ok((required, Roles { targets, first_input, first_other, categorical, group }))
    }

    fn read_dev<'a>(
        &self,
        table: &'a Table<'a>,
        rows: &mut Rows<'_>,
    ) -> Result<Measured<'a>, Error> {
        let Rows { train: Measured { names, .. }, options, inputs, classes, records, .. } = rows;
        let (mut opened, tally) = self.open(table, names)?;
        let lacking = options.weight.as_ref().filter(|weight| opened.find(&[weight]).is_err());
        let columns =
            opened.find(&names.iter().filter(|name| Some(*name) != lacking).collect::<Vec<_>>())?;
        let first_input = columns.len() - inputs.len();
        let levels = |at: usize| match at.checked_sub(first_input) {
            Some(input) => inputs[input].levels(),
            None => classes.as_deref().filter(|_| at == 0),
        };
        for (at, &column) in columns.iter().enumerate() {
            match levels(at) {
                Some(levels) => opened.read_as_labels(column, levels),
                None => opened.require_numbers(column)?,
            }
        }
        let mut dev = Measured::read(opened, &columns, false, None, |_| NonZeroUsize::MAX)?;
        records.push(tally.record(table, &dev)?);
        for (at, column) in dev.columns.iter_mut().enumerate() {
            levels(at)
                .into_iter()
                .for_each(|levels| *column = Levels::named(levels.into()).numbers(column).into());
        }
        if let Some(classes) = classes {
            let unknown = dev.columns[0]
                .to_mut()
                .iter_mut()
                .filter(|class| **class == classes.len() as f64)
                .map(|class| *class = f64::NAN)
                .count();
            dev.notes.extend(
                (unknown > 0).then(|| Note::new(&dev.table, Remark::UnknownClasses(unknown))),
            );
        }
        dev.notes
            .extend(lacking.map(|weight| Note::new(&dev.table, Remark::NoWeights(weight.clone()))));
        let kept = dev.keep_complete_rows(|at| {
            at.checked_sub(first_input).is_none_or(|input| !inputs[input].may_be_missing)
        });
        dev.notes.iter().for_each(self.on_note);
        kept?;
        if let Some(weight) = lacking {
            dev.columns.insert(options.targets.len(), vec![1.0; dev.row_count()].into());
            dev.names.insert(options.targets.len(), weight.clone());
        }
        Ok(dev)
    }

    fn open<'a>(
        &self,
        table: &'a Table<'a>,
        expected: &[String],
    ) -> Result<(Opened<'a>, Tally), Error> {
        let (tally, expected): (_, Vec<&str>) =
            (Tally::new(self.cancel.clone()), expected.iter().map(String::as_str).collect());
        Ok((table.open_through(&expected, |file| tally.watch(file))?, tally))
    }
}

/// Leaves out the columns that are no inputs, and the rows that lack a target, a weight or a group.
fn keep_usable(table: &mut Measured<'_>, roles: &Roles) -> Result<(), Error> {
    let is_group = |at: usize| roles.group.is_some_and(|group| group.0 == at);
    for at in (roles.first_input..table.names.len())
        .filter(|&at| !is_group(at) && !roles.categorical.contains(&table.names[at]))
    {
        require_no_stray_word(table, at)?;
    }
    table.leave_out(roles.first_other, |table, at| {
        let spellings = table.spellings[at]
            .as_ref()
            .filter(|_| !roles.categorical.contains(&table.names[at]))?;
        why_no_category(&table.columns[at], spellings)
    });
    table.leave_out_counters(roles.first_other);
    table.keep_complete_rows(|at| at < roles.first_input || is_group(at))?;
    let weightless = table.columns[roles.targets..roles.first_input]
        .iter()
        .flat_map(|weights| weights.iter())
        .filter(|&&weight| weight == 0.0)
        .count();
    table
        .notes
        .extend((weightless > 0).then(|| Note::new(&table.table, Remark::ZeroWeights(weightless))));
    if weightless == table.row_count() {
        return Err(Error::in_table(&table.table, "every row has a weight of zero"));
    }
    let is_empty = |table: &Measured<'_>, at: usize| table.columns[at].iter().all(|x| x.is_nan());
    table.leave_out(roles.first_other, |table, at| is_empty(table, at).then_some(LeftOut::Empty));
    match (roles.first_input..roles.first_other).find(|&at| is_empty(table, at)) {
        Some(at) => Err(Error::in_table(
            &table.table,
            format!("the input {:?} is missing in every row", table.names[at]),
        )),
        None => Ok(()),
    }
}

/// Numbers are measurements among one word, such as `Bad`, however often that word comes; and
/// among any words, if most rows hold fractions.
fn require_no_stray_word(table: &Measured<'_>, column: usize) -> Result<(), Error> {
    let Some(spellings) = &table.spellings[column] else { return Ok(()) };
    let number = |label: f64| spellings.of(label).parse::<f64>().ok();
    let (numbers, words): (Vec<_>, Vec<_>) =
        counts(&table.columns[column]).partition(|&(label, _)| number(label).is_some());
    let fractions = numbers.iter().filter(|own| number(own.0).is_some_and(|x| x.fract() != 0.0));
    let are_measurements = words.len() == 1 && numbers.len() > 1 && spellings.are_complete()
        || 2 * fractions.map(|own| own.1).sum::<usize>() > table.row_count()
            && numbers.len() > 4 * words.len();
    let is_word = |label: &f64| words.iter().any(|word| word.0 == *label);
    let mut cells = table.columns[column].iter().zip(&table.lines);
    let Some((&word, &line)) =
        are_measurements.then(|| cells.find(|cell| is_word(cell.0))).flatten()
    else {
        return Ok(());
    };
    Err(Cause::NotANumber { column: table.names[column].clone(), text: spellings.of(word) }
        .at_line(&table.table, line)
        .into())
}

/// Numbers the classes of the target, if it has classes, and returns their names.
fn number_classes(table: &mut Measured<'_>, targets: usize) -> Result<Option<Vec<String>>, Error> {
    let Some((at, spellings)) = table.spellings[..targets]
        .iter()
        .enumerate()
        .find_map(|(at, own)| Some((at, own.as_ref()?)))
    else {
        return Ok(None);
    };
    let sizes: Vec<usize> = counts(&table.columns[at]).map(|(_, count)| count).collect();
    let (count, singles) = (sizes.len(), sizes.iter().filter(|&&size| size == 1).count());
    let problem = match count {
        _ if targets > 1 => "holds classes, and so must be the only target".into(),
        1 => format!(
            "has one class, {:?}, so there is nothing to tell apart",
            spellings.of(table.columns[at][0])
        ),
        _ if count > MAX_CLASSES => format!(
            "has {count} different values, but a model tells at most {MAX_CLASSES} classes apart"
        ),
        _ if 2 * singles > table.row_count() => format!(
            "has {count} different values in {} rows, so they are no classes",
            table.row_count()
        ),
        _ => {
            let classes = Levels::found_in(&table.columns[at], spellings, 0);
            table.columns[at] = classes.numbers(&table.columns[at]).into();
            return Ok(Some(classes.names));
        }
    };
    Err(Error::in_table(&table.table, format!("the target {:?} {problem}", table.names[at])))
}

/// Numbers the levels of each category among the columns from `first` on, and describes those as inputs.
fn number_levels(table: &mut Measured<'_>, first: usize) -> Result<Vec<Input>, Error> {
    let fewest_rows = Features::fewest_rows_of_level(table.row_count());
    let input = |at: usize| {
        let (name, column) = (&table.names[at], &table.columns[at]);
        let levels = table.spellings[at]
            .as_ref()
            .map(|spellings| Levels::found_in(column, spellings, fewest_rows));
        if levels.as_ref().is_some_and(|levels| levels.names.len() > MAX_COLUMNS) {
            return Err(Error::in_table(
                &table.table,
                format!(
                    "the category {name:?} has more than {MAX_COLUMNS} levels, which is the limit"
                ),
            ));
        }
        let numbers = levels.as_ref().map(|levels| levels.numbers(column));
        let kind =
            levels.map_or(InputKind::Number, |levels| InputKind::Category { levels: levels.names });
        let (may_be_missing, unit) =
            (column.iter().any(|x| x.is_nan()), table.unit_of(name).map(Into::into));
        Ok((Input { kind, may_be_missing, unit, ..Input::number(name, None) }, numbers))
    };
    let (inputs, numbers): (Vec<_>, Vec<_>) = (first..table.names.len())
        .into_par_iter()
        .map(input)
        .collect::<Result<Vec<_>, Error>>()?
        .into_iter()
        .unzip();
    for (column, numbers) in table.columns[first..].iter_mut().zip(numbers) {
        numbers.into_iter().for_each(|numbers| *column = numbers.into());
    }
    Ok(inputs)
}

impl Rows<'_> {
    pub fn notes(&self) -> impl Iterator<Item = &Note> {
        self.train.notes.iter().chain(self.dev.iter().flat_map(|dev| &dev.notes))
    }

    pub fn training_set(&self) -> Result<Dataset<'_>, Error> {
        let mut groups = self.groups.iter().map(|groups| Column::new("group", groups));
        groups
            .try_fold(self.dataset(&self.train)?, Dataset::with_groups)
            .map_err(|cause| Error::in_rows(&self.train.table, cause))
    }

    pub fn dev_set(&self) -> Result<Option<Dataset<'_>>, Error> {
        self.dev.as_ref().map(|dev| self.dataset(dev)).transpose()
    }

    fn dataset<'t>(&self, table: &'t Measured<'_>) -> Result<Dataset<'t>, Error> {
        let mut columns = table.named_columns();
        let targets = columns.by_ref().take(self.options.targets.len()).collect();
        let weights = self.options.weight.as_ref().and_then(|_| columns.next());
        Dataset::with_gaps(columns.collect(), targets)
            .and_then(|data| {
                self.classes.iter().map(Vec::len).try_fold(data, Dataset::with_classes)
            })
            .and_then(|data| weights.into_iter().try_fold(data, Dataset::with_weights))
            .map_err(|cause| Error::in_rows(&table.table, cause))
    }
}

/// The model's own name for each input in these lists, once. All must be numbers.
fn numbers_named(lists: &[String], inputs: &[Input], table: &str) -> Result<Vec<String>, Error> {
    let names: Vec<String> = inputs.iter().map(|input| input.name.clone()).collect();
    let find = |name: &String| rbf_io::find_name("input", name, &names);
    let mut found = Vec::new();
    for name in lists
        .iter()
        .flat_map(|list| if find(list).is_ok() { vec![list.clone()] } else { split_list(list) })
    {
        let input = &inputs[find(&name).map_err(|cause| cause.in_file(table))?];
        if input.levels().is_some() {
            return Err(Error::in_table(
                table,
                format!("{:?} is a category, which has no order to rise or fall along", input.name),
            ));
        }
        found.extend((!found.contains(&input.name)).then(|| input.name.clone()));
    }
    Ok(found)
}

/// Splits lists at commas, unless the whole is the name of a column.
fn split_names(table: &Opened<'_>, lists: &[String]) -> Vec<String> {
    let split = |list: &String| {
        if table.find(&[list]).is_ok() { vec![list.clone()] } else { split_list(list) }
    };
    lists.iter().flat_map(split).collect()
}
