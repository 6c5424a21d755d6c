//! Hearing of a step's system calls before they happen, as seccomp_unotify(2) describes.
//!
//! A filter binds one thread and all that it starts. So a spare thread takes the filter on, once, and starts each step,
//! while the main thread stays free to answer. A process can be under only one listener.

use std::cell::Cell;
use std::ffi::{c_int, c_long, c_ulong, c_void};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use libc::*;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::seccomp::{self, Rule, Test};

/// As a fourth argument, it lets through the calls that start a step: nobody could answer until it has started.
pub const STARTING: u32 = 0x6761_6e74;
/// The spare thread's own call, which has this argument, only counts the calls before it.
const ROLL_CALL: (c_long, u32) = (SYS_getpgid, 0x7fff_6761);

/// What the spare thread is to run. It is plain data, so that the thread holds no lock when the main one forks.
type Errand = (unsafe fn(*mut c_void) -> c_long, *mut c_void);

pub struct Listener {
    notices: OwnedFd,
    errands: UnixStream,
    thread: pid_t,
    /// The kernel numbers the calls in turn, so a gap is one that we never heard of.
    last_id: Cell<Option<u64>>,
    has_missed: Cell<bool>,
}

/// A call that waits for its answer.
pub struct Call {
    id: u64,
    /// The calling thread.
    pub pid: i32,
    pub data: seccomp_data,
}

impl Listener {
    /// Calls whose rule has `SECCOMP_RET_USER_NOTIF` come to `next`, as do all those of an unknown ABI.
    pub fn new(rules: impl IntoIterator<Item = Rule>) -> io::Result<Self> {
        let own: [Rule; 3] = [
            (SYS_chdir, &[], Some(Test::Is(3, STARTING)), SECCOMP_RET_ALLOW),
            (SYS_execve, &[], Some(Test::Is(3, STARTING)), SECCOMP_RET_ALLOW),
            (ROLL_CALL.0, &[], Some(Test::Is(0, ROLL_CALL.1)), SECCOMP_RET_USER_NOTIF),
        ];
        let rules: Vec<_> = own.into_iter().chain(rules).collect();
        let ((errands, theirs), (sender, installed)) = (UnixStream::pair()?, std::sync::mpsc::channel());
        std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
            let _ = sender.send(install(rules));
            drop(sender);
            let _ = run_errands(theirs);
        })?;
        let (notices, thread) = installed.recv().map_err(io::Error::other)??;
        // From Linux 6.6, the two sides can take turns on one CPU, which is several times as fast.
        // SAFETY: this request takes its flags by value.
        unsafe { ioctl(notices.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SET_FLAGS as _, 1 as c_ulong) };
        let listener = Self { notices, errands, thread, last_id: Cell::new(None), has_missed: Cell::new(false) };
        // This also fails before Linux 5.5, where a call cannot be let through.
        listener.was_interrupted().map(|_| listener)
    }

    /// Runs `task` under the filter. It must make no call that we would hear of.
    ///
    /// # Safety
    /// `task` must be safe to call with `argument` on another thread, while this one waits.
    pub unsafe fn run(&self, task: unsafe fn(*mut c_void) -> c_long, argument: *mut c_void) -> io::Result<c_long> {
        let errand: Errand = (task, argument);
        self.send(&errand)?;
        self.result()
    }

    fn send(&self, errand: &Errand) -> io::Result<()> {
        (&self.errands).write_all(&std::ptr::from_ref(errand).expose_provenance().to_ne_bytes())
    }

    fn result(&self) -> io::Result<c_long> {
        let mut result = [0; size_of::<c_long>()];
        (&self.errands).read_exact(&mut result).map(|()| c_long::from_ne_bytes(result))
    }

    /// Call it once `as_fd` is readable. None if the caller has given up since.
    pub fn next(&self) -> io::Result<Option<Call>> {
        // SAFETY: a notice is plain integers, and the kernel wants it zeroed.
        let mut notice: seccomp_notif = unsafe { std::mem::zeroed() };
        if !self.request(SECCOMP_IOCTL_NOTIF_RECV as _, &mut notice)? {
            return Ok(None);
        }
        if self.last_id.replace(Some(notice.id)).is_some_and(|last| last.wrapping_add(1) != notice.id) {
            self.has_missed.set(true);
        }
        Ok(Some(Call { id: notice.id, pid: notice.pid as i32, data: notice.data }))
    }

    /// Lets the call go on as if we had not heard of it. What it points to may have changed, so this guards nothing.
    pub fn allow(&self, call: &Call) -> io::Result<()> {
        self.respond(seccomp_notif_resp {
            id: call.id,
            val: 0,
            error: 0,
            flags: SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
        })
    }

    fn respond(&self, mut response: seccomp_notif_resp) -> io::Result<()> {
        let was_waiting = self.request(SECCOMP_IOCTL_NOTIF_SEND as _, &mut response)?;
        self.has_missed.set(self.has_missed.get() || !was_waiting);
        Ok(())
    }

    /// False if the call in question no longer waits.
    fn request<T>(&self, request: Ioctl, argument: &mut T) -> io::Result<bool> {
        // SAFETY: callers pass the type that the request takes.
        if unsafe { ioctl(self.notices.as_raw_fd(), request, std::ptr::from_mut(argument)) } >= 0 {
            return Ok(true);
        }
        let error = io::Error::last_os_error();
        if matches!(error.raw_os_error(), Some(ENOENT | EINTR)) { Ok(false) } else { Err(error) }
    }

    /// Whether a signal has cut a call short since this was last asked. Such a call may have failed with `EINTR`, which
    /// it never would have without us. Ask only between steps.
    pub fn was_interrupted(&self) -> io::Result<bool> {
        unsafe fn roll_call(_: *mut c_void) -> c_long {
            // SAFETY: the call touches no memory.
            unsafe { syscall(ROLL_CALL.0, ROLL_CALL.1) }
        }
        let errand: Errand = (roll_call, std::ptr::null_mut());
        self.send(&errand)?;
        loop {
            let mut watched = [PollFd::new(&self.errands, PollFlags::IN), PollFd::new(&self.notices, PollFlags::IN)];
            retry_on_intr(|| poll(&mut watched, None))?;
            if !watched[0].revents().is_empty() {
                return self.result().map(|_| self.has_missed.take());
            }
            self.next()?.iter().try_for_each(|call| self.allow(call))?;
        }
    }
}

