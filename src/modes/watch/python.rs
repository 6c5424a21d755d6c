use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

use super::{Watch, list};
use crate::bindings::plan::{Mode, Plan};
use crate::bindings::project::Project;
use crate::bindings::run::Execution;

#[pyfunction]
pub fn watch_mode() -> Mode {
    Mode::of(Watch)
}

#[pyclass(module = "gantlet._core")]
pub struct WatchList(list::WatchList);

#[pyclass(frozen, get_all, module = "gantlet._core")]
pub struct Scan {
    files: BTreeMap<OsString, String>,
    folders: BTreeSet<OsString>,
    entries: BTreeSet<OsString>,
}

fn texts(paths: impl IntoIterator<Item = PathBuf>) -> BTreeSet<OsString> {
    paths.into_iter().map(PathBuf::into_os_string).collect()
}

fn by_text(states: BTreeMap<PathBuf, String>) -> BTreeMap<OsString, String> {
    states.into_iter().map(|(path, state)| (path.into(), state)).collect()
}

#[pymethods]
impl WatchList {
    #[new]
    fn new() -> Self {
        Self(Default::default())
    }

    fn reset(&mut self, project: &Project, debug_package: Option<PathBuf>) {
        self.0.reset(project.0.clone(), debug_package.and_then(|path| std::path::absolute(path).ok()));
    }

    fn add_ingredients(&mut self, py: Python, plan: &Plan) -> BTreeSet<OsString> {
        texts(py.detach(|| self.0.add_ingredients(&plan.0)))
    }

    fn add_reads(&mut self, py: Python, execution: &Execution) -> BTreeMap<OsString, String> {
        by_text(py.detach(|| self.0.add_reads(execution.0.readings())))
    }

    #[getter]
    fn programs(&self) -> BTreeSet<OsString> {
        texts(self.0.programs.clone())
    }

    fn scan(&self, py: Python) -> Scan {
        let list::Scan { files, folders, entries } = py.detach(|| self.0.scan());
        Scan { files: by_text(files), folders: texts(folders), entries: texts(entries) }
    }
}
