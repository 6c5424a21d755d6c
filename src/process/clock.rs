//! Decides whether a step that has reached its time limit by the wall clock has really had that much time.
//!
//! A step that was kept waiting for a CPU gets that time back as overtime. If it uses that up as well, it would have
//! timed out on an idle machine, and need not run again.

use std::time::{Duration, Instant};

use super::procfs::{self, ThreadTimes};

/// Overtime ends at this multiple of the limit, however busy the machine is.
pub const LONGEST_STRETCH: f64 = 10.0;
/// Every process waits a little. Less than this share of the limit earns no overtime.
const NEGLIGIBLE: f64 = 0.01;
/// At most this many of a step's processes are asked how long they waited.
const MOST_PROCESSES: usize = 10_000;

#[derive(Debug, PartialEq)]
pub enum Decision {
    TimedOut,
    Overtime(Duration),
    /// It is still owed time, but overtime has reached `LONGEST_STRETCH`.
    Starved,
    /// This system does not say how long a thread has waited.
    Unknown,
}

struct Usage {
    threads: Vec<ThreadTimes>,
    /// CPU seconds of the whole step, with its ended threads and processes.
    cpu: f64,
    cpus: f64,
    runnable: f64,
    /// How long the worker waited for a CPU while the step depended on it.
    held_up: f64,
}

/// Measures how long the worker did not run, as when its container or VM was paused.
///
/// The worker reads the clock every few milliseconds, so a long gap between two readings is a stall.
pub struct Stalls {
    lost: Duration,
    last_reading: Instant,
    last_work: Duration,
    /// The sum of the brief gaps that are not yet in `lost`, and the value of `own_wait` after the first of them.
    brief: Option<(Duration, f64)>,
}

impl Stalls {
    /// A longer gap is always a stall. A shorter one may only mean that the worker waited for a CPU.
    const LONG_GAP: Duration = Duration::from_millis(100);
    /// A gap up to this long is the normal time between two readings.
    const NORMAL_GAP: Duration = Duration::from_millis(15);

    pub fn since(start: Instant) -> Self {
        Self { lost: Duration::ZERO, last_reading: start, last_work: Duration::ZERO, brief: None }
    }

    /// Reads the clock.
    pub fn mark(&mut self) -> Instant {
        let gap = self.gap(Self::LONG_GAP);
        if gap > Self::NORMAL_GAP && gap <= Self::LONG_GAP {
            self.brief.get_or_insert_with(|| (Duration::ZERO, own_wait())).0 += gap;
        }
        self.last_reading
    }

    /// All the time lost. This includes brief gaps, which a throttling tool causes, less the time spent waiting for a
    /// CPU.
    pub fn total(&mut self) -> Duration {
        if let Some((sum, before)) = self.brief.take() {
            self.lost += sum.saturating_sub(Duration::from_secs_f64((own_wait() - before).max(0.0)));
        }
        self.lost
    }

    /// Reads the clock after work that takes about as long each time, and returns how long the work took.
    pub fn after_work(&mut self) -> Duration {
        let gap = self.gap(5 * Self::LONG_GAP + 4 * self.last_work);
        self.last_work = gap.min(Duration::from_secs(1) + 4 * self.last_work);
        self.last_work
    }

    fn gap(&mut self, usual: Duration) -> Duration {
        let before = std::mem::replace(&mut self.last_reading, Instant::now());
        let gap = self.last_reading - before;
        self.lost += if gap > usual { gap } else { Duration::ZERO };
        gap
    }

    /// Whether the stalls may have changed how a step ended. A long one also upsets a program's own timers.
    pub fn matter(&self, in_overtime: bool) -> bool {
        self.lost >= if in_overtime { Self::LONG_GAP } else { Duration::from_secs(1) }
    }
}

/// How long this worker has waited for a CPU. Once stderr's pipe is full, its step waits with it, and the kernel
/// counts that as sleep.
pub fn own_wait() -> f64 {
    procfs::threads(std::process::id() as i32).map(|thread| thread.waited).sum()
}

pub fn own_cpu() -> f64 {
    procfs::threads(std::process::id() as i32).map(|thread| thread.ran).sum()
}

/// `elapsed` leaves out stalls. `wait_before` is the value of `own_wait` when the step began to depend on the worker.
pub fn decide(elapsed: f64, limit: f64, alone: bool, ancestor: i32, wait_before: Option<f64>) -> Decision {
    let processes = procfs::descendants(ancestor, MOST_PROCESSES);
    let usage = Usage {
        threads: processes.iter().flat_map(|process| procfs::threads(process.pid)).collect(),
        cpu: processes.iter().map(|process| process.cpu).sum(),
        cpus: std::thread::available_parallelism().map_or(1.0, |cpus| cpus.get() as f64),
        runnable: procfs::runnable_threads().unwrap_or(0.0),
        held_up: wait_before.map_or(0.0, |before| own_wait() - before),
    };
    usage.decide(elapsed, limit, alone)
}

