//! Running jobs on this machine: one thread for each worker, taking the next job until none is left.

use std::sync::{Arc, RwLock};
use std::thread::JoinHandle;
use std::time::Instant;

use super::batch::Pace;
use super::handle::Answer;
use super::{Pool, Taker, Worker};
use crate::model::{Job, Reason, Report};
use crate::util::text::cause;

struct Machine {
    pool: Arc<Pool>,
    reuse_workers: bool,
    slots: usize,
    /// Jobs share this. One that must run alone holds it exclusively, and a waiting writer keeps new readers out.
    turn: Arc<RwLock<()>>,
}

struct Slot {
    machine: Arc<Machine>,
    worker: Option<Worker>,
    pace: Pace,
    /// Last, so that the run ends only once the worker has.
    taker: Taker,
}

/// Dropping this waits for the slots, so that a host which then exits leaves no worker still cleaning up.
pub struct Threads {
    running: Vec<JoinHandle<()>>,
    owner: u32,
}

impl Drop for Threads {
    fn drop(&mut self) {
        let running = std::mem::take(&mut self.running);
        // A fork of the host has none of them.
        if self.owner == std::process::id() {
            running.into_iter().for_each(|thread| drop(thread.join()));
        } else {
            std::mem::forget(running);
        }
    }
}

pub fn start(taker: Taker, pool: Arc<Pool>, reuse_workers: bool) -> Threads {
    let slots = if taker.left() > 1 { taker.slots() } else { 1 };
    let turn = pool.shared_turn.clone().unwrap_or_default();
    let machine = Arc::new(Machine { pool, reuse_workers, slots, turn });
    let mut running = Vec::new();
    for number in 0..slots {
        let slot = Slot { machine: machine.clone(), worker: None, pace: Pace::default(), taker: taker.clone() };
        // A slot that gets no thread is dropped, and the others take its share.
        match std::thread::Builder::new().name("gantlet".into()).spawn(|| slot.work()) {
            // In a shared pool it may be waiting for another run's turn, which nobody should wait for in turn.
            Ok(thread) => running.extend(machine.pool.shared_turn.is_none().then_some(thread)),
            Err(error) if number == 0 => {
                let reason = Reason::Harness(format!("cannot start a thread: {}", cause(&error)));
                while let Some((index, _)) = taker.take(false) {
                    taker.deliver(index, Report::from(&reason));
                }
            }
            Err(_) => {}
        }
    }
    Threads { running, owner: std::process::id() }
}

impl Slot {
    fn work(mut self) {
        let excuse = self.taker.when_starved();
        let is_only_slot = self.machine.slots == 1 && self.machine.pool.shared_turn.is_none() && excuse.is_none();
        while let Some((index, job)) = self.taker.take(true) {
            let mut starved = self.attempt(index, Job { alone: is_only_slot || job.alone, ..job });
            while let Some((index, job)) = starved.pop() {
                match &excuse {
                    Some(report) => self.taker.deliver(index, report.clone()),
                    None => starved.extend(self.attempt(index, Job { alone: true, ..job })),
                }
            }
        }
        if let Some(worker) = self.worker.take_if(|_| self.machine.reuse_workers) {
            self.machine.pool.give_back(worker);
        }
    }

    /// Runs a job, and more behind it if they have been quick. Returns those that must be run again alone.
    fn attempt(&mut self, index: usize, job: Job) -> Vec<(usize, Job)> {
        let Self { machine, taker, .. } = self;
        let _turn = (job.alone.then(|| machine.turn.write()), (!job.alone).then(|| machine.turn.read()));
        let pace = std::mem::take(&mut self.pace);
        let worker = self.worker.take().map_or_else(|| machine.pool.take(), Ok);
        let ready = worker.and_then(|it| taker.track(index, Some(it.hangup())).then_some(it).ok_or(Reason::Cancelled));
        let mut worker = match ready {
            Ok(worker) => worker,
            Err(reason) => {
                taker.track(index, None);
                taker.deliver(index, Report::from(&reason));
                return Vec::new();
            }
        };
        let mut queue = taker.queue(if job.alone { 0 } else { pace.ahead() });
        let (started, sent) = (Instant::now(), 1 + queue.jobs.len());
        let deadline = worker.begin([&job].into_iter().chain(queue.jobs.iter().map(|(_, job)| job)).collect());
        std::thread::sleep(pace.nap(queue.jobs.len()));

        let (mut next, mut answered, mut is_wanted, mut starved) = (Some((index, job)), 0, true, Vec::new());
        while let Some((index, job)) = next {
            if !taker.track(index, Some(worker.hangup())) {
                worker.hangup().hang_up();
            }
            if !queue.jobs.is_empty() && !worker.answers_by(deadline) {
                queue.hand_back();
            }
            let answer = worker.answer(&job);
            let is_job_wanted = taker.track(index, None);
            match answer {
                Ok(Answer::Report(report)) => taker.deliver(index, report),
                Ok(Answer::Starved) => starved.push((index, job)),
                Ok(Answer::Unstarted) => taker.hand_back([index]),
                Err(reason) => {
                    drop((queue, worker));
                    match (is_job_wanted, is_wanted) {
                        (false, _) => taker.deliver(index, Report::from(&Reason::Cancelled)),
                        (true, true) => taker.deliver(index, Report::from(&reason)),
                        // We hung up on a job that was ahead of it in the batch, though later in the plan.
                        (true, false) => taker.hand_back([index]),
                    }
                    return starved;
                }
            }
            is_wanted &= is_job_wanted;
            (next, answered) = (queue.pop(), answered + 1);
        }
        if is_wanted && worker.declines(sent - answered) {
            (self.worker, self.pace) = (Some(worker), Pace::of(answered, started.elapsed()));
        }
        starved
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::model::{Exit, Judging, Settings};
    use crate::worker::{Dispatch, Launcher, Work};

    struct FastFailing;

    impl Work for FastFailing {
        fn job(&self, _: usize) -> Result<Job, Report> {
            Ok(Job::new(Vec::new(), Judging::by_status(Exit::Any), None, Settings::default()))
        }

        fn slots(&self) -> usize {
            2
        }

        fn stops_at(&self, report: &Report) -> bool {
            report.is_failure()
        }
    }

    #[test]
    fn a_fast_failure_cancels_no_earlier_job_that_was_sent_behind_a_later_one() {
        // It has finished its first job, and is in its second, when it is hung up on.
        let worker = ["sh", "-c", r#"cat >/dev/null; echo '{"TEST_RESULT": {"Names": []}}'"#];
        let pool = Arc::new(Pool::new(Launcher::new(worker.map(Into::into).into())));
        let (dispatch, taker) = Dispatch::open(Arc::new(FastFailing), 0..100, Vec::new());
        let [_, _, (later, job)] = [(); 3].map(|()| taker.take(false).unwrap());
        taker.hand_back([0]);
        let machine = Arc::new(Machine { pool, reuse_workers: false, slots: 2, turn: Arc::default() });
        let mut slot =
            Slot { machine, worker: None, pace: Pace::of(2, Duration::from_millis(1)), taker: taker.clone() };
        let left = taker.left();
        std::thread::scope(|scope| {
            scope.spawn(|| slot.attempt(later, job));
            while taker.left() == left {
                std::thread::yield_now();
            }
            taker.deliver(1, Report::from(&Reason::UnexpectedPass));
        });
        let reported: Vec<_> = dispatch.collect(Duration::ZERO).reports.iter().map(|(index, _)| *index).collect();
        assert_eq!(reported, [1, 2]);
        assert_eq!(taker.take(false).map(|(index, _)| index), Some(0));
    }
}
