//! A config that is being served.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use super::problems::{PyProblem, problems};
use super::project::{Options, Plan, Project, dialect_of};
use super::results::TestResult;
use super::run::Pool;
use crate::config;
use crate::discover::posted::{Posted, feeds_itself};
use crate::model::{Body, Step, Toolchain};
use crate::plan::service::{self, Choice, Published, files_of, runs_under};
use crate::worker::Errands;

/// Its name, program, arguments and output; and whether it allows errors, reads the input and uses the runtime.
type StepRow = (String, String, Vec<String>, Option<String>, bool, bool, bool);
/// Its name, its toolchains, the comment marker if its tests use `CHECK:`, and whether each is its own stdin.
type TargetRow<'a> = (&'a str, Vec<&'a str>, Option<&'a str>, bool);
type TestRow = (String, String, Vec<u8>, (Vec<u8>, bool), (Vec<u8>, bool));

#[pyclass(frozen, module = "gantlet._core")]
pub struct Service(service::Service);

impl Service {
    fn toolchain(&self, name: &str) -> Option<&Toolchain> {
        self.0.project.toolchains.iter().find(|toolchain| toolchain.name == name)
    }
}

#[pymethods]
impl Service {
    #[new]
    fn new(
        py: Python,
        path: PathBuf,
        command: &str,
        others: Vec<PyRef<Project>>,
        options: Options,
        pool: &Pool,
    ) -> PyResult<Self> {
        let (others, options): (Vec<_>, _) = (others.iter().map(|other| &*other.0).collect(), options.try_into()?);
        Ok(Self(
            py.detach(|| service::Service::open(config::load(&path, dialect_of(command))?, &others, options, &pool.0))?,
        ))
    }

    #[getter]
    fn warnings(&self) -> Vec<PyProblem> {
        problems(&self.0.warnings)
    }

    #[getter]
    fn jobs(&self) -> usize {
        self.0.options.slots()
    }

    #[getter]
    fn executables(&self) -> Vec<&str> {
        self.0.executables()
    }

    #[getter]
    fn toolchains(&self) -> Vec<(&str, Vec<StepRow>)> {
        let veiled = |word: &String| self.0.veil.text(word);
        let row = |Step { name, typed, allow_error, reads_input, .. }: &Step| {
            let (arguments, output) = (typed.arguments.iter().map(veiled).collect(), typed.output.as_ref().map(veiled));
            (name.clone(), veiled(&typed.program), arguments, output, *allow_error, *reads_input, typed.uses_runtime)
        };
        let toolchains = self.0.toolchains().into_iter().filter_map(|name| self.toolchain(name));
        toolchains.map(|toolchain| (toolchain.name.as_str(), toolchain.steps.iter().map(row).collect())).collect()
    }

    #[getter]
    fn targets(&self) -> Vec<TargetRow<'_>> {
        let row = |index: usize| {
            let (target, convention) = (&self.0.project.targets[index], &files_of(&self.0.project, index).convention);
            let toolchains = self.0.toolchains().into_iter().filter(|name| runs_under(target, name)).collect();
            let comment = convention.stdout.is_none().then_some(convention.comment.as_str());
            (target.name.as_str(), toolchains, comment, feeds_itself(convention))
        };
        (0..self.0.project.targets.len()).map(row).collect()
    }

    fn publish(
        &self,
        py: Python,
        selector: String,
        largest: u64,
        pool: &Pool,
    ) -> PyResult<(Vec<TestRow>, Vec<PyProblem>)> {
        let (tests, warnings) = py.detach(|| {
            self.0.publish(selector, largest, &Errands { pool: pool.0.clone(), slots: 1, is_interrupted: &|| false })
        })?;
        let row = |Published { id, target, source, stdin, expected }| (id, target, source, stdin, expected);
        Ok((tests.into_iter().map(row).collect(), problems(&warnings)))
    }

    /// The names are an executable's, a toolchain's and a target's. Says also whether the test states its output.
    fn plan(
        &self,
        py: Python,
        names: [String; 3],
        source: &[u8],
        stdin: &[u8],
        expected: &[u8],
    ) -> PyResult<(Plan, bool)> {
        let [executable, toolchain, target] = names.each_ref().map(String::as_str);
        let posted = Posted { source: source.into(), stdin: stdin.into(), expected: expected.into() };
        let plan = py.detach(|| self.0.plan(&Choice { executable, toolchain, target }, posted))?;
        let states_output = matches!(&plan.jobs[0].case.body, Body::File(test) if test.states_output());
        Ok((Plan(Arc::new(plan), py.None()), states_output))
    }

    /// What a client may see of its result.
    fn veiled(&self, py: Python, result: &TestResult) -> TestResult {
        let toolchain = result.0.bundle.toolchain.as_deref().and_then(|name| self.toolchain(name));
        TestResult(Arc::new(
            py.detach(|| self.0.veil.result(&result.0, toolchain.map_or(0, |toolchain| toolchain.steps.len()))),
        ))
    }
}
