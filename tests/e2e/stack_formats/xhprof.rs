//! Real XHProf profiles, against the sums of XHProf's own report library.

use anyhow::Result;

use super::{calls_three_ways, expected, function, is_close, items, number, text};

#[test]
#[ignore = "needs the reference fixtures"]
fn every_function_of_every_profile_has_the_expected_values() -> Result<()> {
    let expectations = expected("xhprof/expected.json")?;
    assert_eq!(items(&expectations["runs"]).len(), 10);
    for run in items(&expectations["runs"]) {
        let metrics = expected(&format!("xhprof/{}", text(&run["metrics_file"])))?;
        let request = format!("request {}: {}", run["line"], text(&run["url"]));
        for input in items(&run["inputs"]).iter().map(text) {
            let thread: &[&str] = if input.ends_with(".jsonl") { &["--thread", &request] } else { &[] };
            let report =
                calls_three_ways(&format!("xhprof/{input}"), &[thread, &["--keep-recursion"]].concat())?;
            assert_eq!(report["metric"], "wt");
            assert!(is_close(&report["total"], &run["main"]["wt"]), "{input}");
            assert_eq!(items(&report["functions"]).len(), run["functions"], "{input}");
            for theirs in items(&metrics["flat_info"]) {
                let ours = function(&report, text(&theirs["name"]));
                let mut pairs = vec![(&ours["calls"], &theirs["ct"])];
                for metric in items(&run["metrics"]).iter().map(text) {
                    pairs.push((&ours["metrics"][metric]["inclusive"], &theirs[metric]));
                    pairs.push((&ours["metrics"][metric]["exclusive"], &theirs[format!("excl_{metric}")]));
                }
                assert!(pairs.iter().all(|(a, b)| is_close(a, b)), "{input}: {ours} is not {theirs}");
            }
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the reference fixtures"]
fn sampling_mode_has_the_expected_leaves() -> Result<()> {
    let theirs = &expected("xhprof/expected.json")?["sampling_mode"];
    let report = calls_three_ways("xhprof/sampling-mode.xhprof", &["--keep-recursion"])?;
    assert_eq!(report["total"], theirs["samples"]);
    let leaves = items(&report["functions"]).iter().filter(|row| number(&row["exclusive"]) > 0.0);
    let leaves: serde_json::Value =
        leaves.map(|row| (text(&row["name"]), row["exclusive"].clone())).collect();
    assert_eq!(leaves, theirs["leaf_counts"]);
    Ok(())
}
