//! Numbers in tables, and their differences from a baseline.

use leptos::prelude::*;
use perfolio_shared::stats::Change;
use perfolio_shared::units::{Unit, format_change};

/// Absolute and in per cent. The sign tells the direction; no colour claims that a difference is real.
pub fn change(unit: &Unit, change: &Change) -> AnyView {
    let relative = if change.absolute == 0.0 { "±0".to_owned() } else { format_change(change.relative) };
    // Equal ticks in two runs differ by a trace, as their measured tick rates do.
    let absolute = (change.relative.abs() >= 1e-4).then(|| unit.format_signed(change.absolute));
    view! { <span class="change"><span>{absolute}</span>" "<b>{relative}</b></span> }.into_any()
}

pub fn cell(text: String) -> AnyView {
    view! { <td>{text}</td> }.into_any()
}

/// A cell for each value, with its change below it if there are `changes`.
pub fn figure_cells(unit: &Unit, values: &[f64], changes: &[Change]) -> Vec<AnyView> {
    let cell = |(position, &value): (usize, &f64)| {
        let below = changes.get(position).map(|below| change(unit, below));
        view! { <td>{unit.format(value)}{below}</td> }.into_any()
    };
    values.iter().enumerate().map(cell).collect()
}

pub fn headings(texts: impl IntoIterator<Item = impl ToString>) -> Vec<AnyView> {
    texts.into_iter().map(|text| view! { <th scope="col">{text.to_string()}</th> }.into_any()).collect()
}
