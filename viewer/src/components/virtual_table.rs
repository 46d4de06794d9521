//! A table of any length, of which only the visible rows exist.

use leptos::ev::{KeyboardEvent, WheelEvent};
use leptos::prelude::*;

/// In CSS pixels, as the stylesheet has it.
const ROW_HEIGHT: f64 = 30.0;
/// Browsers cap the height of an element at about twice this. Past it, a pixel of scrolling is more of a row.
const LONGEST_SCROLL: f64 = 8e6;

/// The children are the `thead`, and a `tbody` with the `visible` rows that start at `first`.
#[component]
pub fn VirtualTable(
    label: &'static str,
    #[prop(into)] rows: Signal<usize>,
    visible: usize,
    first: RwSignal<usize>,
    children: Children,
) -> impl IntoView {
    let scroller = NodeRef::<leptos::html::Div>::new();
    let last_first = Memo::new(move |_| rows.get().saturating_sub(visible));
    let travel = move || (last_first.get() as f64 * ROW_HEIGHT).min(LONGEST_SCROLL);
    let scroll_top_for = move |row: usize| row as f64 / last_first.get().max(1) as f64 * travel();
    // A scroll position rounds to whole pixels, which may be several rows.
    let agree = move |scroll_top: i32| (scroll_top_for(first.get()) - f64::from(scroll_top)).abs() <= 1.0;
    let scrolled_to = StoredValue::new(0);

    let scroll = move |_| {
        if let Some(top) = scroller.get().map(|scroller| scroller.scroll_top()).filter(|&top| !agree(top)) {
            let row = (f64::from(top) / travel().max(1.0) * last_first.get() as f64).round() as usize;
            scrolled_to.set_value(row.min(last_first.get()));
            first.set(scrolled_to.get_value());
        }
    };
    Effect::new(move || {
        if first.get() > last_first.get() {
            first.set(last_first.get());
        } else if let Some(scroller) = scroller.get().filter(|_| first.get() != scrolled_to.get_value()) {
            scrolled_to.set_value(first.get());
            scroller.set_scroll_top(scroll_top_for(first.get()).round() as i32);
        }
    });

    // Keys and the wheel move by rows, so that they skip none however long the table is.
    let step = move |rows: isize, event: &web_sys::Event| {
        let row = first.get().saturating_add_signed(rows).min(last_first.get());
        if row != first.get() {
            event.prevent_default();
            first.set(row);
        }
    };
    let key = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowDown" => step(1, &event),
        "ArrowUp" => step(-1, &event),
        "PageDown" => step(visible as isize, &event),
        "PageUp" => step(-(visible as isize), &event),
        "End" => step(isize::MAX, &event),
        "Home" => step(isize::MIN, &event),
        _ => {}
    };
    let wheel = move |event: WheelEvent| {
        if travel() >= LONGEST_SCROLL && event.delta_y().abs() > event.delta_x().abs() && !event.ctrl_key() {
            step((event.delta_y().abs() / ROW_HEIGHT).ceil().copysign(event.delta_y()) as isize, &event);
        }
    };

    view! {
        <div
            class="virtual"
            node_ref=scroller
            tabindex="0"
            role="region"
            aria-label=label
            style=("--rows", move || rows.get().min(visible).to_string())
            on:scroll=scroll
            on:keydown=key
            on:wheel=wheel
        >
            <div class="window">
                <table aria-rowcount=move || rows.get() + 1>{children()}</table>
            </div>
            <div style:height=move || format!("{}px", travel()) />
        </div>
    }
}

/// The heading of a column that sorts the table when pressed.
#[component]
pub fn SortHeading(
    #[prop(into)] text: String,
    /// `None` while another column decides the order.
    #[prop(into)]
    descending: Signal<Option<bool>>,
    #[prop(into)] on_sort: Callback<()>,
) -> impl IntoView {
    let order =
        move || descending.get().map(|descending| if descending { "descending" } else { "ascending" });
    view! {
        <th scope="col" aria-sort=order>
            <button on:click=move |_| on_sort.run(())>{text}</button>
        </th>
    }
}
