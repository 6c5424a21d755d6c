//! A test harness and grader for any program judged by its output.
//!
//! The modules are private, and reached through the Python package. For Rust there is `test_vectors`, under the default
//! feature `test-vectors`.

// Without the bindings, nothing calls the engine.
#![cfg_attr(not(feature = "python"), allow(dead_code, unused_imports))]

// The layers, lowest first. Each may use only those above it in this list, and `tests/layers.rs` holds them to that.
mod util;
mod model;
mod state;
mod judge;
mod process;
mod config;
mod vector;
mod worker;
mod schedule;
mod discover;
mod snapshot;
mod hosted;
mod sandbox;
mod plan;
mod run;
mod grade;
mod check;
#[cfg(feature = "python")]
mod bindings;

/// This file is the only one that names a mode from outside its folder.
mod modes {
    pub(crate) mod bless;
    pub(crate) mod class;
    pub(crate) mod debug;
    pub(crate) mod memcheck;
    pub(crate) mod perf;
    pub(crate) mod serve;
    pub(crate) mod tournament;
    pub(crate) mod triage;
    pub(crate) mod watch;
}

#[cfg(feature = "test-vectors")]
pub mod test_vectors;

// Clippy reads the fuzz targets too, so that they keep up with the code that they call.
#[cfg(any(fuzzing, clippy))]
#[path = "../tests/fuzz/targets/mod.rs"]
pub mod fuzzing;

/// The extension module `gantlet._core`.
#[cfg(feature = "python")]
#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::bindings::{
        authoring::{check, config_data, to_toml, toml_data, toml_text},
        findings::{Finding, Memcheck},
        grade::{
            Entrant, GradedTest, HandMark, JobIndex, ManualPart, MarkChange, Marks, Package, Policy, Scores, Section,
            SingleJob, SingleScore, SlipDays, Standing, Submission, SubmissionState, Tally, TimedProgram, UnsteadyJob,
        },
        options::{RunOption, run_options, seconds},
        plan::{Mode, Plan},
        problems::PyProblem,
        project::{ClassTable, Project},
        record::Record,
        remote::{Lender, RemoteWorker, hash_file},
        results::{DiffRow, Step, TestResult},
        run::{Execution, Pool, Progress, Stretch},
        util::{guess, nearest, remove, serve, spare_other_mode, suggest, visible},
        values::{Bundle, Case, Fatal, Stats, Suite},
        vectors::{find_vectors, run_vector},
    };
    #[pymodule_export]
    use crate::modes::{
        bless::python::{Blessing, Change, Undone, bless_mode, undo_blessing},
        class::python::{Built, run_builds},
        debug::python::{Stopped, stop_before_failure},
        memcheck::python::memcheck_mode,
        perf::python::{Spread, TimedJob, TimedStep, Timings, perf_mode},
        serve::python::{PendingTest, PostedTest, PublishedTest, ServedStep, ServedTarget, Service, TestRunner},
        tournament::python::tournament_mode,
        triage::python::{FoundBug, Probe, Search, SearchProgress},
        watch::python::{Scan, WatchList, watch_mode},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_export]
    const STEP_SCRIPT: &str = crate::model::STEP_SCRIPT;

    #[pymodule_export]
    const RUN_FILE: &str = crate::run::stored::NAME;

    #[pymodule_export]
    const SCRATCH_PATTERN: &str = crate::process::scratch::PATTERN;
}
