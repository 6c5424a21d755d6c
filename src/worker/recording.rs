//! What a job that did not pass would have to expect in order to pass, kept whole for blessing.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::judge::Judge;
use super::steps::{Halt, Last, Runner};
use super::{checker, status, verdict};
use crate::judge::errors::{NamedError, sign_of_crash};
use crate::model::{Ending, ErrorMatch, Job, Method, Outcome, Recording, Word};
use crate::util::blob::Blob;
use crate::util::digest::Hash;
use crate::util::text::json;

/// Which expected output some bytes are for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stream {
    Output,
    /// The same place, in an error test.
    Error,
    Stderr,
    Snapshot(PathBuf),
}

/// The outputs to expect, or why there are none. A job that leaves neither is explained by its result.
pub type Proposal = Result<Vec<(Stream, Hash)>, String>;

/// A folder of outputs, each kept once however many jobs gave it.
#[derive(Clone)]
pub struct Store(pub PathBuf);

impl Store {
    pub fn put(&self, bytes: &[u8]) -> io::Result<Hash> {
        let hash = blake3::hash(bytes);
        self.write(hash.to_hex().as_str(), bytes)?;
        Ok(hash)
    }

    /// Never makes the folder, which must not come back once its keeper has removed it.
    fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.0)?;
        io::Write::write_all(&mut draft, bytes)?;
        Ok(draft.persist(self.0.join(name)).map(drop)?)
    }

    pub fn get(&self, hash: &Hash) -> io::Result<Vec<u8>> {
        fs::read(self.0.join(hash.to_hex().as_str()))
    }

    pub fn proposal(&self, name: &str) -> io::Result<Option<Proposal>> {
        match fs::read(self.0.join(name)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            text => Ok(Some(serde_json::from_slice(&text?)?)),
        }
    }
}

type Wanted = Result<Vec<(Stream, Vec<u8>)>, String>;

fn leave<B: AsRef<[u8]>>(recording: &Recording, wanted: Result<Vec<(Stream, B)>, String>) -> io::Result<()> {
    let store = Store(recording.store.clone());
    let kept = |(stream, bytes): (Stream, B)| Ok((stream, store.put(bytes.as_ref())?));
    let proposal: Proposal = match wanted {
        Ok(outputs) if outputs.is_empty() => return Ok(()),
        Ok(outputs) => Ok(outputs.into_iter().map(kept).collect::<io::Result<_>>()?),
        Err(why) => Err(why),
    };
    store.write(&recording.name, json(&proposal).as_bytes())
}

pub fn of_vector(job: &Job, drifted: &[(PathBuf, Vec<u8>)]) -> io::Result<()> {
    let outputs = || drifted.iter().map(|(file, bytes)| (Stream::Snapshot(Path::to_owned(file)), bytes)).collect();
    job.recording.iter().try_for_each(|recording| leave(recording, Ok(outputs())))
}

pub fn of_test(runner: &mut Runner, judge: Judge, test: &Word, last: &Last, outcome: &Outcome) -> Result<(), Halt> {
    let job = runner.job;
    let Some(recording) = job.recording.as_ref().filter(|it| it.lacks_output || outcome.is_failure()) else {
        return Ok(());
    };
    // What a known failure expects is the right answer, which the program does not give.
    let (Ok(ending @ Ending::Status(status)), None) = (last.ending.clone(), &judge.expectation.known_failure) else {
        return Ok(());
    };
    let stated = judge.expectation.end.as_ref().map(|end| &end.exit);
    let wanted = match (stated, sign_of_crash(status, &last.stderr.read_all()?, stated)) {
        _ if verdict::is_finding(last) => Err("valgrind found a leak or an invalid access".into()),
        (Some(exit), _) if status::wrong_exit(last, ending, exit).is_some() => return Ok(()),
        (_, Some(sign)) => Err(exited(last, status, sign)),
        (None, _) if status != 0 => as_error(&judge, last, status)?,
        _ => as_output(runner, judge, test, last, outcome, recording.lacks_output)?,
    };
    Ok(leave(recording, wanted)?)
}

fn exited(last: &Last, status: i32, why: &str) -> String {
    format!("step `{}` exited with status {status}, {why}", last.command.name)
}

fn as_error(judge: &Judge, last: &Last, status: i32) -> io::Result<Wanted> {
    let stderr = last.stderr.read_all()?;
    let refused = |why: &str| Err(exited(last, status, why));
    Ok(match NamedError::find(&stderr) {
        _ if !last.command.allow_error => refused("and the config lets no test expect that step to fail"),
        _ if judge.rule == ErrorMatch::Exact && stderr.is_empty() => refused("and wrote nothing to stderr"),
        _ if judge.rule == ErrorMatch::Exact => Ok(vec![(Stream::Error, stderr.into_owned())]),
        Some(error) => Ok(vec![(Stream::Error, error.to_string().into_bytes())]),
        None => refused("and named no error on stderr"),
    })
}

fn as_output(
    runner: &mut Runner,
    mut judge: Judge,
    test: &Word,
    last: &Last,
    outcome: &Outcome,
    is_lacking: bool,
) -> Result<Wanted, Halt> {
    let (expectation, mut outputs) = (judge.expectation, Vec::new());
    let steady = |judge: &Judge, output: &Blob| -> io::Result<_> {
        Ok(judge.redacted(output)?.as_ref().unwrap_or(output).read_all()?.into_owned())
    };
    if let Some(stated) = &expectation.end {
        match judge.stderr(stated, &last.stderr)? {
            Some(_) if stated.stderr_is.is_some() => outputs.push((Stream::Stderr, steady(&judge, &last.stderr)?)),
            Some(failure) => return Ok(Err(failure.reason)),
            None => {}
        }
    }
    if is_lacking || outcome.cause.as_deref() != Some("stderr") {
        let output = steady(&judge, &last.product)?;
        if let Method::Checker(checker) = &expectation.comparison.method {
            judge.expected = Blob::Held(output.clone());
            let verdict = checker::ask(runner, checker, &judge, test, &last.product)?;
            if verdict.is_failure() {
                return Ok(Err(format!("even with the output as the answer, {}", verdict.reason)));
            }
        }
        outputs.push((Stream::Output, output));
    }
    Ok(Ok(outputs))
}
