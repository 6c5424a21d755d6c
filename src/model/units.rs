//! Targets that run in a copy of a submission, and processes that report several cases at once.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Env, Judging, Seconds, Template, Word};

/// A command that runs unit tests, and reports each case.
#[derive(Debug)]
pub struct UnitTests {
    pub command: Vec<Template>,
    pub format: ResultsFormat,
    pub build: Option<(Vec<Template>, Seconds)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum ResultsFormat {
    Junit,
    Tap,
}

impl ResultsFormat {
    /// The folder in the scratch folder that holds `$RESULTS`.
    pub const FOLDER: &str = ".results";

    /// What the config calls it. The step of a worker that writes it has this name too.
    pub fn name(self) -> &'static str {
        if self == Self::Junit { "junit" } else { "tap" }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Junit, Self::Tap].into_iter().find(|format| format.name() == name)
    }

    pub fn is_file_named_in(self, words: &[Word]) -> bool {
        words.iter().any(|word| word.text().contains(self.file().text()))
    }

    /// Some tools choose what to write by the extension.
    pub fn file(self) -> Word {
        Word::in_scratch(&format!("{}/results.{}", Self::FOLDER, if self == Self::Junit { "xml" } else { "tap" }))
    }
}

/// A submission with the instructor's files laid over it, as a list of what to copy.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Submission {
    /// Each with its place in the copy. A later one replaces an earlier one.
    pub entries: Vec<(PathBuf, Copied)>,
    /// Tests may come only from the instructor's files.
    pub is_strict: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Copied {
    Folder,
    /// A symbolic link, which is made again and never followed.
    Link(PathBuf),
    Submitted(PathBuf),
    Provided(PathBuf),
}

impl Submission {
    /// The folder in the scratch folder that holds the copy.
    pub const FOLDER: &str = "submission";

    /// The files whose content is copied.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.iter().filter_map(|(_, copied)| match copied {
            Copied::Submitted(file) | Copied::Provided(file) => Some(file),
            Copied::Folder | Copied::Link(_) => None,
        })
    }

    pub fn provided(&self) -> impl Iterator<Item = &PathBuf> {
        self.entries.iter().filter(|(_, copied)| matches!(copied, Copied::Provided(_))).map(|(place, _)| place)
    }
}

/// How one of a job's commands runs and is read, after the job's builds.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Turn {
    /// What its result is reported under, if it is a single case.
    pub key: String,
    pub env: Env,
    pub cwd: Word,
    pub judging: Judging,
}

/// One of the cases that a process reports.
#[derive(Debug, Clone)]
pub struct Part {
    /// Its name in the report. A class's name comes first, on a line of its own.
    pub key: String,
    /// Which of the solution's cases with this key it is, and how many there are.
    pub occurrence: usize,
    pub occurrences: usize,
    /// The solution skipped it too.
    pub may_skip: bool,
}
