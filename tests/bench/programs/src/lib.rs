//! What the benchmarks' programs share. Each prints its figures as JSON, times in nanoseconds.

use std::time::{Duration, Instant};

pub use perfolio_probe::live::clock::ticks;

/// The least that any probe must do: read the tick counter and store 16 bytes, here always in the nearest cache.
pub struct Floor(Box<[[u64; 2]; 256]>);

impl Default for Floor {
    fn default() -> Self {
        Self(Box::new([[0; 2]; _]))
    }
}

impl Floor {
    #[inline(always)]
    pub fn hit(&mut self, position: usize) {
        // SAFETY: the pointer comes from a reference. The write is volatile so that it is not optimised away.
        unsafe { std::ptr::write_volatile(&mut self.0[position % 256], [1, ticks()]) };
    }
}

/// The time of one of the `hits` that `burst` makes. A pause follows, in which a collector can catch up.
pub fn time_burst(hits: usize, burst: impl FnOnce()) -> f64 {
    let start = Instant::now();
    burst();
    let elapsed = start.elapsed();
    std::thread::sleep(Duration::from_millis(5));
    elapsed.as_nanos() as f64 / hits as f64
}

pub fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let rank = ((values.len() - 1) as f64 * share) as usize;
    *values.select_nth_unstable_by(rank, f64::total_cmp).1
}
