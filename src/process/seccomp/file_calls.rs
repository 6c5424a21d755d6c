//! The system calls that name a file, and what their arguments mean. The tracer and the supervisor share this table.

use std::ffi::c_long;

use libc::*;

use super::{Rule, Test};
use Action::*;

/// A path among a call's arguments.
#[derive(Clone, Copy)]
pub struct PathArg {
    /// The descriptor that a relative path starts from, or `AT_FDCWD`.
    pub folder: c_int,
    /// The address of the text in the caller's memory.
    pub address: u64,
}

/// What a call does to its path. `to`, `target`, `times` and `how` are addresses in the caller's memory.
#[derive(Clone, Copy)]
pub enum Action {
    Open { flags: u64, mode: u64 },
    OpenHow { how: u64 },
    MakeFolder { mode: u64 },
    MakeNode,
    Symlink { target: u64 },
    Link { from: PathArg, flags: u64 },
    Rename { from: PathArg, flags: u64 },
    Remove { flags: u64 },
    Stat { to: u64, flags: u64 },
    Statx { to: u64, flags: u64, mask: u64 },
    Statfs { to: u64 },
    Access { mode: u64, flags: u64 },
    ReadLink { to: u64, size: u64 },
    ReadAttributes,
    Chmod { mode: u64 },
    Chown { owners: [u64; 2], flags: u64 },
    SetTimes { times: u64, flags: u64 },
    OtherChange,
    Truncate { length: u64 },
    ChangeFolder,
    Run,
    Watch,
    List,
}

