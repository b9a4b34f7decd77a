//! What `fit` and `grow` share: their arguments, their log, and saving the result.

use crate::console::{self, Progress};
use crate::exporting::write_beside;
use crate::table::TableArgs;
use anyhow::{Result, bail};
use rbf::{
    Config, Difference, Event, Method, Model, ModelFormat, Options, Report, RowOrder, Training,
    rounded,
};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct TrainingArgs {
    /// The table to learn from, or - for standard input
    #[arg(value_name = "TRAIN.csv")]
    table: PathBuf,
    /// The column or columns to predict
    #[arg(long, short, required = true, value_name = "COL[,COL]", allow_hyphen_values = true)]
    target: Vec<String>,
    /// Where to save the model: *.json, or *.rbf for the binary form [default: a new file named
    /// after the table]
    #[arg(long, short, value_name = "MODEL")]
    output: Option<PathBuf>,
    /// The columns to predict from [default: every other column, but for IDs, free text and dates]
    #[arg(long, value_name = "COL[,COL]", allow_hyphen_values = true)]
    inputs: Vec<String>,
    /// Columns whose numbers are codes. A column of text is a category anyway
    #[arg(long, value_name = "COL[,COL]", allow_hyphen_values = true)]
    categorical: Vec<String>,
    /// The target's numbers are classes. Its words always are
    #[arg(long)]
    classify: bool,
    /// A column of row weights
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    weight: Option<String>,
    /// A column that is equal for rows which belong together, such as a batch: each group is held out whole
    #[arg(long, value_name = "COL", allow_hyphen_values = true)]
    group: Option<String>,
    /// time if the rows are a log, none if their order means nothing, or auto
    #[arg(long, value_name = "ORDER", default_value = "auto")]
    row_order: RowOrder,
    /// Also fit the rows that look like glitches
    #[arg(long)]
    keep_outliers: bool,
    /// A table of dev rows, which stop training and choose among models
    #[arg(long, value_name = "FILE", conflicts_with = "dev_fraction")]
    dev: Option<PathBuf>,
    /// The share of the rows to set aside as dev rows; 0 fits on every row [default: as the table calls for]
    #[arg(long, value_name = "F", allow_negative_numbers = true)]
    dev_fraction: Option<f64>,
    /// The most rows to hold. Of a longer table the search sees a sample, and the weights then see every row
    /// [default: 16 million cells' worth, up to 2 million]
    #[arg(long, value_name = "N")]
    rows_in_memory: Option<NonZeroUsize>,
    /// A YAML file of options
    #[arg(long, value_name = "FILE.yaml")]
    config: Option<PathBuf>,
    /// One option, such as centers=32 or train.steps=100. It overrides --config
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Also write the model as source code, beside the model file
    #[arg(long, value_name = "LANG[,LANG]")]
    export: Vec<String>,
    /// Also print what was tried
    #[arg(long, short)]
    verbose: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    format: TableArgs,
}

impl TrainingArgs {
    /// `complete` adds the command's own options. Trains by `method`, saves the model, and exports it if that was asked for.
    pub fn run(
        &self,
        complete: impl FnOnce(Options) -> Options,
        method: fn(&Training<'_>) -> Result<(Model, Report), rbf::Error>,
    ) -> Result<()> {
        let (path, options) = (self.checked_model_path()?, complete(self.options()?));

        let (table, dev) =
            (self.format.table(&self.table), self.dev.as_ref().map(|dev| self.format.table(dev)));
        let progress = Progress::new("reading");
        let observer = |event: Event<'_>| match event {
            Event::Note(note) => progress.log(note),
            Event::Progress { stage, share } => progress.set_stage(stage, share),
            Event::Placed(report) => progress.log(report),
            Event::Layer(report) => {
                report.movement.iter().for_each(|movement| progress.log(movement));
                progress.log(report);
            }
            _ => {}
        };
        let training = Training::new(&table, &options).observed_by(&observer);
        let (model, report) = method(&dev.iter().fold(training, Training::with_dev))?;
        drop(progress);
        log_method(&report.method);

        model.save(&path)?;
        console::log(format_args!("wrote {}", path.display()));
        // The summary is printed even if the export is refused, and a closed pipe cannot cost the export.
        let exported = write_beside(&model, &path, &self.export, &options.search);
        exported.and(match report.attempts().filter(|_| self.verbose) {
            _ if self.json => console::print_json(&report.to_json()),
            Some(attempts) => console::print(format_args!("{attempts}\n{report}")),
            None => console::print(report),
        })
    }

    fn options(&self) -> Result<Options> {
        let Config { options, without_effect, differences } =
            Config::load(self.config.as_deref(), &self.set)?;
        if !without_effect.is_empty() {
            console::log(format_args!(
                "these keys have no effect here: {}",
                without_effect.join(", ")
            ));
        }
        for Difference { key, instead } in differences {
            console::log(format_args!(
                "a difference from TorchSONN: {key} is not honoured; here, {instead}"
            ));
        }
        Ok(Options {
            targets: self.target.clone(),
            inputs: self.inputs.clone(),
            categorical: self.categorical.clone(),
            classify: self.classify || options.classify,
            weight: self.weight.clone(),
            group: self.group.clone(),
            row_order: self.row_order,
            keep_outliers: self.keep_outliers,
            dev_fraction: self.dev_fraction,
            rows_in_memory: self.rows_in_memory,
            ..options
        })
    }

    /// Checks all that could cost the user a finished model.
    fn checked_model_path(&self) -> Result<PathBuf> {
        let name = Path::new(
            self.table.file_name().filter(|name| *name != "-").unwrap_or("model".as_ref()),
        );
        let unpacked = if name.extension().is_some_and(|gz| gz == "gz") {
            name.with_extension("")
        } else {
            name.into()
        };
        let path = self.output.clone().unwrap_or_else(|| unpacked.with_extension("json"));
        if self.output.is_none() && path.exists() {
            bail!(
                "{}: this exists already; replace it or name another file with -o",
                path.display()
            );
        }
        let inputs = [Some(&self.table), self.dev.as_ref(), self.config.as_ref()];
        rbf_io::check_output(&path, inputs.into_iter().flatten().map(PathBuf::as_path))?;
        ModelFormat::of(&path)?;
        rbf::languages(&self.export, rbf::Precision::F64)?;

        Ok(path)
    }
}

fn log_method(method: &Method) {
    match method {
        Method::Search(search) => {
            search.placement.iter().for_each(console::log);
            search.movement.iter().for_each(console::log);
            search.outcome.inspect(|outcome| console::log(outcome.summary));
        }
        Method::Growth(growth) => {
            let Some(tuning) = &growth.finetuning else { return };
            let [before, after] = [growth.dev_error, tuning.dev_error].map(|own| rounded(own, 4));
            let (adam, lbfgs) = (tuning.steps, tuning.polish.map_or(0, |own| own.best_iteration));
            let steps = format!("{adam} steps of Adam and {lbfgs} of L-BFGS");
            console::log(format_args!(
                "fine-tuning took the error from {before} to {after}, in {steps}"
            ));
        }
    }
}
