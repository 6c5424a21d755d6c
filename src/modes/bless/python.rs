use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use pyo3::prelude::*;

use super::{Announce, Bless};
use crate::bindings::macros::python_methods;
use crate::bindings::plan::{Mode, Plan};
use crate::bindings::run::{Pool, interruptible};
use crate::schedule::Observer;
pub use crate::snapshot::Undone;
use crate::snapshot::{self, Preview};
use crate::util::problem::RunError;
use crate::util::text::visible;

#[pyfunction]
pub fn bless_mode() -> Mode {
    Mode::of(Bless)
}

/// `show` is given how many jobs of the current run have finished, and how many it has.
fn with_progress<T: Send>(
    show: &Bound<PyAny>,
    work: impl FnOnce(Announce, Observer) -> Result<T, RunError> + Send,
) -> PyResult<T> {
    let (py, show, [finished, total]) = (show.py(), show.as_unbound(), <[AtomicUsize; 2]>::default());
    let tell = |py: Python, new: &[_]| {
        show.call1(py, (finished.fetch_add(new.len(), SeqCst) + new.len(), total.load(SeqCst))).map(drop)
    };
    interruptible(py, tell, |observer| {
        work(&|jobs| _ = (finished.store(0, SeqCst), total.store(jobs, SeqCst)), observer)
    })
}

#[pyclass(frozen, module = "gantlet._core")]
pub struct Blessing(Mutex<Option<super::Blessing>>);

impl Blessing {
    fn with<T>(&self, work: impl FnOnce(&mut super::Blessing) -> T) -> T {
        work(self.0.lock().unwrap().as_mut().expect("it is not used once it is closed"))
    }
}

#[pymethods]
impl Blessing {
    #[new]
    fn new(plan: &Plan, ids: Option<HashSet<String>>, pool: &Pool, show: &Bound<PyAny>) -> PyResult<Self> {
        let run = |announce: Announce, observer: Observer| {
            super::Blessing::new(plan.0.clone(), ids.as_ref(), pool.0.clone(), announce, observer)
        };
        Ok(Self(Mutex::new(Some(with_progress(show, run)?))))
    }

    fn changes(&self, py: Python) -> Vec<Change> {
        py.detach(|| self.with(|blessing| blessing.changes.iter().map(|it| Change::new(it, blessing)).collect()))
    }

    /// Every changed line of one file of one change.
    fn whole_diff(&self, py: Python, change: usize, file: usize) -> String {
        py.detach(|| self.with(|it| snapshot::whole_diff(&it.changes[change].edits[file], &it.store)))
    }

    fn write(&self, accepted: Vec<usize>, show: &Bound<PyAny>) -> PyResult<()> {
        with_progress(show, |announce, observer| self.with(|blessing| blessing.write(accepted, announce, observer)))
    }

    fn abandon(&self, py: Python) {
        py.detach(|| self.with(super::Blessing::abandon));
    }

    /// Removes the recorded outputs.
    fn close(&self, py: Python) {
        py.detach(|| drop(self.0.lock().unwrap().take()));
    }
}

#[pyfunction]
pub fn undo_blessing(py: Python, root: PathBuf, is_dry: bool) -> PyResult<Vec<Undone>> {
    Ok(py.detach(|| snapshot::undo(&root, is_dry))?)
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
    previews: Vec<Preview>,
}

impl Change {
    fn new(change: &snapshot::Change, blessing: &super::Blessing) -> Self {
        let objection = change.objection.as_ref();
        Self {
            ids: change.ids.clone(),
            failure: change.failure.clone(),
            written: change.is_written(),
            undo: change.is_written().then(|| blessing.history.undo_command()),
            refusal: objection.map(|objection| objection.reason.clone()),
            help: objection.map(|objection| objection.help.clone()).filter(|help| !help.is_empty()),
            previews: change.edits.iter().map(|edit| Preview::of(edit, &blessing.store)).collect(),
        }
    }
}

python_methods! {
    class Change;

    getters(self) {
        files: Vec<&std::ffi::OsStr> = self.previews.iter().map(|preview| preview.path.as_os_str()).collect();
        diff: String = self.previews.iter().map(Preview::with_path).collect::<Vec<_>>().join("\n");
    }

    fn _diffs(&self, colour: bool) -> Vec<String> {
        self.previews.iter().map(|preview| preview.text(colour)).collect()
    }

    fn __repr__(&self) -> String {
        let state = self.refusal.as_deref().unwrap_or(if self.written { "written" } else { "not written" });
        format!("<Change {}: {state}>", visible(self.ids.join(", ").as_bytes()))
    }
}
