use crate::shell::{output, root, run, scratch};
use anyhow::{Context, Result};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Runs the scripts in `xtask/peers`.
pub struct Peers {
    python: PathBuf,
}

impl Peers {
    pub fn new(python: Option<PathBuf>) -> Result<Self> {
        if let Some(python) = python {
            return Ok(Self { python });
        }
        let environment = scratch("peers")?;
        let python = environment.join("bin/python");
        if !python.exists() {
            run(Command::new("python3").args(["-m", "venv"]).arg(&environment))?;
        }
        let requirements = root().join("xtask/peers/requirements.txt");
        run(Command::new(&python)
            .args(["-m", "pip", "install", "--quiet", "-r"])
            .arg(requirements))?;
        Ok(Self { python })
    }

    /// Builds `rbfnet` from this checkout, unless the Python already reads it from there.
    pub fn install_package(&self) -> Result<()> {
        let folder = root().join("crates/rbf-python");
        let found = output(
            Command::new(&self.python).args(["-c", "import rbfnet; print(rbfnet.__file__)"]),
        );
        if found.is_ok_and(|path| Path::new(&path).starts_with(&folder)) {
            return Ok(());
        }
        run(Command::new(&self.python).args(["-m", "pip", "install", "--quiet"]).arg(folder))
    }

    /// One figure from `throughput.py`.
    pub fn figure(&self, arguments: &[&str], key: &str) -> Result<f64> {
        number(
            self.run("throughput.py", arguments, false)?
                .first()
                .context("the peer printed nothing")?,
            key,
        )
    }

    /// The JSON lines that a script prints.
    pub fn run(&self, script: &str, arguments: &[&str], one_core: bool) -> Result<Vec<Value>> {
        let mut command =
            Command::new(if one_core { "taskset".as_ref() } else { self.python.as_os_str() });
        if one_core {
            command.args(["-c", "0"]).arg(&self.python);
        }
        let lines = output(command.arg(root().join("xtask/peers").join(script)).args(arguments))?;
        lines.lines().map(|line| Ok(serde_json::from_str(line)?)).collect()
    }
}

pub fn number(line: &Value, key: &str) -> Result<f64> {
    line[key].as_f64().with_context(|| format!("no number {key:?} in {line}"))
}

/// The fastest of `repeats` XGBoost fits on one data set.
pub fn xgboost(peers: &Peers, data: &Path, name: &str, repeats: usize) -> Result<Value> {
    let folder = data.to_string_lossy();
    let arguments: Vec<&str> =
        [&*folder, name].into_iter().chain(vec!["xgboost"; repeats]).collect();
    let seconds = |line: &Value| line["seconds"].as_f64().unwrap_or(f64::INFINITY);
    let runs = peers.run("accuracy.py", &arguments, false)?;
    runs.into_iter().min_by(|a, b| seconds(a).total_cmp(&seconds(b))).context("XGBoost did not run")
}
