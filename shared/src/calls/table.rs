//! A stretch of an outline with its columns, ready to be displayed.

use std::ops::Range;

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::cells::Column;
use super::outline::{Outline, RowId, SortKey};
use super::row::Label;
use super::selection::Selected;
use super::{Measure, Side, Statistic};
use crate::units::{Unit, format_change, format_number, format_share};

/// More columns than this cannot be read; choosing a process shows the rest.
const MOST_THREAD_COLUMNS: usize = 64;

/// The columns that follow the chosen metric's sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Detail {
    /// The other metrics alone.
    Metrics,
    AcrossThreads,
    PerThread,
    PerCall,
    /// Every measure but single threads', and every metric, for programs to read.
    Everything,
    EverythingPerThread,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Heading {
    pub title: String,
    pub metric: String,
    pub measure: Measure,
    pub unit: Unit,
    /// What sorts by this column, once its metric is chosen or, for the count of calls, whichever is.
    pub sort: SortKey,
    pub is_sorted: bool,
    /// Whether its metric is the count of the calls that the chosen one measures.
    pub counts_calls: bool,
    /// Whether its cells have a ratio.
    pub has_ratio: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// NaN is no value.
    pub value: f64,
    /// A sum's share of the total, or a change as a fraction of the baseline.
    pub ratio: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableRow {
    pub id: RowId,
    pub depth: u32,
    pub label: Label,
    /// `None` if there is nothing below it.
    pub is_open: Option<bool>,
    pub matches: bool,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallTable {
    pub headings: Vec<Heading>,
    /// The position of the first of `rows` among all `row_count`.
    pub first: usize,
    pub row_count: usize,
    pub rows: Vec<TableRow>,
    pub detail: Detail,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

/// One row's value in each thread, or process.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RowByThread {
    pub label: Label,
    pub metric: String,
    pub unit: Unit,
    pub side: Side,
    pub threads: Vec<String>,
    pub values: Vec<f64>,
    pub mean: f64,
    pub max: f64,
    pub cfvar: f64,
}

impl Cell {
    pub fn percent(self) -> f64 {
        self.ratio * 100.0
    }
}

impl Heading {
    /// A cell's value and its ratio, which may be empty.
    pub fn format(&self, cell: Cell) -> (String, String) {
        let is_change = matches!(self.measure, Measure::Change(_));
        let value = match self.measure {
            Measure::Change(_) => self.unit.format_signed(cell.value),
            Measure::PerCall(Statistic::Variance) => format_number(cell.value),
            _ => self.unit.format(cell.value),
        };
        let ratio = match cell.ratio {
            ratio if !self.has_ratio || ratio.is_nan() || cell.value == 0.0 => String::new(),
            ratio if is_change && ratio.is_infinite() => "new".to_owned(),
            ratio if is_change => format_change(ratio),
            ratio => format_share(ratio),
        };
        (value, ratio)
    }
}

impl SortKey {
    fn side(self) -> Side {
        if let Self::Measure(measure) = self { measure.side() } else { Side::Inclusive }
    }
}

impl Selected<'_> {
    /// The labels of the threads, or processes, whose own values the chosen metric has.
    pub fn lanes(&self) -> &[String] {
        let sums = self.sums.get(self.chosen).filter(|_| self.formula_of(self.chosen).is_none());
        sums.filter(|sums| sums.recorded_threads().is_none()).map_or(&[], |sums| &sums.lanes)
    }

    fn is_summarised(&self) -> bool {
        self.formula_of(self.chosen).is_none() && self.sums[self.chosen].recorded_threads().is_some()
    }

    fn has_spread(&self) -> bool {
        self.lanes().len() > 1 || self.is_summarised()
    }

    fn columns(&self, sort: SortKey, detail: Detail) -> Vec<Column> {
        let everything = matches!(detail, Detail::Everything | Detail::EverythingPerThread);
        let sides: &[Side] = if everything { &Side::BOTH } else { &[sort.side()] };
        let mut columns = IndexSet::new();
        let mut add = |metric, measure| _ = columns.insert(Column { metric, measure });
        let (chosen, calls) = (self.chosen, self.call_count());
        let sums = |metric, sides: &[Side]| -> Vec<(usize, Measure)> {
            let kinds = [Measure::Sum as fn(Side) -> Measure, Measure::Change, Measure::Baseline];
            let count = if self.profile.has_baseline() { 2 + usize::from(everything) } else { 1 };
            let sides = if Some(metric) == calls && !everything { &[Side::Inclusive] } else { sides };
            sides
                .iter()
                .flat_map(|&side| kinds[..count].iter().map(move |kind| (metric, kind(side))))
                .collect()
        };
        let leading = sums(chosen, &Side::BOTH)
            .into_iter()
            .chain(calls.into_iter().flat_map(|calls| sums(calls, sides)));
        leading.for_each(|(metric, measure)| add(metric, measure));
        for &side in sides {
            if self.has_spread() && (everything || detail == Detail::AcrossThreads) {
                // A source that summarises gives no minimum with the zeros in it.
                let left_out = if self.is_summarised() { Statistic::Min } else { Statistic::MinNonZero };
                let wanted =
                    Statistic::ACROSS_THREADS.into_iter().filter(|&wanted| everything || wanted != left_out);
                wanted.for_each(|wanted| add(chosen, Measure::AcrossThreads(side, wanted)));
            }
            let lanes = match detail {
                Detail::PerThread => self.lanes().len().min(MOST_THREAD_COLUMNS),
                Detail::EverythingPerThread => self.lanes().len(),
                _ => 0,
            };
            (0..lanes as u32).for_each(|lane| add(chosen, Measure::Thread(side, lane)));
        }
        if calls.is_some() && self.is_cost(chosen) && (everything || detail == Detail::PerCall) {
            Statistic::PER_CALL.into_iter().for_each(|wanted| add(chosen, Measure::PerCall(wanted)));
        }
        if let SortKey::Measure(measure) = sort {
            add(chosen, measure);
        }
        for metric in self.metrics().filter(|&metric| everything || self.describe(metric).2.shown) {
            let is_wanted = everything || detail != Detail::PerThread && detail != Detail::PerCall;
            sums(metric, sides)
                .into_iter()
                .filter(|_| is_wanted)
                .for_each(|(metric, measure)| add(metric, measure));
        }
        columns.into_iter().collect()
    }

    fn heading(&self, Column { metric, measure }: Column, sort: SortKey) -> Heading {
        let (name, unit, presentation) = self.describe(metric);
        let counts_calls = Some(metric) == self.call_count();
        let side = if measure.side() == Side::Inclusive { "incl." } else { "excl." };
        let subject = match measure.side() {
            _ if counts_calls && name == "ct" => "Calls".to_owned(),
            _ if counts_calls => self.title(metric).to_owned(),
            _ if metric != self.chosen => format!("{} {side}", self.title(metric)),
            Side::Inclusive => "Inclusive".to_owned(),
            Side::Exclusive => "Exclusive".to_owned(),
        };
        let title = match measure {
            Measure::Sum(_) => subject,
            Measure::Baseline(_) => format!("{subject} before"),
            Measure::Change(_) => format!("Δ {subject}"),
            Measure::AcrossThreads(_, statistic) => format!("{} {side}", statistic.names().1),
            Measure::Thread(_, lane) => self.lanes().get(lane as usize).cloned().unwrap_or_default(),
            Measure::PerCall(Statistic::Variance) if !unit.is_none() => format!("Variance, {}²", unit.name()),
            Measure::PerCall(Statistic::Variance) => "Variance".to_owned(),
            Measure::PerCall(statistic) => format!("{} a call", statistic.names().1),
        };
        let is_calls = counts_calls && metric != self.chosen && matches!(measure, Measure::Sum(_));
        let own_sort = if is_calls { SortKey::Calls } else { SortKey::Measure(measure) };
        let is_ratio = matches!(measure, Measure::AcrossThreads(_, Statistic::CfVar));
        Heading {
            title,
            metric: name.to_owned(),
            measure,
            unit: if is_ratio { Unit::NONE } else { unit.clone() },
            sort: own_sort,
            is_sorted: own_sort == sort && (is_calls || metric == self.chosen),
            counts_calls,
            has_ratio: match measure {
                Measure::Sum(_) => presentation.percent && !counts_calls,
                Measure::Change(_) => metric == self.chosen,
                _ => false,
            },
        }
    }

    /// `detail` is by default the statistics across threads, where there are several and no baseline.
    pub fn table(&self, outline: &Outline, rows: Range<usize>, detail: Option<Detail>) -> CallTable {
        let spreads = self.has_spread() && !self.profile.has_baseline();
        let detail = detail.unwrap_or(if spreads { Detail::AcrossThreads } else { Detail::Metrics });
        let columns = self.columns(outline.sort, detail);
        let end = rows.end.min(outline.row_count());
        let first = rows.start.min(end);
        let entries = &outline.entries[first..end];
        let listed: Vec<_> = entries.iter().map(|entry| &entry.row).collect();
        let cells_of = |(&Column { metric, measure }, values): (&Column, Vec<f64>)| -> Vec<Cell> {
            let wholes = match measure {
                Measure::Sum(_) => {
                    vec![self.sum(metric, &self.profile.root(), Side::Inclusive); values.len()]
                }
                Measure::Change(side) => {
                    self.cells(&listed, &[Column { metric, measure: Measure::Baseline(side) }]).concat()
                }
                _ => vec![f64::NAN; values.len()],
            };
            values
                .into_iter()
                .zip(wholes)
                .map(|(value, whole)| Cell { value, ratio: value / whole.abs() })
                .collect()
        };
        let cells: Vec<_> = columns.iter().zip(self.cells(&listed, &columns)).map(cells_of).collect();
        let is_busy = std::cell::LazyCell::new(|| self.busy_rows());
        let rows = entries.iter().enumerate().map(|(position, entry)| {
            let has_rows_below =
                || self.profile.rows_below(&outline.view, &entry.row).iter().any(|row| is_busy(row));
            TableRow {
                id: entry.id,
                depth: entry.depth,
                label: self.profile.label(&entry.row),
                is_open: (entry.is_open || has_rows_below()).then_some(entry.is_open),
                matches: entry.matches,
                cells: cells.iter().map(|column| column[position]).collect(),
            }
        });
        CallTable {
            headings: columns.iter().map(|&column| self.heading(column, outline.sort)).collect(),
            first,
            row_count: outline.row_count(),
            rows: rows.collect(),
            detail,
            notes: self.notes(outline, detail),
        }
    }

    fn notes(&self, outline: &Outline, detail: Detail) -> Vec<String> {
        let too_many = format!(
            "Only the first {MOST_THREAD_COLUMNS} threads have a column. Choose a process to see others."
        );
        let notes = [
            (outline.is_cut, "The tree is too large to open this far, so its later rows are closed."),
            (detail == Detail::PerThread && self.lanes().len() > MOST_THREAD_COLUMNS, &too_many),
            (
                self.is_summarised() && detail != Detail::Metrics,
                "The profile has statistics in place of each thread's values. Only sums and means can be \
                 given for a row that gathers several contexts.",
            ),
        ];
        notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.to_owned()).collect()
    }

    /// `None` without such a row, or with fewer than two threads to compare.
    pub fn by_thread(&self, outline: &Outline, row: Option<RowId>, side: Side) -> Option<RowByThread> {
        let root = self.profile.root();
        let row = match row {
            Some(id) => &outline.entries[outline.position(id)?].row,
            None => &root,
        };
        let threads = Some(self.lanes()).filter(|lanes| lanes.len() > 1)?.to_vec();
        let across = |wanted| {
            self.column(std::slice::from_ref(row), self.chosen, Measure::AcrossThreads(side, wanted))[0]
        };
        Some(RowByThread {
            label: self.profile.label(row),
            metric: self.title(self.chosen).to_owned(),
            unit: self.describe(self.chosen).1.clone(),
            side,
            threads,
            values: self.sums[self.chosen].by_lane(row, side),
            mean: across(Statistic::Mean),
            max: across(Statistic::Max),
            cfvar: across(Statistic::CfVar),
        })
    }
}
