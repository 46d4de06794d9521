//! `perfolio completions`: a script that lets a shell complete commands and options.

use std::process::ExitCode;

use anyhow::Result;
use clap_complete::Shell;

use crate::output;

/// Print the completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(perfolio completions bash)
  perfolio completions fish > ~/.config/fish/completions/perfolio.fish")]
pub struct Arguments {
    /// The shell to complete in
    shell: Shell,
}

pub fn run(arguments: Arguments, mut command: clap::Command) -> Result<ExitCode> {
    // The generator panics if a write fails, which one to memory cannot.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "perfolio", &mut script);
    output::print(script)?;
    Ok(ExitCode::SUCCESS)
}
