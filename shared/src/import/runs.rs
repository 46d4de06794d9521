//! Opens a file that may be a report, which holds several runs.

use std::io::Read;

use super::{File, ImportError, ImportOptions, open_file};
use crate::format::read_session;
use crate::report;
use crate::session::Run;

/// The current session of a report and then its baselines, or the one session of any other file. Never empty.
pub fn open_runs(name: &str, content: impl Read, options: &ImportOptions) -> Result<Vec<Run>, ImportError> {
    let file = File::new(name, content)?;
    if !report::is_report(&file.head) {
        return Ok(vec![Run::new(name, open_file(name, file.content, options)?)]);
    }
    let sessions = report::extract(&file.into_bytes()?)?.sessions;
    if sessions.is_empty() {
        return Err(report::ReportError::NoSession.into());
    }
    open_embedded(sessions, options)
}

pub fn open_embedded(
    sessions: Vec<report::EmbeddedSession>,
    options: &ImportOptions,
) -> Result<Vec<Run>, ImportError> {
    let open = |report::EmbeddedSession { name, bytes }| {
        Ok(Run { name, session: options.apply(read_session(&bytes)?)? })
    };
    sessions.into_iter().map(open).collect()
}
