//! Perf events that a thread opens on itself and reads at each hit.

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use super::keeping_errno;
use super::rdpmc::Page;
use crate::protocol::{CounterSetting, MAX_COUNTERS, Settings};

/// The reading of a counter that did not count all the time since the previous one.
pub const UNAVAILABLE: u64 = u64::MAX;

const FLAG_CLOSE_ON_EXEC: libc::c_ulong = 8;
const IOCTL_ENABLE: u32 = 0x2400;
const IOCTL_DISABLE: u32 = 0x2401;
/// A program that closes all descriptors reuses the low numbers first, and we must not read from its files.
const LOWEST_DESCRIPTOR: RawFd = 512;

pub struct Counters {
    groups: Vec<Group>,
}

struct Group {
    size: usize,
    /// The leader first. Empty if the group could not be opened.
    events: Vec<OwnedFd>,
    /// One for each event, or none if the group is read by system call.
    pages: Vec<Page>,
    /// For how long the group had been kept off the hardware at the previous reading.
    missed_ns: u64,
}

/// Opens one event on the calling thread.
pub fn open_event(setting: &CounterSetting, leader: Option<&OwnedFd>) -> io::Result<OwnedFd> {
    let (this_thread, any_cpu, leader) = (0, -1, leader.map_or(-1, AsRawFd::as_raw_fd));
    let attributes = setting.attributes.as_ptr();
    // SAFETY: the kernel checks the attributes, and each descriptor that is wrapped is new and ours.
    unsafe {
        let opened = libc::syscall(
            libc::SYS_perf_event_open,
            attributes,
            this_thread,
            any_cpu,
            leader,
            FLAG_CLOSE_ON_EXEC,
        );
        if opened < 0 {
            return Err(io::Error::last_os_error());
        }
        let event = OwnedFd::from_raw_fd(opened as RawFd);
        let moved = libc::fcntl(event.as_raw_fd(), libc::F_DUPFD_CLOEXEC, LOWEST_DESCRIPTOR);
        Ok(if moved < 0 { event } else { OwnedFd::from_raw_fd(moved) })
    }
}

pub(super) fn stop_group(leader: RawFd) {
    // SAFETY: the request takes no pointer.
    unsafe { libc::ioctl(leader, IOCTL_DISABLE as _, 0) };
}

impl Counters {
    pub fn open(settings: &Settings) -> Self {
        let counters = &settings.counters[..(settings.counter_count as usize).min(MAX_COUNTERS)];
        let groups = counters.chunk_by(|_, next| next.flags & CounterSetting::LEADS_GROUP == 0);
        Self { groups: groups.map(Group::open).collect() }
    }

    /// Passes on one reading for each counter, in order.
    pub fn read(&mut self, mut emit: impl FnMut(u64)) {
        for group in &mut self.groups {
            let mut readings = [UNAVAILABLE; MAX_COUNTERS];
            group.read(&mut readings[..group.size]);
            readings[..group.size].iter().for_each(|&reading| emit(reading));
        }
    }

    /// Whether some counters are read without a system call.
    pub fn reads_directly(&self) -> bool {
        self.groups.iter().any(|group| !group.pages.is_empty())
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = RawFd> {
        self.groups.iter().filter_map(|group| group.events.first().map(AsRawFd::as_raw_fd))
    }

    /// A fork does not copy the events' pages, so their addresses are no longer ours to unmap.
    pub(super) fn close_in_child(self) {
        self.groups.into_iter().flat_map(|group| group.pages).for_each(std::mem::forget);
    }
}

impl Group {
    fn open(settings: &[CounterSetting]) -> Self {
        let opened = settings.iter().try_fold(Vec::new(), |mut events, setting| {
            events.push(open_event(setting, events.first())?);
            io::Result::Ok(events)
        });
        let events = opened.unwrap_or_default();
        let direct = settings.iter().all(|setting| setting.flags & CounterSetting::READ_DIRECTLY != 0);
        let pages: Option<Vec<_>> = events.iter().filter(|_| direct).map(Page::map).collect();
        if let Some(leader) = events.first() {
            // SAFETY: the request takes no pointer.
            unsafe { libc::ioctl(leader.as_raw_fd(), IOCTL_ENABLE as _, 0) };
        }
        Self { size: settings.len(), events, pages: pages.unwrap_or_default(), missed_ns: 0 }
    }

    fn read(&mut self, readings: &mut [u64]) {
        let missed_ns = if self.pages.is_empty() {
            self.read_by_system_call(readings)
        } else {
            self.read_pages(readings)
        };
        if missed_ns.is_none_or(|missed_ns| std::mem::replace(&mut self.missed_ns, missed_ns) != missed_ns) {
            readings.fill(UNAVAILABLE);
        }
    }

    fn read_pages(&self, readings: &mut [u64]) -> Option<u64> {
        let mut missed_ns = 0;
        for (page, reading) in self.pages.iter().zip(readings) {
            (*reading, missed_ns) = page.read()?;
        }
        Some(missed_ns)
    }

    fn read_by_system_call(&self, readings: &mut [u64]) -> Option<u64> {
        let leader = self.events.first()?.as_raw_fd();
        let mut buffer = [0_u64; 3 + MAX_COUNTERS];
        let bytes = (3 + readings.len()) * 8;
        // SAFETY: the buffer holds at least `bytes` bytes.
        let read = keeping_errno(|| unsafe { libc::read(leader, buffer.as_mut_ptr().cast(), bytes) });
        let [_count, enabled_ns, running_ns, values @ ..] = buffer;
        readings.copy_from_slice(&values[..readings.len()]);
        (read == bytes as isize).then(|| enabled_ns.wrapping_sub(running_ns))
    }
}
