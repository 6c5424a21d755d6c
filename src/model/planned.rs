//! A planned job: one case in one bundle. It becomes a `Job` just before it runs.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::{Body, Bundle, Case, Env, Executable, Identity, Outcome, Project, Reason, TestResult, Toolchain, Word};
use crate::util::problem::Problem;

/// What the jobs of one bundle share.
#[derive(Default)]
pub struct Setup {
    pub bundle: Arc<Bundle>,
    pub toolchain: Toolchain,
    pub executable: Option<Word>,
    /// The runtime library's folder, and its name as a linker takes it.
    pub runtime: Option<(Word, Word)>,
    pub env: Env,
    /// Its executable as the config has it.
    pub source: Option<Executable>,
    /// The programs that it lacks.
    pub problems: Vec<Problem>,
    /// Why its jobs fail without being run.
    pub absence: Option<Reason>,
}

#[derive(Clone)]
pub struct Planned {
    pub setup: Arc<Setup>,
    pub case: Arc<Case>,
    /// Its place before the jobs were narrowed or shuffled.
    pub position: u32,
}

impl Planned {
    /// The bundle and the test, as the records of earlier runs name them.
    ///
    /// A file or an executable from outside the config goes by its path, since its name may be that of another.
    pub fn record_key(&self, project: &Project) -> (Cow<'_, str>, &str) {
        let (bundle, test) = (&self.setup.bundle.bundle, &self.case.identity);
        let is_other = |used: &&Executable| {
            !project.executables.iter().any(|known| known.name == used.name && known.path == used.path)
        };
        let other = self.setup.source.as_ref().filter(is_other);
        let files = project.targets[self.case.target].files().filter(|_| self.case.is_file());
        let is_outside = files.is_some_and(|files| !Path::new(&test.path).starts_with(&files.folder));
        (
            other.map_or(bundle.into(), |other| format!("{bundle}={}", other.path.display()).into()),
            if is_outside { &test.path } else { &test.id },
        )
    }

    /// A hash that identifies the job across runs. With `runs` above 0, it identifies that repeat of the job.
    pub fn number(&self, project: &Project, runs: u32) -> u64 {
        let (bundle, id) = self.record_key(project);
        let sample = if runs == 0 { String::new() } else { format!("\0{runs}") };
        let hash = blake3::hash(format!("{bundle}\0{id}{sample}").as_bytes());
        hash.as_bytes().first_chunk().map_or(0, |start| u64::from_le_bytes(*start))
    }

    /// The result of one of the tests that an event worker reported.
    pub fn part(&self, name: String, outcome: Outcome) -> TestResult {
        if !self.case.has_parts() {
            return self.result(outcome);
        }
        let whole = &*self.case.identity;
        let identity = Identity { id: format!("{}/{name}", whole.id), name, ..whole.clone() };
        TestResult { identity: Arc::new(identity), ..self.result(outcome) }
    }

    pub fn result(&self, outcome: Outcome) -> TestResult {
        let differing_line = match (&self.case.body, outcome.first_difference) {
            (Body::File(test), Some(at)) => {
                test.expected_lines.get(at.line as usize - 1).or(test.expected_lines.last())
            }
            _ => None,
        };
        TestResult {
            identity: self.case.identity.clone(),
            line: differing_line.copied().unwrap_or(self.case.line),
            bundle: self.setup.bundle.clone(),
            status: outcome.marker.status(),
            position: None,
            outcome: outcome.in_words(),
        }
    }
}
