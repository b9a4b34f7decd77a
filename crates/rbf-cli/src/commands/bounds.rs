use crate::console;
use anyhow::Result;
use rbf::{Model, ProofOptions};
use std::path::PathBuf;

/// Prove the least and the greatest that a model can return, or that it only rises or falls
#[derive(clap::Args)]
#[command(
    after_help = "The bounds are guaranteed whether it stops at the tolerance or at the budget.

Examples:
  rbf bounds model.json --require-within 0:100
  rbf bounds model.json --range speed=0:3 --range bore=50:50 --monotone speed --json"
)]
pub struct Args {
    /// A saved model, or a block in YAML or JSON
    model: PathBuf,
    /// The range of one input, or COL=LEVEL for a category [default: the fitted one, or else two widths beyond the centres]
    #[arg(long, value_name = "COL=LO:HI", allow_hyphen_values = true, value_parser = parse_range)]
    range: Vec<(String, String)>,
    /// Also decide whether each output only rises or only falls along this input
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    monotone: Option<String>,
    /// Exit with status 1 unless each output is proven to only rise or only fall
    #[arg(long, requires = "monotone")]
    require_monotone: bool,
    /// Exit with status 1 unless each output is proven to stay within these ends. One may be left out
    #[arg(long, value_name = "LO:HI", allow_hyphen_values = true, value_parser = parse_ends)]
    require_within: Option<[Option<f64>; 2]>,
    /// Stop once the bounds are within this share of the output's range
    #[arg(long, value_name = "SHARE", default_value_t = ProofOptions::default().tolerance)]
    tolerance: f64,
    /// The most boxes to enclose for each bound [default: about ten seconds' worth in all]
    #[arg(long, value_name = "BOXES")]
    budget: Option<usize>,
    /// f64, or f32: the bounds then include the proven rounding error of an f32 export
    #[arg(long, default_value = "f64")]
    precision: rbf::Precision,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self {
            model,
            range,
            monotone,
            require_monotone,
            require_within,
            tolerance,
            budget,
            precision,
            json,
        } = self;
        let (model, mut options) = (
            Model::load(model)?,
            ProofOptions { monotone, tolerance, budget, precision, ..ProofOptions::default() },
        );
        for (name, text) in range {
            let ends = text.split_once(':').and_then(|(low, high)| {
                Some([low.trim().parse().ok()?, high.trim().parse().ok()?])
            });
            match ends {
                Some(ends) => options.ranges.push((name, ends)),
                None => options.levels.push((name, text)),
            }
        }
        let proof = model.prove(&options)?;
        if json { console::print_json(&proof.to_json()) } else { console::print(&proof) }?;
        anyhow::ensure!(
            !require_monotone || proof.is_monotone(),
            "the model is not proven to be monotone"
        );
        anyhow::ensure!(
            require_within.is_none_or(|ends| proof.is_within(ends)),
            "the model is not proven to stay within those ends"
        );
        Ok(())
    }
}

fn parse_range(text: &str) -> Result<(String, String), &'static str> {
    text.rsplit_once('=')
        .map(|(name, range)| (name.into(), range.into()))
        .ok_or("expected COL=LO:HI")
}

pub fn parse_ends(text: &str) -> Result<[Option<f64>; 2], &'static str> {
    let end = |text: &str| match text.trim().parse::<f64>() {
        Ok(end) if !end.is_nan() => Some(end.is_finite().then_some(end)),
        _ => text.trim().is_empty().then_some(None),
    };
    let ends = text.split_once(':').and_then(|(low, high)| Some([end(low)?, end(high)?]));
    ends.filter(|ends| *ends != [None; 2]).ok_or("expected LO:HI, LO: or :HI")
}
