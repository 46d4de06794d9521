//! `perfolio report`, and a report as an INPUT.

use std::fs;

use super::fixture::{AFTER, BEFORE, Desk, Orders};

#[test]
fn a_report_stands_for_its_current_run_or_for_the_one_named() {
    let desk = Desk::new();
    desk.report("after.pfl -b before.pfl");
    let stats = |input: &str| desk.run(&format!("stats {input} --json")).json().unwrap();
    assert_eq!(stats("report.html"), stats("after.pfl"));
    assert_eq!(stats("report.html#before"), stats("before.pfl"));
    assert_ne!(stats("after.pfl")["tables"], stats("before.pfl")["tables"]);
    assert!(desk.run("stats report.html#old").stderr.contains("only `after`, `before`"));
}

#[test]
fn runs_with_one_file_name_are_told_apart_by_their_folders() {
    let desk = Desk::new();
    desk.write("new/run.pfl", AFTER.session());
    desk.write("main/run.pfl", BEFORE.session());
    desk.report("new/run.pfl -b main/run.pfl");
    assert_eq!(desk.run("stats report.html#main/run --json").json().unwrap()["name"], "main/run");
}

#[test]
fn what_would_open_on_an_error_is_refused_and_the_old_report_is_kept() {
    let desk = Desk::new();
    desk.write("idle.pfl", Orders { count: 0, ..AFTER }.session());
    let report = desk.write("report.html", "the old report");
    let eleven = format!("after.pfl{}", " -b before.pfl".repeat(11));
    let cases = [
        ("idle.pfl", "no probe was hit"),
        ("after.pfl --filter totl>1", "Did you mean `total`?"),
        ("after.pfl --column nothing", "no column is named `nothing`"),
        ("after.pfl --table nothing", "named `nothing`"),
        (&eleven, "at most 10 baselines"),
    ];
    for (arguments, message) in cases {
        let outcome = desk.run(&format!("report -o report.html {arguments}"));
        assert!(outcome.status == Some(2) && outcome.stderr.contains(message), "{outcome:?}");
    }
    assert_eq!(fs::read_to_string(report).unwrap(), "the old report");
}
