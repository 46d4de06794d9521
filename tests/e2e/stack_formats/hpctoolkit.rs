//! Real HPCToolkit databases, against Hatchet's reader and hpcviewer's data library.

use anyhow::Result;
use perfolio_tests::cli::{Outcome, perfolio, reference_fixture};
use serde_json::Value;

use super::{calls, expected, function, items, number, text};

const WITH_THREADS: [&str; 5] = ["legacy-cpi", "legacy-allgather", "v4-cpi", "v4-ping-pong", "v4-loops-perf"];
const SUMMARISED: &str = "legacy-flash-stats";
/// hpcviewer holds values in 32-bit floats, and the XML has six digits.
const VIEWER_TOLERANCE: f64 = 1e-5;

fn report(database: &str, options: &[&str]) -> Result<Value> {
    calls(&reference_fixture(&format!("hpctoolkit/{database}")), options)
}

fn expectations(database: &str) -> Result<Value> {
    expected(&format!("hpctoolkit/{database}/expected.json"))
}

fn is_within(tolerance: f64, ours: f64, theirs: &Value) -> bool {
    (ours - number(theirs)).abs() <= tolerance * number(theirs).abs() + 1e-12
}

/// Threads are listed by rank here, and in the order of the file there.
fn is_same_set(mut ours: Vec<f64>, theirs: &Value) -> bool {
    let mut theirs = items(theirs).to_vec();
    ours.sort_by(f64::total_cmp);
    theirs.sort_by(|a, b| number(a).total_cmp(&number(b)));
    ours.len() == theirs.len() && ours.iter().zip(&theirs).all(|(&a, b)| is_within(1e-9, a, b))
}

