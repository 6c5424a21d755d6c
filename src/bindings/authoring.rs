//! What `init` and `check` ask of the core.

use std::path::PathBuf;

use pyo3::prelude::*;

use super::problems::{PyProblem, problems};
use super::project::Project;
use crate::model::Requirements;

#[pyfunction]
pub fn to_toml(project: &Project) -> PyResult<String> {
    Ok(crate::config::to_toml(&project.0)?)
}

/// A TOML config as JSON, with every key as it was typed.
#[pyfunction]
pub fn toml_data(file: PathBuf) -> PyResult<String> {
    Ok(crate::config::toml_data(&file)?)
}

/// The other way: from JSON to the text of a TOML config.
#[pyfunction]
pub fn toml_text(data: &str) -> PyResult<String> {
    Ok(crate::config::toml_text(data)?)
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
    let (found, tests) = py.detach(|| crate::check::check(&project.0, Requirements { team, minimum_tests, ignore }))?;
    Ok((problems(&found), tests))
}
