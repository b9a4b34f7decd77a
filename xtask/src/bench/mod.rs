//! Benchmarks. Each runs its peer in the same sitting, and prints a Markdown table of ratios.

mod accuracy;
mod assurance;
mod board;
mod commands;
mod cortex;
mod deployment;
mod exports;
mod fixed;
mod heuristics;
mod kernels;
mod large;
mod network;
mod package;
mod peers;
mod product;
mod summary;
mod sweep;
mod timing;

use anyhow::{Context, Result};
use clap::ValueEnum;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The benchmarks to run [default: all]
    suites: Vec<Suite>,
    /// The folder of data sets: NAME_train.csv and NAME_test.csv, with the target last
    #[arg(long)]
    data: Option<PathBuf>,
    /// A Python with the packages of xtask/peers/requirements.txt [default: one is set up under
    /// target]
    #[arg(long)]
    python: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Predict, gradient and Lloyd on one core, beside JAX, C, scikit-learn and faiss
    Kernels,
    /// Exported C beside a loop under gcc -O2, Java as the model grows, and exporting itself
    Exports,
    /// Exported C in the layout `tables`, beside unrolled C
    Layouts,
    /// Exported C on an emulated Cortex-M4 in f32, and on a Cortex-M0 in integers: agreement, flash and instructions
    Cortex,
    /// Fits within 16,000 bytes of flash and for f32, and the proven rounding error beside a sweep
    Deployment,
    /// Fits for integers: their error, and their instructions on a Cortex-M0
    Fixed,
    /// The core of 64 centres and 4 inputs on an iCE40 UP5K
    Fpga,
    /// One layer of 120 pairs on california16, beside XGBoost and TorchSONN's recorded errors
    Layer,
    /// The whole network on california16, over four seeds
    Network,
    /// Growth with no options on every data set, and with ten times the rows or the candidates
    Growth,
    /// The default fit on every data set, beside kriging, CatBoost and XGBoost
    Accuracy,
    /// The default fit on tables with categories, gaps or classes, beside XGBoost
    Mixed,
    /// The default fit with each heuristic switched off in turn
    Heuristics,
    /// The default fit on shuffled rows and columns, and with more effort
    Shuffles,
    /// Ten million rows, 1 GB of CSV: fitting beside XGBoost, reading and predicting beside pandas
    Large,
    /// Thirty million rows from a file, in bounded memory
    Long,
    /// The Python package's fit beside the crate's, and its predict beside XGBoost's and scikit-learn's
    Python,
    /// A fit on two Dask workers, of 5 to 45 million rows
    Dask,
    /// The evaluator on other sizes, layouts and options, beside vectorized C
    Sweep,
    /// Each command on small and large tables, on one thread and two
    Commands,
    /// The share of the rows that 90% intervals hold, and their width beside conformal XGBoost's
    Intervals,
    /// Fits that must rise, beside the free fit and XGBoost with monotone constraints
    Constraints,
    /// How close proven bounds come in the default budget
    Bounds,
}

impl Args {
    fn data(&self) -> Result<&Path> {
        self.data.as_deref().context("this benchmark needs --data")
    }

    pub fn run(self) -> Result<()> {
        let peers = || peers::Peers::new(self.python.clone());
        for suite in if self.suites.is_empty() { Suite::value_variants() } else { &self.suites } {
            match suite {
                Suite::Kernels => kernels::run(&peers()?)?,
                Suite::Exports => exports::run(&peers()?)?,
                Suite::Layouts => exports::layouts()?,
                Suite::Growth => network::growth(self.data()?)?,
                Suite::Accuracy => accuracy::run(&peers()?, self.data()?)?,
                Suite::Mixed => accuracy::mixed(&peers()?, self.data()?)?,
                Suite::Heuristics => heuristics::each_switched_off(self.data()?)?,
                Suite::Shuffles => heuristics::shuffles(self.data()?)?,
                Suite::Large => large::run(&peers()?)?,
                Suite::Long => large::in_bounded_memory()?,
                Suite::Python => package::speed(&peers()?, self.data()?)?,
                Suite::Dask => package::dask(&peers()?)?,
                Suite::Sweep => sweep::run(&peers()?)?,
                Suite::Commands => commands::run(&peers()?)?,
                Suite::Intervals => assurance::intervals(&peers()?, self.data()?)?,
                Suite::Constraints => assurance::constraints(&peers()?)?,
                Suite::Bounds => assurance::bounds(self.data()?)?,
                Suite::Deployment => deployment::run(self.data()?)?,
                Suite::Cortex => cortex::run().and_then(|()| fixed::on_random_models())?,
                Suite::Fixed => fixed::run(self.data()?)?,
                Suite::Fpga => fixed::fpga(self.data()?)?,
                Suite::Layer => network::layer(&peers()?, self.data()?)?,
                Suite::Network => network::whole(&peers()?, self.data()?)?,
            }
        }
        Ok(())
    }
}

fn print_table(header: &str, rows: &[String]) {
    let rule = "|---".repeat(header.split('|').count());
    println!("\n| {header} |\n{rule}|");
    rows.iter().for_each(|row| println!("| {row} |"));
}
