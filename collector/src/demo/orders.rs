//! Limit orders, as the tag=value messages of the FIX protocol.

pub const ACCOUNTS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Side {
    #[default]
    Buy,
    Sell,
}

impl Side {
    /// What trading `quantity` on this side adds to a position.
    pub fn signed(self, quantity: u32) -> i64 {
        if self == Self::Buy { quantity.into() } else { -i64::from(quantity) }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    pub id: u32,
    pub account: usize,
    pub side: Side,
    pub quantity: u32,
    pub price_cents: u32,
}

impl Order {
    pub fn decode(message: &str) -> Option<Self> {
        let mut order = Self::default();
        for field in message.split('|') {
            match field.split_once('=')? {
                ("1", account) => order.account = account.parse().ok()?,
                ("11", id) => order.id = id.parse().ok()?,
                ("38", quantity) => order.quantity = quantity.parse().ok()?,
                ("44", price) => order.price_cents = price.parse().ok()?,
                ("54", "2") => order.side = Side::Sell,
                _ => {}
            }
        }
        Some(order)
    }
}

/// Mostly small orders that rest near the middle price, some that cross it, and a few large ones.
pub fn messages(count: u32) -> impl Iterator<Item = String> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(move |id| {
        let (account, buys) = (random.usize(..ACCOUNTS), random.bool());
        let large = random.u32(..200) == 0;
        let quantity = if large { random.u32(10..40) * 100 } else { random.u32(1..=20) * 10 };
        let aggression = if large { 10 } else { random.i32(-8..=4) };
        let (side, price) = if buys { (1, 10_000 + aggression) } else { (2, 10_000 - aggression) };
        format!("35=D|11={id}|1={account}|55=ACME|54={side}|38={quantity}|40=2|44={price}")
    })
}
