//! How fast the collector records, and how small its files are.

use std::fs;
use std::process::Command;

use anyhow::{Context, Result};
use perfolio_tests::cli::{Outcome, built_program, perfolio, reference_fixture};
use perfolio_tests::recording::Recording;

use crate::probes::{figure, program};
use crate::row::Row;

const MILLIONS_A_SECOND: &str = "M hits/s";

struct Sustained {
    /// What the program reached, in millions of hits a second.
    rate: f64,
    lost: u64,
    collector_bytes: f64,
}

/// Records for five seconds, with the program on one core and all of the collector on another.
fn sustain(millions_a_second: u64) -> Result<Sustained> {
    let mut collector = Command::new("taskset");
    collector.args(["-c", "1"]).arg(built_program("perfolio")?);
    let mut load = Command::new("taskset");
    load.args(["-c", "0"]).arg(program("load", "")?);
    load.args([millions_a_second, 5 * millions_a_second].map(|millions| (millions * 1_000_000).to_string()));
    let recording = Recording::start_with(collector, &[], &load)?.finish()?.succeeded()?;
    Ok(Sustained {
        rate: figure(&recording.collector.stdout, "hits_a_second")? / 1e6,
        lost: recording.session()?.trace.lost_hits(),
        collector_bytes: figure(&recording.collector.stdout, "collector_bytes")?,
    })
}

pub fn rate() -> Result<Vec<Row>> {
    let first = sustain(20)?;
    let mut highest = if first.lost == 0 { first.rate } else { 0.0 };
    let mut most_bytes = first.collector_bytes;
    for wanted in [30, 40, 50, 60, 80] {
        let run = sustain(wanted)?;
        most_bytes = most_bytes.max(run.collector_bytes);
        if run.lost == 0 {
            highest = highest.max(run.rate);
        }
        if run.lost > 0 || run.rate < 0.9 * wanted as f64 {
            break;
        }
    }
    Ok(vec![
        Row::new("Hits lost in 5 s at 20M a second", first.lost as f64, "").at_most(0.0),
        Row::new("Highest rate held for 5 s without loss", highest, MILLIONS_A_SECOND).at_least(20.0),
        Row::new("Collector's peak memory at any of these rates", most_bytes, "bytes").at_most(200e6),
    ])
}

fn bytes_a_hit(work: &str, command: &Command) -> Result<Row> {
    let recording = Recording::of(&[], command)?.succeeded()?;
    let bytes = fs::metadata(&recording.path)?.len() as f64;
    Ok(Row::new(work, bytes / recording.session()?.trace.hits() as f64, "bytes a hit"))
}

pub fn size() -> Result<Vec<Row>> {
    let (mut load, mut demo) = (Command::new(program("load", "")?), perfolio()?);
    load.args(["8000000", "4000000"]);
    demo.args(["demo", "--engine", "immediate", "--orders", "1000000"]);
    let mut rows = vec![
        bytes_a_hit("Size of 1M four-probe transactions", &load)?.at_most(0.8),
        bytes_a_hit("Size of 1M of the demo's orders, with three fields", &demo)?,
    ];
    let fixture = reference_fixture("xpedite/slowFixDecoderAppRegular");
    if fixture.exists() {
        let session = tempfile::NamedTempFile::new()?;
        Outcome::of(perfolio()?.arg("import").arg(&fixture).arg("-o").arg(session.path()))?.succeeded()?;
        let files = walkdir::WalkDir::new(&fixture).into_iter().collect::<Result<Vec<_>, _>>()?;
        let data = files.iter().find(|file| file.path().extension().is_some_and(|end| end == "data"));
        let theirs = data.context("the recording has no .data file")?.metadata()?.len() as f64;
        let ours = fs::metadata(session.path())?.len() as f64;
        let row = Row::new("Size of slowFixDecoderAppRegular", ours, "bytes");
        rows.push(row.against("Xpedite", theirs).at_most(1.0 / 12.0));
    }
    Ok(rows)
}
