//! Hands the user a file.

use std::time::Duration;

use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::{Blob, BlobPropertyBag, HtmlElement, Url};

/// Nothing tells when a download has begun, and a browser may first ask where to put it.
const KEPT_FOR: Duration = Duration::from_secs(600);

pub fn download(name: &str, bytes: &[u8]) -> Option<()> {
    // A browser adds the extension of any type that it knows.
    let untyped = BlobPropertyBag::new();
    untyped.set_type("application/octet-stream");
    let parts = Array::of1(&Uint8Array::from(bytes));
    let url = Url::create_object_url_with_blob(
        &Blob::new_with_u8_array_sequence_and_options(&parts, &untyped).ok()?,
    )
    .ok()?;
    download_url(name, &url)?;
    set_timeout(move || drop(Url::revoke_object_url(&url)), KEPT_FOR);
    Some(())
}

/// The browser replaces whatever a file name cannot hold.
pub fn download_url(name: &str, url: &str) -> Option<()> {
    let anchor: HtmlElement = document().create_element("a").ok()?.unchecked_into();
    anchor.set_attribute("href", url).and(anchor.set_attribute("download", name)).ok()?;
    anchor.click();
    Some(())
}

/// The heading of the page, and that of the section around `element`.
pub fn headings_of(element: &web_sys::Element) -> [String; 2] {
    let section =
        element.closest("section").ok().flatten().and_then(|section| section.query_selector("h2").ok()?);
    let page = document().query_selector("h1").ok().flatten().and_then(|heading| heading.first_child());
    [page, section.map(Into::into)]
        .map(|heading| heading.and_then(|text| text.text_content()).unwrap_or_default())
}
