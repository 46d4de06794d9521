//! What one hit costs on this machine.

use std::io;
use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::{Setup, Thread};
use crate::live::memory::Mapping;
use crate::live::ring::Ring;
use crate::live::{Site, process};
use crate::protocol::{self, Settings, role};

/// Times real hits with these settings on a private ring, and returns the nanoseconds of one.
pub fn measure_hit_cost(settings: &Settings) -> io::Result<f64> {
    const HITS_PER_BATCH: u32 = 200;
    const RING_WORDS: usize = 1 << 13;

    let ring = Ring::new(Mapping::create((RING_WORDS + protocol::RING_OVERHEAD_WORDS) * 8)?.0)?;
    let (thread, site, epoch) = (Thread::idle(), Site::new("\0"), process::EPOCH_STEP);
    site.state.store(epoch | 1, Ordering::Relaxed);
    **thread.setup.borrow_mut() = Setup { epoch, recording: Some(thread.begin(epoch, ring, settings, 0)) };
    // Nobody reads this ring, so it may be overwritten.
    thread.writer.limit.set(u64::MAX);
    let mut batches: [Duration; 15] = std::array::from_fn(|_| {
        let (thread, site, epoch) = std::hint::black_box((&thread, &site, epoch));
        let start = Instant::now();
        for _ in 0..HITS_PER_BATCH {
            if let Some(active) = site.active_in(epoch) {
                thread.hit(active, role::PLAIN, []);
            }
        }
        start.elapsed()
    });
    drop(ManuallyDrop::into_inner(thread.setup.into_inner()));
    batches.sort_unstable();
    Ok(batches[batches.len() / 2].as_nanos() as f64 / f64::from(HITS_PER_BATCH))
}
