//! Times single hits, and counts the page faults and system calls of a thread after its first hit.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
use perfolio_bench_programs::{Floor, quantile, ticks, time_burst};
use perfolio_probe::probe;

const BURST_HITS: usize = 100_000;
const BURSTS: usize = 40;

static SYSTEM_CALLS: AtomicU64 = AtomicU64::new(0);
static FAULTS: OnceLock<i64> = OnceLock::new();

/// The 99.9th percentile of the ticks from one clock read to the next, with `hit` between them.
fn tail_ticks(mut hit: impl FnMut(usize)) -> f64 {
    let (mut stamps, mut gaps) = (vec![1; BURST_HITS], Vec::new());
    for _ in 0..BURSTS {
        time_burst(BURST_HITS, || {
            for (position, stamp) in stamps.iter_mut().enumerate() {
                *stamp = ticks();
                hit(position);
            }
        });
        gaps.extend(stamps.windows(2).map(|pair| pair[1].saturating_sub(pair[0]) as f64));
    }
    quantile(gaps, 0.999)
}

/// From here on, this thread's system calls are counted in place of being made, but for the two that counting needs.
fn trap_system_calls() {
    extern "C" fn count(_: i32) {
        SYSTEM_CALLS.fetch_add(1, Ordering::Relaxed);
    }
    let step = |code: u32, jt, k| libc::sock_filter { code: code as u16, jt, jf: 0, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 2, libc::SYS_rt_sigreturn as u32),
        step(BPF_JMP | BPF_JEQ, 1, libc::SYS_getrusage as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_TRAP),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the handler only touches an atomic, and the filter outlives the call.
    unsafe {
        libc::signal(libc::SIGSYS, count as *const () as usize);
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
        libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program);
        libc::getppid();
    }
    assert_eq!(SYSTEM_CALLS.swap(0, Ordering::Relaxed), 1, "system calls cannot be counted here");
}

fn faults_of_thread() -> i64 {
    // SAFETY: the structure is plain numbers, and valid for writing.
    unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
        usage.ru_minflt + usage.ru_majflt
    }
}

#[inline(never)]
fn hit_and_spin(hits: usize) {
    for _ in 0..hits {
        probe!("watched");
        let start = ticks();
        while ticks() - start < 200 {}
    }
}

fn main() {
    let (start, start_tick) = (Instant::now(), ticks());
    let mut floor = Floor::default();
    let (probe, floor) = (tail_ticks(|_| probe!("timed")), tail_ticks(|position| floor.hit(position)));
    let ns_per_tick = start.elapsed().as_nanos() as f64 / (ticks() - start_tick) as f64;

    let watched = std::thread::spawn(|| {
        hit_and_spin(1);
        trap_system_calls();
        let before = faults_of_thread();
        hit_and_spin(BURSTS * BURST_HITS);
        FAULTS.set(faults_of_thread() - before).expect("only this thread sets it");
        // Ending the thread would take system calls.
        loop {
            std::hint::spin_loop();
        }
    });
    while FAULTS.get().is_none() {
        assert!(!watched.is_finished());
        std::thread::sleep(Duration::from_millis(10));
    }
    println!(
        r#"{{"probe": {}, "floor": {}, "faults": {}, "system_calls": {}}}"#,
        probe * ns_per_tick,
        floor * ns_per_tick,
        FAULTS.wait(),
        SYSTEM_CALLS.load(Ordering::Relaxed)
    );
}
