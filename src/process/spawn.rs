//! Starts a step's process on Linux. The caller must have no signal handlers, and no other running thread.
//!
//! `Command` would need a full fork to set limits in the child, and resets each of 64 signals. It also cannot give a
//! true peak of memory: Linux starts a program's `ru_maxrss` at the size of the process that it replaced, which here is
//! a whole Python. So all that the child needs goes in one block of memory, and a child that is measured gets almost no
//! other.

use std::ffi::{OsStr, c_char, c_int, c_long, c_void};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::rc::Rc;
use std::sync::LazyLock;
use std::time::Instant;

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use rustix::thread::{CapabilitySet, capabilities};

use super::init::{Guards, Request};
use super::procfs;
use super::seccomp::{Listener, SPAWN_MARKER};
use super::tracer::Tracer;
use crate::util::text::cause;

const STACK: usize = 16 << 10;

/// Our environment, each variable as `NAME=value`. A worker does not change it after its first step.
static INHERITED: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    std::env::vars_os().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'=')).collect()
});

/// What the child reads. In the block, it comes after the child's stack and before the strings that it points to.
struct ChildArgs {
    program: *const c_char,
    cwd: *const c_char,
    arguments: *const *const c_char,
    environment: *const *const c_char,
    streams: [RawFd; 3],
    /// Set for a sandboxed step.
    file_size: Option<u64>,
    ruleset: Option<RawFd>,
    capabilities: u32,
    /// For clone(2).
    flags: c_int,
    /// Set by the child just before `execve`.
    is_ready: bool,
    /// The error number of the call that failed.
    errno: c_int,
}

pub struct Spawned {
    pub pid: i32,
    pub started: Instant,
    pub tracer: Option<Tracer>,
    /// The caller must answer the calls that arrive here. The supervisor and the tracer share it.
    pub listener: Option<Rc<Listener>>,
}

