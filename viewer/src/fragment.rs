//! The state of the view, which lives in the URL fragment: a copied link reopens it, and Back undoes a change.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::LazyLock;

use leptos::prelude::*;
use wasm_bindgen::JsValue;

type Values = BTreeMap<String, String>;
type WriteAddress = fn(&web_sys::History, &JsValue, &str, Option<&str>) -> Result<(), JsValue>;

/// A page has one address, so this is global.
static VALUES: LazyLock<ArcRwSignal<Values>> = LazyLock::new(|| ArcRwSignal::new(read_address()));

/// Follows the address bar from now on.
pub fn follow() {
    window_event_listener(leptos::ev::hashchange, |_| VALUES.set(read_address()));
}

/// Takes the view that a report was saved with, unless the URL brought its own.
pub fn default_to(view: &str) {
    if VALUES.read_untracked().is_empty() && !view.is_empty() {
        write(parse(view), web_sys::History::replace_state_with_url);
    }
}

/// Changes any number of names as one step of the history.
pub fn edit(change: impl FnOnce(&mut Values)) {
    let mut values = VALUES.get_untracked();
    change(&mut values);
    if values != *VALUES.read_untracked() {
        write(values, web_sys::History::push_state_with_url);
    }
}

/// The rest of each name that has this start, and its value.
pub fn starting_with(start: &str) -> Vec<(String, String)> {
    let rest =
        |(name, value): (&String, &String)| Some((name.strip_prefix(start)?.to_owned(), value.clone()));
    VALUES.read().iter().filter_map(rest).collect()
}

fn write(values: Values, write_address: WriteAddress) {
    let url = format!("#{}", form_urlencoded::Serializer::new(String::new()).extend_pairs(&values).finish());
    // A sandboxed frame may have no history. The view still works there; it just has no link.
    let _ = window().history().and_then(|history| write_address(&history, &JsValue::NULL, "", Some(&url)));
    VALUES.set(values);
}

fn parse(text: &str) -> Values {
    form_urlencoded::parse(text.trim_start_matches('#').as_bytes()).into_owned().collect()
}

fn read_address() -> Values {
    parse(&window().location().hash().unwrap_or_default())
}

/// One name in the fragment. Names are public: docs/report.md lists them.
///
/// What reads one runs again when any name changes. A question or a [`Memo`] stops that from going further.
#[derive(Clone, Copy)]
pub struct Param(pub &'static str);

impl Param {
    pub fn get(self) -> Option<String> {
        VALUES.read().get(self.0).cloned()
    }

    /// The value, if it is there and well formed.
    pub fn parsed<T: FromStr>(self) -> Option<T> {
        self.get()?.parse().ok()
    }

    pub fn is(self, value: &str) -> bool {
        self.get().as_deref() == Some(value)
    }

    pub fn set(self, value: impl ToString) {
        self.replace(Some(value.to_string()), &[]);
    }

    pub fn clear(self) {
        self.replace(None, &[]);
    }

    /// Also removes the names whose values made sense only with the old value. One that ends in a dot stands for
    /// all that start with it.
    pub fn replace(self, value: Option<String>, dependents: &[Self]) {
        let depends = |name: &str| {
            dependents
                .iter()
                .any(|other| name == other.0 || (other.0.ends_with('.') && name.starts_with(other.0)))
        };
        edit(|values| {
            values.retain(|name, _| name != self.0 && !depends(name));
            values.extend(value.map(|value| (self.0.to_owned(), value)));
        });
    }
}

pub const TAB: Param = Param("tab");
pub const CURRENT: Param = Param("current");
pub const BASELINE: Param = Param("baseline");

pub const FILTER: Param = Param("filter");
pub const BY: Param = Param("by");
pub const BEGIN: Param = Param("begin");
pub const END: Param = Param("end");
pub const BETWEEN: Param = Param("between");
pub const CONFLATE: Param = Param("conflate");
pub const PERCENTILES: Param = Param("percentiles");
pub const DERIVE: Param = Param("derive");

pub const TABLE: Param = Param("table");
pub const CATEGORY: Param = Param("category");
pub const ROUTE: Param = Param("route");
/// Followed by the name of a column.
pub const BAND: Param = Param("band.");
pub const COLUMN: Param = Param("column");
pub const WIDTH: Param = Param("width");
pub const SORT: Param = Param("sort");
pub const ROW: Param = Param("row");
pub const AGAINST: Param = Param("against");
pub const ZOOM: Param = Param("calls.zoom");

/// The names that refer to things within one table.
pub const WITHIN_TABLE: &[Param] = &[CATEGORY, ROUTE, BAND, COLUMN, WIDTH, SORT, ROW, AGAINST];
/// The names that hold a number which another run, or another reading of this one, gives to something else.
pub const NUMBERED: &[Param] = &[ROUTE, ROW, AGAINST, ZOOM];
