//! A site: one viewer, session files that it fetches on demand, and an index that spares it fetching them all.

mod trends;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::units::Unit;
pub use trends::{Measured, USUAL_RULES, measure, trends};

pub const PAGE_FILE: &str = "index.html";
pub const INDEX_FILE: &str = "runs.json";
pub const SESSIONS_FOLDER: &str = "sessions";
const HASH_BYTES: usize = 16;

/// The content of [`INDEX_FILE`]. Its names are public: docs/hosting.md lists them. Every number is finite.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Index {
    pub schema: u32,
    pub warnings: Vec<String>,
    pub title: String,
    /// Oldest first.
    pub runs: Vec<ListedRun>,
    pub trends: Vec<Trend>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ListedRun {
    /// No other run has it. Links choose runs by it.
    pub name: String,
    /// From the site's page.
    pub file: String,
    /// When it was recorded, in RFC 3339.
    pub time: Option<String>,
    pub commit: Option<String>,
    pub warnings: Vec<String>,
}

/// One figure of one table, through the runs that have it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trend {
    /// Empty for a run's only imported table, which is named after its file.
    pub table: String,
    pub column: String,
    pub statistic: String,
    pub unit: Unit,
    pub rule: String,
    pub points: Vec<Point>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// A position in [`Index::runs`].
    pub run: usize,
    pub value: f64,
    /// As a fraction of what is typical of the runs that it was judged against.
    pub change: Option<f64>,
    /// The latest of those runs.
    pub against: Option<usize>,
    /// If the rule's verdict is that it regressed, the reason.
    pub regression: Option<String>,
}

impl Trend {
    pub fn point(&self, run: usize) -> Option<&Point> {
        self.points.get(self.points.binary_search_by_key(&run, |point| point.run).ok()?)
    }
}

/// It follows from the content, so a cached session is never stale and a file name discloses nothing.
pub fn session_file_name(session: &[u8]) -> String {
    let digits = Sha256::digest(session).into_iter().take(HASH_BYTES).map(|byte| format!("{byte:02x}"));
    String::from_iter(digits) + ".pfl"
}

pub fn is_session_file_name(name: &str) -> bool {
    let is_hash =
        |stem: &str| stem.len() == 2 * HASH_BYTES && stem.bytes().all(|digit| digit.is_ascii_hexdigit());
    name.strip_suffix(".pfl").is_some_and(is_hash)
}
