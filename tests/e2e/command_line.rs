//! What all commands have in common.

use std::process::{Command, Stdio};

use perfolio_tests::cli::{Outcome, perfolio, run};

fn commands() -> Vec<String> {
    let help = run(["--help"]).unwrap().succeeded().unwrap().stdout;
    let listed =
        help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names =
        listed.filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    names.filter(|name| *name != "help").map(String::from).collect()
}

#[test]
fn the_help_of_every_command_has_an_example() {
    let commands = commands();
    assert!(commands.len() > 10, "{commands:?}");
    for command in commands {
        let help = run([&command, "--help"]).unwrap().succeeded().unwrap().stdout;
        let (_, examples) = help.split_once("\nExample").unwrap_or_default();
        assert!(examples.contains(&format!("perfolio {command}")), "{help}");
    }
}

#[test]
fn bash_completes_an_option() {
    let script = run(["completions", "bash"]).unwrap().succeeded().unwrap().stdout;
    let ask = "COMP_WORDS=(perfolio stats --fil); COMP_CWORD=2; _perfolio perfolio --fil stats; echo ${COMPREPLY[@]}";
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, format!("{script}\n{ask}")).unwrap();
    assert_eq!(Outcome::of(Command::new("bash").arg(file.path())).unwrap().stdout, "--filter\n");
}

#[test]
fn colour_follows_no_color() {
    let has_colour = |no_color: &str| {
        let mut command = perfolio().unwrap();
        command.args(["stats", "missing.pfl"]).env("CLICOLOR_FORCE", "1").env("NO_COLOR", no_color);
        Outcome::of(&mut command).unwrap().stderr.contains('\u{1b}')
    };
    assert_eq!([has_colour(""), has_colour("1")], [true, false]);
}

#[test]
fn a_reader_that_stops_early_gets_no_message_and_no_success() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let outcome =
        Outcome::of(perfolio().unwrap().args(["report", "-o", "-"]).stdout(Stdio::from(writer))).unwrap();
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(141), ""));
}

fn on_log(log: &str, arguments: &[&str]) -> Outcome {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    Outcome::of(perfolio().unwrap().args(arguments).arg(file.path())).unwrap()
}

#[test]
fn rows_sorted_by_the_time_axis_run_from_the_start_whatever_it_is_called() {
    let log = "ts=2024-03-01T12:00:00Z time=2ms\nts=2024-03-01T12:00:04Z time=3ms\n";
    let first =
        |sort| on_log(log, &["rows", "--json", "--sort", sort]).json().unwrap()["rows"][0]["id"].clone();
    assert_eq!([first("ts"), first("time")], [1, 2]);
    assert!(on_log(log, &["rows", "--sort", "tme"]).stderr.contains("Did you mean `time`?"));
}

#[test]
fn a_command_that_makes_no_categories_refuses_to_be_asked_for_them() {
    for command in [&["rows"][..], &["info"], &["export", "--to", "csv", "-o", "-"]] {
        let outcome = on_log("took=2ms side=buy\n", &[command, &["--by", "side"]].concat());
        assert_eq!(outcome.status, Some(2), "{command:?}");
        assert!(outcome.stderr.contains("'--by'"), "{}", outcome.stderr);
    }
}
