//! Times probes beside the floor. Where the code lies matters, so eight loops have eight call sites each.

use perfolio_bench_programs::{Floor, quantile, time_burst};
use perfolio_probe::probe;

const ROUNDS: usize = 12_500;

macro_rules! eight_times {
    ($code:expr) => {
        [$code, $code, $code, $code, $code, $code, $code, $code]
    };
}

fn main() {
    let loops: [fn(); 8] = eight_times!(|| (0..ROUNDS).for_each(|_| _ = eight_times!(probe!("hit"))));
    let mut floor = Floor::default();
    let (mut probes, mut floors) = (Vec::new(), Vec::new());
    for hit_probes in std::hint::black_box(loops).repeat(7) {
        probes.push(time_burst(8 * ROUNDS, hit_probes));
        floors.push(time_burst(8 * ROUNDS, || (0..8 * ROUNDS).for_each(|position| floor.hit(position))));
    }
    println!(r#"{{"probe": {}, "floor": {}}}"#, quantile(probes, 0.5), quantile(floors, 0.5));
}
