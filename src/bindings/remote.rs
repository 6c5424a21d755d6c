//! The two ends of a run on a cluster.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use pyo3::prelude::*;

use super::plan::Plan;
use super::run::{Execution, Pool};
use crate::run;
use crate::schedule::{self, remote};
use crate::util::digest::{Digests, short};
use crate::util::problem::RunError;

#[pyclass(frozen, module = "gantlet._core")]
pub struct Lender(Mutex<Option<remote::Lender>>);

impl Lender {
    fn with<T: Default + Send>(&self, py: Python, work: impl FnOnce(&mut remote::Lender) -> T + Send) -> T {
        py.detach(|| self.0.lock().unwrap().as_mut().map(work).unwrap_or_default())
    }
}

#[pymethods]
impl Lender {
    #[staticmethod]
    fn start(py: Python, plan: &Plan, pool: &Pool) -> PyResult<(Execution, Self)> {
        let (session, lender) = remote::Lender::open(pool.0.clone());
        let execution = py.detach(|| run::Execution::start(plan.0.clone(), session))?;
        Ok((Execution(execution), Self(Mutex::new(Some(lender)))))
    }

    fn lend(&self, py: Python, most: usize) -> Vec<(usize, String)> {
        self.with(py, |lender| lender.lend(most))
    }

    fn settle(&self, py: Python, reports: Vec<(usize, String)>) {
        self.with(py, |lender| reports.iter().for_each(|(index, line)| lender.settle(*index, Ok(line))));
    }

    fn fail(&self, py: Python, index: usize, why: &str) {
        self.with(py, |lender| lender.settle(index, Err(why)));
    }

    fn left(&self, py: Python) -> usize {
        self.with(py, |lender| lender.left())
    }

    fn is_done(&self, py: Python) -> bool {
        self.with(py, |lender| lender.is_done())
    }

    fn close(&self, py: Python) {
        py.detach(|| *self.0.lock().unwrap() = None);
    }
}

/// What one process of a cluster keeps for one run.
#[pyclass(frozen, module = "gantlet._core")]
pub struct RemoteWorker {
    pool: Arc<schedule::Pool>,
    digests: Digests,
    is_stopped: AtomicBool,
}

#[pymethods]
impl RemoteWorker {
    #[new]
    fn new(pool: &Pool) -> Self {
        Self { pool: pool.0.clone(), digests: Digests::default(), is_stopped: AtomicBool::new(false) }
    }

    fn run(&self, py: Python, lines: Vec<String>, seconds: f64) -> PyResult<Vec<String>> {
        let is_interrupted = || self.is_stopped.load(Ordering::SeqCst);
        py.detach(|| {
            let lines = if is_interrupted() { &[] } else { &lines[..] };
            let reports =
                remote::run(lines, self.pool.clone(), &self.digests, Duration::from_secs_f64(seconds), &|_| {
                    !is_interrupted()
                });
            if is_interrupted() {
                self.pool.close();
            }
            if matches!(reports, Err(RunError::Interrupted)) { Ok(Vec::new()) } else { Ok(reports?) }
        })
    }

    /// Ends its jobs and its workers.
    fn stop(&self, py: Python) {
        self.is_stopped.store(true, Ordering::SeqCst);
        py.detach(|| self.pool.close());
    }
}

#[pyfunction]
pub fn hash_file(path: PathBuf) -> Option<String> {
    Digests::default().of_file(&path).map(short)
}
