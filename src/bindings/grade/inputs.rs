//! What Python tells the scorer, besides a run and a policy.

use pyo3::prelude::*;

use crate::grade::exact::{Fraction, mean};
use crate::grade::{Entrant, HandMark, State, Submission};

#[pymethods]
impl Submission {
    /// `status` is the word for the state in messages.
    #[new]
    fn new(status: String, state: State, late_hours: f64) -> Self {
        Self { status, state, late_hours }
    }
}

#[pymethods]
impl HandMark {
    #[new]
    fn new(points: Fraction, comment: String) -> Self {
        Self { points, comment }
    }
}

#[pymethods]
impl Entrant {
    /// A team that is known only from dragon-runner's tables.
    ///
    /// `package` is the team's own. `shares` has its share of each package, in each table with that package.
    #[new]
    fn new(package: Option<usize>, shares: Vec<Vec<Fraction>>) -> Self {
        Self { competes: true, package, rates: shares.iter().map(|shares| mean(shares)).collect() }
    }
}
