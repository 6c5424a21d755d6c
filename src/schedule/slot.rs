//! Running jobs on this machine. A slot is a thread that keeps one worker busy until no job is left.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Instant;

use super::handle::Worker;
use super::pace::Pace;
use super::queue::Task;
use super::session::Shared;
use crate::model::{Job, Marker, Reason, Report};
use crate::process::activity::Footprint;
use crate::util::text::cause;
use crate::worker::protocol::Message;

pub(super) struct Slot {
    pub session: Arc<Shared>,
    pub worker: Option<Worker>,
    pub pace: Pace,
    /// What its job holds, while that is blocked and another runs in its place.
    pub loan: Option<Footprint>,
    /// The session counts it among its busy slots.
    pub is_counted: bool,
}

/// Starts a slot for each job that waits, as far as the session may have more.
pub(super) fn start_free_slots(session: &Arc<Shared>) {
    let mut state = session.state();
    let more = (session.slots + state.loans.count).saturating_sub(state.busy_slots).min(state.queue.left());
    state.busy_slots += more;
    drop(state);
    for _ in 0..more {
        let slot = Slot { session: session.clone(), worker: None, pace: Pace::default(), loan: None, is_counted: true };
        let started = std::thread::Builder::new().name("gantlet".into()).spawn(|| slot.work());
        // If there are other slots, they take its share.
        if let Some(error) = started.err().filter(|_| session.state().busy_slots == 0) {
            let reason = Reason::Harness(format!("cannot start a thread: {}", cause(&error)));
            while let Some(task) = session.take(false) {
                session.deliver(task.ticket, &task.feed, reason.clone().into());
            }
        }
    }
}

impl Slot {
    fn work(mut self) {
        while self.is_counted {
            while let Some(task) = self.next_task() {
                self.run(task);
            }
            // Return the worker before the session looks idle, so that closing the pool ends this worker too.
            self.worker.take().into_iter().for_each(|worker| self.session.pool.give_back(worker));
            self.session.change(|state| {
                self.is_counted = state.queue.left() > 0 && !self.session.has_too_many(state);
                state.busy_slots -= usize::from(!self.is_counted);
            });
        }
    }

    fn next_task(&self) -> Option<Task> {
        let is_spare = self.session.has_too_many(&self.session.state());
        if is_spare { None } else { self.session.take(true) }
    }

    fn lend(&mut self, job: &Job, footprint: Footprint) {
        let mut state = self.session.state();
        if self.loan.is_none() && !state.loans.has_woken(job) && state.loans.open(footprint, self.session.slots) {
            self.loan = Some(footprint);
            drop(state);
            start_free_slots(&self.session);
        }
    }

    /// Ends its loan, if it has one. Says whether its job has then no slot to go on in.
    fn take_back(&mut self, job: &Job, has_woken: bool) -> bool {
        let Some(loan) = self.loan.take() else { return false };
        let mut state = self.session.state();
        state.loans.close(loan);
        if has_woken {
            state.loans.note_wake(job);
        }
        self.session.has_too_many(&state)
    }

    /// A job that the others have starved runs again alone.
    fn run(&mut self, mut task: Task) {
        task.job.alone |= self.session.slots == 1 && !self.session.is_guest;
        let mut starved = self.run_batch(task);
        while let Some(mut task) = starved.pop() {
            task.job.alone = true;
            starved.extend(self.run_batch(task));
        }
    }

    fn deliver(&self, task: &Task, report: impl Into<Report>) {
        self.session.deliver(task.ticket, &task.feed, report.into());
    }

    fn give_back(&self, tasks: impl IntoIterator<Item = Task>) {
        self.session.change(|state| tasks.into_iter().for_each(|task| state.queue.give_back(task)));
        start_free_slots(&self.session);
    }

