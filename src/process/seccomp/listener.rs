//! Intercepts a step's system calls before they happen, as seccomp_unotify(2) describes.
//!
//! A filter applies to one thread and to all that it starts. So a spawner thread installs the filter once and starts
//! each step, while the main thread stays free to answer. A process can have only one listener.

use std::cell::Cell;
use std::ffi::{OsString, c_int, c_long, c_ulong, c_void};
use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use libc::*;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

use super::{Rule, Test};
use crate::process::checked;

/// The filter allows a `chdir` or `execve` with this as its fourth argument. The main thread waits while a step starts,
/// so it could not answer them.
pub const SPAWN_MARKER: u32 = 0x6761_6e74;
/// A harmless call and its argument. The spawner thread makes it so that we can see from its id whether we missed any.
const SENTINEL: (c_long, u32) = (SYS_getpgid, 0x7fff_6761);

/// A function for the spawner thread to run. It is plain data, so that the thread holds no lock when the main one
/// forks.
type Task = (unsafe fn(*mut c_void) -> c_long, *mut c_void);

pub struct Listener {
    notifications: OwnedFd,
    tasks: UnixStream,
    thread: pid_t,
    /// The kernel numbers the calls in order, so a gap means that a call was interrupted before we received it.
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
            (SYS_chdir, &[], Some(Test::Is(3, SPAWN_MARKER)), SECCOMP_RET_ALLOW),
            (SYS_execve, &[], Some(Test::Is(3, SPAWN_MARKER)), SECCOMP_RET_ALLOW),
            (SENTINEL.0, &[], Some(Test::Is(0, SENTINEL.1)), SECCOMP_RET_USER_NOTIF),
        ];
        let rules: Vec<_> = own.into_iter().chain(rules).collect();
        let ((tasks, theirs), (sender, installed)) = (UnixStream::pair()?, std::sync::mpsc::channel());
        std::thread::Builder::new().stack_size(256 << 10).spawn(move || {
            let _ = sender.send(install(rules));
            drop(sender);
            let _ = run_tasks(theirs);
        })?;
        let (notifications, thread) = installed.recv().map_err(io::Error::other)??;
        // From Linux 6.6, the two sides can take turns on one CPU, which is several times as fast.
        // SAFETY: this request takes its flags by value.
        unsafe { ioctl(notifications.as_raw_fd(), SECCOMP_IOCTL_NOTIF_SET_FLAGS as _, 1 as c_ulong) };
        let listener = Self { notifications, tasks, thread, last_id: Cell::new(None), has_missed: Cell::new(false) };
        // This also fails before Linux 5.5, where a call cannot be let through.
        listener.was_interrupted().map(|_| listener)
    }

    /// Runs `function` on the spawner thread. It must make no call that the filter intercepts.
    ///
    /// # Safety
    /// `function` must be safe to call with `argument` on another thread, while this one waits.
    pub unsafe fn run(&self, function: unsafe fn(*mut c_void) -> c_long, argument: *mut c_void) -> io::Result<c_long> {
        let task: Task = (function, argument);
        self.send(&task)?;
        self.result()
    }

    fn send(&self, task: &Task) -> io::Result<()> {
        (&self.tasks).write_all(&std::ptr::from_ref(task).expose_provenance().to_ne_bytes())
    }

    fn result(&self) -> io::Result<c_long> {
        let mut result = [0; size_of::<c_long>()];
        (&self.tasks).read_exact(&mut result).map(|()| c_long::from_ne_bytes(result))
    }

    /// Call it once `as_fd` is readable. Returns None if a signal has interrupted the call since.
    pub fn next(&self) -> io::Result<Option<Call>> {
        // SAFETY: a notification is plain integers, and the kernel wants it zeroed.
        let mut notification: seccomp_notif = unsafe { std::mem::zeroed() };
        if !self.request(SECCOMP_IOCTL_NOTIF_RECV as _, &mut notification)? {
            return Ok(None);
        }
        if self.last_id.replace(Some(notification.id)).is_some_and(|last| last.wrapping_add(1) != notification.id) {
            self.has_missed.set(true);
        }
        Ok(Some(Call { id: notification.id, pid: notification.pid as i32, data: notification.data }))
    }

    /// Lets the kernel carry out the call. The caller can still change the memory that it points to, so having looked
    /// at that memory guards nothing.
    pub fn allow(&self, call: &Call) -> io::Result<()> {
        let flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
        self.respond(seccomp_notif_resp { id: call.id, val: 0, error: 0, flags })
    }

    /// Makes the call return this result, without the kernel carrying it out.
    pub fn answer(&self, call: &Call, result: io::Result<i64>) -> io::Result<()> {
        let (val, error) = result.map_or_else(|error| (0, -error.raw_os_error().unwrap_or(EINVAL)), |value| (value, 0));
        self.respond(seccomp_notif_resp { id: call.id, val, error, flags: 0 })
    }

    /// Gives the caller a copy of `file`, with the number `at` or else its lowest free one, and returns that number.
    pub fn add_descriptor(&self, call: &Call, file: &OwnedFd, at: Option<c_int>, open_flags: c_int) -> io::Result<i64> {
        let request = seccomp_notif_addfd {
            id: call.id,
            flags: if at.is_some() { SECCOMP_ADDFD_FLAG_SETFD as u32 } else { 0 },
            srcfd: file.as_raw_fd() as u32,
            newfd: at.unwrap_or(0) as u32,
            newfd_flags: (open_flags & O_CLOEXEC) as u32,
        };
        // SAFETY: the request only reads `request`, which is the type that it takes.
        checked(unsafe { ioctl(self.notifications.as_raw_fd(), SECCOMP_IOCTL_NOTIF_ADDFD as _, &request) })
            .map(i64::from)
    }

    /// Fails unless the caller is still waiting. Call it after reading by `pid`: the caller may have died, and another
    /// process may have taken its id.
    pub fn check_waiting(&self, call: &Call) -> io::Result<()> {
        let is_waiting = self.request(SECCOMP_IOCTL_NOTIF_ID_VALID as _, &mut { call.id })?;
        if is_waiting { Ok(()) } else { Err(io::Error::from_raw_os_error(ESRCH)) }
    }

    /// Writes to the caller's memory, and never to that of a process that took its id.
    pub fn write(&self, call: &Call, address: u64, bytes: &[u8]) -> io::Result<()> {
        let memory = std::fs::File::options().write(true).open(format!("/proc/{}/mem", call.pid))?;
        self.check_waiting(call)?;
        let written = std::os::unix::fs::FileExt::write_all_at(&memory, bytes, address);
        written.map_err(|_| io::Error::from_raw_os_error(EFAULT))
    }

    fn respond(&self, mut response: seccomp_notif_resp) -> io::Result<()> {
        let was_waiting = self.request(SECCOMP_IOCTL_NOTIF_SEND as _, &mut response)?;
        self.has_missed.set(self.has_missed.get() || !was_waiting);
        Ok(())
    }

    /// Returns false if the call is no longer waiting.
    fn request<T>(&self, request: Ioctl, argument: &mut T) -> io::Result<bool> {
        // SAFETY: callers pass the type that the request takes.
        if unsafe { ioctl(self.notifications.as_raw_fd(), request, std::ptr::from_mut(argument)) } >= 0 {
            return Ok(true);
        }
        let error = io::Error::last_os_error();
        if matches!(error.raw_os_error(), Some(ENOENT | EINTR)) { Ok(false) } else { Err(error) }
    }

    /// Whether a signal has interrupted an intercepted call since this was last asked. Such a call may have failed with
    /// `EINTR`, which it would not have done without the filter. Ask only between steps.
    pub fn was_interrupted(&self) -> io::Result<bool> {
        unsafe fn sentinel(_: *mut c_void) -> c_long {
            // SAFETY: the call touches no memory.
            unsafe { syscall(SENTINEL.0, SENTINEL.1) }
        }
        let task: Task = (sentinel, std::ptr::null_mut());
        self.send(&task)?;
        loop {
            let mut watched =
                [PollFd::new(&self.tasks, PollFlags::IN), PollFd::new(&self.notifications, PollFlags::IN)];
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
        |flags| super::install(rules.clone(), SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER | flags);
    // From Linux 5.19, this flag keeps signals from interrupting a call once we have received it.
    let notifications = install(SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
    // SAFETY: the descriptor is new, and has no other owner.
    Ok((unsafe { OwnedFd::from_raw_fd(notifications as c_int) }, rustix::thread::gettid().as_raw_pid()))
}

fn run_tasks(mut socket: UnixStream) -> io::Result<()> {
    loop {
        let mut address = [0; size_of::<usize>()];
        socket.read_exact(&mut address)?;
        // SAFETY: only `send` writes to the socket, and its callers keep the task until they have its result.
        let result = unsafe {
            let (function, argument) = std::ptr::with_exposed_provenance::<Task>(usize::from_ne_bytes(address)).read();
            function(argument)
        };
        socket.write_all(&result.to_ne_bytes())?;
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.notifications.as_fd()
    }
}

impl Drop for Listener {
    /// Waits until the thread is gone, since a process with two threads cannot enter a user namespace.
    fn drop(&mut self) {
        let _ = self.tasks.shutdown(Shutdown::Both);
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
        let length = checked(unsafe { process_vm_readv(self.pid, &ours, 1, &theirs, 1, 0) })?;
        Ok(&buffer[..length as usize])
    }

    /// The C string at `address`, cut after `PATH_MAX`. It is read in aligned pieces, since the next page may be
    /// unmapped.
    pub fn path_at(&self, address: u64) -> io::Result<PathBuf> {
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
        Ok(OsString::from_vec(text).into())
    }

    /// What `path` means to the caller, if it starts from the descriptor `folder` or from `AT_FDCWD`.
    pub fn resolve(&self, folder: c_int, path: &Path) -> io::Result<PathBuf> {
        let start = match folder {
            _ if path.is_absolute() => return Ok(path.into()),
            AT_FDCWD => format!("/proc/{}/cwd", self.pid),
            _ => format!("/proc/{}/fd/{folder}", self.pid),
        };
        Ok(std::fs::read_link(start)?.join(path))
    }
}
