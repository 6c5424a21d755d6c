//! Makes file system calls for a step that has Landlock but no namespaces.
//!
//! This gives the step a `/tmp` and a `/dev/shm` of its own, and makes up for gaps in Landlock's older versions.

use std::ffi::CString;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use libc::*;
use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::Answer;
use super::paths::{Entry, Paths, absolute, path_of};
use crate::process::seccomp::file_calls::{self, Action, Action::*, FSTATAT, FSTATFS, NO_FOLLOW, PathArg};
use crate::process::seccomp::{Call, Listener};
use crate::process::{checked, procfs};

pub fn answer(listener: &Listener, call: &Call, paths: &Paths) -> io::Result<Answer> {
    let (argument, action) = file_calls::decode(file_calls::supervised(), &call.data).ok_or(Errno::NOSYS)?;
    let resolve = |path: PathArg| absolute(call, path.folder, &call.path_at(path.address)?);
    // Before its third version, Landlock would let a step truncate any file.
    let must_decide = matches!(action, Truncate { .. }) && paths.layers.landlock < 3;
    let path = match resolve(argument) {
        Ok(path) => path,
        Err(error) => return if must_decide { Err(error) } else { Ok(Answer::Allow) },
    };
    let source = match action {
        Link { from, .. } | Rename { from, .. } => resolve(from).ok(),
        _ => None,
    };
    let redirect = |path: &PathBuf| paths.redirect(path).map(|(own, _)| own);
    let (own_path, own_source) = (redirect(&path), source.as_ref().and_then(redirect));
    // A step may enter the real `/tmp`, since the paths that start from there are still redirected.
    if matches!(action, ChangeFolder) && paths.redirect(&path).is_some_and(|(_, is_top)| is_top) {
        return Ok(Answer::Allow);
    }
    // The kernel follows links without asking us, so a new link must point to the redirected path.
    let target = if let Symlink { target } = action { call.path_at(target)? } else { PathBuf::new() };
    let own_target = redirect(&target);
    let is_redirected = own_path.is_some() || own_source.is_some() || own_target.is_some();
    // Landlock's first version refuses every move to another folder.
    let crosses = paths.layers.landlock == 1 && source.as_ref().is_some_and(|from| from.parent() != path.parent());
    if !(is_redirected || crosses || must_decide) {
        // Tools look for their settings in each folder above a checkout, and stop at a file that they cannot read.
        let is_hidden = only_looks(action) && paths.should_seem_missing(&path);
        return if is_hidden { Err(Errno::NOENT.into()) } else { Ok(Answer::Allow) };
    }
    let follows_source = matches!(action, Link { flags, .. } if flags as i32 & AT_SYMLINK_FOLLOW != 0);
    let source = own_source.or(source).map(|path| paths.writable(&path, follows_source)).transpose();
    match (paths.writable(own_path.as_ref().unwrap_or(&path), follows_links(action)), source) {
        (Ok(entry), Ok(source)) => {
            carry_out(listener, call, action, (&path, &entry), source, &own_target.unwrap_or(target))
        }
        _ if crosses && !is_redirected => Ok(Answer::Allow),
        (Err(error), _)
            if error.raw_os_error() == Some(EACCES) && own_path.is_some_and(|it| paths.links_to_allowed(&it)) =>
        {
            Ok(Answer::Unsupported(format!("follow a link in {}", path.display())))
        }
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

fn only_looks(action: Action) -> bool {
    match action {
        Open { flags, .. } => flags as i32 & O_CREAT == 0,
        _ => matches!(action, Stat { .. } | Statx { .. } | Access { .. }),
    }
}

/// Whether the action follows a link at the end of its path.
fn follows_links(action: Action) -> bool {
    match action {
        Open { flags, .. } => flags as i32 & (O_NOFOLLOW | O_EXCL) == 0,
        Stat { flags, .. } | Statx { flags, .. } | Access { flags, .. } => flags & NO_FOLLOW == 0,
        SetTimes { flags, .. } | Chown { flags, .. } => flags & NO_FOLLOW == 0,
        Chmod { .. } | Statfs { .. } | Truncate { .. } | OpenHow { .. } | OtherChange | ChangeFolder | Run | Watch => {
            true
        }
        _ => false,
    }
}

/// Nothing here follows a link, because the step may have made one since its path was checked.
fn carry_out(
    listener: &Listener,
    call: &Call,
    action: Action,
    (typed, entry): (&Path, &Entry),
    source: Option<Entry>,
    target: &Path,
) -> io::Result<Answer> {
    let (Entry { folder, name }, source) = (entry, source.ok_or(Errno::NOENT));
    let (number, text) = (folder.as_raw_fd(), CString::new(name.as_bytes())?);
    let (mode_of, mut buffer) = (|mode| Mode::from_bits_truncate(mode as u32), [0u64; 32]);
    listener.check_waiting(call)?;
    let unsupported = |verb| entry.pin().map(|_| Answer::Unsupported(format!("{verb} {}", typed.display())));
    let send =
        |to, buffer: &[u64; 32], size| listener.write(call, to, &buffer.map(u64::to_ne_bytes).as_flattened()[..size]);
    match action {
        Open { flags, mode } => {
            let file = with_umask_of(call, || open(entry, flags, mode))?;
            return listener.add_descriptor(call, &file, None, flags as i32).map(Answer::Return);
        }
        MakeFolder { mode } => with_umask_of(call, || fs::mkdirat(folder, name, mode_of(mode)))?,
        Symlink { .. } => fs::symlinkat(target, folder, name)?,
        Link { .. } => source.and_then(|from| fs::linkat(from.folder, from.name, folder, name, AtFlags::empty()))?,
        Rename { flags, .. } => {
            let flags = RenameFlags::from_bits_retain(flags as u32) & (RenameFlags::NOREPLACE | RenameFlags::EXCHANGE);
            source.and_then(|from| fs::renameat_with(from.folder, from.name, folder, name, flags))?
        }
        Remove { flags } => fs::unlinkat(folder, name, AtFlags::from_bits_retain(flags as u32) & AtFlags::REMOVEDIR)?,
        Stat { to, .. } => {
            // SAFETY: the buffer is larger than a `stat`, and the name ends with a NUL.
            checked(unsafe { syscall(FSTATAT, number, text.as_ptr(), &mut buffer, NO_FOLLOW) })?;
            send(to, &buffer, size_of::<stat>())?
        }
        Statx { to, mask, .. } => {
            // SAFETY: a `statx` has the buffer's 256 bytes, and the name ends with a NUL.
            checked(unsafe { syscall(SYS_statx, number, text.as_ptr(), NO_FOLLOW, mask, &mut buffer) })?;
            send(to, &buffer, size_of_val(&buffer))?
        }
        Access { mode, .. } => fs::access(path_of(&entry.pin()?), fs::Access::from_bits_retain(mode as _))?,
        ReadLink { to, size } => {
            let mut target = fs::readlinkat(folder, name, Vec::new())?.into_bytes();
            target.truncate(size as u32 as usize);
            return listener.write(call, to, &target).map(|()| Answer::Return(target.len() as i64));
        }
        Chmod { mode } => fs::chmodat(CWD, path_of(&entry.pin()?), mode_of(mode), AtFlags::empty())?,
        SetTimes { times, .. } => {
            let mut given = [0; 2 * size_of::<timespec>()];
            let times = if times == 0 { std::ptr::null() } else { call.read(times, &mut given)?.as_ptr() };
            // SAFETY: the call only reads the name, and the two times if there are any.
            checked(unsafe { syscall(SYS_utimensat, number, text.as_ptr(), times, NO_FOLLOW) })?;
        }
        // With namespaces there is no other owner to give a file to either.
        Chown { owners, .. } => {
            let facts = fs::statat(folder, name, AtFlags::SYMLINK_NOFOLLOW)?;
            let is_kept = |(new, old): (u64, u32)| [u32::MAX, old].contains(&(new as u32));
            if !owners.into_iter().zip([facts.st_uid, facts.st_gid]).all(is_kept) {
                return Err(Errno::PERM.into());
            }
        }
        Statfs { to } => {
            let file = entry.pin()?;
            // SAFETY: the buffer is larger than a `statfs`.
            checked(unsafe { syscall(FSTATFS, file.as_raw_fd(), &mut buffer) })?;
            send(to, &buffer, size_of::<statfs>())?
        }
        ReadAttributes => match entry.pin() {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Err(error),
            _ => return Err(Errno::OPNOTSUPP.into()),
        },
        // Opening a FIFO waits for its other end, and the supervisor must never wait.
        MakeNode => return Ok(Answer::Unsupported(format!("make the FIFO {}", typed.display()))),
        Run if fs::access(path_of(&entry.pin()?), fs::Access::EXEC_OK).is_err() => {
            return Err(Errno::ACCESS.into());
        }
        // No other process can do these for the caller, or they are too rare to be worth it.
        Run => return unsupported("run"),
        ChangeFolder => return unsupported("enter"),
        Watch => return unsupported("watch"),
        OpenHow { .. } | List => return unsupported("open"),
        OtherChange => return unsupported("change"),
        Truncate { length } => {
            if length > procfs::file_size_limit(call.pid).unwrap_or(u64::MAX) {
                return Err(Errno::FBIG.into());
            }
            let flags = OFlags::WRONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
            fs::ftruncate(fs::openat(folder, name, flags, Mode::empty())?, length)?
        }
    }
    Ok(Answer::Return(0))
}

/// Runs `make` with the caller's umask. Ours is restored afterwards, since later steps inherit it.
fn with_umask_of<T>(call: &Call, make: impl FnOnce() -> T) -> T {
    let ours = procfs::umask(call.pid).map(|theirs| rustix::process::umask(Mode::from_bits_truncate(theirs)));
    let made = make();
    ours.map(rustix::process::umask);
    made
}

fn open(Entry { folder, name }: &Entry, flags: u64, mode: u64) -> io::Result<OwnedFd> {
    // The kernel cannot hand an `O_PATH` descriptor to the step, and opening a FIFO must not block us.
    let asked = OFlags::from_bits_retain(flags as u32).difference(OFlags::PATH);
    let flags = asked | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = fs::openat(folder, name, flags, Mode::from_bits_truncate(mode as u32))?;
    fs::fcntl_setfl(&file, asked)?;
    Ok(file)
}
