//! Reads a text format line by line, in memory that does not grow with the file.

use std::io::{BufRead, Read};

use crate::import::{File, ImportError};
use crate::units::format_counted;

const MAX_LINE_BYTES: u64 = 256 << 20;
const QUOTED_CHARACTERS: usize = 60;

/// Gives `visit` each line's number, from 1, and its text without trailing blanks.
pub(super) fn for_each_line(
    file: File,
    mut visit: impl FnMut(u64, &str) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    let mut reader = file.into_text_reader();
    let mut line = String::new();
    for number in 1.. {
        line.clear();
        match reader.by_ref().take(MAX_LINE_BYTES).read_line(&mut line)? as u64 {
            0 => break,
            MAX_LINE_BYTES => {
                let limit = MAX_LINE_BYTES >> 20;
                return Err(ImportError::Invalid(format!(
                    "line {number} is longer than {limit} MiB; check that the file has its line ends"
                )));
            }
            _ => visit(number, line.trim_end())?,
        }
    }
    Ok(())
}

/// The lines that were not understood.
#[derive(Default)]
pub(super) struct SkippedLines {
    count: u64,
    first: String,
}

impl SkippedLines {
    pub fn add(&mut self, number: u64, line: &str) {
        if self.count == 0 {
            let start: String = line.trim().chars().take(QUOTED_CHARACTERS).collect();
            self.first = format!("line {number}: {start:?}");
        }
        self.count += 1;
    }

    /// `lack` is what these lines do not have.
    pub fn warning(&self, lack: &str) -> Option<String> {
        let lines = format_counted(self.count, "line");
        (self.count > 0).then(|| format!("skipped {lines} without {lack}; the first is {}", self.first))
    }
}
