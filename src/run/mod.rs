//! The coordinator: it hands jobs to workers, puts their outcomes in plan order, and counts them once.

mod log;
mod order;
mod record;
pub mod stored;

use std::ops::Range;
use std::sync::{Arc, Mutex, RwLock};
use std::time::Duration;

use crate::plan::Plan;
use crate::worker::{Dispatch, Pool};
use order::Sequencer;
pub use record::Run;

/// A run in progress. Jobs go on whether or not anyone polls, so a slow reader delays none of them.
pub struct Execution {
    dispatch: Arc<Dispatch>,
    sequencer: Mutex<Sequencer>,
    pub run: Arc<RwLock<Run>>,
}

impl Execution {
    /// Starts the plan's jobs. After only a `part` of them, the workers go back to the pool for the next.
    pub fn start(plan: Arc<Plan>, part: Option<Range<usize>>, pool: Arc<Pool>) -> Self {
        let (range, reuse_workers) = (part.clone().unwrap_or(0..plan.jobs.len()), part.is_some());
        let run = Arc::new(RwLock::new(Run::new(Arc::new(plan.header(range.len())))));
        let sequencer = Mutex::new(Sequencer::new(plan.clone(), part));
        Self { dispatch: Dispatch::start(plan, range, pool, reuse_workers), sequencer, run }
    }

    /// Waits for `longest`, or until the run ends, and adds what is ready to `run`. Says whether it has ended.
    pub fn poll(&self, longest: Duration) -> bool {
        let mut sequencer = self.sequencer.lock().unwrap();
        let progress = self.dispatch.collect(longest);
        let mut run = self.run.write().unwrap();
        sequencer.advance(progress, &mut run);
        run.closing.is_some()
    }

    /// How many jobs have finished, in any order.
    pub fn finished(&self) -> usize {
        self.dispatch.finished()
    }

    /// Ends the running jobs and cancels the rest. Poll on to learn when they are gone.
    pub fn cancel(&self) {
        self.dispatch.interrupt();
    }
}

impl Drop for Execution {
    fn drop(&mut self) {
        self.cancel();
    }
}
