//! A run in progress.

use std::ffi::OsString;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;

use super::problems::PyProblem;
use super::project::Plan;
use super::record::Record;
use crate::worker::{self, Launcher};

/// Workers, which may serve several runs.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Pool(pub Arc<worker::Pool>);

#[pymethods]
impl Pool {
    #[new]
    #[pyo3(signature = (command, is_shared = false))]
    fn new(command: Vec<OsString>, is_shared: bool) -> Self {
        let pool = if is_shared { worker::Pool::shared } else { worker::Pool::new };
        Self(Arc::new(pool(Launcher::new(command))))
    }

    /// Starts the plan's jobs, or only the one at `only`.
    fn start(&self, py: Python, plan: &Plan, only: Option<usize>) -> PyResult<Execution> {
        let part = only.map(|index| index..plan.0.jobs.len().min(index + 1));
        Ok(Execution(py.detach(|| crate::run::Execution::start(plan.0.clone(), part, self.0.clone()))?))
    }

    fn warm_up(&self) {
        self.0.warm_up();
    }

    fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Execution(pub crate::run::Execution);

#[pymethods]
impl Execution {
    fn poll(&self, py: Python, seconds: f64) -> bool {
        py.detach(|| self.0.poll(Duration::from_secs_f64(seconds)))
    }

    fn next_samples(&self, py: Python, plan: &Plan, last: Option<&Record>) -> Option<Plan> {
        let next = py.detach(|| self.0.next_samples(last.map(Record::run).as_deref()));
        next.map(|next| Plan(Arc::new(next), plan.1.clone_ref(py)))
    }

    fn close(&self, py: Python, is_cut_short: bool) {
        py.detach(|| self.0.close(is_cut_short));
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

    #[getter]
    fn finished(&self) -> usize {
        self.0.finished()
    }

    #[getter]
    fn record(&self) -> Record {
        Record(self.0.run.clone())
    }
}
