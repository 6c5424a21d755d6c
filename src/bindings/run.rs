//! Workers, and a run in progress on them.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use pyo3::prelude::*;

use super::macros::python_methods;
use super::plan::Plan;
use super::problems::PyProblem;
use super::record::Record;
use crate::model::Report;
use crate::run;
pub use crate::run::Progress;
use crate::schedule::{self, Observer, Session, Ticket};
use crate::util::problem::RunError;

/// Runs `work` with the GIL released. Its observer checks for signals and calls `tell`. An exception there cancels it.
pub fn interruptible<T: Send>(
    py: Python,
    tell: impl Fn(Python, &[(Ticket, Report)]) -> PyResult<()> + Sync,
    work: impl FnOnce(Observer) -> Result<T, RunError> + Send,
) -> PyResult<T> {
    let raised = OnceLock::new();
    let observe = |reports: &[_]| Python::attach(|py| py.check_signals().and_then(|()| tell(py, reports)));
    let done = py.detach(|| work(&|reports| observe(reports).map_err(|error| raised.set(error)).is_ok()));
    raised.into_inner().map_or_else(|| Ok(done?), Err)
}

/// Workers, which may serve several runs.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Pool(pub Arc<schedule::Pool>);

#[pymethods]
impl Pool {
    #[new]
    fn new(command: Vec<OsString>, engine: PathBuf) -> Self {
        Self(Arc::new(schedule::Pool::new(command, engine)))
    }

    /// Whether this process holds any worker, in a pool or not.
    #[staticmethod]
    fn has_workers() -> bool {
        schedule::has_workers()
    }

    fn warm_up(&self) {
        self.0.warm_up();
    }

    fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Execution(pub run::Execution);

python_methods! {
    class Execution;

    getters(self) {
        progress: Progress = self.0.progress();
        record: Record = Record(self.0.run.clone());
    }

    /// Starts the plan's jobs.
    #[new]
    fn new(py: Python, plan: &Plan, pool: &Pool) -> PyResult<Self> {
        let slots = plan.0.options.slots().min(plan.0.jobs.len()).max(1);
        Ok(Self(py.detach(|| run::Execution::start(plan.0.clone(), Session::new(pool.0.clone(), slots)))?))
    }

    fn poll(&self, py: Python, seconds: f64) -> bool {
        py.detach(|| self.0.poll(Duration::from_secs_f64(seconds)))
    }

    /// Raises what stopped the run, if anything did.
    fn check(&self) -> PyResult<()> {
        self.0.trouble().map_or(Ok(()), |problem| Err(problem.clone().into()))
    }

    #[getter]
    fn unsaved(&self, py: Python) -> Option<PyProblem> {
        py.detach(|| self.0.unsaved()).as_ref().map(PyProblem::from)
    }

    fn cancel(&self) {
        self.0.cancel();
    }
}

/// Jobs that run ahead of a host, which takes their results one at a time.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Stretch(run::Stretch);

#[pymethods]
impl Stretch {
    /// Starts the jobs at these places in the plan, in this order.
    #[new]
    fn new(py: Python, plan: &Plan, indices: Vec<usize>, pool: &Pool) -> PyResult<Self> {
        let session = Session::new(pool.0.clone(), if indices.len() > 1 { plan.0.options.slots() } else { 1 });
        Ok(Self(py.detach(|| run::Stretch::start(plan.0.clone(), indices, session))?))
    }

    /// Whether this job can be in a stretch with others.
    #[staticmethod]
    fn admits(plan: &Plan, index: usize) -> bool {
        run::Stretch::admits(&plan.0, index)
    }

    /// The record of the next job, or None if it has not ended after this long.
    fn take(&self, py: Python, seconds: f64) -> Option<Record> {
        py.detach(|| self.0.take(Duration::from_secs_f64(seconds))).map(Record::from)
    }

    /// Returns once nothing of its jobs is left running.
    fn stop(&self, py: Python) {
        py.detach(|| self.0.stop());
    }
}
