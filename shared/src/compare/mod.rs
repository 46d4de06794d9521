//! Whether one side is slower than another: differences with their evidence, rules, verdicts, and what moved.
//!
//! [`AskComparison`] does it all for open runs. For figures that were kept, [`Difference::new`] takes one for each
//! run, and [`Rule::judge`] gives the verdict. `docs/methods.md` explains the statistics.

mod answer;
mod difference;
mod functions;
mod gate;
mod rule;
mod tables;
#[cfg(test)]
mod tests;
mod wording;

use serde::{Deserialize, Serialize};

pub use answer::{AskComparison, Comparison};
pub use difference::{Difference, Evidence, SideFigure};
pub use functions::FunctionComparison;
pub use gate::{Check, Verdict};
pub use rule::{Cost, Figure, Rule};
pub use tables::TableComparison;
pub use wording::{Finding, Section, finding, side_name};

/// The most runs that a side can have.
pub const MAX_RUNS_A_SIDE: usize = 100;

/// How runs are compared. A report keeps it, so that the page gives the verdict that the command gave.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Plan {
    /// Each lists the names of runs that repeat one another. Any other run is a side of its own.
    pub sides: Vec<Vec<String>>,
    /// Whether the runs at the same position of each side were made one after the other.
    pub paired: bool,
    /// The text of each [`Rule`].
    pub fail_if: Vec<String>,
    /// Whether a rise is judged although a side has only one run.
    pub single_run: bool,
    /// The only table that is compared.
    pub table: Option<String>,
    /// The metric of a function's cost, where a rule names none.
    pub metric: Option<String>,
}

impl Plan {
    pub fn side_of(&self, run: &str) -> Option<&[String]> {
        self.sides.iter().map(Vec::as_slice).find(|side| side.iter().any(|name| name == run))
    }

    /// For each run, the number of its side, in order of first appearance.
    pub fn number_sides(&self, runs: &[String]) -> Vec<usize> {
        let mut firsts = indexmap::IndexSet::new();
        runs.iter().map(|run| firsts.insert_full(self.side_of(run).map_or(run, |side| &side[0])).0).collect()
    }

    pub fn are_on_one_side(&self, run: &str, other: &str) -> bool {
        run == other || self.side_of(run).is_some_and(|side| side.iter().any(|name| name == other))
    }
}
