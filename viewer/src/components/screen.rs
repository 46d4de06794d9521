//! Tells what draws on a canvas when to draw again.

use leptos::prelude::*;
use wasm_bindgen::prelude::*;

/// Changes with the page's width, its pixel ratio and its theme, and when it is printed.
#[derive(Clone, Copy)]
pub struct Screen(Trigger);

impl Screen {
    pub fn provide() {
        let changed = Trigger::new();
        let notify: js_sys::Function =
            Closure::<dyn Fn()>::new(move || changed.notify()).into_js_value().into();
        window_event_listener(leptos::ev::resize, move |_| changed.notify());
        for medium in ["(prefers-color-scheme: dark)", "print"]
            .into_iter()
            .flat_map(|query| window().match_media(query))
            .flatten()
        {
            medium.set_onchange(Some(&notify));
            // A browser may stop watching a query that nothing refers to.
            std::mem::forget(medium);
        }
        provide_context(Self(changed));
    }

    pub fn get() -> Self {
        expect_context()
    }

    pub fn track(self) {
        self.0.track();
    }
}
