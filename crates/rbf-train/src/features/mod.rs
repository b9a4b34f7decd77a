//! Encodes categories and missing values ("gaps") as the plain numbers that learners take, and makes
//! the learners' model take the table's own inputs.

mod places;

use crate::coverage::with_alarms;
use crate::study::row_hashes;
use crate::tuning::levels::FEW_COMBINATIONS;
use crate::tuning::repeats::VISITS;
use crate::{Column, Dataset, Error};
use rayon::prelude::*;
use rbf_core::{Constraint, Input, Network, NetworkSpec, Node, Operation, Rows, Scratch};
use std::borrow::Cow;
use std::collections::HashSet;

/// The values of each feature, for all rows of the columns that a data set was made from.
pub type FeatureColumns<'a> = Vec<Cow<'a, [f64]>>;

/// The most values that a median for filling gaps is taken from.
const SAMPLE: usize = 10_000;

/// The numbers that stand for a table's inputs. A plain input stands for itself. One with gaps becomes
/// its value, or its median where missing, and a flag. A category becomes its level's "place": a
/// one-hot or target encoding.
#[derive(Clone, Debug)]
pub struct Features {
    inputs: Vec<Input>,
    /// For each input, the node that encodes it unless it is plain.
    encoders: Vec<Option<Node>>,
    features: Vec<Feature>,
    has_replicates: bool,
}

#[derive(Clone, Debug)]
struct Feature {
    name: String,
    input: usize,
    /// Which output of the input's encoder it is.
    output: usize,
}

impl Features {
    /// The rows that a level needs, in a table of `rows` rows, not to be pooled with the other rare
    /// ones. Rare levels should come last among an input's levels.
    pub fn fewest_rows_of_level(rows: usize) -> usize {
        places::fewest_rows(rows)
    }

