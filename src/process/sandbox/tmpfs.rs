//! The tmpfs that holds a sandboxed job's scratch folder, `/tmp` and `/dev/shm`, so that the job cannot fill a disk.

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
use crate::process::checked;
use crate::process::scratch::{self, Scratch};

const FLAGS: MountFlags = MountFlags::NOSUID.union(MountFlags::NODEV);
/// The limits on bytes and files between steps. A tmpfs that starts with no limit can never be given one.
const UNLIMITED: (u64, u64) = (1 << 50, 1 << 30);

/// Set once the worker has its own mount namespace. True if that needed a user namespace.
static ENTERED: OnceLock<bool> = OnceLock::new();

pub struct Tmpfs {
    path: PathBuf,
    scratch: PathBuf,
    /// What the init process made in the private folders, in order to mount paths under them.
    mount_points: HashSet<(PathBuf, u64)>,
}

impl Tmpfs {
    /// Also mounts one of its folders over the scratch folder. Only this worker sees either mount.
    pub fn mount(scratch: &Scratch) -> io::Result<Self> {
        enter_namespace()?;
        let tmpfs =
            Self { path: scratch.home().join("tmpfs"), scratch: scratch.path().into(), mount_points: HashSet::new() };
        fs::create_dir_all(&tmpfs.path)?;
        mount("gantlet", &tmpfs.path, "tmpfs", FLAGS, &*CString::new(options(UNLIMITED))?)?;
        for folder in tmpfs.private_folders().chain([tmpfs.path.join("job")]) {
            fs::create_dir(&folder)?;
            scratch::restore(&folder)?;
        }
        mount_bind(tmpfs.path.join("job"), &tmpfs.scratch)?;
        Ok(tmpfs)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// In the order of `PRIVATE`.
    pub fn private_folders(&self) -> impl Iterator<Item = PathBuf> {
        (0..PRIVATE.len()).map(|number| self.path.join(number.to_string()))
    }

    /// The entries of the private folders, each with its inode.
    fn private_entries(&self) -> io::Result<HashSet<(PathBuf, u64)>> {
        let listings = self.private_folders().map(fs::read_dir).collect::<io::Result<Vec<_>>>()?;
        listings.into_iter().flatten().map(|entry| entry.map(|entry| (entry.path(), entry.ino()))).collect()
    }

    /// Call once the init process is ready.
    pub fn record_mount_points(&mut self) -> io::Result<()> {
        self.mount_points = self.private_entries()?;
        Ok(())
    }

    /// Sets the most bytes and files that it can hold, or lifts both limits.
    pub fn set_limits(&self, most: Option<(u64, u64)>) -> io::Result<()> {
        Ok(rustix::mount::mount_remount(&self.path, FLAGS, options(most.unwrap_or(UNLIMITED)))?)
    }

    /// Empties the private folders. Returns false if the job damaged the tmpfs, so that it cannot be used again.
    pub fn clear(&self) -> io::Result<bool> {
        self.private_folders().try_for_each(|folder| scratch::restore(&folder))?;
        let (mount_points, leftovers): (Vec<_>, Vec<_>) =
            self.private_entries()?.into_iter().partition(|entry| self.mount_points.contains(entry));
        leftovers.iter().try_for_each(|(path, _)| scratch::remove(path))?;
        // A job cannot remove a mount point, but it can remove a link.
        Ok(mount_points.len() == self.mount_points.len())
    }
}

impl Drop for Tmpfs {
    fn drop(&mut self) {
        for path in [&self.scratch, &self.path] {
            let _ = unmount(path, UnmountFlags::DETACH);
        }
    }
}

fn options((bytes, files): (u64, u64)) -> String {
    format!("size={bytes},nr_inodes={files}")
}

/// Moves this process into a mount namespace for the rest of its life, and into a user namespace if it must.
fn enter_namespace() -> io::Result<()> {
    if ENTERED.get().is_some() {
        return Ok(());
    }
    crate::process::tracer::release();
    let (user, group) = (geteuid().as_raw(), getegid().as_raw());
    // SAFETY: neither flag bears on memory or descriptors.
    let unshare = |flags| checked(unsafe { libc::unshare(flags) });
    let needs_users = unshare(libc::CLONE_NEWNS).is_err();
    if needs_users {
        unshare(libc::CLONE_NEWUSER | libc::CLONE_NEWNS)?;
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
