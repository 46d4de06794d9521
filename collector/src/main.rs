//! The `perfolio` command.

mod commands;
mod input;
mod output;
mod page;
mod terminal;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// A profiler for people who care about tail latency.
#[derive(Parser)]
#[command(version, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Import(commands::import::Arguments),
    Report(commands::report::Arguments),
}

/// The status for bad usage or input, which clap uses too.
const BAD_INPUT: u8 = 2;

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Import(arguments) => commands::import::run(arguments),
        Command::Report(arguments) => commands::report::run(arguments),
    };
    outcome.unwrap_or_else(|error| {
        terminal::error(&error);
        ExitCode::from(BAD_INPUT)
    })
}
