//! Lists what the open runs tell a reader beside their figures.

use leptos::prelude::*;
use perfolio_shared::query::AskDisclosure;
use perfolio_shared::redact::Disclosed;
use perfolio_shared::units::format_count;

use crate::worker::ask;

pub fn disclosure() -> AnyView {
    let asked = ask(|| Some(AskDisclosure));
    let row = |Disclosed { what, count, examples, is_private }: Disclosed| {
        let more = (count > examples.len())
            .then(|| format!(" and {} more", format_count((count - examples.len()) as u64)));
        view! { <tr class:private=is_private><th scope="row">{what}</th><td>{examples.join(", ")}{more}</td></tr> }
    };
    let rows = move || asked.get().map(|all| all.iter().cloned().map(row).collect_view());
    view! {
        <table class="text disclosure">
            <thead><tr><th scope="col">"Discloses"</th><th scope="col" /></tr></thead>
            <tbody>{rows}</tbody>
        </table>
    }
    .into_any()
}
