use crate::console;
use crate::exporting::{SourceArgs, announce, with_port_advice};
use anyhow::{Context, Result};
use rbf::{ExportOptions, Testbench};
use std::path::PathBuf;

/// Write a model as source code
#[derive(clap::Args)]
#[command(after_help = "Examples:
  rbf export model.json --lang c -o firmware --precision f32 --layout tables
  rbf export model.json --lang c,verilog -o out --precision fixed
  rbf export model.json --lang java -o src/com/example --package com.example
  rbf export model.json --lang vhdl,st -o out --testbench --port-format Q24.16")]
pub struct Args {
    /// A saved model, or a block in YAML or JSON
    model: PathBuf,
    /// python, matlab, java, rust, c, cpp, vhdl, verilog, systemverilog, st, or all of those; onnx, fmu
    #[arg(long, short, required = true, value_name = "LANG[,LANG]")]
    lang: Vec<String>,
    /// The folder to write to. It is made if need be
    #[arg(long, short, value_name = "DIR", default_value = ".")]
    output: PathBuf,
    /// Add a program that checks the source against the model
    #[arg(long)]
    testbench: bool,
    #[command(flatten)]
    source: SourceArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (languages, model) =
            (self.source.languages(&self.lang)?, self.source.load(&self.model)?);
        let testbench = if self.testbench { Testbench::Complete } else { Testbench::None };
        let options = ExportOptions { testbench, ..self.source.options(&self.model) };
        for &language in &languages {
            let fitted = options.clone().as_fitted(&model.fitted_for(), language);
            if (options.precision, options.layout) == Default::default() && fitted != options {
                let ExportOptions { precision, layout, .. } = fitted;
                console::log(format_args!(
                    "this {language} is in f64, but the model was fitted for --precision {precision} --layout {layout}"
                ));
            }
        }
        let written = model
            .write_exports(&languages, &options, &self.output)
            .map_err(|error| with_port_advice(error, &[]));
        announce(&model, &options, &written.context(self.model.display().to_string())?)
    }
}
