//! Starts a worker's keeper by forking the host, and leaves the copy as an `exec` of the worker's command would.

use std::collections::BTreeMap;
use std::ffi::{CString, OsString};
use std::fs;
use std::io::{self, Write};
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use rustix::process::{Pid, setpgid};

use super::{checked, procfs};

/// Calls `serve` in a copy of this process that leads a group, with `socket` as its stdin, stdout and stderr.
///
/// It refuses unless `/proc` shows that this process has a single thread.
pub fn fork_as(
    command: &[OsString],
    env: &[(OsString, OsString)],
    socket: OwnedFd,
    serve: impl FnOnce(),
) -> io::Result<Pid> {
    let arguments = own_arguments_if_alone().ok_or(io::ErrorKind::Unsupported)?;
    // SAFETY: the process has a single thread, so the child holds no lock that it cannot release.
    let child = Pid::from_raw(checked(unsafe { libc::fork() })?);
    // Both halves do this, so that it holds whichever runs first.
    let _ = setpgid(child, child);
    if let Some(child) = child {
        return Ok(child);
    }
    // Nothing may return or unwind from here, or the copy would go on to run the host's program.
    let served = catch_unwind(AssertUnwindSafe(|| {
        take_descriptors(socket)?;
        take_environment(env);
        take_name(command, arguments);
        serve();
        io::Result::Ok(())
    }));
    // The last line on the socket becomes the reason that the coordinator gives.
    let reason = match served {
        Ok(ended) => ended.err().map(|error| error.to_string()),
        Err(panic) => panic.downcast_ref::<&str>().map(|text| text.to_string()).or(panic.downcast().ok().map(|it| *it)),
    };
    let _ = writeln!(io::stderr(), "{}", reason.unwrap_or_default());
    // SAFETY: `_exit` has no preconditions.
    unsafe { libc::_exit(1) }
}

/// The addresses of the command line that `ps` shows. The field numbers are those of proc_pid_stat(5).
fn own_arguments_if_alone() -> Option<Range<u64>> {
    let stat = fs::read("/proc/self/stat").ok()?;
    let rest = std::str::from_utf8(&stat[memchr::memrchr(b')', &stat)? + 1..]).ok()?;
    let field = |number: usize| rest.split_ascii_whitespace().nth(number - 3)?.parse::<u64>().ok();
    (field(20)? == 1).then_some(field(48)?..field(49)?)
}

/// The host's end of the socket is among those that close. While the copy held it, it could never see a hang-up.
fn take_descriptors(socket: OwnedFd) -> io::Result<()> {
    for stream in 0..=2 {
        // SAFETY: the socket is open, and the standard streams stay so.
        checked(unsafe { libc::dup2(socket.as_raw_fd(), stream) })?;
    }
    drop(socket);
    for fd in procfs::own_descriptors().into_iter().filter(|fd| *fd > 2) {
        // SAFETY: whatever owns the descriptor belongs to the host's program, which never runs again in this process.
        unsafe {
            if libc::fcntl(fd, libc::F_GETFD) == libc::FD_CLOEXEC {
                libc::close(fd);
            }
        }
    }
    Ok(())
}

/// `Command` sorts the variables, and a test must see the same whichever worker runs it.
fn take_environment(env: &[(OsString, OsString)]) {
    let sorted: BTreeMap<_, _> = env.iter().map(|(name, value)| (name.as_bytes(), value.as_bytes())).collect();
    // SAFETY: the process has a single thread, and each text is leaked, as `putenv` requires.
    unsafe {
        #[cfg(target_os = "linux")]
        libc::clearenv();
        for text in sorted.into_iter().flat_map(|(name, value)| CString::new([name, value].join(&b'='))) {
            libc::putenv(text.into_raw());
        }
    }
}

/// Under the host's name, a `pkill` that is meant for the host would also kill what cleans up after it.
fn take_name(command: &[OsString], arguments: Range<u64>) {
    let program = std::path::Path::new(&command[0]).file_name().unwrap_or_default();
    let _ = fs::write("/proc/self/comm", program.as_bytes());
    let mut line = command.iter().map(|word| word.as_bytes()).collect::<Vec<_>>().join(&0);
    // The last byte stays zero, or the kernel would show the environment as more of the line.
    line.resize(arguments.end.saturating_sub(arguments.start + 1) as usize, 0);
    let memory = fs::File::options().write(true).open("/proc/self/mem");
    let _ = memory.and_then(|memory| memory.write_all_at(&line, arguments.start));
}
