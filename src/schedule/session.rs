//! The scheduler. A client submits jobs at any time, takes their reports, and cancels those that it no longer wants.
//!
//! Jobs go on whether or not the client is looking, and no thread of a session ever calls it.

use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, RwLock};
use std::time::{Duration, Instant};

use super::loans::Loans;
use super::queue::{Queue, Task};
use super::{Feed, Pool, Ticket, slot};
use crate::model::{Job, Reason, Report};
use crate::util::problem::RunError;

/// Is shown the reports that are new, about fifty times a second, on the client's thread. False cancels the jobs.
pub type Observer<'a> = &'a dyn Fn(&[(Ticket, Report)]) -> bool;

/// Dropping it cancels its jobs, and waits until nothing of them is left running on this machine.
pub struct Session(pub(super) Arc<Shared>);

/// The part of a session that its slots, and any lender, work on.
pub(super) struct Shared {
    pub pool: Arc<Pool>,
    /// How many jobs may run here at once. With 0, a lender sends them to other machines.
    pub slots: usize,
    /// Jobs that are not ours share the machine, so we cannot run one alone.
    pub is_guest: bool,
    /// Jobs share this. One that must run alone holds it exclusively, and a waiting writer keeps new readers out.
    pub turn: RwLock<()>,
    state: Mutex<State>,
    for_client: Condvar,
    for_slots: Condvar,
    owner: u32,
}

#[derive(Default)]
pub(super) struct State {
    pub queue: Queue,
    /// With those whose jobs are blocked.
    pub busy_slots: usize,
    pub loans: Loans,
    pub has_lender: bool,
    /// No more jobs will be submitted.
    pub is_closed: bool,
    reports: Vec<(Ticket, Report)>,
    finished: usize,
    /// Reports that the client has taken, but must hold until earlier ones arrive.
    held: usize,
    /// Only a client that waits for one job is woken for each report, since a wake-up costs a tiny job much.
    waiters: usize,
    last_activity: Option<Instant>,
}

pub struct Collected {
    /// In the order in which their jobs ended. A job that was cancelled before it started has none.
    pub reports: Vec<(Ticket, Report)>,
    /// Set if no more will come until more jobs are submitted.
    pub idle_since: Option<Instant>,
}

impl State {
    /// A closed session also waits for its lender to stop the jobs that were cancelled.
    fn is_idle(&self) -> bool {
        self.busy_slots == 0 && !(self.has_lender && (self.is_closed || self.queue.has_wanted_jobs()))
    }

    /// Reports that need no run come faster than a client can take them, and would all be in memory at once.
    fn is_far_ahead(&mut self) -> bool {
        const MOST_UNTAKEN: usize = 10_000;
        self.held + self.reports.len() > MOST_UNTAKEN && self.queue.returned.is_empty() && self.queue.left() > 0
    }
}

impl Session {
    pub fn new(pool: Arc<Pool>, slots: usize) -> Self {
        Self::open(pool, slots, false)
    }

    pub(super) fn open(pool: Arc<Pool>, slots: usize, is_guest: bool) -> Self {
        let ((turn, state, for_client, for_slots), owner) = (Default::default(), std::process::id());
        Self(Arc::new(Shared { pool, slots, is_guest, turn, state, for_client, for_slots, owner }))
    }

    pub fn pool(&self) -> &Pool {
        &self.0.pool
    }

    /// Takes a job, or the report of one that has nothing to run.
    pub fn submit(&self, job: Result<Job, Report>) -> Ticket {
        self.feed(Arc::new(job), 0..1, Vec::new())
    }

    /// Submits these jobs of a feed, of which `first` start before their turn. Returns the ticket of the lowest.
    pub fn feed(&self, feed: Arc<dyn Feed>, numbers: Range<usize>, first: Vec<usize>) -> Ticket {
        let ticket = self.0.state().queue.add(feed, numbers, first);
        slot::start_free_slots(&self.0);
        ticket
    }

    /// Waits for one job's report. None if it has not come after `longest`.
    pub fn report_of(&self, ticket: Ticket, longest: Duration) -> Option<Report> {
        let mut state = self.0.state();
        state.waiters += 1;
        let is_pending = |state: &mut State| state.queue.holds(ticket) && !state.is_idle();
        let (mut state, wait) = self.0.for_client.wait_timeout_while(state, longest, is_pending).unwrap();
        state.waiters -= 1;
        match state.reports.iter().position(|(its, _)| *its == ticket) {
            Some(place) => Some(state.reports.remove(place).1),
            None => (!wait.timed_out()).then(|| Reason::Cancelled.into()),
        }
    }

