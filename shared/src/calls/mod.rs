//! The Calls shape: functions with inclusive and exclusive metrics, from a tree of contexts or from edges alone.
//!
//! A source fills a [`CallsBuilder`] and puts the result in `Session::calls`:
//!
//! - Samples: `metric` for each value, `thread`, then `add_stack` with [`Frame`]s, outermost first. For a source
//!   that is a tree already, `child` makes a node and `add` gives it the cost that is its own.
//! - Edges: `edge`, then `add` with the inclusive cost. The count of calls is a `call_count` metric. A name such as
//!   `f@1` is kept as it is; analysis merges the levels.
//! - The default metric is the first, unless `describe(metric).presentation.sort_by` marks another.
//!
//! Recursion needs no care from a source: analysis counts it once.
//!
//! To read one, make a [`Profile`], once, and [`Profile::select`] its metric and threads. The result gives an
//! [`Outline`] of any [`View`], a [`CallTable`] of any stretch of that, the hot path and the [`FlameGraph`].

mod builder;
mod by_thread;
mod cells;
mod columns;
mod combine;
mod costs;
mod derived;
mod error;
mod flame;
mod graph;
mod measure;
mod model;
mod outline;
mod paths;
mod profile;
mod row;
mod search;
mod selection;
mod sums;
mod table;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;
mod tree;
mod views;

pub use builder::{CallsBuilder, Frame, MAX_INLINED};
pub use by_thread::{RowByThread, RowChoice};
pub use columns::{Detail, Heading};
pub use combine::side_by_side;
pub use costs::FunctionCost;
pub use error::CallsError;
pub use flame::{FlameFrame, FlameGraph, FlameQuery};
pub use measure::{Measure, Side, Statistic};
pub use model::{
    CallThread, Calls, Cost, DerivedMetric, Edge, Function, FunctionId, Metric, MetricId, MetricKind, Node,
    NodeId, PathId, Presentation, RecordedSpread, Scope, ScopeId, Structure, ThreadId,
};
pub use outline::{Outline, OutlineQuery, RowId, SortKey};
pub use paths::PathKind;
pub use profile::{Profile, Recursion};
pub use row::{Label, RowKind};
pub use selection::{MetricSummary, Overview, Selected, Selection};
pub use table::{CallTable, Cell, TableRow};
pub use views::{FunctionName, View};
