//! The jobs of a run that are still to do, and their reports. Slots take jobs from here, and so does a cluster.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use super::handle::Hangup;
use crate::model::{Job, Report};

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
    /// Set if others' jobs share the machine, so that we cannot run one alone. It stands for a job that needs to.
    fn when_starved(&self) -> Option<Report> {
        None
    }
    /// Whether the jobs after one that ended so are no longer wanted.
    fn stops_at(&self, report: &Report) -> bool;
}

pub struct Dispatch {
    work: Arc<dyn Work>,
    state: Mutex<State>,
    all_done: Condvar,
    collected: Condvar,
    started: Instant,
    owner: u32,
}

#[derive(Default)]
struct State {
    /// Jobs not yet started. Those from its end on are not wanted, even if they are running.
    waiting: Range<usize>,
    /// The jobs to start before their turn, the first last.
    promoted: Vec<usize>,
    started_early: HashSet<usize>,
    /// Jobs that a slot took, and did not start.
    returned: BTreeSet<usize>,
    /// How many slots hold jobs that they may yet return.
    queues: usize,
    /// The way to stop each job that runs on this machine.
    running: HashMap<usize, Hangup>,
    takers: usize,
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
    fn next(&mut self) -> Option<usize> {
        let Self { waiting, promoted, started_early, returned, .. } = self;
        if let Some(index) = std::iter::from_fn(|| returned.pop_first()).find(|index| *index < waiting.end) {
            return Some(index);
        }
        let early = promoted.pop().filter(|index| waiting.contains(index));
        started_early.extend(early);
        early.or_else(|| waiting.find(|index| !started_early.contains(index)))
    }

    /// Reused reports come faster than they can be told, and would all be in memory at once.
    fn is_far_ahead(&mut self) -> bool {
        const MOST_UNTOLD: usize = 10_000;
        self.held + self.progress.reports.len() > MOST_UNTOLD && !self.waiting.is_empty() && self.returned.is_empty()
    }

    fn abandon_from(&mut self, index: usize) {
        self.waiting.end = self.waiting.end.min(index);
        self.running.iter().filter(|(job, _)| **job >= index).for_each(|(_, worker)| worker.hang_up());
    }
}

impl Dispatch {
    /// The run ends when the taker that this returns, and all its clones, are dropped. `first` start in that order.
    pub fn open(work: Arc<dyn Work>, waiting: Range<usize>, mut first: Vec<usize>) -> (Arc<Self>, Taker) {
        first.reverse();
        let state = Mutex::new(State { waiting, promoted: first, takers: 1, ..State::default() });
        let (all_done, collected) = Default::default();
        let dispatch =
            Arc::new(Self { work, state, all_done, collected, started: Instant::now(), owner: std::process::id() });
        (dispatch.clone(), Taker(dispatch))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn collect(&self, longest: Duration) -> Progress {
        let (mut state, _) = self.all_done.wait_timeout_while(self.state(), longest, |state| state.takers > 0).unwrap();
        Progress { reports: std::mem::take(&mut state.progress.reports), ..state.progress }
    }

    pub fn note_held(&self, held: usize) {
        self.state().held = held;
        self.collected.notify_all();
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
            state.progress.interrupted |= state.takers > 0;
            state.abandon_from(0);
            self.collected.notify_all();
        }
    }
}

/// One who takes jobs, and brings back their reports.
pub struct Taker(Arc<Dispatch>);

impl Taker {
    pub fn left(&self) -> usize {
        self.0.state().waiting.len()
    }

    pub fn slots(&self) -> usize {
        self.0.work.slots().min(self.left()).max(1)
    }

    /// The next job that must be run. A taker that holds an earlier one must not be `patient`, or it waits for itself.
    pub fn take(&self, patient: bool) -> Option<(usize, Job)> {
        loop {
            let mut index = None;
            let may_get_one_back = |state: &mut State| {
                index = state.next();
                index.is_none() && patient && state.queues > 0
            };
            drop(self.0.collected.wait_while(self.0.state(), may_get_one_back));
            let index = index?;
            let mut state = match self.0.work.job(index) {
                Ok(job) => return Some((index, job)),
                Err(settled) => self.0.add(index, settled),
            };
            if patient {
                drop(self.0.collected.wait_while(state, State::is_far_ahead));
            } else if state.is_far_ahead() {
                return None;
            }
        }
    }

    /// Up to `most` more jobs, and fewer near the end, so that the slots finish together.
    pub(super) fn queue(&self, most: usize) -> Queue<'_> {
        let mut state = self.0.state();
        let most = most.min(state.waiting.len() / 4);
        state.queues += 1;
        drop(state);
        let mut queue =
            Queue { taker: self, jobs: std::iter::from_fn(|| self.take(false)).take(most).collect(), is_open: true };
        queue.close_if_empty();
        queue
    }

    pub(super) fn hand_back(&self, indices: impl IntoIterator<Item = usize>) {
        self.0.state().returned.extend(indices);
        self.0.collected.notify_all();
    }

    pub fn deliver(&self, index: usize, mut report: Report) {
        self.0.work.ended(index, &mut report);
        drop(self.0.add(index, report));
    }

    pub(super) fn when_starved(&self) -> Option<Report> {
        self.0.work.when_starved()
    }

    /// The jobs from this one on are no longer wanted.
    pub fn end(&self) -> usize {
        self.0.state().waiting.end
    }

    /// Notes how to stop a job, or that it has stopped. Says whether it is still wanted.
    pub(super) fn track(&self, index: usize, worker: Option<Hangup>) -> bool {
        let mut state = self.0.state();
        state.running.remove(&index);
        state.running.extend(worker.map(|worker| (index, worker)));
        index < state.waiting.end
    }
}

/// Jobs that wait behind the one that a slot runs. While there are any, the other slots stay, to take them over.
pub(super) struct Queue<'a> {
    taker: &'a Taker,
    pub jobs: VecDeque<(usize, Job)>,
    is_open: bool,
}

impl Queue<'_> {
    pub fn pop(&mut self) -> Option<(usize, Job)> {
        let next = self.jobs.pop_front();
        self.close_if_empty();
        next
    }

    pub fn hand_back(&mut self) {
        if self.is_open {
            self.taker.hand_back(self.jobs.drain(..).map(|(index, _)| index));
            self.close_if_empty();
        }
    }

    fn close_if_empty(&mut self) {
        if self.jobs.is_empty() && std::mem::take(&mut self.is_open) {
            self.taker.0.state().queues -= 1;
            self.taker.0.collected.notify_all();
        }
    }
}

impl Drop for Queue<'_> {
    fn drop(&mut self) {
        self.hand_back();
    }
}

impl Clone for Taker {
    fn clone(&self) -> Self {
        self.0.state().takers += 1;
        Self(self.0.clone())
    }
}

impl Drop for Taker {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.takers -= 1;
        if state.takers == 0 {
            state.progress.ended_after = Some(self.0.started.elapsed());
            self.0.all_done.notify_all();
        }
    }
}
