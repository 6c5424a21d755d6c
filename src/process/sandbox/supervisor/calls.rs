//! The system calls that name a file: what each does, and which of them the supervisor hears of.

use std::ffi::c_long;

use libc::*;

use crate::model::Profile;
use crate::process::seccomp::Test::{self, *};

const HERE: u64 = AT_FDCWD as u64;
pub const NO_FOLLOW: u64 = AT_SYMLINK_NOFOLLOW as u64;

/// A descriptor to start from, and the address of a path.
pub type Named = (u64, u64);

#[derive(Clone, Copy)]
pub enum Act {
    Open {
        flags: u64,
        mode: u64,
    },
    MakeFolder {
        mode: u64,
    },
    Symlink {
        target: u64,
    },
    Link {
        from: Named,
        flags: u64,
    },
    Rename {
        from: Named,
        flags: u64,
    },
    Remove {
        flags: u64,
    },
    Stat {
        to: u64,
        flags: u64,
    },
    Statx {
        to: u64,
        flags: u64,
        mask: u64,
    },
    Access {
        mode: u64,
        flags: u64,
    },
    ReadLink {
        to: u64,
        size: u64,
    },
    Chmod {
        mode: u64,
    },
    SetTimes {
        times: u64,
        flags: u64,
    },
    Truncate {
        length: u64,
    },
    Chown {
        owners: [u64; 2],
        flags: u64,
    },
    Statfs {
        to: u64,
    },
    MakeNode,
    ReadAttributes,
    /// No other process can do it for the caller, or it is too rare to be worth that. With a verb for it.
    Other(&'static str),
}

use Act::*;

/// The path that a call acts on or makes, and what it does there.
pub fn decode(number: c_long, [a, b, c, d, e, _]: [u64; 6]) -> Option<(Named, Act)> {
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
        SYS_mknod => return Some(((HERE, a), MakeNode)),
        SYS_chown => return Some(((HERE, a), Chown { owners: [b, c], flags: 0 })),
        SYS_lchown => return Some(((HERE, a), Chown { owners: [b, c], flags: NO_FOLLOW })),
        SYS_utime | SYS_utimes => return Some(((HERE, a), Other("change"))),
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
        SYS_mknodat => ((a, b), MakeNode),
        SYS_getxattr | SYS_lgetxattr | SYS_listxattr | SYS_llistxattr => ((HERE, a), ReadAttributes),
        SYS_chdir => ((HERE, a), Other("enter")),
        SYS_execve => ((HERE, a), Other("run")),
        SYS_execveat => ((a, b), Other("run")),
        SYS_fchownat => ((a, b), Chown { owners: [c, d], flags: e }),
        FCHMODAT2 => ((a, b), Other("change")),
        SYS_inotify_add_watch => ((HERE, b), Other("watch")),
        STATFS => ((HERE, a), Statfs { to: b }),
        SYS_openat2 => ((a, b), Other("open")),
        _ => return None,
    })
}

/// libc does not name all of these on Arm, where they exist all the same.
const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };
const STATFS: c_long = if cfg!(target_arch = "x86_64") { 137 } else { 43 };
pub const FSTATFS: c_long = STATFS + 1;
const FCHMODAT2: c_long = 452;

/// The calls to hear of, and when.
pub fn heard(profile: &Profile) -> Vec<(c_long, Option<Test>)> {
    const CALLS: c_long = 512;
    // Each argument is its own place, which shows where a call has its flags.
    let known = (0..CALLS).filter_map(|number| Some((number, decode(number, [0, 1, 2, 3, 4, 5])?.1)));
    let is_heard = |act: &Act| profile.has_stand_ins() || matches!(act, Truncate { .. }) && profile.layers.landlock < 3;
    let when = |act| match act {
        // With this flag it is how the C library spells `fstat`.
        Stat { flags: place @ 1..6, .. } | Statx { flags: place, .. } => {
            Some(Masked(place as usize, AT_EMPTY_PATH as u32, 0))
        }
        _ => None,
    };
    let heard = known.filter(|(_, act)| profile.layers.is_landlock_alone() && is_heard(act));
    heard.map(|(number, act)| (number, when(act))).collect()
}

impl Act {
    pub fn only_looks(self) -> bool {
        match self {
            Open { flags, .. } => flags as i32 & O_CREAT == 0,
            _ => matches!(self, Stat { .. } | Statx { .. } | Access { .. }),
        }
    }

    /// Whether it acts on what a link at the end of its path leads to.
    pub fn follows(self) -> bool {
        match self {
            Open { flags, .. } => flags as i32 & (O_NOFOLLOW | O_EXCL) == 0,
            Stat { flags, .. }
            | Statx { flags, .. }
            | Access { flags, .. }
            | SetTimes { flags, .. }
            | Chown { flags, .. } => flags & NO_FOLLOW == 0,
            _ => matches!(self, Chmod { .. } | Statfs { .. } | Truncate { .. } | Other(_)),
        }
    }
}
