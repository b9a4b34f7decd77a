use crate::training::TrainingArgs;
use anyhow::Result;

/// Grow a self-organizing network of small neurons, layer by layer
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rbf grow data.csv --target y -o network.json
  rbf grow data.csv --target y -o network.json --set centers=8 --set model.nbest_neurons=24
  rbf grow data.csv --target y -o network.json --config torchsonn.yaml")]
pub struct Args {
    #[command(flatten)]
    training: TrainingArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.training.run(|options| options, |training| training.grow())
    }
}
