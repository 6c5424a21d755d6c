//! Slots: one thread for each worker, taking the next job until none is left.

use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, RwLock};
use std::time::{Duration, Instant};

use super::handle::{Answer, Hangup};
use super::{Pool, Worker};
use crate::model::{Job, Reason, Report};
use crate::text::cause;

/// Numbered jobs: those of a plan, or the builds and listings that come before one.
pub trait Work: Send + Sync {
    /// The job to send, or its report if there is nothing to run.
    fn job(&self, index: usize) -> Result<Job, Report>;
    /// Called at once with the report of each job that was sent.
    fn ended(&self, _index: usize, _report: &mut Report) {}
    /// The job that this one is the last run of, and its report. Only `perf` runs a job more than once.
    fn finish(&self, index: usize, report: Report) -> Option<(usize, Report)> {
        Some((index, report))
    }
    fn slots(&self) -> usize;
    /// Whether the jobs after one that ended so are no longer wanted.
    fn stops_at(&self, report: &Report) -> bool;
}

pub struct Dispatch {
    work: Arc<dyn Work>,
    pool: Arc<Pool>,
    slots: usize,
    reuse_workers: bool,
    state: Mutex<State>,
    all_done: Condvar,
    collected: Condvar,
    /// Jobs share this. One that must run alone holds it exclusively, and a waiting writer keeps new readers out.
    machine: RwLock<()>,
    started: Instant,
    owner: u32,
}

struct State {
    /// Jobs not yet started. Those from its end on are not wanted, even if they are running.
    waiting: Range<usize>,
    /// Each slot's job, and the way to stop it.
    running: Vec<Option<(usize, Hangup)>>,
    live_slots: usize,
    finished: usize,
    /// Reports that the collector has taken, but must hold until earlier ones arrive.
    held: usize,
    progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    /// What has finished since the last call, by index in the plan.
    pub reports: Vec<(usize, Report)>,
    pub interrupted: bool,
    /// How long the run took, once every job and worker has ended.
    pub ended_after: Option<Duration>,
}

impl State {
    fn is_far_ahead(&mut self) -> bool {
        const MOST_UNTOLD: usize = 10_000;
        self.held + self.progress.reports.len() > MOST_UNTOLD && !self.waiting.is_empty()
    }

    fn abandon_from(&mut self, index: usize) {
        self.waiting.end = self.waiting.end.min(index);
        self.running.iter().flatten().filter(|(job, _)| *job >= index).for_each(|(_, worker)| worker.hang_up());
    }
}

impl Dispatch {
    pub fn start(work: Arc<dyn Work>, waiting: Range<usize>, pool: Arc<Pool>, reuse_workers: bool) -> Arc<Self> {
        let slots = if waiting.len() > 1 { work.slots().min(waiting.len()) } else { 1 };
        let state = State {
            waiting,
            running: vec![None; slots],
            live_slots: slots,
            finished: 0,
            held: 0,
            progress: Progress::default(),
        };
        let dispatch = Arc::new(Self {
            work,
            pool,
            slots,
            reuse_workers,
            state: Mutex::new(state),
            all_done: Condvar::new(),
            collected: Condvar::new(),
            machine: RwLock::new(()),
            started: Instant::now(),
            owner: std::process::id(),
        });
        for number in 0..slots {
            let slot = Slot { dispatch: dispatch.clone(), number, worker: None };
            // A slot that gets no thread is dropped, and the others take its share.
            if let (Err(error), 0) = (std::thread::Builder::new().name("gantlet".into()).spawn(|| slot.work()), number)
            {
                dispatch.fail_all(&Reason::Harness(format!("cannot start a thread: {}", cause(&error))));
            }
        }
        dispatch
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn fail_all(&self, reason: &Reason) {
        let State { waiting, progress, .. } = &mut *self.state();
        progress.reports.extend(waiting.filter_map(|index| self.work.finish(index, reason.into())));
    }

    pub fn collect(&self, longest: Duration) -> Progress {
        let (mut state, _) =
            self.all_done.wait_timeout_while(self.state(), longest, |state| state.live_slots > 0).unwrap();
        Progress { reports: std::mem::take(&mut state.progress.reports), ..state.progress }
    }

    pub fn note_held(&self, held: usize) {
        self.state().held = held;
        self.collected.notify_all();
    }

    /// Adds the report of a job that was sent.
    fn deliver(&self, index: usize, mut report: Report) {
        self.work.ended(index, &mut report);
        drop(self.add(index, report));
    }

    fn add(&self, index: usize, report: Report) -> MutexGuard<'_, State> {
        let (finished, mut state) = (self.work.finish(index, report), self.state());
        let Some((job, report)) = finished else { return state };
        if self.work.stops_at(&report) {
            state.abandon_from(index + 1);
        }
        state.finished += 1;
        state.progress.reports.push((job, report));
        state
    }

    pub fn finished(&self) -> usize {
        self.state().finished
    }

    pub fn interrupt(&self) {
        // A fork of the host must not end its parent's run.
        if self.owner == std::process::id() {
            let mut state = self.state();
            state.progress.interrupted |= state.live_slots > 0;
            state.abandon_from(0);
            self.collected.notify_all();
        }
    }
}

struct Slot {
    dispatch: Arc<Dispatch>,
    number: usize,
    worker: Option<Worker>,
}

impl Slot {
    fn work(mut self) {
        let dispatch = self.dispatch.clone();
        for index in std::iter::from_fn(|| dispatch.state().waiting.next()) {
            match dispatch.work.job(index) {
                Ok(job) => dispatch.deliver(index, self.judge(index, job)),
                // Reused reports come faster than they can be told, and would all be in memory at once.
                Err(settled) => drop(dispatch.collected.wait_while(dispatch.add(index, settled), State::is_far_ahead)),
            }
        }
    }

    fn judge(&mut self, index: usize, mut job: Job) -> Report {
        let dispatch = self.dispatch.clone();
        job.alone = dispatch.slots == 1;
        loop {
            let answer = if job.alone {
                let _alone = dispatch.machine.write();
                self.attempt(index, &job)
            } else {
                let _shared = dispatch.machine.read();
                self.attempt(index, &job)
            };
            match answer {
                Ok(Answer::Report(report)) => return report,
                Ok(Answer::Starved) => job.alone = true,
                Err(reason) => return Report::from(&reason),
            }
        }
    }

    fn attempt(&mut self, index: usize, job: &Job) -> Result<Answer, Reason> {
        let mut worker = self.worker.take().map_or_else(|| self.dispatch.pool.take(), Ok)?;
        let wanted = |running| {
            let mut state = self.dispatch.state();
            state.running[self.number] = running;
            index < state.waiting.end
        };
        let answer = if wanted(Some((index, worker.hangup()))) { worker.run(job) } else { Err(Reason::Cancelled) };
        if !wanted(None) {
            return answer.map_err(|_| Reason::Cancelled);
        }
        self.worker = answer.is_ok().then_some(worker);
        answer
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(worker) = self.worker.take().filter(|_| self.dispatch.reuse_workers) {
            self.dispatch.pool.give_back(worker);
        }
        let mut state = self.dispatch.state();
        state.live_slots -= 1;
        if state.live_slots == 0 {
            state.progress.ended_after = Some(self.dispatch.started.elapsed());
            self.dispatch.all_done.notify_all();
        }
    }
}
