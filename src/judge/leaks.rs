//! How a finding of valgrind's changes a verdict.

use super::LastStep;
use crate::model::{Ending, Outcome, Reason, Word};

/// Whether the step asked valgrind to exit with 111 on a finding, as dragon-runner's configs do, and it did.
pub fn is_told_by_status(last: &LastStep) -> bool {
    last.ending == Ok(Ending::Status(111)) && last.command.words.contains(&Word::new("--error-exitcode=111"))
}

/// A job that has failed keeps its own reason, which comes first. Any other gets valgrind's.
pub fn add_finding(mut outcome: Outcome, finding: Reason) -> Outcome {
    if !outcome.is_failure() {
        return Outcome { first_difference: None, ..outcome.overruled(finding) };
    }
    outcome.why.remarks.push(format!("also, {finding}"));
    outcome
}