    /// Learns the features of `data`, whose `inputs` say which are categories and may be missing. It
    /// also returns their columns to train on, which are cross-fitted where a row's own target would
    /// leak into its encoding.
    ///
    /// With `max_parameters`, the encoders take no more than half of those parameters.
    pub fn learn<'a>(
        data: &Dataset<'a>,
        inputs: Vec<Input>,
        max_parameters: Option<usize>,
    ) -> Result<(Self, FeatureColumns<'a>), Error> {
        rbf_core::Error::require_size("inputs", data.input_count(), inputs.len())?;
        if data.len() < 2 {
            return Err(rbf_data::Error::TooFewRows(data.len()).into());
        }
        let data = &data.clone().with_replicates(has_replicates(data, &inputs));
        let simple = |(j, input): (usize, &Input)| {
            let operation = match input.levels() {
                Some(_) => Operation::Lookup(places::one_hot(data, j, input)?),
                // In a column of `yes` and blanks, a blank is the other answer.
                None if input.may_be_missing
                    && let Some(value) = only_value(data, j) =>
                {
                    Operation::Fill(f64::from(value == 0.0))
                }
                None if input.may_be_missing => {
                    let present = data
                        .mixed()
                        .input(j)
                        .iter()
                        .copied()
                        .filter(|x| !x.is_nan())
                        .take(SAMPLE)
                        .collect::<Vec<_>>();
                    Operation::Fill(rbf_place::median(&present).unwrap_or(0.0))
                }
                None => return None,
            };
            Some(Node::new(&input.name, vec![j], operation))
        };
        let mut encoders: Vec<_> = inputs.par_iter().enumerate().map(simple).collect();
        let unplaced: Vec<usize> = (0..inputs.len())
            .filter(|&j| inputs[j].levels().is_some() && encoders[j].is_none())
            .collect();
        let mut cross_fitted = Vec::new();
        if !unplaced.is_empty() {
            let numbers = Self::of(inputs.clone(), encoders.clone(), &unplaced);
            let columns = numbers.columns(data)?;
            let numbers =
                (!columns.is_empty()).then(|| numbers.dataset(data, &columns)).transpose()?;
            for (&j, (lookup, columns)) in
                unplaced.iter().zip(places::learn(data, &inputs, &unplaced, numbers.as_ref())?)
            {
                encoders[j] = Some(Node::new(&inputs[j].name, vec![j], Operation::Lookup(lookup)));
                cross_fitted.extend(
                    columns.into_iter().enumerate().map(|(output, column)| ((j, output), column)),
                );
            }
        }

        // If the encoders exceed their budget, the inputs with the largest are dropped, but one always stays.
        let size =
            |j: &usize| encoders[*j].as_ref().map_or(0, |node| node.operation.parameter_count());
        let mut dropped: Vec<usize> = (0..inputs.len()).collect();
        dropped.sort_by_key(size);
        let sums = dropped.iter().scan(0, |sum, j| {
            *sum += size(j);
            Some(*sum)
        });
        let affordable =
            sums.take_while(|&sum| max_parameters.is_none_or(|most| 2 * sum <= most)).count();
        let dropped = dropped.split_off(affordable.max(1));
        dropped.iter().for_each(|&j| encoders[j] = None);

        let mut learned =
            Self { has_replicates: data.has_replicates(), ..Self::of(inputs, encoders, &dropped) };
        learned.features.retain(|&Feature { input, output, .. }| {
            output == 0
                || learned.inputs[input].levels().is_some()
                || only_value(data, input).is_none()
        });
        let mut columns = learned.columns(data)?;
        for (place, values) in cross_fitted {
            let at = learned
                .features
                .iter()
                .position(|feature| (feature.input, feature.output) == place);
            at.into_iter().for_each(|at| {
                (0..data.len())
                    .for_each(|row| columns[at].to_mut()[data.source_row(row)] = values[row])
            });
        }
        Ok((learned, columns))
    }

    fn of(inputs: Vec<Input>, encoders: Vec<Option<Node>>, without: &[usize]) -> Self {
        let (mut features, mut taken) =
            (Vec::new(), inputs.iter().map(|input| input.name.clone()).collect::<HashSet<_>>());
        for input in (0..inputs.len()).filter(|input| !without.contains(input)) {
            let mut names = encoders[input]
                .as_ref()
                .map_or(vec![inputs[input].name.clone()], Node::output_names);
            // A category's last output flags an unseen level. No training row has one, so it is no feature.
            names.truncate(names.len() - usize::from(inputs[input].levels().is_some()));
            for (output, mut name) in names.into_iter().enumerate() {
                while name != inputs[input].name && !taken.insert(name.clone()) {
                    name.push('_');
                }
                features.push(Feature { name, input, output });
            }
        }
        Self { inputs, encoders, features, has_replicates: false }
    }

    /// The most parameters that the encoders add to a model.
    pub fn parameter_count(&self) -> usize {
        self.encoders.iter().flatten().map(|node| node.operation.parameter_count()).sum()
    }

    /// The numeric input whose value a feature holds. `None` for a category's feature or a gap's flag.
    pub fn number_behind(&self, feature: usize) -> Option<usize> {
        let &Feature { input, output, .. } = self.features.get(feature)?;
        (output == 0 && self.inputs[input].levels().is_none()).then_some(input)
    }

    /// The feature that holds an input's value. `None` for a category, or an input dropped to save
    /// parameters.
    pub fn number_of(&self, input: usize) -> Option<usize> {
        (0..self.features.len()).find(|&feature| self.number_behind(feature) == Some(input))
    }

    /// The features of other rows, as the model will compute them.
    pub fn columns<'a>(&self, data: &Dataset<'a>) -> Result<FeatureColumns<'a>, Error> {
        rbf_core::Error::require_size("inputs", self.inputs.len(), data.input_count())?;
        let whole = data.whole();
        let of_input = |features: &[Feature]| {
            let values = whole.input(features[0].input);
            let Some(Node { operation, .. }) = &self.encoders[features[0].input] else {
                return Ok(vec![values]);
            };
            let width = operation.output_count();
            let mut outputs = vec![0.0; values.len() * width];
            operation.kernel()?.predict(
                Rows::by_column(&[&values])?,
                &mut outputs,
                &mut Scratch::new(),
            )?;
            Ok(features
                .iter()
                .map(|feature| {
                    outputs.iter().skip(feature.output).step_by(width).copied().collect()
                })
                .collect())
        };
        let columns = self
            .features
            .par_chunk_by(|a, b| a.input == b.input)
            .map(of_input)
            .collect::<Result<Vec<_>, Error>>()?;
        Ok(columns.into_iter().flatten().collect())
    }

    /// The rows of `data` with these columns as their inputs.
    pub fn dataset<'a>(
        &'a self,
        data: &Dataset<'a>,
        columns: &'a FeatureColumns<'_>,
    ) -> Result<Dataset<'a>, Error> {
        let columns = self
            .features
            .iter()
            .zip(columns)
            .map(|(feature, values)| Column::new(&feature.name, values));
        Ok(data.with_other_inputs(columns.collect())?.with_replicates(self.has_replicates))
    }

    /// Makes a model of the features take the table's own inputs.
    pub fn restore(&self, trained: Network) -> Result<Network, Error> {
        rbf_core::Error::require_size("inputs", self.features.len(), trained.inputs.len())?;
        let (mut spec, mut inputs) = (trained.into_spec(), self.inputs.clone());
        let read_by = |nodes: &mut dyn Iterator<Item = &Node>| -> HashSet<usize> {
            let features =
                nodes.flat_map(|node| &node.sources).filter_map(|&at| self.features.get(at));
            features.map(|feature| feature.input).collect()
        };
        let (read, watched) =
            (read_by(&mut spec.nodes.iter()), read_by(&mut spec.auxiliary.iter()));
        let encoders = |is_wanted: &dyn Fn(&usize) -> bool| -> Vec<Node> {
            self.encoders
                .iter()
                .flatten()
                .filter(|node| is_wanted(&node.sources[0]))
                .cloned()
                .collect()
        };
        let mut nodes = encoders(&|input| read.contains(input));
        let mut auxiliary = encoders(&|input| watched.contains(input) && !read.contains(input));

        // Each set of encoders comes right before the nodes that need it.
        let own = Node::signal_count(&spec.nodes);
        let first_own = inputs.len() + Node::signal_count(&nodes);
        let (mut firsts, mut unseen) = ((0..inputs.len()).collect::<Vec<_>>(), Vec::new());
        for (encoders, mut next) in [(&nodes, inputs.len()), (&auxiliary, first_own + own)] {
            for Node { sources, operation, .. } in encoders {
                (firsts[sources[0]], next) = (next, next + operation.output_count());
                unseen.extend(
                    (matches!(operation, Operation::Lookup(_)) && next <= first_own)
                        .then_some(next - 1),
                );
            }
        }
        let all = spec.nodes.iter_mut().chain(&mut spec.auxiliary).chain(&mut spec.coverage);
        let shown = spec.outputs.iter_mut().map(|output| &mut output.signal);
        let noises = spec.intervals.iter_mut().map(|interval| &mut interval.noise);
        for signal in all.flat_map(|node| &mut node.sources).chain(shown).chain(noises) {
            *signal = match signal.checked_sub(self.features.len()) {
                None => firsts[self.features[*signal].input] + self.features[*signal].output,
                Some(at) if at < own => first_own + at,
                Some(at) => first_own + at + Node::signal_count(&auxiliary),
            };
        }
        for guarantee in &mut spec.guarantees {
            if let Constraint::Rises(at) | Constraint::Falls(at) = &mut guarantee.constraint {
                *at = self.features[*at].input;
            }
        }
        for (at, feature) in spec.inputs.iter().enumerate() {
            self.number_behind(at)
                .into_iter()
                .for_each(|input| inputs[input].range = feature.range);
        }
        nodes.append(&mut spec.nodes);
        auxiliary.append(&mut spec.auxiliary);
        let coverage =
            spec.coverage.take().map(|node| with_alarms(node, &unseen, 0.5)).transpose()?;
        Ok(NetworkSpec { inputs, nodes, auxiliary, coverage, ..spec }.check()?)
    }
}

/// Whether all inputs are categories or flags, and the rows show nearly all their combinations that occur.
fn has_replicates(data: &Dataset<'_>, inputs: &[Input]) -> bool {
    let values = |(j, input): (usize, &Input)| {
        let most = if input.levels().is_some() {
            usize::MAX
        } else {
            2 + usize::from(input.may_be_missing)
        };
        let mut seen = HashSet::new();
        data.input(j)
            .iter()
            .all(|x| !seen.insert(x.to_bits()) || seen.len() <= most)
            .then_some(seen.len() as f64)
    };
    let Some(possible) = inputs.iter().enumerate().map(values).product::<Option<f64>>() else {
        return false;
    };
    let found = row_hashes(data).into_iter().collect::<HashSet<_>>().len();
    2.0 * found as f64 >= possible || found <= FEW_COMBINATIONS && data.len() >= VISITS * found
}

/// The value of an input, if it is the same wherever it is not missing.
fn only_value(data: &Dataset<'_>, input: usize) -> Option<f64> {
    let values = data.input(input);
    let mut present = values.iter().copied().filter(|x| !x.is_nan());
    present.next().filter(|&first| present.all(|x| x == first))
}
