//! Whether a step that has reached its limit by the wall clock has really had that much time.
//!
//! A step that was kept waiting for a CPU gets that time back as overtime. If it uses that up as well, it would have
//! timed out on an idle machine, and need not run again.

use std::time::{Duration, Instant};

use super::procfs::{self, ThreadTimes};

/// Overtime ends at this multiple of the limit, however busy the machine is.
pub const LONGEST_STRETCH: f64 = 10.0;
/// Every process waits a little. Less than this share of the limit earns no overtime.
const NEGLIGIBLE: f64 = 0.01;
/// Of a step with more, only so many are asked how long they waited.
const MOST_PROCESSES: usize = 10_000;

#[derive(Debug, PartialEq)]
pub enum Ruling {
    TimedOut,
    Overtime(Duration),
    /// It is still owed time at the end of the longest stretch.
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

/// The time for which a process that looks at the clock often has not run, as when its container or VM was paused.
pub struct Stalls {
    lost: Duration,
    last_look: Instant,
    last_work: Duration,
    /// The sum of the brief gaps that are not yet in `lost`, and `own_wait` after the first of them.
    brief: Option<(Duration, f64)>,
}

impl Stalls {
    /// A shorter gap between two looks may be the scheduler's doing.
    const SHORTEST: Duration = Duration::from_millis(100);
    /// One that is shorter still is the time from one look to the next.
    const BRIEFEST: Duration = Duration::from_millis(15);

    pub fn since(start: Instant) -> Self {
        Self { lost: Duration::ZERO, last_look: start, last_work: Duration::ZERO, brief: None }
    }

    /// Looks at the clock.
    pub fn mark(&mut self) -> Instant {
        let gap = self.gap(Self::SHORTEST);
        if gap > Self::BRIEFEST && gap <= Self::SHORTEST {
            self.brief.get_or_insert_with(|| (Duration::ZERO, own_wait())).0 += gap;
        }
        self.last_look
    }

    /// Counts the brief gaps too, as a tool that throttles processes makes, unless they went in waiting for a CPU.
    pub fn settle(&mut self) -> Duration {
        if let Some((sum, before)) = self.brief.take() {
            self.lost += sum.saturating_sub(Duration::from_secs_f64((own_wait() - before).max(0.0)));
        }
        self.lost
    }

    /// Looks at it after work that takes about as long each time, and says how long that was.
    pub fn after_work(&mut self) -> Duration {
        let gap = self.gap(5 * Self::SHORTEST + 4 * self.last_work);
        self.last_work = gap.min(Duration::from_secs(1) + 4 * self.last_work);
        self.last_work
    }

    fn gap(&mut self, usual: Duration) -> Duration {
        let before = std::mem::replace(&mut self.last_look, Instant::now());
        let gap = self.last_look - before;
        self.lost += if gap > usual { gap } else { Duration::ZERO };
        gap
    }

