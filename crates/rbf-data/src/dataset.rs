use crate::Error;
use rayon::prelude::*;
use rbf_core::{Classes, Input, Network, NetworkSpec, Node, Output, Rows};
use rbf_place::{ColumnStatistics, mixed_order, sample_rows};
use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

/// A named column of measurements.
#[derive(Clone, Copy, Debug)]
pub struct Column<'a> {
    /// The name that the model will know it by.
    pub name: &'a str,
    /// One value per row.
    pub values: &'a [f64],
}

impl<'a> Column<'a> {
    /// A column from its name and values.
    pub fn new(name: &'a str, values: &'a [f64]) -> Self {
        Self { name, values }
    }

    fn check(
        &self,
        rows: usize,
        rule: &'static str,
        holds: impl Fn(f64) -> bool,
    ) -> Result<(), Error> {
        rbf_core::Error::require_size("rows in every column", rows, self.values.len())?;
        self.values.iter().position(|&x| !holds(x)).map_or(Ok(()), |row| {
            Err(Error::Cell { column: self.name.into(), row, value: self.values[row], rule })
        })
    }
}

/// Rows to learn from, in the data's own units. It borrows the columns; subsets copy none of them.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    inputs: Vec<Column<'a>>,
    targets: Vec<Column<'a>>,
    weights: Option<&'a [f64]>,
    groups: Option<&'a [f64]>,
    classes: Option<usize>,
    may_have_gaps: bool,
    has_replicates: bool,
    /// The rows of the columns that belong to it, if not all.
    rows: Option<Arc<Vec<usize>>>,
}

impl<'a> Dataset<'a> {
    /// Takes equally long columns of finite values: at least one input and one target.
    pub fn new(inputs: Vec<Column<'a>>, targets: Vec<Column<'a>>) -> Result<Self, Error> {
        Self::checked(inputs, targets, false)
    }

    /// Like `new`, but an input may be NaN, for missing. Such rows can be scored, but must be encoded
    /// before they are fitted.
    pub fn with_gaps(inputs: Vec<Column<'a>>, targets: Vec<Column<'a>>) -> Result<Self, Error> {
        Self::checked(inputs, targets, true)
    }

    fn checked(
        inputs: Vec<Column<'a>>,
        targets: Vec<Column<'a>>,
        may_have_gaps: bool,
    ) -> Result<Self, Error> {
        rbf_core::Error::require_count("inputs", 1, rbf_core::MAX_COLUMNS, inputs.len())?;
        rbf_core::Error::require_count("targets", 1, rbf_core::MAX_COLUMNS, targets.len())?;
        let rows = inputs[0].values.len();
        let columns = inputs
            .par_iter()
            .map(|c| (c, may_have_gaps))
            .chain(targets.par_iter().map(|c| (c, false)));
        columns
            .map(|(c, may_be_nan)| {
                c.check(rows, "finite", |x| x.is_finite() || may_be_nan && x.is_nan())
            })
            .find_first(Result::is_err)
            .transpose()?;
        Ok(Self {
            inputs,
            targets,
            weights: None,
            groups: None,
            classes: None,
            may_have_gaps,
            has_replicates: false,
            rows: None,
        })
    }

    /// Says that the one target holds the number of each row's class, from 0 to below `count`.
    pub fn with_classes(self, count: usize) -> Result<Self, Error> {
        rbf_core::Error::require_size("target with classes", 1, self.targets.len())?;
        rbf_core::Error::require_count("classes", 2, rbf_core::MAX_CLASSES, count)?;
        let is_class = |y: f64| y.fract() == 0.0 && (0.0..count as f64).contains(&y);
        self.targets[0].check(self.inputs[0].values.len(), "the number of a class", is_class)?;
        Ok(Self { classes: Some(count), ..self })
    }

    /// The same rows with other inputs, which are as long as the columns that it was made from.
    pub fn with_other_inputs(&self, inputs: Vec<Column<'a>>) -> Result<Self, Error> {
        let Self { inputs, .. } = Self::new(inputs, self.targets.clone())?;
        Ok(Self { inputs, may_have_gaps: false, ..self.clone() })
    }

    /// The same rows with other targets, which are as long as the columns that it was made from. They
    /// are numbers, not classes.
    pub fn with_other_targets(&self, targets: Vec<Column<'a>>) -> Result<Self, Error> {
        let Self { targets, .. } = Self::with_gaps(self.inputs[..1].into(), targets)?;
        Ok(Self { targets, classes: None, ..self.clone() })
    }

    /// Says whether new rows will repeat the inputs of these rows exactly, as where all inputs are
    /// categories. Rows with equal inputs then count as separate observations, and validation need not
    /// keep them together.
    pub fn with_replicates(self, has_replicates: bool) -> Self {
        Self { has_replicates, ..self }
    }

    /// See [`Self::with_replicates`].
    pub fn has_replicates(&self) -> bool {
        self.has_replicates
    }

    /// All rows of the columns that it was made from.
    pub fn whole(&self) -> Self {
        Self { rows: None, ..self.clone() }
    }