/// A call's number, its numbers on 32-bit x86, and how to get the path that it acts on or makes from its arguments.
type Row = (c_long, &'static [u32], fn([u64; 6]) -> (PathArg, Action));

pub const NO_FOLLOW: u64 = AT_SYMLINK_NOFOLLOW as u64;
// libc does not name these on every processor. The second number is that of 64-bit Arm.
pub const FSTATAT: c_long = if cfg!(target_arch = "x86_64") { 262 } else { 79 };
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
const STATFS: c_long = if cfg!(target_arch = "x86_64") { 137 } else { 43 };
pub const FSTATFS: c_long = STATFS + 1;
const FCHMODAT2: c_long = 452;

fn at(folder: u64, address: u64) -> PathArg {
    PathArg { folder: folder as c_int, address }
}

fn cwd(address: u64) -> PathArg {
    PathArg { folder: AT_FDCWD, address }
}

/// The calls that show which files a step depends on.
const TRACED: &[Row] = &[
    (SYS_openat, &[295], |[a, b, flags, mode, ..]| (at(a, b), Open { flags, mode })),
    (SYS_openat2, &[437], |[a, b, how, ..]| (at(a, b), OpenHow { how })),
    (FSTATAT, &[300], |[a, b, to, flags, ..]| (at(a, b), Stat { to, flags })),
    (SYS_statx, &[383], |[a, b, flags, mask, to, _]| (at(a, b), Statx { to, flags, mask })),
    (SYS_faccessat, &[307], |[a, b, mode, ..]| (at(a, b), Access { mode, flags: 0 })),
    (SYS_faccessat2, &[439], |[a, b, mode, flags, ..]| (at(a, b), Access { mode, flags })),
    (SYS_readlinkat, &[305], |[a, b, to, size, ..]| (at(a, b), ReadLink { to, size })),
    (SYS_chdir, &[12], |[a, ..]| (cwd(a), ChangeFolder)),
    (SYS_execve, &[11], |[a, ..]| (cwd(a), Run)),
    (SYS_execveat, &[358], |[a, b, ..]| (at(a, b), Run)),
    (SYS_getdents64, &[220], |[a, ..]| (at(a, 0), List)),
    (SYS_unlinkat, &[301], |[a, b, flags, ..]| (at(a, b), Remove { flags })),
    (SYS_mkdirat, &[296], |[a, b, mode, ..]| (at(a, b), MakeFolder { mode })),
    (SYS_symlinkat, &[304], |[target, b, c, ..]| (at(b, c), Symlink { target })),
    (RENAMEAT, &[302], |[a, b, c, d, ..]| (at(c, d), Rename { from: at(a, b), flags: 0 })),
    (SYS_renameat2, &[353], |[a, b, c, d, flags, _]| (at(c, d), Rename { from: at(a, b), flags })),
    (SYS_linkat, &[303], |[a, b, c, d, flags, _]| (at(c, d), Link { from: at(a, b), flags })),
];

/// The calls that only the supervisor needs. It does not serve 32-bit programs.
const UNTRACED: &[Row] = &[
    (SYS_fchmodat, &[], |[a, b, mode, ..]| (at(a, b), Chmod { mode })),
    (FCHMODAT2, &[], |[a, b, ..]| (at(a, b), OtherChange)),
    (SYS_fchownat, &[], |[a, b, user, group, flags, _]| (at(a, b), Chown { owners: [user, group], flags })),
    (SYS_utimensat, &[], |[a, b, times, flags, ..]| (at(a, b), SetTimes { times, flags })),
    (SYS_truncate, &[], |[a, length, ..]| (cwd(a), Truncate { length })),
    (SYS_mknodat, &[], |[a, b, ..]| (at(a, b), MakeNode)),
    (SYS_getxattr, &[], |[a, ..]| (cwd(a), ReadAttributes)),
    (SYS_lgetxattr, &[], |[a, ..]| (cwd(a), ReadAttributes)),
    (SYS_listxattr, &[], |[a, ..]| (cwd(a), ReadAttributes)),
    (SYS_llistxattr, &[], |[a, ..]| (cwd(a), ReadAttributes)),
    (SYS_inotify_add_watch, &[], |[_, b, ..]| (cwd(b), Watch)),
    (STATFS, &[], |[a, to, ..]| (cwd(a), Statfs { to })),
];

/// The older forms of both kinds, which Arm does not have.
#[cfg(target_arch = "x86_64")]
const OLDER: (&[Row], &[Row]) = (
    &[
        (SYS_open, &[5], |[a, flags, mode, ..]| (cwd(a), Open { flags, mode })),
        (SYS_creat, &[8], |[a, mode, ..]| (cwd(a), Open { flags: (O_CREAT | O_WRONLY | O_TRUNC) as u64, mode })),
        (SYS_stat, &[106, 195], |[a, to, ..]| (cwd(a), Stat { to, flags: 0 })),
        (SYS_lstat, &[107, 196], |[a, to, ..]| (cwd(a), Stat { to, flags: NO_FOLLOW })),
        (SYS_access, &[33], |[a, mode, ..]| (cwd(a), Access { mode, flags: 0 })),
        (SYS_readlink, &[85], |[a, to, size, ..]| (cwd(a), ReadLink { to, size })),
        (SYS_getdents, &[141], |[a, ..]| (at(a, 0), List)),
        (SYS_unlink, &[10], |[a, ..]| (cwd(a), Remove { flags: 0 })),
        (SYS_mkdir, &[39], |[a, mode, ..]| (cwd(a), MakeFolder { mode })),
        (SYS_symlink, &[83], |[target, b, ..]| (cwd(b), Symlink { target })),
        (SYS_rename, &[38], |[a, b, ..]| (cwd(b), Rename { from: cwd(a), flags: 0 })),
        (SYS_link, &[9], |[a, b, ..]| (cwd(b), Link { from: cwd(a), flags: 0 })),
    ],
    &[
        (SYS_rmdir, &[], |[a, ..]| (cwd(a), Remove { flags: AT_REMOVEDIR as u64 })),
        (SYS_chmod, &[], |[a, mode, ..]| (cwd(a), Chmod { mode })),
        (SYS_mknod, &[], |[a, ..]| (cwd(a), MakeNode)),
        (SYS_chown, &[], |[a, user, group, ..]| (cwd(a), Chown { owners: [user, group], flags: 0 })),
        (SYS_lchown, &[], |[a, user, group, ..]| (cwd(a), Chown { owners: [user, group], flags: NO_FOLLOW })),
        (SYS_utime, &[], |[a, ..]| (cwd(a), OtherChange)),
        (SYS_utimes, &[], |[a, ..]| (cwd(a), OtherChange)),
    ],
);
#[cfg(not(target_arch = "x86_64"))]
const OLDER: (&[Row], &[Row]) = (&[], &[]);

pub fn traced() -> impl Iterator<Item = &'static Row> {
    TRACED.iter().chain(OLDER.0)
}

/// The calls that have a path in them. `List` has only a descriptor.
pub fn supervised() -> impl Iterator<Item = &'static Row> {
    traced().chain(UNTRACED).chain(OLDER.1).filter(|(.., decode)| !matches!(decode([0; 6]).1, List))
}

/// None if the call is not among these rows.
pub fn decode(mut rows: impl Iterator<Item = &'static Row>, call: &seccomp_data) -> Option<(PathArg, Action)> {
    rows.find(|(number, on_i386, _)| super::is_call(call, *number, on_i386)).map(|(.., decode)| decode(call.args))
}

/// The rule that sends this call to the listener.
pub fn rule(&(number, on_i386, _): &Row) -> Rule {
    // The C library implements `fstat` as one of these with `AT_EMPTY_PATH`. That names no file, and is very common.
    let flags = [(FSTATAT, 3), (SYS_statx, 2)].into_iter().find(|(call, _)| *call == number);
    (number, on_i386, flags.map(|(_, index)| Test::Masked(index, AT_EMPTY_PATH as u32, 0)), SECCOMP_RET_USER_NOTIF)
}
