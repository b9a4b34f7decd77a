use crate::console;
use crate::extras::ExtraArgs;
use crate::table::TableArgs;
use anyhow::Result;
use rbf::{Model, PredictOptions, PredictReport};
use rbf_io::OutputFile;
use std::path::{Path, PathBuf};

/// Write a model's outputs for each row of a table, as CSV
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rbf predict model.json new.csv -o predicted.csv
  rbf predict model.json new.csv --interval 0.9 --coverage
  rbf predict block.yaml log.csv --time t")]
pub struct Args {
    /// A saved model, or a block in YAML or JSON
    model: PathBuf,
    /// The table, or - for standard input. A row that lacks an input which the model needs gets an
    /// empty output
    #[arg(value_name = "DATA.csv")]
    table: PathBuf,
    /// Where to write [default: standard output]
    #[arg(long, short, value_name = "OUT.csv")]
    output: Option<PathBuf>,
    /// A column of seconds: the model runs once per sample time, and holds its output between
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    time: Option<String>,
    #[command(flatten)]
    extras: ExtraArgs,
    #[command(flatten)]
    format: TableArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (model, path) =
            (Model::load(&self.model)?, self.output.as_deref().unwrap_or(Path::new("-")));
        self.extras.extend(&model, &self.model)?;
        rbf_io::check_output(path, [&*self.model, &self.table])?;
        let mut file = (path != Path::new("-")).then(|| OutputFile::create(path)).transpose()?;
        let write = |text: &[u8]| {
            file.as_mut().map_or_else(|| console::write(text), |file| Ok(file.append(text)?))
        };
        let options = PredictOptions {
            time: self.time,
            coverage: self.extras.coverage,
            interval: self.extras.interval,
        };
        let PredictReport { rows, empty, outside, limited, notes, .. } =
            model.write_predictions(&self.format.table(&self.table), &options, write)?;
        file.map_or(Ok(()), OutputFile::commit)?;

        console::log_notes(&notes);
        if let Some(outside) = outside {
            console::log(format_args!(
                "{outside} of {rows} rows are outside the data that the model was fitted to"
            ));
        }
        if limited > 0 {
            console::log(format_args!(
                "{limited} of {rows} rows were changed by a limit of the model's inputs or outputs"
            ));
        }
        if empty > 0 {
            console::log(format_args!(
                "{empty} of {rows} rows have an empty output, for a missing input or an overflow"
            ));
        }
        Ok(())
    }
}
