//! Blessing. Python runs each of its plans in turn, and chooses among the changes.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;

use pyo3::prelude::*;

use super::project::Plan;
use super::record::Record;
use super::run::Pool;
use crate::snapshot::{self, Preview};
use crate::util::text::visible;

#[pyclass(frozen, module = "gantlet._core")]
pub struct Blessing(Mutex<Option<snapshot::Blessing>>);

impl Blessing {
    fn with<T: Send>(&self, py: Python, work: impl FnOnce(&mut snapshot::Blessing) -> T + Send) -> T {
        py.detach(|| work(self.0.lock().unwrap().as_mut().expect("it is not used once it is closed")))
    }
}

#[pymethods]
impl Blessing {
    #[new]
    fn new(py: Python, plan: &Plan, ids: Option<HashSet<String>>, pool: &Pool) -> PyResult<Self> {
        let blessing = py.detach(|| snapshot::Blessing::new(plan.0.clone(), ids.as_ref(), &pool.0))?;
        Ok(Self(Mutex::new(Some(blessing))))
    }

    fn plan(&self, py: Python) -> Option<Plan> {
        self.with(py, |blessing| blessing.plan().cloned()).map(|plan| Plan(plan, py.None()))
    }

    fn advance(&self, py: Python, record: &Record) {
        self.with(py, |blessing| blessing.advance(&record.run()));
    }

    fn changes(&self, py: Python) -> Vec<Change> {
        self.with(py, |blessing| blessing.changes.iter().map(|change| Change::new(change, blessing)).collect())
    }

    /// Every changed line of one file of one change.
    fn whole_diff(&self, py: Python, change: usize, file: usize) -> String {
        self.with(py, |blessing| snapshot::whole_diff(&blessing.changes[change].edits[file], &blessing.store))
    }

    fn write(&self, py: Python, accepted: Vec<usize>) {
        self.with(py, |blessing| blessing.write(&accepted));
    }

    fn abandon(&self, py: Python) {
        self.with(py, snapshot::Blessing::abandon);
    }

    /// Removes the recorded outputs.
    fn close(&self, py: Python) {
        py.detach(|| drop(self.0.lock().unwrap().take()));
    }
}

/// One change of an undone blessing: its files, why they stay as they are if they do, and then each one's copy.
type Undone = (Vec<PathBuf>, Option<String>, Vec<(PathBuf, PathBuf)>);

#[pyfunction]
pub fn undo_blessing(py: Python, root: PathBuf, is_dry: bool) -> PyResult<Vec<Undone>> {
    let undone = py.detach(|| snapshot::undo(&root, is_dry))?;
    Ok(undone.into_iter().map(|snapshot::Undone { files, obstacle, copies }| (files, obstacle, copies)).collect())
}

/// What blessing would do, or did, for a test that does not pass.
#[pyclass(frozen, module = "gantlet")]
pub struct Change {
    /// Several if they share the file.
    #[pyo3(get)]
    ids: Vec<String>,
    /// Why the test did not pass.
    #[pyo3(get)]
    failure: String,
    #[pyo3(get)]
    written: bool,
    /// The command line that takes its blessing back, once it is written.
    #[pyo3(get)]
    undo: Option<String>,
    /// Why it cannot be blessed, if it cannot.
    #[pyo3(get)]
    refusal: Option<String>,
    #[pyo3(get)]
    help: Option<String>,
    previews: Vec<(PathBuf, Preview)>,
}

impl Change {
    fn new(change: &snapshot::Change, blessing: &snapshot::Blessing) -> Self {
        let objection = change.objection.as_ref();
        Self {
            ids: change.ids.clone(),
            failure: change.failure.clone(),
            written: change.is_written(),
            undo: change.is_written().then(|| blessing.history.undo_command()),
            refusal: objection.map(|objection| objection.reason.clone()),
            help: objection.map(|objection| objection.help.clone()).filter(|help| !help.is_empty()),
            previews: change.edits.iter().map(|edit| (edit.path.clone(), Preview::of(edit, &blessing.store))).collect(),
        }
    }
}

#[pymethods]
impl Change {
    #[getter]
    fn files(&self) -> Vec<&std::ffi::OsStr> {
        self.previews.iter().map(|(path, _)| path.as_os_str()).collect()
    }

    #[getter]
    fn diff(&self) -> String {
        let part = |(path, preview): &(PathBuf, Preview)| {
            format!("{}\n{}", visible(path.as_os_str().as_encoded_bytes()), preview.text(false))
        };
        self.previews.iter().map(part).collect::<Vec<_>>().join("\n")
    }

    fn _diffs(&self, colour: bool) -> Vec<String> {
        self.previews.iter().map(|(_, preview)| preview.text(colour)).collect()
    }

    fn __repr__(&self) -> String {
        let state = self.refusal.as_deref().unwrap_or(if self.written { "written" } else { "not written" });
        format!("<Change {}: {state}>", visible(self.ids.join(", ").as_bytes()))
    }
}
