//! Problems as Python values, and run errors as exceptions.

use pyo3::prelude::*;
use serde::{Deserialize, Serialize};

use super::macros::picklable_methods;
use crate::util::problem::{Problem, RunError};

pyo3::import_exception!(gantlet._util.errors, ConfigError);
pyo3::import_exception!(gantlet._util.errors, NothingSelected);

/// Something wrong in a config or an option: what, where, and how to fix it.
#[pyclass(frozen, eq, get_all, name = "Problem", module = "gantlet")]
#[derive(PartialEq, Serialize, Deserialize)]
pub struct PyProblem {
    code: String,
    message: String,
    help: String,
    is_warning: bool,
    file: Option<String>,
    line: Option<usize>,
    _rendered: String,
    _unknown_word: Option<String>,
    _has_guess: bool,
}

picklable_methods! {
    class PyProblem;

    #[staticmethod]
    fn _new(code: &str, message: &str, help: &str) -> Self {
        (&Problem::error(code, message, help)).into()
    }

    #[staticmethod]
    fn _warning(code: &str, message: &str, help: &str) -> Self {
        (&Problem::warning(code, message, help)).into()
    }

    fn __str__(&self) -> &str {
        &self._rendered
    }

    fn __repr__(&self) -> String {
        format!("<Problem {}: {}>", self.code, self.message)
    }
}

impl From<&Problem> for PyProblem {
    fn from(problem: &Problem) -> Self {
        Self {
            code: problem.code.clone(),
            message: problem.message.clone(),
            help: problem.help.clone(),
            is_warning: problem.is_warning,
            file: problem.place.as_ref().map(|place| place.source.name.clone()),
            line: problem.place.as_ref().map(|place| place.line()),
            _rendered: problem.to_string(),
            _unknown_word: problem.unknown.as_ref().map(|unknown| unknown.word.clone()),
            _has_guess: problem.unknown.as_ref().is_some_and(|unknown| unknown.has_guess),
        }
    }
}

pub fn problems(problems: &[Problem]) -> Vec<PyProblem> {
    problems.iter().map(PyProblem::from).collect()
}

impl From<RunError> for PyErr {
    fn from(error: RunError) -> Self {
        match error {
            RunError::Config(found) => ConfigError::new_err((problems(&found),)),
            RunError::NothingSelected(found) => NothingSelected::new_err((problems(&found),)),
            RunError::Interrupted => pyo3::exceptions::PyKeyboardInterrupt::new_err(()),
        }
    }
}

impl From<Problem> for PyErr {
    fn from(problem: Problem) -> Self {
        RunError::from(problem).into()
    }
}
