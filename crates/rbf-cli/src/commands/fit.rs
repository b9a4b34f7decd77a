use super::bounds::parse_ends;
use crate::training::TrainingArgs;
use anyhow::Result;
use rbf::{Effort, Options, Precision, SearchOptions};

/// Fit one model over all inputs, choosing its size and shape
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rbf fit data.csv --target y
  rbf fit data.csv --target y -o model.json --max-flash 16000 --export c
  rbf fit data.csv --target flow -o model.json --rises opening --limits 0:
  rbf fit data.csv --target y -o model.json --set centers=48 --set shape=round")]
pub struct Args {
    #[command(flatten)]
    training: TrainingArgs,
    /// The most numbers that the model may hold
    #[arg(long, value_name = "N")]
    max_parameters: Option<usize>,
    /// The most flash that its C may take with `--layout tables`, on a Cortex-M4
    #[arg(long, value_name = "BYTES")]
    max_flash: Option<usize>,
    /// f64, f32 or fixed: a model that stays accurate in that arithmetic [default: f32 with --max-flash, else f64]
    #[arg(long)]
    precision: Option<Precision>,
    /// Stop growing once the held-out RMSE is at most this, in the target's units
    #[arg(long, value_name = "RMSE")]
    goal_rmse: Option<f64>,
    /// quick, normal or thorough
    #[arg(long, default_value = "normal")]
    effort: Effort,
    /// Inputs along which the output must never fall. The model is proven to keep that
    #[arg(long, value_name = "COL[,COL]", allow_hyphen_values = true)]
    rises: Vec<String>,
    /// Inputs along which it must never rise
    #[arg(long, value_name = "COL[,COL]", allow_hyphen_values = true)]
    falls: Vec<String>,
    /// The least and the greatest that it may be. One end may be left out, as in 0:
    #[arg(long, value_name = "LO:HI", allow_hyphen_values = true, value_parser = parse_ends)]
    limits: Option<[Option<f64>; 2]>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self {
            training,
            max_parameters,
            max_flash,
            precision,
            goal_rmse,
            effort,
            rises,
            falls,
            limits,
        } = self;
        let (search, limits) = (
            SearchOptions { max_parameters, max_flash, precision, goal_rmse, effort },
            limits.unwrap_or_default(),
        );
        training.run(
            |options| Options { search, rises, falls, limits, ..options },
            |training| training.fit(),
        )
    }
}
