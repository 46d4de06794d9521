//! Tests that drive the real binary and the page.

mod logs;
#[cfg(target_os = "linux")]
mod record;
mod sampling;
mod stack_formats;
