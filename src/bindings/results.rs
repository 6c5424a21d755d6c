//! A result and its steps. Their fields become Python values only when they are read.

use std::sync::Arc;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::findings::{Finding, Memcheck};
use super::macros::picklable_methods;
use crate::judge::diff::{self, Row};
pub use crate::model::StepRecord as Step;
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
    fn with(&self, outcome: &Outcome<model::Words>) -> Self {
        let (identity, bundle, status) = (self.0.identity.clone(), self.0.bundle.clone(), outcome.marker.status());
        Self(Arc::new(model::TestResult { identity, bundle, status, outcome: outcome.clone(), ..*self.0 }))
    }

    fn rows(&self) -> Option<Vec<Row>> {
        let Outcome { expected, actual, first_difference, .. } = &self.0.outcome;
        Some(diff::rows(expected, actual, (*first_difference)?))
    }
}

picklable_methods! {
    class TestResult;

    getters(self) {
        id: &str = &self.0.identity.id;
        name: &str = &self.0.identity.name;
        suite: &str = &self.0.identity.suite;
        package: &str = &self.0.identity.package;
        path: &str = &self.0.identity.path;
        line: usize = self.0.line;
        labels: &[String] = &self.0.identity.labels;
        points: Option<f64> = self.0.identity.points;
        title: Option<&str> = self.0.identity.title.as_deref();
        hint: Option<&str> = self.0.identity.hint.as_deref();
        section: Option<&str> = self.0.identity.section.as_deref();
        score: Option<f64> = self.0.outcome.score;
        bundle: &str = &self.0.bundle.bundle;
        executable: Option<&str> = self.0.bundle.executable.as_deref();
        toolchain: Option<&str> = self.0.bundle.toolchain.as_deref();
        status: &'static str = self.0.status.name();
        marker: &'static str = self.0.outcome.marker.name();
        is_failure: bool = self.0.status.is_failure();
        cause: Option<&str> = self.0.outcome.why.cause.map(Into::into);
        reason: &str = &self.0.outcome.why.reason;
        help: Option<&str> = self.0.outcome.why.help.as_deref();
        reused: bool = self.0.outcome.reused;
        duration_ms: f64 = self.0.outcome.duration_ms;
        steps: Vec<Step> = self.0.outcome.steps.clone();
        expected: &[u8] = self.0.outcome.expected.bytes();
        actual: &[u8] = self.0.outcome.actual.bytes();
        expected_size: u64 = self.0.outcome.expected.size;
        actual_size: u64 = self.0.outcome.actual.size;
        output_offset: u64 = self.0.outcome.actual.offset;
        kept: Option<&str> = self.0.outcome.kept.as_deref();
        /// The other tries of a test that was retried, which all failed.
        failed_tries: Vec<Self> = self.0.outcome.failed_tries.iter().map(|outcome| self.with(outcome)).collect();
        findings: Vec<Finding> = self._memcheck().findings;
        _memcheck: Memcheck = *self.0.outcome.memcheck.clone().unwrap_or_default();
        diff: String = self._diff(false);
        _help_for_student: Option<&str> = self.0.outcome.why.help_for_student();
        _bundle_options: &[String] = &self.0.bundle.bundle_options;
    }



    fn _diff(&self, colour: bool) -> String {
        self.rows().map(|rows| diff::lay_out(&rows, colour)).unwrap_or_default()
    }

    /// The same, with each of its outputs put through a function from bytes to bytes.
    fn _rewritten(&self, rewrite: &Bound<PyAny>) -> PyResult<Self> {
        let mut result = (*self.0).clone();
        result.outcome.rewrite(|bytes| PyResult::Ok(rewrite.call1((bytes,))?.extract::<&[u8]>()?.to_vec()))?;
        Ok(Self(result.into()))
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

picklable_methods! {
    class Step;

    getters(self) {
        name: &str = &self.name;
        command: &[String] = &self.command;
        exit_status: Option<i32> = self.exit_status;
        signal: Option<&str> = self.signal.as_deref();
        duration_ms: f64 = self.duration_ms;
        cpu_ms: Option<f64> = self.cpu_ms;
        peak_memory: Option<u64> = self.peak_memory;
        stdout: &[u8] = self.stdout.bytes();
        stderr: &[u8] = self.stderr.bytes();
        _stderr_tail: &[u8] = self.stderr_tail.as_ref().map_or(b"", model::Excerpt::bytes);
        _stdin: &[u8] = self.stdin.as_ref().map_or(b"", model::Excerpt::bytes);
        _stdin_size: u64 = self.stdin.as_ref().map_or(0, |stdin| stdin.size);
        stdout_size: u64 = self.stdout.size;
        stderr_size: u64 = self.stderr.size;
    }

    fn __repr__(&self) -> String {
        let status = self.exit_status.map(|status| format!("exit {status}"));
        format!("<Step {:?}: {}>", self.name, status.as_deref().or(self.signal()).unwrap_or("did not finish"))
    }
}
