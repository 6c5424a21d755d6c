//! Starting a step's process on Linux. The caller has no signal handlers, and no other thread at work.
//!
//! `Command` would need a full fork to set limits in the child, and resets each of 64 signals. It also cannot give a true
//! peak of memory: Linux starts a program's `ru_maxrss` at the size of the process that it replaced, which is a whole
//! Python here. So the child gets a parcel with all that it needs, and when it is measured, almost no other memory.

use std::ffi::{OsStr, c_char, c_int, c_long, c_void};
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::time::Instant;

use rustix::fs::{Access, access};
use rustix::io::Errno;
use rustix::mm::{MapFlags, ProtFlags, mmap_anonymous, munmap};
use rustix::thread::{CapabilitySet, capabilities};

use super::notify::STARTING;
use super::procfs;
use super::tracer::Tracer;
use super::warden::{Order, Restraints};
use crate::util::text::cause;

const STACK: usize = 16 << 10;

/// Each as `NAME=value`. A worker settles its environment before its first step.
static INHERITED: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    std::env::vars_os().map(|(name, value)| [name.as_bytes(), value.as_bytes()].join(&b'=')).collect()
});

/// What the child reads. It lies after the child's stack and before the text that it points to.
struct Parcel {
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
    /// The child has done all else, and has only to become the program.
    is_ready: bool,
    /// The error number of the call that failed.
    refusal: c_int,
}

/// The process, and when it began. A child that could not become the program is left for the caller to reap. Only an
/// error that may be the program's own has an error number.
pub fn spawn(
    order: &Order,
    streams: &[OwnedFd],
    restraints: &Restraints,
    mut tracer: Option<&mut Tracer>,
) -> io::Result<(i32, Instant)> {
    let added: Vec<_> = order.env.iter().map(|(name, value)| [name, "=", value].concat().into_bytes()).collect();
    let variables = environment(if order.limits.is_none() { &INHERITED } else { &[] }, &added);
    let note = |tried: &Path| tracer.iter_mut().for_each(|tracer| tracer.run(tried.components().collect()));
    let program = locate(&order.words[0], &order.cwd, variables.clone(), note)?;
    // None ends a list.
    let mut texts = vec![Some(program.as_os_str().as_bytes()), Some(order.cwd.as_os_str().as_bytes())];
    texts.extend(order.words.iter().map(|word| Some(word.as_bytes())).chain([None]));
    variables.for_each(|variable| texts.push(Some(variable)));
    texts.push(None);
    let streams = <&[OwnedFd; 3]>::try_from(streams).map_err(|_| Errno::MFILE)?;
    if order.words.iter().map(String::as_bytes).chain(added.iter().map(Vec::as_slice)).any(|text| text.contains(&0)) {
        return Err(Errno::INVAL.into());
    }

    let text_size: usize = texts.iter().flatten().map(|text| text.len() + 1).sum();
    let size = STACK + size_of::<Parcel>() + texts.len() * size_of::<usize>() + text_size;
    let mut own_memory = vec![0u128; size.div_ceil(size_of::<u128>())];
    // SAFETY: the area is new, zeroed, aligned for a stack and `size` long, which is the sum of all that is written to
    // it. With CLONE_VFORK we sleep until the child has stopped using it.
    unsafe {
        let area = match order.measures_memory {
            true => mmap_anonymous(null_mut(), size, ProtFlags::READ | ProtFlags::WRITE, MapFlags::SHARED)?,
            false => own_memory.as_mut_ptr().cast(),
        };
        let parcel: *mut Parcel = area.byte_add(STACK).cast();
        let pointers: *mut *const c_char = parcel.add(1).cast();
        let mut free: *mut u8 = pointers.add(texts.len()).cast();
        for (index, text) in texts.iter().enumerate().filter_map(|(index, text)| Some((index, (*text)?))) {
            free.copy_from(text.as_ptr(), text.len());
            pointers.add(index).write(free.cast());
            free = free.add(text.len() + 1);
        }
        parcel.write(Parcel {
            program: *pointers,
            cwd: *pointers.add(1),
            arguments: pointers.add(2),
            environment: pointers.add(3 + order.words.len()),
            streams: streams.each_ref().map(AsRawFd::as_raw_fd),
            // With one byte more, a file shows that it met the limit.
            file_size: order.limits.and_then(|limits| limits.file_size).map(|size| size.0 + 1),
            ruleset: restraints.ruleset.as_ref().map(AsRawFd::as_raw_fd),
            capabilities: order.limits.map_or(0, |_| kept_capabilities()),
            flags: libc::CLONE_VFORK | libc::SIGCHLD | if order.measures_memory { 0 } else { libc::CLONE_VM },
            is_ready: false,
            refusal: 0,
        });
        let withheld = if order.measures_memory { withhold_memory(area as usize) } else { Vec::new() };
        let started = Instant::now();
        let child = match restraints.listener(tracer.as_deref()) {
            Some(listener) => listener.run(fork, parcel.cast()),
            None => Ok(fork(parcel.cast())),
        };
        let Parcel { is_ready, refusal, .. } = parcel.read_volatile();
        let error = io::Error::from_raw_os_error(refusal);
        let spawned = match (is_ready, refusal) {
            (true, 0) => child.map(|child| (child as i32, started)),
            (true, _) => Err(error),
            (false, 0) => Err(io::Error::other("its process was ended before it became the program")),
            (false, _) if !order.cwd.is_dir() => Err(io::Error::other(format!("{} is no folder", order.cwd.display()))),
            (false, _) => Err(io::Error::other(format!("its process could not be set up: {}", cause(&error)))),
        };
        withheld.iter().for_each(|range| advise(range, libc::MADV_DOFORK));
        if order.measures_memory {
            munmap(area, size)?;
        }
        spawned
    }
}

