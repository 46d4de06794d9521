//! The process's connection to a collector.

use std::cell::{Cell, RefCell};
use std::ffi::CStr;
use std::io;
use std::os::fd::{AsFd, RawFd};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use super::memory::Mapping;
use super::ring::Ring;
use super::{attach, counters, keeping_errno, pattern_enables, socket, tally, thread};
use crate::protocol::{self, Address, Descriptor, Header, Message, Settings};

/// No collector is recording.
pub(super) const DORMANT: u64 = 0;
/// The first hit has yet to look for a collector.
const UNDECIDED: u64 = !Header::MAX_SITE;
/// Epochs leave their low bits free for a site's number.
pub(super) const EPOCH_STEP: u64 = Header::MAX_SITE + 1;
/// Room for the descriptors of several hundred sites.
const PREFAULTED_REGION_BYTES: usize = 64 << 10;

#[cfg_attr(feature = "c-api", unsafe(export_name = "perfolio_epoch"))]
pub(super) static EPOCH: AtomicU64 = AtomicU64::new(UNDECIDED);

static PROCESS: Mutex<Process> =
    Mutex::new(Process { last_epoch: DORMANT, connection: None, inherited: None });

thread_local! {
    /// Set while this thread is in the slow part of a probe, where a probe in the allocator must not follow.
    static BUSY: Cell<bool> = const { Cell::new(false) };
    static HELD_OVER_FORK: RefCell<Option<std::mem::ManuallyDrop<MutexGuard<'static, Process>>>> =
        const { RefCell::new(None) };
}

struct Process {
    last_epoch: u64,
    connection: Option<Connection>,
    /// The collector of the parent, in a forked child that has hit no probe yet.
    inherited: Option<Address>,
}

pub(super) struct Connection {
    pub epoch: u64,
    pub address: Address,
    /// The collector's name for this process.
    pub number: u64,
    pub collector_pid: libc::pid_t,
    pub settings: Settings,
    /// The rings of threads that have ended.
    pub spare_rings: Vec<Ring>,
    /// The perf event groups of the threads, to be stopped when the collector leaves.
    pub counter_groups: Vec<RawFd>,
    /// Whether the collector came through `allow_attach`, and so records this process alone.
    attached: bool,
    region: Mapping,
    described_bytes: usize,
}

/// Shared memory from the collector.
pub(super) struct Grant {
    pub memory: Mapping,
    number: u64,
    collector_pid: libc::pid_t,
}

