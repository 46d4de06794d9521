//! What a recorded program may do, or have done to it, that recording has to survive.

use std::io;

use anyhow::{Context, Result, ensure};
use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_LD, BPF_RET, BPF_W};
use perfolio_probe::live::socket;
use perfolio_probe::protocol::{Message, attach_socket_name};

/// Runs `child` in a forked process, and waits for it.
pub fn fork(child: impl FnOnce()) -> Result<()> {
    let mut status = -1;
    // SAFETY: no other thread of this program holds a lock that the child needs.
    unsafe {
        let pid = libc::fork();
        if pid == 0 {
            child();
            libc::_exit(0);
        }
        libc::waitpid(pid, &mut status, 0);
    }
    ensure!(status == 0, "the child failed");
    Ok(())
}

/// As a daemon does.
pub fn close_descriptors() {
    for descriptor in 3..1024 {
        // SAFETY: nothing in this program owns a descriptor past the standard three.
        unsafe { libc::close(descriptor) };
    }
}

/// Fills all that this process shares with its collector with noise: small numbers for an even seed.
pub fn scribble_over_shared_memory(seed: u64) -> Result<()> {
    let mut random = fastrand::Rng::with_seed(seed);
    let most = if seed.is_multiple_of(2) { 5000 } else { u64::MAX };
    overwrite_shared_memory(128 << 10, || random.u64(..most))
}

/// Overwrites the first `bytes` of each region and ring.
pub fn overwrite_shared_memory(bytes: usize, mut word: impl FnMut() -> u64) -> Result<()> {
    let maps = std::fs::read_to_string("/proc/self/maps")?;
    for line in maps.lines().filter(|line| line.contains("memfd:perfolio")) {
        let (start, end) =
            line.split(' ').next().and_then(|range| range.split_once('-')).context("no range")?;
        let (start, end) = (usize::from_str_radix(start, 16)?, usize::from_str_radix(end, 16)?);
        for address in (start..end.min(start + bytes)).step_by(8) {
            // SAFETY: the memory is mapped for writing, and the probes trust nothing in it.
            unsafe { std::ptr::with_exposed_provenance_mut::<u64>(address).write_volatile(word()) };
        }
    }
    Ok(())
}

/// As a container's default policy does. It holds for all that this process goes on to run.
pub fn forbid_perf_events() -> Result<()> {
    let step = |code: u32, jt, k| libc::sock_filter { code: code as u16, jt, jf: 0, k };
    let mut filter = [
        step(BPF_LD | BPF_W | BPF_ABS, 0, 0),
        step(BPF_JMP | BPF_JEQ, 1, libc::SYS_perf_event_open as u32),
        step(BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
        step(BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32),
    ];
    let policy = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    // SAFETY: the filter outlives the call.
    let installed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &policy) == 0
    };
    ensure!(installed, io::Error::last_os_error());
    Ok(())
}

/// Asks without the collector's own check of the user, and fails if the program gives no answer at all.
pub fn ask_to_attach(pid: u32) -> Result<()> {
    let stream = socket::connect(&attach_socket_name(pid))?;
    let answer = socket::send(&stream, Message::new(Message::ATTACH, [0; 2]), None);
    answer.and_then(|()| socket::receive(&stream)).map(drop).context("the program hung up")
}
