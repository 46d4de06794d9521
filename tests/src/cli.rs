//! Runs the real `perfolio` binary.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

/// The root of the checkout.
pub fn checkout() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

/// A file or folder among other tools' recordings, which are kept outside the checkout: in the folder that
/// `PERFOLIO_FIXTURES` names, or else beside it.
pub fn reference_fixture(path: &str) -> PathBuf {
    let folder = std::env::var_os("PERFOLIO_FIXTURES").unwrap_or("../shared/fixtures".into());
    checkout().join(folder).join(path)
}

/// A program built with the same profile as the running test or benchmark.
pub fn built_program(name: &str) -> Result<PathBuf> {
    let running = std::env::current_exe()?;
    let found = running.ancestors().skip(1).take(2).map(|dir| dir.join(name)).find(|path| path.is_file());
    found.with_context(|| format!("{name} is not built; `make test` builds it"))
}

pub fn perfolio() -> Result<Command> {
    Ok(Command::new(built_program("perfolio")?))
}

/// How a finished command ended and what it printed.
#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Result<Self> {
        let output = command.output()?;
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ok(Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) })
    }

    pub fn succeeded(self) -> Result<Self> {
        ensure!(self.status == Some(0), "exit status {:?}\n{}", self.status, self.stderr);
        Ok(self)
    }

    pub fn json(self) -> Result<serde_json::Value> {
        Ok(serde_json::from_str(&self.succeeded()?.stdout)?)
    }
}

pub fn run(arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Outcome> {
    Outcome::of(perfolio()?.args(arguments))
}

/// The output of `perfolio stats INPUT --json OPTIONS`.
pub fn stats_json(input: &Path, options: &[&str]) -> Result<serde_json::Value> {
    Outcome::of(perfolio()?.arg("stats").arg(input).arg("--json").args(options))?.json()
}
