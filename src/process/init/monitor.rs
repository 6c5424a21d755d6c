//! Enforces the limits on a step's processes and memory, by counting them.
//!
//! A resource limit would not do. RLIMIT_AS and RLIMIT_DATA count the terabytes that ASan, the JVM and valgrind reserve
//! and never touch, and a cgroup needs privileges.

use super::Exit;
use crate::model::{Breach, Limits};
use crate::process::procfs::{self, Process};

/// Counts our descendants, and records in `exit` any limit that they exceed.
pub fn check(limits: Limits, exit: &mut Exit) {
    let processes = procfs::descendants(std::process::id() as i32, limits.processes() as usize);
    exit.ran_java |= processes.iter().any(|process| process.is_java);
    exit.breach = breach(&processes, limits);
}

fn breach(processes: &[Process], limits: Limits) -> Option<Breach> {
    if processes.iter().map(|process| process.threads).sum::<u64>() > limits.processes() {
        return Some(Breach::Processes(limits.processes()));
    }
    let is_over = |measure: fn(&Process) -> u64| processes.iter().map(measure).sum::<u64>() > limits.memory().0;
    // The first is quick to read, but counts a shared page once for each process.
    (is_over(|process| procfs::memory(process.pid)) && is_over(own_share)).then(|| Breach::Memory(limits.memory()))
}

fn own_share(process: &Process) -> u64 {
    const KCMP_VM: i32 = 1;
    // Between vfork and exec, a child shares all of its memory with its parent, and must not be counted again.
    // SAFETY: the call only compares.
    if unsafe { libc::syscall(libc::SYS_kcmp, process.pid, process.parent, KCMP_VM, 0, 0) } == 0 && process.has_memory {
        return 0;
    }
    procfs::share_of_memory(process.pid).unwrap_or_else(|| procfs::memory(process.pid))
}
