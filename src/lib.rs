//! A test harness and grader for any program judged by its output.
//!
//! The modules are the stages of a run: `config`, `discover`, `plan`, `run`, `worker`, `process` and `compare`.
//! They are private, and reached through the Python package. For Rust there is `test_vectors`, under the default
//! feature `test-vectors`.

// Without the bindings, nothing calls the engine.
#![cfg_attr(not(feature = "python"), allow(dead_code, unused_imports))]

#[cfg(feature = "python")]
mod bindings;
mod check;
mod config;
mod discover;
mod grade;
mod judge;
mod model;
mod plan;
mod process;
mod run;
mod sandbox;
mod snapshot;
#[cfg(feature = "test-vectors")]
pub mod test_vectors;
mod util;
mod vector;
mod worker;
