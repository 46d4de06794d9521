//! `perfolio merge` and `perfolio export`, on real recordings.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use perfolio_tests::cli::{Outcome, built_program, perfolio, reference_fixture, stats_json};
use perfolio_tests::python;
use perfolio_tests::recording::Recording;
use serde_json::{Value, json};
use tempfile::TempDir;

const FIGURES: [&str; 6] = ["count", "min", "p50", "p99", "p99.9", "max"];

fn record(step: &str) -> Result<Recording> {
    Recording::of(&[], Command::new(built_program("perfolio-subject")?).arg(step))?.succeeded()
}

fn export(input: &Path, folder: &TempDir, name: &str) -> Result<PathBuf> {
    let output = folder.path().join(name);
    Outcome::of(perfolio()?.arg("export").arg(input).arg("-o").arg(&output))?.succeeded()?;
    Ok(output)
}

/// The figures of the first column with this name among `tables`.
fn figures(tables: &[Value], column: &str) -> Vec<f64> {
    let mut columns = tables.iter().flat_map(|table| table["columns"].as_array().unwrap());
    let column =
        columns.find(|other| other["name"] == column).unwrap_or_else(|| panic!("{column} in {tables:?}"));
    FIGURES.iter().map(|figure| column[figure].as_f64().unwrap()).collect()
}

fn tables(input: &Path, options: &[&str]) -> Result<Vec<Value>> {
    Ok(serde_json::from_value(stats_json(input, options)?["tables"].take())?)
}

#[track_caller]
fn assert_near(ours: &[f64], theirs: &[f64], tolerance: f64) {
    let is_near =
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{ours:?} and {theirs:?}");
}

#[test]
fn each_origin_of_a_merged_session_has_the_statistics_of_its_input() -> Result<()> {
    let (first, second, merged) =
        (record("orders=300")?, record("orders=500")?, tempfile::NamedTempFile::new()?);
    let mut merge = perfolio()?;
    merge.arg("merge").args([&first.path, &second.path]).args(["--origins", "a,b", "-o"]).arg(merged.path());
    Outcome::of(&mut merge)?.succeeded()?;
    for (origin, input) in [("origin == 'a'", &first.path), ("origin == 'b'", &second.path)] {
        let part = tables(merged.path(), &["--filter", origin])?;
        assert_near(&figures(&part, "total"), &figures(&tables(input, &[])?, "total"), 1.0);
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference fixtures"]
fn transactions_that_cross_threads_do_not_join_across_origins() -> Result<()> {
    let (input, merged) = (reference_fixture("xpedite/extraCrossThread"), tempfile::NamedTempFile::new()?);
    Outcome::of(
        perfolio()?.arg("merge").args([&input, &input]).args(["--origins", "a,b", "-o"]).arg(merged.path()),
    )?
    .succeeded()?;
    let original = figures(&tables(&input, &[])?, "total");
    for origin in ["origin == 'a'", "origin == 'b'"] {
        assert_eq!(figures(&tables(merged.path(), &["--filter", origin])?, "total"), original);
    }
    Ok(())
}

#[test]
fn csv_and_trace_events_read_back_with_the_same_statistics() -> Result<()> {
    let (recording, folder) = (record("orders=400")?, tempfile::tempdir()?);
    let original = tables(&recording.path, &[])?;
    let csv = tables(&export(&recording.path, &folder, "rows.csv")?, &[])?;
    assert_near(&figures(&csv, "total (ns)"), &figures(&original, "total"), 1e-6);
    assert_near(
        &figures(&csv, "order:begin -> parsed (ns)"),
        &figures(&original, "order:begin -> parsed"),
        1e-6,
    );

    let spans = tables(&export(&recording.path, &folder, "trace.json")?, &[])?;
    for (span, column) in [("order", "total"), ("order:begin -> parsed", "order:begin -> parsed")] {
        let table = Vec::from_iter(spans.iter().find(|table| table["name"] == span).cloned());
        let mut nanoseconds = figures(&table, "dur");
        nanoseconds[1..].iter_mut().for_each(|microseconds| *microseconds *= 1e3);
        assert_near(&nanoseconds, &figures(&original, column), 1.01);
    }
    Ok(())
}

#[test]
fn a_format_that_does_not_suit_the_session_is_refused_and_writes_nothing() -> Result<()> {
    let (recording, folder) = (record("orders=3")?, tempfile::tempdir()?);
    for (name, reason) in [("stacks.folded", "--sample"), ("rows.txt", "--to")] {
        assert!(export(&recording.path, &folder, name).unwrap_err().to_string().contains(reason));
        assert!(!folder.path().join(name).exists());
    }
    Ok(())
}

#[test]
#[ignore = "installs DuckDB"]
fn duckdb_computes_the_same_percentiles_from_parquet() -> Result<()> {
    let script = r#"
import duckdb, json, sys
rows = duckdb.read_parquet(sys.argv[1])
print(json.dumps({
    "figures": rows.aggregate("[count(total), min(total)] || quantile_cont(total, [0.5, 0.99, 0.999]) || [max(total)]").fetchall()[0][0],
    "tables": rows.aggregate('list(distinct "table")').fetchall()[0][0],
    "age": rows.aggregate("max(abs(epoch(now()) - epoch(wall_time)))").fetchall()[0][0],
    "groups": duckdb.execute("select max(row_group_id) + 1 from parquet_metadata(?)", [sys.argv[1]]).fetchall()[0][0],
}))"#;
    let (recording, folder) = (record("orders=140000")?, tempfile::tempdir()?);
    let parquet = export(&recording.path, &folder, "rows.parquet")?;
    let theirs = Outcome::of(python::with_package("duckdb")?.args(["-c", script]).arg(parquet))?.json()?;
    let ours = figures(&tables(&recording.path, &[])?, "total");
    assert_near(&serde_json::from_value::<Vec<f64>>(theirs["figures"].clone())?, &ours, 1e-6);
    assert_eq!((&theirs["tables"], &theirs["groups"]), (&json!(["order"]), &json!(2)));
    assert!(theirs["age"].as_f64().unwrap() < 3600.0);
    Ok(())
}
