//! Benchmarks. Each runs its peer in the same sitting, and prints a Markdown table of ratios.

mod cortex;
mod exports;
mod kernels;
mod peers;
mod timing;

use anyhow::Result;
use clap::ValueEnum;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The benchmarks to run [default: all]
    suites: Vec<Suite>,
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
    /// Exported f32 C on an emulated Cortex-M4: agreement, flash and instructions
    Cortex,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let peers = || peers::Peers::new(self.python.clone());
        for suite in if self.suites.is_empty() { Suite::value_variants() } else { &self.suites } {
            match suite {
                Suite::Kernels => kernels::run(&peers()?)?,
                Suite::Exports => exports::run(&peers()?)?,
                Suite::Cortex => cortex::run()?,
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