#[test]
#[ignore = "needs the reference fixtures"]
fn totals_and_functions_match_in_every_thread() -> Result<()> {
    for database in WITH_THREADS {
        let theirs = expectations(database)?;
        for metric in items(&theirs["metrics"]).iter().map(text) {
            let ours = report(database, &["--metric", metric, "--per-thread"])?;
            assert!(
                is_within(1e-9, number(&ours["total"]), &theirs["root_inclusive"][metric]["sum"]),
                "{database}"
            );
            assert_eq!(items(&ours["threads"]).len(), theirs["profile_count"], "{database}");
            assert_eq!(ours["warnings"], serde_json::json!([]));
            assert!(!items(&theirs["top10_exclusive"][metric]).is_empty());
            for top in items(&theirs["top10_exclusive"][metric]) {
                // Functions of one name in different files are one row there and several here.
                let rows =
                    Vec::from_iter(items(&ours["functions"]).iter().filter(|row| row["name"] == top["name"]));
                let in_thread =
                    |thread: usize| rows.iter().map(|row| number(&row["exclusive_by_thread"][thread])).sum();
                let by_thread = (0..items(&ours["threads"]).len()).map(in_thread).collect();
                assert!(is_same_set(by_thread, &top["per_profile"]), "{database}: {top}");
                if let [row] = rows[..] {
                    for key in ["mean", "stddev", "min", "min_nonzero", "max"] {
                        assert!(
                            is_within(1e-9, number(&row[format!("exclusive_{key}")]), &top[key]),
                            "{row} {top}"
                        );
                    }
                }
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference fixtures"]
fn recursion_counts_once_and_the_hot_path_is_hpcviewers() -> Result<()> {
    for database in WITH_THREADS.into_iter().chain([SUMMARISED]) {
        let theirs = &expectations(database)?["viewer"];
        let ours = report(database, &["--metric", text(&theirs["metric"]), "--view", "hot-path", "--lines"])?;
        assert!(is_within(VIEWER_TOLERANCE, number(&ours["total"]), &theirs["root_inclusive"]), "{database}");
        for row in items(&theirs["bottom_up"]) {
            let name = text(&row["name"]).trim_start_matches("[I] ");
            let agrees = |ours: &Value| {
                ours["name"] == name
                    && ["inclusive", "exclusive"]
                        .iter()
                        .all(|side| is_within(VIEWER_TOLERANCE, number(&ours[side]), &row[side]))
            };
            assert!(
                items(&ours["functions"]).iter().any(agrees),
                "{database}: {} is not {row}",
                function(&ours, name)
            );
        }
        // hpcviewer has a row for each address that makes a call, where we have one for each line.
        let (path, their_path) = (items(&ours["path"]), items(&theirs["hot_path"]));
        assert!(path.len() >= their_path.len(), "{database}: {}", ours["path"]);
        for (step, their_step) in path.iter().zip(their_path) {
            let is_named_alike = step["kind"] != "function"
                || text(&their_step["label"]).starts_with('<')
                || step["name"] == their_step["label"];
            assert!(is_named_alike, "{database}: {step} is not {their_step}");
            assert!(
                number(&step["inclusive"]) >= number(&their_step["inclusive"]) * (1.0 - VIEWER_TOLERANCE),
                "{database}: {step} {their_step}"
            );
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference fixtures"]
fn a_database_without_threads_shows_the_statistics_that_it_recorded() -> Result<()> {
    let (theirs, ours) = (&expectations(SUMMARISED)?["summary"], report(SUMMARISED, &[])?);
    for top in items(&theirs["top10_exclusive"]) {
        let row = function(&ours, text(&top["name"]));
        assert!(is_within(VIEWER_TOLERANCE, number(&row["exclusive"]), &top["sum"]), "{row} is not {top}");
    }
    let node = &theirs["nodes"][1];
    let row = function(&ours, items(&node["call_path"]).last().map_or("", text));
    for (side, ending) in [("inclusive", "I"), ("exclusive", "E")] {
        for (key, statistic) in [
            ("mean", "Mean"),
            ("stddev", "StdDev"),
            ("cfvar", "CfVar"),
            ("min_nonzero", "Min"),
            ("max", "Max"),
        ] {
            let theirs = &node["columns"][format!("PAPI_MEM_WCY:{statistic} ({ending})")];
            assert!(is_within(1e-3, number(&row[format!("{side}_{key}")]), theirs), "{side} {key}: {row}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference fixtures"]
fn a_database_reads_the_same_from_its_meta_file_and_from_a_session() -> Result<()> {
    let (folder, database) = (tempfile::tempdir()?, reference_fixture("hpctoolkit/v4-cpi"));
    let session = folder.path().join("run.pfl");
    Outcome::of(perfolio()?.arg("import").arg(&database).arg("-o").arg(&session))?.succeeded()?;
    assert!(calls(&session, &[])? == calls(&database.join("meta.db"), &[])?);
    Ok(())
}

/// Its profiles were never published, so folded stacks stand in for them.
#[test]
#[ignore = "needs the reference fixtures"]
fn a_real_configuration_defines_its_eleven_metrics() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let config = folder.path().join("config.xml");
    std::fs::copy(reference_fixture("hpctoolkit/config-smg98/config.xml"), &config)?;
    for (file, count) in
        [("fcy", 90), ("fgfp", 30), ("gl", 6), ("gs", 4), ("fdc", 5), ("fdsc", 1), ("tlb", 1)]
    {
        std::fs::write(folder.path().join(format!("{file}_hwc.pxml")), format!("main;solve {count}\n"))?;
    }
    let report = calls(&config, &[])?;
    let totals = Vec::from_iter(
        items(&report["metrics"]).iter().map(|m| format!("{} {}", text(&m["display_name"]), m["total"])),
    );
    let expected = "CYCLES 90, FLOPS 30, LOADS 6, STORES 4, L1 MISS 5, L2 MISS 1, TLB MISS 1, CYC/FLOP 3, MACCESS 10, L1RATE 0.5, L2RATE 0.1";
    assert_eq!(totals.join(", "), expected);
    Ok(())
}
