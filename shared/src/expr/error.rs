//! Errors that point at a place in an expression.

use crate::order::Arrange;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Characters shown on each side of the place, so that a long expression does not wrap under its marker.
const CONTEXT: usize = 48;
const MOST_SUGGESTIONS: usize = 3;
const MOST_LISTED: usize = 12;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExprError {
    pub message: String,
    /// The text before, at and after the place.
    pub before: String,
    pub at: String,
    pub after: String,
}

impl ExprError {
    pub(super) fn new(text: &str, place: Range<usize>, message: impl Into<String>) -> Self {
        let part = |range: Range<usize>| text.get(range).unwrap_or_default().replace(['\n', '\t'], " ");
        let before = part(0..place.start);
        let skipped = before.chars().count().saturating_sub(CONTEXT);
        Self {
            message: message.into(),
            before: before.chars().skip(skipped).collect(),
            at: part(place.clone()).chars().take(CONTEXT).collect(),
            after: part(place.end..text.len()).chars().take(CONTEXT).collect(),
        }
    }
}

impl fmt::Display for ExprError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, before, at, after } = self;
        let (indent, marker) = (" ".repeat(before.chars().count()), "^".repeat(at.chars().count().max(1)));
        write!(out, "{message}\n    {before}{at}{after}\n    {indent}{marker}")
    }
}

impl std::error::Error for ExprError {}

/// A sentence that offers the names most like `unknown`, or else the first few.
pub fn near_names<S: AsRef<str>>(unknown: &str, names: impl IntoIterator<Item = S>) -> String {
    let unknown = unknown.to_lowercase();
    let names: indexmap::IndexSet<String> = names.into_iter().map(|name| name.as_ref().to_owned()).collect();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let is_part = unknown.len() >= 3 && name.contains(&unknown);
        strsim::normalized_damerau_levenshtein(&unknown, &name).max(if is_part { 0.6 } else { 0.0 })
    };
    let mut near: Vec<_> =
        names.iter().map(|name| (likeness(name), name)).filter(|near| near.0 >= 0.6).collect();
    near.order_by_falling(|&(likeness, _)| likeness);
    let near: Vec<_> = near.iter().take(MOST_SUGGESTIONS).map(|(_, name)| format!("`{name}`")).collect();
    if !near.is_empty() {
        return format!("Did you mean {}?", near.join(" or "));
    }
    let listed: Vec<_> = names.iter().take(MOST_LISTED).map(|name| format!("`{name}`")).collect();
    match names.len().saturating_sub(MOST_LISTED) {
        _ if names.is_empty() => "There are none.".to_owned(),
        0 => format!("There are: {}.", listed.join(", ")),
        more => format!("There are: {} and {more} more.", listed.join(", ")),
    }
}
