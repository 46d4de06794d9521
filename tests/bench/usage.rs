//! The time and memory that a command takes.

use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

pub struct Usage {
    pub seconds: f64,
    /// NaN if it was too low to tell from this process's own.
    pub peak_bytes: f64,
    pub stdout: String,
}

/// A child starts with its parent's peak, so this brings that down to what is in use. Gives the new peak in bytes.
fn lower_own_peak() -> Result<f64> {
    // SAFETY: it only gives free memory back to the system.
    unsafe { libc::malloc_trim(0) };
    std::fs::write("/proc/self/clear_refs", "5")?;
    let status = std::fs::read_to_string("/proc/self/status")?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB"));
    Ok(peak.context("the kernel gives no peak memory")?.parse::<f64>()? * 1024.0)
}

impl Usage {
    /// Runs `command`, which must succeed.
    pub fn of(command: &mut Command) -> Result<Self> {
        let inherited_bytes = lower_own_peak()?;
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
            peak_bytes: Some(usage.ru_maxrss as f64 * 1024.0)
                .filter(|&peak| peak > inherited_bytes)
                .unwrap_or(f64::NAN),
            stdout,
        })
    }
}
