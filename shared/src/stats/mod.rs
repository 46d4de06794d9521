//! Exact statistics of a series of numbers.

mod buckets;
mod distribution;
mod summary;

pub use buckets::{Buckets, Scale, TooManyBuckets};
pub use distribution::{Distribution, Tally};
pub use summary::{Change, Statistic, Summary};
