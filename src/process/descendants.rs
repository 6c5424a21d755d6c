//! Kills and reaps the processes that a step left behind.

use std::io;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, getpgrp, kill_process, kill_process_group};

use super::{checked, clock, procfs};

/// The resources used by the processes that we have reaped, including those that they reaped.
#[derive(Default)]
pub struct Usage {
    pub cpu: Duration,
    /// The largest resident size of any one, in bytes on Linux.
    pub peak_memory: u64,
}

impl Usage {
    /// Reaps a child that has ended, if there is one, and returns its id and status.
    pub fn reap(&mut self) -> io::Result<Option<(i32, i32)>> {
        self.wait(-1, libc::WNOHANG)
    }

    /// Returns the child's status, once it has ended.
    pub fn wait_for(&mut self, child: i32) -> io::Result<i32> {
        self.wait(child, 0).map(|ended| ended.map_or(0, |(_, status)| status))
    }

    fn wait(&mut self, which: i32, flags: i32) -> io::Result<Option<(i32, i32)>> {
        // SAFETY: `rusage` is plain integers, for which zero is valid, and the call only writes to it and the status.
        let (child, status, usage) = unsafe {
            let (mut status, mut usage) = (0, std::mem::zeroed());
            (checked(libc::wait4(which, &mut status, flags, &mut usage))?, status, usage)
        };
        // With no child, the usage means nothing, and qemu fills it with garbage.
        if child == 0 {
            return Ok(None);
        }
        self.cpu += clock::cpu_of(&usage);
        self.peak_memory = self.peak_memory.max(usage.ru_maxrss as u64 * 1024);
        Ok(Some((child, status)))
    }
}

/// Makes orphans among our descendants our children, so that a double fork or `setsid` cannot hide them.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
}

pub fn kill(pid: i32) {
    if let Some(pid) = Pid::from_raw(pid) {
        let _ = kill_process(pid, Signal::KILL);
    }
}

pub fn kill_group(group: i32) {
    if let Some(group) = Pid::from_raw(group).filter(|group| *group != getpgrp() && !group.is_init()) {
        let _ = kill_process_group(group, Signal::KILL);
    }
}

/// Kills and reaps every descendant. With none, which is usual, this is one system call.
pub fn kill_all() -> io::Result<()> {
    kill_all_into(&mut Usage::default())
}

/// Like `kill_all`, and adds what they used to `usage`.
pub fn kill_all_into(usage: &mut Usage) -> io::Result<()> {
    const TIMEOUT: Duration = Duration::from_secs(10);
    let own_pid = std::process::id() as i32;
    let (mut last_round, mut spent) = (Instant::now(), Duration::ZERO);
    while spent < TIMEOUT {
        // Count at most a second for each round, so that a pause of the whole machine does not cause a timeout.
        spent += std::mem::replace(&mut last_round, Instant::now()).elapsed().min(TIMEOUT / 10);
        match usage.reap() {
            Err(error) if error.raw_os_error() == Some(libc::ECHILD) => return Ok(()),
            Ok(Some(_)) => {}
            Err(error) => return Err(error),
            Ok(None) if own_pid == 1 => {
                // PID 1 of a namespace can kill all the others at once, so no process can escape by forking.
                // SAFETY: the call touches no memory.
                unsafe { libc::kill(-1, libc::SIGKILL) };
                std::thread::sleep(Duration::from_micros(100));
            }
            Ok(None) => {
                // Kill only our children, whose ids cannot be reused until we reap them. We adopt their children, and
                // kill those in the next round.
                for child in procfs::processes().filter(|process| process.parent == own_pid) {
                    kill_group(child.group);
                    kill(child.pid);
                }
                std::thread::sleep(Duration::from_micros(100));
            }
        }
    }
    Err(io::Error::other("a process that the test started could not be ended"))
}

/// The last resort, when a worker and its keeper have both been killed.
pub fn kill_session(session: i32) {
    for process in procfs::processes().filter(|process| process.session == session) {
        kill_group(process.group);
    }
}
