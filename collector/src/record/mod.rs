//! Recording on Linux.
//!
//! Four threads share the work: `server` hands shared memory to programs, `drain` empties their rings, `sink`
//! compresses and writes, and the caller's thread watches the target and the user's signals.

mod clock;
mod counters;
mod drain;
mod examine;
pub mod machine;
mod names;
mod os;
mod process;
mod ring;
mod sampling;
mod server;
mod sink;
mod target;
mod totals;

use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::process::{Command, ExitCode};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use perfolio_probe::live::measure_hit_cost;
use perfolio_probe::protocol::Settings;
use perfolio_shared::environment::{Environment, key};
use perfolio_shared::units::{Unit, format_count, format_counted};

use crate::commands::record::Arguments;
use crate::output::Destination;
use crate::terminal;
use clock::Clock;
use drain::Drain;
pub use examine::examine;
use server::Server;
use sink::{Event, Sink};
use target::Target;
use totals::Totals;

/// How often the live count is redrawn and the target is looked at.
const WATCH_INTERVAL: Duration = Duration::from_millis(50);
/// An impatient second Ctrl-C must not cost the last hits, but it must end a wait for a stalled pipe.
const CLOSING_GRACE: Duration = Duration::from_secs(3);

/// What the threads tell each other while recording.
#[derive(Default)]
struct Status {
    hits: AtomicU64,
    lost: AtomicU64,
    written_hits: AtomicU64,
    file_bytes: AtomicU64,
    ring_bytes: AtomicU64,
    /// The file is at its cap, or cannot be written.
    file_closed: AtomicBool,
    stop_draining: AtomicBool,
}

pub fn record(arguments: &Arguments) -> Result<ExitCode> {
    let signals = os::Signals::block().context("cannot take over signals")?;
    let clock = Clock::choose(arguments.clock)?;
    let counters = counters::Plan::try_on_this_machine(&arguments.counters);
    let settings = settings(arguments, clock, &counters)?;
    let mut environment = environment(arguments, clock, &settings)?;
    let cannot_write = || format!("cannot write {}", output_name(arguments));
    let destination = destination(arguments).with_context(cannot_write)?;

    let sampler = sampling::open(arguments);

    let status = Arc::new(Status::default());
    // Merging and export take the first pair to have been read at this time of day.
    let first_pair = clock.pair();
    environment.set(key::TIME, format!("{:.6}", jiff::Timestamp::now()));
    let (server, arrivals) = Server::start(settings, arguments.ring_size, Arc::clone(&status))?;
    let started = Instant::now();
    let target = Target::start(arguments, server.address(), &signals);
    let mut target = target.or_else(|error| sampling::without_probes(arguments, sampler.as_ref(), error))?;
    let file = destination.commit().with_context(cannot_write).inspect_err(|_| target.abort())?;
    let sink = Sink::start(file, clock.stated_rate(), arguments.max_size, Arc::clone(&status));

    sink.send(Event::Environment(target.environment()));
    sink.send(Event::Environment(environment));
    sink.send(Event::Clock(first_pair));
    counters.warnings.iter().for_each(|warning| sink.warn(warning.clone()));
    let sampler = sampling::start(sampler, &sink);

    let drain =
        Drain::new(arrivals, sink.events(), clock, first_pair.tick, counters.counters, Arc::clone(&status));
    let draining = std::thread::spawn(move || drain.run());
    let ending = watch(&mut target, &signals, &status);
    signals.stop_blocking_after(CLOSING_GRACE);
    server.stop();
    status.stop_draining.store(true, Ordering::Release);
    let totals = draining.join().map_err(|_| anyhow!("the thread that drains the rings failed"))?;
    let elapsed = started.elapsed();
    let samples = sampler.map(|running| sampling::finish(running, &sink)).transpose()?;

    let ending = ending?;
    if let Some(description) = &ending.description {
        let mut environment = Environment::default();
        environment.set(key::EXIT_STATUS, description);
        sink.send(Event::Environment(environment));
    }
    totals.warnings(arguments).into_iter().for_each(|warning| sink.warn(warning));
    let written = sink.finish();
    summarise(arguments, &totals, samples, elapsed, &status);
    written.with_context(|| format!("cannot write all of {}", output_name(arguments)))?;
    Ok(ExitCode::from(ending.status))
}

