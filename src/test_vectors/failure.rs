//! A vector that did not pass, in words.

use std::fmt;
use std::path::Path;

use crate::judge::diff;
use crate::model::{Outcome, Reason, TestResult, Words};
use crate::util::problem::Problem;
use crate::util::text::{lines, shortened, visible};

/// Why a vector did not pass, or why none was found. Both `Display` and `Debug` give the whole report, with its diff.
#[derive(Clone)]
pub struct Failure {
    place: String,
    outcome: Box<Outcome<Words>>,
}

impl Failure {
    pub(super) fn of_root(root: &Path, Problem { message, help, .. }: Problem) -> Self {
        let outcome = Outcome::from(Reason::Invalid { place: None, problem: message, help }).in_words();
        Self { place: root.display().to_string(), outcome: Box::new(outcome) }
    }

    pub(super) fn of_vector(result: TestResult) -> Self {
        Self { place: result.identity.path.clone(), outcome: Box::new(result.outcome) }
    }

    /// `FAIL` if the subject is at fault, `INVALID` if the vector is, and `ERROR` if a hook or the machine is.
    pub fn marker(&self) -> &str {
        self.outcome.marker.name()
    }

    /// A fixed name to match on, such as `mismatch`, `no-snapshot`, `assertion`, `exit-status` or `hook`.
    pub fn cause(&self) -> &str {
        self.outcome.why.cause.map_or("", Into::into)
    }

    /// One line for people, which may be reworded.
    pub fn reason(&self) -> &str {
        &self.outcome.why.reason
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_LINES: usize = 20;
        let Outcome { why: Words { reason, help, .. }, expected, actual, first_difference, steps, .. } = &*self.outcome;
        write!(out, "[{}] {}: {reason}", self.marker(), visible(self.place.as_bytes()))?;
        if let Some(at) = first_difference {
            write!(out, "\n{}", diff::lay_out(&diff::rows(expected, actual, *at), false))?;
        }
        let streams = steps.last().into_iter().flat_map(|step| [("stdout", &step.stdout), ("stderr", &step.stderr)]);
        for (name, stream) in streams.skip(first_difference.is_some().into()).filter(|(_, stream)| stream.size > 0) {
            write!(out, "\n{name}:")?;
            let mut rest = lines(stream.bytes());
            for line in rest.by_ref().take(MOST_LINES) {
                write!(out, "\n  | {}", visible(shortened(line).as_bytes()))?;
            }
            if rest.next().is_some() || !stream.reaches_end() {
                write!(out, "\n  | [… of {} bytes in all]", stream.size)?;
            }
        }
        help.iter().try_for_each(|help| write!(out, "\nhelp: {help}"))
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

impl std::error::Error for Failure {}
