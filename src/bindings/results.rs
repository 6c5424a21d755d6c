//! A result and its steps. Their fields become Python values only when they are read.

use std::sync::Arc;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::findings::{Finding, Memcheck};
use super::values::picklable_methods;
use crate::judge::diff::{self, Row};
use crate::model::{self, Outcome};
use crate::util::text::visible;

/// How one job ended.
#[pyclass(frozen, eq, name = "Result", module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct TestResult(pub Arc<model::TestResult>);

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct DiffRow {
    /// `same`, `expected`, `actual` or `note`.
    kind: &'static str,
    expected_line: Option<u64>,
    actual_line: Option<u64>,
    /// Its text, in pieces that are `plain`, `changed` or a `note`.
    parts: Vec<(&'static str, String)>,
}

impl TestResult {
    fn rows(&self) -> Option<Vec<Row>> {
        let Outcome { expected, actual, first_difference, .. } = &self.0.outcome;
        Some(diff::rows(expected, actual, (*first_difference)?))
    }
}

picklable_methods! {
    impl TestResult {
        #[getter]
        fn id(&self) -> &str {
            &self.0.identity.id
        }

        #[getter]
        fn name(&self) -> &str {
            &self.0.identity.name
        }

        #[getter]
        fn suite(&self) -> &str {
            &self.0.identity.suite
        }

        #[getter]
        fn package(&self) -> &str {
            &self.0.identity.package
        }

        #[getter]
        fn path(&self) -> &str {
            &self.0.identity.path
        }

        #[getter]
        fn line(&self) -> usize {
            self.0.line
        }

        #[getter]
        fn labels(&self) -> &[String] {
            &self.0.identity.labels
        }

        #[getter]
        fn points(&self) -> Option<f64> {
            self.0.identity.points
        }

        #[getter]
        fn bundle(&self) -> &str {
            &self.0.bundle.bundle
        }

        #[getter]
        fn executable(&self) -> Option<&str> {
            self.0.bundle.executable.as_deref()
        }

        #[getter]
        fn toolchain(&self) -> Option<&str> {
            self.0.bundle.toolchain.as_deref()
        }

        #[getter]
        fn status(&self) -> &'static str {
            self.0.status.name()
        }

        #[getter]
        fn marker(&self) -> &'static str {
            self.0.outcome.marker.name()
        }

        #[getter]
        fn is_failure(&self) -> bool {
            self.0.status.is_failure()
        }

        #[getter]
        fn cause(&self) -> Option<&str> {
            self.0.outcome.why.cause.map(Into::into)
        }

        #[getter]
        fn reason(&self) -> &str {
            &self.0.outcome.why.reason
        }

        #[getter]
        fn help(&self) -> Option<&str> {
            self.0.outcome.why.help.as_deref()
        }

        #[getter]
        fn reused(&self) -> bool {
            self.0.outcome.reused
        }

        #[getter]
        fn duration_ms(&self) -> f64 {
            self.0.outcome.duration_ms
        }

        #[getter]
        fn steps(&self) -> Vec<Step> {
            self.0.outcome.steps.iter().cloned().map(Step).collect()
        }

        #[getter]
        fn expected(&self) -> &[u8] {
            self.0.outcome.expected.bytes()
        }

        #[getter]
        fn actual(&self) -> &[u8] {
            self.0.outcome.actual.bytes()
        }

        #[getter]
        fn expected_size(&self) -> u64 {
            self.0.outcome.expected.size
        }

        #[getter]
        fn actual_size(&self) -> u64 {
            self.0.outcome.actual.size
        }

        #[getter]
        fn output_offset(&self) -> u64 {
            self.0.outcome.actual.offset
        }

        #[getter]
        fn kept(&self) -> Option<&str> {
            self.0.outcome.kept.as_deref()
        }

        #[getter]
        fn findings(&self) -> Vec<Finding> {
            self.0.outcome.memcheck.iter().flat_map(|found| &found.findings).cloned().map(Finding).collect()
        }

        #[getter]
        fn _memcheck(&self) -> Memcheck {
            let model::Memcheck { programs, count, leaked_bytes, .. } =
                *self.0.outcome.memcheck.clone().unwrap_or_default();
            Memcheck { programs, count, leaked_bytes }
        }

        #[getter]
        fn diff(&self) -> String {
            self._diff(false)
        }

        #[getter]
        fn _bundle_options(&self) -> &[String] {
            &self.0.bundle.bundle_options
        }

        fn _diff(&self, colour: bool) -> String {
            self.rows().map(|rows| diff::lay_out(&rows, colour)).unwrap_or_default()
        }

        fn _diff_rows(&self) -> Vec<DiffRow> {
            let convert = |Row { kind, expected_line, actual_line, parts }| {
                let kind = ["same", "expected", "actual", "note"][kind as usize];
                let named = |(style, text)| (["plain", "changed", "note"][style as usize], text);
                DiffRow { kind, expected_line, actual_line, parts: parts.into_iter().map(named).collect() }
            };
            self.rows().into_iter().flatten().map(convert).collect()
        }

        fn _repr_html_<'py>(this: &Bound<'py, Self>) -> PyResult<Bound<'py, PyAny>> {
            this.py().import("gantlet._views.pages.notebook")?.call_method1("result_html", (this,))
        }

        fn __hash__(&self) -> u64 {
            use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
            BuildHasherDefault::<DefaultHasher>::new().hash_one((self.id(), self.bundle()))
        }

        fn __repr__(&self) -> String {
            let colon = if self.reason().is_empty() { "" } else { ": " };
            format!("<Result {} {}{colon}{}>", self.marker(), visible(self.id().as_bytes()), self.reason())
        }
    }
}

/// One process of a job.
#[pyclass(frozen, eq, module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Step(pub model::StepRecord);

picklable_methods! {
    impl Step {
        #[getter]
        fn name(&self) -> &str {
            &self.0.name
        }

        #[getter]
        fn command(&self) -> &[String] {
            &self.0.command
        }

        #[getter]
        fn exit_status(&self) -> Option<i32> {
            self.0.exit_status
        }

        #[getter]
        fn signal(&self) -> Option<&str> {
            self.0.signal.as_deref()
        }

        #[getter]
        fn duration_ms(&self) -> f64 {
            self.0.duration_ms
        }

        #[getter]
        fn cpu_ms(&self) -> Option<f64> {
            self.0.cpu_ms
        }

        #[getter]
        fn peak_memory(&self) -> Option<u64> {
            self.0.peak_memory
        }

        #[getter]
        fn stdout(&self) -> &[u8] {
            self.0.stdout.bytes()
        }

        #[getter]
        fn stderr(&self) -> &[u8] {
            self.0.stderr.bytes()
        }

        #[getter]
        fn _stderr_tail(&self) -> &[u8] {
            self.0.stderr_tail.as_ref().map_or(b"", model::Excerpt::bytes)
        }

        #[getter]
        fn stdout_size(&self) -> u64 {
            self.0.stdout.size
        }

        #[getter]
        fn stderr_size(&self) -> u64 {
            self.0.stderr.size
        }

        fn __repr__(&self) -> String {
            let status = self.0.exit_status.map(|status| format!("exit {status}"));
            format!("<Step {:?}: {}>", self.0.name, status.as_deref().or(self.signal()).unwrap_or("did not finish"))
        }
    }
}
