//! Ending whatever a step left behind.

use std::io;
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpgrp, kill_process, kill_process_group, wait};

use super::procfs;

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
pub fn sweep() -> io::Result<()> {
    const PATIENCE: Duration = Duration::from_secs(10);
    let started = Instant::now();
    let own_pid = std::process::id() as i32;
    while started.elapsed() < PATIENCE {
        match wait(WaitOptions::NOHANG) {
            Err(Errno::CHILD) => return Ok(()),
            Ok(Some(_)) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
            Ok(None) => {
                // Only children, whose ids cannot be reused until we reap them. Theirs are ours in the next round.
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
