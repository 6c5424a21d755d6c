//! Test vectors for a Rust crate: folders of inputs, each with a manifest and the output that it should give.
//!
//! A vector's inputs are copied to a temporary folder, and its `.zip.d`, `.tar.d`, `.tar.gz.d`, `.tgz.d` and `.gz.d`
//! folders are built there. Then come `prepare`, the subject, the manifest's assertions and the snapshots. With
//! `GANTLET_BLESS=1`, snapshots that are missing or differ are written, and each change is shown on stderr. What they
//! held is kept in `.gantlet/` in the root, for `gantlet bless --undo ROOT`. Nothing else ever changes a vector.
//!
//! ```
//! use gantlet::test_vectors::{Registry, discover_vectors, run_vector};
//!
//! # let temporary = tempfile::tempdir()?;
//! # let root = temporary.path();
//! # std::fs::create_dir_all(root.join("greeting/expected-output"))?;
//! # for (name, text) in [("manifest.toml", ""), ("in.txt", "hi"), ("expected-output/stdout.snap", "HI")] {
//! #     std::fs::write(root.join("greeting").join(name), text)?;
//! # }
//! fn registry() -> Registry<'static> {
//!     Registry::new(|input| Ok(std::fs::read_to_string(input.folder().join("in.txt"))?.to_uppercase()))
//! }
//!
//! for vector in discover_vectors(root)? {
//!     run_vector(&vector, root, registry, None)?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! That loop stops at the first failure. [`harness`] makes each vector a test of its own.

#![warn(missing_docs)]

mod failure;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

pub use failure::Failure;
use libtest_mimic::{Arguments, Trial};
pub use serde_json::Value;

pub use crate::hosted::registry::{Error, Input, Prepare, Registry};
pub use crate::vector::Output;
use crate::{hosted, vector};

/// The folder of each vector in `root`, by name. An incomplete vector is listed too, and fails when it is run.
///
/// # Errors
///
/// If `root` cannot be read, or holds no vector.
pub fn discover_vectors(root: impl AsRef<Path>) -> Result<Vec<PathBuf>, Failure> {
    vector::find(root.as_ref()).map_err(|problem| Failure::of_root(root.as_ref(), problem))
}

/// Runs one vector, with the defaults in `root`'s manifest.
///
/// # Errors
///
/// If the vector does not pass, for whatever reason.
pub fn run_vector<'a>(
    vector: impl AsRef<Path>,
    root: impl AsRef<Path>,
    registry_builder: impl FnOnce() -> Registry<'a>,
    prepare: Option<Prepare<'_>>,
) -> Result<(), Failure> {
    let result = hosted::run(vector.as_ref(), root.as_ref(), registry_builder(), prepare, "`GANTLET_BLESS=1`");
    if result.outcome.is_failure() { Err(Failure::of_vector(result)) } else { Ok(()) }
}

/// The `main` of a test target with `harness = false`. Each vector is a test, under `cargo test` and nextest.
///
/// ```no_run
/// use gantlet::test_vectors::{Registry, harness};
///
/// fn main() -> std::process::ExitCode {
///     harness("test-vectors", || Registry::new(|input| Ok(input.name().to_owned())), None)
/// }
/// ```
#[must_use = "return it from `main`, or a failed vector will not fail the tests"]
pub fn harness(
    root: impl AsRef<Path>,
    registry_builder: impl Fn() -> Registry<'static> + Send + Sync + 'static,
    prepare: Option<Prepare<'static>>,
) -> ExitCode {
    let builder = Arc::new(registry_builder);
    let trial = |folder: PathBuf| {
        let (root, builder) = (root.as_ref().to_owned(), builder.clone());
        Trial::test(vector::name_of(&folder), move || Ok(run_vector(folder, root, &*builder, prepare)?))
    };
    let trials = match discover_vectors(&root) {
        Ok(vectors) => vectors.into_iter().map(trial).collect(),
        Err(failure) => vec![Trial::test("discover_vectors", || Err(failure.into()))],
    };
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
