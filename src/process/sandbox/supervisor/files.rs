//! What Landlock alone cannot give a job: a `/tmp` and a `/dev/shm`, and what its older versions do not know of.
//!
//! Hearing of a call takes time, and lets a signal interrupt it. So at first only the calls that make a name are heard.
//! A job that makes one in those folders starts again, and then all are.

use std::ffi::{CString, c_long};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use libc::*;
use rustix::fs::{self, AtFlags, CWD, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::Answer;
use super::places::{Entry, Places, absolute, path_of};
use crate::model::Policy;
use crate::process::notify::{Call, Listener};
use crate::process::procfs;
use crate::process::seccomp::Test::{self, *};

const HERE: u64 = AT_FDCWD as u64;
const NO_FOLLOW: u64 = AT_SYMLINK_NOFOLLOW as u64;
const MAKES: u32 = (O_CREAT | O_TMPFILE & !O_DIRECTORY) as u32;

/// A descriptor to start from, and the address of a path.
type Named = (u64, u64);

#[derive(Clone, Copy)]
enum Act {
    Open { flags: u64, mode: u64 },
    MakeFolder { mode: u64 },
    Symlink { target: u64 },
    Link { from: Named, flags: u64 },
    Rename { from: Named, flags: u64 },
    Remove { flags: u64 },
    Stat { to: u64, flags: u64 },
    Statx { to: u64, flags: u64, mask: u64 },
    Access { mode: u64, flags: u64 },
    ReadLink { to: u64, size: u64 },
    Chmod { mode: u64 },
    SetTimes { times: u64, flags: u64 },
    Truncate { length: u64 },
}

use Act::*;

/// The path that a call acts on or makes, and what it does there.
fn decode(number: c_long, [a, b, c, d, e, _]: [u64; 6]) -> Option<(Named, Act)> {
    #[cfg(target_arch = "x86_64")]
    match number {
        SYS_open => return Some(((HERE, a), Open { flags: b, mode: c })),
        SYS_creat => return Some(((HERE, a), Open { flags: (O_CREAT | O_WRONLY | O_TRUNC) as u64, mode: b })),
        SYS_mkdir => return Some(((HERE, a), MakeFolder { mode: b })),
        SYS_symlink => return Some(((HERE, b), Symlink { target: a })),
        SYS_link => return Some(((HERE, b), Link { from: (HERE, a), flags: 0 })),
        SYS_rename => return Some(((HERE, b), Rename { from: (HERE, a), flags: 0 })),
        SYS_unlink => return Some(((HERE, a), Remove { flags: 0 })),
        SYS_rmdir => return Some(((HERE, a), Remove { flags: AT_REMOVEDIR as u64 })),
        SYS_stat => return Some(((HERE, a), Stat { to: b, flags: 0 })),
        SYS_lstat => return Some(((HERE, a), Stat { to: b, flags: NO_FOLLOW })),
        SYS_access => return Some(((HERE, a), Access { mode: b, flags: 0 })),
        SYS_readlink => return Some(((HERE, a), ReadLink { to: b, size: c })),
        SYS_chmod => return Some(((HERE, a), Chmod { mode: b })),
        _ => {}
    }
    Some(match number {
        SYS_openat => ((a, b), Open { flags: c, mode: d }),
        SYS_mkdirat => ((a, b), MakeFolder { mode: c }),
        SYS_symlinkat => ((b, c), Symlink { target: a }),
        SYS_linkat => ((c, d), Link { from: (a, b), flags: e }),
        RENAMEAT => ((c, d), Rename { from: (a, b), flags: 0 }),
        SYS_renameat2 => ((c, d), Rename { from: (a, b), flags: e }),
        SYS_unlinkat => ((a, b), Remove { flags: c }),
        SYS_newfstatat => ((a, b), Stat { to: c, flags: d }),
        SYS_statx => ((a, b), Statx { flags: c, mask: d, to: e }),
        SYS_faccessat => ((a, b), Access { mode: c, flags: 0 }),
        SYS_faccessat2 => ((a, b), Access { mode: c, flags: d }),
        SYS_readlinkat => ((a, b), ReadLink { to: c, size: d }),
        SYS_fchmodat => ((a, b), Chmod { mode: c }),
        SYS_utimensat => ((a, b), SetTimes { times: c, flags: d }),
        SYS_truncate => ((HERE, a), Truncate { length: b }),
        _ => return None,
    })
}

/// libc does not name it on Arm, where it exists all the same.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

/// The calls to hear of, and when.
pub fn heard(policy: &Policy) -> Vec<(c_long, Option<Test>)> {
    const CALLS: c_long = 512;
    // Each argument is its own place, which shows where a call has its flags.
    let known = (0..CALLS).filter_map(|number| Some((number, decode(number, [0, 1, 2, 3, 4, 5])?.1)));
    let (hears_all, layers) = (policy.has_own_tmp(), policy.layers);
    let when = |act| match act {
        Stat { flags: place @ 1..6, .. } | Statx { flags: place, .. } if hears_all => {
            Some(Some(Masked(place as usize, AT_EMPTY_PATH as u32, 0)))
        }
        _ if hears_all => Some(None),
        Open { flags: place @ 1..6, .. } => Some(Some(HasAny(place as usize, MAKES))),
        Open { .. } | MakeFolder { .. } | Symlink { .. } | Link { .. } | Rename { .. } => Some(None),
        Truncate { .. } if layers.landlock < 3 => Some(None),
        _ => None,
    };
    known.filter(|_| layers.is_landlock_alone()).filter_map(|(number, act)| Some((number, when(act)?))).collect()
}

impl Act {
    fn makes_a_name(self) -> bool {
        match self {
            Open { flags, .. } => flags as i32 & O_CREAT != 0,
            _ => matches!(self, MakeFolder { .. } | Symlink { .. } | Link { .. } | Rename { .. }),
        }
    }

    /// Whether it acts on what a link at the end of its path leads to.
    fn follows(self) -> bool {
        match self {
            Open { flags, .. } => flags as i32 & (O_NOFOLLOW | O_EXCL) == 0,
            Stat { flags, .. } | Statx { flags, .. } | Access { flags, .. } | SetTimes { flags, .. } => {
                flags & NO_FOLLOW == 0
            }
            _ => matches!(self, Chmod { .. } | Truncate { .. }),
        }
    }
}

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
    let moved = |path: &PathBuf| places.stand_in(path).filter(|_| places.has_own_tmp).map(|(own, _)| own);
    let (own_path, own_source) = (moved(&path), source.as_ref().and_then(moved));
    if !places.has_own_tmp {
        match (places.stand_in(&path), act) {
            (Some((_, false)), _) if act.makes_a_name() => return Ok(Answer::NeedsOwnTmp),
            // It has no name, so nothing else need be heard.
            (Some((_, true)), Open { flags, mode }) if flags as i32 & O_TMPFILE == O_TMPFILE => {
                return open(
                    &Entry { folder: fs::open(places.scratch(), OFlags::PATH, Mode::empty())?, name: ".".into() },
                    flags,
                    mode,
                );
            }
            _ => {}
        }
    }
    let is_moved = own_path.is_some() || own_source.is_some();
    // Its first version refuses every move to another folder.
    let crosses = places.layers.landlock == 1 && source.as_ref().is_some_and(|from| from.parent() != path.parent());
    if !(is_moved || crosses || must_decide) {
        // Tools look for their settings in each folder above a checkout, and stop at a file that they cannot read.
        let looks = matches!(act, Open { .. } | Stat { .. } | Statx { .. } | Access { .. }) && !act.makes_a_name();
        return if looks && places.is_out_of_sight(&path) { Err(Errno::NOENT.into()) } else { Ok(Answer::Allow) };
    }
    let follows_source = matches!(act, Link { flags, .. } if flags as i32 & AT_SYMLINK_FOLLOW != 0);
    let source = own_source.or(source).map(|path| places.writable(&path, follows_source)).transpose();
    match (places.writable(&own_path.unwrap_or(path), act.follows()), source) {
        (Ok(entry), Ok(source)) => carry_out(listener, call, act, &entry, source),
        _ if crosses && !is_moved => Ok(Answer::Allow),
        (Err(error), _) | (_, Err(error)) => Err(error),
    }
}