    /// Waits for `longest`, or until the session is idle, and takes all the reports that have come.
    pub fn collect(&self, longest: Duration) -> Collected {
        let (mut state, _) = self.0.for_client.wait_timeout_while(self.0.state(), longest, |it| !it.is_idle()).unwrap();
        let idle_since = state.is_idle().then(|| state.last_activity.unwrap_or_else(Instant::now));
        Collected { reports: std::mem::take(&mut state.reports), idle_since }
    }

    /// Runs the first `count` jobs of a feed, in a session that has no others, and returns their reports in order.
    pub fn run(&self, feed: Arc<dyn Feed>, count: usize, observer: Observer) -> Result<Vec<Report>, RunError> {
        let (mut all, mut is_wanted) = (vec![Report::from(Reason::Cancelled); count], true);
        let mut is_idle = count == 0;
        self.feed(feed, 0..count, Vec::new());
        while !is_idle {
            let Collected { reports, idle_since } = self.collect(Duration::from_millis(20));
            self.note_held(0);
            if is_wanted && !observer(&reports) {
                is_wanted = false;
                self.cancel_all();
            }
            reports.into_iter().for_each(|(ticket, report)| all[ticket.number] = report);
            is_idle = idle_since.is_some();
        }
        if is_wanted { Ok(all) } else { Err(RunError::Interrupted) }
    }

    /// As `run`, for jobs that are already made.
    pub fn run_all(&self, mut jobs: Vec<Job>, observer: Observer) -> Result<Vec<Report>, RunError> {
        let count = jobs.len();
        jobs.iter_mut().for_each(|job| job.alone = count == 1);
        self.run(Arc::new(jobs), count, observer)
    }

    /// Ends a job, and those after it in its feed.
    pub fn cancel(&self, ticket: Ticket) {
        self.0.change(|state| state.queue.cancel(Some(ticket)));
    }

    /// Ends every job so far. More may be submitted.
    pub fn cancel_all(&self) {
        // A fork of the host must not end its parent's jobs.
        if self.0.owner == std::process::id() {
            self.0.change(|state| state.queue.cancel(None));
        }
    }

    /// Says that no more jobs will come, so that a lender can stop. Returns whether the session is now idle.
    pub fn close(&self) -> bool {
        let mut state = self.0.state();
        state.is_closed = true;
        state.is_idle()
    }

    /// Tells how many reports the client holds back, so that the session does not run far ahead of it.
    pub fn note_held(&self, held: usize) {
        self.0.state().held = held;
        self.0.for_slots.notify_all();
    }

    /// How many reports there have been.
    pub fn finished(&self) -> usize {
        self.0.state().finished
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.0.owner == std::process::id() {
            self.close();
            self.cancel_all();
            drop(self.0.for_client.wait_while(self.0.state(), |state| state.busy_slots > 0));
        }
    }
}

impl Shared {
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// Whether more slots are at work than it has, as when a job that lent one is no longer blocked.
    pub fn has_too_many(&self, state: &State) -> bool {
        state.busy_slots > self.slots + state.loans.count
    }

    /// Makes a change that anyone may be waiting for.
    pub fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        let result = change(&mut state);
        state.last_activity = Some(Instant::now());
        self.for_client.notify_all();
        self.for_slots.notify_all();
        result
    }

    /// The next job that must be run. A caller that holds an earlier one must not be `patient`, or it waits for itself.
    pub fn take(&self, patient: bool) -> Option<Task> {
        loop {
            let mut state = self.state();
            if let Some((_, task)) = state.queue.returned.pop_first() {
                return Some(task);
            }
            let (ticket, feed) = state.queue.take()?;
            drop(state);
            match feed.job(ticket.number) {
                Ok(job) => return Some(Task { ticket, feed, job }),
                Err(report) => self.deliver(ticket, &feed, report),
            }
            if patient {
                drop(self.for_slots.wait_while(self.state(), State::is_far_ahead));
            } else if self.state().is_far_ahead() {
                return None;
            }
        }
    }

    pub fn deliver(&self, ticket: Ticket, feed: &Arc<dyn Feed>, report: Report) {
        let finished = feed.finish(ticket.number, report);
        // Whoever delivers a report goes on to take a job, so nobody need be woken for this one.
        if let Some(job) = finished.is_none().then(|| feed.again(ticket.number)).flatten() {
            return self.state().queue.give_back(Task { ticket, feed: feed.clone(), job });
        }
        let mut state = self.state();
        state.queue.forget(ticket);
        if let Some((number, report)) = finished {
            if feed.stops_at(&report) {
                state.queue.cancel(Some(ticket.renumbered(ticket.number + 1)));
                self.for_slots.notify_all();
            }
            state.finished += 1;
            state.reports.push((ticket.renumbered(number), report));
        }
        if state.waiters > 0 {
            self.for_client.notify_all();
        }
    }
}
