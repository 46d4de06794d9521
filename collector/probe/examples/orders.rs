//! A transaction, a scope, fields and allocation counts.
//!
//!     perfolio record -o orders.pfl -- cargo run --release --example orders

use perfolio_probe::{CountingAllocator, probe, scope, txn};

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator::new(std::alloc::System);

fn handle(message: &str) -> Option<Vec<f64>> {
    let _order = txn!("order");
    let (quantity, price) = message.split_once(' ')?;
    let (quantity, price): (i64, f64) = (quantity.parse().ok()?, price.parse().ok()?);
    probe!("parsed", qty = quantity.abs(), side = if quantity < 0 { "sell" } else { "buy" });
    Some(scope!("pricing", { vec![quantity as f64 * price; 4] }))
}

fn main() {
    let messages = (0..1000).map(|i| format!("{} 99.5", if i % 2 == 1 { i } else { -i }));
    let position: f64 = messages.filter_map(|message| handle(&message)).map(|legs| legs[0]).sum();
    println!("position {position:.1}");
}
