//! What valgrind found.

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::macros::picklable_methods;
use crate::model;

/// The programs that valgrind watched in one job, and the totals of what it found.
#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct Memcheck {
    pub programs: Vec<String>,
    pub count: usize,
    pub leaked_bytes: u64,
}

/// One leak or invalid access. `function`, `file` and `line` give the innermost frame in the user's code.
#[pyclass(frozen, eq, module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Finding(pub model::Finding);

picklable_methods! {
    class Finding;

    getters(self) {
        kind: &str = &self.0.kind;
        what: &str = &self.0.what;
        bytes: Option<u64> = self.0.bytes;
        step: &str = &self.0.step;
        function: Option<&str> = self.0.place()?.function.as_deref();
        file: Option<&str> = self.0.place()?.file.as_deref();
        line: Option<u64> = self.0.place()?.line;
        stack: Vec<String> = self.0.stack.iter().map(ToString::to_string).collect();
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        format!("<Finding {}>", crate::util::text::visible(self.0.what.as_bytes()))
    }
}