    /// Whether a step might have ended otherwise without them. A long one upsets a program's own timers too.
    pub fn matter(&self, in_overtime: bool) -> bool {
        self.lost >= if in_overtime { Self::SHORTEST } else { Duration::from_secs(1) }
    }
}

/// How long this worker has waited for a CPU. Once stderr's pipe is full, its step waits with it, and the kernel
/// counts that as sleep.
pub fn own_wait() -> f64 {
    procfs::threads(std::process::id() as i32).map(|thread| thread.waited).sum()
}

/// `elapsed` leaves out stalls. `relied_since` is `own_wait` as the step first came to depend on the worker.
pub fn rule(elapsed: f64, limit: f64, alone: bool, ancestor: i32, relied_since: Option<f64>) -> Ruling {
    let processes = procfs::descendants(ancestor, MOST_PROCESSES);
    let usage = Usage {
        threads: processes.iter().flat_map(|process| procfs::threads(process.pid)).collect(),
        cpu: processes.iter().map(|process| process.cpu).sum(),
        cpus: std::thread::available_parallelism().map_or(1.0, |cpus| cpus.get() as f64),
        runnable: procfs::runnable_threads().unwrap_or(0.0),
        held_up: relied_since.map_or(0.0, |before| own_wait() - before),
    };
    usage.rule(elapsed, limit, alone)
}

impl Usage {
    fn rule(&self, elapsed: f64, limit: f64, alone: bool) -> Ruling {
        if self.threads.iter().all(|thread| thread.ran == 0.0 && thread.waited == 0.0) {
            return if elapsed < limit {
                Ruling::Overtime(Duration::from_secs_f64(limit - elapsed))
            } else {
                Ruling::Unknown
            };
        }
        let longest_thread = self.threads.iter().map(|thread| thread.ran).fold(0.0, f64::max);
        // The last term denies overtime to a step whose own threads crowd each other out.
        let had = (elapsed - self.waited(alone) - self.held_up).max(longest_thread).max(self.cpu / self.cpus);
        if had >= limit * (1.0 - NEGLIGIBLE) {
            Ruling::TimedOut
        } else if elapsed >= limit * LONGEST_STRETCH {
            Ruling::Starved
        } else {
            Ruling::Overtime(Duration::from_secs_f64(limit - had))
        }
    }

    /// Alone, a step that ends in overtime is judged on its output, so only what was measured counts. Among other
    /// jobs it is run again, so too high a figure costs only time.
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

/// A generous guess at how long a step was held up by our hearing of so many of its calls.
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
        assert_eq!(usage(&[(2.0, 0.0)], 0.0, 2.0).rule(2.0, 2.0, false), Ruling::TimedOut);
        assert_eq!(usage(&[(0.001, 0.003)], 0.0, 9.0).rule(2.0, 2.0, false), Ruling::TimedOut);
        assert_eq!(usage(&[(2.0, 6.0)], 0.0, 9.0).rule(8.0, 2.0, false), Ruling::TimedOut);
    }

    #[test]
    fn time_spent_waiting_is_given_back_up_to_a_point() {
        let starved = usage(&[(0.5, 1.5)], 0.0, 9.0);
        assert_eq!(starved.rule(2.0, 2.0, false), Ruling::Overtime(Duration::from_millis(1500)));
        assert_eq!(usage(&[(0.5, 19.5)], 0.0, 80.0).rule(20.0, 2.0, false), Ruling::Starved);
    }

    #[test]
    fn time_spent_on_a_full_pipe_while_the_worker_waited_is_given_back_too() {
        let held_up = |ran| Usage { held_up: 1.5, ..usage(&[(ran, 0.0)], 0.0, 9.0) };
        for alone in [false, true] {
            assert_eq!(held_up(0.25).rule(2.0, 2.0, alone), Ruling::Overtime(Duration::from_millis(1500)));
            assert_eq!(held_up(2.0).rule(2.0, 2.0, alone), Ruling::TimedOut);
        }
    }

    #[test]
    fn a_step_that_crowds_itself_gets_no_overtime() {
        assert_eq!(usage(&[(0.5, 1.5); 8], 0.0, 9.0).rule(2.0, 2.0, true), Ruling::TimedOut);
    }

    #[test]
    fn ended_children_are_taken_to_have_waited_on_a_busy_machine() {
        assert!(matches!(usage(&[(0.01, 0.0)], 0.5, 9.0).rule(2.0, 2.0, false), Ruling::Overtime(_)));
        assert_eq!(usage(&[(0.01, 0.0)], 1.9, 2.0).rule(2.0, 2.0, false), Ruling::TimedOut);
    }

    #[test]
    fn a_kernel_without_the_figures_gives_no_ruling() {
        assert_eq!(usage(&[(0.0, 0.0)], 0.0, 0.0).rule(2.0, 2.0, false), Ruling::Unknown);
    }
}
