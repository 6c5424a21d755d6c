//! Diagnostics as Python values, and refusals as exceptions.

use pyo3::prelude::*;

use crate::util::problem::{Problem, RunError};

pyo3::import_exception!(gantlet._util.errors, ConfigError);
pyo3::import_exception!(gantlet._util.errors, NothingSelected);

/// Something wrong in a config or an option: what, where, and how to mend it.
#[pyclass(frozen, eq, get_all, name = "Problem", module = "gantlet")]
#[derive(PartialEq)]
pub struct PyProblem {
    code: String,
    message: String,
    help: String,
    is_warning: bool,
    file: Option<String>,
    line: Option<usize>,
    _rendered: String,
}

type Fields = (String, String, String, bool, Option<String>, Option<usize>, String);

#[pymethods]
impl PyProblem {
    #[staticmethod]
    fn _new(code: &str, message: &str, help: &str) -> Self {
        (&Problem::error(code, message, help)).into()
    }

    #[staticmethod]
    fn _warning(code: &str, message: &str, help: &str) -> Self {
        (&Problem::error(code, message, help).into_warning()).into()
    }

    #[staticmethod]
    fn _restore(fields: Fields) -> Self {
        let (code, message, help, is_warning, file, line, _rendered) = fields;
        Self { code, message, help, is_warning, file, line, _rendered }
    }

    fn __reduce__<'py>(this: &Bound<'py, Self>) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let Self { code, message, help, is_warning, file, line, _rendered } = this.get();
        let arguments = ((code, message, help, is_warning, file, line, _rendered),).into_pyobject(this.py())?;
        Ok((this.get_type().getattr("_restore")?, arguments.into_any()))
    }

    fn __str__(&self) -> &str {
        &self._rendered
    }

    fn __repr__(&self) -> String {
        format!("<Problem {}: {}>", self.code, self.message)
    }
}

impl From<&Problem> for PyProblem {
    fn from(diagnostic: &Problem) -> Self {
        Self {
            code: diagnostic.code.clone(),
            message: diagnostic.message.clone(),
            help: diagnostic.help.clone(),
            is_warning: diagnostic.is_warning,
            file: diagnostic.place.as_ref().map(|place| place.source.name.clone()),
            line: diagnostic.place.as_ref().map(|place| place.line()),
            _rendered: diagnostic.to_string(),
        }
    }
}

pub fn problems(diagnostics: &[Problem]) -> Vec<PyProblem> {
    diagnostics.iter().map(PyProblem::from).collect()
}

impl From<RunError> for PyErr {
    fn from(refusal: RunError) -> Self {
        match refusal {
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