fn install(rules: Vec<Rule>) -> io::Result<(OwnedFd, pid_t)> {
    rustix::thread::set_no_new_privs(true)?;
    let install =
        |flags| seccomp::install(rules.clone(), SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags);
    // From Linux 5.19, signals can at least be kept from a call that we have heard of.
    let notices = install(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
    // SAFETY: the descriptor is new, and has no other owner.
    Ok((unsafe { OwnedFd::from_raw_fd(notices as c_int) }, rustix::thread::gettid().as_raw_pid()))
}

fn run_errands(mut socket: UnixStream) -> io::Result<()> {
    loop {
        let mut address = [0; size_of::<usize>()];
        socket.read_exact(&mut address)?;
        // SAFETY: only `send` writes to the socket, and its callers keep the errand until they have its result.
        let result = unsafe {
            let (task, argument) = std::ptr::with_exposed_provenance::<Errand>(usize::from_ne_bytes(address)).read();
            task(argument)
        };
        socket.write_all(&result.to_ne_bytes())?;
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.notices.as_fd()
    }
}

impl Drop for Listener {
    /// Waits until the kernel has forgotten the thread, since a process with two cannot enter a user namespace.
    fn drop(&mut self) {
        let _ = self.errands.shutdown(Shutdown::Both);
        for _ in 0..10_000 {
            // SAFETY: signal 0 only asks whether the thread is there.
            if unsafe { syscall(SYS_tgkill, std::process::id(), self.thread, 0) } != 0 {
                break;
            }
            std::thread::sleep(Duration::from_micros(100));
        }
    }
}

impl Call {
    /// Fills as much of `buffer` as the caller has memory for at `address`.
    pub fn read<'b>(&self, address: u64, buffer: &'b mut [u8]) -> io::Result<&'b [u8]> {
        let ours = iovec { iov_base: buffer.as_mut_ptr().cast(), iov_len: buffer.len() };
        let theirs = iovec { iov_base: address as *mut c_void, iov_len: buffer.len() };
        // SAFETY: the kernel writes at most the length of our buffer to it, and checks the other address.
        match unsafe { process_vm_readv(self.pid, &ours, 1, &theirs, 1, 0) } {
            -1 => Err(io::Error::last_os_error()),
            length => Ok(&buffer[..length as usize]),
        }
    }

    /// The C string at `address`, in aligned pieces, as the next page may not be there. It is cut after `PATH_MAX`.
    pub fn text(&self, address: u64) -> io::Result<Vec<u8>> {
        const PIECE: u64 = 256;
        let (mut text, mut buffer) = (Vec::new(), [0; PIECE as usize]);
        while text.len() <= PATH_MAX as usize {
            let at = address.wrapping_add(text.len() as u64);
            let piece = self.read(at, &mut buffer[(at % PIECE) as usize..])?;
            let end = memchr::memchr(0, piece);
            text.extend(&piece[..end.unwrap_or(piece.len())]);
            if end.is_some() || piece.is_empty() {
                break;
            }
        }
        Ok(text)
    }
}
