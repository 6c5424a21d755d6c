use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;

use super::oracle::Run;
use super::report::{self, Group};
use super::{Scope, Triage};
use crate::bindings::plan::Plan;
use crate::bindings::problems::{PyProblem, problems};
use crate::bindings::record::Record;
use crate::bindings::results::TestResult;
use crate::bindings::run::Pool;
use crate::model::Env;
use crate::util::problem::Problem;

/// A search for the bugs behind a run's failures.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Search(Arc<Triage>);

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct SearchProgress {
    explained: usize,
    total: usize,
    runs: usize,
    /// The size of the example that is being shrunk.
    tokens: usize,
    /// The time ran out while an example was being shrunk.
    is_cut_short: bool,
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct FoundBug(Arc<Triage>, Group);

/// A run whose coverage bears on where a bug is.
#[pyclass(frozen, module = "gantlet._core")]
pub struct Probe(Arc<Triage>, report::Probe);

#[pymethods]
impl Search {
    /// The last three arguments are the fields of `Scope`.
    #[new]
    fn new(
        py: Python,
        plan: &Plan,
        record: &Record,
        pools: (PyRef<Pool>, PyRef<Pool>),
        without: HashSet<String>,
        hidden: HashSet<String>,
        bundles: Option<HashSet<String>>,
    ) -> PyResult<Self> {
        let (pools, scope) = ([pools.0.0.clone(), pools.1.0.clone()], Scope { without, hidden, bundles });
        Ok(Self(Arc::new(py.detach(|| Triage::new(&plan.0, &record.run(), &scope, pools))?)))
    }

    #[getter]
    fn warnings(&self) -> Vec<PyProblem> {
        problems(&self.0.oracle.plan.warnings)
    }

    /// Calls `tick` now and then. Returns whether an interrupt ended the search early.
    fn run(&self, py: Python, seconds: f64, tick: Py<PyAny>) -> PyResult<bool> {
        let (triage, (running, ended), mut raised) = (&self.0, channel::<()>(), None);
        py.detach(|| {
            let ended = ended;
            std::thread::scope(|scope| {
                scope.spawn(move || (triage.search(Duration::from_secs_f64(seconds)), drop(running)));
                while ended.recv_timeout(Duration::from_millis(50)) == Err(RecvTimeoutError::Timeout) {
                    if let Err(error) = Python::attach(|py| py.check_signals().and_then(|()| tick.call0(py))) {
                        raised = Some(error);
                        triage.oracle.interrupt();
                    }
                }
            });
        });
        triage.oracle.resume();
        py.detach(|| triage.run_examples());
        match raised {
            Some(error) if !error.is_instance_of::<PyKeyboardInterrupt>(py) => Err(error),
            raised => Ok(raised.is_some()),
        }
    }

    #[getter]
    fn progress(&self) -> SearchProgress {
        let super::Progress { explained, tokens, is_cut_short } = self.0.progress.lock().unwrap().clone();
        SearchProgress { explained, total: self.0.failed.len(), runs: self.0.oracle.run_count(), tokens, is_cut_short }
    }

    /// The one with the most executables comes first, and then the one with the most tests.
    fn bugs(&self) -> Vec<FoundBug> {
        self.0.groups().into_iter().map(|group| FoundBug(self.0.clone(), group)).collect()
    }

    /// The fewest tests that show every bug of every executable, and whether fewer are impossible.
    fn smallest_suite(&self, py: Python) -> (Vec<String>, bool) {
        py.detach(|| self.0.smallest_suite(&self.0.groups()))
    }

    /// A folder that probes may write in.
    #[getter]
    fn folder(&self) -> PathBuf {
        self.0.oracle.coverage.clone()
    }
}

impl FoundBug {
    fn failures_at(&self, places: &[usize]) -> Vec<TestResult> {
        places.iter().map(|at| TestResult(self.0.failed[*at].result.clone())).collect()
    }

    fn program(&self) -> super::test::Program {
        let found = self.0.found.lock().unwrap();
        let (bug, failed) = (&found.0[self.1.bug], &self.0.failed);
        let whole = || Some(failed[bug.origin].subject.as_ref()?.test.program.clone());
        bug.example.clone().ok().or_else(whole).unwrap_or_default()
    }
}

#[pymethods]
impl FoundBug {
    /// The failures that it explains best. Like those below, they lack their steps and outputs.
    #[getter]
    fn failures(&self) -> Vec<TestResult> {
        self.failures_at(&self.1.failures)
    }

    #[getter]
    fn caught_by(&self) -> Vec<TestResult> {
        self.failures_at(&self.1.caught_by)
    }

    /// The failure that its example comes from.
    #[getter]
    fn origin(&self) -> TestResult {
        TestResult(self.0.failed[self.0.found.lock().unwrap().0[self.1.bug].origin].result.clone())
    }

    /// Why its example is a whole test, if it is.
    #[getter]
    fn obstacle(&self) -> Option<&'static str> {
        self.0.found.lock().unwrap().0[self.1.bug].example.as_ref().err().map(Into::into)
    }

    /// The innermost frames of its stack trace, each as `file:line`.
    #[getter]
    fn stack(&self) -> Vec<String> {
        self.0.found.lock().unwrap().0[self.1.bug].failure.symptom.stack.clone()
    }

    #[getter]
    fn source(&self) -> Vec<u8> {
        self.program().source
    }

    #[getter]
    fn stdin(&self) -> Vec<u8> {
        self.program().stdin
    }

    /// The sizes in tokens of the test that it was cut from, and of the example.
    #[getter]
    fn sizes(&self) -> (usize, usize) {
        let origin = &self.0.failed[self.0.found.lock().unwrap().0[self.1.bug].origin];
        (origin.subject.as_ref().map_or(0, |it| it.test.program.token_count()), self.program().token_count())
    }

    /// The example's result for each program that has the bug, or the run's own if it was not shrunk.
    fn results(&self, record: &Record) -> PyResult<Vec<TestResult>> {
        let (run, found) = (record.run(), self.0.found.lock().unwrap());
        let bug = &found.0[self.1.bug];
        let own = || run.result(&run.verdicts[self.0.failed[bug.origin].position]);
        let results = if bug.results.is_empty() { vec![own()?] } else { bug.results.clone() };
        Ok(results.into_iter().map(TestResult).collect())
    }

    /// Whether a solution or a reference says what its example should give.
    #[getter]
    fn has_solution(&self) -> bool {
        self.0.found.lock().unwrap().0[self.1.bug].holders.first().is_some_and(|subject| subject.solution.is_some())
    }

    /// The example as a whole test at `path`, after any files that go beside it.
    fn whole_test(&self, py: Python, path: PathBuf) -> PyResult<Vec<(PathBuf, Vec<u8>)>> {
        let written = py.detach(|| self.0.whole_test(self.1.bug, &path));
        Ok(written.map_err(|why| Problem::error("not-shrunk", why.reason, why.help))?)
    }

    /// The first is the example itself. The others take some runs to find, and are left out unless `all` is true.
    fn probes(&self, py: Python, all: bool) -> Vec<Probe> {
        py.detach(|| self.0.probes(&self.1, all)).into_iter().map(|probe| Probe(self.0.clone(), probe)).collect()
    }
}

#[pymethods]
impl Probe {
    #[getter]
    fn fails(&self) -> bool {
        self.1.fails
    }

    /// It differs from the example in one token.
    #[getter]
    fn is_variant(&self) -> bool {
        self.1.is_variant
    }

    /// The executable, and its runtime library if it has one.
    #[getter]
    fn objects(&self) -> Vec<PathBuf> {
        self.1
            .subject
            .setup
            .source
            .iter()
            .flat_map(|it| [it.path.clone()].into_iter().chain(it.runtime.clone()))
            .collect()
    }

    fn run(&self, py: Python, env: Env) {
        let run = Run { is_patient: true, env: Some(&env) };
        py.detach(|| self.0.oracle.run_program(&self.1.subject, &self.1.program, &[], run));
    }
}
