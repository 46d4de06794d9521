//! The per-segment values of transactions.
//!
//! A column for each segment would take rows times segments of memory, and a loop of probes makes thousands of
//! segments. So each row keeps only its own steps, and a segment's column is gathered when it is asked for.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Rows, gather};
use crate::trace::{Thread, ThreadId, Tick};
use crate::units::Unit;

/// A position among the probe names of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PointId(pub u32);

/// A position among the routes of a table.
pub type RouteId = u32;

/// From one position in a route to a later one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub from: u32,
    pub to: u32,
}

/// What was spent from each hit to the next, row after row. Nearly all fit 32 bits; the rest are kept aside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps {
    narrow: Vec<u32>,
    wide: FxHashMap<usize, i64>,
}

impl Steps {
    const WIDE: u32 = u32::MAX;
    const MISSING: u32 = u32::MAX - 1;

    pub fn zeros(count: usize) -> Self {
        Self { narrow: vec![0; count], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.narrow.len()
    }

    pub fn is_empty(&self) -> bool {
        self.narrow.is_empty()
    }

    #[inline]
    pub fn push(&mut self, step: i64) {
        if (0..i64::from(Self::MISSING)).contains(&step) {
            self.narrow.push(step as u32);
        } else {
            self.wide.insert(self.narrow.len(), step);
            self.narrow.push(Self::WIDE);
        }
    }

    pub fn reserve(&mut self, more: usize) {
        self.narrow.reserve_exact(more);
    }

    pub fn push_missing(&mut self) {
        self.narrow.push(Self::MISSING);
    }

    /// Adds to a step that has a value.
    pub fn add(&mut self, index: usize, amount: i64) {
        let step = self.get(index) as i64 + amount;
        if (0..i64::from(Self::MISSING)).contains(&step) {
            self.narrow[index] = step as u32;
        } else {
            self.wide.insert(index, step);
            self.narrow[index] = Self::WIDE;
        }
    }

    pub fn set_missing(&mut self, index: usize) {
        self.wide.remove(&index);
        self.narrow[index] = Self::MISSING;
    }

    /// NaN if the step has no value.
    #[inline]
    pub fn get(&self, index: usize) -> f64 {
        match self.narrow[index] {
            Self::WIDE | Self::MISSING => self.wide.get(&index).map_or(f64::NAN, |&step| step as f64),
            step => step.into(),
        }
    }

    /// The sum of the steps in `spans` of the row that starts at `first`, of those that have a value; else NaN.
    #[inline]
    pub fn sum(&self, first: usize, spans: &[Span]) -> f64 {
        if let [Span { from, to }] = *spans {
            let steps = &self.narrow[first + from as usize..first + to as usize];
            let sum: u64 = steps.iter().map(|&step| u64::from(step)).sum();
            // So small a sum holds no step that is missing or kept aside.
            if sum < Self::MISSING.into() {
                return f64::from(sum as u32);
            }
        }
        self.sum_with_care(first, spans)
    }

    fn sum_with_care(&self, first: usize, spans: &[Span]) -> f64 {
        let steps =
            spans.iter().flat_map(|span| span.from..span.to).map(|step| self.get(first + step as usize));
        steps.filter(|step| !step.is_nan()).reduce(|sum, step| sum + step).unwrap_or(f64::NAN)
    }
}

/// A time during which a transaction was on one thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stretch {
    pub thread: ThreadId,
    pub from: Tick,
    pub to: Tick,
}

/// Something that every segment spends: time, or what a counter counts.
#[derive(Clone, Debug, PartialEq)]
pub struct Measure {
    pub name: String,
    pub unit: Unit,
    /// What a step is multiplied by to be in `unit`.
    pub scale: f64,
    pub steps: Steps,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Routes {
    /// The probe names, by [`PointId`].
    pub points: Vec<String>,
    /// For a probe that is shown under another name than its own, that name.
    pub aliases: BTreeMap<String, String>,
    /// The distinct routes, by [`RouteId`]. Each has at least two points.
    pub routes: Vec<Vec<PointId>>,
    pub route_of_row: Vec<RouteId>,
    /// Where each row's steps start, in every measure.
    pub first_step_of_row: Vec<u32>,
    /// The thread that each row began on, as a position in `threads`.
    pub thread_of_row: Vec<u32>,
    pub threads: Vec<Thread>,
    /// Of the rows that left their thread, each with the row's first step, by which they are in order.
    pub stretches: Vec<(u32, Stretch)>,
    /// The tick at which the time column is zero.
    pub origin: Tick,
    /// Its steps are ticks.
    pub time: Measure,
    pub counters: Vec<Measure>,
}

impl Routes {
    pub fn point(&self, name: &str) -> Option<PointId> {
        let find = |name: &str| self.points.iter().position(|point| point == name);
        find(name).or_else(|| find(self.aliases.get(name)?)).map(|position| PointId(position as u32))
    }

    pub fn point_name(&self, point: PointId) -> &str {
        &self.points[point.0 as usize]
    }

    pub fn point_names(&self, route: RouteId) -> Vec<String> {
        self.routes[route as usize].iter().map(|&point| self.point_name(point).to_owned()).collect()
    }

    /// `rows` split by route, in order of first appearance.
    pub fn group(&self, rows: &Rows) -> Vec<(RouteId, Rows)> {
        if self.routes.len() == 1 && !rows.is_empty() {
            return vec![(0, rows.clone())];
        }
        rows.group(&rows.pick(&self.route_of_row), self.routes.len())
    }

    /// The thread that a row began on.
    pub fn thread(&self, row: usize) -> &Thread {
        &self.threads[self.thread_of_row[row] as usize]
    }

    /// Where and when a row that starts at `time` on the time axis was on a thread, in order.
    pub fn runs(&self, row: usize, time: f64) -> Vec<Stretch> {
        let first_step = self.first_step_of_row[row];
        let from = self.stretches.partition_point(|(step, _)| *step < first_step);
        let own = self.stretches[from..].iter().take_while(|(step, _)| *step == first_step);
        let mut stretches: Vec<Stretch> = own.map(|&(_, stretch)| stretch).collect();
        if stretches.is_empty()
            && let [from, .., to] = self.ticks(row, time)[..]
        {
            stretches.push(Stretch { thread: ThreadId(self.thread_of_row[row]), from, to });
        }
        stretches
    }

    /// From the first hit of `route` to its last.
    pub fn whole(&self, route: RouteId) -> Span {
        Span { from: 0, to: self.routes[route as usize].len() as u32 - 1 }
    }

    /// The raw tick of each hit of a row that starts at `time` on the time axis.
    pub fn ticks(&self, row: usize, time: f64) -> Vec<Tick> {
        let mut tick = self.origin.0.wrapping_add((time / self.time.scale).round() as u64);
        let mut ticks = vec![Tick(tick)];
        for step in 0..self.whole(self.route_of_row[row]).to {
            tick = tick.wrapping_add_signed(
                self.time.steps.get((self.first_step_of_row[row] + step) as usize) as i64,
            );
            ticks.push(Tick(tick));
        }
        ticks
    }

    pub(super) fn reorder(&mut self, order: &[u32]) {
        for per_row in [&mut self.route_of_row, &mut self.first_step_of_row, &mut self.thread_of_row] {
            *per_row = gather(per_row, order);
        }
    }
}
