//! A job that is blocked lends its slot to another, as long as all such jobs together hold little.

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
}

impl Loans {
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
