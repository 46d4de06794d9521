//! A thread's part in a recording: getting a ring, writing hits to it, and passing it on.

pub(super) mod cost;

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::OnceLock;

use super::counters::Counters;
use super::ring::Ring;
use super::site::Active;
use super::writer::{Writer, kinds};
use super::{clock, keeping_errno, process, socket, tally};
use crate::Value;
use crate::protocol::{self, Header, MAX_FIELDS, Message, Settings, role};

/// A killed collector shows as a ring that stays full. Asking costs a system call, so it is done rarely.
const LOSSES_BETWEEN_CHECKS: u64 = 1 << 16;

pub(super) struct Thread {
    pub writer: Writer,
    /// Without a destructor, reaching the thread-local needs no check. `on_exit` cleans up.
    setup: RefCell<ManuallyDrop<Setup>>,
}

#[derive(Default)]
struct Setup {
    epoch: u64,
    /// `None` if the collector gave the thread no ring in this epoch.
    recording: Option<Recording>,
}

struct Recording {
    ring: Ring,
    counters: Counters,
    counts_allocations: bool,
    monotonic_clock: bool,
    collector_pid: libc::pid_t,
}

thread_local! {
    static THREAD: Thread = const { Thread::idle() };
}

#[inline(always)]
pub(super) fn current() -> &'static Thread {
    // SAFETY: the value has no destructor, so it lives as long as the thread, and the reference is not `Send`.
    unsafe { &*THREAD.with(std::ptr::from_ref) }
}

pub fn prepare_thread() {
    let thread = current();
    if let Some(epoch) = process::with_connection(|connection| connection.epoch)
        && let Ok(mut setup) = thread.setup.try_borrow_mut()
        && setup.epoch != epoch
    {
        thread.join(&mut setup);
    }
}

impl Thread {
    const fn idle() -> Self {
        Self {
            writer: Writer::idle(),
            setup: RefCell::new(ManuallyDrop::new(Setup { epoch: 0, recording: None })),
        }
    }

