//! Small functions that Python shares with the core.

use std::path::PathBuf;

use pyo3::prelude::*;

use crate::util::text;

/// Becomes a worker, and never returns.
#[pyfunction]
pub fn serve(home: PathBuf) {
    crate::worker::serve(&home)
}

#[pyfunction]
pub fn remove(py: Python, path: PathBuf) -> std::io::Result<()> {
    py.detach(|| crate::process::scratch::remove(&path))
}

/// Raises if the folder holds a perf run, which a tournament would overwrite.
#[pyfunction]
pub fn spare_other_mode(folder: PathBuf) -> PyResult<()> {
    Ok(crate::run::stored::spare_other_mode(&folder, crate::model::Header::TOURNAMENT)?)
}

#[pyfunction]
pub fn visible(data: &[u8]) -> String {
    text::visible(data)
}

#[pyfunction]
pub fn suggest(word: &str, valid: Vec<String>) -> String {
    text::suggest(word, valid.iter().map(String::as_str))
}

#[pyfunction]
pub fn nearest(word: &str, valid: Vec<String>) -> Option<String> {
    crate::util::text::nearest(word, valid.iter().map(String::as_str)).map(Into::into)
}

#[pyfunction]
pub fn guess(word: &str, valid: Vec<String>) -> Option<String> {
    text::guess(word, valid.iter().map(String::as_str)).map(Into::into)
}
