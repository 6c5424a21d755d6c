//! A job that is blocked lends its slot to another, as long as all such jobs together hold little.
//!
//! That is a bet that the job hangs. Jobs that wake instead could crowd the machine, and upset a program's own timers. So
//! a program that has woken lends no more, and whatever failed while it woke runs again.

use std::collections::HashSet;
use std::path::PathBuf;

use crate::model::Job;
use crate::process::activity::Footprint;

/// For each slot, how many jobs may be blocked, and what they may hold.
const JOBS: usize = 16;
const MEMORY: u64 = 512 << 20;
const THREADS: u64 = 256;
/// Each has a worker, which takes the coordinator two descriptors.
const MOST_JOBS: usize = 128;

#[derive(Default)]
pub struct Loans {
    pub count: usize,
    held: Footprint,
    /// How many jobs have woken after they lent their slots, and their programs.
    pub wakes: u64,
    wakers: HashSet<Option<PathBuf>>,
}

fn program(job: &Job) -> Option<PathBuf> {
    job.sandbox.as_ref()?.executable.clone()
}

impl Loans {
    pub fn has_woken(&self, job: &Job) -> bool {
        self.wakers.contains(&program(job))
    }

    pub fn note_wake(&mut self, job: &Job) {
        self.wakes += 1;
        self.wakers.insert(program(job));
    }

    /// Says whether the job's slot is now free.
    pub fn open(&mut self, job: Footprint, slots: usize) -> bool {
        let held = Footprint { memory: self.held.memory + job.memory, threads: self.held.threads + job.threads };
        let fits = self.count < MOST_JOBS.min(JOBS * slots)
            && held.memory <= MEMORY * slots as u64
            && held.threads <= THREADS * slots as u64;
        if fits {
            (self.count, self.held) = (self.count + 1, held);
        }
        fits
    }

    pub fn close(&mut self, job: Footprint) {
        self.count -= 1;
        self.held = Footprint { memory: self.held.memory - job.memory, threads: self.held.threads - job.threads };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bound_ends_the_lending() {
        let amount = |memory, threads| {
            let mut loans = Loans::default();
            (0..1000).filter(|_| loans.open(Footprint { memory, threads }, 2)).count()
        };
        assert_eq!([amount(1, 1), amount(300 << 20, 1), amount(1, 100)], [32, 3, 5]);
    }
}
