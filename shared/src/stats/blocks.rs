//! Intervals within one run.
//!
//! Latencies come in bursts, so neighbouring values are not independent, and intervals that assume so are far too
//! narrow. These take their width from how much blocks of time differ. `docs/methods.md` gives the steps.

use std::borrow::Cow;

use super::interval::variance;
use super::{Confidence, Distribution, Interval, Statistic, Summary};

const BLOCKS: usize = 20;
/// With fewer independent values beyond a percentile, its interval misses too often.
const LEAST_EFFECTIVE_TAIL: f64 = 10.0;
/// As many as a table usually has percentiles, so that one pass over the values serves them all.
const BOUNDS_AT_A_TIME: usize = 4;

const HALF_A_TICK: f64 = 0.5;

/// A series in the order of time.
pub struct Recording<'a> {
    values: Cow<'a, [f64]>,
    /// Whole ticks are counted faster than times are sorted, so this is applied last.
    scale: f64,
    unscaled: Distribution,
}

/// An average of something over each block.
type ByBlock = [f64; BLOCKS];

impl<'a> Recording<'a> {
    /// Of the finite ones among `values`, each multiplied by `scale`, which is above zero.
    pub fn new(values: Cow<'a, [f64]>, scale: f64) -> Self {
        Self::counted(Distribution::of(&values), values, scale)
    }

    /// The same, where the distribution of `values` is at hand.
    pub fn counted(unscaled: Distribution, mut values: Cow<'a, [f64]>, scale: f64) -> Self {
        if unscaled.count() < values.len() as u64 {
            values.to_mut().retain(|value| value.is_finite());
        }
        Self { values, scale, unscaled }
    }

    /// Its distribution, and its summary with an interval for each percentile and the mean.
    pub fn measure(self, statistics: &[Statistic], confidence: Confidence) -> (Distribution, Summary) {
        let mut intervals = vec![None; statistics.len()];
        if self.values.len() >= BLOCKS {
            self.find_intervals(statistics, confidence.reach((BLOCKS - 1) as f64), &mut intervals);
        }
        // Where most values are the same count of ticks, two runs would differ by their measured tick rates alone.
        let rounding = if self.scale == 1.0 { 0.0 } else { HALF_A_TICK };
        for (statistic, Interval { low, high }) in
            statistics.iter().zip(&mut intervals).filter_map(|(of, interval)| Some((of, interval.as_mut()?)))
        {
            let value = statistic.of(&self.unscaled);
            // No ticks are no time at any rate.
            let rounding = if value == 0.0 { 0.0 } else { rounding };
            (*low, *high) = (low.min(value - rounding) * self.scale, high.max(value + rounding) * self.scale);
        }
        let distribution = self.unscaled.scaled(self.scale);
        let summary = Summary { intervals, ..Summary::of(&distribution, statistics) };
        (distribution, summary)
    }

    fn find_intervals(&self, statistics: &[Statistic], reach: f64, intervals: &mut [Option<Interval>]) {
        let fraction_of = |(position, statistic): (usize, &Statistic)| match statistic {
            Statistic::Percentile(percent) => Some((position, percent / 100.0)),
            _ => None,
        };
        let (fractions, mut means) =
            (Vec::from_iter(statistics.iter().enumerate().filter_map(fraction_of)), None);
        for batch in fractions.chunks(BOUNDS_AT_A_TIME) {
            let bounds: [f64; BOUNDS_AT_A_TIME] =
                std::array::from_fn(|at| batch.get(at).map_or(0.0, |wanted| self.quantile(wanted.1)));
            let (shares, found) = self.by_block(bounds);
            for (&(position, fraction), shares) in batch.iter().zip(&shares) {
                intervals[position] = self.woodruff(fraction, shares, reach);
            }
            means = Some(found);
        }
        for (interval, _) in intervals.iter_mut().zip(statistics).filter(|(_, is)| **is == Statistic::Mean) {
            let means = means.get_or_insert_with(|| self.by_block([]).1);
            let error = self.standard_error(means, self.unscaled.stddev().powi(2));
            // One outlier would otherwise take the interval of a mean time below zero.
            let possible = |end: f64| end.max(self.unscaled.min()).min(self.unscaled.max());
            *interval = Some(Interval::around(self.unscaled.mean(), reach * error).map(possible));
        }
    }

    /// For each bound the share of the values that are not above it, and then the mean.
    fn by_block<const N: usize>(&self, bounds: [f64; N]) -> ([ByBlock; N], ByBlock) {
        let (mut shares, mut means) = ([[0.0; BLOCKS]; N], [0.0; BLOCKS]);
        let start = |block: usize| (block as u64 * self.values.len() as u64 / BLOCKS as u64) as usize;
        for block in 0..BLOCKS {
            let (values, mut counts, mut sum) =
                (&self.values[start(block)..start(block + 1)], [0u32; N], 0.0);
            for &value in values {
                sum += value;
                for at in 0..N {
                    counts[at] += u32::from(value <= bounds[at]);
                }
            }
            means[block] = sum / values.len() as f64;
            (0..N).for_each(|at| shares[at][block] = f64::from(counts[at]) / values.len() as f64);
        }
        (shares, means)
    }

    /// Of an average over the whole run. It is never below that of independent values with `own_variance`.
    fn standard_error(&self, averages: &ByBlock, own_variance: f64) -> f64 {
        (variance(averages) / BLOCKS as f64).max(own_variance / self.values.len() as f64).sqrt()
    }

    fn quantile(&self, fraction: f64) -> f64 {
        match (fraction * self.values.len() as f64).ceil() {
            rank if rank < 1.0 => f64::NEG_INFINITY,
            rank if rank > self.values.len() as f64 => f64::INFINITY,
            rank => self.unscaled.at_rank(rank as u64 - 1),
        }
    }

    /// An interval for the share of the values up to a percentile, turned back into values.
    fn woodruff(&self, fraction: f64, shares: &ByBlock, reach: f64) -> Option<Interval> {
        let binomial = fraction * (1.0 - fraction);
        let error = self.standard_error(shares, binomial);
        let effective_tail = fraction.min(1.0 - fraction) * binomial / error.powi(2);
        // Exactly ten values beyond the percentile count as ten, whatever the rounding.
        (effective_tail + 1e-9 >= LEAST_EFFECTIVE_TAIL)
            .then(|| Interval::around(fraction, reach * error).map(|end| self.quantile(end)))
    }
}
