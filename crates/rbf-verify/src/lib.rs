#![doc = include_str!("../README.md")]

mod fmu;
mod process;

pub use fmu::add_fmu_binary;
pub use process::{Finished, run_until};

use rbf_codegen::{Export, Language};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

/// The longest source that is linted, in bytes. Some linters take minutes and gigabytes on a longer
/// one, which only repeats the same kinds of line.
const LONGEST_LINTED: usize = 100_000;

/// What became of one export.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// It was built and run, and agreed with the model.
    Pass,
    /// It did not build, did not agree, or ran out of time.
    Fail,
    /// A tool is missing, so it was not run.
    Skipped,
}

impl Status {
    /// `pass`, `fail` or `skipped`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pass => "pass",
            Self::Fail => "fail",
            Self::Skipped => "skipped",
        }
    }
}

/// The result of building and running one export.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    /// What became of it.
    pub status: Status,
    /// The tool that builds it.
    pub tool: &'static str,
    /// The worst error, if it ran: a share of the output's scale, or LSB for an HDL.
    pub max_error: Option<f64>,
    /// Why it failed, or what to install.
    pub reason: Option<String>,
    /// What compilers and linters objected to.
    pub warnings: Vec<String>,
    /// The linters that were skipped: they are not installed, or the source is over 100 kB.
    pub skipped_linters: Vec<&'static str>,
}

impl Verdict {
    /// A verdict on something that was not run.
    pub fn new(language: Language, status: Status, reason: Option<String>) -> Self {
        let tool = program(language.recipe().steps[0]);
        Self {
            status,
            tool,
            max_error: None,
            reason,
            warnings: Vec::new(),
            skipped_linters: Vec::new(),
        }
    }
}

/// Builds and runs `export`, which must have its testbench, in a temporary folder.
pub fn verify(language: Language, export: &Export, limit: Duration) -> io::Result<Verdict> {
    verify_until_stopped(language, export, limit, &AtomicBool::new(false))
}

/// Like [`verify`], but once `stop` is set it ends the tools and fails with
/// [`io::ErrorKind::Interrupted`]. Set it on Ctrl-C, which does not reach the tools' process groups.
pub fn verify_until_stopped(
    language: Language,
    export: &Export,
    limit: Duration,
    stop: &AtomicBool,
) -> io::Result<Verdict> {
    let recipe = language.recipe();
    let folder = tempfile::tempdir()?;
    let deadline = Instant::now() + limit.min(Duration::from_secs(1 << 30));
    let export = &mut export.clone();
    fmu::add_binary_until(export, deadline, stop)?;
    let python = python_with(recipe.python_modules);
    let site =
        Site { folder: folder.path(), export, matiec: matiec_library(), python, deadline, stop };
    for (name, bytes) in export.contents() {
        std::fs::write(folder.path().join(name), bytes)?;
    }
    for (name, text) in recipe.drivers {
        std::fs::write(folder.path().join(name), site.fill(text))?;
    }

    let mut verdict = Verdict::new(language, Status::Fail, None);
    if let Some(reason) = why_skipped(language) {
        (verdict.status, verdict.reason) = (Status::Skipped, Some(reason));
    } else {
        site.build_and_run(recipe.steps, &mut verdict)?;
    }
    for linter in recipe.linters {
        if !can_run(linter)
            || export.files.first().is_some_and(|file| file.text.len() > LONGEST_LINTED)
        {
            verdict.skipped_linters.push(program(linter));
            continue;
        }
        let finished = site.run(linter)?;
        if !finished.success || warns(&finished.output) {
            verdict.warnings.push(complaint(linter, &finished));
        }
    }
    Ok(verdict)
}

/// What is missing to build and run `language`, and what to install, if anything is.
pub fn why_skipped(language: Language) -> Option<String> {
    let recipe = language.recipe();
    let compiler = (language.name() == "fmu").then_some(&fmu::COMPILER);
    let modules = recipe.python_modules;
    let missing = match recipe.steps.iter().chain(compiler).find(|step| !can_run(step)) {
        Some(step) => program(step).into(),
        None if modules.is_empty() || python_with(modules).is_some() => return None,
        None => format!("a Python with {}", modules.join(" and ")),
    };
    Some(format!("{missing} was not found: install {}", recipe.install))
}

