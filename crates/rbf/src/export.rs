//! A model as source code, and that code built and run.

use crate::{Cancel, Error, Model, Options, SearchOptions};
use rbf_codegen::fixed::WordBits;
use rbf_codegen::{Export, JavaPackage, Language, Layout, Precision, Testbench};
use rbf_hdl::{CoreOptions, PortFormat};
use rbf_io::{Cause, OutputFile};
use rbf_verify::Verdict;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// How to export.
#[derive(Clone, Debug, PartialEq)]
pub struct ExportOptions {
    /// The name of the entry point and the files. It is made legal where it is not.
    pub name: String,
    /// The arithmetic.
    pub precision: Precision,
    /// The word length in integers. If `None`, the shortest that keeps the model's accuracy.
    pub word_bits: Option<WordBits>,
    /// The shape of an HDL's core in integers.
    pub core: CoreOptions,
    /// The shape of the source.
    pub layout: Layout,
    /// Whether to add a self-checking program.
    pub testbench: Testbench,
    /// The ports of the HDLs in f64.
    pub ports: PortFormat,
    /// The package of the Java class.
    pub package: Option<JavaPackage>,
}

impl ExportOptions {
    /// Double precision, Q16.16 ports, and no testbench.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.into(),
            precision: Precision::F64,
            word_bits: None,
            core: CoreOptions::default(),
            layout: Layout::Unrolled,
            testbench: Testbench::None,
            ports: PortFormat::default(),
            package: None,
        }
    }

    /// With the precision and the layout that a fit was for, as far as `language` has them.
    pub fn as_fitted(self, search: &SearchOptions, language: Language) -> Self {
        let precision = Some(search.settled_precision()).filter(|&own| language.supports(own));
        let has_tables = language.supports_tables() && search.max_flash.is_some();
        Self {
            precision: precision.unwrap_or_default(),
            layout: if has_tables { Layout::Tables } else { Layout::Unrolled },
            ..self
        }
    }

    /// Refuses options that have no effect in this precision.
    pub fn check(&self) -> Result<(), Error> {
        let (precision, is_fixed) = (self.precision, self.precision == Precision::Fixed);
        let shapes_integers = self.word_bits.is_some() || self.core != CoreOptions::default();
        let rule = "fixed where word bits, lanes or byte ports are given";
        rbf_core::Error::require(is_fixed || !shapes_integers, "precision", rule, precision)?;
        let (rule, is_usual) = (
            "f64 where a port format is given, as fixed point scales each port itself",
            self.ports == PortFormat::default(),
        );
        Ok(rbf_core::Error::require(!is_fixed || is_usual, "precision", rule, precision)?)
    }

    /// Whether a [`Verdict`]'s error counts least significant bits. If not, it is a share of the output's scale.
    pub fn counts_bits(&self, language: Language) -> bool {
        language.is_hdl() || self.precision == Precision::Fixed
    }

    /// The verdict on an export with these options.
    pub fn verdict_as_json(&self, language: Language, verdict: &Verdict) -> serde_json::Value {
        serde_json::json!({
            "lang": language.name(),
            "status": verdict.status.name(),
            "tool": verdict.tool,
            "max_error": verdict.max_error,
            "unit": if self.counts_bits(language) { "lsb" } else { "scale" },
            "reason": verdict.reason,
            "warnings": verdict.warnings,
            "skipped_linters": verdict.skipped_linters,
        })
    }
}

/// An export that is on disk.
#[derive(Clone, Debug, PartialEq)]
pub struct Written {
    /// Its language.
    pub language: Language,
    /// What was written.
    pub export: Export,
    /// Where each of its files is.
    pub paths: Vec<PathBuf>,
    /// Whether it is an FMU with sources only, as no C compiler was found.
    pub lacks_binary: bool,
}

impl Written {
    /// How it differs from what these options asked for, in words.
    pub fn warnings(&self, options: &ExportOptions) -> Vec<String> {
        let (language, wanted, name) = (self.language, &options.name, &self.export.name);
        let renamed = format!("{wanted:?} is no free name in {language}, so it is {name}");
        let unbuilt = "no C compiler (`cc`) was found, so the FMU has only its sources, for the importing tool to build";
        self.lacks_binary
            .then(|| unbuilt.into())
            .into_iter()
            .chain((name != wanted).then_some(renamed))
            .collect()
    }
}

/// The languages in lists such as `c,python`, each once. `all` stands for each language of
/// source code that has the precision.
pub fn languages(
    lists: &[impl AsRef<str>],
    precision: Precision,
) -> Result<Vec<Language>, rbf_codegen::Error> {
    languages_in(lists, precision, Layout::Unrolled)
}

