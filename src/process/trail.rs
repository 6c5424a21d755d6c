//! What a job's steps have done to paths outside its scratch folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::{Found, Reads};

/// A JVM looks at some hundreds, and a large build at some thousands.
const MOST_PATHS: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    /// It asked about the path, as a compiler does before it writes there.
    Asked(Found),
    Read(Found),
    /// What is there now is the job's own doing.
    Made,
    /// The same, but the job may have made it only because it was missing.
    Created,
    /// It wrote to a file that was there, as to a log, and so must not depend on the rest of it.
    Amended,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Trail {
    marks: BTreeMap<PathBuf, Mark>,
    pub calls: u32,
    /// The marks do not tell all that the result depends on.
    pub is_partial: bool,
    /// A step may have ended otherwise if it had not been traced.
    pub is_disturbed: bool,
    /// The system did not tell of some step's calls.
    pub is_untold: bool,
}

impl Trail {
    pub fn untold() -> Self {
        Self { is_untold: true, ..Self::default() }
    }

    /// Whether a further look at it would add nothing.
    pub fn has_read(&self, path: &Path) -> bool {
        matches!(self.marks.get(path), Some(Mark::Read(_)))
    }

    pub fn has_listed(&self, path: &Path) -> bool {
        matches!(self.marks.get(path), Some(Mark::Read(Found::Listing(..))))
    }

    pub fn is_made(&self, path: &Path) -> bool {
        path.ancestors().any(|place| matches!(self.marks.get(place), Some(Mark::Made | Mark::Created)))
    }

    pub fn add(&mut self, path: PathBuf, mark: Mark) {
        if self.is_made(&path) {
            return;
        }
        if path.to_str().is_none() || self.marks.len() >= MOST_PATHS {
            self.is_partial = true;
            return;
        }
        let known = self.marks.entry(path).or_insert(mark);
        *known = match (*known, mark) {
            (Mark::Read(Found::File(_)), Mark::Made | Mark::Amended) | (Mark::Amended, Mark::Read(_)) => {
                self.is_partial = true;
                Mark::Made
            }
            (Mark::Asked(Found::Nothing) | Mark::Read(Found::Nothing), Mark::Made | Mark::Amended) => Mark::Created,
            (_, Mark::Made | Mark::Created | Mark::Amended) => mark,
            (Mark::Asked(Found::Folder) | Mark::Read(Found::Folder), Mark::Read(Found::Listing(..))) => mark,
            (Mark::Asked(first), Mark::Read(_)) => Mark::Read(first),
            (first, _) => first,
        };
    }

    /// Adds that of a later step.
    pub fn extend(&mut self, later: Self) {
        self.is_partial |= later.is_partial;
        self.is_disturbed |= later.is_disturbed;
        self.is_untold |= later.is_untold;
        if self.marks.is_empty() {
            self.marks = later.marks;
        } else {
            later.marks.into_iter().for_each(|(path, mark)| self.add(path, mark));
        }
    }

    /// `lasts` says whether a path outlasts the job.
    pub fn reads(self, lasts: impl Fn(&Path) -> bool) -> Reads {
        if self.is_untold {
            return Reads::Untold;
        }
        // The next run would find it there, and might take another way.
        let is_left =
            |(path, mark): (&PathBuf, &Mark)| *mark == Mark::Created && lasts(path) && path.symlink_metadata().is_ok();
        let is_partial = self.is_partial || self.marks.iter().any(is_left);
        let found = |(path, mark)| match mark {
            Mark::Asked(found) | Mark::Read(found) => Some((path, found)),
            Mark::Made | Mark::Created | Mark::Amended => None,
        };
        (if is_partial { Reads::Some } else { Reads::All })(self.marks.into_iter().filter_map(found).collect())
    }
}
