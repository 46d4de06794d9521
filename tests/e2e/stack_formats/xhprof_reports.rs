//! The reports on real XHProf profiles, against MediaWiki's `XhprofData` and XHProf's own library.

use std::collections::BTreeSet;

use anyhow::Result;
use perfolio_tests::cli::reference_fixture;
use serde_json::Value;

use super::{calls, expected, function, is_close, items, number, text};

/// Runs `check` on each profile that has a file of its own, with a way to get reports on it.
fn for_each_run(check: impl Fn(&Value, &dyn Fn(&[&str]) -> Result<Value>) -> Result<()>) -> Result<()> {
    let expectations = expected("xhprof/expected.json")?;
    let runs = Vec::from_iter(items(&expectations["runs"]).iter().filter(|run| run["line"].is_null()));
    assert_eq!(runs.len(), 7);
    runs.into_iter().try_for_each(|run| {
        let input = reference_fixture(&format!("xhprof/{}", text(&run["inputs"][0])));
        check(run, &|options| calls(&input, &[options, &["--keep-recursion"]].concat()))
    })
}

fn names(rows: &Value) -> Vec<&str> {
    items(rows).iter().map(|row| row.as_str().unwrap_or(text(&row["name"]))).collect()
}

#[test]
#[ignore = "needs the reference fixtures"]
fn statistics_of_a_call_match() -> Result<()> {
    for_each_run(|run, report| {
        // The class rounds fractional counts of calls up, which gives one function 128% of the run.
        if run["name"] == "yaml-averaged" {
            return Ok(());
        }
        let complete = &expected(&format!("xhprof/{}", text(&run["metrics_file"])))?["complete"];
        for metric in items(&run["metrics"]).iter().map(text) {
            let report = report(&["--metric", metric])?;
            for row in items(complete) {
                let (ours, theirs) = (function(&report, text(&row["name"])), &row[metric]);
                let keys = [
                    ("call_min", "min"),
                    ("call_mean", "mean"),
                    ("call_max", "max"),
                    ("inclusive_percent", "percent"),
                ];
                assert!(keys.iter().all(|(a, b)| is_close(&ours[a], &theirs[b])), "{ours} is not {theirs}");
                // The class never divides its sum of squared deviations by the number of calls.
                let squares = number(&ours["call_variance"]) * number(&ours["calls"]);
                assert!(is_close(&squares.into(), &theirs["variance"]), "{ours} is not {theirs}");
            }
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the reference fixtures"]
fn callers_and_callees_match() -> Result<()> {
    for_each_run(|run, report| {
        for theirs in items(&run["neighbours"]) {
            let ours = report(&["--function", text(&theirs["name"])]);
            // The class gives a misspelt name no neighbours. To us it is an error.
            if theirs["name"] == "no_such_function" {
                assert!(ours.is_err_and(|error| error.to_string().contains("no function is named")));
                continue;
            }
            let ours = ours?;
            for side in ["callers", "callees"] {
                assert_eq!(
                    BTreeSet::from_iter(names(&ours[side])),
                    BTreeSet::from_iter(names(&theirs[side]))
                );
            }
        }
        Ok(())
    })
}

fn callees_along(path: &Value) -> Vec<&str> {
    let edges = path.get("edges").unwrap_or(&path["edges_until_first_repeat"]);
    names(edges).into_iter().filter_map(|edge| edge.rsplit("==>").next()).collect()
}

#[test]
#[ignore = "needs the reference fixtures"]
fn critical_paths_match_and_end_on_a_cycle() -> Result<()> {
    for_each_run(|run, report| {
        for metric in items(&run["metrics"]).iter().map(text) {
            let ours = report(&["--metric", metric, "--view", "critical-path"])?;
            assert_eq!(
                names(&ours["path"]),
                callees_along(&run["critical_path"][metric]),
                "{} {metric}",
                run["name"]
            );
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the reference fixtures"]
fn pruning_keeps_the_same_functions_with_their_true_values() -> Result<()> {
    for_each_run(|run, report| {
        let Some(theirs) = run.get("pruned") else { return Ok(()) };
        let include = names(&theirs["include"]).into_iter().flat_map(|name| ["--include", name]);
        let (ours, whole) =
            (report(&Vec::from_iter(include.chain(["--view", "critical-path"])))?, report(&[])?);
        let kept = [names(&theirs["complete"]), names(&theirs["rows_without_metrics"])].concat();
        assert_eq!(BTreeSet::from_iter(names(&ours["functions"])), BTreeSet::from_iter(kept));
        assert_eq!(names(&ours["path"]), callees_along(&theirs["critical_path_wt"]));
        // The class drops the neighbours' other edges, which inflates their exclusive values.
        assert!(items(&ours["functions"]).iter().all(|row| row == function(&whole, text(&row["name"]))));
        Ok(())
    })
}

#[test]
#[ignore = "needs the reference fixtures"]
fn differences_match() -> Result<()> {
    let before = reference_fixture("xhprof/site-before.xhprof");
    let options = ["--keep-recursion", "--baseline", &before.to_string_lossy()];
    let report = calls(&reference_fixture("xhprof/site-after.xhprof"), &options)?;
    let differences = expected("xhprof/site.diff.json")?;
    assert_eq!(items(&report["functions"]).len(), items(&differences).len());
    for theirs in items(&differences) {
        let ours = function(&report, text(&theirs["name"]));
        assert_eq!(ours["calls_change"], theirs["ct"]);
        for metric in ["wt", "cpu", "mu", "pmu"] {
            assert_eq!(ours["metrics"][metric]["inclusive_change"], theirs[metric]);
            assert_eq!(ours["metrics"][metric]["exclusive_change"], theirs[format!("excl_{metric}")]);
        }
    }
    Ok(())
}
