//! `perfolio site`, served under a sub-path by a plain file server.

use std::collections::BTreeMap;
use std::fs;

use perfolio_tests::browser::{Browser, Page, StaticHost};

use super::fixture::{AFTER, Desk, Orders, headline};
use super::sharing::download;

const BUILD: &str = "site runs -o www/team/perf";
const PAGE: &str = "team/perf/index.html";

/// `run-1` and on, of 100 orders that take a little longer in some runs, and 400 ns longer from `slow_from` on.
fn with_runs(count: u64, slow_from: u64) -> Desk {
    let (desk, mut random) = (Desk::new(), fastrand::Rng::with_seed(5));
    for run in 1..=count {
        let finish = 300 + random.u64(..10) + if run >= slow_from { 400 } else { 0 };
        let host = format!("host{run}").leak();
        desk.write(&format!("runs/run-{run}.pfl"), Orders { count: 100, finish, host, ..AFTER }.session());
    }
    desk.run(BUILD).succeeded().unwrap();
    desk
}

fn site_files(desk: &Desk) -> BTreeMap<String, Vec<u8>> {
    let files = walkdir::WalkDir::new(desk.path("www")).into_iter().flatten();
    files
        .filter_map(|file| Some((file.file_name().to_str()?.to_owned(), fs::read(file.path()).ok()?)))
        .collect()
}

#[test]
fn the_index_of_500_runs_fetches_no_session_and_a_link_fetches_its_two() {
    let desk = with_runs(500, 321);
    let host = StaticHost::serve(&desk.path("www")).unwrap();
    let page = Page::visit(&host.url(PAGE)).unwrap();
    assert_eq!(page.state().unwrap(), "ready");
    assert_eq!(host.take_requests(), ["/team/perf/index.html", "/team/perf/runs.json"]);
    assert_eq!(page.text("#site-runs tbody th").unwrap(), "run-500");
    assert!(page.pixels_of_run("#trends", 0).unwrap() > 100);
    let marked = page.column("#regressions", "run").unwrap();
    assert!(!marked.is_empty() && marked.iter().all(|run| run == "run-321"), "{marked:?}");

    page.click("#regressions a", "run-321").unwrap();
    assert_eq!(page.text("h1").unwrap(), "run-321 against run-320");
    let fetched = host.take_requests();
    assert!(fetched.len() == 2 && fetched.iter().all(|path| path.starts_with("/team/perf/sessions/")));

    page.go_back().unwrap();
    page.choose("Current", "run-499").unwrap();
    page.choose("Baseline", "run-77").unwrap();
    page.click("a", "Compare").unwrap();
    assert_eq!(page.text("h1").unwrap(), "run-499 against run-77");
    page.click(".way-back", "Runs").unwrap();
    page.drag("#trends canvas", 0.4, 0.8).unwrap();
    assert!(page.text("h1").unwrap().contains(" against run-"));
}

#[test]
fn a_link_compares_any_two_runs_and_saves_as_a_report_that_needs_no_server() {
    let desk = with_runs(4, 3);
    let host = StaticHost::serve(&desk.path("www")).unwrap();
    let page = Page::visit(&host.url(&format!("{PAGE}#current=run-4&baseline=run-1"))).unwrap();
    let figures = headline(&page);
    page.click("button", "Save report").unwrap();
    let saved = download(&desk, &page, ("#save .primary", ""), "run-4.html");
    assert!(!fs::read_to_string(&saved).unwrap().contains("connect-src"));
    for report in [saved, desk.report("runs/run-4.pfl -b runs/run-1.pfl")] {
        page.go_to(&format!("file://{}", report.display())).unwrap();
        assert_eq!(
            (page.text("h1").unwrap(), &headline(&page)),
            ("run-4 against run-1".to_owned(), &figures)
        );
    }
}

#[test]
#[ignore = "needs Firefox and geckodriver"]
fn a_site_opens_in_firefox() {
    let desk = with_runs(2, 2);
    let host = StaticHost::serve(&desk.path("www")).unwrap();
    let page = Page::visit_in(Browser::start_firefox().unwrap(), &host.url(PAGE)).unwrap();
    page.click("a", "vs previous").unwrap();
    assert_eq!(headline(&page)[0], "100");
}

#[test]
fn a_wrong_link_a_lost_session_and_a_missing_server_are_each_explained() {
    let desk = with_runs(2, 2);
    let host = StaticHost::serve(&desk.path("www")).unwrap();
    let page = Page::visit(&host.url(&format!("{PAGE}#current=gone&baseline=run-1"))).unwrap();
    assert!(page.text(".error").unwrap().contains("gone: this site has no run of that name"));
    fs::remove_dir_all(desk.path("www/team/perf/sessions")).unwrap();
    page.click("#site-runs a", "run-2").unwrap();
    assert!(page.text(".error").unwrap().contains("404"));
    desk.run(BUILD).succeeded().unwrap();
    page.go_to(&host.url(&format!("{PAGE}#current=run-2"))).unwrap();
    assert_eq!(page.text("h1").unwrap(), "run-2");
    page.go_to(&format!("file://{}", desk.path("www").join(PAGE).display())).unwrap();
    assert!(page.text(".error").unwrap().contains("needs a web server"));
}

#[test]
fn a_failed_build_loses_nothing_and_the_next_removes_only_what_it_replaces() {
    let desk = with_runs(3, 3);
    desk.write("www/team/perf/sessions/mine.pfl", "mine");
    let before = site_files(&desk);
    let mut damaged = AFTER.session();
    damaged[40] ^= 0xff;
    let damaged = desk.write("runs/run-4.pfl", damaged);
    let failed = desk.run(&format!("{BUILD} --redact"));
    assert!(failed.status == Some(2) && failed.stderr.contains("run-4.pfl"), "{failed:?}");
    let after = site_files(&desk);
    assert!(before.iter().all(|(name, content)| after.get(name) == Some(content)));

    fs::remove_file(damaged).unwrap();
    desk.run(&format!("{BUILD} --redact")).succeeded().unwrap();
    let after = site_files(&desk);
    let unchanged = before.iter().filter(|(name, content)| after.get(*name) == Some(content));
    assert_eq!(Vec::from_iter(unchanged.map(|(name, _)| name)), ["index.html", "mine.pfl"]);
    assert_eq!(after.len(), before.len());
}

#[test]
fn a_site_refuses_to_replace_what_is_not_one_and_rules_that_match_nothing() {
    let desk = with_runs(2, 2);
    let home_page = desk.write("blog/index.html", "mine");
    fs::create_dir(desk.path("empty")).unwrap();
    for (line, reason) in [
        ("site runs -o blog", "not of a perfolio site"),
        ("site www/team/perf/sessions -o www/team/perf", "among its own sources"),
        ("site empty -o out", "holds no session"),
        ("site runs -o out --mark-if p99(nothing)>5%", "no run has the figure"),
    ] {
        let outcome = desk.run(line);
        assert!(outcome.status == Some(2) && outcome.stderr.contains(reason), "{line}: {outcome:?}");
    }
    assert_eq!(fs::read_to_string(home_page).unwrap(), "mine");
}
