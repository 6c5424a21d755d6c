//! Which of a session's jobs wait, which have started, and which are still wanted.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use super::handle::Hangup;
use crate::model::{Job, Report};

/// Numbered jobs, each made only when a worker is free for it. A million of them then need no memory.
pub trait Feed: Send + Sync {
    /// The job to run, or its report if there is nothing to run.
    fn job(&self, number: usize) -> Result<Job, Report>;

    /// Sees each report as soon as it exists. Returns what the session's client gets, if anything, and by which number.
    fn finish(&self, number: usize, report: Report) -> Option<(usize, Report)> {
        Some((number, report))
    }

    /// The job to run under the same number, if `finish` has just held its report back for that.
    fn again(&self, _number: usize) -> Option<Job> {
        None
    }

    /// Whether the jobs after one that ended so are no longer wanted.
    fn stops_at(&self, _: &Report) -> bool {
        false
    }

    /// The files that another machine must have to run the job, with their hashes.
    fn files(&self, _number: usize, _: &Job) -> Vec<(String, String)> {
        Vec::new()
    }
}

impl Feed for Result<Job, Report> {
    fn job(&self, _: usize) -> Self {
        self.clone()
    }
}

impl Feed for Vec<Job> {
    fn job(&self, number: usize) -> Result<Job, Report> {
        Ok(self[number].clone())
    }
}

/// Names one job of a session.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ticket {
    feed: usize,
    /// Its number in its feed.
    pub number: usize,
}

impl Ticket {
    pub(super) fn renumbered(self, number: usize) -> Self {
        Self { number, ..self }
    }
}

pub(super) struct Task {
    pub ticket: Ticket,
    pub feed: Arc<dyn Feed>,
    pub job: Job,
}

/// What is left of one feed.
struct Waiting {
    id: usize,
    feed: Arc<dyn Feed>,
    numbers: Range<usize>,
    /// The jobs to start before their turn.
    first: VecDeque<usize>,
    started_early: HashSet<usize>,
}

impl Waiting {
    fn next(&mut self) -> Option<usize> {
        let early = self.first.pop_front().filter(|number| self.numbers.contains(number));
        self.started_early.extend(early);
        early.or_else(|| self.numbers.find(|number| !self.started_early.contains(number)))
    }
}

struct Taken {
    is_wanted: bool,
    /// The way to stop it, while it runs on this machine.
    hangup: Option<Hangup>,
}

#[derive(Default)]
pub(super) struct Queue {
    feeds: usize,
    waiting: VecDeque<Waiting>,
    /// Every job that has left its feed and has no report yet.
    taken: HashMap<Ticket, Taken>,
    /// Jobs that were taken but not started. They go first.
    pub returned: BTreeMap<Ticket, Task>,
}

impl Queue {
    pub fn add(&mut self, feed: Arc<dyn Feed>, numbers: Range<usize>, first: Vec<usize>) -> Ticket {
        let ticket = Ticket { feed: self.feeds, number: numbers.start };
        let waiting = Waiting { id: self.feeds, feed, numbers, first: first.into(), started_early: HashSet::new() };
        self.waiting.extend(Some(waiting).filter(|waiting| !waiting.numbers.is_empty()));
        self.feeds += 1;
        ticket
    }

    /// The next job that is yet to be made.
    pub fn take(&mut self) -> Option<(Ticket, Arc<dyn Feed>)> {
        loop {
            let waiting = self.waiting.front_mut()?;
            let next = waiting.next().map(|number| (Ticket { feed: waiting.id, number }, waiting.feed.clone()));
            if waiting.numbers.is_empty() {
                self.waiting.pop_front();
            }
            if let Some((ticket, _)) = next {
                self.taken.insert(ticket, Taken { is_wanted: true, hangup: None });
                return next;
            }
        }
    }

    /// How many jobs are there to be taken, at most.
    pub fn left(&self) -> usize {
        self.returned.len() + self.waiting.iter().map(|waiting| waiting.numbers.len()).sum::<usize>()
    }

    pub fn has_wanted_jobs(&self) -> bool {
        !self.waiting.is_empty() || self.taken.values().any(|taken| taken.is_wanted)
    }

    /// Whether a report may still come for this job.
    pub fn holds(&self, ticket: Ticket) -> bool {
        let is_its_feed = |waiting: &Waiting| waiting.id == ticket.feed && waiting.numbers.contains(&ticket.number);
        self.taken.contains_key(&ticket) || self.waiting.iter().any(is_its_feed)
    }

    /// Notes how to stop a job, or that it has stopped. Says whether it is still wanted.
    pub fn track(&mut self, ticket: Ticket, hangup: Option<Hangup>) -> bool {
        self.taken.get_mut(&ticket).is_some_and(|taken| {
            taken.hangup = hangup;
            taken.is_wanted
        })
    }

    pub fn give_back(&mut self, task: Task) {
        if self.track(task.ticket, None) {
            self.returned.insert(task.ticket, task);
        } else {
            self.forget(task.ticket);
        }
    }

    pub fn forget(&mut self, ticket: Ticket) {
        self.taken.remove(&ticket);
    }

    /// Cancels a job and those after it in its feed, or without a ticket, every job.
    pub fn cancel(&mut self, from: Option<Ticket>) {
        let is_cancelled = |ticket: &Ticket| from.is_none_or(|from| from.feed == ticket.feed && from <= *ticket);
        for waiting in self.waiting.iter_mut().filter(|waiting| from.is_none_or(|from| from.feed == waiting.id)) {
            waiting.numbers.end = waiting.numbers.end.min(from.map_or(0, |from| from.number));
        }
        self.waiting.retain(|waiting| !waiting.numbers.is_empty());
        for (_, taken) in self.taken.iter_mut().filter(|(ticket, _)| is_cancelled(ticket)) {
            taken.is_wanted = false;
            taken.hangup.iter().for_each(Hangup::hang_up);
        }
        std::mem::take(&mut self.returned).into_values().for_each(|task| self.give_back(task));
    }
}
