//! Running jobs on this machine: one thread for each worker, taking the next job until none is left.

use std::sync::{Arc, RwLock};
use std::thread::JoinHandle;

use super::handle::Answer;
use super::{Pool, Taker, Worker};
use crate::model::{Job, Reason, Report};
use crate::text::cause;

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
        let slot = Slot { machine: machine.clone(), worker: None, taker: taker.clone() };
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
        while let Some((index, job)) = self.taker.take(true) {
            let report = self.judge(index, job);
            self.taker.deliver(index, report);
        }
        if let Some(worker) = self.worker.take_if(|_| self.machine.reuse_workers) {
            self.machine.pool.give_back(worker);
        }
    }

    fn judge(&mut self, index: usize, mut job: Job) -> Report {
        let machine = self.machine.clone();
        job.alone = machine.slots == 1 && machine.pool.shared_turn.is_none();
        loop {
            let answer = if job.alone {
                let _alone = machine.turn.write();
                self.attempt(index, &job)
            } else {
                let _shared = machine.turn.read();
                self.attempt(index, &job)
            };
            match answer {
                Ok(Answer::Report(report)) => return report,
                Ok(Answer::Starved) => job.alone = true,
                Err(reason) => return Report::from(&reason),
            }
        }
    }

    fn attempt(&mut self, index: usize, job: &Job) -> Result<Answer, Reason> {
        let mut worker = self.worker.take().map_or_else(|| self.machine.pool.take(), Ok)?;
        let is_wanted = self.taker.track(index, Some(worker.hangup()));
        let answer = if is_wanted { worker.run(job) } else { Err(Reason::Cancelled) };
        if !self.taker.track(index, None) {
            return answer.map_err(|_| Reason::Cancelled);
        }
        self.worker = answer.is_ok().then_some(worker);
        answer
    }
}
