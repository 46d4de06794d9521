//! Memory that a program and a collector share.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering};

use crate::protocol::{RingHeader, Settings};

const SMALLEST_PAGE_BYTES: usize = 4096;

/// A shared mapping of at least a page. The other side may write at any time, so it is seen through atomics.
#[derive(Debug)]
pub struct Mapping {
    start: *mut libc::c_void,
    bytes: usize,
}

// SAFETY: the mapping belongs to no thread.
unsafe impl Send for Mapping {}

impl Mapping {
    /// New memory that has no name in any file system, and that its receiver cannot shrink under us.
    pub fn create(bytes: usize) -> io::Result<(Self, File)> {
        // SAFETY: the name is a C string.
        let descriptor =
            unsafe { libc::memfd_create(c"perfolio".as_ptr(), libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING) };
        if descriptor < 0 {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the descriptor is new, and nothing else owns it.
        let file = unsafe { File::from_raw_fd(descriptor) };
        file.set_len(bytes as u64)?;
        let seals = libc::F_SEAL_SHRINK | libc::F_SEAL_GROW | libc::F_SEAL_SEAL;
        // SAFETY: the call takes plain numbers.
        if unsafe { libc::fcntl(descriptor, libc::F_ADD_SEALS, seals) } < 0 {
            return Err(io::Error::last_os_error());
        }
        Ok((Self::of(file.as_fd(), bytes)?, file))
    }

    pub fn of(file: BorrowedFd<'_>, bytes: usize) -> io::Result<Self> {
        if bytes < SMALLEST_PAGE_BYTES {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the kernel picks the address, so no memory in use is replaced.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, access, libc::MAP_SHARED, file.as_raw_fd(), 0) };
        if start == libc::MAP_FAILED { Err(io::Error::last_os_error()) } else { Ok(Self { start, bytes }) }
    }

    pub fn words(&self) -> &[AtomicU64] {
        // SAFETY: the memory is page-aligned, lives as long as `self`, and any bits are a valid atomic.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.bytes / 8) }
    }

    pub fn bytes(&self) -> &[AtomicU8] {
        // SAFETY: as for `words`.
        unsafe { std::slice::from_raw_parts(self.start.cast(), self.bytes) }
    }

    pub fn ring_header(&self) -> &RingHeader {
        // SAFETY: the header is made of atomics and is smaller than a page.
        unsafe { &*self.start.cast() }
    }

    pub fn settings(&self) -> Settings {
        // SAFETY: the settings are plain numbers and smaller than a page.
        unsafe { self.start.cast::<Settings>().read_volatile() }
    }

    pub fn set_settings(&mut self, settings: &Settings) {
        // SAFETY: the settings are smaller than a page, and `&mut self` rules out other views.
        unsafe { self.start.cast::<Settings>().write(*settings) }
    }

    /// Takes the page faults of the first `bytes` now, so that no hit does.
    pub(super) fn prefault(&self, bytes: usize) {
        let bytes = bytes.min(self.bytes);
        // SAFETY: the range is ours and keeps its content. Old kernels refuse, and the loop below does the work.
        unsafe { libc::madvise(self.start, bytes, libc::MADV_POPULATE_WRITE) };
        for word in self.words()[..bytes / 8].iter().step_by(SMALLEST_PAGE_BYTES / 8) {
            word.store(word.load(Ordering::Relaxed), Ordering::Relaxed);
        }
    }

    /// Gives the pages back to the system, although the other side may keep its mapping.
    pub fn discard(self) {
        // SAFETY: the range is ours, and reads as zeros afterwards.
        unsafe { libc::madvise(self.start, self.bytes, libc::MADV_REMOVE) };
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: the range is ours, and no view of it outlives `self`.
        unsafe { libc::munmap(self.start, self.bytes) };
    }
}
