//! A run in progress, and its record.

use std::ffi::OsString;
use std::sync::{Arc, RwLock, RwLockReadGuard};
use std::time::Duration;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::project::Plan;
use super::results::TestResult;
use super::values::{Bundle, Fatal, Stats, Suite};
use crate::model::{Event, Run};
use crate::run::stored;
use crate::text::json;
use crate::worker::{self, Launcher};

/// Workers, which may serve several runs.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Pool(Arc<worker::Pool>);

#[pymethods]
impl Pool {
    #[new]
    fn new(command: Vec<OsString>) -> Self {
        Self(Arc::new(worker::Pool::new(Launcher::new(command))))
    }

    /// Starts the plan's jobs from `first` up to `end`.
    fn start(&self, plan: &Plan, first: usize, end: usize, reuse_workers: bool) -> Execution {
        let range = first..end.min(plan.0.jobs.len());
        Execution(crate::run::Execution::start(plan.0.clone(), range, self.0.clone(), reuse_workers))
    }

    fn close(&self, py: Python) {
        py.detach(|| self.0.close());
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Execution(crate::run::Execution);

#[pymethods]
impl Execution {
    fn poll(&self, py: Python, seconds: f64) -> bool {
        py.detach(|| self.0.poll(Duration::from_secs_f64(seconds)))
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

#[pyclass(frozen, module = "gantlet._core")]
pub struct Record(Arc<RwLock<Run>>);

impl Record {
    /// No Python may run while this is held: a poll on another thread would wait for it for ever.
    fn run(&self) -> RwLockReadGuard<'_, Run> {
        self.0.read().unwrap()
    }
}

/// The hook that an event goes to, and its argument. None stands for the run itself.
fn for_hook(py: Python, event: Event) -> PyResult<(&'static str, Py<PyAny>)> {
    Ok(match event {
        Event::RunStart(_) => ("render_run_start", py.None()),
        Event::BundleStart(bundle) => ("render_bundle_start", Bundle::new(&bundle, None).into_py_any(py)?),
        Event::SuiteStart(suite) => ("render_suite_start", Suite::new(&suite, None).into_py_any(py)?),
        Event::TestResult(result) => ("render_test_result", TestResult(result).into_py_any(py)?),
        Event::Fatal(fatal) => ("render_fatal", Fatal(fatal).into_py_any(py)?),
        Event::SuiteEnd(end) => ("render_suite_end", Suite::new(&end.of, Some(end.stats)).into_py_any(py)?),
        Event::BundleEnd(end) => ("render_bundle_end", Bundle::new(&end.of, Some(end.stats)).into_py_any(py)?),
        Event::RunEnd(_) => ("render_summary", py.None()),
    })
}

#[pymethods]
impl Record {
    /// A batch of the events from `first` on; empty when there are no more yet.
    fn events(&self, py: Python, first: usize) -> PyResult<Vec<(&'static str, Py<PyAny>)>> {
        const BATCH: usize = 1000;
        let events: Vec<_> = self.run().events().iter().skip(first).take(BATCH).cloned().collect();
        events.into_iter().map(|event| for_hook(py, event)).collect()
    }

    fn has_event(&self, index: usize) -> bool {
        index < self.run().events().len()
    }

    /// An event as its line of the run file.
    fn line(&self, index: usize) -> Option<String> {
        self.run().events().get(index).map(json)
    }

    fn report(&self, py: Python) -> String {
        py.detach(|| stored::report(&self.run()))
    }

    fn results(&self, only_failures: bool) -> Vec<TestResult> {
        let run = self.run();
        run.results().filter(|result| !only_failures || result.status.is_failure()).cloned().map(TestResult).collect()
    }

    #[getter]
    fn fatals(&self) -> Vec<Fatal> {
        self.run().fatals().cloned().map(Fatal).collect()
    }

    #[getter]
    fn stats(&self) -> Stats {
        self.run().stats().into()
    }

    #[getter]
    fn ok(&self) -> bool {
        self.run().is_ok()
    }

    /// The duration in milliseconds and whether it was interrupted, once it has ended.
    #[getter]
    fn closing(&self) -> Option<(f64, bool)> {
        self.run().closing().map(|closing| (closing.duration_ms, closing.interrupted))
    }

    #[getter]
    fn config(&self) -> Option<String> {
        self.run().header.config.clone()
    }

    #[getter]
    fn planned(&self) -> usize {
        self.run().header.planned
    }

    #[getter]
    fn seed(&self) -> Option<u64> {
        self.run().header.seed
    }

    #[getter]
    fn options(&self) -> Vec<String> {
        self.run().header.options.clone()
    }
}
