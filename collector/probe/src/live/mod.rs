//! Probes on Linux, and the plumbing that the collector shares with them.
//!
//! Each connection to a collector is an *epoch*. A site and a thread remember the epoch that they were set up for,
//! so attaching, detaching and forking change one global word, and nothing has to find all sites or threads.

mod attach;
#[cfg(feature = "c-api")]
mod c_api;
pub mod clock;
pub mod counters;
pub mod memory;
mod process;
mod rdpmc;
mod ring;
mod site;
pub mod socket;
mod tally;
mod thread;
mod writer;

pub use attach::allow_attach;
pub use site::{Active, Site, pattern_enables};
pub use tally::{count_allocation, new_link};
pub use thread::cost::measure_hit_cost;
pub use thread::prepare_thread;

/// Runs the slow part of a probe. The program may be about to read `errno`, so that is left as it was.
fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: the address of this thread's `errno` is valid for as long as the thread runs.
    unsafe {
        let errno = libc::__errno_location();
        let before = *errno;
        let result = work();
        *errno = before;
        result
    }
}
