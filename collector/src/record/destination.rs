//! Opens the file or stream that a recording is written to.

use std::fs::{self, File};
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

use crate::output;

/// Where the session will go. An old file there stays whole until the target has started.
pub enum Destination {
    Stream(File),
    Draft { draft: NamedTempFile, path: PathBuf },
}

impl Destination {
    pub fn prepare(path: &Path) -> Result<Self> {
        if path == Path::new("-") {
            ensure!(!io::stdout().is_terminal(), "a session is binary; redirect it, as in `-o - > run.pfl`");
            return Ok(Self::Stream(io::stdout().as_fd().try_clone_to_owned()?.into()));
        }
        let prepared = match fs::metadata(path) {
            Ok(existing) if !existing.is_file() => File::create(path).map(Self::Stream).map_err(Into::into),
            existing => {
                let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
                let permissions = existing.ok().map(|existing| existing.permissions());
                output::draft_beside(&path, permissions).map(|draft| Self::Draft { draft, path })
            }
        };
        prepared.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn commit(self) -> Result<File> {
        match self {
            Self::Stream(file) => Ok(file),
            Self::Draft { draft, path } => {
                draft.persist(&path).with_context(|| format!("cannot write {}", path.display()))
            }
        }
    }
}
