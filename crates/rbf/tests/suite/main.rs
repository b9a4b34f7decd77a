//! The whole job, through the one library.

mod config;
mod constraints;
mod deployment;
mod format;
mod intervals;
mod long_tables;
mod mixed;
mod model;
mod training;

use rbf::Table;

/// Two inputs and a target.
fn rows(seed: u64, count: usize) -> Vec<Vec<f64>> {
    rbf_fixtures::Random::new(seed).table(count, 2, 0.01, |x| (3.0 * x[0]).sin() * x[1])
}

/// The columns are `x1`, `x2` and so on, and the last is `y`.
fn table(columns: &[Vec<f64>]) -> Table<'_> {
    const NAMES: [&str; 8] = ["x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8"];
    Table::columns(NAMES[..columns.len() - 1].iter().copied().chain(["y"]).zip(columns))
}
