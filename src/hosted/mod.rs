//! A test vector whose subject is a function of the calling program, in Rust or in Python.

// A part of the public API is of no use to Python.
#![cfg_attr(not(feature = "test-vectors"), allow(dead_code))]

mod blessing;
pub mod registry;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;

use crate::model::{
    Bundle, Ending, Excerpt, Identity, Outcome, Reason, Size, StepRecord, TestResult, Vector, milliseconds,
};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::store::Store;
use crate::util::text::shortened;
use crate::vector::{self, Hooks, Output, SUBJECT, Setting, load, name_of, place_of};
use registry::{Error, Input, Prepare, Registry};

/// `switch` names what accepts an output, for advice.
pub fn run(folder: &Path, root: &Path, registry: Registry, prepare: Option<Prepare>, switch: &str) -> TestResult {
    let started = Instant::now();
    let [folder, root] = [folder, root].map(anchored);
    let added: Vec<_> = registry.assertions.keys().map(String::as_str).collect();
    let (outcome, line, labels) = match load(&folder, &root, &added) {
        Ok(vector) => (judge(&vector, &root, registry, prepare, switch), 1, vector.tags),
        Err(fault) => (fault.reason.into(), fault.line, fault.tags),
    };
    let (name, suite) = (name_of(&folder), name_of(&root));
    let bundle = Arc::new(Bundle { bundle: suite.clone(), ..Bundle::default() });
    let (id, package, path) = (name.clone(), suite.clone(), place_of(&folder));
    TestResult {
        identity: Arc::new(Identity { id, name, suite, package, path, labels, ..Identity::default() }),
        line,
        bundle,
        status: outcome.marker.status(),
        position: None,
        outcome: Outcome { duration_ms: milliseconds(started.elapsed()), ..outcome }.in_words(),
    }
}

/// Absolute, since a hook may change the working directory, and ending in a name. A link keeps its own.
fn anchored(path: &Path) -> PathBuf {
    let named = std::path::absolute(path).ok().filter(|path| path.file_name().is_some());
    named.or_else(|| path.canonicalize().ok()).unwrap_or(path.into())
}

fn judge(vector: &Vector, root: &Path, registry: Registry, prepare: Option<Prepare>, switch: &str) -> Outcome {
    if let Err(what) = registry.materializers.keys().try_for_each(|suffix| Vector::check_suffix(suffix)) {
        return (Reason::Hook { hook: "the registry".into(), what }).into();
    }
    let home = scratch::fresh_name(&scratch::base(), "gantlet");
    let scratch = match scratch::Scratch::create(&home) {
        Ok(scratch) => scratch,
        Err(error) => return (Reason::of_harness(&error)).into(),
    };
    let bless = registry.bless.unwrap_or_else(|| std::env::var_os("GANTLET_BLESS").is_some_and(|value| value == "1"));
    let input =
        Input { name: name_of(&vector.folder), folder: scratch.path().into(), config: vector.config.clone().into() };
    let mut host = Host { registry, prepare, input, steps: Vec::new() };
    let setting = Setting { folder: scratch.path(), file_limit: Size(u64::MAX), switch };
    let judged = vector::run(vector, &setting, &mut host);
    let outcome = if bless && !judged.drifted.is_empty() {
        blessing::bless(vector, root, judged, &Store(home.clone()))
    } else {
        judged.outcome
    };
    let _ = scratch::remove(&home);
    Outcome { steps: host.steps, ..outcome }
}

struct Host<'a, 'p> {
    registry: Registry<'a>,
    prepare: Option<Prepare<'p>>,
    input: Input,
    steps: Vec<StepRecord>,
}

fn step(name: &str, started: Instant, ending: Option<Ending>, stdout: &[u8], stderr: &[u8]) -> StepRecord {
    let [stdout, stderr] = [stdout, stderr].map(|bytes| Blob::Held(bytes.into()));
    let record = StepRecord::new(name, ending, [&stdout, &stderr], Excerpt::OF_STEP).unwrap_or_default();
    StepRecord { duration_ms: milliseconds(started.elapsed()), ..record }
}

/// A hook's error or panic is the reason. What lies behind it, such as a traceback, is the stderr of a step.
fn guarded<T>(
    steps: &mut Vec<StepRecord>,
    name: &str,
    hook: &str,
    call: impl FnOnce() -> Result<T, Error>,
) -> Result<T, Reason> {
    let started = Instant::now();
    let error = match catch_unwind(AssertUnwindSafe(call)) {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => error,
        Err(panic) => {
            let said = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            format!("it panicked: {}", said.unwrap_or("with a value that is not text")).into()
        }
    };
    let causes: Vec<_> =
        std::iter::successors(error.source(), |error| error.source()).map(|it| it.to_string()).collect();
    steps.push(step(name, started, None, b"", causes.join("\n").as_bytes()));
    Err(Reason::Hook { hook: hook.into(), what: shortened(error.to_string().as_bytes()) })
}

impl Hooks for Host<'_, '_> {
    fn suffixes(&self) -> Vec<String> {
        self.registry.materializers.keys().cloned().collect()
    }

    fn materialize(&mut self, suffix: &str, source: &Path, file: &Path) -> Result<(), Reason> {
        let build = self.registry.materializers.get_mut(suffix).expect("the suffix is one of `suffixes`");
        guarded(&mut self.steps, "materialize", &format!("the materializer for `{suffix}`"), || build(source, file))
    }

    fn prepare(&mut self) -> Result<(), Reason> {
        let Some(prepare) = self.prepare else { return Ok(()) };
        guarded(&mut self.steps, "prepare", "`prepare`", || prepare(&self.input.snapshot_a(), &self.input.snapshot_b()))
    }

    fn subject(&mut self) -> Result<Output, Reason> {
        let started = Instant::now();
        let output = guarded(&mut self.steps, SUBJECT, "the subject", || (self.registry.subject)(&self.input))?;
        self.steps.push(step(SUBJECT, started, Some(output.ending), &output.stdout, &output.stderr));
        Ok(output)
    }

    fn assert(&mut self, name: &str, output: &Output, expected: &Value) -> Result<Option<String>, Reason> {
        let check = self.registry.assertions.get_mut(name).expect("the manifest was read with these names");
        guarded(&mut self.steps, name, &format!("the assertion `{name}`"), || check(&self.input, output, expected))
    }
}
