//! What the rows of a frame spent on one part of their routes.

use std::cell::OnceCell;
use std::ops::Range;

use super::{Frame, Part, Source};
use crate::stats::{Batch, Sequence};
use crate::table::{Measure, RouteId, Routes, Rows, Span};

/// Its values are steps, which the measure's scale turns into its unit.
pub(super) struct Spent<'a> {
    frame: Frame<'a>,
    routes: &'a Routes,
    pub measure: &'a Measure,
    part: Part,
    /// Where the part lies, by route. With thousands of small categories, a slot for every route would cost each more
    /// than its rows do, so those have none.
    known: Vec<OnceCell<Vec<Span>>>,
}

impl<'a> Spent<'a> {
    /// `None` for a source that is no measure of the routes.
    pub fn of(frame: &Frame<'a>, source: Source) -> Option<Self> {
        let routes = frame.table.routes.as_ref()?;
        let (measure, part) = match source {
            Source::Time(part) => (&routes.time, part),
            Source::Counter(counter, part) => (&routes.counters[counter], part),
            _ => return None,
        };
        let has_slots = frame.only_route.is_none() && frame.rows.len() >= routes.routes.len();
        let known = vec![OnceCell::new(); if has_slots { routes.routes.len() } else { 0 }];
        Some(Self { frame: frame.clone(), routes, measure, part, known })
    }

    fn spans(&self, route: RouteId) -> Vec<Span> {
        self.part.spans(self.routes, route, self.frame.lens.as_deref())
    }

    /// `None` where routes have no slots.
    fn known_spans(&self, route: RouteId) -> Option<&[Span]> {
        Some(self.known.get(route as usize)?.get_or_init(|| self.spans(route)))
    }

    /// `firsts` has where each row's steps start. Says whether every sum was a small whole number.
    fn whole_sums(&self, rows: &[u32], firsts: &[u32], sums: &mut [u32]) -> bool {
        rows.iter().zip(firsts).zip(sums).all(|((&row, &first), sum)| {
            match self.known_spans(self.routes.route_of_row.get(row as usize)) {
                Some(&[span]) => {
                    self.measure.steps.small_sum(first as usize, span).map(|small| *sum = small).is_some()
                }
                _ => false,
            }
        })
    }

    fn any_sum(&self, row: usize, shared: Option<&[Span]>) -> f64 {
        let route = self.routes.route_of_row.get(row);
        let sum =
            |spans: &[Span]| self.measure.steps.sum(self.routes.first_step_of_row.get(row) as usize, spans);
        match shared.or_else(|| self.known_spans(route)) {
            Some(spans) => sum(spans),
            None => sum(&self.spans(route)),
        }
    }
}

impl Sequence for Spent<'_> {
    fn length(&self) -> usize {
        self.frame.rows.len()
    }

    fn each_batch(&self, positions: Range<usize>, take: &mut dyn FnMut(Batch)) {
        let (steps, first_steps) = (&self.measure.steps, &self.routes.first_step_of_row);
        let shared = self.frame.only_route.map(|route| self.spans(route));
        let stride = self.frame.only_route.map(|route| self.routes.whole(route).to);
        let stride = stride.filter(|&length| first_steps.rise() == Some(length));
        let (mut sums, mut floats) = (vec![0; positions.len().min(Batch::SIZE)], Vec::new());
        let (mut listed, mut firsts) = (Vec::new(), Vec::new());
        for start in positions.clone().step_by(Batch::SIZE) {
            let batch = start..positions.end.min(start + Batch::SIZE);
            let sums = &mut sums[..batch.len()];
            let are_whole = match (&self.frame.rows, shared.as_deref(), stride) {
                (Rows::Range(rows), Some(&[span]), Some(stride)) => steps.sums_of_adjacent(
                    first_steps.get(rows.start + start) as usize,
                    stride as usize,
                    span,
                    sums,
                ),
                (rows, shared, _) => {
                    let rows = rows.listed(batch.clone(), &mut listed);
                    first_steps.gather(rows, &mut firsts);
                    match shared {
                        Some(&[span]) => steps.sums_from(&firsts, span, sums),
                        _ => self.whole_sums(rows, &firsts, sums),
                    }
                }
            };
            if are_whole {
                take(Batch::Whole(sums));
            } else {
                floats.clear();
                floats.extend(
                    batch.map(|position| self.any_sum(self.frame.rows.at(position), shared.as_deref())),
                );
                take(Batch::Any(&floats));
            }
        }
    }
}
