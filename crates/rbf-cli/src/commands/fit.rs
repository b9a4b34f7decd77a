use crate::console::{self, Progress, rounded};
use crate::training::TrainingArgs;
use anyhow::{Context, Result, bail};
use rbf_train::{NeuronFit, Score, TrainConfig};

/// Fit one model over all inputs
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rbf fit data.csv --target y -o model.json
  rbf fit data.csv --target y -o model.json --set centers=48 --set shape=round")]
pub struct Args {
    #[command(flatten)]
    training: TrainingArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let config = self.training.prepare()?;
        let [family] = &config.families()?[..] else {
            bail!(
                "`fit` makes one neuron, but model.ref_functions lists several families; use `grow`"
            );
        };
        let tables = self.training.read()?;
        let (data, dev) = tables.datasets()?;
        let mut neuron = family.config;
        if !family.has_set("dim") {
            neuron.dim = data.input_count();
        }
        let fit = NeuronFit {
            neuron: neuron.check()?,
            place: config.place,
            trainer: config.train(TrainConfig::default()).check()?,
            censor_at: config.censor_at,
        };
        let progress = Progress::new("fitting");
        let (network, report) =
            fit.run(&data, &dev, &|share| progress.set(share)).context(tables.file.clone())?;
        drop(progress);
        console::log(&report.placement);
        console::log(&report.movement);
        let summary = report.outcome.summary;
        console::log(format_args!(
            "stopped after {} iterations: {} ({} capped steps, {} rejected pairs)",
            summary.iterations, summary.stop, summary.capped_steps, summary.rejected_pairs
        ));
        self.training.save(&network)?;
        if let (_, Some(dev)) = dev.split(&data)? {
            for (output, score) in network.outputs.iter().zip(Score::of(&network, &dev)?) {
                console::print(format_args!(
                    "{}: RMSE {} on {} dev rows",
                    output.name,
                    rounded(score.rmse(), 4),
                    dev.len()
                ))?;
            }
        }
        Ok(())
    }
}
