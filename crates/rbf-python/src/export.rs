//! The arguments of `export` and `verify`.

use crate::error::{Exception, Result, advised};
use crate::job::Job;
use rayon::prelude::*;
use rbf::{CoreOptions, ExportOptions, Extras, Language, Model, Status, Testbench, Verdict};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// What is not given is as the model was fitted for, or else as in [`ExportOptions::named`].
#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Source {
    languages: Vec<String>,
    name: Option<String>,
    precision: Option<String>,
    layout: Option<String>,
    testbench: bool,
    interval: Option<f64>,
    coverage: bool,
    word_bits: Option<u32>,
    lanes: Option<u32>,
    byte_ports: bool,
    port_format: Option<String>,
    package: Option<String>,
}

impl Source {
    /// The files, and what the user should be warned of.
    pub fn write(&self, model: &Model, folder: &Path) -> Result<(Vec<PathBuf>, Vec<String>)> {
        let (model, plans) = self.plans(model)?;
        let (mut paths, mut warnings) = (Vec::new(), Vec::new());
        for alike in plans.chunk_by(|a, b| a.1 == b.1) {
            let languages: Vec<Language> = alike.iter().map(|plan| plan.0).collect();
            for written in model.write_exports(&languages, &alike[0].1, folder)? {
                warnings.extend(written.warnings(&alike[0].1));
                paths.extend(written.paths);
            }
        }
        Ok((paths, warnings))
    }

    /// What `rbf verify --json` prints.
    pub fn verify(&self, model: &Model, timeout: Duration, job: &Job) -> Result<Value> {
        let ((model, plans), done) = (self.plans(model)?, AtomicUsize::new(0));
        let verify = |(language, options): &(Language, ExportOptions)| {
            let verdict = match model.verify(*language, options, timeout, &job.cancel) {
                Err(refusal @ rbf::Error::Export { .. }) => {
                    Verdict::new(*language, Status::Fail, Some(advised(&refusal)))
                }
                verdict => verdict?,
            };
            let done = done.fetch_add(1, Ordering::Relaxed) + 1;
            job.advance("verifying", done as f64 / plans.len() as f64);
            Ok(options.verdict_as_json(*language, &verdict))
        };
        Ok(plans.par_iter().with_max_len(1).map(verify).collect::<Result<Vec<_>>>()?.into())
    }

    /// The model with its further outputs, and the options for each language.
    fn plans(&self, model: &Model) -> Result<(Model, Vec<(Language, ExportOptions)>)> {
        let (precision, layout) = (parse(&self.precision)?, parse(&self.layout)?);
        let given = ExportOptions {
            word_bits: parse(&self.word_bits)?,
            core: CoreOptions {
                lanes: parse(&self.lanes)?.unwrap_or_default(),
                byte_ports: self.byte_ports,
            },
            testbench: if self.testbench { Testbench::Complete } else { Testbench::None },
            ports: parse(&self.port_format)?.unwrap_or_default(),
            package: parse(&self.package)?,
            ..ExportOptions::named(self.name.as_deref().unwrap_or("model"))
        };
        let fitted_for = model.fitted_for();
        let plan = |language: Language| {
            let mut options = given.clone();
            if precision.is_none() && layout.is_none() {
                options = options.as_fitted(&fitted_for, language);
            }
            options.precision = precision.unwrap_or(options.precision);
            options.layout = layout.unwrap_or(options.layout);
            options.check()?;
            Ok((language, options))
        };
        let languages = rbf::languages_in(
            &self.languages,
            precision.unwrap_or_default(),
            layout.unwrap_or_default(),
        );
        let plans =
            languages.map_err(Exception::value)?.into_iter().map(plan).collect::<Result<_>>()?;
        Ok((model.with_extras(Extras { interval: self.interval, coverage: self.coverage })?, plans))
    }
}

fn parse<T: FromStr<Err: ToString>>(given: &Option<impl ToString>) -> Result<Option<T>> {
    given.as_ref().map(|given| given.to_string().parse().map_err(Exception::value)).transpose()
}
