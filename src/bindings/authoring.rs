//! What `init`, `check` and `--watch` ask of the core.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

use super::problems::{PyProblem, problems};
use super::project::{Plan, Project};
use crate::model::Requirements;
use crate::plan::watch;

#[pyfunction]
pub fn to_toml(project: &Project) -> PyResult<String> {
    Ok(crate::config::to_toml(&project.0)?)
}

#[pyfunction]
pub fn bare_config(file: PathBuf) -> PyResult<String> {
    Ok(crate::config::bare(&file)?)
}

#[pyfunction]
pub fn config_data(file: PathBuf) -> PyResult<String> {
    Ok(crate::config::as_data(&file)?)
}

/// The findings, and how many tests were looked at.
#[pyfunction]
pub fn check(
    py: Python,
    project: &Project,
    team: Option<String>,
    minimum_tests: Option<f64>,
    ignore: Vec<String>,
) -> PyResult<(Vec<PyProblem>, usize)> {
    let minimum_tests = minimum_tests.map(Requirements::minimum).transpose()?;
    let ignore = ignore.iter().map(|code| Requirements::code(code)).collect::<Result<_, _>>()?;
    let checked = py.detach(|| crate::check::check(&project.0, Requirements { team, minimum_tests, ignore }))?;
    Ok((problems(&checked.problems), checked.tests))
}

#[pyclass(module = "gantlet._core")]
#[derive(Default)]
pub struct Lookout(watch::Lookout);

fn texts(paths: impl IntoIterator<Item = PathBuf>) -> Vec<OsString> {
    paths.into_iter().map(PathBuf::into_os_string).collect()
}

#[pymethods]
impl Lookout {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn aim(&mut self, project: &Project, debug_package: Option<PathBuf>) {
        self.0.aim(project.0.clone(), debug_package.and_then(|path| std::path::absolute(path).ok()));
    }

    fn follow(&mut self, py: Python, plan: &Plan) -> Vec<OsString> {
        texts(py.detach(|| self.0.follow(&plan.0)))
    }

    fn learn(&mut self, py: Python, plan: &Plan) -> BTreeMap<OsString, String> {
        py.detach(|| self.0.learn(&plan.0)).into_iter().map(|(path, state)| (path.into(), state)).collect()
    }

    #[getter]
    fn programs(&self) -> Vec<OsString> {
        texts(self.0.programs.clone())
    }

    /// A `Sight`'s files, folders and entries.
    fn look(&self, py: Python) -> (BTreeMap<OsString, String>, Vec<OsString>, Vec<OsString>) {
        let watch::Sight { files, folders, entries } = py.detach(|| self.0.look());
        (files.into_iter().map(|(path, state)| (path.into(), state)).collect(), texts(folders), texts(entries))
    }
}