/// If `execve` fails, the caller must reap the child. An error has an error number only if the program may be at fault.
pub fn spawn(request: &Request, streams: &[OwnedFd], guards: &Guards) -> io::Result<Spawned> {
    let shared = guards.supervisor.as_ref().map(|supervisor| &supervisor.listener);
    let mut tracer = request.traces.as_deref().and_then(|home| Tracer::new(home, shared));
    let listener = shared.or(tracer.as_ref().map(|tracer| &tracer.listener)).cloned();
    let added: Vec<_> = request.env.iter().map(|(name, value)| [name, "=", value].concat().into_bytes()).collect();
    let variables = environment(if request.limits.is_none() { &INHERITED } else { &[] }, &added);
    let note = |tried: &Path| tracer.iter_mut().for_each(|tracer| tracer.run(tried.components().collect()));
    let program = locate(&request.words[0], &request.cwd, variables.clone(), note)?;
    // Each None becomes the null pointer that ends a list.
    let mut texts = vec![Some(program.as_os_str().as_bytes()), Some(request.cwd.as_os_str().as_bytes())];
    texts.extend(request.words.iter().map(|word| Some(word.as_bytes())).chain([None]));
    variables.for_each(|variable| texts.push(Some(variable)));
    texts.push(None);
    let streams = <&[OwnedFd; 3]>::try_from(streams).map_err(|_| Errno::MFILE)?;
    if request.words.iter().map(String::as_bytes).chain(added.iter().map(Vec::as_slice)).any(|text| text.contains(&0)) {
        return Err(Errno::INVAL.into());
    }

    let text_size: usize = texts.iter().flatten().map(|text| text.len() + 1).sum();
    let size = STACK + size_of::<ChildArgs>() + texts.len() * size_of::<usize>() + text_size;
    let mut own_memory = vec![0u128; size.div_ceil(size_of::<u128>())];
    // SAFETY: the block is new, zeroed, aligned for a stack and `size` long, which is the sum of all that is written to
    // it. With CLONE_VFORK we sleep until the child has stopped using it.
    unsafe {
        let block = match request.measures_memory {
            true => mmap_anonymous(null_mut(), size, ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED)?,
            false => own_memory.as_mut_ptr().cast(),
        };
        let args: *mut ChildArgs = block.byte_add(STACK).cast();
        let pointers: *mut *const c_char = args.add(1).cast();
        let mut free: *mut u8 = pointers.add(texts.len()).cast();
        for (index, text) in texts.iter().enumerate().filter_map(|(index, text)| Some((index, (*text)?))) {
            free.copy_from(text.as_ptr(), text.len());
            pointers.add(index).write(free.cast());
            free = free.add(text.len() + 1);
        }
        args.write(ChildArgs {
            program: *pointers,
            cwd: *pointers.add(1),
            arguments: pointers.add(2),
            environment: pointers.add(3 + request.words.len()),
            streams: streams.each_ref().map(AsRawFd::as_raw_fd),
            // Allow one byte more, so that a file which met the limit is seen to be over it.
            file_size: request.limits.and_then(|limits| limits.file_size).map(|size| size.0 + 1),
            ruleset: guards.ruleset.as_ref().map(AsRawFd::as_raw_fd),
            capabilities: request.limits.map_or(0, |_| kept_capabilities()),
            flags: libc::CLONE_VFORK | libc::SIGCHLD | if request.measures_memory { 0 } else { libc::CLONE_VM },
            is_ready: false,
            errno: 0,
        });
        // musl's `clone` reads the caller's stack in the child, so only glibc's can do without it.
        let withheld = if request.measures_memory && cfg!(target_env = "gnu") {
            withhold_memory(block as usize)
        } else {
            Vec::new()
        };
        let started = Instant::now();
        let child = match &listener {
            Some(listener) => listener.run(fork, args.cast()),
            None => Ok(fork(args.cast())),
        };
        let ChildArgs { is_ready, errno, .. } = args.read_volatile();
        let error = io::Error::from_raw_os_error(errno);
        let spawned = match (is_ready, errno) {
            (true, 0) => child.map(|child| Spawned { pid: child as i32, started, tracer, listener }),
            (true, _) => Err(error),
            (false, 0) => Err(io::Error::other("its process was ended before it became the program")),
            (false, _) if !request.cwd.is_dir() => {
                Err(io::Error::other(format!("{} is not a folder", request.cwd.display())))
            }
            (false, _) => Err(io::Error::other(format!("its process could not be set up: {}", cause(&error)))),
        };
        withheld.iter().for_each(|range| advise(range, libc::MADV_DOFORK));
        if request.measures_memory {
            munmap(block, size)?;
        }
        spawned
    }
}

/// Root keeps `CAP_DAC_OVERRIDE`, since the tests and checkouts that it may read can belong to another user.
fn kept_capabilities() -> u32 {
    let held = capabilities(None).ok().filter(|_| rustix::process::geteuid().is_root());
    held.map_or(0, |held| (held.permitted & CapabilitySet::DAC_OVERRIDE).bits() as u32)
}

/// Merges the two lists. If a name appears twice, the later value wins.
fn environment<'a>(inherited: &'a [Vec<u8>], added: &'a [Vec<u8>]) -> impl Iterator<Item = &'a [u8]> + Clone {
    let name = |variable: &'a Vec<u8>| variable.split(|byte| *byte == b'=').next();
    let is_last = move |variable, later: &'a [Vec<u8>]| later.iter().all(|other| name(other) != name(variable));
    let kept = inherited.iter().filter(move |variable| is_last(variable, added));
    let own = added.iter().enumerate().filter(move |(at, variable)| is_last(variable, &added[at + 1..]));
    kept.chain(own.map(|(_, variable)| variable)).map(Vec::as_slice)
}

/// Searches PATH as `execvp` does, and calls `note` with each path that it tries.
fn locate<'a>(
    program: &str,
    cwd: &Path,
    mut variables: impl Iterator<Item = &'a [u8]>,
    mut note: impl FnMut(&Path),
) -> io::Result<PathBuf> {
    if program.contains('/') {
        note(&cwd.join(program));
        return Ok(program.into());
    }
    // The default is execvp's.
    let folders = variables.find_map(|variable| variable.strip_prefix(b"PATH=")).unwrap_or(b"/bin:/usr/bin");
    let paths = std::env::split_paths(OsStr::from_bytes(folders)).map(|folder| cwd.join(folder).join(program));
    let mut failure = Errno::NOENT;
    for path in paths.inspect(|path| note(path)).filter(|path| path.is_file()) {
        match access(&path, Access::EXEC_OK) {
            Ok(()) => return Ok(path),
            Err(error) => failure = error,
        }
    }
    Err(failure.into())
}

