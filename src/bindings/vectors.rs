//! Vectors whose subject, materializers, assertions and `prepare` are Python's.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use pyo3::call::PyCallArgs;
use pyo3::exceptions::{PyException, PySystemExit};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use super::results::TestResult;
use crate::hosted;
use crate::hosted::registry::{Assertion, Error, Input, Prepare, Registry};
use crate::model::Ending;
use crate::util::text::json;
use crate::vector::{self, Output};

/// `gantlet.vectors` wraps each hook, so that it takes and gives plain values.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Hooks {
    subject: Py<PyAny>,
    prepare: Option<Py<PyAny>>,
    materializers: BTreeMap<String, Py<PyAny>>,
    assertions: BTreeMap<String, Py<PyAny>>,
}

#[derive(Debug, thiserror::Error)]
#[error("{summary}")]
struct Raised {
    summary: String,
    #[source]
    traceback: Error,
}

/// Holds an exception that is not a test failure, such as an interrupt or pytest's skip, to raise it again later.
#[derive(Default)]
struct Caller(OnceLock<PyErr>);

impl Caller {
    fn call<T>(&self, hook: &Py<PyAny>, arguments: impl for<'py> PyCallArgs<'py>) -> Result<T, Error>
    where
        T: for<'a, 'py> FromPyObject<'a, 'py, Error: Into<PyErr>>,
    {
        Python::attach(|py| {
            let called = hook.bind(py).call1(arguments).and_then(|value| value.extract().map_err(Into::into));
            called.map_err(|error| {
                let lines =
                    py.import("gantlet.vectors").and_then(|it| it.call_method1("_described", (error.clone_ref(py),)));
                let (summary, traceback): (String, String) = lines.and_then(|it| it.extract()).unwrap_or_default();
                if !error.is_instance_of::<PyException>(py) && !error.is_instance_of::<PySystemExit>(py) {
                    let _ = self.0.set(error);
                }
                Raised { summary, traceback: traceback.into() }.into()
            })
        })
    }
}

fn plain(input: &Input) -> (String, PathBuf, String) {
    (input.name().into(), input.folder().into(), json(input.config()))
}

#[pyfunction]
pub fn find_vectors(root: PathBuf) -> PyResult<Vec<PathBuf>> {
    Ok(vector::find(&root)?)
}

#[pyfunction]
pub fn run_vector(
    py: Python,
    folder: PathBuf,
    root: PathBuf,
    hooks: Hooks,
    bless: Option<bool>,
    switch: &str,
) -> PyResult<TestResult> {
    let caller = Caller::default();
    let result = py.detach(|| {
        let caller = &caller;
        let on_paths =
            |hook, a: &Path, b: &Path| caller.call::<Py<PyAny>>(hook, (a.to_owned(), b.to_owned())).map(drop);
        let mut registry = Registry::new(|input| {
            let (status, stdout, stderr): (i32, PyBackedBytes, PyBackedBytes) =
                caller.call(&hooks.subject, (plain(input),))?;
            let ending = if status < 0 { Ending::Signal(status.saturating_neg()) } else { Ending::Status(status) };
            Ok(Output { ending, stdout: stdout.to_vec(), stderr: stderr.to_vec() })
        });
        for (suffix, hook) in &hooks.materializers {
            registry = registry.materializer(suffix, move |source, file| on_paths(hook, source, file));
        }
        for (name, hook) in &hooks.assertions {
            let check: Assertion = Box::new(move |input, output, expected| {
                let output = (output.stdout.clone(), output.stderr.clone(), output.exit_code());
                caller.call(hook, (plain(input), output, json(expected)))
            });
            registry.assertions.insert(name.clone(), check);
        }
        registry.bless = bless;
        let prepare = hooks.prepare.as_ref().map(|hook| move |a: &Path, b: &Path| on_paths(hook, a, b));
        hosted::run(&folder, &root, registry, prepare.as_ref().map(|it| it as Prepare), switch)
    });
    caller.0.into_inner().map_or(Ok(TestResult(Arc::new(result))), Err)
}
