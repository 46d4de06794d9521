use std::fs::{self, File};
use std::path::Path;

use anyhow::Result;
use perfolio_tests::cli::{Outcome, perfolio, reference_fixture};
use serde_json::Value;

use super::gc_log;

fn nvp(log: &Path, arguments: &str) -> Result<Outcome> {
    Outcome::of(perfolio()?.arg("nvp").args(arguments.split(' ')).stdin(File::open(log)?))
}

#[test]
fn a_key_is_summarised_with_its_histogram_and_percentiles() -> Result<()> {
    let expected = "pause\n  len: 12\n  min: 1.0\n  max: 12.9\n  avg: 3.58333333333\n  [0,5[: 10\n  [5,10[: 1\n  \
                    [10,15[: 1\n  50.0%: 2.7\n";
    assert_eq!(nvp(&gc_log(), "pause --percentiles 50")?.succeeded()?.stdout, expected);
    Ok(())
}

#[test]
fn keys_are_ranked_and_those_of_the_collector_ignore_the_programs_lines() -> Result<()> {
    let outcome = nvp(&gc_log(), "nothing pause elapsed_ms allocated --csv --rank max")?.succeeded()?;
    let lines: Vec<&str> = outcome.stdout.lines().collect();
    assert!(lines[0].starts_with("allocated,12,"), "{lines:?}");
    assert_eq!(lines[1..], ["elapsed_ms,6,5.0,24.0,12.5", "pause,12,1.0,12.9,3.58333333333"]);
    assert!(outcome.stderr.contains("no line has a value for `nothing`"));
    Ok(())
}

#[test]
fn an_endless_histogram_is_refused_with_a_flag_that_works() -> Result<()> {
    let refused = nvp(&gc_log(), "allocated")?;
    assert_eq!((refused.status, refused.stdout.as_str()), (Some(2), ""));
    let flag = refused.stderr.split("give ").nth(1).and_then(|rest| rest.split(',').next()).unwrap();
    assert!(nvp(&gc_log(), &format!("allocated {flag}"))?.succeeded()?.stdout.lines().count() < 110);
    Ok(())
}

/// Checks the printed buckets of the first key against values that are taken from the log here.
fn assert_buckets_hold_the_values(output: &str, log: &str, key: &str) {
    let pair = format!("{key}=");
    let values = log.split_whitespace().filter_map(|word| word.strip_prefix(&pair)?.parse::<f64>().ok());
    let values: Vec<f64> = values.collect();
    let mut total = 0;
    for (bounds, count) in output.lines().filter_map(|line| line.strip_prefix("  [")?.split_once("[: ")) {
        let (low, high) = bounds.split_once(',').unwrap();
        let within =
            values.iter().filter(|value| (low.parse().unwrap()..high.parse().unwrap()).contains(*value));
        assert_eq!(within.count().to_string(), count, "{key} in {bounds}");
        total += count.parse::<usize>().unwrap();
    }
    assert!(total > 0 && total == values.len(), "{output}");
}

#[test]
#[ignore = "needs the reference fixtures"]
fn the_script_is_matched_where_it_is_right_and_bettered_where_it_fails() -> Result<()> {
    let read = |name: &str| fs::read_to_string(reference_fixture("gc-nvp").join(name));
    let cases: Vec<Value> = serde_json::from_str(&read("cases.json")?)?;
    assert_eq!(cases.len(), 35);
    for case in cases {
        let (name, input) = (case["name"].as_str().unwrap(), case["input"].as_str().unwrap());
        let arguments: Vec<String> = serde_json::from_value(case["args"].clone())?;
        let Outcome { status, stdout, stderr } =
            nvp(&reference_fixture("gc-nvp").join(input), &arguments.join(" "))?;
        let refusal = match name {
            "crash-text-value" => Some("are words"),
            "crash-granularity-zero" => Some("above zero"),
            "crash-rank-unknown" => Some("no, min, max, avg"),
            _ => None,
        };
        assert_eq!(status, Some(if refusal.is_some() { 2 } else { 0 }), "{name}: {stderr}");
        match (name, refusal) {
            (_, Some(reason)) => assert!(stderr.contains(reason), "{name}: {stderr}"),
            _ if case["verdict"] == "correct" => {
                assert_eq!(stdout, read(case["stdout"].as_str().unwrap())?, "{name}")
            }
            ("wrong-program-key", _) => assert_eq!(stdout, read("expected/interleaved-gc-only.txt")?),
            ("wrong-json", _) => {
                assert!(stdout.lines().take(5).eq(read("expected/json-converted.txt")?.lines().take(5)))
            }
            ("crash-rank-min-missing" | "crash-rank-avg-missing", _) => {
                assert_eq!(stdout, read("expected/linear-default.txt")? + "no_such_key\n  len: 0\n");
            }
            _ => assert_buckets_hold_the_values(&stdout, &read(input)?, &arguments[0]),
        }
    }
    Ok(())
}
