//! `class`: building the submissions, as jobs of the same workers that run tests. The rest of it is Python's work.

#[cfg(feature = "python")]
pub mod python;

use std::path::PathBuf;

use crate::model::{Command, Exit, Job, Judging, Seconds, Settings, Word, base_name};
use crate::sandbox::Confinement;

#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Build {
    /// They run in turn, until one fails.
    commands: Vec<Vec<String>>,
    cwd: PathBuf,
    checkout: PathBuf,
    log: PathBuf,
}

impl Build {
    fn job(self, timeout: Seconds, confinement: Option<&Confinement>, hidden: &[PathBuf]) -> Job {
        let sandbox = confinement.map(|confinement| confinement.of_build(&self.checkout, &self.commands, hidden));
        let command = |words: Vec<String>| {
            let name = words.first().map_or("", |program| base_name(program));
            Command { under_test: true, ..Command::new(name, words.iter().map(Word::new).collect()) }
        };
        let commands = self.commands.into_iter().map(command).collect();
        let mut job = Job::new(commands, Judging::by_status(Exit::default()), Some(timeout), Settings::default());
        (job.given.cwd, job.collect.log, job.sandbox) = (Some(self.cwd), Some(self.log), sandbox);
        job
    }
}
