//! `perfolio doctor`: says what this machine can record, by trying it.

use std::process::ExitCode;

use anyhow::Result;

/// Say what this machine can record, and how to enable the rest
#[derive(clap::Args)]
#[command(after_help = "Example:\n  perfolio doctor")]
pub struct Arguments {}

pub fn run(_: Arguments) -> Result<ExitCode> {
    let findings = std::cfg_select! {
        target_os = "linux" => crate::record::examine(),
        _ => vec![("recording", "no: it needs Linux; sessions recorded elsewhere can be read here".to_owned())],
    };
    let lines = findings
        .iter()
        .map(|(topic, finding)| format!("{topic:<20}{}\n", crate::terminal::printable(finding)));
    crate::output::write_whole("-".as_ref(), |output| {
        Ok(output.write_all(lines.collect::<String>().as_bytes())?)
    })?;
    Ok(ExitCode::SUCCESS)
}
