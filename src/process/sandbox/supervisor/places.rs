//! Where a step's path leads, and whether we may act there for it.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat, openat2};
use rustix::io::Errno;

use crate::model::{Layers, Profile};
use crate::process::notify::Call;
use crate::process::sandbox::rules::{Access, PRIVATE, Rules};
use crate::process::scratch::Scratch;
use crate::util::files::{folded, real_path};

/// What stands in for each of `PRIVATE`, in the scratch folder.
const STAND_INS: [&str; 2] = [".tmp", ".shm"];

pub struct Places {
    rules: Rules,
    scratch: PathBuf,
    pub layers: Layers,
    has_stand_ins: bool,
}

/// A name in a folder that is held open, so that no link can be slipped into the way to it.
pub struct Entry {
    pub folder: OwnedFd,
    pub name: OsString,
}

/// The path that the caller means by `text`, which if relative starts from its descriptor `from`.
pub fn absolute(call: &Call, from: i32, text: &[u8]) -> io::Result<PathBuf> {
    let start = match (text.first(), from) {
        (None, _) => return Err(Errno::NOENT.into()),
        (Some(b'/'), _) => PathBuf::new(),
        (_, libc::AT_FDCWD) => std::fs::read_link(format!("/proc/{}/cwd", call.pid))?,
        _ => std::fs::read_link(format!("/proc/{}/fd/{from}", call.pid))?,
    };
    Some(start.join(OsStr::from_bytes(text))).filter(|path| path.is_absolute()).ok_or(Errno::NOTDIR.into())
}

/// A path that leads to this very file, whatever happens to its name.
pub fn path_of(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

impl Places {
    pub fn new(profile: &Profile, rules: &Rules, scratch: &Scratch) -> Self {
        let has_stand_ins = profile.has_stand_ins();
        Self { rules: rules.clone(), scratch: real_path(scratch.path()), layers: profile.layers, has_stand_ins }
    }

    /// The stand-in for a path in the machine's `/tmp` or `/dev/shm`, and whether it is that folder itself.
    pub fn stand_in(&self, path: &Path) -> Option<(PathBuf, bool)> {
        let path = self.has_stand_ins.then(|| folded(path))?;
        let (shared, own) = PRIVATE.into_iter().zip(STAND_INS).find(|(shared, _)| path.starts_with(shared))?;
        let rest = path.strip_prefix(shared).ok()?;
        let is_real = rest.iter().next().is_some_and(|first| self.rules.leads_on(&Path::new(shared).join(first)));
        if is_real || self.rules.shows(&path) {
            return None;
        }
        let (own, is_top) = (self.scratch.join(own), rest.as_os_str().is_empty());
        let _ = std::fs::create_dir(&own);
        Some((own.components().chain(rest.components()).collect(), is_top))
    }

    /// Whether there is a file where a step with namespaces would find none.
    pub fn is_out_of_sight(&self, path: &Path) -> bool {
        let is_unseen = |path: &Path| !self.rules.shows(path) && !self.rules.leads_on(path);
        // The links in `/dev` lead to the descriptors of whoever follows them.
        !path.starts_with("/dev") && is_unseen(&folded(path)) && path.canonicalize().is_ok_and(|real| is_unseen(&real))
    }

    /// Whether a link takes this path in a stand-in to where the step could have gone by itself.
    pub fn links_on(&self, own: &Path) -> bool {
        let real = real_path(own);
        !real.starts_with(&self.scratch) && (self.rules.shows(&real) || self.stand_in(&real).is_some())
    }

    /// An error unless the step may change it and all that is in it. `follows` applies to a link at the path's end.
    pub fn writable(&self, path: &Path, follows: bool) -> io::Result<Entry> {
        let real = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !follows => real_path(folder).join(name),
            _ => real_path(path),
        };
        let is_writable = |path: &Path| self.rules.access(path) == Access::Write;
        let is_allowed = is_writable(&real) && real.parent().is_some_and(is_writable);
        Entry::open(&real, is_allowed && !self.rules.hides_something_in(&real))
    }

    /// An error unless it lies where nobody but this job can have put it.
    pub fn own(&self, path: &Path) -> io::Result<Entry> {
        let real = real_path(path);
        Entry::open(&real, real.starts_with(&self.scratch) || matches!(self.rules.access(&real), Access::Private(_)))
    }
}

impl Entry {
    /// `real` was judged by its names, so it must have no `..`, and no link may be followed.
    fn open(real: &Path, is_allowed: bool) -> io::Result<Self> {
        let parts = real.parent().zip(real.file_name()).filter(|_| is_allowed && folded(real) == real);
        let (folder, name) = parts.ok_or(Errno::ACCESS)?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self { folder: openat2(CWD, folder, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?, name: name.into() })
    }

    /// The file itself, which is no link.
    pub fn pin(&self) -> io::Result<OwnedFd> {
        let file = openat(&self.folder, &self.name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
        let is_link = rustix::fs::fstat(&file)?.st_mode & libc::S_IFMT == libc::S_IFLNK;
        if is_link { Err(Errno::LOOP.into()) } else { Ok(file) }
    }
}
