//! The project's own tasks.

mod bench;
mod demo;
mod shell;

use anyhow::Result;
use clap::Parser;
use shell::{cargo, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every test, with nextest where it is installed, and then the doc tests
    Test,
    /// Fit a model to a simulated table, and print its held-out error
    Demo,
    /// Time and score the product beside its peers
    Bench(bench::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test => test(),
        Task::Demo => demo::run(),
        Task::Bench(args) => args.run(),
    }
}

fn test() -> Result<()> {
    if cargo(["nextest", "--version"]).output()?.status.success() {
        run(&mut cargo(["nextest", "run", "--workspace"]))?;
        run(&mut cargo(["test", "--workspace", "--doc"]))
    } else {
        run(&mut cargo(["test", "--workspace"]))
    }
}
