//! Publishes execution reports, to a checksum in place of a network.

use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::orders::Order;

pub struct Feed {
    /// How many reports may queue up.
    batch: usize,
    /// Each with its FIX execution type: `0` for a new order, `F` for a trade.
    queue: Vec<(char, Order)>,
    message: String,
    checksum: DefaultHasher,
}

impl Feed {
    pub fn new(batch: usize) -> Self {
        Self { batch, queue: Vec::new(), message: String::new(), checksum: DefaultHasher::new() }
    }

    pub fn publish(&mut self, order: Order, fills: &[Order]) {
        self.queue.push(('0', order));
        self.queue.extend(fills.iter().map(|&fill| ('F', fill)));
        if self.queue.len() >= self.batch {
            self.flush();
        }
    }

    /// A build without debug information would lose the name of an inlined function, which `explain` is to find.
    #[inline(never)]
    fn flush(&mut self) {
        for (kind, Order { id, account, quantity, price_cents, .. }) in self.queue.drain(..) {
            let (dollars, cents) = (price_cents / 100, price_cents % 100);
            self.message.clear();
            // Writing to a string cannot fail.
            let _ = write!(
                self.message,
                "35=8|150={kind}|11={id}|1={account}|32={quantity}|31={dollars}.{cents:02}"
            );
            self.message.hash(&mut self.checksum);
        }
    }

    pub fn close(mut self) -> u64 {
        self.flush();
        self.checksum.finish()
    }
}
