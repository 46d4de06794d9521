//! Small pieces that every view uses.

use leptos::prelude::*;

use super::{cell, copy_buttons, headings};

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
