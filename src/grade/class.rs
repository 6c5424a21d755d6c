//! What is known of each team besides its verdicts: how late it is, and whether its submission is settled.

use std::collections::BTreeMap;

use super::exact::{Fraction, decimal};
use super::policy::Policy;
use crate::util::problem::Problem;

/// How many teams a message names.
const MOST_NAMED: usize = 10;

#[derive(Default)]
pub struct Class {
    /// By team, as the class was prepared.
    pub submissions: BTreeMap<String, Submission>,
    /// Hours by team, from the file that the policy names.
    pub late_file: BTreeMap<String, f64>,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, from_py_object, module = "gantlet._core"))]
#[derive(Clone)]
pub struct Submission {
    pub status: String,
    pub state: State,
    pub late_hours: f64,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, from_py_object, module = "gantlet._core"))]
#[cfg_attr(feature = "python", pyo3(name = "SubmissionState", rename_all = "SCREAMING_SNAKE_CASE"))]
#[derive(Clone, Copy, PartialEq)]
pub enum State {
    Ready,
    /// The submission is missing, or its build made no program.
    NoProgram,
    TooLate,
    Unsettled,
}

pub fn listed(names: impl Iterator<Item = String>) -> Option<String> {
    let mut names: Vec<_> = names.collect();
    if names.len() > MOST_NAMED {
        let more = format!("and {} more", names.len() - MOST_NAMED);
        names.splice(MOST_NAMED.., [more]);
    }
    (!names.is_empty()).then(|| names.join(", "))
}

impl Class {
    pub fn state(&self, team: &str) -> State {
        self.submissions.get(team).map_or(State::Ready, |submission| submission.state)
    }

    /// A team whose submission is not settled has no mark yet, unless an override gives it one.
    pub fn waits(&self, team: &str, policy: &Policy) -> bool {
        self.state(team) == State::Unsettled && policy.overrides_of(team).all(|one| one.mark.is_none())
    }

    pub fn late_hours(&self, team: &str, policy: &Policy) -> Fraction {
        let inline = policy.late_hours.iter().map(|one| &one.value).find(|(name, _)| name == team);
        let recorded = self.submissions.get(team).filter(|it| policy.has_late_table && it.state != State::Unsettled);
        let other = self.late_file.get(team).or(recorded.map(|submission| &submission.late_hours));
        inline.map(|(_, hours)| hours.clone()).or_else(|| decimal(*other?)).unwrap_or_default()
    }

    /// Late work is an error until the policy says what it loses. Ignoring it, or guessing, would give a wrong mark.
    pub fn unchosen_penalty(&self, policy: &Policy) -> Option<Problem> {
        let taken = self.submissions.iter().filter(|(_, it)| matches!(it.state, State::Ready | State::NoProgram));
        let late = taken.filter(|(_, submission)| submission.late_hours > 0.0 && !policy.has_late_table);
        let late = listed(late.map(|(team, submission)| format!("{team} ({} h)", submission.late_hours)))?;
        let help = "add a [policy.late] table to the config, or a [late] table to a policy file, with \
                    `rules = [{ after = 0, every = 24, deduct = 10 }]` for 10 marks a day, or `rules = []` for no penalty";
        Some(Problem::error("late-work", format!("the policy does not say what late work loses: {late}"), help))
    }
}
