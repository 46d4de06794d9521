//! Tests that drive the real binary and the page.
