//! Other tools' files, of any size. Larger profiles have more functions too, as larger programs do.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use fastrand::Rng;
use perfolio_tests::cli::{Outcome, perfolio};

use crate::logs::{WriteLine, generate, latency};

const STACK_DEPTH: usize = 8;
const STACKS_PER_FUNCTION: u64 = 4;

/// Writes `count` items with `separator` between them, inside `[start, separator, end]`.
fn write(
    path: &Path,
    count: u64,
    [start, separator, end]: [&str; 3],
    mut item: impl FnMut(u64, &mut Rng) -> String,
) -> Result<()> {
    let (mut file, mut random) = (BufWriter::new(File::create(path)?), Rng::with_seed(1));
    for number in 0..count {
        write!(file, "{}{}", if number == 0 { start } else { separator }, item(number, &mut random))?;
    }
    write!(file, "{end}")?;
    Ok(file.flush()?)
}

const LINES: [&str; 3] = ["", "\n", "\n"];

fn stack(stacks: u64, random: &mut Rng) -> [String; STACK_DEPTH] {
    std::array::from_fn(|_| format!("f{}", random.u64(..stacks / STACKS_PER_FUNCTION)))
}

pub fn log(path: &Path, count: u64, write_line: WriteLine) -> Result<()> {
    Ok(fs::copy(generate(write_line, |log| log.rows == count)?.file, path).map(drop)?)
}

pub fn json_array(path: &Path, count: u64) -> Result<()> {
    write(path, count, ["[", ",\n", "]"], |row, random| {
        format!(r#"{{"route":"/{}","took_ms":{:.3}}}"#, row % 5, latency(random))
    })
}

pub fn numbers(path: &Path, count: u64) -> Result<()> {
    write(path, count, LINES, |_, random| format!("{:.3}", latency(random)))
}

pub fn folded(path: &Path, count: u64) -> Result<()> {
    write(path, count, LINES, |_, random| {
        format!("main;{} {}", stack(count, random).join(";"), random.u8(1..))
    })
}

pub fn perf_script(path: &Path, count: u64) -> Result<()> {
    write(path, count, LINES, |sample, random| {
        let frames =
            stack(count, random).map(|function| format!("\t    4011a0 {function}+0x1f (/bin/app)\n"));
        format!("app {} {sample}.000000: 1000 cycles:\n{}", sample % 8 + 1, frames.concat())
    })
}

pub fn pprof(path: &Path, count: u64) -> Result<()> {
    let stacks = path.with_extension("folded");
    folded(&stacks, count)?;
    let mut export = perfolio()?;
    Outcome::of(export.arg("export").arg(stacks).args(["--to", "pprof", "-o"]).arg(path))?
        .succeeded()
        .map(drop)
}

/// A binary tree, with a sample of each node.
pub fn cpu_profile(path: &Path, count: u64) -> Result<()> {
    let list = |item: fn(u64) -> u64| Vec::from_iter((1..=count).map(|id| item(id).to_string())).join(",");
    let end = format!(r#"],"samples":[{}],"timeDeltas":[{}]}}"#, list(|id| id), list(|_| 100));
    write(path, count, [r#"{"nodes":["#, ",", &end], |position, _| {
        let id = position + 1;
        let children = Vec::from_iter([2 * id, 2 * id + 1].into_iter().filter(|&child| child <= count));
        format!(
            r#"{{"id":{id},"callFrame":{{"functionName":"f{id}","url":"a.js"}},"children":{children:?}}}"#
        )
    })
}

/// Each span of a request holds one with a name of its own.
pub fn trace_events(path: &Path, count: u64) -> Result<()> {
    write(path, count, ["[", ",\n", "]"], |event, random| {
        let (request, start) = (event / 2, event / 2 * 100 + event % 2);
        let (name, duration) = match event % 2 {
            0 => ("request".to_owned(), 90),
            _ => (format!("query {}", request / STACKS_PER_FUNCTION), random.u8(1..80)),
        };
        format!(r#"{{"ph":"X","pid":1,"tid":{},"name":"{name}","ts":{start},"dur":{duration}}}"#, request % 8)
    })
}

pub fn xhprof(path: &Path, count: u64) -> Result<()> {
    write(path, count, [r#"{"main()":{"ct":1,"wt":1e9},"#, ",", "}"], |edge, random| {
        let caller = if edge < 2 { "main()".to_owned() } else { format!("f{}", edge / 2) };
        format!(r#""{caller}==>f{edge}":{{"ct":{},"wt":{}}}"#, random.u8(1..), count * 100 / (edge + 1))
    })
}

pub fn hpctoolkit(path: &Path, count: u64) -> Result<()> {
    let start = r#"<?xml version="1.0"?><HPCToolkitExperiment version="2.1"><SecCallPathProfile><SecHeader>
        <Metric i="0" n="CYCLES"/></SecHeader><SecCallPathProfileData><PF n="main">"#;
    let end = "</PF></SecCallPathProfileData></SecCallPathProfile></HPCToolkitExperiment>";
    write(path, count, [start, "\n", end], |line, random| {
        let statement = format!(r#"<S l="3"><M n="0" v="{}"/></S>"#, random.u8(1..));
        format!(r#"<C l="{line}"><PF n="f{line}"><L l="2">{statement}</L></PF></C>"#)
    })
}

/// One thread that begins and ends transactions in turn.
pub fn xpedite(folder: &Path, samples: u64) -> Result<()> {
    fs::create_dir(folder)?;
    write(&folder.join("xpedite-appinfo.txt"), 2, ["pid: 1\ntscHz: 1000000000\n", "\n", "\n"], |site, _| {
        let role = ["canBeginTxn", "canEndTxn"][site as usize];
        format!(
            "Id={site} | RecorderReturnSite={site} | Name=P{site} | File=a.C | Line=1 | Function=f | Attributes={role}"
        )
    })?;
    let header = [0xC01D_C01D_C0FF_EEEE, 0x200, 1_600_000_000, 0, 1_000_000_000, 0];
    let segment = [0x5CA1_AB1E_887A_57EF, 0, 0, samples * 16];
    let mut random = Rng::with_seed(1);
    let samples = (0..samples).flat_map(|sample| [sample * 1000 + random.u64(..500), sample % 2]);
    let mut file = BufWriter::new(File::create(folder.join("xpedite-app-1-2-00000000000000aa.data"))?);
    header
        .into_iter()
        .chain(segment)
        .chain(samples)
        .try_for_each(|word| file.write_all(&word.to_le_bytes()))?;
    Ok(file.flush()?)
}
