//! Writes tables and call profiles in other tools' formats. Nothing here is built for the page.

mod csv;
mod folded;
mod parquet;
mod pprof;
mod sheet;
mod stacks;
#[cfg(test)]
mod tests;
mod trace_events;

pub use self::csv::csv;
pub use self::parquet::parquet;
pub use folded::folded;
pub use pprof::pprof;
pub use trace_events::trace_events;

use crate::calls::CallsError;

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// Says why the session does not suit the format, and which does.
    #[error("{0}")]
    Unsuited(String),
    #[error(transparent)]
    Calls(#[from] CallsError),
    #[error(transparent)]
    Parquet(#[from] ::parquet::errors::ParquetError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

impl From<::csv::Error> for ExportError {
    fn from(error: ::csv::Error) -> Self {
        Self::Io(match error.into_kind() {
            ::csv::ErrorKind::Io(error) => error,
            other => std::io::Error::other(format!("{other:?}")),
        })
    }
}
