use crate::console;
use crate::table::TableArgs;
use anyhow::Result;
use rbf::{ExplainOptions, Model};
use std::path::PathBuf;

/// Say what each input contributes to the output of each row
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  rbf explain model.json new.csv --row 3\n  rbf explain model.json new.csv --json"
)]
pub struct Args {
    /// A saved model, or a block in YAML or JSON
    model: PathBuf,
    /// The table, or - for standard input
    #[arg(value_name = "DATA.csv")]
    table: PathBuf,
    /// Only these rows, counted from 1
    #[arg(long, value_name = "N[,N]", value_delimiter = ',')]
    row: Vec<usize>,
    /// Also list the centres that answer
    #[arg(long, alias = "centres")]
    centers: bool,
    /// Print a JSON list, with every input and every term of every block
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    format: TableArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        rbf_io::check_output("-".as_ref(), [&*self.model, &self.table])?;
        let (model, options) = (
            Model::load(&self.model)?,
            ExplainOptions { rows: self.row, json: self.json, centers: self.centers },
        );
        console::log_notes(&model.write_explanations(
            &self.format.table(&self.table),
            &options,
            console::write,
        )?);
        Ok(())
    }
}
