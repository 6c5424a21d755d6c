//! The record of a run.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, RwLock, RwLockReadGuard};

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::macros::python_methods;
use super::results::TestResult;
use super::values::{Bundle, Fatal, Stats, Suite};
use crate::model::Event;
use crate::run::{Run, merge, stored};

/// How many events or results cross to Python in one call.
const BATCH: usize = 200;

#[pyclass(frozen, module = "gantlet._core")]
pub struct Record(pub Arc<RwLock<Run>>);

impl Record {
    /// No Python may run while this is held: a poll on another thread would wait for it for ever.
    pub fn run(&self) -> RwLockReadGuard<'_, Run> {
        self.0.read().unwrap()
    }

    fn read<T>(&self, reading: impl FnOnce(&Run) -> io::Result<T>) -> PyResult<T> {
        let read = reading(&self.run());
        Ok(read.map_err(|error| stored::unreadable("the run", &error))?)
    }
}

impl From<Run> for Record {
    fn from(run: Run) -> Self {
        Self(Arc::new(RwLock::new(run)))
    }
}

/// The reporter's hook for an event, and its argument. None means that the argument is the run itself.
fn for_hook(py: Python, event: Event) -> PyResult<(&'static str, Py<PyAny>)> {
    Ok(match event {
        Event::RunStart(_) => ("render_run_start", py.None()),
        Event::BundleStart(bundle) => ("render_bundle_start", Bundle::new(&bundle, None).into_py_any(py)?),
        Event::SuiteStart(suite) => ("render_suite_start", Suite((*suite).clone(), None).into_py_any(py)?),
        Event::TestResult(result) => ("render_test_result", TestResult(result).into_py_any(py)?),
        Event::Fatal(fatal) => ("render_fatal", Fatal(fatal).into_py_any(py)?),
        Event::SuiteEnd(end) => ("render_suite_end", Suite(end.of.clone(), Some(end.stats)).into_py_any(py)?),
        Event::BundleEnd(end) => ("render_bundle_end", Bundle::new(&end.of, Some(end.stats)).into_py_any(py)?),
        Event::RunEnd(_) => ("render_summary", py.None()),
    })
}

python_methods! {
    class Record;

    getters(self) {
        event_count: usize = self.run().log.len();
        fatals: Vec<Fatal> = self.run().fatals.iter().cloned().map(Fatal).collect();
        stats: Stats = self.run().stats;
        ok: bool = self.run().is_ok();
        /// None until the run ends.
        duration_ms: Option<f64> = Some(self.run().closing.as_ref()?.duration_ms);
        is_interrupted: bool = self.run().closing.as_ref().is_some_and(|closing| closing.interrupted);
        /// How many more runs were made of its jobs, if it was sampled.
        samples: Option<usize> = self.run().closing.as_ref()?.samples;
        is_partial: bool = self.run().header.is_partial();
        config: Option<String> = self.run().header.config.clone();
        solution: Option<String> = self.run().header.solution.clone();
        /// The run file's first line.
        header: String = crate::util::text::json(&self.run().header);
        mode: String = self.run().header.mode.clone();
        planned: usize = self.run().header.planned;
        seed: Option<u64> = self.run().header.seed;
        options: Vec<String> = self.run().header.options.clone();
    }

    #[staticmethod]
    fn open(py: Python, path: PathBuf) -> PyResult<Self> {
        Ok(py.detach(|| stored::open(&path))?.into())
    }

    #[staticmethod]
    fn merge(py: Python, folders: Vec<PathBuf>, out: PathBuf) -> PyResult<Self> {
        Ok(py.detach(|| merge::merge(&folders, &out))?.into())
    }

    #[staticmethod]
    fn from_text(py: Python, text: &str) -> PyResult<Self> {
        Ok(py.detach(|| stored::read(text.as_bytes(), "the run"))?.into())
    }

    /// A batch of the events from `first` on; empty when there are no more yet.
    fn events(&self, py: Python, first: usize) -> PyResult<Vec<(&'static str, Py<PyAny>)>> {
        let events: Vec<_> =
            self.read(|run| (first..run.log.len()).take(BATCH).map(|at| run.log.event(at)).collect())?;
        events.into_iter().map(|event| for_hook(py, event)).collect()
    }

    /// These events as lines of the run file.
    fn lines(&self, first: usize, end: usize) -> PyResult<String> {
        self.read(|run| (first..end.min(run.log.len())).map(|at| Ok(run.log.line(at)? + "\n")).collect())
    }

    fn report(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.read(stored::report))
    }

    /// A batch of the results from `first` on, and where the next batch starts.
    fn results(&self, first: usize, only_failures: bool) -> PyResult<(Vec<TestResult>, usize)> {
        self.read(|run| {
            let (mut results, mut next) = (Vec::new(), first);
            while let Some(verdict) = run.verdicts.get(next).filter(|_| results.len() < BATCH) {
                if !only_failures || verdict.marker.status().is_failure() {
                    results.push(TestResult(run.result(verdict)?));
                }
                next += 1;
            }
            Ok((results, next))
        })
    }
}