/// Nothing here follows a link: the step may have made one since its path was judged.
fn carry_out(listener: &Listener, call: &Call, act: Act, entry: &Entry, source: Option<Entry>) -> io::Result<Answer> {
    let (Entry { folder, name }, source) = (entry, source.ok_or(Errno::NOENT));
    let (number, text) = (folder.as_raw_fd(), CString::new(name.as_bytes())?);
    let (mode_of, mut buffer) = (|mode| Mode::from_bits_truncate(mode as u32), [0u64; 32]);
    let target = if let Symlink { target } = act { call.text(target)? } else { Vec::new() };
    listener.check_waiting(call)?;
    let checked = |result: c_long| if result < 0 { Err(io::Error::last_os_error()) } else { Ok(()) };
    let send =
        |to, buffer: &[u64; 32], size| listener.write(call, to, &buffer.map(u64::to_ne_bytes).as_flattened()[..size]);
    match act {
        Open { flags, mode } => return open(entry, flags, mode),
        MakeFolder { mode } => fs::mkdirat(folder, name, mode_of(mode))?,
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

fn open(Entry { folder, name }: &Entry, flags: u64, mode: u64) -> io::Result<Answer> {
    // The kernel hands over no `O_PATH` descriptor, and a FIFO must not keep us waiting.
    let asked = OFlags::from_bits_retain(flags as u32).difference(OFlags::PATH);
    let flags = asked | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = fs::openat(folder, name, flags, Mode::from_bits_truncate(mode as u32))?;
    fs::fcntl_setfl(&file, asked)?;
    Ok(Answer::File(file, asked.contains(OFlags::CLOEXEC)))
}