    /// Runs a job, and more behind it if they have been quick. Returns those that were starved.
    pub fn run_batch(&mut self, first: Task) -> Vec<Task> {
        let (session, is_alone) = (self.session.clone(), first.job.alone);
        let _turn = (is_alone.then(|| session.turn.write()), (!is_alone).then(|| session.turn.read()));
        let track =
            |task: &Task, worker: Option<&Worker>| session.state().queue.track(task.ticket, worker.map(Worker::hangup));
        let pace = std::mem::take(&mut self.pace);
        let worker = self.worker.take().map_or_else(|| session.pool.take(), Ok);
        let mut worker = match worker.and_then(|it| track(&first, Some(&it)).then_some(it).ok_or(Reason::Cancelled)) {
            Ok(worker) => worker,
            Err(reason) => {
                self.deliver(&first, reason);
                return Vec::new();
            }
        };
        // Batches get smaller near the end, so that the slots finish together.
        let most = if is_alone { 0 } else { pace.ahead().min(session.state().queue.left() / 4) };
        let mut batch: VecDeque<_> =
            [first].into_iter().chain(std::iter::from_fn(|| session.take(false)).take(most)).collect();
        let (started, sent) = (Instant::now(), batch.len());
        let last_start = worker.begin(batch.iter().map(|task| &task.job).collect());
        std::thread::sleep(pace.nap(sent - 1));

        let (mut answered, mut is_hung_up, mut starved) = (0, false, Vec::new());
        while let Some(task) = batch.pop_front() {
            if !track(&task, Some(&worker)) {
                worker.hangup().hang_up();
            }
            let wakes = session.state().loans.wakes;
            let answer = loop {
                if !batch.is_empty() && !worker.answers_by(last_start) {
                    self.give_back(batch.drain(..));
                }
                match worker.answer(&task.job) {
                    // A cluster's worker and a server have promised to run no more jobs than they have slots.
                    Ok(Message::Blocked(_)) if session.is_guest || task.job.given.posted.is_some() => {}
                    Ok(Message::Blocked(Some(footprint))) => self.lend(&task.job, footprint),
                    // It starts afresh when there is a slot.
                    Ok(Message::Blocked(None)) if self.take_back(&task.job, true) => {
                        worker.hangup().hang_up();
                        is_hung_up = true;
                    }
                    Ok(Message::Blocked(None)) => {}
                    answer => break answer,
                }
            };
            let marker = if let Ok(Message::Report(Report::One(it))) = &answer { Some(it.marker) } else { None };
            self.take_back(&task.job, marker != Some(Marker::Timeout));
            // The clock allows for a crowd, so a timeout stands.
            let is_in_doubt = |report: &Report| {
                marker.map_or(report.is_failure(), |it| !matches!(it, Marker::Pass | Marker::Timeout))
                    && session.state().loans.wakes != wakes
            };
            let is_wanted = track(&task, None);
            match answer {
                Ok(Message::Report(report)) if report.is_starved() && !session.is_guest => starved.push(task),
                Ok(Message::Report(report)) if !is_in_doubt(&report) => self.deliver(&task, report),
                Ok(_) => self.give_back([task]),
                Err(reason) => {
                    self.give_back(batch);
                    drop(worker);
                    match (is_wanted, is_hung_up) {
                        (false, _) => self.deliver(&task, Reason::Cancelled),
                        (true, false) => self.deliver(&task, reason),
                        // We hung up on a job that was ahead of it in the batch.
                        (true, true) => self.give_back([task]),
                    }
                    return starved;
                }
            }
            is_hung_up |= !is_wanted;
            answered += 1;
        }
        if !is_hung_up && worker.declines(sent - answered) {
            (self.worker, self.pace) = (Some(worker), Pace::of(answered, started.elapsed()));
        }
        starved
    }
}

impl Drop for Slot {
    /// Uncounts a slot whose thread did not start, or panicked.
    fn drop(&mut self) {
        if self.is_counted {
            self.session.change(|state| state.busy_slots -= 1);
        }
    }
}
