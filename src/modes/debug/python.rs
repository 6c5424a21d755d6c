use pyo3::prelude::*;

pub use super::Stopped;
use crate::bindings::plan::Plan;
use crate::bindings::run::{Pool, interruptible};
use crate::schedule::{Observer, Session};

/// Runs the test with this id up to its failing step, or else its last.
#[pyfunction]
pub fn stop_before_failure(py: Python, plan: &Plan, id: &str, pool: &Pool) -> PyResult<Stopped> {
    let jobs: Vec<_> = plan.0.jobs.iter().filter(|job| job.case.identity.id == id).collect();
    let work =
        |observer: Observer| super::stop_before_failure(&plan.0, &jobs, &Session::new(pool.0.clone(), 1), observer);
    interruptible(py, |_, _| Ok(()), work)
}
