//! Python with a package of another project, to compare against.

use std::process::Command;

use anyhow::Result;

use crate::cli::{Outcome, checkout};

/// The interpreter of a virtual environment under `target/` that has `package`, installed on first use.
pub fn with_package(package: &str) -> Result<Command> {
    let environment = checkout().join("target/python").join(package);
    let python = || Command::new(environment.join("bin/python"));
    if Outcome::of(python().args(["-c", &format!("import {package}")])).and_then(Outcome::succeeded).is_err()
    {
        Outcome::of(Command::new("python3").args(["-m", "venv"]).arg(&environment))?.succeeded()?;
        Outcome::of(python().args(["-m", "pip", "install", "--quiet", package]))?.succeeded()?;
    }
    Ok(python())
}
