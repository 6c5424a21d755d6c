use pyo3::prelude::*;

use super::Memcheck;
use crate::bindings::plan::Mode;

#[pyfunction]
pub fn memcheck_mode(slowdown: Option<f64>, valgrind: Vec<String>) -> PyResult<Mode> {
    Ok(Mode::of(Memcheck::new(slowdown, valgrind)?))
}
