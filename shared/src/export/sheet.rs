//! Several tables as the rows of one, read a batch at a time.

use std::borrow::Cow;

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use crate::expr::Series;
use crate::frame::{Frame, ROUTE, Source, THREAD};
use crate::table::Labels;
use crate::units::Unit;

/// The first column, which names the transaction or table of each row.
const TABLE: &str = "table";
const BATCH_CELLS: usize = 1 << 22;
const BATCH_ROWS: usize = 1 << 17;

pub struct Sheet<'a> {
    frames: &'a [Frame<'a>],
    pub columns: Vec<SheetColumn>,
}

pub struct SheetColumn {
    pub name: String,
    /// `None` for text.
    pub unit: Option<Unit>,
    /// For each frame, where it has these values. Empty for the column of table names.
    sources: Vec<Option<Source>>,
}

/// Some consecutive rows of one frame.
pub struct Batch<'a> {
    position: usize,
    pub frame: Frame<'a>,
}

pub enum Cells<'a> {
    Numbers(Cow<'a, [f64]>),
    Text(Cow<'a, Labels>),
}

impl<'a> Sheet<'a> {
    pub fn new(frames: &'a [Frame<'a>]) -> Self {
        let mut columns = IndexMap::<String, SheetColumn, FxBuildHasher>::default();
        columns.insert(
            TABLE.to_owned(),
            SheetColumn { name: TABLE.to_owned(), unit: None, sources: Vec::new() },
        );
        for (position, frame) in frames.iter().enumerate() {
            for (own_name, source) in columns_of(frame) {
                let unit = frame.unit(source);
                // Databases ignore letter case, and a column has one type and unit.
                for number in 1.. {
                    let name = if number == 1 { own_name.clone() } else { format!("{own_name} #{number}") };
                    let new = || SheetColumn {
                        name: name.clone(),
                        unit: unit.clone(),
                        sources: vec![None; frames.len()],
                    };
                    let column = columns.entry(name.to_lowercase()).or_insert_with(new);
                    if column.unit == unit && column.sources.get(position) == Some(&None) {
                        column.sources[position] = Some(source);
                        break;
                    }
                }
            }
        }
        Self { frames, columns: columns.into_values().collect() }
    }

    pub fn batches(&self) -> impl Iterator<Item = Batch<'a>> {
        let size = (BATCH_CELLS / self.columns.len()).clamp(1, BATCH_ROWS);
        let of_frame =
            move |(position, frame)| batches(frame, size).map(move |frame| Batch { position, frame });
        self.frames.iter().enumerate().flat_map(of_frame)
    }
}

/// The rows of `frame`, `size` at a time.
pub fn batches<'a>(frame: &Frame<'a>, size: usize) -> impl Iterator<Item = Frame<'a>> {
    let rows = frame.rows();
    (0..rows.len()).step_by(size).map(move |start| {
        frame.with_rows(
            Vec::from_iter((start..rows.len().min(start + size)).map(|at| rows.at(at) as u32)).into(),
        )
    })
}

/// The time axis, the text, then the numbers.
fn columns_of(frame: &Frame) -> Vec<(String, Source)> {
    let mut names: Vec<String> = frame.table.time_column.iter().cloned().collect();
    // The schema should not depend on how many threads and routes one session happened to have.
    let always = [ROUTE, THREAD].into_iter().filter(|_| frame.table.routes.is_some());
    names.extend(always.map(str::to_owned));
    let text: Vec<String> = frame.text_columns().into_iter().filter(|name| !names.contains(name)).collect();
    let resolved =
        names.into_iter().chain(text).filter_map(|name| frame.resolve(&name).map(|source| (name, source)));
    resolved.chain(frame.columns().into_iter().map(|(column, source)| (column.name, source))).collect()
}

impl<'a> Batch<'a> {
    pub fn rows(&self) -> usize {
        self.frame.rows().len()
    }

    pub fn cells(&self, column: &SheetColumn) -> Cells<'a> {
        let same = |code, names| Cells::Text(Cow::Owned(Labels { names, codes: vec![code; self.rows()] }));
        match (column.sources.get(self.position), &column.unit) {
            (None, _) => same(0, vec![self.frame.table.name.clone()]),
            (Some(source), Some(_)) => {
                let numbers = source.and_then(|source| self.frame.numbers(source));
                Cells::Numbers(
                    numbers.map_or_else(|| vec![f64::NAN; self.rows()].into(), |(numbers, _)| numbers),
                )
            }
            (Some(source), None) => match source.map(|source| self.frame.series(source)) {
                Some(Series::Text(labels)) => Cells::Text(labels),
                _ => same(Labels::MISSING, Vec::new()),
            },
        }
    }
}
