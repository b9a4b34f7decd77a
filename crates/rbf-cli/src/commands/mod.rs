/// Each command is a module with an `Args` that can `run`.
macro_rules! commands {
    ($($variant:ident: $module:ident,)+) => {
        #[derive(clap::Subcommand)]
        pub enum Command {
            $($variant($module::Args),)+
        }

        impl Command {
            pub fn run(self) -> anyhow::Result<()> {
                match self {
                    $(Self::$variant(args) => args.run(),)+
                }
            }
        }
    };
}

mod bounds;
mod completions;
mod explain;
mod export;
mod fit;
mod grow;
mod predict;
mod report;
mod score;
mod show;
mod verify;

commands! {
    Fit: fit,
    Grow: grow,
    Predict: predict,
    Score: score,
    Show: show,
    Export: export,
    Verify: verify,
    Explain: explain,
    Bounds: bounds,
    Report: report,
    Completions: completions,
}
