//! A profile's paths with their links followed, and what a step may do at each.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use crate::model::{Profile, SYSTEM};
use crate::process::scratch::Scratch;

/// With namespaces, a job has these to itself, as programs write there whatever `TMPDIR` says.
pub const PRIVATE: [&str; 2] = ["/tmp", "/dev/shm"];
const DEVICES: [&str; 5] = ["/dev/full", "/dev/null", "/dev/random", "/dev/urandom", "/dev/zero"];
const STREAMS: [(&str, &str); 4] = [
    ("/dev/fd", "/proc/self/fd"),
    ("/dev/stdin", "/proc/self/fd/0"),
    ("/dev/stdout", "/proc/self/fd/1"),
    ("/dev/stderr", "/proc/self/fd/2"),
];

/// Root owns these, so a step that runs as root could read them even without its capabilities.
static SYSTEM_SECRETS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| not_world_readable(Path::new("/etc")));

fn not_world_readable(folder: &Path) -> Vec<PathBuf> {
    let (mut secrets, mut entries) = (Vec::new(), WalkDir::new(folder).min_depth(1).into_iter());
    while let Some(entry) = entries.next() {
        let Some(entry) = entry.ok().filter(|entry| !entry.path_is_symlink()) else { continue };
        if entry.metadata().is_ok_and(|facts| facts.mode() & 0o004 == 0) {
            if entry.file_type().is_dir() {
                entries.skip_current_dir();
            }
            secrets.push(entry.into_path());
        }
    }
    secrets
}

/// If a path is given two of these, the later one wins.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    Write,
    Hidden,
    Device,
    Processes,
    /// The folder with this index in `PRIVATE`.
    Private(usize),
}

#[derive(Clone, Default)]
pub struct Rules {
    /// Real paths, sorted so that a folder comes before its contents. Each differs in access from the folder above it.
    pub paths: BTreeMap<PathBuf, Access>,
    /// The links (with their targets) and folders that the profile's paths pass through on the way to their real paths.
    pub passages: BTreeMap<PathBuf, Option<PathBuf>>,
}

impl Rules {
    pub fn new(profile: &Profile, scratch: &Scratch) -> Self {
        let mut rules = Self::default();
        rules.add(SYSTEM, Access::Read);
        rules.add(&profile.read, Access::Read);
        rules.add(profile.write.iter().map(PathBuf::as_path).chain([scratch.path()]), Access::Write);
        rules.add(profile.hide.iter().chain(&*SYSTEM_SECRETS), Access::Hidden);
        // Hide the other workers' scratch folders, and `/dev`, even from `read = ["/"]`.
        rules.add(scratch.home().parent().into_iter().chain([Path::new("/dev")]), Access::Hidden);
        rules.add(DEVICES, Access::Device);
        rules.add(["/proc"], Access::Processes);
        rules.passages.extend(STREAMS.map(|(link, target)| (link.into(), Some(target.into()))));
        if profile.layers.namespaces {
            (0..).zip(PRIVATE).for_each(|(number, folder)| rules.add([folder], Access::Private(number)));
        }
        for (path, access) in std::mem::take(&mut rules.paths) {
            if access != rules.access(&path) && (access != Access::Hidden || rules.shows(&path)) {
                rules.paths.insert(path, access);
            }
        }
        rules.protect_paths_in_private_folders();
        rules
    }

    /// A path that does not exist needs no rule.
    fn add(&mut self, paths: impl IntoIterator<Item = impl AsRef<Path>>, access: Access) {
        for path in paths {
            let Ok(real) = path.as_ref().canonicalize() else { continue };
            if access != Access::Hidden && real != path.as_ref() {
                self.follow(PathBuf::new(), path.as_ref(), 0);
            }
            self.paths.entry(real).and_modify(|known| *known = access.max(*known)).or_insert(access);
        }
    }

    /// Follows `path` from `at` as the kernel would, and records its passages.
    fn follow(&mut self, mut at: PathBuf, path: &Path, depth: usize) -> PathBuf {
        const MOST_LINKS: usize = 40;
        for part in path.components() {
            if part == Component::ParentDir {
                self.passages.insert(at.clone(), None);
                at.pop();
                continue;
            }
            at.push(part);
            if let Some(target) = at.read_link().ok().filter(|_| depth < MOST_LINKS) {
                self.passages.insert(at.clone(), Some(target.clone()));
                at.pop();
                at = self.follow(at, &target, depth + 1);
            }
        }
        at
    }

    /// A job must not be able to remove the folders that lead from `/tmp` to a path that is mounted under it, since
    /// later jobs need them. So the first of those folders becomes a read-only mount.
    fn protect_paths_in_private_folders(&mut self) {
        let is_private = |path: &Path| matches!(self.paths.get(path), Some(Access::Private(_)));
        let above = self.paths.keys().chain(self.passages.keys()).flat_map(|path| path.ancestors().skip(1));
        let above = above.chain(self.passages.iter().filter(|(_, target)| target.is_none()).map(|(path, _)| &**path));
        let firsts: Vec<_> = above.filter(|path| path.parent().is_some_and(is_private)).map(PathBuf::from).collect();
        for first in firsts {
            self.paths.entry(first).or_insert(Access::Hidden);
        }
    }

    /// `path` must be real.
    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|path| self.paths.get(path)).copied().unwrap_or(Access::Hidden)
    }

    /// Whether a step can read the machine's own file at this real path.
    pub fn shows(&self, path: &Path) -> bool {
        !matches!(self.access(path), Access::Hidden | Access::Private(_))
    }

    /// Whether it is one of the paths or passages, or a folder above one.
    pub fn is_on_the_way(&self, path: &Path) -> bool {
        let onward = (Bound::Included(path), Bound::Unbounded);
        let paths = self.paths.range::<Path, _>(onward).next().map(|(next, _)| next);
        let passages = self.passages.range::<Path, _>(onward).next().map(|(passage, _)| passage);
        paths.into_iter().chain(passages).any(|next| next.starts_with(path))
    }

    pub fn hides_something_in(&self, folder: &Path) -> bool {
        let after = self.paths.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        after.take_while(|(path, _)| path.starts_with(folder)).any(|(_, access)| *access == Access::Hidden)
    }
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_file_or_a_whole_folder_that_others_cannot_read_is_a_secret() {
        let top = tempfile::tempdir().unwrap();
        for (name, mode) in
            [("open/", 0o755), ("open/a", 0o644), ("open/key", 0o640), ("shut/", 0o711), ("shut/b", 0o600)]
        {
            let path = top.path().join(name);
            if name.ends_with('/') { fs::create_dir(&path) } else { fs::write(&path, "") }.unwrap();
            fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
        }
        let mut secrets = not_world_readable(top.path());
        secrets.sort();
        assert_eq!(secrets, ["open/key", "shut"].map(|name| top.path().join(name)));
    }
}
