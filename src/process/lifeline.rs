//! How a worker learns that it is no longer wanted.

use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
#[cfg(target_os = "linux")]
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
        Ok(Self { socket, host: exit_notice(std::os::unix::process::parent_id()) })
    }

    /// During a job the coordinator sends nothing, so either of these becoming ready means: stop.
    pub fn watched(&self) -> impl Iterator<Item = PollFd<'_>> {
        [Some(self.socket.as_fd()), self.host.as_ref().map(AsFd::as_fd)]
            .into_iter()
            .flatten()
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN))
    }

    /// Waits until the socket can be read. False if the host has died.
    pub fn await_message(&self) -> io::Result<bool> {
        let mut watched: Vec<_> = self.watched().collect();
        retry_on_intr(|| poll(&mut watched, None))?;
        Ok(watched[1..].iter().all(|host| host.revents().is_empty()))
    }
}

/// A descriptor that becomes readable when the process exits, where the system has them.
pub fn exit_notice(pid: u32) -> Option<OwnedFd> {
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

#[cfg(target_os = "linux")]
pub fn has_exit_notices() -> bool {
    static HAS: LazyLock<bool> = LazyLock::new(|| exit_notice(std::process::id()).is_some());
    *HAS
}
