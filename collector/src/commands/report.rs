//! `perfolio report`: writes the self-contained page.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use perfolio_shared::report::Opening;

use crate::input::ImportArguments;
use crate::{page, terminal};

/// Write one HTML file that shows a run and compares it with baselines, offline
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio report after.pfl --baseline before.pfl -o report.html --open
  perfolio report -o viewer.html")]
pub struct Arguments {
    /// The current run. Without one, the page is a viewer to drop files on
    input: Option<PathBuf>,
    /// A run to compare with; up to 10
    #[arg(short, long, value_name = "INPUT", requires = "input")]
    baseline: Vec<PathBuf>,
    /// The page to write, or - for standard output
    #[arg(short, long, value_name = "R.html")]
    output: PathBuf,
    /// Show the page in a browser
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    import: ImportArguments,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let Arguments { input, baseline, output, open, import } = arguments;
    ensure!(!open || output.as_os_str() != "-", "--open needs a file; give -o its name");
    let paths = Vec::from_iter(input.into_iter().chain(baseline));
    let inputs = import.open_all(&paths)?;
    for input in &inputs {
        for warning in &input.session.warnings {
            terminal::warning(&format!("{}: {warning}", input.name));
        }
    }
    page::write(&output, &inputs, Opening::default())?;
    if open {
        page::open_in_browser(&output);
    }
    Ok(ExitCode::SUCCESS)
}
