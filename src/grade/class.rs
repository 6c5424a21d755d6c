//! What is known of each team besides its verdicts: how late it is, and whether its submission is settled.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::exact::{Fraction, decimal};
use super::marks::overrides;
use super::policy::Policy;
use crate::util::problem::Problem;

/// How many teams a message names.
const MOST_NAMED: usize = 10;

#[derive(Default, Deserialize)]
pub struct Class {
    /// By team, as the class was prepared.
    pub submissions: BTreeMap<String, Submission>,
    /// Hours by team, from the file that the policy names.
    pub late_file: BTreeMap<String, f64>,
}

#[derive(Deserialize)]
pub struct Submission {
    pub status: String,
    pub state: State,
    pub late_hours: f64,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum State {
    Ready,
    /// It was taken, or looked for, and gave no program.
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

    /// Whether it can have no mark yet. A mark that the policy gives it settles the matter.
    pub fn waits(&self, team: &str, policy: &Policy) -> bool {
        self.state(team) == State::Unsettled && overrides(policy, team).all(|one| one.mark.is_none())
    }

    pub fn late_hours(&self, team: &str, policy: &Policy) -> Fraction {
        let inline = policy.late_hours.iter().map(|one| &one.value).find(|(name, _)| name == team);
        let recorded = self.submissions.get(team).filter(|it| policy.has_late_table && it.state != State::Unsettled);
        let other = self.late_file.get(team).or(recorded.map(|submission| &submission.late_hours));
        inline.map(|(_, hours)| hours.clone()).or_else(|| decimal(*other?)).unwrap_or_default()
    }

    /// Neither ignoring late work, nor a penalty that nobody chose, gives a right mark.
    pub fn unchosen_penalty(&self, policy: &Policy) -> Option<Problem> {
        let taken = self.submissions.iter().filter(|(_, it)| matches!(it.state, State::Ready | State::NoProgram));
        let late = taken.filter(|(_, submission)| submission.late_hours > 0.0 && !policy.has_late_table);
        let late = listed(late.map(|(team, submission)| format!("{team} ({} h)", submission.late_hours)))?;
        let help = "add a [policy.late] table to the config, or a [late] table to a policy file, with \
                    `rules = [{ after = 0, every = 24, deduct = 10 }]` for 10 marks a day, or `rules = []` for no penalty";
        Some(Problem::error("late-work", format!("the policy does not say what late work loses: {late}"), help))
    }
}
