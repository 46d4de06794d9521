//! One module a command, each with its `Arguments` and a `run` that returns the exit status.

pub mod bench;
pub mod calls;
pub mod compare;
pub mod completions;
pub mod demo;
pub mod doctor;
pub mod explain;
pub mod export;
pub mod import;
pub mod info;
pub mod merge;
pub mod nvp;
pub mod probes;
pub mod record;
pub mod report;
pub mod rows;
pub mod site;
pub mod stats;