/// Like [`languages`], where `all` is each that has the layout too.
pub fn languages_in(
    lists: &[impl AsRef<str>],
    precision: Precision,
    layout: Layout,
) -> Result<Vec<Language>, rbf_codegen::Error> {
    let mut languages = Vec::new();
    for name in lists.iter().flat_map(|list| list.as_ref().split(',')) {
        let all = Language::all()
            .filter(|language| language.supports(precision))
            .filter(|language| layout == Layout::Unrolled || language.supports_tables());
        let named =
            if name.eq_ignore_ascii_case("all") { all.collect() } else { vec![name.parse()?] };
        for language in named {
            languages.extend((!languages.contains(&language)).then_some(language));
        }
    }
    Ok(languages)
}

impl Model {
    /// What the fit that made it was allowed, and was for. See [`ExportOptions::as_fitted`].
    pub fn fitted_for(&self) -> SearchOptions {
        let recorded = self.network.provenance.iter().map(|own| serde_json::from_str(&own.options));
        recorded.flatten().map(|options: Options| options.search).next().unwrap_or_default()
    }

    /// The model's source in one language. The same model and options give the same bytes.
    pub fn export(&self, language: Language, options: &ExportOptions) -> Result<Export, Error> {
        let ExportOptions { name, precision, word_bits, core, layout, testbench, ports, package } =
            options.clone();
        let options = rbf_codegen::Options {
            precision,
            word_bits,
            layout,
            testbench,
            package,
            ..rbf_codegen::Options::named(&name)
        };
        let export = match precision {
            Precision::Fixed if language.is_hdl() => {
                rbf_hdl::export_core(&self.network, language, &options, core)
            }
            _ => rbf_hdl::export(&self.network, language, &options, ports),
        };
        export.map_err(|cause| Error::Export { language, cause })
    }

    /// Writes every language into `folder`, which is made if need be; or, if one is refused, none.
    /// It replaces only files that are earlier exports. An FMU gets a binary if there is a C compiler.
    pub fn write_exports(
        &self,
        languages: &[Language],
        options: &ExportOptions,
        folder: impl AsRef<Path>,
    ) -> Result<Vec<Written>, Error> {
        let folder = folder.as_ref();
        let generate = |&language: &Language| {
            let mut export = self.export(language, options)?;
            let is_whole = rbf_verify::add_fmu_binary(&mut export)
                .map_err(|cause| Error::Tool { language, cause })?;
            Ok(Written {
                language,
                lacks_binary: !is_whole,
                paths: export.contents().map(|(name, _)| folder.join(name)).collect(),
                export,
            })
        };
        let all = languages.iter().map(generate).collect::<Result<Vec<_>, Error>>()?;
        std::fs::create_dir_all(folder)
            .map_err(|error| Cause::Io(error).in_file(folder.display()))?;
        let files =
            || all.iter().flat_map(|written| written.paths.iter().zip(written.export.contents()));
        for (path, _) in files() {
            rbf_io::check_output(path, [])?;
            require_generated(path).map_err(|cause| cause.in_file(path.display()))?;
        }
        files().try_for_each(|(path, (_, bytes))| OutputFile::write(path, bytes))?;
        Ok(all)
    }

    /// Builds and runs an export with the installed tools, and compares it with the model. The
    /// tools are ended after `timeout`, or once `cancel` is thrown.
    pub fn verify(
        &self,
        language: Language,
        options: &ExportOptions,
        timeout: Duration,
        cancel: &Cancel,
    ) -> Result<Verdict, Error> {
        let export = self
            .export(language, &ExportOptions { testbench: Testbench::Quick, ..options.clone() })?;
        let verdict = rbf_verify::verify_until_stopped(language, &export, timeout, &cancel.flag());
        cancel.check().map_err(|_| Error::Cancelled)?;
        verdict.map_err(|cause| Error::Tool { language, cause })
    }
}

/// An export's file names are only implied by the model's, so `main.json` must not cost the user
/// their `main.py`.
fn require_generated(path: &Path) -> Result<(), Cause> {
    let mut start = Vec::new();
    if path.is_file() {
        std::fs::File::open(path)?.take(1024).read_to_end(&mut start)?;
    }
    if !start.is_empty() && !String::from_utf8_lossy(&start).contains("Generated by rbf") {
        let reason =
            "this exists and is no export of rbf; move it, or choose another name or folder";
        return Err(Cause::Malformed(reason.into()));
    }
    Ok(())
}
