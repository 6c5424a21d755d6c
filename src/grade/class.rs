//! What is known of each team besides its verdicts: how late it is, and whether its submission is settled.

use std::collections::BTreeMap;

use num::{ToPrimitive, Zero};

use super::exact::{Fraction, decimal, whole};
use super::policy::Policy;
use crate::util::problem::Problem;

/// How many teams a message names.
const MOST_NAMED: usize = 10;
/// A class records 24 hours for each calendar day, however long it was.
const DAY: u32 = 24;

#[derive(Default)]
pub struct Class {
    /// By team, as the class was prepared.
    pub submissions: BTreeMap<String, Submission>,
    /// Hours by team, from the file that the policy names.
    pub late_file: BTreeMap<String, f64>,
    /// By part and team. A team that is not there is yet to be marked.
    pub by_hand: BTreeMap<String, BTreeMap<String, HandMark>>,
    /// By team, the most slip days that any of its members has spent on earlier assignments.
    pub slip_days_spent: BTreeMap<String, u32>,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, from_py_object, module = "gantlet._core"))]
#[derive(Clone)]
pub struct HandMark {
    pub points: Fraction,
    pub comment: String,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone, Copy)]
pub struct SlipDays {
    /// On this assignment.
    pub used: u32,
    /// After this assignment, for the member who has the fewest.
    pub left: u32,
    /// For the whole course.
    pub allowed: u32,
}

#[derive(Clone, Default)]
pub struct Lateness {
    pub hours: Fraction,
    pub slip_days: Option<SlipDays>,
}

impl Lateness {
    fn days_used(&self) -> u32 {
        self.slip_days.map_or(0, |days| days.used)
    }

    /// The hours that slip days do not cancel. The late rules apply to these.
    pub fn charged(&self) -> Fraction {
        (&self.hours - whole(DAY) * whole(self.days_used())).max(Fraction::zero())
    }
}

impl std::fmt::Display for Lateness {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let beyond = if self.days_used() > 0 { " beyond the slip days" } else { "" };
        write!(out, "{} h late{beyond}", self.charged().to_f64().unwrap_or_default())
    }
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

    /// Each day of lateness that has begun takes a slip day. Work that is not taken at all takes none.
    pub fn lateness(&self, team: &str, policy: &Policy) -> Lateness {
        let hours = self.late_hours(team, policy);
        let is_taken = matches!(self.state(team), State::Ready | State::NoProgram);
        let needed = if is_taken { (&hours / whole(DAY)).ceil().to_u32().unwrap_or(u32::MAX) } else { 0 };
        let slip_days = policy.slip_days.map(|allowed| {
            let balance = allowed.saturating_sub(self.slip_days_spent.get(team).copied().unwrap_or(0));
            let used = needed.min(balance);
            SlipDays { used, left: balance - used, allowed }
        });
        Lateness { hours, slip_days }
    }

    fn late_hours(&self, team: &str, policy: &Policy) -> Fraction {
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
        Some(Problem::error("late-work", format!("the policy does not give a penalty for late work: {late}"), help))
    }
}
