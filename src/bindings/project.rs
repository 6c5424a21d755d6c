//! A loaded config.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;

use super::grade::Policy;
use super::macros::python_methods;
use super::problems::{PyProblem, problems};
use crate::config::{self, Dialect};
use crate::discover::files;
use crate::model;
pub use crate::model::ClassTable;

pub fn dialect_of(command: &str) -> Dialect {
    if command == "dragon-runner" { Dialect::DragonRunner } else { Dialect::Gantlet }
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Project(pub Arc<model::Project>);

python_methods! {
    class Project;

    getters(self) {
        file: Option<&std::ffi::OsStr> = self.0.file.as_deref().map(|file| file.as_os_str());
        root: &std::ffi::OsStr = self.0.root.as_os_str();
        toolchains: Vec<&str> = self.0.toolchains.iter().map(|toolchain| toolchain.name.as_str()).collect();
        solution: Option<&str> = self.0.solution.as_deref();
        faulty: Vec<&str> = self.0.faulty.iter().map(String::as_str).collect();
        extended: Vec<&std::ffi::OsStr> = self.0.extended.iter().map(|file| file.as_os_str()).collect();
        class_table: Option<ClassTable> = self.0.class.clone();
        provided: Vec<(PathBuf, PathBuf)> = self.0.provided.clone();
        sandbox: Option<&str> = self.0.sandbox.mode.map(|mode| mode.name());
        error_match: Option<&str> = self.0.settings.error_match.map(|rule| rule.name());
        warnings: Vec<PyProblem> = problems(&self.0.warnings);
        unready: Vec<PyProblem> = self.0.unready().map(PyProblem::from).collect();
    }

    #[staticmethod]
    fn from_file(py: Python, path: PathBuf, command: &str) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| config::load(&path, dialect_of(command)))?)))
    }

    #[staticmethod]
    fn from_data(py: Python, text: String, root: PathBuf, command: &str) -> PyResult<Self> {
        Ok(Self(Arc::new(py.detach(|| config::load_data(text, &root, dialect_of(command)))?)))
    }

    #[getter]
    fn executables(&self) -> Vec<(&str, &std::ffi::OsStr)> {
        self.0.executables.iter().map(|executable| (executable.name.as_str(), executable.path.as_os_str())).collect()
    }

    #[getter]
    fn test_folders(&self) -> Vec<&std::ffi::OsStr> {
        self.0.targets.iter().filter_map(|target| Some(target.files()?.folder.as_os_str())).collect()
    }

    /// The ids of its test files, which can be had without running anything.
    fn file_ids(&self) -> Vec<String> {
        let targets = self.0.targets.iter().enumerate();
        let found =
            targets.filter_map(|(at, target)| files::find(&self.0, at, target.files()?, None, &mut vec![]).ok());
        found.flatten().map(|case| case.identity.id.clone()).collect()
    }

    /// Its `policy` table, if it has one.
    fn policy(&self) -> PyResult<Option<Policy>> {
        Ok(crate::grade::Policy::of_project(&self.0)?.map(Policy))
    }

    /// An executable's runtime, and the other files that make it up.
    fn parts_of(&self, name: &str) -> (Option<PathBuf>, Vec<PathBuf>) {
        let named = self.0.executables.iter().find(|executable| executable.name == name);
        named.map(|it| (it.runtime.clone(), it.own_inputs().cloned().collect())).unwrap_or_default()
    }

    /// The paths that the sandbox opens to its jobs.
    #[getter]
    fn granted(&self) -> Vec<PathBuf> {
        let read = self.0.sandbox.read.iter().filter_map(|path| path.as_text().map(PathBuf::from));
        read.chain(self.0.sandbox.write.clone()).collect()
    }
}