    /// The number of classes, if the target holds classes.
    pub fn class_count(&self) -> Option<usize> {
        self.classes
    }

    /// For each class, a column that is 1 in its rows and 0 in the others. Two classes need only the second's.
    pub fn class_indicators(&self) -> Vec<Vec<f64>> {
        let (count, target) = (self.classes.unwrap_or(0), self.target(0));
        (usize::from(count == 2)..count)
            .map(|class| target.iter().map(|&y| f64::from(y == class as f64)).collect())
            .collect()
    }

    /// Whether it was made [with gaps](Self::with_gaps).
    pub(crate) fn may_have_gaps(&self) -> bool {
        self.may_have_gaps
    }

    /// Gives each row a weight in the loss. Rows of weight zero are left out altogether.
    pub fn with_weights(mut self, weights: Column<'a>) -> Result<Self, Error> {
        let usable = |weight: f64| (0.0..=1e150).contains(&weight);
        weights.check(self.inputs[0].values.len(), "a weight from 0 to 1e150", usable)?;
        // If one weight dwarfs all others, the weighted variance is next to zero, and nothing can be
        // standardized.
        let most = ColumnStatistics::range_of(weights.values)[1];
        let lesser: f64 = weights.values.iter().filter(|&&weight| weight < most).sum();
        let alone =
            lesser > 0.0 && weights.values.iter().filter(|&&weight| weight == most).count() == 1;
        let rule = "at most 1e12 times all other weights together";
        weights.check(weights.values.len(), rule, |weight| !alone || weight <= 1e12 * lesser)?;
        self.weights = Some(weights.values);
        if !weights.values.contains(&0.0) {
            return Ok(self);
        }
        Ok(self.subset((0..self.len()).filter(|&row| weights.values[self.source_row(row)] > 0.0)))
    }

    /// Says which rows belong together, such as those of one batch or one specimen: they have the
    /// same number here. Validation keeps each group on one side.
    pub fn with_groups(self, groups: Column<'a>) -> Result<Self, Error> {
        groups.check(self.inputs[0].values.len(), "finite", f64::is_finite)?;
        Ok(Self { groups: Some(groups.values), ..self })
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows.as_ref().map_or(self.inputs[0].values.len(), |rows| rows.len())
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of inputs.
    pub fn input_count(&self) -> usize {
        self.inputs.len()
    }

    /// The number of targets.
    pub fn target_count(&self) -> usize {
        self.targets.len()
    }

    /// The values of one input.
    pub fn input(&self, index: usize) -> Cow<'a, [f64]> {
        self.own_rows(self.inputs[index].values)
    }

