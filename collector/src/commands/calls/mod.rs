//! `perfolio calls`: the functions of a call profile, and its other views.

mod json;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result};
use perfolio_shared::calls::{
    CallTable, Calls, CallsError, Detail, FunctionName, Measure, Outline, OutlineQuery, PathKind, Profile,
    Recursion, Selected, Selection, SortKey, View, side_by_side,
};
use perfolio_shared::expr::Derived;

use crate::input::ImportArguments;
use crate::{output, terminal};

/// List the functions of a profile with what they cost
#[derive(clap::Args)]
#[command(after_help = "Examples:
  perfolio calls run.pfl --top 20
  perfolio calls after.xhprof --baseline before.xhprof --metric cpu
  perfolio calls perf.txt --derive 'ipc = instructions / cycles' --view top-down")]
pub struct Arguments {
    /// A file or folder, or - for standard input. Several are shown side by side, with metrics 1.NAME, 2.NAME
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The metric to list and sort by [default: the profile's own default, or its first]
    #[arg(long, value_name = "M")]
    metric: Option<String>,
    /// List only the first N rows
    #[arg(long, value_name = "N")]
    top: Option<usize>,
    /// Print JSON, with every metric and statistic
    #[arg(long)]
    json: bool,
    /// Show the differences from this profile
    #[arg(long, value_name = "INPUT")]
    baseline: Option<PathBuf>,
    /// Add a metric that is worked out for each row
    #[arg(long, value_name = "NAME = FORMULA")]
    derive: Vec<Derived>,
    #[command(flatten)]
    rows: RowArguments,
    #[command(flatten)]
    threads: ThreadArguments,
    #[command(flatten)]
    import: ImportArguments,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Rows")]
struct RowArguments {
    /// What to list
    #[arg(long, value_enum, default_value_t)]
    view: ViewName,
    /// Show the callers and callees of this function
    #[arg(long, value_name = "NAME", conflicts_with = "view")]
    function: Option<String>,
    /// Show loops, lines and addresses in the top-down tree and the paths
    #[arg(long)]
    lines: bool,
    /// How many levels of a tree to show [default: those below heavy rows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    depth: Option<u32>,
    /// The column that orders the rows, by its name in the JSON: name, calls, inclusive, exclusive_max, call_mean
    #[arg(long, value_name = "KEY", value_parser = sort_key)]
    sort: Option<SortKey>,
    /// Put the smallest first
    #[arg(long)]
    reverse: bool,
    /// Keep the functions whose names hold this text
    #[arg(long, value_name = "TEXT")]
    search: Option<String>,
    /// Keep only this function, its callers and its callees; may be repeated
    #[arg(long, value_name = "NAME")]
    include: Vec<String>,
    /// List XHProf's levels of recursion (f, f@1, f@2) apart
    #[arg(long)]
    keep_recursion: bool,
    /// Add the minimum, mean, maximum and variance of a call
    #[arg(long, conflicts_with = "per_thread")]
    per_call: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Threads")]
struct ThreadArguments {
    /// Count only this thread, process or rank
    #[arg(long, value_name = "NAME")]
    thread: Option<String>,
    /// Add a column for each thread
    #[arg(long)]
    per_thread: bool,
    /// Compare processes or ranks, each with the total of its threads
    #[arg(long)]
    by_process: bool,
}

#[derive(clap::ValueEnum, Clone, Copy, Default, PartialEq, Eq)]
enum ViewName {
    #[default]
    Functions,
    TopDown,
    BottomUp,
    Flat,
    HotPath,
    CriticalPath,
}

fn sort_key(key: &str) -> Result<SortKey, String> {
    let key = match key.to_lowercase().replace('-', "_") {
        // A share is in the order of its value.
        key if key == "percent" || key == "total" => "inclusive".to_owned(),
        key => key,
    };
    SortKey::from_key(&key).ok_or_else(|| {
        format!("the keys are name, calls, {}", Vec::from_iter(Measure::all().map(Measure::key)).join(", "))
    })
}

/// One table of the output.
struct Listing {
    /// Its name in the JSON.
    key: &'static str,
    title: String,
    table: CallTable,
}

pub fn run(arguments: Arguments) -> Result<ExitCode> {
    let mut warnings = Vec::new();
    let profile = arguments.profile(&mut warnings)?;
    let selection = Selection {
        metric: arguments.metric.clone(),
        thread: arguments.threads.thread.clone(),
        by_process: arguments.threads.by_process,
        derived: arguments.derive.iter().cloned().map(Into::into).collect(),
    };
    let selected = profile.select(&selection)?;
    let overview = selected.overview();
    let listings = arguments.listings(&selected)?;
    warnings.extend(overview.warnings.iter().cloned());
    warnings.extend(listings.iter().flat_map(|listing| listing.table.notes.clone()));
    warnings.dedup();
    warnings.iter().for_each(|warning| terminal::warning(warning));
    let report = if arguments.json {
        format!("{:#}\n", json::report(&overview, selected.lanes(), &listings, &warnings))
    } else {
        text::report(&overview, selected.lanes(), &listings)
    };
    output::write_whole(Path::new("-"), |out| Ok(out.write_all(report.as_bytes())?))?;
    Ok(ExitCode::SUCCESS)
}

impl Arguments {
    fn profile(&self, warnings: &mut Vec<String>) -> Result<Profile> {
        let is_alone = self.inputs.len() == 1 && self.baseline.is_none();
        let mut open = |path: &PathBuf| -> Result<Calls> {
            let input = self.import.open(path)?;
            let named = |warning| if is_alone { warning } else { format!("{}: {warning}", input.name) };
            warnings.extend(input.session.warnings.into_iter().map(named));
            input.session.calls.ok_or(CallsError::NoProfile).with_context(|| path.display().to_string())
        };
        let mut groups = self.inputs.iter().map(&mut open).collect::<Result<Vec<_>>>()?;
        let calls =
            if groups.len() == 1 { groups.remove(0) } else { side_by_side(&Vec::from_iter(&groups))? };
        let recursion = if self.rows.keep_recursion { Recursion::Apart } else { Recursion::Merged };
        Ok(match &self.baseline {
            Some(path) => Profile::compared(&calls, &open(path)?, recursion)?,
            None => Profile::new(&calls, recursion),
        })
    }

    fn detail(&self) -> Option<Detail> {
        match (self.json, self.threads.per_thread) {
            (true, true) => Some(Detail::EverythingPerThread),
            (true, false) => Some(Detail::Everything),
            (false, true) => Some(Detail::PerThread),
            (false, false) => self.rows.per_call.then_some(Detail::PerCall),
        }
    }

    fn listings(&self, selected: &Selected) -> Result<Vec<Listing>> {
        let rows = &self.rows;
        let outline = |view: View| {
            selected.outline(&OutlineQuery {
                // One level of a bottom-up tree is the list of functions.
                depth: rows.depth.or((view == View::BottomUp).then_some(2)),
                view,
                sort: rows.sort,
                reversed: rows.reverse,
                search: rows.search.clone().unwrap_or_default(),
                include: rows.include.clone(),
                ..OutlineQuery::default()
            })
        };
        let listing = |key, title: &str, outline: Outline| Listing {
            key,
            title: title.to_owned(),
            table: selected.table(&outline, 0..self.top.unwrap_or(usize::MAX), self.detail()),
        };
        let mut listings = Vec::new();
        if self.json || (rows.view == ViewName::Functions && rows.function.is_none()) {
            listings.push(listing("functions", "Function", outline(View::Functions)?));
        }
        if let Some(name) = &rows.function {
            let function = FunctionName { name: name.clone(), place: None };
            listings.push(listing(
                "callers",
                &format!("Callers of {name}"),
                outline(View::Callers(function.clone()))?,
            ));
            listings.push(listing(
                "callees",
                &format!("Callees of {name}"),
                outline(View::Callees(function))?,
            ));
        }
        let top_down = if rows.lines { View::TopDownLines } else { View::TopDown };
        let path = |kind| selected.path(kind, &top_down, &rows.include);
        listings.extend(match rows.view {
            ViewName::Functions => None,
            ViewName::TopDown => Some(listing("rows", "Top-down", outline(top_down.clone())?)),
            ViewName::BottomUp => Some(listing("rows", "Bottom-up", outline(View::BottomUp)?)),
            ViewName::Flat => Some(listing("rows", "Module, file, function", outline(View::Flat)?)),
            ViewName::HotPath => Some(listing("path", "Hot path", path(PathKind::Hot)?)),
            ViewName::CriticalPath => Some(listing("path", "Critical path", path(PathKind::Critical)?)),
        });
        Ok(listings)
    }
}
