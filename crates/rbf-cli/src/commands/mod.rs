mod fit;
mod predict;
mod score;
mod show;

#[derive(clap::Subcommand)]
pub enum Command {
    Fit(fit::Args),
    Predict(predict::Args),
    Score(score::Args),
    Show(show::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Fit(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Score(args) => args.run(),
            Self::Show(args) => args.run(),
        }
    }
}