/// Leaves out of the next fork all memory but the block and the code that the child runs. Returns what it left out.
fn withhold_memory(args: usize) -> Vec<Range<usize>> {
    let mappings = procfs::own_mappings();
    let code = [child as *const (), libc::syscall as *const (), libc::memcpy as *const ()];
    let is_needed = |range: &Range<usize>| range.contains(&args) || code.iter().any(|at| range.contains(&at.addr()));
    let needed: Vec<_> = mappings.iter().filter(|(range, _)| is_needed(range)).map(|(_, file)| *file).collect();
    let withheld: Vec<_> =
        mappings.into_iter().filter(|(_, file)| !needed.contains(file)).map(|(range, _)| range).collect();
    withheld.iter().for_each(|range| advise(range, libc::MADV_DONTFORK));
    withheld
}

/// Lets the child have this thread's own variables, such as `errno`. Call it on the thread that forks.
fn keep_thread_variables() {
    let page = rustix::param::page_size();
    // SAFETY: these only return addresses.
    for at in unsafe { [libc::__errno_location().addr(), libc::pthread_self() as usize] } {
        advise(&(at / page * page..at / page * page + 2 * page), libc::MADV_DOFORK);
    }
}

fn advise(range: &Range<usize>, advice: c_int) {
    // SAFETY: callers pass only advice on forks, which changes nothing in this process.
    unsafe { libc::madvise(range.start as *mut c_void, range.len(), advice) };
}

/// Returns once the child has become the program or has ended.
unsafe fn fork(args: *mut c_void) -> c_long {
    // SAFETY: `spawn` passes its `ChildArgs`, which has the child's stack below it.
    unsafe {
        let flags = (*args.cast::<ChildArgs>()).flags;
        if flags & libc::CLONE_VM == 0 {
            keep_thread_variables();
        }
        let child = libc::clone(child, args, flags, args);
        if child == -1 {
            (*args.cast::<ChildArgs>()).errno = *libc::__errno_location();
        }
        child.into()
    }
}

/// The child may have no heap and no library but libc, so it only makes system calls.
extern "C" fn child(args: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its `ChildArgs`, whose pointers are to null-terminated strings and lists.
    unsafe {
        let args = &mut *args.cast::<ChildArgs>();
        // For the kernel, zeroes are both the default action and the empty set of signals.
        let (zeroes, set_size) = ([0u64; 4], size_of::<u64>());
        // Version 3 of capset(2), for this process: the effective, permitted and inheritable sets, in two halves.
        let (header, sets) = ([0x2008_0522u32, 0], [args.capabilities, args.capabilities, 0, 0, 0, 0]);
        let is_ready = (0..3).all(|fd| libc::syscall(libc::SYS_dup3, args.streams[fd], fd, 0) >= 0)
            && libc::syscall(libc::SYS_setpgid, 0, 0) == 0
            && libc::syscall(libc::SYS_rt_sigaction, libc::SIGPIPE, &zeroes, 0usize, set_size) == 0
            && libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &zeroes, 0usize, set_size) == 0
            && args.file_size.is_none_or(|size| {
                // This is refused only if the limit is lower already.
                libc::syscall(libc::SYS_prlimit64, 0, libc::RLIMIT_FSIZE, &[size; 2], 0usize);
                libc::syscall(libc::SYS_capset, &header, &sets) == 0
            })
            && args.ruleset.is_none_or(|ruleset| libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) == 0)
            && libc::syscall(libc::SYS_chdir, args.cwd, 0usize, 0usize, SPAWN_MARKER) == 0;
        if is_ready {
            (&raw mut args.is_ready).write_volatile(true);
            libc::syscall(libc::SYS_execve, args.program, args.arguments, args.environment, SPAWN_MARKER);
        }
        args.errno = *libc::__errno_location();
    }
    127
}