impl Usage {
    fn decide(&self, elapsed: f64, limit: f64, alone: bool) -> Decision {
        if self.threads.iter().all(|thread| thread.ran == 0.0 && thread.waited == 0.0) {
            return if elapsed < limit {
                Decision::Overtime(Duration::from_secs_f64(limit - elapsed))
            } else {
                Decision::Unknown
            };
        }
        let longest_thread = self.threads.iter().map(|thread| thread.ran).fold(0.0, f64::max);
        // The last term denies overtime to a step whose own threads crowd each other out.
        let had = (elapsed - self.waited(alone) - self.held_up).max(longest_thread).max(self.cpu / self.cpus);
        if had >= limit * (1.0 - NEGLIGIBLE) {
            Decision::TimedOut
        } else if elapsed >= limit * LONGEST_STRETCH {
            Decision::Starved
        } else {
            Decision::Overtime(Duration::from_secs_f64(limit - had))
        }
    }

    /// How long the step waited for a CPU.
    ///
    /// A step that runs alone and ends in overtime is judged on its output, so only measured waits count. Among other
    /// jobs it is run again, so an estimate that is too high costs only time.
    fn waited(&self, alone: bool) -> f64 {
        let waits = self.threads.iter().map(|thread| thread.waited);
        if alone {
            return waits.fold(0.0, f64::max);
        }
        let (waited, ran): (f64, f64) = (waits.sum(), self.threads.iter().map(|thread| thread.ran).sum());
        // The kernel forgets how long an ended process waited. Take twice the rate that holds for the living.
        let rate = (waited / ran.max(1e-6)).max(self.runnable / self.cpus - 1.0);
        waited + 2.0 * rate * (self.cpu - ran).max(0.0)
    }
}

/// A generous estimate of how long intercepting this many calls delayed a step.
pub fn delay_of(calls: u32) -> Duration {
    calls * Duration::from_micros(100)
}

/// The CPU time of all the children that we have reaped.
pub fn reaped_cpu() -> Duration {
    // SAFETY: `rusage` is plain integers, for which zero is valid, and the call only writes to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    cpu_of(&usage)
}

pub fn cpu_of(usage: &libc::rusage) -> Duration {
    [usage.ru_utime, usage.ru_stime]
        .iter()
        .map(|time| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000))
        .sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn usage(threads: &[(f64, f64)], ended_cpu: f64, runnable: f64) -> Usage {
        Usage {
            threads: threads.iter().map(|&(ran, waited)| ThreadTimes { ran, waited }).collect(),
            cpu: ended_cpu + threads.iter().map(|thread| thread.0).sum::<f64>(),
            cpus: 2.0,
            runnable,
            held_up: 0.0,
        }
    }

    #[test]
    fn a_loop_or_a_sleep_that_had_its_time_is_a_timeout() {
        assert_eq!(usage(&[(2.0, 0.0)], 0.0, 2.0).decide(2.0, 2.0, false), Decision::TimedOut);
        assert_eq!(usage(&[(0.001, 0.003)], 0.0, 9.0).decide(2.0, 2.0, false), Decision::TimedOut);
        assert_eq!(usage(&[(2.0, 6.0)], 0.0, 9.0).decide(8.0, 2.0, false), Decision::TimedOut);
    }

    #[test]
    fn time_spent_waiting_is_given_back_up_to_a_point() {
        let starved = usage(&[(0.5, 1.5)], 0.0, 9.0);
        assert_eq!(starved.decide(2.0, 2.0, false), Decision::Overtime(Duration::from_millis(1500)));
        assert_eq!(usage(&[(0.5, 19.5)], 0.0, 80.0).decide(20.0, 2.0, false), Decision::Starved);
    }

    #[test]
    fn time_spent_on_a_full_pipe_while_the_worker_waited_is_given_back_too() {
        let held_up = |ran| Usage { held_up: 1.5, ..usage(&[(ran, 0.0)], 0.0, 9.0) };
        for alone in [false, true] {
            assert_eq!(held_up(0.25).decide(2.0, 2.0, alone), Decision::Overtime(Duration::from_millis(1500)));
            assert_eq!(held_up(2.0).decide(2.0, 2.0, alone), Decision::TimedOut);
        }
    }

    #[test]
    fn a_step_that_crowds_itself_gets_no_overtime() {
        assert_eq!(usage(&[(0.5, 1.5); 8], 0.0, 9.0).decide(2.0, 2.0, true), Decision::TimedOut);
    }

    #[test]
    fn ended_children_are_taken_to_have_waited_on_a_busy_machine() {
        assert!(matches!(usage(&[(0.01, 0.0)], 0.5, 9.0).decide(2.0, 2.0, false), Decision::Overtime(_)));
        assert_eq!(usage(&[(0.01, 0.0)], 1.9, 2.0).decide(2.0, 2.0, false), Decision::TimedOut);
    }

    #[test]
    fn a_kernel_without_the_figures_gives_no_decision() {
        assert_eq!(usage(&[(0.0, 0.0)], 0.0, 0.0).decide(2.0, 2.0, false), Decision::Unknown);
    }
}
