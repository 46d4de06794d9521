//! Small pieces that every view uses.

use std::cell::RefCell;

use leptos::prelude::*;

use super::{cell, copy_buttons, headings};

/// How many colours the stylesheet has for runs.
pub const RUN_COLOURS: usize = perfolio_shared::report::MAX_BASELINES + 1;

thread_local! {
    /// For each run, the number of its side. A page has one set of runs, so this is global.
    static SIDES: RefCell<Vec<usize>> = const { RefCell::new(Vec::new()) };
}

/// Runs that repeat one another share a colour.
pub fn colour_by_side(sides: Vec<usize>) {
    SIDES.set(sides);
}

/// The number of a run's colour in the stylesheet.
pub fn run_colour(run: usize) -> usize {
    SIDES.with_borrow(|sides| sides.get(run).copied().unwrap_or(run)) % RUN_COLOURS
}

/// A run's colour. As in the charts, the current run is filled and a baseline is outlined.
#[component]
pub fn Swatch(run: usize) -> impl IntoView {
    let colour = format!("--run: var(--run-{})", run_colour(run));
    view! { <span class="swatch" class:baseline={run_colour(run) > 0} style=colour /> }
}

/// A titled part of a tab.
#[component]
pub fn Section(
    #[prop(optional)] id: &'static str,
    #[prop(into)] title: Signal<String>,
    /// A few words beside the title.
    #[prop(optional, into)]
    note: Signal<String>,
    #[prop(optional, into)] controls: ViewFn,
    children: Children,
) -> impl IntoView {
    view! {
        <section class="section" id=(!id.is_empty()).then_some(id)>
            <header>
                <h2>{title}</h2>
                <p>{note}</p>
                <div class="controls">{controls.run()}</div>
            </header>
            {children()}
            {copy_buttons()}
        </section>
    }
}

/// A message as the terminal has it, with what it quotes in backticks set as code.
pub fn prose(message: &str) -> Vec<AnyView> {
    if message.matches('`').count() % 2 == 1 {
        return vec![message.to_owned().into_any()];
    }
    let part = |(position, text): (usize, &str)| match position % 2 {
        0 => text.to_owned().into_any(),
        _ => view! { <code>{text.to_owned()}</code> }.into_any(),
    };
    message.split('`').enumerate().map(part).collect()
}

pub fn warning(message: String) -> AnyView {
    view! { <p class="notice warning"><strong>"Warning"</strong>" "{prose(&message)}</p> }.into_any()
}

pub fn error(message: String) -> AnyView {
    view! { <p class="notice error" role="alert"><strong>"Error"</strong>" "{prose(&message)}</p> }.into_any()
}

/// Stands where a table or chart has nothing to show.
pub fn nothing(message: String) -> AnyView {
    view! { <p class="nothing">{message}</p> }.into_any()
}

/// A button that looks like text.
pub fn link(text: &str, press: impl Fn() + 'static) -> AnyView {
    let press: Box<dyn Fn()> = Box::new(press);
    link_of(text.to_owned(), press)
}

fn link_of(text: String, press: Box<dyn Fn()>) -> AnyView {
    view! { <button class="link" on:click=move |_| press()>{text}</button> }.into_any()
}

/// An RFC 3339 time, as the reader writes times, in their own zone.
pub fn date(time: &str) -> String {
    let date = js_sys::Date::new(&time.into());
    match js_sys::JSON::parse(r#"{"dateStyle": "medium", "timeStyle": "long"}"#) {
        Ok(style) if !date.get_time().is_nan() => date.to_locale_string("default", &style).into(),
        _ => time.to_owned(),
    }
}

/// A table of text, in which each row starts with its own heading.
pub fn text_table(titles: &[&str], rows: Vec<Vec<String>>) -> AnyView {
    let row = |cells: Vec<String>| {
        let mut cells = cells.into_iter();
        view! { <tr><th scope="row">{cells.next()}</th>{cells.map(cell).collect_view()}</tr> }
    };
    view! {
        <div class="scroll">
            <table class="text">
                <thead><tr>{headings(titles)}</tr></thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
