//! What each segment of each row spent.

use rustc_hash::FxHashMap;

use super::Span;
use crate::stats::Tally;

/// What was spent from each hit to the next, row after row. Nearly all fit 32 bits; the rest are kept aside.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Steps {
    narrow: Vec<u32>,
    wide: FxHashMap<usize, i64>,
}

/// What a row spent. A whole number is counted in half the time that a float takes.
#[derive(Clone, Copy)]
pub enum Sum {
    Small(u32),
    /// NaN for no value.
    Any(f64),
}

impl Sum {
    #[inline(always)]
    pub fn value(self) -> f64 {
        match self {
            Self::Small(sum) => sum.into(),
            Self::Any(sum) => sum,
        }
    }

    #[inline(always)]
    pub fn count_in(self, tally: &mut Tally) {
        match self {
            Self::Small(sum) => tally.add_whole(sum),
            Self::Any(sum) => tally.add(sum),
        }
    }
}

#[inline]
fn sum_of(steps: &[u32]) -> u64 {
    steps.iter().map(|&step| u64::from(step)).sum()
}

impl Steps {
    const WIDE: u32 = u32::MAX;
    const MISSING: u32 = u32::MAX - 1;

    pub fn zeros(count: usize) -> Self {
        Self { narrow: vec![0; count], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.narrow.len()
    }

    pub fn is_empty(&self) -> bool {
        self.narrow.is_empty()
    }

    #[inline]
    pub fn push(&mut self, step: i64) {
        if (0..i64::from(Self::MISSING)).contains(&step) {
            self.narrow.push(step as u32);
        } else {
            self.wide.insert(self.narrow.len(), step);
            self.narrow.push(Self::WIDE);
        }
    }

    /// Adds rows of equal length, given as a column for each step.
    pub fn extend_by_columns(&mut self, columns: &[&[u64]]) {
        let (start, rows) = (self.len(), columns.first().map_or(0, |column| column.len()));
        let all_bits = columns.iter().map(|column| column.iter().fold(0, |bits, step| bits | step));
        if all_bits.max() >= Some(Self::MISSING.into()) {
            return (0..rows)
                .for_each(|row| columns.iter().for_each(|column| self.push(column[row].cast_signed())));
        }
        self.narrow.resize(start + rows * columns.len(), 0);
        for (position, column) in columns.iter().enumerate() {
            let rows = self.narrow[start..].chunks_exact_mut(columns.len());
            rows.zip(*column).for_each(|(row, &step)| row[position] = step as u32);
        }
    }

    pub fn reserve(&mut self, more: usize) {
        self.narrow.reserve_exact(more);
    }

    pub fn push_missing(&mut self) {
        self.narrow.push(Self::MISSING);
    }

    /// For a step in which something was spent, but not how much. Unlike a missing one, it leaves any sum over it
    /// without a value.
    pub fn push_unknown(&mut self) {
        self.narrow.push(Self::WIDE);
    }

    /// Adds to a step that has a value.
    pub fn add(&mut self, index: usize, amount: i64) {
        let step = (self.get(index) as i64).saturating_add(amount);
        if (0..i64::from(Self::MISSING)).contains(&step) {
            self.narrow[index] = step as u32;
        } else {
            self.wide.insert(index, step);
            self.narrow[index] = Self::WIDE;
        }
    }

    pub fn set_missing(&mut self, index: usize) {
        self.wide.remove(&index);
        self.narrow[index] = Self::MISSING;
    }

    /// NaN if the step has no value.
    #[inline]
    pub fn get(&self, index: usize) -> f64 {
        match self.narrow[index] {
            Self::WIDE | Self::MISSING => self.wide.get(&index).map_or(f64::NAN, |&step| step as f64),
            step => step.into(),
        }
    }

    /// The sum of the steps in `spans` of the row that starts at `first`, of those that are not missing; else NaN.
    #[inline]
    pub fn sum(&self, first: usize, spans: &[Span]) -> f64 {
        if let [Span { from, to }] = *spans {
            let steps = &self.narrow[first + from as usize..first + to as usize];
            let sum = sum_of(steps);
            // So small a sum holds no step that is missing or kept aside.
            if sum < Self::MISSING.into() {
                return f64::from(sum as u32);
            }
        }
        self.sum_with_care(first, spans)
    }

    /// [`Steps::sum`] of each of `rows` rows that have `length` steps and follow one another from `first`.
    #[inline]
    pub fn each_sum(
        &self,
        first: usize,
        (rows, length): (usize, usize),
        span: Span,
        mut take: impl FnMut(Sum),
    ) {
        let (from, to) = (span.from as usize, span.to as usize);
        for (row, steps) in self.narrow[first..][..rows * length].chunks_exact(length).enumerate() {
            // Short sums are spelt out, since a loop that is set up anew for each row costs more than they do.
            let sum = match steps[from..to] {
                [a] => u64::from(a),
                [a, b] => u64::from(a) + u64::from(b),
                [a, b, c] => u64::from(a) + u64::from(b) + u64::from(c),
                ref more => sum_of(more),
            };
            if sum < Self::MISSING.into() {
                take(Sum::Small(sum as u32));
            } else {
                take(Sum::Any(self.sum_with_care(first + row * length, &[span])));
            }
        }
    }

    #[cold]
    fn sum_with_care(&self, first: usize, spans: &[Span]) -> f64 {
        let steps = spans.iter().flat_map(|span| span.from..span.to).map(|step| first + step as usize);
        let present = steps.filter(|&step| self.narrow[step] != Self::MISSING);
        present.map(|step| self.get(step)).reduce(|sum, step| sum + step).unwrap_or(f64::NAN)
    }
}
