//! The model, session format, importers and analysis of perfolio.
//!
//! Data flows one way: a file becomes a [`session::Session`], and analysis turns that into typed results, which
//! the terminal and the page only display. This crate knows neither the operating system nor the browser.

#![forbid(unsafe_code)]

pub mod calls;
pub mod compare;
pub mod environment;
pub mod explain;
#[cfg(not(target_family = "wasm"))]
pub mod export;
pub mod expr;
pub mod format;
pub mod frame;
pub mod grid;
pub mod import;
pub mod merge;
pub mod nvp;
pub mod order;
pub mod parallel;
pub mod query;
pub mod redact;
pub mod report;
pub mod samples;
pub mod session;
pub mod site;
pub mod stats;
pub mod table;
pub mod topdown;
pub mod trace;
pub mod transactions;
pub mod units;
