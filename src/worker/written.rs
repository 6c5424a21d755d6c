//! The files that a test expects its program to write.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::steps::Runner;
use crate::judge::Judge;
use crate::model::{ExpectedFile, Outcome, Reason};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::text::cause;

/// The sole use of the expected files' names, in a working directory that jobs share. Dropping it removes those files.
pub struct Claim {
    files: Vec<PathBuf>,
    _lock: File,
}

impl Claim {
    /// Waits for its turn. A file that is there already could pass for the program's, and is not ours to remove.
    pub fn new(runner: &Runner, expected: &[ExpectedFile]) -> Result<Option<Self>, Reason> {
        let Some(folder) = runner.job.given.cwd.as_ref().filter(|_| !expected.is_empty()) else { return Ok(None) };
        let lock = File::open(folder).map_err(|error| Reason::of_harness(&error))?;
        // Some network file systems have no locks.
        let _ = lock.lock();
        let files: Vec<_> = expected.iter().map(|file| folder.join(&file.name)).collect();
        match files.iter().find(|file| file.symlink_metadata().is_ok()) {
            Some(file) => {
                Err(Reason::Harness(format!("{} is there before the program writes it; remove it", file.display())))
            }
            None => Ok(Some(Self { files, _lock: lock })),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.files.iter().for_each(|file| _ = std::fs::remove_file(file));
    }
}

/// What the program wrote under this name, if anything, or why that cannot be judged.
pub fn open(runner: &Runner, file: &ExpectedFile, step: &str) -> Result<Option<Blob>, Reason> {
    let (step, name, top) = (step.to_owned(), file.name.clone(), runner.scratch.path());
    let folder = runner.job.cwd(top).unwrap_or(top.into());
    let top = if folder.starts_with(top) { top } else { &folder };
    let expected = file.answer.metadata().map_or(0, |facts| facts.len());
    let limit = runner.output_limit;
    match scratch::open_inside(top, &folder.join(&name)) {
        Ok(blob) if blob.size() > limit.0.max(expected + expected / 2) => {
            Err(Reason::OutputLimit { step, place: format!("`{name}`"), limit })
        }
        Ok(blob) => Ok(Some(blob)),
        Err(error) if error.kind() == ErrorKind::NotFound && !file.is_stated => Ok(None),
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(Reason::NoOutputFile { step, name, detail: String::new() })
        }
        Err(error) => Err(Reason::NoOutputFile { step, name, detail: format!(": {}", cause(&error)) }),
    }
}

/// The failure of the first file that is not as the test expects.
pub fn failure(runner: &Runner, judge: &Judge, step: &str) -> io::Result<Option<Outcome>> {
    for file in &judge.expectation.files {
        let failure = match open(runner, file, step) {
            Ok(written) => written.map(|written| judge.file(file, &written)).transpose()?.flatten(),
            Err(reason) => Some(reason.into()),
        };
        if failure.is_some() {
            return Ok(failure);
        }
    }
    Ok(None)
}