fn destination(arguments: &Arguments) -> Result<Destination> {
    if !arguments.streams() {
        return Destination::at(&arguments.output);
    }
    ensure!(!io::stdout().is_terminal(), "a session is binary; redirect it, as in `-o - > run.pfl`");
    Ok(Destination::Stream(io::stdout().as_fd().try_clone_to_owned()?.into()))
}

fn settings(arguments: &Arguments, clock: Clock, counters: &counters::Plan) -> Result<Settings> {
    let mut settings =
        Settings { monotonic_clock: (clock == Clock::Monotonic).into(), ..counters.settings() };
    let patterns = arguments.probes.join("\0");
    let room = settings.patterns.len() - 2;
    ensure!(patterns.len() <= room, "--probes takes at most {room} bytes of patterns; use * to shorten them");
    settings.patterns[..patterns.len()].copy_from_slice(patterns.as_bytes());
    Ok(settings)
}

fn environment(arguments: &Arguments, clock: Clock, settings: &Settings) -> Result<Environment> {
    let mut environment = Environment::default();
    let folder = arguments.pid.map_or(".".into(), |pid| format!("/proc/{pid}/cwd"));
    git_commit(&folder).into_iter().for_each(|commit| environment.set(key::COMMIT, commit));
    machine::describe(&mut environment);
    environment.set(key::CLOCK, clock.name());
    let cost_ns = measure_hit_cost(settings).context("cannot create shared memory")?;
    environment.set(key::PROBE_COST, Unit::nanoseconds().format(cost_ns));
    arguments.label.iter().for_each(|label| environment.set(key::LABEL, label));
    if !arguments.probes.is_empty() {
        environment.set("enabled probes", arguments.probes.join(", "));
    }
    Ok(environment)
}

/// `None` without git, or outside a repository.
fn git_commit(folder: &str) -> Option<String> {
    let answer = Command::new("git").args(["-C", folder, "rev-parse", "--verify", "HEAD"]).output().ok()?;
    answer.status.success().then(|| String::from_utf8_lossy(&answer.stdout).trim().to_owned())
}

fn watch(target: &mut Target, signals: &os::Signals, status: &Status) -> Result<target::Ending> {
    let progress = ProgressBar::new_spinner();
    let ending = loop {
        let signal = signals.wait(WATCH_INTERVAL);
        if let Some(ending) = target.poll(signal, status.file_closed.load(Ordering::Relaxed)).transpose() {
            break ending;
        }
        let hits = status.hits.load(Ordering::Relaxed);
        // A command that has yet to hit a probe, such as a build, keeps the terminal to itself.
        if hits > 0 || target.is_attached() {
            let state =
                if status.file_closed.load(Ordering::Relaxed) { "no longer writing" } else { "recording" };
            progress.set_message(format!(
                "{state}: {}, {} lost, {}",
                format_counted(hits, "hit"),
                format_count(status.lost.load(Ordering::Relaxed)),
                file_size(status)
            ));
            progress.tick();
        }
    };
    progress.finish_and_clear();
    ending
}

fn file_size(status: &Status) -> String {
    Unit::new("bytes").format(status.file_bytes.load(Ordering::Relaxed) as f64)
}

fn output_name(arguments: &Arguments) -> String {
    if arguments.streams() { "standard output".into() } else { arguments.output.display().to_string() }
}

fn summarise(
    arguments: &Arguments,
    totals: &Totals,
    samples: Option<crate::sample::Totals>,
    elapsed: Duration,
    status: &Status,
) {
    let written = status.written_hits.load(Ordering::Relaxed);
    let hits = format!(
        "{} of {} on {}",
        format_counted(written, "hit"),
        format_counted(totals.probes as u64, "probe"),
        format_counted(totals.threads as u64, "thread"),
    );
    let recorded = match samples.as_ref().map(|samples| format_counted(samples.taken, "sample")) {
        Some(samples) if totals.hits == 0 => samples,
        Some(samples) => format!("{hits} and {samples}"),
        None => hits,
    };
    terminal::note(&format!(
        "recorded {recorded} in {}, {} lost: {} ({})",
        Unit::nanoseconds().format(elapsed.as_nanos() as f64),
        format_count(totals.lost + totals.hits - written + samples.map_or(0, |samples| samples.lost)),
        output_name(arguments),
        file_size(status),
    ));
}
