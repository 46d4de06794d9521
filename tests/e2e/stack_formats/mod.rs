//! What `perfolio calls` reports for the profiles of other tools.

mod hpctoolkit;
mod recursion;
mod stacks;
mod xhprof;
mod xhprof_reports;

use std::path::Path;

use anyhow::Result;
use perfolio_tests::cli::{Outcome, perfolio, reference_fixture};
use serde_json::Value;

fn calls(input: &Path, options: &[&str]) -> Result<Value> {
    Outcome::of(perfolio()?.arg("calls").arg(input).arg("--json").args(options))?.json()
}

/// The report on a fixture, which must be the same under a name that gives no hint and from a session file.
fn calls_three_ways(fixture: &str, options: &[&str]) -> Result<Value> {
    let (original, folder) = (reference_fixture(fixture), tempfile::tempdir()?);
    let (nameless, session) = (folder.path().join("data"), folder.path().join("run.pfl"));
    std::fs::copy(&original, &nameless)?;
    Outcome::of(perfolio()?.arg("import").arg(&original).arg("-o").arg(&session))?.succeeded()?;
    let report = calls(&original, options)?;
    assert!(calls(&nameless, options)? == report, "{fixture} reads differently under another name");
    assert!(calls(&session, options)? == report, "{fixture} reads differently from a session file");
    Ok(report)
}

fn expected(fixture: &str) -> Result<Value> {
    Ok(serde_json::from_slice(&std::fs::read(reference_fixture(fixture))?)?)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or(f64::NAN)
}

fn is_close(ours: &Value, theirs: &Value) -> bool {
    (number(ours) - number(theirs)).abs() <= 1e-6 + 1e-9 * number(theirs).abs()
}

fn function<'a>(report: &'a Value, name: &str) -> &'a Value {
    items(&report["functions"]).iter().find(|row| row["name"] == name).unwrap_or(&Value::Null)
}
