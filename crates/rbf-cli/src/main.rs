//! The `rbf` command.

fn main() -> std::process::ExitCode {
    rbf_cli::run(std::env::args_os())
}
