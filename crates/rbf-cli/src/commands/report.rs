use crate::columns::{Matched, TableArgs};
use crate::training::keep_complete_rows;
use crate::{console, paths};
use anyhow::Result;
use rbf_train::{Column, Dataset};
use std::path::PathBuf;

/// Write one self-contained HTML page about a model and a table
#[derive(clap::Args)]
#[command(after_help = "Example:\n  rbf report model.json test.csv -o report.html")]
pub struct Args {
    /// A saved model, or a block in YAML or JSON
    model: PathBuf,
    /// A table that holds the true outputs, or - for standard input
    #[arg(value_name = "DATA.csv")]
    table: PathBuf,
    /// The page to write
    #[arg(long, short, value_name = "FILE.html")]
    output: PathBuf,
    #[command(flatten)]
    format: TableArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        paths::check_output(&self.output, [&*self.model, &self.table])?;
        let network = rbf_io::load_model(&self.model)?;
        let Matched { reader, columns } =
            self.format.open_for(&network, &self.table, true, None)?;
        let file = reader.file().to_owned();
        let mut table = reader.read_measurements(&columns, false)?;
        keep_complete_rows(&file, &mut table)?;
        let mut inputs: Vec<_> = table
            .names
            .iter()
            .zip(&table.columns)
            .map(|(name, values)| Column::new(name, values))
            .collect();
        let targets = inputs.split_off(network.inputs.len());
        // The page is handed on, so it names files and not the folders that hold them.
        let [model, data] = [&self.model, &self.table]
            .map(|path| path.file_name().unwrap_or_default().to_string_lossy());
        let page = rbf_inspect::report(
            &network,
            &Dataset::new(inputs, targets)?,
            &format!("{model} on {data}"),
        )?;
        rbf_io::OutputFile::write(&self.output, page.as_bytes())?;
        console::log(format_args!("wrote {}", self.output.display()));
        Ok(())
    }
}