    /// The values of one target.
    pub fn target(&self, index: usize) -> Cow<'a, [f64]> {
        self.own_rows(self.targets[index].values)
    }

    /// The row weights, if there are any.
    pub fn weights(&self) -> Option<Cow<'a, [f64]>> {
        self.weights.map(|weights| self.own_rows(weights))
    }

    /// The group of each row, if there are groups.
    pub fn groups(&self) -> Option<Cow<'a, [f64]>> {
        self.groups.map(|groups| self.own_rows(groups))
    }

    /// The name of one input.
    pub fn input_name(&self, index: usize) -> &'a str {
        self.inputs[index].name
    }

    /// Each run of inputs that are the flags of one category: in every row, exactly one of them is 1.
    pub fn one_hot_sets(&self) -> Vec<Range<usize>> {
        let is_flag = |column: &Column<'_>| {
            (0..self.len()).all(|row| [0.0, 1.0].contains(&column.values[self.source_row(row)]))
        };
        let (mut sets, mut first) = (Vec::new(), 0);
        while first < self.inputs.len() {
            let (mut sums, mut end) = (Vec::new(), first + 1);
            for last in (first..self.inputs.len()).take_while(|&last| is_flag(&self.inputs[last])) {
                sums.resize(self.len(), 0.0);
                sums.iter_mut().zip(&*self.input(last)).for_each(|(sum, flag)| *sum += flag);
                if sums.contains(&2.0) || !sums.contains(&0.0) {
                    end = if sums.contains(&2.0) { end } else { last + 1 };
                    break;
                }
            }
            sets.extend((end > first + 1).then_some(first..end));
            first = end;
        }
        sets
    }

    /// Each input's median, or its commonest level if `inputs` says that it is a category.
    pub fn typical_row(&self, inputs: &[Input]) -> Vec<f64> {
        let sample = self.sample(10_000);
        let typical = |(j, input): (usize, &Input)| {
            let mut values = sample.input(j).into_owned();
            values.retain(|x| !x.is_nan());
            values.sort_unstable_by(f64::total_cmp);
            // The lower median is a value that does occur, as a flag's or a count's should be.
            let found = match input.levels() {
                Some(_) => {
                    values.chunk_by(|a, b| a == b).max_by_key(|run| run.len()).map(|run| run[0])
                }
                None => values.get(values.len().saturating_sub(1) / 2).copied(),
            };
            found.unwrap_or(0.0)
        };
        inputs.par_iter().take(self.input_count()).enumerate().map(typical).collect()
    }

    /// Other rows under the same names. `columns` has the inputs, the targets and any weights.
    pub fn with_values(&self, columns: &'a [Vec<f64>]) -> Self {
        let mut values = columns.iter().map(Vec::as_slice);
        let mut renewed = |old: &[Column<'a>]| {
            old.iter().zip(&mut values).map(|(old, values)| Column::new(old.name, values)).collect()
        };
        let (inputs, targets) = (renewed(&self.inputs), renewed(&self.targets));
        Self { inputs, targets, weights: values.next(), groups: None, rows: None, ..*self }
    }

    /// At most `most` rows, drawn uniformly. No seed changes the draw.
    pub fn sample(&self, most: usize) -> Self {
        if most >= self.len() { self.clone() } else { self.subset(sample_rows(self.len(), most)) }
    }

    /// The same rows in an order in which any chunk is a fair sample of all.
    pub fn mixed(&self) -> Self {
        self.subset(mixed_order(self.len()))
    }

    /// Sets `count` random rows aside: returns the rest, then those. No seed changes the draw.
    pub fn set_aside(&self, count: usize) -> (Self, Self) {
        let aside = sample_rows(self.len(), count);
        (self.without(&aside), self.subset(aside))
    }

    /// All of its rows except `rows`, which must be in rising order.
    pub fn without(&self, rows: &[usize]) -> Self {
        if rows.is_empty() {
            return self.clone();
        }
        let mut next = rows.iter().copied().peekable();
        self.subset((0..self.len()).filter(|row| next.next_if_eq(row).is_none()))
    }

    /// The outputs of `network` for these rows, row by row.
    pub fn predict(&self, network: &Network) -> Result<Vec<f64>, Error> {
        predict_columns(
            network,
            &(0..self.input_count()).map(|j| self.input(j)).collect::<Vec<_>>(),
        )
    }

    /// The outputs of `network` for each row, with one input held at `value` in all of them.
    pub fn predict_holding(
        &self,
        network: &Network,
        input: usize,
        value: f64,
    ) -> Result<Vec<f64>, Error> {
        let column =
            |j: usize| if j == input { vec![value; self.len()].into() } else { self.input(j) };
        predict_columns(network, &(0..self.input_count()).map(column).collect::<Vec<_>>())
    }

    /// Wires `nodes` to these inputs, and shows their last signals as these targets, or as the
    /// probabilities of these classes, which are named by their numbers.
    pub fn network(&self, nodes: Vec<Node>) -> NetworkSpec {
        let range =
            |column: &Column<'_>| Some(ColumnStatistics::range_of(&self.own_rows(column.values)));

        let first = (self.inputs.len() + Node::signal_count(&nodes))
            .saturating_sub(self.classes.unwrap_or(self.targets.len()));
        let input = |column: &Column<'_>| Input::number(column.name, range(column));
        let output = |(k, column): (usize, &Column<'_>)| Output {
            name: column.name.into(),
            range: range(column),
            signal: first + k,
        };
        let probability = |class: usize| Output {
            name: format!("p_{class}"),
            range: Some([0.0, 1.0]),
            signal: first + class,
        };
        NetworkSpec {
            inputs: self.inputs.par_iter().map(input).collect(),
            outputs: match self.classes {
                Some(count) => (0..count).map(probability).collect(),
                None => self.targets.iter().enumerate().map(output).collect(),
            },
            classes: self.classes.map(|count| Classes {
                target: self.targets[0].name.into(),
                names: (0..count).map(|class| class.to_string()).collect(),
            }),
            nodes,
            ..NetworkSpec::default()
        }
    }

    /// These of its rows, in this order. Like indexing a slice, a row that does not exist panics.
    pub fn subset(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows = rows.into_iter().map(|row| self.source_row(row)).collect();
        Self { rows: Some(Arc::new(rows)), ..self.clone() }
    }

    /// The same rows with only these of the inputs, which must exist.
    pub fn with_inputs(&self, kept: &[usize]) -> Self {
        Self { inputs: kept.iter().map(|&input| self.inputs[input]).collect(), ..self.clone() }
    }

    /// The same rows with only these of the targets, which must exist.
    pub fn with_targets(&self, kept: &[usize]) -> Self {
        Self { targets: kept.iter().map(|&target| self.targets[target]).collect(), ..self.clone() }
    }

    /// The index of one of its rows in the columns that it was made from.
    pub fn source_row(&self, row: usize) -> usize {
        self.rows.as_ref().map_or(row, |rows| rows[row])
    }

    fn own_rows<'v>(&self, values: &'v [f64]) -> Cow<'v, [f64]> {
        match &self.rows {
            None => Cow::Borrowed(values),
            Some(rows) => rows.iter().map(|&row| values[row]).collect(),
        }
    }
}

fn predict_columns(network: &Network, columns: &[Cow<'_, [f64]>]) -> Result<Vec<f64>, Error> {
    let columns: Vec<&[f64]> = columns.iter().map(AsRef::as_ref).collect();
    Ok(crate::predict(network, Rows::by_column(&columns)?)?)
}
