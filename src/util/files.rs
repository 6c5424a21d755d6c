//! Users' files: where they really are, and writing them so that each is whole, or else untouched.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Component, Path, PathBuf};

/// Linux's, which is the longest.
pub const LONGEST_PATH: usize = 4096;

/// A link is written through, and a file that is there keeps its permissions.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut draft =
        tempfile::Builder::new().prefix(".gantlet-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    draft.write_all(content)?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    // Some file systems tell of a full disk only when they are made to write.
    draft.as_file().sync_all()?;
    draft.persist(&path)?;
    // Not every file system can do this for a folder.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}

pub fn is_full(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

/// The paths in a folder, sorted, so that nothing depends on the order in which the file system lists them.
pub fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// The device and inode numbers of the file that the path leads to.
pub fn file_id(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|facts| (facts.dev(), facts.ino()))
}

/// The path with its links followed, as far as it exists.
pub fn real_path(path: &Path) -> PathBuf {
    // No system can open so long a path, and recursing over it could overflow the stack.
    if path.as_os_str().len() > LONGEST_PATH {
        return path.into();
    }
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.components().next_back()) {
        (Some(folder), Some(Component::ParentDir)) => real_path(folder).parent().unwrap_or(Path::new("/")).into(),
        (Some(folder), Some(name)) => real_path(folder).join(name),
        _ => std::env::current_dir().unwrap_or_default(),
    })
}

/// The path, and each that its links lead through. The last is real.
pub fn link_chain(path: &Path) -> Vec<PathBuf> {
    const MOST_LINKS: usize = 8;
    let next = |link: &PathBuf| {
        let target = link.read_link().ok()?;
        Some(folded(&real_path(link.parent()?).join(target)))
    };
    let mut chain: Vec<_> = std::iter::successors(Some(path.into()), next).take(MOST_LINKS).collect();
    chain.push(real_path(path));
    chain.dedup();
    chain
}

/// The path with each `..` taking away the name before it, even a file's.
pub fn folded(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut folded, part| {
        match part {
            Component::ParentDir => _ = folded.pop(),
            _ => folded.push(part),
        }
        folded
    })
}

/// How many components the two paths have in common at their start.
pub fn shared_length(a: &Path, b: &Path) -> usize {
    a.components().zip(b.components()).take_while(|(a, b)| a == b).count()
}

/// The relative path from the folder `from` to `path`. Both are absolute.
pub fn relative(path: &Path, from: &Path) -> PathBuf {
    let shared = shared_length(path, from);
    let up = from.components().skip(shared).map(|_| Component::ParentDir);
    let whole: PathBuf = up.chain(path.components().skip(shared)).collect();
    if whole.as_os_str().is_empty() { ".".into() } else { whole }
}

/// Reads a path, or an optional one, from a stored file. No system call takes one that holds a zero byte.
pub fn stored_path<'de, D, T>(from: D) -> Result<T, D::Error>
where
    D: serde::Deserializer<'de>,
    T: serde::Deserialize<'de> + Clone + Into<Option<String>>,
{
    let path = T::deserialize(from)?;
    let is_bad = path.clone().into().is_some_and(|text| text.contains('\0'));
    if is_bad { Err(serde::de::Error::custom("a path holds a zero byte")) } else { Ok(path) }
}
