//! Builds the file system that sandboxed steps see: an empty root, with the paths of the rules mounted in it.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::CWD;
use rustix::mount::{
    FsMountFlags, FsOpenFlags, MountAttrFlags, MountPropagationFlags, MoveMountFlags, OpenTreeFlags, UnmountFlags,
    fsconfig_create, fsmount, fsopen, mount_change, move_mount, open_tree, unmount,
};

use super::rules::{Access, Rules};
use super::tmpfs::Tmpfs;
use crate::process::checked;

const PLAIN: MountAttrFlags = MountAttrFlags::MOUNT_ATTR_NOSUID.union(MountAttrFlags::MOUNT_ATTR_NODEV);
const READ_ONLY: MountAttrFlags = PLAIN.union(MountAttrFlags::MOUNT_ATTR_RDONLY);

/// The caller must have new mount and PID namespaces.
pub fn enter(rules: &Rules, tmpfs: &Tmpfs) -> io::Result<()> {
    mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    let blank = tmpfs.path().join("blank");
    File::create(&blank)?;
    let private: Vec<_> = tmpfs.private_folders().collect();
    let root = (!rules.paths.contains_key(Path::new("/"))).then_some((Path::new("/"), Access::Hidden));
    let (mut mounts, mut covers) = (Vec::new(), Vec::new());
    for (path, access) in root.into_iter().chain(rules.paths.iter().map(|(path, access)| (path.as_path(), *access))) {
        let is_folder = path.is_dir();
        let tree = match access {
            Access::Read => bind(path, READ_ONLY),
            Access::Write => bind(path, PLAIN),
            // This leaves a device writable, but not its mode.
            Access::Device => bind(path, READ_ONLY.difference(MountAttrFlags::MOUNT_ATTR_NODEV)),
            Access::Private(number) => bind(&private[number], PLAIN),
            Access::Processes => new_mount("proc", READ_ONLY),
            Access::Hidden if is_folder => new_mount("tmpfs", PLAIN),
            Access::Hidden => bind(&blank, READ_ONLY),
        };
        // A step could not read this path either. It may be something on PATH that no job needs, so it is not an error.
        if access == Access::Read && tree.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied) {
            continue;
        }
        mounts.push((path, is_folder, access, tree.map_err(|error| failed(path, error))?));
    }

    // Every mount is now held by a descriptor, so the new root can be built on top of the tmpfs.
    let inside = |path: &Path| -> PathBuf { tmpfs.path().components().chain(path.components().skip(1)).collect() };
    for (path, is_folder, access, tree) in &mounts {
        attach(tree, &inside(path), *is_folder).map_err(|error| failed(path, error))?;
        covers.extend((*access == Access::Hidden && *is_folder).then_some(tree));
    }
    for (path, target) in rules.passages.iter().filter(|(path, _)| !rules.shows(path)) {
        let (place, folder) = (inside(path), inside(path.parent().unwrap_or(path)));
        match target {
            Some(target) => fs::create_dir_all(folder).and_then(|()| symlink(target, place))?,
            None => fs::create_dir_all(place)?,
        }
    }
    // The empty folders that hide paths had to stay writable while mount points were made in them.
    covers.into_iter().try_for_each(|tree| restrict(tree.as_fd(), READ_ONLY, 0))?;
    std::env::set_current_dir(tmpfs.path())?;
    // pivot_root(2) describes this way to switch roots without a folder for the old one.
    rustix::process::pivot_root(".", ".")?;
    unmount(".", UnmountFlags::DETACH)?;
    std::env::set_current_dir("/")
}

fn failed(path: &Path, error: io::Error) -> io::Error {
    io::Error::other(format!("cannot mount {}: {}", path.display(), crate::util::text::cause(&error)))
}

fn bind(path: &Path, attributes: MountAttrFlags) -> io::Result<OwnedFd> {
    let flags = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::OPEN_TREE_CLOEXEC | OpenTreeFlags::AT_RECURSIVE;
    let tree = open_tree(CWD, path, flags)?;
    restrict(tree.as_fd(), attributes, libc::AT_RECURSIVE).map(|()| tree)
}

fn new_mount(kind: &str, attributes: MountAttrFlags) -> io::Result<OwnedFd> {
    let system = fsopen(kind, FsOpenFlags::FSOPEN_CLOEXEC)?;
    fsconfig_create(&system)?;
    Ok(fsmount(&system, FsMountFlags::FSMOUNT_CLOEXEC, attributes)?)
}

fn attach(tree: &OwnedFd, place: &Path, is_folder: bool) -> io::Result<()> {
    fs::create_dir_all(if is_folder { place } else { place.parent().unwrap_or(place) })?;
    if !place.exists() {
        File::create(place)?;
    }
    Ok(move_mount(tree, "", CWD, place, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH)?)
}

/// mount_setattr(2), of Linux 5.12. Unlike a remount, it can reach the mounts under a tree too.
fn restrict(tree: BorrowedFd, attributes: MountAttrFlags, flags: i32) -> io::Result<()> {
    let change = [u64::from(attributes.bits()), 0, 0, 0];
    let (flags, size) = (flags | libc::AT_EMPTY_PATH, size_of_val(&change));
    // SAFETY: `change` is a `mount_attr` that only sets attributes, and the call only reads it and the empty path.
    checked(unsafe { libc::syscall(libc::SYS_mount_setattr, tree.as_raw_fd(), c"".as_ptr(), flags, &change, size) })
        .map(drop)
}
