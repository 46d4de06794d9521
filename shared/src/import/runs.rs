//! Opens a file that may be a report, which holds several runs.

use std::io::Read;

use super::{File, ImportError, ImportOptions, open_file};
use crate::format::read_session;
use crate::report;
use crate::session::Session;

/// A session, and what to call it.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedSession {
    pub name: String,
    pub session: Session,
}

impl NamedSession {
    pub fn new(file_name: &str, session: Session) -> Self {
        Self { name: session.name(file_name).to_owned(), session }
    }
}

/// The current session of a report and then its baselines, or the one session of any other file. Never empty.
pub fn open_runs(
    name: &str,
    content: impl Read,
    options: &ImportOptions,
) -> Result<Vec<NamedSession>, ImportError> {
    let file = File::new(name, content)?;
    if !report::is_report(&file.head) {
        return Ok(vec![NamedSession::new(name, open_file(name, file.content, options)?)]);
    }
    let sessions = report::extract(&file.into_bytes()?)?.sessions;
    if sessions.is_empty() {
        return Err(report::ReportError::NoSession.into());
    }
    let open = |report::EmbeddedSession { name, bytes }| {
        Ok(NamedSession { name, session: options.apply(read_session(&bytes)?)? })
    };
    sessions.into_iter().map(open).collect()
}
