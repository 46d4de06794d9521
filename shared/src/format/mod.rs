//! The session file, as `docs/format.md` specifies it.

mod calls;
mod frame;
mod hits;
mod reader;
mod samples;
mod series;
mod tables;
#[cfg(test)]
mod tests;
mod wire;
mod writer;

pub use frame::MAGIC;
pub use hits::{OpenBlock, PackedBlock, Repeats};
pub use reader::read_session;
pub use writer::{SessionWriter, write_session};

/// The most hits, and the most table cells, in a session. Compression lets a tiny file claim far more.
pub const MAX_VALUES: u64 = if cfg!(target_family = "wasm") { 200_000_000 } else { 2_000_000_000 };

#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum FormatError {
    #[error("not a perfolio session: it does not start as one")]
    NotASession,
    #[error("the session needs a newer perfolio: {0}")]
    TooNew(String),
    #[error(
        "the session is damaged at byte {offset}: {fault}. Copy it again from its source, or keep the part \
         before the damage with `head -c {offset}`"
    )]
    Damaged { offset: usize, fault: Fault },
    #[error(
        "the session holds over {} hits or values, more than can be opened here. Record for a shorter time, \
         or with --max-size",
        crate::units::format_count(MAX_VALUES)
    )]
    TooLarge,
}

/// What is wrong inside one chunk.
#[derive(Clone, Debug, thiserror::Error, PartialEq, Eq)]
pub enum Fault {
    #[error("its checksum does not match")]
    Checksum,
    #[error("it refers to a {0} that is not defined")]
    Undefined(&'static str),
    #[error("its {0} cannot be decoded")]
    Malformed(&'static str),
}

impl From<Fault> for std::io::Error {
    fn from(fault: Fault) -> Self {
        Self::new(std::io::ErrorKind::InvalidInput, format!("a chunk cannot be written: {fault}"))
    }
}