/// Each request has a connection of its own, so a program that closes all its descriptors loses nothing.
pub(super) fn request(address: Address, kind: u64, number: u64) -> io::Result<Grant> {
    let stream = socket::connect(&address.socket_name())?;
    let collector = socket::peer(&stream)?;
    if collector.uid != socket::own_user() && collector.uid != 0 {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    socket::send(&stream, Message::new(kind, [address.key, number]), None)?;
    match socket::receive(&stream)? {
        (Message { kind: Message::GRANTED, arguments: [bytes, number], .. }, Some(file)) => Ok(Grant {
            memory: Mapping::of(file.as_fd(), bytes as usize)?,
            number,
            collector_pid: collector.pid,
        }),
        _ => Err(io::ErrorKind::InvalidData.into()),
    }
}

impl Connection {
    /// Tells the collector of a site, and returns its number: zero if it is not to be recorded.
    pub fn describe(&mut self, descriptor: &CStr) -> u64 {
        if !self.enables(descriptor) {
            return 0;
        }
        let (start, text) = (self.described_bytes, descriptor.to_bytes_with_nul());
        let fits = start as u64 <= Header::MAX_SITE && text.len() <= Descriptor::MAX_BYTES;
        let Some(slots) = self.region.bytes().get(start..start + text.len()).filter(|_| fits) else {
            self.count(protocol::OMITTED_SITES_WORD);
            return 0;
        };
        slots.iter().zip(text).for_each(|(slot, &byte)| slot.store(byte, Ordering::Relaxed));
        self.described_bytes += text.len();
        start as u64
    }

    fn enables(&self, descriptor: &CStr) -> bool {
        if self.settings.patterns[0] == 0 {
            return true;
        }
        let text = descriptor.to_string_lossy();
        let Some(site) = Descriptor::parse(&text) else { return false };
        (self.settings.patterns.split_inclusive(|&byte| byte == 0))
            .map_while(|pattern| {
                CStr::from_bytes_with_nul(pattern).ok().filter(|pattern| !pattern.is_empty())
            })
            .any(|pattern| pattern_enables(pattern, &site))
    }

    pub fn count(&self, word: usize) {
        self.region.words()[word].fetch_add(1, Ordering::Relaxed);
    }
}

impl Process {
    fn connect(&mut self, address: Address, attached: bool) -> io::Result<u64> {
        let Grant { memory: region, number, collector_pid } = request(address, Message::JOIN, 0)?;
        region.prefault(PREFAULTED_REGION_BYTES);
        self.last_epoch += EPOCH_STEP;
        self.connection = Some(Connection {
            epoch: self.last_epoch,
            address,
            number,
            collector_pid,
            settings: region.settings(),
            spare_rings: Vec::new(),
            counter_groups: Vec::new(),
            attached,
            region,
            described_bytes: protocol::DESCRIPTORS_OFFSET,
        });
        EPOCH.store(self.last_epoch, Ordering::Relaxed);
        Ok(self.last_epoch)
    }

    fn decide(&mut self) {
        if EPOCH.load(Ordering::Relaxed) != UNDECIDED {
            return;
        }
        let named = || Address::parse(&std::env::var(protocol::COLLECTOR_VARIABLE).ok()?);
        let address = self.inherited.take().or_else(named);
        if address.is_none_or(|address| self.connect(address, false).is_err()) {
            EPOCH.store(DORMANT, Ordering::Relaxed);
        }
    }
}

fn lock() -> MutexGuard<'static, Process> {
    PROCESS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs set-up work unseen by the program. Gives `None` if this thread is already inside such work.
pub(super) fn unseen<T>(work: impl FnOnce() -> T) -> Option<T> {
    if BUSY.replace(true) {
        return None;
    }
    let result = keeping_errno(|| tally::uncounted(work));
    BUSY.set(false);
    Some(result)
}

/// Runs `work` on the connection, if there is one or the environment offers one. Only for use inside `unseen`.
pub(super) fn connected<T>(work: impl FnOnce(&mut Connection) -> T) -> Option<T> {
    watch_forks();
    let mut process = lock();
    process.decide();
    process.connection.as_mut().map(work)
}

pub(super) fn with_connection<T>(work: impl FnOnce(&mut Connection) -> T) -> Option<T> {
    unseen(|| connected(work))?
}

/// Starts an epoch with a collector that attached, unless another is still recording.
pub(super) fn attach_to(address: Address) -> Option<u64> {
    if let Some((epoch, pid)) = with_connection(|connection| (connection.epoch, connection.collector_pid)) {
        socket::has_ended(pid).then(|| disconnect(epoch))?;
    }
    unseen(|| lock().connect(address, true).ok())?
}

/// Ends `epoch` if it is still the current one, which leaves every probe dormant.
pub(super) fn disconnect(epoch: u64) {
    unseen(|| {
        let mut process = lock();
        if let Some(connection) = process.connection.take_if(|connection| connection.epoch == epoch) {
            EPOCH.store(DORMANT, Ordering::Relaxed);
            connection.counter_groups.iter().copied().for_each(counters::stop_group);
        }
    });
}

pub(super) fn watch_forks() {
    extern "C" fn before() {
        HELD_OVER_FORK.set(Some(std::mem::ManuallyDrop::new(lock())));
    }

    extern "C" fn in_parent() {
        drop(HELD_OVER_FORK.take().map(std::mem::ManuallyDrop::into_inner));
    }

    /// The rings stay the parent's. The child joins the collector by itself when it first hits a probe.
    extern "C" fn in_child() {
        let Some(mut process) = HELD_OVER_FORK.take().map(std::mem::ManuallyDrop::into_inner) else { return };
        unseen(|| {
            attach::close_in_child();
            thread::current().abandon();
            if let Some(connection) = process.connection.take() {
                process.inherited = (!connection.attached).then_some(connection.address);
                EPOCH.store(if connection.attached { DORMANT } else { UNDECIDED }, Ordering::Relaxed);
            }
        });
    }

    static WATCHING: Once = Once::new();
    WATCHING.call_once(|| {
        // SAFETY: the handlers are plain functions, which the C library forgets if their library is unloaded.
        unsafe { libc::pthread_atfork(Some(before), Some(in_parent), Some(in_child)) };
    });
}
