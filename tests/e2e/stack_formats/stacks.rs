//! Real profiles in the stack formats, against the values of speedscope, inferno and pprof.

use anyhow::Result;
use serde_json::Value;

use super::{calls_three_ways, expected, is_close, items, number, text};

/// Gives `check` each expected entry of a format, its file, and our report on that by the default metric.
fn for_each(format: &str, entries: usize, check: impl Fn(&Value, &str, &Value) -> Result<()>) -> Result<()> {
    let all = expected("stacks/expected.json")?;
    let chosen: Vec<&Value> = items(&all).iter().filter(|entry| entry["format"] == format).collect();
    assert_eq!(chosen.len(), entries);
    chosen.into_iter().try_for_each(|entry| {
        let file = format!("stacks/{}", text(&entry["file"]));
        println!("{file}");
        check(entry, &file, &calls_three_ways(&file, &[])?)
    })
}

fn top_rows(entry: &Value) -> impl Iterator<Item = &Value> {
    items(&entry["top_self"]).iter().chain(items(&entry["top_total"]))
}

/// Checks the total, and that each of their top rows is one of ours that `agrees` with it.
fn check_rows(report: &Value, entry: &Value, agrees: impl Fn(&Value, &Value) -> bool) {
    assert!(
        is_close(&report["total"], &entry["total_weight"]),
        "{} {}",
        report["total"],
        entry["total_weight"]
    );
    assert!(top_rows(entry).count() > 0);
    for theirs in top_rows(entry) {
        assert!(items(&report["functions"]).iter().any(|ours| agrees(ours, theirs)), "no row is {theirs}");
    }
}

fn has_values(ours: &Value, theirs: &Value) -> bool {
    is_close(&ours["exclusive"], &theirs["self"]) && is_close(&ours["inclusive"], &theirs["total"])
}

fn check_function_count(report: &Value, entry: &Value) {
    let busy = items(&report["functions"]).iter().filter(|row| number(&row["inclusive"]) != 0.0);
    assert_eq!(busy.count(), entry["functions"]);
}

fn check_exactly(report: &Value, entry: &Value) {
    check_rows(report, entry, |ours, theirs| ours["name"] == theirs["name"] && has_values(ours, theirs));
    check_function_count(report, entry);
}

#[test]
#[ignore = "needs the reference fixtures"]
fn folded_stacks_match() -> Result<()> {
    for_each("folded", 4, |entry, _, report| {
        check_exactly(report, entry);
        Ok(())
    })
}

/// We keep a symbol as perf prints it. inferno drops its parameters and a Java class's `L`, and writes `:` for
/// the `;` that a folded stack cannot hold.
fn as_inferno_names(symbol: &str) -> String {
    let name = symbol.split('(').next().unwrap_or(symbol).replace(';', ":");
    name.strip_prefix('L').filter(|class| class.contains('/')).unwrap_or(&name).to_owned()
}

#[test]
#[ignore = "needs the reference fixtures"]
fn perf_script_matches_and_keeps_every_event() -> Result<()> {
    for_each("perf-script", 6, |entry, file, report| {
        assert_eq!(report["metric"], entry["event_used"]);
        assert!(items(&report["warnings"]).is_empty());
        check_rows(report, entry, |ours, theirs| {
            as_inferno_names(text(&ours["name"])) == theirs["name"] && has_values(ours, theirs)
        });
        check_function_count(report, entry);
        for (event, count) in entry["samples_by_event"].as_object().into_iter().flatten() {
            let metric = if entry["unit"] == "period" { "samples" } else { event };
            assert_eq!(calls_three_ways(file, &["--metric", metric])?["total"], *count);
        }
        Ok(())
    })
}

#[test]
#[ignore = "needs the reference fixtures"]
fn every_sample_type_of_pprof_matches() -> Result<()> {
    for_each("pprof", 10, |entry, file, by_default| {
        assert_eq!(by_default["metric"] == entry["sample_type"], entry["is_default"]);
        let report = calls_three_ways(file, &["--metric", text(&entry["sample_type"])])?;
        assert_eq!(report["unit"], entry["unit"]);
        check_exactly(&report, entry);
        Ok(())
    })
}

/// speedscope adds the place to an anonymous function's name, and we add the column where a line has several.
fn is_same_script_function(ours: &Value, theirs: &Value) -> bool {
    let plain = |row: &Value| text(&row["name"]).split([' ', ')']).next().map(str::to_owned);
    let line = number(&theirs["line"]);
    plain(ours) == plain(theirs)
        && (line.is_nan() || line == 0.0 || text(&ours["place"]).ends_with(&line.to_string()))
}

/// speedscope moves `(program)` and `(garbage collector)` onto the stack of the sample before. That stack is a
/// guess, so we leave them where V8 put them, and an inclusive time can be short of theirs by as much as they took.
fn check_script_times(report: &Value, entry: &Value) {
    let is_moved = |row: &&Value| matches!(text(&row["name"]), "(program)" | "(garbage collector)");
    let moved: f64 =
        items(&report["functions"]).iter().filter(is_moved).map(|row| number(&row["exclusive"])).sum();
    check_rows(report, entry, |ours, theirs| {
        is_same_script_function(ours, theirs)
            && is_close(&ours["exclusive"], &theirs["self"])
            && (0.0..=moved).contains(&(number(&theirs["total"]) - number(&ours["inclusive"])))
    });
}

#[test]
#[ignore = "needs the reference fixtures"]
fn cpuprofiles_match_in_time_and_in_samples() -> Result<()> {
    for_each("cpuprofile", 3, |entry, file, report| {
        check_script_times(report, entry);
        let (counted, entry) = (calls_three_ways(file, &["--metric", "samples"])?, &entry["by_sample_count"]);
        check_rows(&counted, entry, |ours, theirs| {
            is_same_script_function(ours, theirs) && has_values(ours, theirs)
        });
        check_function_count(&counted, entry);
        Ok(())
    })
}

#[test]
#[ignore = "needs the reference fixtures"]
fn trace_events_match() -> Result<()> {
    for_each("trace-event", 5, |entry, _, report| {
        if entry["reading"] == "embedded CPU samples" {
            // speedscope hides the frame that DevTools runs to start the profiler. We hide nothing.
            let rows = items(&report["functions"]);
            let hidden = rows.iter().filter(|row| row["place"] == "native dummy.js:1");
            let mut thread = entry["threads"][0].clone();
            thread["total_weight"] = (number(&thread["total_weight"])
                + hidden.map(|row| number(&row["exclusive"])).sum::<f64>())
            .into();
            check_script_times(report, &thread);
        } else {
            check_exactly(report, entry);
            assert_eq!(items(&report["threads"]).len(), items(&entry["threads"]).len());
        }
        Ok(())
    })
}
