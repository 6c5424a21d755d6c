//! What a job's steps have done to paths outside its scratch folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::{Found, Reads};

/// A JVM uses a few hundred paths, and a large build a few thousand.
const MOST_PATHS: usize = 20_000;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Mark {
    /// It asked about the path, as a compiler does before it writes there.
    Asked(Found),
    Read(Found),
    /// The job wrote or removed the file, so its earlier content does not matter.
    Made,
    /// Like `Made`, but the job may have made the file only because it was missing.
    Created,
    /// The job wrote to an existing file, such as a log. That is harmless unless it also reads the file.
    Modified,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Trail {
    marks: BTreeMap<PathBuf, Mark>,
    pub calls: u32,
    /// The result may depend on files that are not among the marks.
    pub is_partial: bool,
    /// Tracing may have changed how a step ended.
    pub is_disturbed: bool,
    /// Some step was not traced.
    pub is_untraced: bool,
}

impl Trail {
    pub fn untraced() -> Self {
        Self { is_untraced: true, ..Self::default() }
    }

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
            (Mark::Read(Found::File(_)), Mark::Made | Mark::Modified) | (Mark::Modified, Mark::Read(_)) => {
                self.is_partial = true;
                Mark::Made
            }
            (Mark::Asked(Found::Nothing) | Mark::Read(Found::Nothing), Mark::Made | Mark::Modified) => Mark::Created,
            (_, Mark::Made | Mark::Created | Mark::Modified) => mark,
            (Mark::Asked(Found::Folder) | Mark::Read(Found::Folder), Mark::Read(Found::Listing(..))) => mark,
            (Mark::Asked(first), Mark::Read(_)) => Mark::Read(first),
            (first, _) => first,
        };
    }

    /// Adds the trail of a later step.
    pub fn extend(&mut self, later: Self) {
        self.is_partial |= later.is_partial;
        self.is_disturbed |= later.is_disturbed;
        self.is_untraced |= later.is_untraced;
        if self.marks.is_empty() {
            self.marks = later.marks;
        } else {
            later.marks.into_iter().for_each(|(path, mark)| self.add(path, mark));
        }
    }

    /// `lasts` says whether a path outlasts the job.
    pub fn reads(self, lasts: impl Fn(&Path) -> bool) -> Reads {
        if self.is_untraced {
            return Reads::Untold;
        }
        // If the job left a new file behind, the next run would find it and might behave differently.
        let is_left =
            |(path, mark): (&PathBuf, &Mark)| *mark == Mark::Created && lasts(path) && path.symlink_metadata().is_ok();
        let is_partial = self.is_partial || self.marks.iter().any(is_left);
        let found = |(path, mark)| match mark {
            Mark::Asked(found) | Mark::Read(found) => Some((path, found)),
            Mark::Made | Mark::Created | Mark::Modified => None,
        };
        (if is_partial { Reads::Some } else { Reads::All })(self.marks.into_iter().filter_map(found).collect())
    }
}
