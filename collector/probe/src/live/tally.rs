//! Per-thread numbers that need no collector: link tokens and the allocator's totals.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

/// Threads take tokens in batches, so that they rarely touch a shared cache line.
const LINKS_PER_BATCH: u64 = 1 << 16;

static NEXT_BATCH: AtomicU64 = AtomicU64::new(LINKS_PER_BATCH);
static ALLOCATOR_COUNTS: AtomicBool = AtomicBool::new(false);

thread_local! {
    static NEXT_LINK: Cell<u64> = const { Cell::new(0) };
    static ALLOCATED: Cell<[u64; 2]> = const { Cell::new([0; 2]) };
}

/// A token that is not zero and is new to the process.
#[inline]
pub fn new_link() -> u64 {
    let mut link = NEXT_LINK.get();
    if link.is_multiple_of(LINKS_PER_BATCH) {
        link = NEXT_BATCH.fetch_add(LINKS_PER_BATCH, Ordering::Relaxed);
    }
    NEXT_LINK.set(link + 1);
    link
}

#[inline]
pub fn count_allocation(bytes: usize) {
    let [count, total] = ALLOCATED.get();
    if count == 0 {
        ALLOCATOR_COUNTS.store(true, Ordering::Relaxed);
    }
    ALLOCATED.set([count + 1, total.wrapping_add(bytes as u64)]);
}

/// Whether the counting allocator is installed. It shows itself only when something is allocated.
pub(super) fn allocator_counts() -> bool {
    drop(std::hint::black_box(Box::new(0_u8)));
    ALLOCATOR_COUNTS.load(Ordering::Relaxed)
}

/// This thread's allocations so far, and their bytes.
pub(super) fn allocated() -> [u64; 2] {
    ALLOCATED.get()
}

/// Runs the probes' own set-up, whose allocations are not the program's.
pub(super) fn uncounted<T>(work: impl FnOnce() -> T) -> T {
    let before = ALLOCATED.get();
    let result = work();
    ALLOCATED.set(before);
    result
}
