//! Text for a terminal. Colour follows `NO_COLOR` and is left out where the output is not a terminal.

use std::io::Write;

use anstyle::{AnsiColor, Style};

/// Users' text with its control characters spelled out, so that it cannot move the cursor or recolour the screen.
pub fn printable(text: &str) -> String {
    let reorders = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars()
        .map(|c| if c.is_control() || reorders(c) { c.escape_default().to_string() } else { c.into() })
        .collect()
}

/// News of progress or of a result, on standard error.
pub fn note(message: &str) {
    labelled(Style::new().bold(), "perfolio", message);
}

pub fn warning(message: &str) {
    labelled(AnsiColor::Yellow.on_default().bold(), "warning", message);
}

pub fn error(error: &anyhow::Error) {
    labelled(AnsiColor::Red.on_default().bold(), "error", &format!("{error:#}"));
}

fn labelled(style: Style, label: &str, message: &str) {
    let lines: Vec<String> = message.lines().map(printable).collect();
    // With standard error closed there is nowhere left to complain.
    let _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", lines.join("\n  "));
}
