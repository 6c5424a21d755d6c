//! The coordinator: it hands jobs to workers, puts their outcomes in plan order, and counts them once.

mod journal;
mod log;
pub mod merge;
mod order;
mod record;
pub mod remote;
mod reuse;
mod sampler;
pub mod stored;

use std::io::Write;
use std::ops::Range;
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use crate::model::{Closing, milliseconds};
use crate::plan::{Plan, Rounds, failed, timings};
use crate::util::problem::Problem;
use crate::worker::{Dispatch, Pool, Taker, slots};
use order::Sequencer;
pub use record::Run;
use remote::Lender;
use reuse::Journalled;
use sampler::Sampler;

/// A run in progress. Jobs go on whether or not anyone polls, so a slow reader delays none of them.
pub struct Execution {
    work: Arc<Journalled>,
    dispatch: Arc<Dispatch>,
    sequencer: Mutex<Sequencer>,
    sampler: Mutex<Option<Sampler>>,
    started: Instant,
    pub run: Arc<RwLock<Run>>,
    threads: Option<slots::Threads>,
}

impl Execution {
    /// Starts the plan's jobs. After only a `part` of them, the workers go back to the pool for the next.
    pub fn start(plan: Arc<Plan>, part: Option<Range<usize>>, pool: Arc<Pool>) -> Result<Self, Problem> {
        let reuse_workers = part.is_some();
        let (mut execution, taker) = Self::open(plan, part)?;
        execution.threads = Some(slots::start(taker, pool, reuse_workers));
        Ok(execution)
    }

    /// As `start`, where the caller has the jobs run elsewhere.
    pub fn lend(plan: Arc<Plan>) -> Result<(Self, Lender), Problem> {
        Self::open(plan.clone(), None).map(|(execution, taker)| (execution, Lender::new(plan, taker)))
    }

    fn open(plan: Arc<Plan>, part: Option<Range<usize>>) -> Result<(Self, Taker), Problem> {
        plan.options.out.iter().try_for_each(|out| stored::spare_other_mode(out, plan.options.mode))?;
        let work = Arc::new(Journalled::new(plan.clone())?);
        // Now, and not once the results are in. Not every run has a journal, and one that has may be there already.
        if let Some(out) = &plan.options.out {
            let probed = std::fs::create_dir_all(out).and_then(|()| tempfile::tempfile_in(out)?.write_all(b"\n"));
            probed.map_err(|error| journal::unwritable(out, &error))?;
        }
        let range = part.clone().unwrap_or(0..plan.jobs.len());
        let run = Arc::new(RwLock::new(Run::new(Arc::new(plan.header(range.len())))));
        let mut first = if plan.options.watch && !plan.options.fail_fast { failed::earlier(&plan) } else { Vec::new() };
        let slow = if part.is_none() { timings::slowest_first(&plan) } else { Vec::new() };
        first.extend(slow.into_iter().filter(|job| first.binary_search(job).is_err()).collect::<Vec<_>>());
        let (dispatch, taker) = match plan.options.repeats {
            Some(repeats) => {
                let rounds = Arc::new(Rounds::new(plan.clone(), repeats, range));
                Dispatch::open(rounds.clone(), rounds.turns(), Vec::new())
            }
            None => Dispatch::open(work.clone(), range, first),
        };
        let (sequencer, sampler) = (Mutex::new(Sequencer::new(plan, part)), Mutex::default());
        Ok((Self { dispatch, work, sequencer, sampler, started: Instant::now(), run, threads: None }, taker))
    }

    /// Waits for `longest`, or until the jobs end, and adds what is ready to `run`. Says whether they have ended.
    /// A run that is to be verified then stays open until `close`.
    pub fn poll(&self, longest: Duration) -> bool {
        let mut sequencer = self.sequencer.lock().unwrap();
        let progress = self.dispatch.collect(longest);
        let mut run = self.run.write().unwrap();
        sequencer.advance(progress, &mut run);
        self.dispatch.note_held(sequencer.held());
        let Some(closing) = &sequencer.closing else { return false };
        if !self.work.plan.options.verify && run.closing.is_none() {
            run.end(closing.clone());
            self.work.close();
        }
        true
    }

    /// The next jobs to run again, once the run's own have ended. `last` has the results of those before.
    pub fn next_samples(&self, last: Option<&Run>) -> Option<Plan> {
        let run = self.run.read().unwrap();
        if run.closing.is_some() || run.stats.cancelled > 0 {
            return None;
        }
        self.sampler.lock().unwrap().get_or_insert_with(|| Sampler::new(self.work.plan.clone(), &run)).next(last)
    }

    /// Ends a run that is still open, with what its samples showed and which of its files have changed.
    pub fn close(&self, is_cut_short: bool) {
        let jobs = self.sequencer.lock().unwrap().closing.clone();
        let Some(jobs) = jobs.filter(|_| self.run.read().unwrap().closing.is_none()) else { return };
        let (changed, sampler) = (self.work.plan.changes(), self.sampler.lock().unwrap().take());
        self.work.forget_readers(&changed);
        self.work.close();
        self.run.write().unwrap().end(Closing {
            duration_ms: milliseconds(self.started.elapsed()),
            interrupted: jobs.interrupted || is_cut_short,
            samples: sampler.as_ref().map(Sampler::samples),
            unsteady: sampler.as_ref().map(Sampler::unsteady).unwrap_or_default(),
            changed: changed.iter().map(|path| path.display().to_string()).collect(),
        });
    }

    /// Why it had to stop, if it did.
    pub fn trouble(&self) -> Option<&Problem> {
        self.work.trouble.get()
    }

    /// A warning, if `--failed` will not know of this run.
    pub fn unsaved(&self) -> Option<Problem> {
        self.sequencer.lock().unwrap().unsaved.clone()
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
