//! One module a command, each with its `Arguments` and a `run` that returns the exit status.

pub mod import;
pub mod report;
