//! Idle workers, kept for the next job.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use super::handle::{Launcher, Worker};
use crate::model::{Layers, Reason};
use crate::process::scratch;
use crate::util::problem::Problem;
use crate::util::text::cause;

pub struct Pool {
    launcher: Launcher,
    /// The file that holds the workers' code. Two builds may differ and yet have one version number.
    pub engine: PathBuf,
    idle: Mutex<Vec<Worker>>,
}

/// A temporary folder. It belongs to an idle worker, which removes it even if the host is killed.
pub struct TempFolder(Worker);

impl TempFolder {
    pub fn path(&self) -> &Path {
        &self.0.home
    }
}

impl Pool {
    /// `command`, given one more argument, must call `worker::serve` with it.
    pub fn new(command: Vec<OsString>, engine: PathBuf) -> Self {
        let launcher = Launcher { command, env: std::env::vars_os().collect(), scratch_base: scratch::base() };
        Self { launcher, engine, idle: Mutex::default() }
    }

    pub(super) fn take(&self) -> Result<Worker, Reason> {
        let idle = std::iter::from_fn(|| self.idle.lock().unwrap().pop()).find(Worker::is_alive);
        idle.map_or_else(|| Worker::start(&self.launcher), Ok)
            .map_err(|error| Reason::Harness(format!("a worker could not start: {}", cause(&error))))
    }

    /// What this machine can enforce, and why it has no namespaces.
    pub fn probe(&self) -> Result<(Layers, Option<String>), Reason> {
        // Cache only a complete sandbox, since a user who is told of a gap may fix it and try again.
        static COMPLETE: OnceLock<Layers> = OnceLock::new();
        if let Some(layers) = COMPLETE.get() {
            return Ok((*layers, None));
        }
        let mut worker = self.take()?;
        let (layers, trouble) = worker.probe()?;
        self.give_back(worker);
        Ok((if layers.gaps().is_empty() { *COMPLETE.get_or_init(|| layers) } else { layers }, trouble))
    }

    /// Starts a worker early, by a fork if it can, so the host must be small and hold no secret.
    ///
    /// An error is ignored, since the first job will meet it again and report it.
    pub fn warm_up(&self) {
        let worker = Worker::fork(&self.launcher).or_else(|_| Worker::start(&self.launcher));
        self.idle.lock().unwrap().extend(worker);
    }

    /// `purpose` completes the message "there is nowhere to ...".
    pub fn temp_folder(&self, purpose: &str) -> Result<TempFolder, Problem> {
        let started = Worker::start(&self.launcher).and_then(|mut worker| worker.await_ready().map(|()| worker));
        started.map(TempFolder).map_err(|error| {
            let message = format!("there is nowhere to {purpose}: {}", cause(&error));
            Problem::error("unwritable", message, "set TMPDIR to a writable folder")
        })
    }

    pub(super) fn give_back(&self, worker: Worker) {
        self.idle.lock().unwrap().push(worker);
    }

    /// Ends the idle workers, all at once.
    pub fn close(&self) {
        let idle = std::mem::take(&mut *self.idle.lock().unwrap());
        idle.iter().filter(|worker| worker.is_alive()).for_each(|worker| worker.hangup().hang_up());
    }
}
