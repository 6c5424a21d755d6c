//! What a subject gave, and its form without temporary paths.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use aho_corasick::{AhoCorasick, MatchKind};

use crate::model::Ending;

/// What a subject gave. Text or bytes convert into one, as its stdout, and so does a [`std::process::Output`].
#[derive(Debug, Clone)]
pub struct Output {
    pub(crate) ending: Ending,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

impl Output {
    /// This stdout, an empty stderr and the exit code 0.
    pub fn new(stdout: impl Into<Vec<u8>>) -> Self {
        Self { ending: Ending::Status(0), stdout: stdout.into(), stderr: Vec::new() }
    }

    /// The same, with this stderr.
    #[must_use]
    pub fn with_stderr(self, stderr: impl Into<Vec<u8>>) -> Self {
        Self { stderr: stderr.into(), ..self }
    }

    /// The same, with this exit code.
    #[must_use]
    pub fn with_exit_code(self, code: i32) -> Self {
        Self { ending: Ending::Status(code), ..self }
    }

    /// Its stdout.
    pub fn stdout(&self) -> &[u8] {
        &self.stdout
    }

    /// Its stderr.
    pub fn stderr(&self) -> &[u8] {
        &self.stderr
    }

    /// `None` for a process that was killed by a signal.
    pub fn exit_code(&self) -> Option<i32> {
        if let Ending::Status(code) = self.ending { Some(code) } else { None }
    }

    pub(super) fn normalised(self, paths: &TemporaryPaths) -> Self {
        Self { stdout: paths.hidden_in(&self.stdout), stderr: paths.hidden_in(&self.stderr), ..self }
    }
}

impl From<Vec<u8>> for Output {
    fn from(stdout: Vec<u8>) -> Self {
        Self::new(stdout)
    }
}

impl From<String> for Output {
    fn from(stdout: String) -> Self {
        Self::new(stdout)
    }
}

impl From<&str> for Output {
    fn from(stdout: &str) -> Self {
        Self::new(stdout)
    }
}

impl From<std::process::Output> for Output {
    fn from(std::process::Output { status, stdout, stderr }: std::process::Output) -> Self {
        let ending = status.code().map_or(Ending::Signal(status.signal().unwrap_or(0)), Ending::Status);
        Self { ending, stdout, stderr }
    }
}

/// The spellings of a vector's temporary folder. The longest match wins, since one may hold another.
pub(super) struct TemporaryPaths {
    spellings: AhoCorasick,
    pub(super) real: PathBuf,
}

impl TemporaryPaths {
    pub(super) fn of(folder: &Path) -> Self {
        let real = folder.canonicalize().unwrap_or(folder.into());
        let paths = [&real, folder, &folder.components().collect::<PathBuf>()].map(|path| path.as_os_str().to_owned());
        let spellings =
            AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(paths.map(OsString::into_vec));
        Self { spellings: spellings.expect("three paths are within its limits"), real }
    }

    pub(super) fn hidden_in(&self, bytes: &[u8]) -> Vec<u8> {
        self.spellings.replace_all_bytes(bytes, &["[tmp]"; 3])
    }
}
