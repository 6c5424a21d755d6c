//! The verdict on a test that is known to fail.

use crate::model::{Cause, Marker, Outcome, Reason, Status};

/// Only a wrong answer or a crash is the known fault. A hang, a test that never ran, or trouble of ours is still reported.
pub fn as_known_failure(outcome: Outcome, why: &str) -> Outcome {
    match (outcome.marker, &outcome.why.reason, outcome.cause()) {
        // A test may both say `XFAIL` and be listed.
        (_, _, Some(Cause::ExpectedFailure | Cause::UnexpectedPass | Cause::Flaky)) => outcome,
        (marker, ..) if marker.status() == Status::Pass => outcome.overruled(Reason::UnexpectedPass),
        (_, _, Some(Cause::NotStarted | Cause::NotRun | Cause::Build | Cause::Listing)) => outcome,
        (_, Some(Reason::OutputLimit { .. } | Reason::OverLimit { .. }), _) => outcome,
        // An event worker reports a test's exception as an error.
        (Marker::Fail | Marker::ErrorFail, ..) | (_, _, Some(Cause::Reported)) => {
            outcome.overruled(Reason::ExpectedFailure(if why.is_empty() { String::new() } else { format!(": {why}") }))
        }
        _ => outcome,
    }
}
