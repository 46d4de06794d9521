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
    pub fn of(command: &mut Command) -> Result<Self> {
        // A child starts with its parent's peak, so that is brought down to what the parent holds now.
        std::fs::write("/proc/self/clear_refs", "5")?;
        let start = Instant::now();
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let stdout = std::io::read_to_string(child.stdout.take().context("no standard output")?)?;
        let mut status = 0;
        // SAFETY: `rusage` is plain integers, so zeros are valid, and both pointers outlive the call.
        let (waited, usage) = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage), usage)
        };
        ensure!(waited > 0 && status == 0, "{command:?} failed with wait status {status}");
        Ok(Self {
            seconds: start.elapsed().as_secs_f64(),
            peak_bytes: usage.ru_maxrss as f64 * 1024.0,
            stdout,
        })
    }
}
