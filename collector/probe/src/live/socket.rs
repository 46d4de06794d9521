//! Messages over abstract Unix sockets, which leave no file behind. One may carry a file descriptor.

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd, FromRawFd, OwnedFd, RawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::time::Duration;

use crate::protocol::{MAGIC, Message};

/// How long either side waits for the other.
pub const PATIENCE: Duration = Duration::from_secs(5);

pub fn listen(name: &str) -> io::Result<UnixListener> {
    UnixListener::bind_addr(&SocketAddr::from_abstract_name(name)?)
}

pub fn connect(name: &str) -> io::Result<UnixStream> {
    let stream = UnixStream::connect_addr(&SocketAddr::from_abstract_name(name)?)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    Ok(stream)
}

/// Who is at the other end, as the kernel vouches.
pub fn peer(stream: &UnixStream) -> io::Result<libc::ucred> {
    let mut peer = libc::ucred { pid: 0, uid: 0, gid: 0 };
    let mut size = size_of_val(&peer) as libc::socklen_t;
    // SAFETY: `peer` is valid for writing `size` bytes.
    let status = unsafe {
        libc::getsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_PEERCRED,
            (&raw mut peer).cast(),
            &mut size,
        )
    };
    if status == 0 { Ok(peer) } else { Err(io::Error::last_os_error()) }
}

pub fn own_user() -> u32 {
    // SAFETY: the call has no preconditions.
    unsafe { libc::geteuid() }
}

/// Whether no process has this id. Zero stands for one in another namespace, which is taken to be alive.
pub fn has_ended(pid: libc::pid_t) -> bool {
    // SAFETY: signal 0 is not delivered.
    pid > 0
        && unsafe { libc::kill(pid, 0) } != 0
        && io::Error::last_os_error().raw_os_error() == Some(libc::ESRCH)
}

type Words = [u64; 5];

/// A control message with room for one descriptor.
#[repr(C)]
struct Rights {
    header: libc::cmsghdr,
    descriptor: RawFd,
}

impl Rights {
    const LENGTH: usize = size_of::<libc::cmsghdr>() + size_of::<RawFd>();

    fn empty() -> Self {
        // SAFETY: the structure is plain numbers.
        unsafe { std::mem::zeroed() }
    }
}

/// Repeats `call` on a message header until no signal interrupts it, and demands that all words were moved.
fn transfer(
    words: &mut Words,
    rights: Option<&mut Rights>,
    call: impl Fn(&mut libc::msghdr) -> isize,
) -> io::Result<()> {
    let mut data = libc::iovec { iov_base: words.as_mut_ptr().cast(), iov_len: size_of::<Words>() };
    // SAFETY: all zeros is an empty message header.
    let mut header: libc::msghdr = unsafe { std::mem::zeroed() };
    header.msg_iov = &mut data;
    header.msg_iovlen = 1;
    if let Some(rights) = rights {
        header.msg_control = std::ptr::from_mut(rights).cast();
        header.msg_controllen = Rights::LENGTH as _;
    }
    loop {
        match usize::try_from(call(&mut header)).map_err(|_| io::Error::last_os_error()) {
            Ok(bytes) if bytes == size_of::<Words>() => return Ok(()),
            Ok(_) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}

pub fn send(stream: &UnixStream, message: Message, file: Option<BorrowedFd<'_>>) -> io::Result<()> {
    let mut words = [MAGIC, message.version, message.kind, message.arguments[0], message.arguments[1]];
    let mut rights = file.map(|file| {
        let mut rights = Rights { descriptor: file.as_raw_fd(), ..Rights::empty() };
        rights.header.cmsg_len = Rights::LENGTH as _;
        rights.header.cmsg_level = libc::SOL_SOCKET;
        rights.header.cmsg_type = libc::SCM_RIGHTS;
        rights
    });
    // SAFETY: `transfer` points the header at buffers that outlive the call.
    transfer(&mut words, rights.as_mut(), |header| unsafe {
        libc::sendmsg(stream.as_raw_fd(), header, libc::MSG_NOSIGNAL)
    })
}

pub fn receive(stream: &UnixStream) -> io::Result<(Message, Option<OwnedFd>)> {
    let mut words = Words::default();
    let mut rights = Rights::empty();
    // SAFETY: `transfer` points the header at buffers that outlive the call.
    let outcome = transfer(&mut words, Some(&mut rights), |header| unsafe {
        libc::recvmsg(stream.as_raw_fd(), header, libc::MSG_CMSG_CLOEXEC)
    });
    let has_file =
        rights.header.cmsg_level == libc::SOL_SOCKET && rights.header.cmsg_type == libc::SCM_RIGHTS;
    // SAFETY: the kernel has just made this descriptor for us.
    let file = has_file.then(|| unsafe { OwnedFd::from_raw_fd(rights.descriptor) });
    outcome?;
    let [MAGIC, version, kind, first, second] = words else { return Err(io::ErrorKind::InvalidData.into()) };
    Ok((Message { version, kind, arguments: [first, second] }, file))
}
