//! Jobs whose reports are needed before anything else can go on, such as builds and listings.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Dispatch, Pool, Work, slots};
use crate::model::{Job, Reason, Report};
use crate::util::problem::RunError;

pub struct Errands<'a> {
    pub pool: Arc<Pool>,
    pub slots: usize,
    /// Asked now and then, on the calling thread.
    pub is_interrupted: &'a dyn Fn() -> bool,
}

struct Batch {
    jobs: Vec<Job>,
    slots: usize,
    guest: Option<Guest>,
}

/// The terms for jobs that share a machine with others of which we know nothing.
pub struct Guest {
    /// After this, only the first job would start.
    pub last_start: Instant,
    /// The report of a job that must be run again alone.
    pub when_starved: Report,
}

impl Work for Batch {
    fn job(&self, index: usize) -> Result<Job, Report> {
        let is_late = index > 0 && self.guest.as_ref().is_some_and(|guest| Instant::now() > guest.last_start);
        if is_late { Err(Report::from(&Reason::Cancelled)) } else { Ok(self.jobs[index].clone()) }
    }

    fn slots(&self) -> usize {
        self.slots
    }

    fn when_starved(&self) -> Option<Report> {
        self.guest.as_ref().map(|guest| guest.when_starved.clone())
    }

    fn stops_at(&self, _: &Report) -> bool {
        false
    }
}

impl Errands<'_> {
    /// Runs the jobs in parallel, and returns their reports in order.
    pub fn run(&self, jobs: Vec<Job>) -> Result<Vec<Report>, RunError> {
        self.run_telling(jobs, None, &|_, _| {})
    }

    /// As `run`, telling `ended` of each job as it ends.
    pub fn run_telling(
        &self,
        jobs: Vec<Job>,
        guest: Option<Guest>,
        ended: &dyn Fn(usize, &Report),
    ) -> Result<Vec<Report>, RunError> {
        if jobs.is_empty() {
            return Ok(Vec::new());
        }
        let mut reports = vec![Report::from(&Reason::Cancelled); jobs.len()];
        let batch = Arc::new(Batch { jobs, slots: self.slots, guest });
        let (dispatch, taker) = Dispatch::open(batch, 0..reports.len(), Vec::new());
        let _threads = slots::start(taker, self.pool.clone(), true);
        let mut interrupted = false;
        loop {
            let progress = dispatch.collect(Duration::from_millis(20));
            for (index, report) in progress.reports {
                ended(index, &report);
                reports[index] = report;
            }
            if progress.ended_after.is_some() {
                return if interrupted { Err(RunError::Interrupted) } else { Ok(reports) };
            }
            if !interrupted && (self.is_interrupted)() {
                interrupted = true;
                dispatch.interrupt();
            }
        }
    }
}
