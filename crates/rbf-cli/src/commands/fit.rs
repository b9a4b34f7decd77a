use crate::console::{self, Progress};
use crate::training::TrainingArgs;
use anyhow::{Context, Result, bail};
use rbf_train::{NeuronFit, TrainConfig};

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
        console::log(report.outcome.summary);
        self.training.save(&network)?;
        crate::summary::print_dev_errors(&network, &data, &dev)
    }
}
