//! What Python tells the scorer, besides a run and a policy.

use std::collections::BTreeMap;

use pyo3::prelude::*;

use crate::grade::exact::Fraction;
use crate::grade::{self, State};

#[pyclass(frozen, from_py_object, rename_all = "SCREAMING_SNAKE_CASE", module = "gantlet._core")]
#[derive(Clone, Copy)]
pub enum SubmissionState {
    Ready,
    NoProgram,
    TooLate,
    Unsettled,
}

#[pyclass(frozen, from_py_object, module = "gantlet._core")]
#[derive(Clone)]
pub struct Submission(grade::Submission);

#[pymethods]
impl Submission {
    /// `status` is the word for the state in messages.
    #[new]
    fn new(status: String, state: SubmissionState, late_hours: f64) -> Self {
        let state = match state {
            SubmissionState::Ready => State::Ready,
            SubmissionState::NoProgram => State::NoProgram,
            SubmissionState::TooLate => State::TooLate,
            SubmissionState::Unsettled => State::Unsettled,
        };
        Self(grade::Submission { status, state, late_hours })
    }
}

pub fn class(submissions: BTreeMap<String, Submission>, late_file: BTreeMap<String, f64>) -> grade::Class {
    grade::Class { submissions: submissions.into_iter().map(|(team, one)| (team, one.0)).collect(), late_file }
}

/// A team that is known only from dragon-runner's tables.
#[pyclass(frozen, from_py_object, module = "gantlet._core")]
#[derive(Clone)]
pub struct Entrant(pub grade::Entrant);

#[pymethods]
impl Entrant {
    /// `package` is the team's own. `shares` has its share of each package, in each table with that package.
    #[new]
    fn new(package: Option<usize>, shares: Vec<Vec<Fraction>>) -> Self {
        Self(grade::Entrant::from_shares(package, &shares))
    }

    /// Its share of each package.
    #[getter]
    fn rates(&self) -> Vec<Option<Fraction>> {
        self.0.rates.clone()
    }
}
