//! The small immutable values that reporters and callers receive.

use std::sync::Arc;

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::macros::picklable_methods;
use crate::model;
pub use crate::model::Stats;

/// One test.
#[pyclass(frozen, eq, hash, get_all, module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Case {
    id: String,
    name: String,
    suite: String,
    package: String,
    path: String,
    line: usize,
    labels: Vec<String>,
    points: Option<f64>,
}

impl std::hash::Hash for Case {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

impl From<&Arc<model::Case>> for Case {
    fn from(case: &Arc<model::Case>) -> Self {
        let model::Identity { id, name, suite, package, path, labels, points, .. } = (*case.identity).clone();
        Self { id, name, suite, package, path, line: case.line, labels, points }
    }
}

picklable_methods! {
    class Case;

    fn __repr__(&self) -> String {
        format!("<Case {}>", crate::util::text::visible(self.id.as_bytes()))
    }
}

picklable_methods! {
    class Stats;

    fn __str__(&self) -> String {
        let counts = [
            (self.failed, "failed"),
            (self.invalid, "invalid"),
            (self.errors, if self.errors == 1 { "error" } else { "errors" }),
            (self.skipped, "skipped"),
            (self.cancelled, "cancelled"),
            (self.fatals, "fatal"),
        ];
        let others = counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!(", {count} {word}"));
        let reused = if self.reused > 0 { format!(" ({} reused)", self.reused) } else { String::new() };
        let flaky = if self.flaky > 0 { format!(" ({} flaky)", self.flaky) } else { String::new() };
        format!("{} passed{flaky}{}{reused}", self.passed, others.collect::<String>())
    }

    fn __repr__(&self) -> String {
        format!("<Stats {}>", self.__str__())
    }
}

/// A subpackage, a listed binary or a worker's file. `stats` is None until it ends.
#[pyclass(frozen, eq, module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Suite(pub model::Suite, pub Option<Stats>);

picklable_methods! {
    class Suite;

    getters(self) {
        name: &str = &self.0.suite;
        package: &str = &self.0.package;
        count: usize = self.0.count;
        stats: Option<Stats> = self.1;
    }

    fn __repr__(&self) -> String {
        format!("<Suite {:?}>", self.0.suite)
    }
}

/// One executable with one toolchain, or one target. `stats` is None until it ends.
#[pyclass(frozen, eq, get_all, module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    name: String,
    executable: Option<String>,
    toolchain: Option<String>,
    stats: Option<Stats>,
}

impl Bundle {
    pub fn new(bundle: &model::Bundle, stats: Option<Stats>) -> Self {
        let model::Bundle { bundle: name, executable, toolchain, .. } = bundle.clone();
        Self { name, executable, toolchain, stats }
    }
}

picklable_methods! {
    class Bundle;

    fn __repr__(&self) -> String {
        format!("<Bundle {:?}>", self.name)
    }
}

/// An error in a whole suite, which belongs to no single result.
#[pyclass(frozen, eq, module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Fatal(pub Arc<model::Fatal>);

picklable_methods! {
    class Fatal;

    getters(self) {
        suite: &str = &self.0.suite;
        error: &str = &self.0.error;
        step: model::StepRecord = self.0.step.clone();
    }

    fn __repr__(&self) -> String {
        format!("<Fatal {:?}: {}>", self.0.suite, self.0.error)
    }
}
