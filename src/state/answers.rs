//! What a reference gave for a test, or a build for a target, so that it need not run again while nothing has changed.
//!
//! Each answer has a file of its own, so a run reads only those that it needs, and runs can share the folder. It only
//! saves time, so a file that cannot be read or written is passed over.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::model::{Bytes, Found, Profile, Project, is_of_the_terminal, is_virtual};
use crate::util::digest::{Digests, Hash, Hasher, Stamp, add, short, stamp};
use crate::util::files::real_path;
use crate::util::text::json;

const FORMAT: u32 = 1;
const SUFFIX: &str = "answers";

#[derive(Serialize, Deserialize)]
pub struct Answer {
    pub status: i32,
    pub output: Bytes,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    format: u32,
    /// Each path that the job looked at, and whether it listed that.
    read: Vec<(PathBuf, bool)>,
    /// The hash of the job's key, of what was at those paths, and of the answer.
    seal: String,
    answer: Answer,
}

/// What is at each path. Most tests read the same libraries, so a path is looked into again only if it is touched.
#[derive(Default)]
pub struct States {
    known: Mutex<HashMap<Look, Hash>>,
    /// Apart from the plan's, so that a changed cache or log is not reported as a changed program.
    digests: Digests,
}

/// A path, whether it is listed, and its stamp if anything is there.
type Look = (PathBuf, bool, Option<Stamp>);

impl States {
    fn of(&self, path: &Path, lists: bool) -> Hash {
        let facts = path.metadata().ok();
        let look = (path.to_owned(), lists, facts.as_ref().map(stamp));
        if let Some(known) = self.known.lock().unwrap().get(&look) {
            return *known;
        }
        let real = real_path(path);
        let state = match Found::at(path, lists) {
            Found::File(_) if is_virtual(&real) => "made up".into(),
            Found::File(_) => format!("{real:?} {:?} {:?}", self.digests.of_file(path), facts.map(|it| it.mode())),
            Found::Listing(_, names) => names.to_string(),
            other => format!("{other:?}"),
        };
        let hash = blake3::hash(format!("{path:?} {state}").as_bytes());
        *self.known.lock().unwrap().entry(look).or_insert(hash)
    }
}

/// The place for one test's answer.
pub struct Shelf<'a> {
    file: PathBuf,
    key: Hash,
    states: &'a States,
}

impl<'a> Shelf<'a> {
    /// `name` tells the test from others, and `key` is the hash of all that is known to decide its job.
    pub fn new(project: &Project, name: &str, key: Hash, states: &'a States) -> Option<Self> {
        let file = super::file(project, SUFFIX)?.join(short(blake3::hash(name.as_bytes())) + ".json");
        Some(Self { file, key, states })
    }

    /// None if the job, or any file that it read, is not as it was.
    pub fn recall(&self) -> Option<Answer> {
        let entry: Entry = serde_json::from_slice(&std::fs::read(&self.file).ok()?).ok()?;
        (entry.format == FORMAT && entry.seal == self.seal(&entry.read, &entry.answer)).then_some(entry.answer)
    }

    /// `found` is what the job saw, which began no earlier than `began`.
    pub fn keep(&self, answer: &Answer, found: &[(PathBuf, Found)], began: SystemTime) {
        let read: Vec<_> = found.iter().map(|(path, found)| (path.clone(), found.lists())).collect();
        let seal = self.seal(&read, answer);
        // This look comes after the hashing, so the seal is of what the job saw.
        if found.iter().all(|(path, then)| path.to_str().is_some() && !has_changed(path, *then, began)) {
            let answer = Answer { status: answer.status, output: answer.output.clone() };
            let _ = self.write(&Entry { format: FORMAT, read, seal, answer });
        }
    }

    /// The seal would show a torn file, so nothing waits for the disk.
    fn write(&self, entry: &Entry) -> io::Result<()> {
        let folder = self.file.parent().unwrap_or(&self.file);
        super::make_folder_for(folder).and_then(|()| std::fs::create_dir_all(folder))?;
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(json(entry).as_bytes())?;
        Ok(draft.persist(&self.file).map(drop)?)
    }

    fn seal(&self, read: &[(PathBuf, bool)], answer: &Answer) -> String {
        let mut hasher = Hasher::new_keyed(self.key.as_bytes());
        read.iter().for_each(|(path, lists)| add(&mut hasher, self.states.of(path, *lists).as_bytes()));
        add(&mut hasher, &answer.status.to_le_bytes());
        add(&mut hasher, &answer.output.0);
        short(hasher.finalize())
    }
}

/// Adds each variable that reaches a job with this sandbox.
pub fn add_variables(hasher: &mut Hasher, sandbox: Option<&Profile>) {
    for (name, value) in std::env::vars_os().collect::<BTreeMap<_, _>>() {
        let name = name.to_string_lossy();
        if !is_of_the_terminal(&name) && sandbox.is_none_or(|profile| profile.passes_on(&name)) {
            add(hasher, name.as_bytes());
            add(hasher, value.as_encoded_bytes());
        }
    }
}

/// A job in the sandbox may find something else at a path that nobody has touched.
fn has_changed(path: &Path, then: Found, began: SystemTime) -> bool {
    /// Files get their times from a clock that moves in ticks.
    const TICK: Duration = Duration::from_millis(20);
    let is_recent = |facts: std::fs::Metadata| {
        UNIX_EPOCH + Duration::new(facts.ctime().max(0) as u64, facts.ctime_nsec() as u32) + TICK >= began
    };
    match (then, Found::at(path, then.lists())) {
        (then, now) if then == now => false,
        (Found::Listing(theirs, _), Found::Listing(ours, _)) if theirs != ours => false,
        _ => path.ancestors().find_map(|place| place.metadata().ok()).is_none_or(is_recent),
    }
}
