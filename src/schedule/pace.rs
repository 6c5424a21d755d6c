//! Quick jobs go to a worker several at a time, since an exchange with the coordinator costs a tenth of a tiny job.
//!
//! The worker answers each job before it looks at the clock, and starts none after the batch's `last_start`. So once
//! that has passed, the jobs behind one that has no answer will never start there, and other workers can have them.

use std::time::Duration;

const MOST_JOBS: u32 = 24;
/// How long a batch is meant to take.
const SPAN: Duration = Duration::from_millis(24);
/// How long a job may be kept waiting behind another.
pub const LONGEST_WAIT: Duration = Duration::from_millis(60);

/// How quick a slot's latest jobs were.
#[derive(Default)]
pub struct Pace {
    jobs: u32,
    each: Duration,
}

impl Pace {
    pub fn of(jobs: usize, taken: Duration) -> Self {
        Self { jobs: jobs as u32, each: taken.checked_div(jobs as u32).unwrap_or_default() }
    }

    /// How many jobs to send behind the next.
    pub fn ahead(&self) -> usize {
        let fitting = SPAN.div_duration_f64(self.each) as u32;
        fitting.min(2 * self.jobs).min(MOST_JOBS).saturating_sub(1) as usize
    }

    /// How long to sleep, so as not to wake for each answer. It is a little short, so that the worker never idles.
    pub fn nap(&self, ahead: usize) -> Duration {
        self.each * ahead as u32 * 7 / 8
    }
}
