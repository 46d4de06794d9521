//! `peers NAME`: times half a span of another profiler, which takes one timestamp as a probe does.
//!
//! What a peer does between bursts, such as handing over its events, is left out of its time.

use fastrace::collector::{Config, Reporter, SpanRecord};
use fastrace::prelude::{LocalSpan, Span, SpanContext};
use perfolio_bench_programs::{quantile, time_burst};
use tracing_subscriber::prelude::*;

/// fastrace drops the local spans of a root past 10,240.
const SPANS: usize = 10_000;

/// The result of `around` lives through one burst.
fn measure<T>(around: impl Fn() -> T, span: impl Fn()) -> f64 {
    let burst = |_| {
        let _around = around();
        time_burst(2 * SPANS, || (0..SPANS).for_each(|_| span()))
    };
    quantile((0..56).map(burst).collect(), 0.5)
}

struct Discard;

impl Reporter for Discard {
    fn report(&mut self, _spans: Vec<SpanRecord>) {}
}

fn main() {
    let ns = match std::env::args().nth(1).as_deref() {
        Some("tracy-client") => {
            let _client = tracy_client::Client::start();
            measure(|| (), || drop(tracy_client::span!("hit")))
        }
        Some("fastrace") => {
            fastrace::set_reporter(Discard, Config::default());
            let in_root = || {
                let root = Span::root("burst", SpanContext::random());
                (root.set_local_parent(), root)
            };
            measure(in_root, || drop(LocalSpan::enter_with_local_parent("hit")))
        }
        Some("puffin") => {
            puffin::set_scopes_on(true);
            let in_frame = || {
                puffin::GlobalProfiler::lock().new_frame();
                puffin::profile_scope_custom!("burst")
            };
            measure(in_frame, || drop(puffin::profile_scope_custom!("hit")))
        }
        Some("tracing") => {
            let (layer, _guard) = tracing_chrome::ChromeLayerBuilder::new().writer(std::io::sink()).build();
            tracing_subscriber::registry().with(layer).init();
            measure(|| (), || drop(tracing::info_span!("hit").entered()))
        }
        _ => panic!("name one of tracy-client, fastrace, puffin and tracing"),
    };
    println!(r#"{{"probe": {ns}}}"#);
}
