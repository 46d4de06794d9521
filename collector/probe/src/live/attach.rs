//! Lets a collector of the same user attach to the running program.

use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::net::{UnixListener, UnixStream};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::Duration;

use super::{process, socket, thread};
use crate::protocol::{Address, Message, attach_socket_name};

const NOT_LISTENING: i32 = -1;
const STARTING: i32 = -2;

static LISTENER: AtomicI32 = AtomicI32::new(NOT_LISTENING);

pub fn allow_attach() -> io::Result<()> {
    if LISTENER.compare_exchange(NOT_LISTENING, STARTING, Ordering::Relaxed, Ordering::Relaxed).is_err() {
        return Ok(());
    }
    process::watch_forks();
    thread::keep_library_loaded();
    let started = socket::listen(&attach_socket_name(std::process::id())).and_then(|listener| {
        LISTENER.store(listener.as_raw_fd(), Ordering::Relaxed);
        spawn_without_signals("perfolio-attach", move || serve(listener))
    });
    started.inspect_err(|_| LISTENER.store(NOT_LISTENING, Ordering::Relaxed))
}

/// The thread did not survive the fork, and its socket bears the parent's pid.
pub(super) fn close_in_child() {
    let listener = LISTENER.swap(NOT_LISTENING, Ordering::Relaxed);
    if listener >= 0 {
        // SAFETY: the thread that owned the descriptor does not exist in this process.
        unsafe { libc::close(listener) };
    }
}

/// The program's signals must go to its own threads, so ours start with all of them blocked.
fn spawn_without_signals(name: &str, work: impl FnOnce() + Send + 'static) -> io::Result<()> {
    // SAFETY: the sets are plain bits, valid for the calls, and the mask is put back as it was.
    unsafe {
        let (mut all, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let spawned = std::thread::Builder::new().name(name.into()).spawn(|| {
            thread::keep_library_loaded();
            work();
        });
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, std::ptr::null_mut());
        spawned.map(drop)
    }
}

fn serve(listener: UnixListener) {
    loop {
        match listener.accept() {
            // A failure concerns that collector alone, which reports it.
            Ok((stream, _)) => drop(admit(stream)),
            Err(error)
                if matches!(error.raw_os_error(), Some(libc::EBADF | libc::ENOTSOCK | libc::EINVAL)) =>
            {
                break;
            }
            Err(_) => std::thread::sleep(Duration::from_millis(100)),
        }
    }
    // The program closed the descriptor, and its number may be another file's by now.
    std::mem::forget(listener);
    LISTENER.store(NOT_LISTENING, Ordering::Relaxed);
}

fn admit(mut stream: UnixStream) -> io::Result<()> {
    if socket::peer(&stream)?.uid != socket::own_user() {
        return Ok(());
    }
    stream.set_read_timeout(Some(socket::PATIENCE))?;
    let (Message { kind: Message::ATTACH, arguments: [socket, key], .. }, _) = socket::receive(&stream)?
    else {
        return Ok(());
    };
    let Some(epoch) = process::attach_to(Address { socket, key }) else {
        return socket::send(&stream, Message::new(Message::REFUSED, [0; 2]), None);
    };
    // The collector detaches by closing its end, which also happens if it is killed.
    let watching = socket::send(&stream, Message::new(Message::GRANTED, [0; 2]), None)
        .and_then(|()| stream.set_read_timeout(None))
        .and_then(|()| {
            spawn_without_signals("perfolio-detach", move || {
                drop(stream.read_exact(&mut [0]));
                process::disconnect(epoch);
            })
        });
    watching.inspect_err(|_| process::disconnect(epoch))
}
