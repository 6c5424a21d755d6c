use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::PyDict;

pub use super::published::PublishedTest;
use super::{Choice, files_of, runs_under};
use crate::bindings::macros::python_methods;
use crate::bindings::options;
use crate::bindings::problems::{PyProblem, problems};
use crate::bindings::project::{Project, dialect_of};
use crate::bindings::results::TestResult;
use crate::bindings::run::Pool;
use crate::config;
use crate::discover::posted::{Posted, feeds_itself};
use crate::model::{Body, Job, Planned, Report, Step, Toolchain};
use crate::schedule::{Session, Ticket};

/// A step as its config spells it, less the server's paths.
#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct ServedStep {
    name: String,
    program: String,
    arguments: Vec<String>,
    output: Option<String>,
    allows_error: bool,
    reads_input: bool,
    uses_runtime: bool,
}

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct ServedTarget {
    name: String,
    toolchains: Vec<String>,
    /// The comment marker, if its tests use `CHECK:`.
    comment: Option<String>,
    /// Each test is its own stdin.
    feeds_itself: bool,
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct PostedTest {
    planned: Planned,
    job: Result<Job, Report>,
    #[pyo3(get)]
    states_output: bool,
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Service(super::Service);

impl Service {
    fn toolchain(&self, name: &str) -> Option<&Toolchain> {
        self.0.plan.project.toolchains.iter().find(|toolchain| toolchain.name == name)
    }
}

python_methods! {
    class Service;

    getters(self) {
        warnings: Vec<PyProblem> = problems(&self.0.plan.warnings);
        jobs: usize = self.0.plan.options.slots();
        executables: Vec<&str> = self.0.executables();
        toolchains: Vec<&str> = self.0.toolchains();
    }

    #[new]
    fn new(
        path: PathBuf,
        command: &str,
        others: Vec<PyRef<Project>>,
        options: &Bound<PyDict>,
        pool: &Pool,
    ) -> PyResult<Self> {
        let (py, others, options) =
            (options.py(), Vec::from_iter(others.iter().map(|it| &*it.0)), options::read(options)?);
        Ok(Self(
            py.detach(|| super::Service::open(config::load(&path, dialect_of(command))?, &others, options, &pool.0))?,
        ))
    }

    fn steps(&self, toolchain: &str) -> Vec<ServedStep> {
        let redacted = |word: &String| self.0.redactor.text(word);
        let served = |Step { name, typed, allow_error, reads_input, .. }: &Step| ServedStep {
            name: name.clone(),
            program: redacted(&typed.program),
            arguments: typed.arguments.iter().map(redacted).collect(),
            output: typed.output.as_ref().map(redacted),
            allows_error: *allow_error,
            reads_input: *reads_input,
            uses_runtime: typed.uses_runtime,
        };
        self.toolchain(toolchain).into_iter().flat_map(|toolchain| &toolchain.steps).map(served).collect()
    }

    #[getter]
    fn targets(&self) -> Vec<ServedTarget> {
        let project = &self.0.plan.project;
        let served = |index: usize| {
            let (target, convention) = (&project.targets[index], &files_of(project, index).convention);
            ServedTarget {
                name: target.name.clone(),
                toolchains: self
                    .0
                    .toolchains()
                    .into_iter()
                    .filter(|it| runs_under(target, it))
                    .map(Into::into)
                    .collect(),
                comment: convention.stdout.is_none().then(|| convention.comment.clone()),
                feeds_itself: feeds_itself(convention),
            }
        };
        (0..project.targets.len()).map(served).collect()
    }

    fn publish(
        &self,
        py: Python,
        selector: String,
        largest: u64,
        pool: &Pool,
    ) -> PyResult<(Vec<PublishedTest>, Vec<PyProblem>)> {
        let (tests, warnings) = py.detach(|| self.0.publish(selector, largest, &Session::new(pool.0.clone(), 1)))?;
        Ok((tests, problems(&warnings)))
    }

    /// The names are an executable's, a toolchain's and a target's.
    fn read_posted(
        &self,
        py: Python,
        names: [String; 3],
        source: &[u8],
        stdin: &[u8],
        expected: &[u8],
    ) -> PyResult<PostedTest> {
        let [executable, toolchain, target] = names.each_ref().map(String::as_str);
        let posted = Posted { source: source.into(), stdin: stdin.into(), expected: expected.into() };
        py.detach(|| {
            let planned = self.0.read_posted(&Choice { executable, toolchain, target }, posted)?;
            let states_output = matches!(&planned.case.body, Body::File(test) if test.states_output());
            Ok(PostedTest { job: self.0.plan.job(&planned), planned, states_output })
        })
    }

    /// What a client may see of its result.
    fn redacted(&self, py: Python, result: &TestResult) -> TestResult {
        let toolchain = result.0.bundle.toolchain.as_deref().and_then(|name| self.toolchain(name));
        let steps = toolchain.map_or(0, |toolchain| toolchain.steps.len());
        TestResult(Arc::new(py.detach(|| self.0.redactor.result(&result.0, steps))))
    }
}

/// The one session that runs the posted tests of every config.
#[pyclass(frozen, module = "gantlet._core")]
pub struct TestRunner(Arc<Session>);

#[pymethods]
impl TestRunner {
    #[new]
    fn new(pool: &Pool, jobs: usize) -> Self {
        Self(Arc::new(Session::new(pool.0.clone(), jobs)))
    }

    fn submit(&self, test: &PostedTest) -> PendingTest {
        let ticket = self.0.submit(test.job.clone());
        PendingTest { session: self.0.clone(), ticket, planned: test.planned.clone() }
    }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct PendingTest {
    session: Arc<Session>,
    ticket: Ticket,
    planned: Planned,
}

#[pymethods]
impl PendingTest {
    /// Returns once nothing of the test is left running.
    fn wait(&self, py: Python) -> TestResult {
        let Some(Report::One(outcome)) = py.detach(|| self.session.report_of(self.ticket, Duration::MAX)) else {
            unreachable!("a test file has one outcome")
        };
        TestResult(Arc::new(self.planned.result(*outcome)))
    }

    fn cancel(&self) {
        self.session.cancel(self.ticket);
    }
}
