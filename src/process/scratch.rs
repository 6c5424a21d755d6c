//! The folder that a job runs in. A worker has one, and empties it between jobs.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, StatVfsMountFlags, access, statvfs};
use walkdir::os::unix::MetadataExt as _;

const PRIVATE: u32 = 0o700;
/// How the path of a worker's folder ends, or that of a folder of ours in it. Python uses this pattern too.
pub const PATTERN: &str = r"gantlet-[0-9a-f]{16}(?:/job(?:/\.test|/\.checker|/submission)?)?";

/// Where scratch folders go: `TMPDIR` if it is set, or else memory if that has enough space and can run programs.
pub fn base() -> PathBuf {
    const MEMORY: &str = "/dev/shm";
    const LEAST_FREE: u64 = 2 << 30;
    // Linux's ST_NOEXEC, which other systems do not name.
    const NO_EXEC: StatVfsMountFlags = StatVfsMountFlags::from_bits_retain(8);
    let chosen = std::env::var_os("TMPDIR").filter(|folder| !folder.is_empty());
    let memory_suits = || {
        access(MEMORY, Access::WRITE_OK).is_ok()
            && statvfs(MEMORY)
                .is_ok_and(|disk| disk.f_bavail * disk.f_frsize >= LEAST_FREE && !disk.f_flag.contains(NO_EXEC))
    };
    let base = chosen.map_or_else(|| PathBuf::from(if memory_suits() { MEMORY } else { "/tmp" }), PathBuf::from);
    std::path::absolute(&base).unwrap_or(base)
}

/// A name that nobody else has, for a folder under `base`.
pub fn fresh_name(base: &Path, prefix: &str) -> PathBuf {
    use std::hash::BuildHasher;
    let random = std::hash::RandomState::new().hash_one(std::process::id());
    base.join(format!("{prefix}-{random:016x}"))
}

pub struct Scratch {
    home: PathBuf,
    folder: PathBuf,
}

impl Scratch {
    pub fn create(home: &Path) -> io::Result<Self> {
        let scratch = Self { home: home.into(), folder: home.join("job") };
        scratch.renew().map_err(|error| {
            let (home, cause) = (home.display(), crate::util::text::cause(&error));
            io::Error::other(format!("cannot make the scratch folder {home}: {cause}; set TMPDIR to a writable folder"))
        })?;
        Ok(scratch)
    }

    pub fn path(&self) -> &Path {
        &self.folder
    }

    /// The worker's own folder, which holds this one.
    pub fn home(&self) -> &Path {
        &self.home
    }

    fn renew(&self) -> io::Result<()> {
        [&self.home, &self.folder].into_iter().try_for_each(|folder| DirBuilder::new().mode(PRIVATE).create(folder))
    }

    /// Leaves the folder as new, whatever the last job did to it.
    pub fn reset(&self) -> io::Result<()> {
        let intact =
            fs::symlink_metadata(&self.folder).is_ok_and(|facts| facts.is_dir() && facts.mode() & 0o7777 == PRIVATE);
        if intact && empty(&self.folder).is_ok() {
            return Ok(());
        }
        remove(&self.home)?;
        self.renew()
    }

    /// Moves the folder to where the worker will not remove it, and returns its new path.
    pub fn keep(&self) -> io::Result<PathBuf> {
        let kept = fresh_name(self.home.parent().unwrap_or(&self.home), "gantlet-kept");
        // A sandboxed job's folder is a mount, which cannot be moved.
        fs::rename(&self.folder, &kept).or_else(|_| copy(&self.folder, &kept))?;
        Ok(kept)
    }

    /// Whether its files take more than `most` bytes of disk. A vast tree is measured only in part.
    pub fn holds_more_than(&self, most: u64) -> bool {
        const MEASURED: usize = 2000;
        let entries = walkdir::WalkDir::new(&self.folder).into_iter().take(MEASURED).flatten();
        entries.filter_map(|entry| entry.metadata().ok()).map(|facts| facts.blocks() * 512).sum::<u64>() > most
    }
}

/// Copies the folders, links and regular files that can be read. The total is capped, since sparse files may be huge.
fn copy(from: &Path, to: &Path) -> io::Result<()> {
    let mut budget: u64 = 4 << 30;
    DirBuilder::new().mode(PRIVATE).create(to)?;
    for entry in walkdir::WalkDir::new(from).min_depth(1).into_iter().flatten() {
        let (Ok(facts), Ok(under)) = (entry.metadata(), entry.path().strip_prefix(from)) else { continue };
        if facts.is_dir() {
            let _ = fs::create_dir(to.join(under));
        } else if let Ok(target) = fs::read_link(entry.path()) {
            let _ = std::os::unix::fs::symlink(target, to.join(under));
        } else if facts.is_file() && facts.len() <= budget && fs::copy(entry.path(), to.join(under)).is_ok() {
            // Drop the setuid bits, or a program could leave a file that runs as the user who graded it.
            fs::set_permissions(to.join(under), Permissions::from_mode(facts.mode() & 0o777))?;
            budget -= facts.len();
        }
    }
    Ok(())
}

/// Opens a file that an untrusted program left under `top`. A link anywhere on the way is refused.
pub fn open_inside(top: &Path, file: &Path) -> io::Result<crate::util::blob::Blob> {
    if file.ancestors().take_while(|path| *path != top).any(Path::is_symlink) {
        return Err(io::Error::other("it is a symbolic link, or lies under one"));
    }
    crate::util::blob::Blob::open_untrusted(file)
}

/// Resets a folder's mode and times, which a job may have changed.
pub fn restore(folder: &Path) -> io::Result<()> {
    reset_mode(folder)?;
    let now = rustix::fs::Timespec { tv_sec: 0, tv_nsec: rustix::fs::UTIME_NOW };
    let times = rustix::fs::Timestamps { last_access: now, last_modification: now };
    Ok(rustix::fs::utimensat(rustix::fs::CWD, folder, &times, rustix::fs::AtFlags::empty())?)
}

/// Removes a tree, following no link. What is already gone is no error.
pub fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(facts) if facts.is_dir() => {
            reset_mode(path)?;
            empty(path)?;
            fs::remove_dir(path)
        }
        _ => fs::remove_file(path),
    }
}

fn reset_mode(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, Permissions::from_mode(PRIVATE))
}

/// Unlike `remove_dir_all`, this copes with unreadable folders and with any depth. It moves each folder to the top
/// first.
fn empty(top: &Path) -> io::Result<()> {
    let mut pending = vec![top.to_path_buf()];
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(&folder)?.collect::<io::Result<Vec<_>>>()? {
            if entry.file_type()?.is_dir() {
                let lifted = fresh_name(top, "old");
                reset_mode(&entry.path())?;
                fs::rename(entry.path(), &lifted)?;
                pending.push(lifted);
            } else {
                fs::remove_file(entry.path())?;
            }
        }
        if folder != top {
            fs::remove_dir(folder)?;
        }
    }
    Ok(())
}
