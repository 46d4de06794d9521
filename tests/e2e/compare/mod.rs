//! `perfolio compare` and `perfolio bench`, and what they add to the page.

#[cfg(target_os = "linux")]
mod bench;
mod gate;
mod page;

use std::fs;

use perfolio_tests::cli::{Outcome, perfolio};
use serde_json::Value;
use tempfile::TempDir;

/// How much each of five runs differs from the typical one.
const SHIFTS: [f64; 5] = [1.0, 1.004, 0.996, 1.008, 0.992];

/// A folder with five logs each of `a`, of `same`, and of `slow`, whose pauses and marking take 20% longer.
struct Logs(TempDir);

impl Logs {
    fn new() -> Self {
        let logs = Self(TempDir::new().unwrap());
        for (side, factor, seed) in [("a", 1.0, 0), ("same", 1.0, 10), ("slow", 1.2, 20)] {
            for (run, shift) in (1..).zip(SHIFTS) {
                // Pauses of 1 to 2,000 ms, in an order of the run's own.
                let mut pauses = Vec::from_iter((1..=2000).map(|pause| f64::from(pause) * shift));
                fastrand::Rng::with_seed(seed + run).shuffle(&mut pauses);
                let row =
                    |pause: &f64| format!("{},{},{}\n", pause * factor, pause * factor / 2.0, pause / 4.0);
                let rows: String = pauses.iter().map(row).collect();
                logs.write(&format!("{side}{run}.csv"), &format!("pause_ms,mark_ms,sweep_ms\n{rows}"));
            }
        }
        logs
    }

    fn write(&self, name: &str, content: &str) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    /// Runs `perfolio` with these words, where `a*` stands for the five logs of `a`, and then with each rule.
    fn run(&self, line: &str, rules: &[&str]) -> Outcome {
        let words = line.split_whitespace().flat_map(|word| match word.strip_suffix('*') {
            Some(side) => (1..=SHIFTS.len()).map(|run| format!("{side}{run}.csv")).collect(),
            None => vec![word.to_owned()],
        });
        let rules = rules.iter().flat_map(|&rule| ["--fail-if", rule]);
        Outcome::of(perfolio().unwrap().current_dir(self.0.path()).args(words).args(rules)).unwrap()
    }

    /// The exit status and the JSON of `perfolio compare`.
    fn compare(&self, line: &str, rules: &[&str]) -> (i32, Value) {
        let outcome = self.run(&format!("compare --json {line}"), rules);
        let json = serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{}", outcome.stderr));
        (outcome.status.unwrap(), json)
    }
}
