//! Some of a plan's jobs, for a host such as pytest that takes their results one at a time and in its own order.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::Run;
use super::order::Sequencer;
use super::reuse::Journalled;
use crate::model::{Closing, Header, Job, Report, milliseconds};
use crate::plan::Plan;
use crate::process::scratch;
use crate::schedule::{Feed, Session, Ticket};
use crate::util::problem::Problem;

/// Its jobs start in order and run ahead of the host. It records no failures, and leaves the workers running.
pub struct Stretch {
    session: Session,
    jobs: Arc<Chosen>,
    header: Arc<Header>,
    next: Mutex<Ticket>,
}

/// The jobs, numbered by their places in the stretch.
struct Chosen {
    all: Journalled,
    /// The place of each in the plan.
    indices: Vec<usize>,
    /// The time that each has taken so far, and when it was last ready to run.
    clocks: Vec<Mutex<(Duration, Instant)>>,
}

impl Feed for Chosen {
    fn job(&self, number: usize) -> Result<Job, Report> {
        // Making a job may run the reference.
        let started = Instant::now();
        let job = self.all.job(self.indices[number]);
        *self.clocks[number].lock().unwrap() = (started.elapsed(), Instant::now());
        job
    }

    fn finish(&self, number: usize, report: Report) -> Option<(usize, Report)> {
        let (spent, ready) = &mut *self.clocks[number].lock().unwrap();
        // The worker's own measure leaves out the wait behind other jobs.
        *spent += match &report {
            Report::One(it) if it.duration_ms > 0.0 => {
                ready.elapsed().min(Duration::from_secs_f64(it.duration_ms / 1e3))
            }
            _ => ready.elapsed(),
        };
        *ready = Instant::now();
        self.all.finish(self.indices[number], report).map(|(_, report)| (number, report))
    }

    fn again(&self, number: usize) -> Option<Job> {
        self.all.again(self.indices[number])
    }
}

impl Stretch {
    /// Whether a job can be in a stretch with others. One that shares its process cannot, or that would start twice.
    pub fn admits(plan: &Plan, index: usize) -> bool {
        !plan.follows(index) && !plan.follows(index + 1)
    }

    /// Starts the jobs at these places in the plan, of which no two may be the same.
    pub fn start(plan: Arc<Plan>, indices: Vec<usize>, session: Session) -> Result<Self, Problem> {
        let header = Arc::new(Header { selection: plan.options.selection(&plan.project), ..plan.header(1) });
        let clocks = indices.iter().map(|_| Mutex::new((Duration::ZERO, Instant::now()))).collect();
        let jobs = Arc::new(Chosen { all: Journalled::new(plan, true)?, indices, clocks });
        let next = Mutex::new(session.feed(jobs.clone(), 0..jobs.indices.len(), Vec::new()));
        Ok(Self { session, jobs, header, next })
    }

    /// The run of the next job alone, whose duration is that job's. None if it has not ended after `longest`.
    pub fn take(&self, longest: Duration) -> Option<Run> {
        let mut next = self.next.lock().unwrap();
        let (mut ticket, &index) = (*next, self.jobs.indices.get(next.number)?);
        let report = self.session.report_of(ticket, longest)?;
        let duration_ms = milliseconds(self.jobs.clocks[ticket.number].lock().unwrap().0);
        (next.number, ticket.number) = (ticket.number + 1, index);
        let mut run = Run::new(self.header.clone());
        let mut sequencer = Sequencer::new(self.jobs.all.plan().clone(), index..index + 1, false);
        sequencer.advance(vec![(ticket, report)], true, &mut run);
        let (samples, unsteady, changed) = Default::default();
        run.end(Closing { duration_ms, interrupted: run.stats.cancelled > 0, samples, unsteady, changed });
        Some(run)
    }

    /// Ends the jobs that were not taken, and returns once nothing of them is left, not even a kept folder.
    pub fn stop(&self) {
        loop {
            self.session.cancel_all();
            self.jobs.all.plan().references.cancel();
            let collected = self.session.collect(Duration::from_millis(20));
            let kept = collected.reports.into_iter().flat_map(|(_, mut report)| report.kept());
            kept.for_each(|folder| _ = scratch::remove(folder.as_ref()));
            if collected.idle_since.is_some() {
                return;
            }
        }
    }
}
