/// How rows are held out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Plan {
    /// Row by row, at random.
    Random,
    /// A whole group at a time. It holds the number of groups.
    Groups(usize),
    /// In whole stretches of time, as the table is a log.
    Stretches,
}

/// What was found in a table before anything was fitted.
#[derive(Clone, Debug, PartialEq)]
pub struct StudyReport {
    /// How rows are held out.
    pub plan: Plan,
    /// The rows that were left out as glitches, counted from 0 in the data set.
    pub suspects: Vec<usize>,
    /// If rows have equal or nearly equal inputs: the number of rows, and of distinct observations
    /// among them.
    pub repeated: Option<(usize, usize)>,
    /// Each input with 3 to 8 levels, and their number. No held-out row lies between them.
    pub few_levels: Vec<(usize, usize)>,
}

/// The error to expect on new rows.
#[derive(Clone, Debug, PartialEq)]
pub struct HeldOut {
    /// How many observations it was measured on.
    pub rows: usize,
    /// The folds of cross-validation, or 1 for a single split.
    pub folds: usize,
    /// The RMSE for each target. For classes, this and the next two are of the log loss.
    pub rmse: Vec<f64>,
    /// The standard error of each `rmse`.
    pub spread: Vec<f64>,
    /// The RMSE of ridge regression on the same rows, or the log loss of logistic regression.
    pub linear_rmse: Vec<f64>,
    /// For classes, the share of the rows whose class was the likeliest.
    pub accuracy: Option<f64>,
    /// Whether the model was afterwards refitted on these rows too.
    pub refitted: bool,
}
