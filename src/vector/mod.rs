//! Runs a test vector, whether its subject is a Rust function, a Python function or a command.

// A part of the public API is of no use to Python.
#![cfg_attr(not(feature = "test-vectors"), allow(dead_code))]

mod archives;
mod assertions;
mod find;
mod inputs;
mod output;
mod snapshots;

use std::path::Path;

use serde_json::Value;

pub use find::{find, load, name_of, place_of};
pub use inputs::linked_folders;
pub use output::Output;

use crate::judge::errors::sign_of_crash;
use crate::model::{Ending, Outcome, Reason, Size, Stream, Vector};

/// What the subject's step is called.
pub const SUBJECT: &str = "subject";

/// The parts of the flow that the user supplies.
pub trait Hooks {
    /// The suffixes of the folders that `materialize` builds.
    fn suffixes(&self) -> Vec<String>;
    fn materialize(&mut self, suffix: &str, source: &Path, file: &Path) -> Result<(), Reason>;
    fn prepare(&mut self) -> Result<(), Reason>;
    fn subject(&mut self) -> Result<Output, Reason>;
    /// What one of the vector's own assertions finds wrong, if anything.
    fn assert(&mut self, _name: &str, _output: &Output, _expected: &Value) -> Result<Option<String>, Reason> {
        Ok(None)
    }
}

pub struct Setting<'a> {
    /// An empty folder for the inputs.
    pub folder: &'a Path,
    /// The limit for a file that is compared with a snapshot.
    pub file_limit: Size,
    /// What accepts an output, where this vector is run from.
    pub switch: &'a str,
}

pub struct Judged {
    pub outcome: Outcome,
    /// Each snapshot that is missing or differs, with the output. Empty if anything else is wrong.
    pub drifted: Vec<(Stream, Vec<u8>)>,
}

pub fn run(vector: &Vector, setting: &Setting, hooks: &mut dyn Hooks) -> Judged {
    attempt(vector, setting, hooks).unwrap_or_else(|reason| Judged { outcome: reason.into(), drifted: Vec::new() })
}

fn attempt(vector: &Vector, setting: &Setting, hooks: &mut dyn Hooks) -> Result<Judged, Reason> {
    let paths = output::TemporaryPaths::of(setting.folder);
    inputs::stage(vector, setting.folder, hooks)?;
    hooks.prepare()?;
    assertions::check_unmade(vector, setting.folder)?;
    let output = hooks.subject()?.normalised(&paths);
    assertions::check(vector, &output, setting.folder, hooks)?;
    let mut judged = snapshots::compare(vector, &output, setting, &paths)?;
    if let Ending::Status(status) = output.ending
        && let Some(sign) = sign_of_crash(status, &output.stderr, Some(&vector.exit))
        && !std::mem::take(&mut judged.drifted).is_empty()
    {
        judged.outcome.why.advice =
            Some(format!("this output cannot be blessed: the subject exited with status {status}, {sign}"));
    }
    Ok(judged)
}
