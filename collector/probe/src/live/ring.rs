//! A ring as the program sees it. The program keeps its own positions, so damage to the ring cannot misdirect it.

use std::io;
use std::sync::atomic::Ordering;

use super::memory::Mapping;
use crate::protocol::{MAX_RECORD_WORDS, RING_OVERHEAD_WORDS};

/// Room for a hit, and for the notes of loss before it and at the end of the thread.
const RESERVE_WORDS: u64 = 2 * MAX_RECORD_WORDS as u64;

pub(super) struct Ring {
    pub memory: Mapping,
    pub capacity_words: u64,
    /// Where the next thread continues. While a thread has the ring, its writer knows better.
    pub head: u64,
    lost: u64,
    noted_lost: u64,
}

impl Ring {
    pub fn new(memory: Mapping) -> io::Result<Self> {
        let capacity_words = memory.words().len().saturating_sub(RING_OVERHEAD_WORDS) as u64;
        if !capacity_words.is_power_of_two() || capacity_words <= RESERVE_WORDS {
            return Err(io::ErrorKind::InvalidData.into());
        }
        memory.prefault(usize::MAX);
        Ok(Self { memory, capacity_words, head: 0, lost: 0, noted_lost: 0 })
    }

    /// A record may start at any position below this one.
    pub fn limit(&self, head: u64) -> u64 {
        let tail = self.memory.ring_header().tail.load(Ordering::Acquire);
        if tail <= head { tail + self.capacity_words - RESERVE_WORDS } else { 0 }
    }

    pub fn is_mostly_empty(&self) -> bool {
        self.limit(self.head) > self.head + self.capacity_words / 2
    }

    /// Counts a hit that did not fit, and returns the total.
    pub fn lose(&mut self, head: u64) -> u64 {
        self.lost += 1;
        let header = self.memory.ring_header();
        header.lost.store(self.lost, Ordering::Relaxed);
        // If the ring only seems full because its header was overwritten, this lets the collector recover.
        header.head.store(head, Ordering::Release);
        self.lost
    }

    /// The total of lost hits, if it has grown since the last call.
    pub fn take_new_loss(&mut self) -> Option<u64> {
        (std::mem::replace(&mut self.noted_lost, self.lost) != self.lost).then_some(self.lost)
    }
}
