//! The project's own tasks.

mod bench;
mod demo;
mod golden;
mod shell;
mod sizes;

use anyhow::Result;
use clap::Parser;
use rbf_codegen::Language;
use shell::{cargo, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Run every test, with nextest where it is installed, and then the doc tests
    Test {
        /// Instead, run only the tests that fit models, on each other instruction set of this machine that rounds in its own way
        #[arg(long)]
        each_instruction_set: bool,
    },
    /// Fit a model to a simulated table, and print its held-out error
    Demo,
    /// Write the exports in testdata/golden afresh
    Golden {
        /// Write nothing, and fail on any difference
        #[arg(long)]
        check: bool,
    },
    /// Measure the routines of `--layout tables` on a Cortex-M4 afresh
    Sizes,
    /// Time and score the product beside its peers
    Bench(bench::Args),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { each_instruction_set: false } => test(),
        Task::Test { each_instruction_set: true } => test_each_instruction_set(),
        Task::Demo => demo::run(),
        Task::Golden { check } => golden::run(check),
        Task::Sizes => sizes::run(),
        Task::Bench(args) => args.run(),
    }
}

fn test() -> Result<()> {
    if cargo(["nextest", "--version"]).output()?.status.success() {
        run(&mut cargo(["nextest", "run", "--workspace"]))?;
        run(&mut cargo(["test", "--workspace", "--doc"]))?;
    } else {
        run(&mut cargo(["test", "--workspace"]))?;
    }
    // The test runners hide what a passing test prints.
    for language in Language::all().chain(Language::packages()) {
        if let Some(reason) = rbf_verify::why_skipped(language) {
            println!("SKIPPED: running the {language} exports, because {reason}");
        }
        for linter in language.recipe().linters.iter().filter(|linter| !rbf_verify::can_run(linter))
        {
            println!("SKIPPED: `{linter}`, which is not installed");
        }
    }
    for tool in ["avr-gcc", "simavr"].iter().filter(|tool| !rbf_verify::can_run(tool)) {
        println!("SKIPPED: running the C export on an Arduino Uno, because {tool} was not found");
    }
    for tool in rbf_fixtures::ice40::TOOLS.iter().filter(|tool| !rbf_verify::can_run(tool)) {
        println!("SKIPPED: making a bitstream of the FPGA core, because {tool} was not found");
    }
    println!("SKIPPED: the Python package's tests, which pytest runs: see docs/python.md");
    if rbf_verify::python_with(&["pandas"]).is_none() {
        println!("SKIPPED: calling the Python export on pandas rows, because pandas was not found");
    }
    Ok(())
}

/// Each set rounds in its own way, and a search can take another path for that.
fn test_each_instruction_set() -> Result<()> {
    let mut sets = rbf_core::InstructionSet::available();
    // Plain `cargo xtask test` runs on the widest, and the sets below SSE4.2 give the same bits as that.
    sets.pop();
    let first = sets.iter().position(|set| set.to_string() == "SSE4.2").unwrap_or(0);
    for set in &sets[first..] {
        println!("The tests that fit models, on {set}:");
        // The default members would be built with other features, and so a second time.
        let mut tests = cargo(["test", "--workspace", "--tests", "--quiet", "--"]);
        let exports =
            Language::all().flat_map(|language| ["--skip".into(), format!("{language}::")]);
        run(tests
            .args(exports)
            .args(["--skip", "forms::", "--skip", "integers::"])
            .env("RBF_INSTRUCTIONS", set.to_string()))?;
    }
    Ok(())
}
