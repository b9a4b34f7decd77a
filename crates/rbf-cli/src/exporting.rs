//! What `export`, `verify` and `--export` share.

use crate::console;
use crate::extras::ExtraArgs;
use anyhow::{Context, Result, anyhow};
use rbf::fixed::WordBits;
use rbf::{
    CoreOptions, Export, ExportOptions, JavaPackage, Lanes, Language, Layout, Model, PortFormat,
    Precision, SearchOptions, Timing, Written, rounded, rounded_up,
};
use std::path::Path;

#[derive(clap::Args, Default)]
pub struct SourceArgs {
    /// The name of the entry point and the files [default: the model file's stem]
    #[arg(long)]
    pub name: Option<String>,
    /// f64; f32 for c, cpp, rust, java, st and onnx; or fixed: integer c, and a synthesizable core in each HDL
    #[arg(long, default_value = "f64")]
    pub precision: Precision,
    /// unrolled, or tables: loops over constant arrays, which take far less flash (c, cpp, rust)
    #[arg(long, default_value = "unrolled")]
    pub layout: Layout,
    /// The signed fixed-point ports of the HDLs in f64: bits before the point, with the sign, and after it
    #[arg(long, value_name = "Qm.n", default_value = "Q16.16")]
    pub port_format: PortFormat,
    /// With --precision fixed: the word length, from 16 to 26 [default: the shortest that keeps the accuracy]
    #[arg(long, value_name = "BITS")]
    pub word_bits: Option<WordBits>,
    /// For a core: the terms that it works out in one clock. More take more area and fewer clocks
    #[arg(long, value_name = "N", default_value = "1")]
    pub lanes: Lanes,
    /// For a core: take and give rows a byte at a time, to fit the pins of a small chip
    #[arg(long)]
    pub byte_ports: bool,
    /// The package of the Java class, such as com.example.models
    #[arg(long)]
    pub package: Option<JavaPackage>,
    #[command(flatten)]
    pub extras: ExtraArgs,
}

impl SourceArgs {
    pub fn languages(&self, lists: &[String]) -> Result<Vec<Language>> {
        self.options(Path::new("")).check()?;
        Ok(rbf::languages_in(lists, self.precision, self.layout)?)
    }

    pub fn load(&self, path: &Path) -> Result<Model> {
        self.extras.extend(&Model::load(path)?, path)
    }

    pub fn options(&self, model: &Path) -> ExportOptions {
        let stem = model.file_stem().unwrap_or_default().to_string_lossy();
        ExportOptions {
            precision: self.precision,
            word_bits: self.word_bits,
            core: CoreOptions { lanes: self.lanes, byte_ports: self.byte_ports },
            layout: self.layout,
            ports: self.port_format,
            package: self.package.clone(),
            ..ExportOptions::named(self.name.as_deref().unwrap_or(&stem))
        }
    }
}

/// If other ports would fit, adds the advice to use them. `command` is what the user must type
/// before the option, where the command that failed lacks it.
pub fn with_port_advice(error: rbf::Error, command: &[&str]) -> anyhow::Error {
    match (error.fitting_ports(), shlex::try_join(command.iter().copied())) {
        (None, _) => error.into(),
        (Some(ports), Ok(command)) if !command.is_empty() => {
            anyhow!("{error}, so run: {command} --port-format {ports}")
        }
        (Some(ports), _) => anyhow!("{error}, so use --port-format {ports}"),
    }
}

/// Exports a model that `fit` or `grow` has saved, into its folder. Each language gets the
/// precision and the layout that the fit was for, if it has them.
pub fn write_beside(
    model: &Model,
    path: &Path,
    lists: &[String],
    search: &SearchOptions,
) -> Result<()> {
    let (languages, folder) =
        (rbf::languages(lists, Precision::F64)?, path.parent().unwrap_or(Path::new("")));
    let (path_text, folder_text) = (path.to_string_lossy(), folder.to_string_lossy());
    let mut command = vec!["rbf", "export", &path_text];
    command.extend(languages.iter().flat_map(|language| ["--lang", language.name()]));
    if !folder_text.is_empty() {
        command.extend(["-o", &folder_text]);
    }
    let options =
        |&language: &Language| SourceArgs::default().options(path).as_fitted(search, language);
    languages.chunk_by(|a, b| options(a) == options(b)).try_for_each(|alike| {
        let options = options(&alike[0]);
        let written = model
            .write_exports(alike, &options, folder)
            .map_err(|error| with_port_advice(error, &command));
        announce(model, &options, &written.context(path_text.to_string())?)
    })
}

/// Says which files were written, under which name, and what their arithmetic costs.
pub fn announce(model: &Model, options: &ExportOptions, all: &[Written]) -> Result<()> {
    for written @ Written { language, export, paths, .. } in all {
        paths.iter().for_each(|path| console::log(format_args!("wrote {}", path.display())));
        written.warnings(options).iter().for_each(console::log);
        if let Some(footprint) = export.footprint {
            console::print(format_args!("{language}: {footprint}"))?;
        }
        if let Some(Timing { latency, period }) = export.timing {
            console::print(format_args!(
                "{language}: a latency of {latency} clocks, and a row every {period}"
            ))?;
        }
    }
    if let Some(fixed) = all.iter().find_map(|written| written.export.fixed.as_ref()) {
        for (output, &error) in model.network().outputs.iter().zip(&fixed.errors) {
            let (name, bits, error) = (&output.name, fixed.machine.bits(), rounded(error, 2));
            console::print(format_args!(
                "{name}: in a sample of the input ranges, the largest error of {bits}-bit fixed point against f64 is {error}"
            ))?;
        }
    }
    let first = |part: fn(&Export) -> &Option<Vec<f64>>| {
        all.iter().find_map(|written| part(&written.export).as_ref())
    };
    let (errors, bounds) = (first(|export| &export.f32_errors), first(|export| &export.f32_bounds));
    for (k, (output, &error)) in
        model.network().outputs.iter().zip(errors.into_iter().flatten()).enumerate()
    {
        let (name, error) = (&output.name, rounded(error, 2));
        let proven = bounds
            .map(|bounds| {
                format!("the error of f32 is proven to be at most {}; ", rounded_up(bounds[k]))
            })
            .unwrap_or_default();
        console::print(format_args!(
            "{name}: {proven}in a sample of the input ranges, the largest error of f32 against f64 is {error}"
        ))?;
    }
    Ok(())
}
