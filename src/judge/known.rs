//! The verdict on a test that is known to fail.

use crate::model::{Marker, Outcome, Reason, Status};

/// Only a wrong answer or a crash is the known fault: a hang, or trouble of ours, is still reported.
pub fn as_known_failure(outcome: Outcome, why: &str) -> Outcome {
    match (outcome.marker, &outcome.why.reason) {
        (marker, _) if marker.status() == Status::Pass => outcome.overruled(Reason::UnexpectedPass),
        (_, Some(Reason::NotStarted { .. } | Reason::OutputLimit { .. } | Reason::OverLimit { .. })) => outcome,
        (Marker::Fail | Marker::ErrorFail, _) => {
            outcome.overruled(Reason::ExpectedFailure(if why.is_empty() { String::new() } else { format!(": {why}") }))
        }
        _ => outcome,
    }
}