    #[inline(always)]
    pub fn hit<const N: usize>(&self, active: Active, role: u8, values: [Value<'_>; N]) {
        const { assert!(N <= MAX_FIELDS, "a probe has at most eight fields") };
        let (writer, header) = (&self.writer, Header::new(active.site, role, kinds(&values)));
        if writer.fast_epoch.get() == active.epoch && writer.head.get() < writer.limit.get() {
            // SAFETY: `fast_epoch` is set only while the thread has a ring, and eight fields fit in a record.
            let mut record = unsafe { writer.start(header) };
            record.push(clock::ticks());
            for value in &values {
                record.push_value(value);
            }
            record.publish();
        } else {
            // The copy keeps the values of the fast path in registers.
            self.hit_slowly(active.epoch, header, &values.map(|value| value));
        }
    }

    /// A thread's first hit, one that finds the ring full or its limit stale, and any that reads counters.
    #[cold]
    #[inline(never)]
    pub fn hit_slowly(&self, epoch: u64, header: Header, values: &[Value<'_>]) {
        let Ok(mut setup) = self.setup.try_borrow_mut() else { return };
        if setup.epoch < epoch {
            self.join(&mut setup);
        }
        if setup.epoch != epoch {
            return;
        }
        let Some(recording) = &mut setup.recording else {
            process::with_connection(|connection| connection.count(protocol::RINGLESS_HITS_WORD));
            return;
        };
        if !self.make_room(recording, epoch) {
            return;
        }
        // SAFETY: `recording` owns the ring, and eight fields and all counters fit in a record.
        let mut record = unsafe { self.writer.start(header) };
        record.push(if recording.monotonic_clock { clock::monotonic_ns() } else { clock::ticks() });
        values.iter().take(MAX_FIELDS).for_each(|value| record.push_value(value));
        recording.counters.read(|reading| record.push(reading));
        if recording.counts_allocations {
            tally::allocated().into_iter().for_each(|total| record.push(total));
        }
        record.publish();
    }

    fn make_room(&self, recording: &mut Recording, epoch: u64) -> bool {
        let head = self.writer.head.get();
        if head < self.writer.limit.get() {
            return true;
        }
        let limit = recording.ring.limit(head);
        if head < limit {
            self.writer.limit.set(limit);
            self.note_loss(&mut recording.ring);
        } else if recording.ring.lose(head).is_multiple_of(LOSSES_BETWEEN_CHECKS)
            && keeping_errno(|| socket::has_ended(recording.collector_pid))
        {
            process::disconnect(epoch);
        }
        head < limit
    }

    fn note_loss(&self, ring: &mut Ring) {
        if let Some(total) = ring.take_new_loss() {
            self.note(ring, role::LOST, [total]);
        }
    }

    /// Writes a record that is no hit to the thread's own ring.
    fn note<const N: usize>(&self, _alive: &Ring, role: u8, payload: [u64; N]) {
        // SAFETY: the caller holds the ring, and payloads are a few words.
        let mut record = unsafe { self.writer.start(Header::new(0, role, N as u32)) };
        payload.into_iter().for_each(|word| record.push(word));
        record.publish();
    }

    fn join(&self, setup: &mut Setup) {
        process::unseen(|| {
            self.leave(setup);
            let offer = process::connected(|connection| {
                let spare = connection.spare_rings.iter().position(Ring::is_mostly_empty);
                let spare = spare.map(|position| connection.spare_rings.swap_remove(position));
                let process::Connection { epoch, address, number, settings, collector_pid, .. } = *connection;
                (epoch, address, number, settings, collector_pid, spare)
            });
            let Some((epoch, address, number, settings, collector_pid, spare)) = offer else { return };
            setup.epoch = epoch;
            // The lock is not held while a new ring is faulted in, which takes milliseconds.
            let new_ring = || Ring::new(process::request(address, Message::RING, number)?.memory);
            let Ok(ring) = spare.map_or_else(new_ring, Ok) else { return };
            let recording = self.begin(epoch, ring, &settings, collector_pid);
            process::connected(|connection| connection.counter_groups.extend(recording.counters.groups()));
            setup.recording = Some(recording);
            call_on_exit();
        });
        if setup.recording.is_none()
            && process::with_connection(|connection| socket::has_ended(connection.collector_pid))
                == Some(true)
        {
            process::disconnect(setup.epoch);
        }
    }

    fn begin(&self, epoch: u64, ring: Ring, settings: &Settings, collector_pid: libc::pid_t) -> Recording {
        let counts_allocations = tally::allocator_counts();
        let monotonic_clock = settings.monotonic_clock != 0;
        let mut name = [0_u64; 2];
        // SAFETY: the kernel writes at most 16 bytes of name, and `gettid` has no preconditions.
        let id = unsafe {
            libc::prctl(libc::PR_GET_NAME, name.as_mut_ptr());
            libc::syscall(libc::SYS_gettid)
        };
        let flags = if counts_allocations { protocol::THREAD_COUNTS_ALLOCATIONS } else { 0 };
        self.writer.point_at(&ring);
        self.note(&ring, role::THREAD, [id as u64, name[0], name[1], flags]);
        if settings.counter_count == 0 && !counts_allocations && !monotonic_clock {
            self.writer.fast_epoch.set(epoch);
        }
        Recording {
            ring,
            counters: Counters::open(settings),
            counts_allocations,
            monotonic_clock,
            collector_pid,
        }
    }

    /// Closes the counters, and leaves the ring to the next thread if its epoch is still the current one.
    fn leave(&self, setup: &mut Setup) {
        self.writer.fast_epoch.set(0);
        let Setup { epoch, recording: Some(Recording { mut ring, counters, .. }) } = std::mem::take(setup)
        else {
            return;
        };
        process::connected(|connection| {
            connection.counter_groups.retain(|group| counters.groups().all(|own| own != *group));
            if connection.epoch == epoch {
                self.note_loss(&mut ring);
                ring.head = self.writer.head.get();
                connection.spare_rings.push(ring);
            }
        });
    }

    /// Lets go of the ring without writing to it, as a forked child must.
    pub fn abandon(&self) {
        self.writer.fast_epoch.set(0);
        if let Ok(mut setup) = self.setup.try_borrow_mut() {
            let Setup { recording, .. } = std::mem::take(&mut **setup);
            recording.into_iter().for_each(|recording| recording.counters.close_in_child());
        }
    }
}

/// The C library does not unload a library while a thread has one of its thread-local destructors pending.
pub(super) fn keep_library_loaded() {
    thread_local!(static PIN: Option<Box<u8>> = const { None });
    let _ = PIN.try_with(|_| ());
}

/// A key's destructor runs after those of thread-locals, and again if one of its kind hits a probe later.
fn call_on_exit() {
    extern "C" fn on_exit(_: *mut libc::c_void) {
        let thread = current();
        if let Ok(mut setup) = thread.setup.try_borrow_mut() {
            process::unseen(|| thread.leave(&mut setup));
        }
    }

    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    keep_library_loaded();
    let key = KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: `key` is valid for writing.
        (unsafe { libc::pthread_key_create(&mut key, Some(on_exit)) } == 0).then_some(key)
    });
    if let Some(key) = *key {
        // SAFETY: the key exists, and its value only has to differ from null.
        unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) };
    }
}
