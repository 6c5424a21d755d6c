//! What a run tells its reporters. Written a line each, these events are also the run file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Identity, Marker, Outcome, Protection, Provenance, Status, StepRecord, Words};

/// The version of the run file and of the JSON reports.
pub const FORMAT: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Event {
    RunStart(Arc<Header>),
    BundleStart(Arc<Bundle>),
    SuiteStart(Arc<Suite>),
    TestResult(Arc<TestResult>),
    Fatal(Arc<Fatal>),
    SuiteEnd(Arc<End<Suite>>),
    BundleEnd(Arc<End<Bundle>>),
    RunEnd(Arc<End<Closing>>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub format: u32,
    pub version: String,
    #[serde(default = "Header::regular")]
    pub mode: String,
    #[serde(default, deserialize_with = "crate::util::files::stored_path")]
    pub config: Option<String>,
    /// The name of the reference executable.
    pub solution: Option<String>,
    /// The names of the instructor's faulty builds.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub faulty: Vec<String>,
    pub planned: usize,
    pub seed: Option<u64>,
    /// The command-line options that bear on verdicts, for a rerun.
    pub options: Vec<String>,
    /// The command-line words that left tests, executables or toolchains out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub selection: Vec<String>,
    /// None if the sandbox was off.
    pub sandbox: Option<Protection>,
    /// The config accepts marks from programs that are not confined.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allows_unconfined: bool,
    /// What preparing the class found of each team. It is kept here so that the run alone gives the same marks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<serde_json::Value>,
    /// A tournament's groups of tests that are near copies, by their ids. The files may be gone by a regrade.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub near_copies: Vec<Vec<String>>,
    /// Hashing takes time, so only a run that is graded, journalled or sharded has this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Provenance>,
    /// The targets that are worth points, in the config's order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sections: Vec<super::Section>,
}

impl Header {
    /// The two kinds of run that can be marked.
    pub const TOURNAMENT: &str = "tournament";
    pub const PERF: &str = "perf";

    pub fn regular() -> String {
        "regular".into()
    }

    /// Whether it is a shard, or leaves out tests, executables or toolchains.
    pub fn is_partial(&self) -> bool {
        !self.selection.is_empty() || self.provenance.as_ref().and_then(|made| made.shard).is_some_and(|it| it.of > 1)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Bundle {
    pub bundle: String,
    pub executable: Option<String>,
    pub toolchain: Option<String>,
    /// The command-line options that pick this bundle out, for a rerun.
    pub bundle_options: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Suite {
    pub suite: String,
    pub package: String,
    pub count: usize,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    #[serde(flatten)]
    pub identity: Arc<Identity>,
    pub line: usize,
    #[serde(flatten)]
    pub bundle: Arc<Bundle>,
    pub status: Status,
    /// In a shard, its job's place among those of all the shards.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<u32>,
    #[serde(flatten)]
    pub outcome: Outcome<Words>,
}

/// An error in a whole suite, which belongs to no single result.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fatal {
    pub suite: String,
    pub error: String,
    /// The process, with its stderr and what it printed after its last result.
    #[serde(default)]
    pub step: StepRecord,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub position: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Closing {
    pub duration_ms: f64,
    pub interrupted: bool,
    /// How many more runs were made of its jobs, to notice chance. None if it was not sampled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub samples: Option<usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsteady: Vec<Unsteady>,
    /// The tests and programs that were changed while it ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub changed: Vec<String>,
}

/// A job that passed in some of its runs, and failed in others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Unsteady {
    pub executable: String,
    /// Empty for a test that has none.
    pub toolchain: String,
    pub id: String,
    pub passes: u32,
    pub runs: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct End<T> {
    #[serde(flatten)]
    pub of: T,
    pub stats: Stats,
}

/// Counts of results. The six from `passed` to `cancelled` add up to `total`.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, eq, get_all, module = "gantlet"))]
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub invalid: usize,
    pub errors: usize,
    pub skipped: usize,
    pub cancelled: usize,
    pub fatals: usize,
    pub suites: usize,
    /// How many of the results came from the journal.
    #[serde(default)]
    pub reused: usize,
    /// How many of the passes came only after a failure.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub flaky: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Stats {
    pub fn add(&mut self, marker: Marker) {
        self.total += 1;
        self.flaky += usize::from(marker == Marker::Flaky);
        *match marker.status() {
            Status::Pass => &mut self.passed,
            Status::Fail => &mut self.failed,
            Status::Invalid => &mut self.invalid,
            Status::Error => &mut self.errors,
            Status::Skip => &mut self.skipped,
            Status::Cancelled => &mut self.cancelled,
        } += 1;
    }
}