/// The first `python3` on the path that has these modules, if any are named.
pub fn python_with(modules: &[&str]) -> Option<PathBuf> {
    let script = "import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))";
    let has_all = |python: &PathBuf| {
        Command::new(python)
            .args(["-c", script])
            .args(modules)
            .current_dir(python.with_file_name(""))
            .output()
            .is_ok_and(|run| run.status.success())
    };
    which::which_all("python3").ok().filter(|_| !modules.is_empty())?.find(has_all)
}

/// Whether the program that a step or a linter starts is installed.
pub fn can_run(step: &str) -> bool {
    let found = step.starts_with("./") || which::which(program(step)).is_ok();
    found && (!step.contains("{matiec}") || matiec_library().is_some())
}

struct Site<'a> {
    folder: &'a Path,
    export: &'a Export,
    matiec: Option<PathBuf>,
    /// The `python3` that has the modules which the steps need.
    python: Option<PathBuf>,
    deadline: Instant,
    stop: &'a AtomicBool,
}

impl Site<'_> {
    fn build_and_run(&self, steps: &[&str], verdict: &mut Verdict) -> io::Result<()> {
        let mut output = String::new();
        for step in steps {
            let finished = self.run(step)?;
            let mut words =
                finished.output.split_whitespace().skip_while(|word| *word != "max_error");
            verdict.max_error = words.nth(1).and_then(|number| number.parse().ok());
            if !finished.success {
                verdict.reason = Some(complaint(step, &finished));
                return Ok(());
            }
            verdict.warnings.extend(warns(&finished.output).then(|| complaint(step, &finished)));
            output = finished.output;
        }
        if verdict.max_error.is_some() && output.contains(" PASS") {
            verdict.status = Status::Pass;
        } else {
            verdict.reason = Some(format!("the testbench gave no result: {}", output.trim()));
        }
        Ok(())
    }

    /// Runs one step. No shell is involved, so a filled-in placeholder stays one argument, even with spaces.
    fn run(&self, step: &str) -> io::Result<Finished> {
        let program = program(step);
        let mut command = Command::new(if step.starts_with("./") {
            self.folder.join(program)
        } else {
            self.python.clone().unwrap_or_else(|| program.into())
        });
        command.args(step.split(' ').skip(1).map(|word| self.fill(word))).current_dir(self.folder);
        // A compiler that is killed leaves its temporary files, so they go into our folder.
        command.env("TMPDIR", self.folder);
        run_until(command, self.deadline, self.stop)
    }

    fn fill(&self, text: &str) -> String {
        let library = self.matiec.as_deref().unwrap_or(Path::new("")).to_string_lossy();
        let Export { name, package, .. } = self.export;
        let package = package.as_ref().map(|package| format!("{package}."));
        text.replace("{name}", name)
            .replace("{NAME}", &name.to_uppercase())
            .replace("{package}", &package.unwrap_or_default())
            .replace("{matiec}", &library)
    }
}

fn program(step: &str) -> &str {
    step.split(' ').next().unwrap_or(step)
}

fn warns(output: &str) -> bool {
    ["warning:", "%warning", "(assertion warning)"]
        .iter()
        .any(|sign| output.to_lowercase().contains(sign))
}

fn complaint(step: &str, finished: &Finished) -> String {
    if finished.timed_out {
        return format!("{} ran out of time", program(step));
    }
    let lines: Vec<String> =
        finished.output.lines().take(12).map(|line| line.chars().take(200).collect()).collect();
    format!("{}: {}", program(step), lines.join("\n"))
}

/// The folder of `ieclib.txt`: `MATIEC_LIB`, or where a build or an installation puts it.
fn matiec_library() -> Option<PathBuf> {
    let compiler = which::which("iec2c").ok()?.canonicalize().ok()?;
    let beside = ["lib", "../lib", "../lib/matiec", "../share/matiec/lib"]
        .map(|path| compiler.with_file_name(path));
    std::env::var_os("MATIEC_LIB")
        .map(PathBuf::from)
        .into_iter()
        .chain(beside)
        .find(|folder| folder.join("ieclib.txt").is_file())
}
