//! What Landlock alone cannot give a job: a `/tmp` and a `/dev/shm`, and what its older versions do not know of.

use std::ffi::{CString, OsString, c_long};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use libc::*;
use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::Answer;
use super::calls::Act::{self, *};
use super::calls::{FSTATFS, NO_FOLLOW, Named, decode};
use super::places::{Entry, Places, absolute, path_of};
use crate::process::notify::{Call, Listener};
use crate::process::procfs;

pub fn answer(listener: &Listener, call: &Call, places: &Places) -> io::Result<Answer> {
    let (named, act) = decode(call.data.nr.into(), call.data.args).ok_or(Errno::NOSYS)?;
    let meant = |(from, address): Named| absolute(call, from as i32, &call.text(address)?);
    // Before its third version, Landlock would let a step truncate any file.
    let must_decide = matches!(act, Truncate { .. }) && places.layers.landlock < 3;
    let path = match meant(named) {
        Ok(path) => path,
        Err(error) => return if must_decide { Err(error) } else { Ok(Answer::Allow) },
    };
    let source = match act {
        Link { from, .. } | Rename { from, .. } => meant(from).ok(),
        _ => None,
    };
    let moved = |path: &PathBuf| places.stand_in(path).map(|(own, _)| own);
    let (own_path, own_source) = (moved(&path), source.as_ref().and_then(moved));
    // The real folder serves for this, as names that start from it are still heard.
    if matches!(act, Other("enter")) && places.stand_in(&path).is_some_and(|(_, is_top)| is_top) {
        return Ok(Answer::Allow);
    }
    // The kernel follows a link, so it must name the stand-in.
    let target =
        if let Symlink { target } = act { OsString::from_vec(call.text(target)?).into() } else { PathBuf::new() };
    let own_target = moved(&target);
    let is_moved = own_path.is_some() || own_source.is_some() || own_target.is_some();
    // Its first version refuses every move to another folder.
    let crosses = places.layers.landlock == 1 && source.as_ref().is_some_and(|from| from.parent() != path.parent());
    if !(is_moved || crosses || must_decide) {
        // Tools look for their settings in each folder above a checkout, and stop at a file that they cannot read.
        let is_unseen = act.only_looks() && places.is_out_of_sight(&path);
        return if is_unseen { Err(Errno::NOENT.into()) } else { Ok(Answer::Allow) };
    }
    let follows_source = matches!(act, Link { flags, .. } if flags as i32 & AT_SYMLINK_FOLLOW != 0);
    let source = own_source.or(source).map(|path| places.writable(&path, follows_source)).transpose();
    match (places.writable(own_path.as_ref().unwrap_or(&path), act.follows()), source) {
        (Ok(entry), Ok(source)) => {
            carry_out(listener, call, act, (&path, &entry), source, &own_target.unwrap_or(target))
        }
        _ if crosses && !is_moved => Ok(Answer::Allow),
        (Err(error), _) if error.raw_os_error() == Some(EACCES) && own_path.is_some_and(|it| places.links_on(&it)) => {
            Ok(Answer::Unmet(format!("follow a link in {}", path.display())))
        }
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

/// Nothing here follows a link: the step may have made one since its path was judged.
fn carry_out(
    listener: &Listener,
    call: &Call,
    act: Act,
    (typed, entry): (&Path, &Entry),
    source: Option<Entry>,
    target: &Path,
) -> io::Result<Answer> {
    let (Entry { folder, name }, source) = (entry, source.ok_or(Errno::NOENT));
    let (number, text) = (folder.as_raw_fd(), CString::new(name.as_bytes())?);
    let (mode_of, mut buffer) = (|mode| Mode::from_bits_truncate(mode as u32), [0u64; 32]);
    listener.check_waiting(call)?;
    let checked = |result: c_long| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    let send =
        |to, buffer: &[u64; 32], size| listener.write(call, to, &buffer.map(u64::to_ne_bytes).as_flattened()[..size]);
    match act {
        Open { flags, mode } => return with_umask_of(call, || open(entry, flags, mode)),
        MakeFolder { mode } => with_umask_of(call, || fs::mkdirat(folder, name, mode_of(mode)))?,
        Symlink { .. } => fs::symlinkat(target, folder, name)?,
        Link { .. } => source.and_then(|from| fs::linkat(from.folder, from.name, folder, name, AtFlags::empty()))?,
        Rename { flags, .. } => {
            let flags = RenameFlags::from_bits_retain(flags as u32) & (RenameFlags::NOREPLACE | RenameFlags::EXCHANGE);
            source.and_then(|from| fs::renameat_with(from.folder, from.name, folder, name, flags))?
        }
        Remove { flags } => fs::unlinkat(folder, name, AtFlags::from_bits_retain(flags as u32) & AtFlags::REMOVEDIR)?,
        Stat { to, .. } => {
            // SAFETY: the buffer is larger than a `stat`, and the name ends as C's do.
            checked(unsafe { syscall(SYS_newfstatat, number, text.as_ptr(), &mut buffer, NO_FOLLOW) })?;
            send(to, &buffer, size_of::<stat>())?
        }
        Statx { to, mask, .. } => {
            // SAFETY: a `statx` has the buffer's 256 bytes, and the name ends as C's do.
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
            checked(unsafe { syscall(SYS_utimensat, number, text.as_ptr(), times, NO_FOLLOW) })?
        }
        // With namespaces, too, there is no other owner to give it to.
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
        ReadAttributes => return Err(entry.pin().err().filter(is_absence).unwrap_or(Errno::OPNOTSUPP.into())),
        // Opening a FIFO waits for its other end, which we must not.
        MakeNode => return Ok(Answer::Unmet(format!("make the FIFO {}", typed.display()))),
        Other("run") if fs::access(path_of(&entry.pin()?), fs::Access::EXEC_OK).is_err() => {
            return Err(Errno::ACCESS.into());
        }
        Other(verb) => return entry.pin().map(|_| Answer::Unmet(format!("{verb} {}", typed.display()))),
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

/// Later steps inherit ours, so it is put back.
fn with_umask_of<T>(call: &Call, make: impl FnOnce() -> T) -> T {
    let ours = procfs::umask(call.pid).map(|theirs| rustix::process::umask(Mode::from_bits_truncate(theirs)));
    let made = make();
    ours.map(rustix::process::umask);
    made
}

fn is_absence(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::NotFound
}

fn open(Entry { folder, name }: &Entry, flags: u64, mode: u64) -> io::Result<Answer> {
    // The kernel hands over no `O_PATH` descriptor, and a FIFO must not keep us waiting.
    let asked = OFlags::from_bits_retain(flags as u32).difference(OFlags::PATH);
    let flags = asked | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = fs::openat(folder, name, flags, Mode::from_bits_truncate(mode as u32))?;
    fs::fcntl_setfl(&file, asked)?;
    Ok(Answer::File(file, asked.contains(OFlags::CLOEXEC)))
}
