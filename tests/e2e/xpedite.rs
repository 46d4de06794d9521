//! Xpedite's recordings, against the figures that Xpedite itself gives for them.

use std::fs;

use perfolio_tests::cli::{reference_fixture, run, stats_json};
use serde_json::Value;

const STATISTICS: [(&str, &str); 7] = [
    ("min", "min"),
    ("max", "max"),
    ("median", "p50"),
    ("mean", "mean"),
    ("p95", "p95"),
    ("p99", "p99"),
    ("stddev", "stddev"),
];
const TOP_DOWN: [(&str, &str); 5] = [
    ("FrontendBound", "frontend_bound"),
    ("BadSpeculation", "bad_speculation"),
    ("BackendBound", "backend_bound"),
    ("Retiring", "retiring"),
    ("IPC", "ipc"),
];

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// The settings of Xpedite's analysis, as options.
fn options(fixture: &str, expected: &Value) -> Vec<String> {
    let mut options = vec![format!("--tsc-hz={}", expected["cpu"]["frequency_hz"])];
    let benchmark = reference_fixture(&format!("xpedite/{fixture}/benchmark"));
    options.extend(benchmark.is_dir().then(|| format!("--baseline={}", benchmark.display())));
    options.extend((expected["route_conflation"] == true).then(|| "--conflate".to_owned()));
    for counter in list(&expected["pmc"]) {
        options.push(format!("--counter-names={}={}", counter["name"], counter["event"]).replace('"', ""));
    }
    if let Some(probe) = expected["classifier"]["probe"].as_str() {
        let choose = |rest, (data, category)| format!("if({probe}.data == {data}, {category}, {rest})");
        options.push(format!(
            "--by={}",
            entries(&expected["classifier"]["categories"]).fold("'other'".to_owned(), choose)
        ));
    }
    options
}

/// Returns how many figures it compared.
fn compare_run(ours: &Value, theirs: &Value, place: &str) -> usize {
    assert_eq!(ours["count"], theirs["txn_count"], "{place}");
    let columns = list(&ours["columns"]);
    let segments = &columns[..list(&theirs["wall_time_ns"]["pairs"]).len()];
    assert_eq!(columns[segments.len()]["name"], "total", "{place}");
    let counters = entries(&theirs["pmc"]).map(|(name, series)| (Some(name.as_str()), series));
    let derived = entries(&theirs["topdown"])
        .map(|(name, series)| (Some(TOP_DOWN.iter().find(|(known, _)| known == name).unwrap().1), series));
    let mut compared = 0;
    for (measure, series) in [(None, &theirs["wall_time_ns"])].into_iter().chain(counters).chain(derived) {
        let name_of = |segment: &Value| {
            let segment = segment["name"].as_str().unwrap();
            measure.map_or(segment.to_owned(), |measure| format!("{measure}({segment})"))
        };
        let pairs = segments.iter().map(name_of).zip(list(&series["pairs"]));
        for (name, figures) in pairs.chain([(measure.unwrap_or("total").to_owned(), &series["end_to_end"])]) {
            let column = columns
                .iter()
                .find(|column| column["name"] == name)
                .unwrap_or_else(|| panic!("{place}: no {name}"));
            for (their_name, our_name) in STATISTICS {
                let (ours, theirs) =
                    (column[our_name].as_f64().unwrap(), figures[their_name].as_f64().unwrap());
                assert!(
                    (ours - theirs).abs() <= 1e-9 * theirs.abs().max(1.0),
                    "{place}: {name} {our_name}: {ours} for {theirs}"
                );
                compared += 1;
            }
        }
    }
    compared
}

#[test]
#[ignore = "needs other tools' recordings"]
fn every_recording_matches_xpedite_in_counts_and_statistics() {
    let folders = fs::read_dir(reference_fixture("xpedite")).unwrap().map(|entry| entry.unwrap().path());
    let folders: Vec<_> = folders.filter(|folder| folder.is_dir()).collect();
    assert_eq!(folders.len(), 13);
    for folder in folders {
        let fixture = folder.file_name().unwrap().to_str().unwrap();
        let expected: Value =
            serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
        let options = options(fixture, &expected);
        let stats = stats_json(&folder, &Vec::from_iter(options.iter().map(String::as_str))).unwrap();
        assert_eq!(list(&stats["tables"]).len(), list(&expected["profiles"]).len(), "{fixture}");
        for profile in list(&expected["profiles"]) {
            let place = format!("{fixture} {} {}", profile["category"], profile["route"]);
            let category =
                |table: &Value| table["category"].as_str().or(table["name"].as_str()).map(Value::from);
            let is_it = |table: &&Value| {
                table["route"] == profile["route"] && category(table).as_ref() == Some(&profile["category"])
            };
            let table = list(&stats["tables"]).iter().find(is_it).expect(&place);
            assert!(compare_run(table, &profile["current"], &place) >= 14);
            assert_eq!(list(&table["baselines"]).len(), entries(&profile["benchmarks"]).count(), "{place}");
            for (baseline, (name, theirs)) in
                list(&table["baselines"]).iter().zip(entries(&profile["benchmarks"]))
            {
                assert!(baseline["name"].as_str().unwrap().ends_with(name));
                assert!(compare_run(baseline, theirs, &place) >= 14);
            }
        }
    }
}

#[test]
#[ignore = "needs other tools' recordings"]
fn a_converted_recording_gives_the_same_figures_from_a_twelfth_of_the_bytes() {
    let (recording, folder) =
        (reference_fixture("xpedite/slowFixDecoderAppRegular"), tempfile::tempdir().unwrap());
    let session = folder.path().join("converted.pfl");
    run(["import".as_ref(), recording.as_os_str(), "-o".as_ref(), session.as_os_str()])
        .unwrap()
        .succeeded()
        .unwrap();
    assert_eq!(stats_json(&session, &[]).unwrap()["tables"], stats_json(&recording, &[]).unwrap()["tables"]);
    let samples: u64 = fs::read_dir(recording.join("data"))
        .unwrap()
        .map(|file| file.unwrap().metadata().unwrap().len())
        .sum();
    assert!(fs::metadata(&session).unwrap().len() * 12 <= samples);
}
