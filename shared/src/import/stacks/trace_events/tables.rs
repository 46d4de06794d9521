//! A table for each name of span, so that its durations get percentiles, filters and comparisons.

use std::collections::{BTreeMap, BTreeSet};

use super::event::Scalar;
use super::spans::Span;
use crate::import::stacks::{counted, microseconds};
use crate::order::Arrange;
use crate::table::{Column, Table};
use crate::units::Unit;

const START: &str = "ts";
const DURATION: &str = "dur";
const THREAD: &str = "thread";
/// Some programs put an id in every name, which would make a table of each span.
const MAX_TABLES: usize = 1000;
/// Every column has a value in every row, so without a limit memory could grow with the square of the file.
const MAX_ARGUMENT_COLUMNS: usize = 32;

/// The tables, that with the most time first, and warnings. `names` and `threads` are what spans refer to.
pub fn tables(spans: &[Span], names: &[String], threads: &[String]) -> (Vec<Table>, Vec<String>) {
    let origin = spans.iter().map(|span| span.start).fold(f64::INFINITY, f64::min);
    let mut ended: Vec<&Span> = spans.iter().filter(|span| !span.duration.is_nan()).collect();
    ended.order_by(|a, b| a.name.cmp(&b.name).then(a.start.total_cmp(&b.start)));
    let with_time = |rows| (rows, <[&Span]>::iter(rows).map(|span| span.duration).sum());
    let mut groups: Vec<(&[&Span], f64)> = ended.chunk_by(|a, b| a.name == b.name).map(with_time).collect();
    groups.order_by_falling(|group| group.1);
    let mut left_out = BTreeSet::new();
    let table = |&(rows, _): &(&[&Span], f64)| {
        let mut columns = vec![
            Column::of_numbers(DURATION, microseconds(), rows.iter().map(|span| span.duration).collect()),
            Column::of_numbers(START, microseconds(), rows.iter().map(|span| span.start - origin).collect()),
            Column::of_labels(THREAD, rows.iter().map(|span| threads.get(span.thread as usize)).collect()),
        ];
        columns.extend(argument_columns(rows, &mut left_out));
        Table {
            name: names[rows[0].name as usize].clone(),
            rows: rows.len(),
            columns,
            time_column: Some(START.to_owned()),
            main_column: Some(DURATION.to_owned()),
            routes: None,
        }
    };
    let tables = groups.iter().take(MAX_TABLES).map(table).collect();
    let warnings = [
        counted(
            &format!("span names without a table, as only the {MAX_TABLES} with the most time get one"),
            groups.len().saturating_sub(MAX_TABLES),
        ),
        counted(
            &format!("arguments without a column, as a table takes {MAX_ARGUMENT_COLUMNS}"),
            left_out.len(),
        ),
    ];
    (tables, warnings.into_iter().flatten().collect())
}

/// A column for each argument that is neither a list nor an object. Those past the limit join `left_out`.
fn argument_columns(rows: &[&Span], left_out: &mut BTreeSet<String>) -> Vec<Column> {
    let mut cells: BTreeMap<String, Vec<Option<Scalar>>> = BTreeMap::new();
    for (row, span) in rows.iter().enumerate() {
        let maps = span.args.iter().flatten().filter_map(|args| serde_json::from_str(args.get()).ok());
        for (key, value) in maps.flat_map(BTreeMap::<String, Option<Scalar>>::into_iter) {
            if value.is_none_or(Scalar::is_nested) {
                continue;
            }
            if cells.len() < MAX_ARGUMENT_COLUMNS || cells.contains_key(&key) {
                cells.entry(key).or_insert_with(|| vec![None; rows.len()])[row] = value;
            } else {
                left_out.insert(key);
            }
        }
    }
    let column = |(key, cells): (String, Vec<Option<Scalar>>)| {
        let is_taken = [START, DURATION, THREAD].contains(&key.as_str()) || key.starts_with("args.");
        let name = if is_taken { format!("args.{key}") } else { key };
        if cells.iter().flatten().all(|cell| !cell.is_string() && cell.number().is_some()) {
            let numbers = cells.iter().map(|cell| cell.and_then(Scalar::number).unwrap_or(f64::NAN));
            Column::of_numbers(name, Unit::NONE, numbers.collect())
        } else {
            Column::of_labels(name, cells.iter().map(|cell| cell.map(Scalar::text)).collect())
        }
    };
    cells.into_iter().map(column).collect()
}
