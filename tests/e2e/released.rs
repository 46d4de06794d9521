//! Files as a release stored them. They must keep opening with the same numbers, so neither they nor the JSON
//! beside them may be made anew.

use std::fs;

use perfolio_tests::cli::{checkout, run};
use serde_json::Value;

/// Later releases may add names.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (_, Value::Object(then)) => {
            then.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{place}.{name}")))
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "{place}");
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place));
        }
        _ => match now.as_f64().zip(then.as_f64()) {
            Some((now, then)) => {
                assert!((now - then).abs() <= 1e-9 * then.abs(), "{place}: {now} for {then}")
            }
            None => assert_eq!(now, then, "{place}"),
        },
    }
}

#[test]
fn every_kind_of_file_of_format_1_keeps_its_numbers() {
    let folder = checkout().join("tests/fixtures/format-1");
    let cases: Vec<Value> = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(cases.len() >= 7);
    for case in cases {
        let (command, file) = (case["command"].as_str().unwrap(), case["file"].as_str().unwrap());
        let now = run([command.as_ref(), folder.join(file).as_os_str(), "--json".as_ref()])
            .unwrap()
            .json()
            .unwrap();
        assert_holds(&now, &case["output"], &format!("{command} {file}"));
    }
}
