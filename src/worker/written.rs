//! The files that a test expects its program to write.

use std::io::{self, ErrorKind};

use super::steps::Runner;
use crate::judge::Judge;
use crate::model::{ExpectedFile, Outcome, Reason};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::text::cause;

/// What the program wrote under this name, if anything, or why that cannot be judged.
pub fn open(runner: &Runner, file: &ExpectedFile, step: &str) -> Result<Option<Blob>, Reason> {
    let (step, name, top) = (step.to_owned(), file.name.clone(), runner.scratch.path());
    let expected = file.answer.metadata().map_or(0, |facts| facts.len());
    let limit = runner.output_limit;
    match scratch::open_inside(top, &top.join(&name)) {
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
