//! An order book with price-time priority.

use std::collections::{BTreeMap, VecDeque};

use super::orders::{Order, Side};

#[derive(Default)]
pub struct Book {
    bids: BTreeMap<u32, VecDeque<Order>>,
    asks: BTreeMap<u32, VecDeque<Order>>,
    fills: Vec<Order>,
}

impl Book {
    /// Trades what it can and rests the remainder. Returns the parts of resting orders that were filled.
    pub fn submit(&mut self, mut order: Order) -> &[Order] {
        self.fills.clear();
        while order.quantity > 0 {
            let best = match order.side {
                Side::Buy => self.asks.first_entry().filter(|level| *level.key() <= order.price_cents),
                Side::Sell => self.bids.last_entry().filter(|level| *level.key() >= order.price_cents),
            };
            let Some(mut level) = best else { break };
            if let Some(resting) = level.get_mut().front_mut() {
                let quantity = resting.quantity.min(order.quantity);
                self.fills.push(Order { quantity, ..*resting });
                resting.quantity -= quantity;
                order.quantity -= quantity;
            }
            level.get_mut().pop_front_if(|resting| resting.quantity == 0);
            if level.get().is_empty() {
                level.remove();
            }
        }
        if order.quantity > 0 {
            let own = if order.side == Side::Buy { &mut self.bids } else { &mut self.asks };
            own.entry(order.price_cents).or_default().push_back(order);
        }
        &self.fills
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_best_price_trades_first_and_then_the_oldest_order() {
        let order = |id, side, quantity, price_cents| Order { id, account: 0, side, quantity, price_cents };
        let mut book = Book::default();
        for (id, price) in [(1, 101), (2, 100), (3, 101), (4, 102)] {
            assert_eq!(book.submit(order(id, Side::Sell, 10, price)), []);
        }
        let fills = book.submit(order(5, Side::Buy, 25, 101));
        assert_eq!(
            Vec::from_iter(fills.iter().map(|fill| (fill.id, fill.quantity))),
            [(2, 10), (1, 10), (3, 5)]
        );
        assert_eq!(book.submit(order(6, Side::Buy, 50, 101)).len(), 1);
    }
}
