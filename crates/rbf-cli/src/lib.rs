//! The `rbf` command as a library, for the project's own tasks. It has no stable interface:
//! programs should use the crate `rbf`.

mod commands;
mod console;
mod exporting;
mod extras;
mod table;
mod training;

use clap::Parser;
use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::process::ExitCode;

/// Fits small Gaussian radial-basis-function models to tables, and exports them as source code.
#[derive(Parser)]
#[command(name = "rbf", version, max_term_width = 100)]
#[command(after_help = "Examples:
  rbf fit data.csv --target y -o model.json --export c
  rbf predict model.json new.csv -o predicted.csv
  rbf show model.json

`rbf COMMAND --help` has the options and examples of each command.")]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,

    /// Threads to use [default: one per core]. Results do not depend on it
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,
}

/// Runs one command line, whose first word is the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let Cli { command, threads } = Cli::parse_from(arguments);
    let threads = threads.map_or(0, |threads| threads.get().min(1024));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let is_training = matches!(command, commands::Command::Fit(_) | commands::Command::Grow(_));
    let run = || {
        // The libraries pass over a name that they do not know, as they cannot report it.
        if let Ok(name) = std::env::var("RBF_INSTRUCTIONS") {
            name.parse::<rbf::InstructionSet>()?;
        }
        pool?.install(|| command.run())
    };
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if console::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            console::log(format_args!("error: {error:#}{}", console::advice(&error, is_training)));
            ExitCode::FAILURE
        }
    }
}
