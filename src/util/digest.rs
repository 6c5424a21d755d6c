//! Hashes of files' content. Each file is read once, and again only if it has been touched.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File, Metadata};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

pub use blake3::{Hash, Hasher};

/// Names that are left out of a folder's hash, since running a program or committing changes them.
const INCIDENTAL: [&str; 3] = [".git", ".gantlet", "__pycache__"];

/// The most bytes to hash of a file or a folder. Beyond it, a file's stamp is hashed in place of its content.
const MOST_READ: u64 = 4 << 30;

/// A write of any kind moves the change time, which no program can set.
pub type Stamp = (u64, u64, i64, i64);

pub fn stamp(facts: &Metadata) -> Stamp {
    (facts.ino(), facts.len(), facts.ctime(), facts.ctime_nsec())
}

#[derive(Default)]
pub struct Digests {
    files: Mutex<HashMap<PathBuf, (Stamp, Hash)>>,
    /// Each with the hash of its files' stamps, and that of their content.
    folders: Mutex<HashMap<PathBuf, (Hash, Hash)>>,
    /// The files that have been seen with two contents, or have gone.
    changed: Mutex<BTreeSet<PathBuf>>,
}

/// 128 bits, which is enough to tell content apart and short enough to show.
pub fn short(hash: Hash) -> String {
    hash.to_hex()[..32].into()
}

/// Adds one of several parts, so that no two lists of parts give the same bytes.
pub fn add(hasher: &mut Hasher, part: &[u8]) {
    hasher.update(&(part.len() as u64).to_le_bytes()).update(part);
}

fn read(path: &Path, most: u64) -> Option<Hash> {
    Some(Hasher::new().update_reader(File::open(path).ok()?.take(most)).ok()?.finalize())
}

fn of_stamp(stamp: Stamp) -> Hash {
    blake3::hash(format!("{stamp:?}").as_bytes())
}

impl Digests {
    /// None for what is no regular file, or cannot be read.
    pub fn of_file(&self, path: &Path) -> Option<Hash> {
        self.of_found(path, fs::metadata(path).ok())
    }

    fn of_found(&self, path: &Path, facts: Option<Metadata>) -> Option<Hash> {
        let now = facts.filter(Metadata::is_file).as_ref().map(stamp);
        let known = self.files.lock().unwrap().get(path).copied();
        if let Some((_, hash)) = known.filter(|(then, _)| Some(*then) == now) {
            return Some(hash);
        }
        let hash = now
            .and_then(|now @ (_, size, ..)| if size > MOST_READ { Some(of_stamp(now)) } else { read(path, u64::MAX) });
        if known.is_some_and(|(_, before)| Some(before) != hash) {
            self.changed.lock().unwrap().insert(path.into());
        }
        self.files.lock().unwrap().insert(path.into(), (now?, hash?));
        hash
    }

    /// As `of_file`, and of a folder, the names and content of all in it as they first were in this run.
    pub fn of_tree(&self, path: &Path) -> Option<Hash> {
        let facts = fs::metadata(path).ok();
        if !facts.as_ref().is_some_and(Metadata::is_dir) {
            return self.of_found(path, facts);
        }
        Some(self.folders.lock().unwrap().entry(path.into()).or_insert_with(|| (stamps(path), read_folder(path))).1)
    }

    /// The files and folders whose content has changed since they were first hashed.
    pub fn changes(&self) -> BTreeSet<PathBuf> {
        let files: Vec<_> = self.files.lock().unwrap().keys().cloned().collect();
        files.iter().for_each(|path| _ = self.of_file(path));
        let folders = self.folders.lock().unwrap();
        let folders = folders.iter().filter(|(path, then)| stamps(path) != then.0 && read_folder(path) != then.1);
        folders.map(|(path, _)| path).chain(&*self.changed.lock().unwrap()).cloned().collect()
    }
}

fn stamps(folder: &Path) -> Hash {
    let mut hasher = Hasher::new();
    for path in contents(folder) {
        add(&mut hasher, format!("{path:?}{:?}", fs::metadata(&path).ok().as_ref().map(stamp)).as_bytes());
    }
    hasher.finalize()
}

/// A hash of the wanted names in a folder, in any order.
pub fn of_names(folder: &Path, is_wanted: impl Fn(&[u8]) -> bool) -> u64 {
    // We write a file under a name that starts so, and then rename it.
    let is_incidental =
        |name: &[u8]| INCIDENTAL.iter().any(|it| name == it.as_bytes()) || name.starts_with(b".gantlet-");
    let names =
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name().into_encoded_bytes());
    let number =
        |name: Vec<u8>| blake3::hash(&name).as_bytes()[..8].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
    names.filter(|name| !is_incidental(name) && is_wanted(name)).map(number).fold(0, u64::wrapping_add)
}

/// All in a folder that its hash is made from.
pub fn contents(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().min_depth(1).into_iter();
    let kept = entries.filter_entry(|entry| !INCIDENTAL.iter().any(|name| entry.file_name() == *name));
    kept.flatten().map(walkdir::DirEntry::into_path)
}

/// A folder may be a student's, with sparse files of any size and links to files in `/proc` that never end.
fn read_folder(folder: &Path) -> Hash {
    let (mut hasher, mut room) = (Hasher::new(), MOST_READ);
    for path in contents(folder) {
        let path = path.as_path();
        add(&mut hasher, path.strip_prefix(folder).unwrap_or(path).as_os_str().as_encoded_bytes());
        add(&mut hasher, fs::read_link(path).unwrap_or_default().as_os_str().as_encoded_bytes());
        let content = fs::metadata(path).ok().filter(Metadata::is_file).and_then(|facts| {
            let Some(left) = room.checked_sub(facts.len()) else {
                return Some(of_stamp(stamp(&facts)));
            };
            room = left;
            read(path, facts.len())
        });
        add(&mut hasher, content.as_ref().map_or(&[], |hash| hash.as_bytes()));
    }
    hasher.finalize()
}
