//! What the text of one cell or heading means.

pub mod heading;
pub mod instant;
pub mod number;

/// One value of a record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    /// From a format that has numbers of its own.
    Number(f64),
    Text(&'a str),
}

/// Whether `text` is one of the usual ways to write that there is no value.
pub fn stands_for_nothing(text: &str) -> bool {
    const MARKS: &[&str] =
        &["", "-", "--", "–", "?", "na", "n/a", "#n/a", "nan", "-nan", "null", "nil", "none", "undefined"];
    MARKS.iter().any(|mark| mark.eq_ignore_ascii_case(text))
}

/// Whether `text` is a number or a timestamp in any spelling.
pub fn is_value(text: &str) -> bool {
    number::is_quantity(text) || instant::is_instant(text)
}
