use crate::console;
use clap::CommandFactory;

/// Print a script of shell completions
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  rbf completions bash > ~/.local/share/bash-completion/completions/rbf"
)]
pub struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Cli::command(), "rbf", &mut script);
        console::write(&script)
    }
}
