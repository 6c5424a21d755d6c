//! Decides where a step's path leads, and whether the supervisor may act there for it.

use std::ffi::OsString;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat, openat2};
use rustix::io::Errno;

use crate::model::{Layers, Profile};
use crate::process::sandbox::rules::{Access, PRIVATE, Rules};
use crate::process::scratch::Scratch;
use crate::process::seccomp::Call;
use crate::util::files::{folded, real_path};

/// The folders in the scratch folder that each of `PRIVATE` is redirected to.
const REDIRECTS: [&str; 2] = [".tmp", ".shm"];

pub struct Paths {
    rules: Rules,
    scratch: PathBuf,
    pub layers: Layers,
    redirects_tmp: bool,
}

/// A name in a folder that we hold open, so that the step cannot swap a link into the path after we have checked it.
pub struct Entry {
    pub folder: OwnedFd,
    pub name: OsString,
}

/// Like `Call::resolve`, but fails as the kernel would for an empty path, or a descriptor such as a pipe's.
pub fn absolute(call: &Call, folder: i32, path: &Path) -> io::Result<PathBuf> {
    if path.as_os_str().is_empty() {
        return Err(Errno::NOENT.into());
    }
    Some(call.resolve(folder, path)?).filter(|path| path.is_absolute()).ok_or(Errno::NOTDIR.into())
}

/// A path that leads to this open file, whatever happens to its name.
pub fn path_of(file: &OwnedFd) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

impl Paths {
    pub fn new(profile: &Profile, rules: &Rules, scratch: &Scratch) -> Self {
        let redirects_tmp = profile.redirects_tmp();
        Self { rules: rules.clone(), scratch: real_path(scratch.path()), layers: profile.layers, redirects_tmp }
    }

    /// Where a path in `/tmp` or `/dev/shm` is redirected to, and whether it is one of those two folders itself.
    pub fn redirect(&self, path: &Path) -> Option<(PathBuf, bool)> {
        let path = self.redirects_tmp.then(|| folded(path))?;
        let (shared, own) = PRIVATE.into_iter().zip(REDIRECTS).find(|(shared, _)| path.starts_with(shared))?;
        let rest = path.strip_prefix(shared).ok()?;
        let is_real = rest.iter().next().is_some_and(|first| self.rules.is_on_the_way(&Path::new(shared).join(first)));
        if is_real || self.rules.shows(&path) {
            return None;
        }
        let (own, is_top) = (self.scratch.join(own), rest.as_os_str().is_empty());
        let _ = std::fs::create_dir(&own);
        Some((own.components().chain(rest.components()).collect(), is_top))
    }

    /// Whether the file exists, but would not if the step had a mount namespace.
    pub fn should_seem_missing(&self, path: &Path) -> bool {
        let is_unseen = |path: &Path| !self.rules.shows(path) && !self.rules.is_on_the_way(path);
        // The links in `/dev` lead to the descriptors of whoever follows them.
        !path.starts_with("/dev") && is_unseen(&folded(path)) && path.canonicalize().is_ok_and(|real| is_unseen(&real))
    }

    /// Whether this redirected path is a link to somewhere else that the step is allowed to use.
    pub fn links_to_allowed(&self, own: &Path) -> bool {
        let real = real_path(own);
        !real.starts_with(&self.scratch) && (self.rules.shows(&real) || self.redirect(&real).is_some())
    }

    /// Fails unless the step may change the path and all under it. `follows` applies to a link at the path's end.
    pub fn writable(&self, path: &Path, follows: bool) -> io::Result<Entry> {
        let real = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if !follows => real_path(folder).join(name),
            _ => real_path(path),
        };
        let is_writable = |path: &Path| self.rules.access(path) == Access::Write;
        let is_allowed = is_writable(&real) && real.parent().is_some_and(is_writable);
        Entry::open(&real, is_allowed && !self.rules.hides_something_in(&real))
    }

    /// Fails unless the path is in a folder that only this job can write to.
    pub fn own(&self, path: &Path) -> io::Result<Entry> {
        let real = real_path(path);
        Entry::open(&real, real.starts_with(&self.scratch) || matches!(self.rules.access(&real), Access::Private(_)))
    }
}

impl Entry {
    /// The caller checked `real` as text, so it must have no `..`, and no link in it may be followed.
    fn open(real: &Path, is_allowed: bool) -> io::Result<Self> {
        let parts = real.parent().zip(real.file_name()).filter(|_| is_allowed && folded(real) == real);
        let (folder, name) = parts.ok_or(Errno::ACCESS)?;
        let flags = OFlags::PATH | OFlags::DIRECTORY | OFlags::CLOEXEC;
        Ok(Self { folder: openat2(CWD, folder, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?, name: name.into() })
    }

    /// Opens the file with `O_PATH`. A link is refused.
    pub fn pin(&self) -> io::Result<OwnedFd> {
        let file = openat(&self.folder, &self.name, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())?;
        let is_link = rustix::fs::fstat(&file)?.st_mode & libc::S_IFMT == libc::S_IFLNK;
        if is_link { Err(Errno::LOOP.into()) } else { Ok(file) }
    }
}
