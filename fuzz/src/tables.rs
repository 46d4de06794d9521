//! Asks every question about tables, and exports their rows.

use std::io::sink;

use fastrand::Rng;
use perfolio_shared::calls::FlameQuery;
use perfolio_shared::compare::AskComparison;
use perfolio_shared::export;
use perfolio_shared::query::*;
use perfolio_shared::stats::{Scale, Statistic};

use crate::{ask, maybe};

const MOST: usize = 20;

pub fn analyse(workspace: &mut Workspace, settings: &Settings, random: &mut Rng) {
    ask(workspace, AskProfile { settings: settings.clone() });
    ask(workspace, AskComparison { settings: settings.clone(), baseline: 1, checks_only: false });
    let Some((scope, column)) = choose(workspace, settings, random) else { return };
    let (scope, column) = (|| scope.clone(), || column.clone());
    let scale = maybe(random, [Scale::Linear, Scale::Log]);

    ask(workspace, AskOutline { scope: scope() });
    ask(workspace, AskHeadline { scope: scope(), column: column() });
    let bucketing = Bucketing { scale, width: maybe(random, [0.001, 10.0]), most: MOST };
    ask(workspace, AskHistogram { scope: scope(), column: column(), bucketing });
    ask(workspace, AskPercentiles { scope: scope(), column: column() });
    ask(workspace, AskColumns { scope: scope(), rank: maybe(random, [Statistic::Max]), most_buckets: MOST });
    ask(workspace, AskCategories { scope: scope(), column: column(), most: MOST, most_buckets: MOST });
    ask(workspace, AskTimeline { scope: scope(), column: column(), scale, cells: (MOST, MOST) });
    ask(workspace, AskStatistics { scope: scope(), most_routes: MOST });
    let rows = AskRows { scope: scope(), sort: column(), descending: random.bool(), first: 0, count: 5 };
    let ids = ask(workspace, rows).map(|page| page.ids).unwrap_or_default();
    if let Some(&id) = ids.first() {
        ask(workspace, AskWaterfall { scope: scope(), id, against: maybe(random, ids) });
    }
    let of = AskExplanation { scope: scope(), column: column(), slowest_percent: 50.0 * random.f64() };
    ask(workspace, of.clone());
    ask(workspace, AskSlowStacks { of, flame: FlameQuery::default() });
    export_rows(workspace, &scope().settings, random);
}

/// Some rows of some table, and one of its columns.
fn choose(
    workspace: &mut Workspace,
    settings: &Settings,
    random: &mut Rng,
) -> Option<(Scope, Option<String>)> {
    let mut scope = Scope { settings: settings.clone(), focus: Focus::default() };
    let tables = ask(workspace, AskOutline { scope: scope.clone() })?.tables;
    scope.focus.table = maybe(random, tables).map(|table| table.name);
    let table = ask(workspace, AskOutline { scope: scope.clone() })?.table.ok()?;
    let routes = ask(workspace, AskRoutes { scope: scope.clone(), most: MOST }).map(|list| list.routes);
    scope.focus.route = maybe(random, routes.unwrap_or_default()).and_then(|route| route.id);
    let category = maybe(random, table.text_columns).map(|name| perfolio_shared::expr::quote(&name));
    scope.settings.by = scope.settings.by.or(category);
    scope.settings.conflate = random.bool();

    let probes = &workspace.runs()[0].session.trace.definitions.probes;
    let mut probe = || Vec::from_iter(maybe(random, probes).map(|probe| probe.name.clone()));
    match (probe(), probe(), random.u8(..4)) {
        (first, second, 0) => (scope.settings.begin, scope.settings.end) = (first, second),
        (first, second, 1) => scope.settings.between = [first, second].concat(),
        _ => {}
    }
    let column = maybe(random, table.columns).map(|column| column.name);
    scope.focus.bands.extend(maybe(random, column.clone()).map(|column| Band { column, from: 1.0, to: 1e4 }));
    Some((scope, column))
}

fn export_rows(workspace: &mut Workspace, settings: &Settings, random: &mut Rng) {
    let Ok(analysis) = workspace.analyse(settings) else { return };
    let frames = Vec::from_iter((0..analysis.tables[0].len()).map(|table| analysis.filtered(0, table)));
    let session = &analysis.runs[0].session;
    match random.u8(..3) {
        0 => drop(export::csv(&frames, sink())),
        1 => drop(export::parquet(session, &frames, sink())),
        _ => drop(export::trace_events(session, &frames, sink())),
    }
}
