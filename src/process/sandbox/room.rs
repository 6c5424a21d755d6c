//! A small file system in memory for all that a sandboxed job writes, so that it can fill no disk.

use std::collections::HashSet;
use std::ffi::CString;
use std::fs;
use std::io;
use std::os::unix::fs::DirEntryExt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use rustix::mount::{MountFlags, MountPropagationFlags, UnmountFlags, mount, mount_bind, mount_change, unmount};
use rustix::process::{getegid, geteuid};

use super::rules::PRIVATE;
use crate::process::scratch::{self, Scratch};

const FLAGS: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);
/// Bytes and files for the worker's own use, between steps. A tmpfs that starts with no limit can never be given one.
const AMPLE: (u64, u64) = (1 << 50, 1 << 30);

/// Once the worker has its own mounts, whether that took a user namespace.
static ENTERED: OnceLock<bool> = OnceLock::new();

pub struct Room {
    path: PathBuf,
    scratch: PathBuf,
    /// What the warden has put in the private folders, on the way to paths under them.
    fixtures: HashSet<(PathBuf, u64)>,
}

impl Room {
    /// Puts a part of it in the place of the scratch folder, for this worker alone.
    pub fn open(scratch: &Scratch) -> io::Result<Self> {
        enter_namespace()?;
        let room = Self { path: scratch.home().join("room"), scratch: scratch.path().into(), fixtures: HashSet::new() };
        fs::create_dir_all(&room.path)?;
        mount("gantlet", &room.path, "tmpfs", FLAGS, &*CString::new(options(AMPLE))?)?;
        for folder in room.private_folders().chain([room.path.join("job")]) {
            fs::create_dir(&folder)?;
            scratch::restore(&folder)?;
        }
        mount_bind(room.path.join("job"), &room.scratch)?;
        Ok(room)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In the order of `PRIVATE`.
    pub fn private_folders(&self) -> impl Iterator<Item = PathBuf> {
        (0..PRIVATE.len()).map(|number| self.path.join(number.to_string()))
    }

    /// Each with its inode.
    fn private_entries(&self) -> io::Result<HashSet<(PathBuf, u64)>> {
        let listings = self.private_folders().map(fs::read_dir).collect::<io::Result<Vec<_>>>()?;
        listings.into_iter().flatten().map(|entry| entry.map(|entry| (entry.path(), entry.ino()))).collect()
    }

    /// Call once the warden is ready.
    pub fn note_fixtures(&mut self) -> io::Result<()> {
        self.fixtures = self.private_entries()?;
        Ok(())
    }

    /// Sets the most bytes and files that it can hold, or lifts both limits.
    pub fn cap(&self, most: Option<(u64, u64)>) -> io::Result<()> {
        Ok(rustix::mount::mount_remount(&self.path, FLAGS, options(most.unwrap_or(AMPLE)))?)
    }

    /// Empties the private folders. False if it is not as it was even so.
    pub fn clear(&self) -> io::Result<bool> {
        self.private_folders().try_for_each(|folder| scratch::restore(&folder))?;
        let (fixtures, litter): (Vec<_>, Vec<_>) =
            self.private_entries()?.into_iter().partition(|entry| self.fixtures.contains(entry));
        litter.iter().try_for_each(|(path, _)| scratch::remove(path))?;
        // A link has no mount to keep it in place.
        Ok(fixtures.len() == self.fixtures.len())
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        for path in [&self.scratch, &self.path] {
            let _ = unmount(path, UnmountFlags::DETACH);
        }
    }
}

fn options((bytes, files): (u64, u64)) -> String {
    format!("size={bytes},nr_inodes={files}")
}

/// Gives this process mounts of its own, for good. Without the privilege for that, it takes a user namespace too.
fn enter_namespace() -> io::Result<()> {
    if ENTERED.get().is_some() {
        return Ok(());
    }
    crate::process::tracer::release();
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: neither flag bears on memory or descriptors.
    let unshare = |flags| unsafe { libc::unshare(flags) == 0 };
    let needs_users = !unshare(libc::CLONE_NEWNS);
    if needs_users {
        if !unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS) {
            return Err(io::Error::last_os_error());
        }
        fs::write("/proc/self/setgroups", "deny")?;
        fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
        fs::write("/proc/self/gid_map", format!("{group} {group} 1"))?;
    }
    // The machine's later mounts, such as an automounted home, still reach us. Ours never reach it.
    mount_change("/", MountPropagationFlags::DOWNSTREAM | MountPropagationFlags::REC)?;
    ENTERED.get_or_init(|| needs_users);
    Ok(())
}

pub fn has_user_namespace() -> bool {
    ENTERED.get() == Some(&true)
}
