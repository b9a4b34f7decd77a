use crate::console::{self, Progress};
use crate::exporting::{SourceArgs, with_port_advice};
use anyhow::{Result, bail};
use rayon::prelude::*;
use rbf::{Cancel, Language, Model, Status, Verdict, rounded};
use signal_hook::{consts::TERM_SIGNALS, flag, low_level};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

/// Build and run a model's exports with the installed tools, and compare them with the model
#[derive(clap::Args)]
#[command(
    after_help = "A language whose tool is missing is reported as skipped. The exit status is 1 if any failed.

Examples:
  rbf verify model.json
  rbf verify model.json --lang c,rust --precision f32 --json"
)]
pub struct Args {
    /// A saved model, or a block in YAML or JSON
    model: PathBuf,
    /// The languages to check
    #[arg(long, short, value_name = "LANG[,LANG]", default_value = "all")]
    lang: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// The time that each language may take
    #[arg(long, value_name = "SECONDS", default_value_t = 600)]
    timeout: u64,
    #[command(flatten)]
    source: SourceArgs,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let languages = self.source.languages(&self.lang)?;
        let model = self.source.load(&self.model)?;
        let interruption = Interruption::watch()?;
        let (progress, done) = (Progress::new("verifying"), AtomicUsize::new(0));
        let verify = |&language: &Language| {
            let verdict = self.verify(&model, language, &interruption.stop);
            progress
                .set((done.fetch_add(1, Ordering::Relaxed) + 1) as f64 / languages.len() as f64);
            Ok((language, verdict?))
        };
        let verdicts = languages.par_iter().with_max_len(1).map(verify).collect::<Result<Vec<_>>>();
        drop(progress);
        interruption.exit_if_signalled()?;
        let verdicts = verdicts?;

        let options = self.source.options(&self.model);
        if self.json {
            console::print_json(
                &verdicts
                    .iter()
                    .map(|(language, verdict)| options.verdict_as_json(*language, verdict))
                    .collect(),
            )?;
        } else {
            verdicts.iter().try_for_each(|(language, verdict)| {
                console::print(as_text(*language, verdict, options.counts_bits(*language)))
            })?;
        }
        let failed: Vec<_> = verdicts
            .iter()
            .filter(|(_, verdict)| verdict.status == Status::Fail)
            .map(|(language, _)| language.name())
            .collect();
        if !failed.is_empty() {
            bail!("{}: failed in {}", self.model.display(), failed.join(", "));
        }
        Ok(())
    }

    fn verify(&self, model: &Model, language: Language, stop: &Cancel) -> Result<Verdict> {
        match model.verify(
            language,
            &self.source.options(&self.model),
            Duration::from_secs(self.timeout),
            stop,
        ) {
            Err(refusal @ rbf::Error::Export { .. }) => Ok(Verdict::new(
                language,
                Status::Fail,
                Some(with_port_advice(refusal, &[]).to_string()),
            )),
            verdict => Ok(verdict?),
        }
    }
}

/// The tools run in process groups of their own, which Ctrl-C does not reach. So a signal first
/// stops them, and only then ends this program.
#[derive(Default)]
struct Interruption {
    stop: Cancel,
    signal: Arc<AtomicUsize>,
}

impl Interruption {
    fn watch() -> std::io::Result<Self> {
        let watch = Self::default();
        for &signal in TERM_SIGNALS {
            flag::register_usize(signal, watch.signal.clone(), signal as usize)?;
            flag::register(signal, watch.stop.flag())?;
        }
        Ok(watch)
    }

    fn exit_if_signalled(&self) -> std::io::Result<()> {
        if self.stop.check().is_err() {
            low_level::emulate_default_handler(self.signal.load(Ordering::SeqCst) as i32)?;
        }
        Ok(())
    }
}

fn as_text(language: Language, verdict: &Verdict, in_lsb: bool) -> String {
    let unit = if in_lsb { "LSB" } else { "of the output's scale" };
    let mut notes: Vec<String> = verdict
        .max_error
        .iter()
        .map(|&error| format!("worst error {} {unit}", rounded(error, 2)))
        .collect();
    notes.extend(verdict.reason.iter().chain(&verdict.warnings).cloned());
    notes.extend(
        verdict
            .skipped_linters
            .iter()
            .map(|linter| format!("{linter} was skipped (not installed, or the source is large)")),
    );
    format!("{language:14}{:9}{:10}{}", verdict.status.name(), verdict.tool, notes.join("; "))
}
