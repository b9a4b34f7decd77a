//! A model's error on a table that holds the true outputs.

use crate::matching::Matched;
use crate::predict::outputs_of;
use crate::table::Chunk;
use crate::text::aligned;
use crate::{Error, Model, Note, Remark, Table, rounded};
use rbf_data::{ClassScore, Score};
use serde::Serialize;
use serde_json::{Value, json};
use std::fmt;

/// The errors of a model on a table. It prints as a small table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores {
    /// The rows that were scored.
    pub rows: usize,
    /// One for each output, unless the model is a classifier.
    pub outputs: Vec<OutputScore>,
    /// Those of a classifier.
    pub classes: Option<ClassScores>,
    /// What there is to know of the table, such as the rows that were left out.
    pub notes: Vec<Note>,
}

/// The errors of a classifier.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ClassScores {
    /// The target's name.
    pub name: String,
    /// The mean of minus the natural logarithm of the true class's probability, which counts as at least 1e-15.
    pub log_loss: f64,
    /// The share of the rows whose class is the likeliest.
    pub accuracy: f64,
    /// The name of each class.
    pub classes: Vec<String>,
    /// For each true class, the number of rows that each class was the likeliest for.
    pub confusion: Vec<Vec<usize>>,
}

/// The errors of one output.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OutputScore {
    /// Its name.
    pub name: String,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The share of the target's variance that is explained, if it has any.
    pub r2: Option<f64>,
    /// The greatest absolute error.
    pub max_error: f64,
    /// The mean of predicted minus actual.
    pub bias: f64,
}

impl Model {
    /// Scores each row of `table` that has every target, and every input that the model needs.
    pub fn score(&self, table: &Table<'_>) -> Result<Scores, Error> {
        let (network, evaluator) = (&self.network, self.network.evaluator::<f64>()?);
        let (inputs, width) = (network.inputs.len(), network.outputs.len());
        let mut of_classes = network.classes.as_ref().map(ClassScore::new);
        let mut scores = vec![Score::default(); if of_classes.is_some() { 0 } else { width }];
        let matched = Matched::open(table, network, true, None)?;
        let (rows, notes) = self.with_complete_rows(matched, |chunks, complete| {
            for ((chunk, outputs), complete) in
                chunks.iter().zip(outputs_of(&evaluator, chunks, inputs)?).zip(complete)
            {
                for (row, predicted) in
                    complete.iter().map(|&row| (row, &outputs[row * width..][..width]))
                {
                    of_classes.iter_mut().for_each(|score| {
                        score.add(predicted, chunk.columns[inputs][row] as usize, 1.0)
                    });
                    for ((score, &predicted), actual) in
                        scores.iter_mut().zip(predicted).zip(&chunk.columns[inputs..])
                    {
                        score.add(predicted, actual[row], 1.0);
                    }
                }
            }
            Ok(())
        })?;
        let output = |(output, score): (&rbf_core::Output, Score)| OutputScore {
            name: output.name.clone(),
            rmse: score.rmse(),
            mae: score.mae(),
            r2: score.r2(),
            max_error: score.max_error(),
            bias: score.bias(),
        };
        let classes =
            network.classes.as_ref().zip(of_classes).map(|(classes, score)| ClassScores {
                name: classes.target.clone(),
                log_loss: score.log_loss(),
                accuracy: score.accuracy(),
                classes: classes.names.clone(),
                confusion: score
                    .confusion()
                    .iter()
                    .map(|row| row.iter().map(|&count| count as usize).collect())
                    .collect(),
            });
        Ok(Scores {
            rows,
            outputs: network.outputs.iter().zip(scores).map(output).collect(),
            classes,
            notes,
        })
    }

    /// Passes chunks of the inputs and the targets to `work`, with the rows of each that can be
    /// scored. Returns the number of those, and what there is to know of the table.
    pub(crate) fn with_complete_rows(
        &self,
        mut matched: Matched<'_>,
        mut work: impl FnMut(&[Chunk<'_>], &[Vec<usize>]) -> Result<(), Error> + Send,
    ) -> Result<(usize, Vec<Note>), Error> {
        let (network, inputs) = (&self.network, self.network.inputs.len());
        let mut gaps = vec![0; inputs + network.targets().len()];
        let needed: Vec<usize> =
            (0..gaps.len()).filter(|&j| j >= inputs || network.needs(j)).collect();
        let no_class = network.classes.as_ref().map(|classes| classes.names.len() as f64);
        let [mut rows, mut incomplete, mut unknown] = [0; 3];
        matched.for_each_block(|chunks| {
            let complete = |chunk: &Chunk<'_>| {
                let is_complete = |&row: &usize| {
                    let lacks = needed
                        .iter()
                        .filter(|&&column| chunk.columns[column][row].is_nan())
                        .map(|&column| gaps[column] += 1)
                        .count()
                        > 0;
                    let is_unknown = !lacks && Some(chunk.columns[inputs][row]) == no_class;
                    *if lacks {
                        &mut incomplete
                    } else if is_unknown {
                        &mut unknown
                    } else {
                        &mut rows
                    } += 1;
                    !lacks && !is_unknown
                };
                (0..chunk.columns[inputs].len()).filter(is_complete).collect()
            };
            work(chunks, &chunks.iter().map(complete).collect::<Vec<_>>())
        })?;
        let (name, mut notes) = (matched.table.name(), matched.notes());
        if rows == 0 {
            let reason = if unknown > 0 {
                "no row has one of the model's classes"
            } else {
                "there is no complete row to score"
            };
            return Err(Error::in_table(name, reason));
        }
        let names: Vec<String> = matched.column_names().collect();
        let left_out =
            Remark::rows_left_out(incomplete, rows + incomplete + unknown, names.iter().zip(gaps));
        notes.extend(
            [(incomplete, left_out), (unknown, Remark::UnknownClasses(unknown))]
                .into_iter()
                .filter(|remark| remark.0 > 0)
                .map(|remark| Note::new(name, remark.1)),
        );
        Ok((rows, notes))
    }
}

impl Scores {
    /// The number of rows, and the errors of each output or of the classes.
    pub fn to_json(&self) -> Value {
        json!({"rows": self.rows, "outputs": self.classes.as_ref().map_or(json!(self.outputs), |classes| json!([classes]))})
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(ClassScores { name, log_loss, accuracy, .. }) = &self.classes {
            let row =
                vec![name.clone(), rounded(*log_loss, 4), format!("{:.2}%", 100.0 * accuracy)];
            return write!(
                f,
                "{} rows\n{}",
                self.rows,
                aligned(&[["output", "log loss", "accuracy"].map(String::from).into(), row])
            );
        }
        let mut table =
            vec![["output", "RMSE", "MAE", "R2", "greatest", "bias"].map(String::from).to_vec()];
        table.extend(self.outputs.iter().map(
            |OutputScore { name, rmse, mae, r2, max_error, bias }| {
                vec![
                    name.clone(),
                    rounded(*rmse, 4),
                    rounded(*mae, 4),
                    r2.map_or("-".into(), |r2| format!("{r2:.5}")),
                    rounded(*max_error, 4),
                    rounded(*bias, 3),
                ]
            },
        ));
        write!(f, "{} rows\n{}", self.rows, aligned(&table))
    }
}
