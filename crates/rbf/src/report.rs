use crate::Note;
use rbf_net::GrowReport;
use rbf_train::{HeldOut, SearchReport, StudyReport};

/// What a training read, tried and chose, and how well that does. It prints as a summary.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// What there is to know of the tables.
    pub notes: Vec<Note>,
    /// The rows of the training table that have a target.
    pub rows: usize,
    /// If those are only a sample of the table.
    pub long_table: Option<crate::LongTable>,
    /// The categories that the model reads.
    pub categories: Vec<Category>,
    /// Each input that is missing in some rows, and their number.
    pub gaps: Vec<(String, usize)>,
    /// Each class and its number of rows, if the target has classes.
    pub classes: Vec<(String, usize)>,
    /// The lines of the rows that were left out as glitches. In memory, rows are counted from 1.
    pub suspect_lines: Vec<usize>,
    /// What else was found in the rows, and the plan by which they were held out.
    pub study: StudyReport,
    /// How `errors` were measured, with their spreads and a baseline. If `None`, they are errors on the fitted rows.
    pub held_out: Option<HeldOut>,
    /// How many numbers the model holds.
    pub parameters: usize,
    /// One for each target.
    pub errors: Vec<OutputError>,
    /// Each constraint that the model is proven to keep, in words. [`Network`](crate::Network) has them as values.
    pub guarantees: Vec<String>,
    /// Under `max_flash`: what its C takes in the layout `tables`.
    pub footprint: Option<crate::Footprint>,
    /// If it was fitted for f32: the largest error of that against f64 in a sample, for each output.
    pub f32_errors: Option<Vec<f64>>,
    /// If it was fitted for integers: their word length, and each output's largest error against f64 in a sample.
    pub fixed_errors: Option<(crate::fixed::WordBits, Vec<f64>)>,
    /// The RMSE that was asked for.
    pub goal_rmse: Option<f64>,
    /// Each input, and its share of the effect on the outputs unless the model does not read it.
    pub importance: Vec<(String, Option<f64>)>,
    /// The inputs that are the one-hot flags of one category.
    pub one_hot_sets: Vec<std::ops::Range<usize>>,
    /// How the model was found.
    pub method: Method,
}

/// An input that has levels.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Category {
    /// Its name.
    pub name: String,
    /// The number of its levels.
    pub levels: usize,
    /// How many of those are rare, and share one place.
    pub pooled: usize,
}

/// The error of one output.
#[derive(Clone, Debug, PartialEq)]
pub struct OutputError {
    /// The target's name.
    pub name: String,
    /// In the target's units, and under the loss that it was trained on. For classes, the log loss.
    pub rmse: f64,
}

/// How a model was found.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// By [`fit`](crate::fit).
    Search(Box<SearchReport>),
    /// By [`grow`](crate::grow).
    Growth(GrowReport),
}
