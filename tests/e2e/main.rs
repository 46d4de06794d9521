//! Tests that drive the real binary and the page.

#[cfg(target_os = "linux")]
mod export;
mod logs;
#[cfg(target_os = "linux")]
mod record;
mod sampling;
mod stack_formats;
mod xpedite;