/// Root keeps its way past the modes of files, as the tests and checkouts that it is shown may be another user's.
fn kept_capabilities() -> u32 {
    let held = capabilities(None).ok().filter(|_| rustix::process::geteuid().is_root());
    held.map_or(0, |held| (held.permitted & CapabilitySet::DAC_OVERRIDE).bits() as u32)
}

/// Of two variables with one name, the later.
fn environment<'a>(inherited: &'a [Vec<u8>], added: &'a [Vec<u8>]) -> impl Iterator<Item = &'a [u8]> + Clone {
    let name = |variable: &'a Vec<u8>| variable.split(|byte| *byte == b'=').next();
    let is_last = move |variable, later: &'a [Vec<u8>]| later.iter().all(|other| name(other) != name(variable));
    let kept = inherited.iter().filter(move |variable| is_last(variable, added));
    let own = added.iter().enumerate().filter(move |(at, variable)| is_last(variable, &added[at + 1..]));
    kept.chain(own.map(|(_, variable)| variable)).map(Vec::as_slice)
}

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
    let mut refusal = Errno::NOENT;
    for path in paths.inspect(|path| note(path)).filter(|path| path.is_file()) {
        match access(&path, Access::EXEC_OK) {
            Ok(()) => return Ok(path),
            Err(error) => refusal = error,
        }
    }
    Err(refusal.into())
}

/// Keeps from the next fork all but the parcel and the code that the child runs.
fn withhold_memory(parcel: usize) -> Vec<Range<usize>> {
    let mappings = procfs::own_mappings();
    let code = [child as *const (), libc::syscall as *const (), libc::memcpy as *const ()];
    let is_needed = |range: &Range<usize>| range.contains(&parcel) || code.iter().any(|at| range.contains(&at.addr()));
    let needed: Vec<_> = mappings.iter().filter(|(range, _)| is_needed(range)).map(|(_, file)| *file).collect();
    let withheld: Vec<_> =
        mappings.into_iter().filter(|(_, file)| !needed.contains(file)).map(|(range, _)| range).collect();
    withheld.iter().for_each(|range| advise(range, libc::MADV_DONTFORK));
    withheld
}

/// Call on the thread that forks, which may be a listener's.
fn lend_thread_variables() {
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
unsafe fn fork(parcel: *mut c_void) -> c_long {
    // SAFETY: `spawn` passes its parcel, which has the child's stack below it.
    unsafe {
        let flags = (*parcel.cast::<Parcel>()).flags;
        if flags & libc::CLONE_VM == 0 {
            lend_thread_variables();
        }
        let child = libc::clone(child, parcel, flags, parcel);
        if child == -1 {
            (*parcel.cast::<Parcel>()).refusal = *libc::__errno_location();
        }
        child.into()
    }
}

/// It may have no heap and no library but libc, so it only makes system calls.
extern "C" fn child(parcel: *mut c_void) -> c_int {
    // SAFETY: `spawn` passes its parcel, whose pointers are to text and lists that end as C's do.
    unsafe {
        let parcel = &mut *parcel.cast::<Parcel>();
        // For the kernel, zeroes are both the default action and the empty set of signals.
        let (zeroes, set_size) = ([0u64; 4], size_of::<u64>());
        // Version 3 of capset(2), for this process: the effective, permitted and inheritable sets, in two halves.
        let (header, sets) = ([0x2008_0522u32, 0], [parcel.capabilities, parcel.capabilities, 0, 0, 0, 0]);
        let is_ready = (0..3).all(|fd| libc::syscall(libc::SYS_dup3, parcel.streams[fd], fd, 0) >= 0)
            && libc::syscall(libc::SYS_setpgid, 0, 0) == 0
            && libc::syscall(libc::SYS_rt_sigaction, libc::SIGPIPE, &zeroes, 0usize, set_size) == 0
            && libc::syscall(libc::SYS_rt_sigprocmask, libc::SIG_SETMASK, &zeroes, 0usize, set_size) == 0
            && parcel.file_size.is_none_or(|size| {
                // This is refused only if the limit is lower already.
                libc::syscall(libc::SYS_prlimit64, 0, libc::RLIMIT_FSIZE, &[size; 2], 0usize);
                libc::syscall(libc::SYS_capset, &header, &sets) == 0
            })
            && parcel.ruleset.is_none_or(|ruleset| libc::syscall(libc::SYS_landlock_restrict_self, ruleset, 0) == 0)
            && libc::syscall(libc::SYS_chdir, parcel.cwd, 0usize, 0usize, STARTING) == 0;
        if is_ready {
            (&raw mut parcel.is_ready).write_volatile(true);
            libc::syscall(libc::SYS_execve, parcel.program, parcel.arguments, parcel.environment, STARTING);
        }
        parcel.refusal = *libc::__errno_location();
    }
    127
}
