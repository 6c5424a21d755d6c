//! The files to write for one test, or for several that share them.

use std::io;
use std::path::{Path, PathBuf};

use super::history::{History, Kept};
use crate::model::Recorded;
use crate::util::digest::{Digests, Hash};
use crate::util::store::Store;
use crate::util::text::{cause, visible};

/// Files with their content's hash at some moment. None is for one that was not there.
pub type Seen = Vec<(PathBuf, Option<Hash>)>;

/// Why a test is not blessed.
#[derive(Debug, Clone)]
pub struct Objection {
    pub reason: String,
    /// It may be empty.
    pub help: String,
}

impl Objection {
    pub fn new(reason: impl AsRef<str>, help: impl AsRef<str>) -> Self {
        Self { reason: visible(reason.as_ref().as_bytes()), help: visible(help.as_ref().as_bytes()) }
    }

    pub fn stale(path: &Path) -> Self {
        Self::new(format!("{} has changed since the test ran", path.display()), "bless it again")
    }
}

impl From<io::Error> for Objection {
    fn from(error: io::Error) -> Self {
        Self::new(format!("cannot keep its output: {}", cause(&error)), "set TMPDIR to a folder with room")
    }
}

/// Both contents are in the store.
#[derive(Debug, Clone, PartialEq)]
pub struct Edit {
    /// With every link resolved.
    pub path: PathBuf,
    pub before: Option<Hash>,
    pub after: Hash,
}

#[derive(Default)]
pub struct Change {
    pub ids: Vec<String>,
    /// Why the first of them did not pass.
    pub failure: String,
    /// In the order in which to write them: a payload comes before the test that names it.
    pub edits: Vec<Edit>,
    pub objection: Option<Objection>,
    /// What it replaced, while it is written.
    kept: Option<Kept>,
    /// Each test's target and file.
    pub tests: Vec<(usize, PathBuf)>,
    pub(super) seen: Seen,
    pub(super) outputs: Recorded,
    /// It adds lines to the test, or takes some away.
    pub(super) moves_lines: bool,
}

impl Change {
    /// `seen` has the test's files as they were just before it ran.
    pub fn new(id: String, failure: String, seen: Seen) -> Self {
        Self { ids: vec![id], failure, seen, ..Self::default() }
    }

    pub fn refuse(&mut self, objection: Objection) {
        (self.edits, self.objection) = (Vec::new(), Some(objection));
    }

    /// Takes in a change with the same edits.
    pub fn join(&mut self, other: Self) {
        self.ids.extend(other.ids);
        self.tests.extend(other.tests);
        self.seen.extend(other.seen);
    }

    pub fn is_written(&self) -> bool {
        self.kept.is_some()
    }

    /// Writes all of its files, or none.
    pub fn write(&mut self, store: &Store, history: &mut History) {
        if self.objection.is_none() && !self.is_written() {
            self.try_write(store, history).unwrap_or_else(|objection| self.undo(objection));
        }
    }

    fn try_write(&mut self, store: &Store, history: &mut History) -> Result<(), Objection> {
        let (digests, edited) = (Digests::default(), self.edits.iter().map(|edit| (&edit.path, &edit.before)));
        let mut watched = self.seen.iter().map(|(path, hash)| (path, hash)).chain(edited);
        if let Some((path, _)) = watched.find(|(path, then)| digests.of_file(path) != **then) {
            return Err(Objection::stale(path));
        }
        let contents = self.edits.iter().map(|edit| store.get(&edit.after)).collect::<io::Result<Vec<_>>>()?;
        let files: Vec<_> = self.edits.iter().zip(&contents).map(|(edit, new)| (&*edit.path, &**new)).collect();
        let kept = history
            .replace(&self.ids[0], &files)
            .map_err(|why| Objection::new(why, "free some space, or make its folder writable"))?;
        self.kept = Some(kept);
        Ok(())
    }

    /// Restores the files, unless someone has edited one since it was written.
    pub fn undo(&mut self, mut objection: Objection) {
        if let Some(Err(obstacle)) = self.kept.take().map(|kept| kept.put_back()) {
            let why = format!("{}; and it was not put back: {obstacle}", objection.reason);
            objection = Objection::new(why, "`gantlet bless --undo` tries again, or names the copy of what it was");
        }
        self.refuse(objection);
    }

    /// Also writes `later` if it differs only in numbers, which are then line numbers that this change moved.
    pub fn renumber(&mut self, later: &Self, store: &Store) -> bool {
        let shapes = |outputs: &Recorded| -> Option<Vec<_>> {
            outputs
                .iter()
                .map(|(stream, hash)| Some((stream.clone(), without_numbers(store.get(hash).ok()?))))
                .collect()
        };
        let [edit] = later.edits.as_slice() else { return false };
        let is_explained = self.moves_lines
            && shapes(&later.outputs)
                .zip(shapes(&self.outputs))
                .is_some_and(|(new, old)| new.iter().all(|it| old.contains(it)));
        let own = self.edits.iter().position(|own| own.path == edit.path && Some(own.after) == edit.before);
        let own = own.filter(|_| is_explained && Digests::default().of_file(&edit.path) == edit.before);
        let (Some(own), Some(kept), Ok(content)) = (own, &mut self.kept, store.get(&edit.after)) else { return false };
        kept.rewrite(own, &content).map(|()| self.edits[own].after = edit.after).is_ok()
    }
}

fn without_numbers(mut text: Vec<u8>) -> Vec<u8> {
    text.iter_mut().filter(|byte| byte.is_ascii_digit()).for_each(|digit| *digit = b'0');
    text.dedup_by(|a, b| *a == b'0' && *b == b'0');
    text
}
