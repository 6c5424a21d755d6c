//! Starts a worker: resets what it inherited from the host, then forks so that each half can clean up after the other.
//!
//! The worker runs the jobs, and a test can kill it, since it is the test's parent. The keeper only waits for it. Each
//! adopts orphans and removes the scratch folder, so either may die alone.

use std::io;
use std::path::Path;
use std::time::Duration;

use rustix::io::retry_on_intr;
use rustix::process::{Resource, Rlimit, WaitOptions, getrlimit, setrlimit, setsid, wait};

use super::lifeline::Lifeline;
use super::scratch::{self, Scratch};
use super::{checked, descendants, procfs};
use crate::model::{LANG, outranks_lang};

/// What most systems give a program. Macs with Arm give a little less, and let no Python process change it.
const STACK: u64 = if cfg!(target_os = "macos") { 8176 << 10 } else { 8 << 20 };

/// Runs `work` in a worker that has a keeper, and then exits. The process must have a single thread.
pub fn run_kept(home: &Path, work: impl FnOnce(&Lifeline, &Scratch) -> io::Result<()>) -> ! {
    let served = start(home).and_then(|worker| worker.map_or(Ok(()), |(lifeline, scratch)| work(&lifeline, &scratch)));
    let _ = descendants::kill_all();
    let _ = scratch::remove(home);
    if let Err(error) = &served {
        // Stderr is the socket, so this becomes the reason that the coordinator gives.
        let _ = io::Write::write_all(&mut io::stderr(), format!("{error}\n").as_bytes());
    }
    // SAFETY: `_exit` has no preconditions. It skips the host interpreter's shutdown, which a fork must not run.
    unsafe { libc::_exit(served.is_err().into()) }
}

/// Returns None in the keeper, once the worker has ended.
fn start(home: &Path) -> io::Result<Option<(Lifeline, Scratch)>> {
    reset_inherited_state();
    let lifeline = Lifeline::inherit()?;
    descendants::adopt_orphans();
    // SAFETY: the process has a single thread, so the child holds no lock that it cannot release.
    let worker = checked(unsafe { libc::fork() })?;
    if worker != 0 {
        return wait_for(worker).map(|()| None);
    }
    // Without a terminal, a test can neither read the user's keys nor write past us to the screen.
    setsid()?;
    descendants::adopt_orphans();
    let scratch = Scratch::create(home)?;
    for variable in ["TMPDIR", "PWD"] {
        // SAFETY: the process has a single thread.
        unsafe { std::env::set_var(variable, scratch.path()) };
    }
    // What the kernel killed before now does not count.
    procfs::ran_out_of_memory();
    // Long outputs are stored beside the scratch folder, so that a job which fills its tmpfs leaves space for them.
    let _ = tempfile::env::override_temp_dir(home);
    Ok(Some((lifeline, scratch)))
}

/// Returns when the worker ends, or when an init process is killed, since those are the keeper's children too.
fn wait_for(worker: i32) -> io::Result<()> {
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT] {
        set_disposition(signal, libc::SIG_IGN);
    }
    // A child that stays stopped would stall the run, so it counts as dead, and our caller kills it.
    while retry_on_intr(|| wait(WaitOptions::UNTRACED))?.is_some_and(|(child, status)| {
        let child = child.as_raw_pid();
        if status.stopped() { resumes_soon(child) } else { child != worker && status.exited() }
    }) {}
    Ok(())
}

/// This counts sleeps and not time, since a pause of the whole run stops the keeper as well.
fn resumes_soon(child: i32) -> bool {
    (0..100).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        !procfs::is_stopped(child)
    })
}

/// A message, if a limit that gantlet inherited may be the reason that this signal ended a step.
pub fn inherited_limit(signal: i32) -> Option<String> {
    let (resource, least, option) = match signal {
        libc::SIGSEGV | libc::SIGBUS | libc::SIGABRT => (Resource::Stack, STACK, 's'),
        libc::SIGXFSZ => (Resource::Fsize, u64::MAX, 'f'),
        libc::SIGXCPU => (Resource::Cpu, u64::MAX, 't'),
        _ => return None,
    };
    getrlimit(resource).current.filter(|most| *most < least).map(|_| {
        format!("the step may have met the limit `ulimit -{option}` that gantlet was started under; start it without")
    })
}

/// Tests must not depend on the host's locale, stack, signal settings or open files, and must leave no core dumps.
fn reset_inherited_state() {
    // SAFETY: the process has a single thread.
    unsafe {
        let names = std::env::vars_os().map(|(name, _)| name).filter(|name| name.to_str().is_some_and(outranks_lang));
        names.for_each(|name| std::env::remove_var(name));
        std::env::set_var("LANG", LANG);
    }
    // Only root can raise a hard limit.
    let hard = getrlimit(Resource::Stack).maximum;
    let _ = setrlimit(Resource::Stack, Rlimit { current: Some(STACK), maximum: hard.map(|hard| hard.max(STACK)) })
        .or_else(|_| setrlimit(Resource::Stack, Rlimit { current: hard, maximum: hard }));
    const LAST_SIGNAL: i32 = 64;
    for signal in 1..=LAST_SIGNAL {
        set_disposition(signal, libc::SIG_DFL);
    }
    // glibc keeps these two to itself, and its `posix_spawn` leaves them ignored.
    #[cfg(target_os = "linux")]
    for signal in [32, 33] {
        // SAFETY: the kernel only reads the action, and zeroes are the default one.
        unsafe { libc::syscall(libc::SYS_rt_sigaction, signal, &[0u64; 4], 0usize, size_of::<u64>()) };
    }
    // The coordinator or an init process may hang up while we write to it. Each child gets the default back.
    set_disposition(libc::SIGPIPE, libc::SIG_IGN);
    // SAFETY: the set is initialised by `sigemptyset` before it is read.
    unsafe {
        let mut none: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
    let _ = setrlimit(Resource::Core, Rlimit { current: Some(0), ..getrlimit(Resource::Core) });
    for fd in procfs::own_descriptors().into_iter().filter(|fd| *fd > 2) {
        // SAFETY: this only sets a flag, and a number that is no longer open is refused.
        unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

fn set_disposition(signal: i32, disposition: libc::sighandler_t) {
    // SAFETY: callers pass only SIG_DFL and SIG_IGN, which run no code. A number that is no signal is refused.
    unsafe { libc::signal(signal, disposition) };
}
