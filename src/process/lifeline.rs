//! Tells a worker when the coordinator has hung up or its host process has died.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::LazyLock;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::retry_on_intr;

pub struct Lifeline {
    pub socket: UnixStream,
    /// A fork of the host keeps the socket open after the host's death, so watch the host too.
    host: Option<OwnedFd>,
}

impl Lifeline {
    /// Takes the socket that the coordinator gave us as stdin.
    pub fn inherit() -> io::Result<Self> {
        let socket = io::stdin().as_fd().try_clone_to_owned()?.into();
        Ok(Self { socket, host: pidfd(std::os::unix::process::parent_id()) })
    }

    /// The coordinator sends nothing during a job, so the job must stop if either of these becomes readable.
    pub fn watched(&self) -> impl Iterator<Item = PollFd<'_>> {
        let descriptors = std::iter::once(self.socket.as_fd()).chain(self.host.as_ref().map(AsFd::as_fd));
        descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
    }

    /// Waits until the socket can be read. False if the host has died.
    pub fn await_message(&self) -> io::Result<bool> {
        let mut watched: Vec<_> = self.watched().collect();
        retry_on_intr(|| poll(&mut watched, None))?;
        Ok(watched[1..].iter().all(|host| host.revents().is_empty()))
    }
}

/// A descriptor that becomes readable when the process exits, where the system has them.
pub fn pidfd(pid: u32) -> Option<OwnedFd> {
    #[cfg(target_os = "linux")]
    {
        use rustix::process::{Pid, PidfdFlags, pidfd_open};
        static WANTED: LazyLock<bool> = LazyLock::new(|| std::env::var_os("GANTLET_PORTABLE_WAIT").is_none());
        if *WANTED {
            return pidfd_open(Pid::from_raw(pid as i32)?, PidfdFlags::empty()).ok();
        }
    }
    let _ = pid;
    None
}

pub static HAS_PIDFDS: LazyLock<bool> = LazyLock::new(|| pidfd(std::process::id()).is_some());
