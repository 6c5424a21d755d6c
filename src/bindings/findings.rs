//! What valgrind found.

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::values::picklable_methods;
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
    impl Finding {
        #[getter]
        fn kind(&self) -> &str {
            &self.0.kind
        }

        #[getter]
        fn what(&self) -> &str {
            &self.0.what
        }

        #[getter]
        fn bytes(&self) -> Option<u64> {
            self.0.bytes
        }

        #[getter]
        fn step(&self) -> &str {
            &self.0.step
        }

        #[getter]
        fn function(&self) -> Option<&str> {
            self.0.place()?.function.as_deref()
        }

        #[getter]
        fn file(&self) -> Option<&str> {
            self.0.place()?.file.as_deref()
        }

        #[getter]
        fn line(&self) -> Option<u64> {
            self.0.place()?.line
        }

        #[getter]
        fn stack(&self) -> Vec<String> {
            self.0.stack.iter().map(ToString::to_string).collect()
        }

        fn __str__(&self) -> String {
            self.0.to_string()
        }

        fn __repr__(&self) -> String {
            format!("<Finding {}>", crate::util::text::visible(self.0.what.as_bytes()))
        }
    }
}
