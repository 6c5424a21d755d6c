//! Idle workers, kept for the next job.

use std::sync::{Arc, Mutex, OnceLock, RwLock};

use super::{Launcher, Worker};
use crate::model::{Layers, Reason};
use crate::util::text::cause;

pub struct Pool {
    launcher: Launcher,
    idle: Mutex<Vec<Worker>>,
    /// Set if it serves several runs at once. Their jobs then take turns as those of one run do.
    pub(super) shared_turn: Option<Arc<RwLock<()>>>,
}

impl Pool {
    pub fn new(launcher: Launcher) -> Self {
        Self { launcher, idle: Mutex::default(), shared_turn: None }
    }

    pub fn shared(launcher: Launcher) -> Self {
        Self { shared_turn: Some(Arc::default()), ..Self::new(launcher) }
    }

    pub fn take(&self) -> Result<Worker, Reason> {
        let idle = std::iter::from_fn(|| self.idle.lock().unwrap().pop()).find(Worker::is_alive);
        idle.map_or_else(|| self.fresh(), Ok)
            .map_err(|error| Reason::Harness(format!("a worker could not start: {}", cause(&error))))
    }

    /// What this machine can enforce, and why it has no namespaces.
    pub fn probe(&self) -> Result<(Layers, Option<String>), Reason> {
        // Only good news is kept, since a user who is told of a gap may mend it.
        static COMPLETE: OnceLock<Layers> = OnceLock::new();
        if let Some(layers) = COMPLETE.get() {
            return Ok((*layers, None));
        }
        let mut worker = self.take()?;
        let (layers, trouble) = worker.probe()?;
        self.give_back(worker);
        Ok((if layers.gaps().is_empty() { *COMPLETE.get_or_init(|| layers) } else { layers }, trouble))
    }

    /// Starts the first worker ahead of its job. Its failure is met again when the job asks for one.
    pub fn warm_up(&self) {
        self.idle.lock().unwrap().extend(self.fresh());
    }

    /// A worker that has run nothing.
    pub fn fresh(&self) -> std::io::Result<Worker> {
        Worker::start(&self.launcher)
    }

    pub fn give_back(&self, worker: Worker) {
        self.idle.lock().unwrap().push(worker);
    }

    /// Ends the idle workers, all at once.
    pub fn close(&self) {
        let idle = std::mem::take(&mut *self.idle.lock().unwrap());
        idle.iter().filter(|worker| worker.is_alive()).for_each(|worker| worker.hangup().hang_up());
    }
}
