//! The time and memory that a command takes.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub struct Usage {
    pub seconds: f64,
    pub peak_bytes: f64,
    pub stdout: String,
}

impl Usage {
    /// Runs `command`, which must succeed.
    pub fn of(command: &Command) -> Result<Self> {
        Self::with_input(command, Stdio::null())
    }

    pub fn with_input(command: &Command, input: Stdio) -> Result<Self> {
        // A child starts with its parent's peak memory, so the parent has to be a small program.
        let (mut time, peak) = (Command::new("time"), tempfile::NamedTempFile::new()?);
        time.args(["--format", "%M", "--output"]).arg(peak.path());
        time.arg(command.get_program()).args(command.get_args()).stdin(input).stderr(Stdio::null());
        time.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        time.current_dir(command.get_current_dir().unwrap_or(".".as_ref()));
        let start = Instant::now();
        let output = time.output().context("GNU time is needed; Debian has it in the package time")?;
        let seconds = start.elapsed().as_secs_f64();
        ensure!(output.status.success(), "{command:?} failed ({})", output.status);
        let kibibytes: f64 = std::fs::read_to_string(peak)?.trim().parse()?;
        Ok(Self { seconds, peak_bytes: kibibytes * 1024.0, stdout: String::from_utf8(output.stdout)? })
    }
}
