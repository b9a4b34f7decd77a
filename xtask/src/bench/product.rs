//! Running the product as users do, and reading the data sets.

use crate::shell::{cargo, output, root, run, scratch};
use anyhow::{Context, Result, ensure};
use rbf_fixtures::Random;
use rbf_io::{Measurements, OutputFile, TableOptions, TableReader};
use rbf_train::{Column, Dataset};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

/// The `rbf` of a default release build.
pub struct Product(PathBuf);

pub struct Cost {
    pub seconds: f64,
    pub megabytes: f64,
}

impl Product {
    pub fn build() -> Result<Self> {
        run(&mut cargo([
            "build",
            "--quiet",
            "--release",
            "--package",
            "rbf-cli",
            "--package",
            "xtask",
        ]))?;
        Ok(Self(root().join("target/release/rbf")))
    }

    /// What a command prints with `--json`.
    pub fn json(&self, words: &[&dyn AsRef<OsStr>]) -> Result<serde_json::Value> {
        Ok(output(Command::new(&self.0).args(words).arg("--json"))?.parse()?)
    }

    /// The wall time and peak memory of one command. `options` is split at blanks.
    pub fn measure(&self, words: &[&dyn AsRef<OsStr>], options: &str) -> Result<Cost> {
        let mut command = Command::new("/usr/bin/time");
        command.args(["-f", "%M"]).arg(&self.0).args(words).args(options.split_whitespace());
        command.stdout(Stdio::null());
        let start = Instant::now();
        let output = command.output().context("GNU time measures the memory (Debian: time)")?;
        let (seconds, log) =
            (start.elapsed().as_secs_f64(), String::from_utf8_lossy(&output.stderr));
        ensure!(output.status.success(), "{command:?} failed:\n{log}");
        Ok(Cost {
            seconds,
            megabytes: log.lines().last().unwrap_or_default().parse::<f64>()? * 1024e-6,
        })
    }

    /// The fastest runs on one thread and on two. They take turns, for at least `seconds` and twice
    /// each, so that a slow spell of the machine does not pass for a matter of threads.
    pub fn on_one_and_two_threads(
        &self,
        seconds: f64,
        words: &[&dyn AsRef<OsStr>],
        options: &str,
    ) -> Result<[Cost; 2]> {
        let (start, mut rounds) = (Instant::now(), 0);
        let mut best = [(); 2].map(|()| Cost { seconds: f64::INFINITY, megabytes: 0.0 });
        while rounds < 2 || start.elapsed().as_secs_f64() < seconds {
            for (threads, best) in (1..).zip(&mut best) {
                let cost = self.measure(words, &format!("{options} --threads {threads}"))?;
                if cost.seconds < best.seconds {
                    *best = cost;
                }
            }
            rounds += 1;
        }
        Ok(best)
    }

    /// The fastest of several runs.
    pub fn fastest(
        &self,
        repeats: usize,
        words: &[&dyn AsRef<OsStr>],
        options: &str,
    ) -> Result<Cost> {
        let costs =
            (0..repeats).map(|_| self.measure(words, options)).collect::<Result<Vec<_>>>()?;
        costs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("no run")
    }
}

pub fn read(path: &Path) -> Result<Measurements> {
    Ok(TableReader::open(path, &TableOptions::default())?.read_measurements(&[], true)?)
}

/// The last column is the target.
pub fn dataset(table: &Measurements) -> Result<Dataset<'_>> {
    let mut columns: Vec<_> = table
        .names
        .iter()
        .zip(&table.columns)
        .map(|(name, values)| Column::new(name, values))
        .collect();
    let target = columns.split_off(columns.len().saturating_sub(1));
    Ok(Dataset::new(columns, target)?)
}

pub const DATA_SETS: [&str; 8] =
    ["concrete", "energy", "power", "kin8nm", "california", "naval", "pol", "protein"];

pub const SMALL_REAL_SETS: [&str; 3] = ["machine", "autompg", "pendulum"];

/// The names of the sets in a folder, in order.
pub fn sets_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir().with_context(|| folder.display().to_string())? {
        names.extend(
            entry?.file_name().to_string_lossy().strip_suffix("_train.csv").map(String::from),
        );
    }
    names.sort();
    Ok(names)
}

/// A simulated table of smooth data with noise, written once. Its target is `y`.
pub fn simulated(rows: usize, inputs: usize) -> Result<PathBuf> {
    let path = scratch("bench")?.join(format!("simulated_{rows}x{inputs}.csv"));
    if path.exists() {
        return Ok(path);
    }
    let (mut file, random) = (OutputFile::create(&path)?, &mut Random::new(rows as u64));
    let names: Vec<String> = (1..=inputs).map(|j| format!("x{j}")).chain(["y".into()]).collect();
    let mut text = Vec::new();
    rbf_io::write_header(&names, &mut text)?;
    for row in 0..rows {
        let mut values = random.vector(inputs, 0.0, 1.0);
        // Friedman's first function.
        let x = |j: usize| values[j % inputs];
        let y = 10.0 * (std::f64::consts::PI * x(0) * x(1)).sin()
            + 20.0 * (x(2) - 0.5).powi(2)
            + 10.0 * x(3)
            + 5.0 * x(4);
        values.push(y + random.normal());
        values.iter_mut().for_each(|value| *value = (*value * 1e8).round() / 1e8);
        rbf_io::write_rows(&values, inputs + 1, &mut text);
        if text.len() > 1 << 20 || row + 1 == rows {
            file.append(&std::mem::take(&mut text))?;
        }
    }
    file.commit()?;
    Ok(path)
}

/// A fit of a set's training file, whose last column is the target.
pub fn fit_with(folder: &Path, name: &str, search: rbf::SearchOptions) -> Result<rbf::Model> {
    let train = folder.join(format!("{name}_train.csv"));
    let text = std::fs::read_to_string(&train)?;
    let target =
        text.lines().next().and_then(|header| header.rsplit(',').next()).context("no header")?;
    Ok(rbf::fit(
        &rbf::Table::file(&train),
        &rbf::Options { search, ..rbf::Options::for_target(target) },
    )?
    .0)
}
