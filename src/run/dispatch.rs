//! Slots: one thread for each worker, taking the next job until none is left.

use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, RwLock};
use std::time::{Duration, Instant};

use crate::model::{Job, Outcome, Reason};
use crate::plan::Plan;
use crate::text::cause;
use crate::worker::{Answer, Hangup, Pool, Worker};

pub struct Dispatch {
    plan: Arc<Plan>,
    pool: Arc<Pool>,
    slots: usize,
    reuse_workers: bool,
    state: Mutex<State>,
    all_done: Condvar,
    /// Jobs share this. One that must run alone holds it exclusively, and a waiting writer keeps new readers out.
    machine: RwLock<()>,
    started: Instant,
    owner: u32,
}

struct State {
    /// Jobs not yet started. Those from its end on are not wanted, even if they are running.
    waiting: Range<usize>,
    /// Each slot's job, and the way to stop it.
    running: Vec<Option<(usize, Hangup)>>,
    live_slots: usize,
    finished: usize,
    progress: Progress,
}

#[derive(Default)]
pub struct Progress {
    /// What has finished since the last call, by index in the plan.
    pub outcomes: Vec<(usize, Outcome)>,
    pub interrupted: bool,
    /// How long the run took, once every job and worker has ended.
    pub ended_after: Option<Duration>,
}

impl State {
    fn abandon_from(&mut self, index: usize) {
        self.waiting.end = self.waiting.end.min(index);
        self.running.iter().flatten().filter(|(job, _)| *job >= index).for_each(|(_, worker)| worker.hang_up());
    }
}

impl Dispatch {
    pub fn start(plan: Arc<Plan>, waiting: Range<usize>, pool: Arc<Pool>, reuse_workers: bool) -> Arc<Self> {
        let slots = if waiting.len() > 1 { plan.options.slots().min(waiting.len()) } else { 1 };
        let state = State {
            waiting,
            running: vec![None; slots],
            live_slots: slots,
            finished: 0,
            progress: Progress::default(),
        };
        let dispatch = Arc::new(Self {
            plan,
            pool,
            slots,
            reuse_workers,
            state: Mutex::new(state),
            all_done: Condvar::new(),
            machine: RwLock::new(()),
            started: Instant::now(),
            owner: std::process::id(),
        });
        for number in 0..slots {
            let slot = Slot { dispatch: dispatch.clone(), number, worker: None };
            // A slot that gets no thread is dropped, and the others take its share.
            if let (Err(error), 0) = (std::thread::Builder::new().name("gantlet".into()).spawn(|| slot.work()), number)
            {
                dispatch.fail_all(&Reason::Harness(format!("cannot start a thread: {}", cause(&error))));
            }
        }
        dispatch
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    fn fail_all(&self, reason: &Reason) {
        let State { waiting, progress, .. } = &mut *self.state();
        progress.outcomes.extend(waiting.map(|index| (index, reason.into())));
    }

    pub fn collect(&self, longest: Duration) -> Progress {
        let (mut state, _) =
            self.all_done.wait_timeout_while(self.state(), longest, |state| state.live_slots > 0).unwrap();
        Progress { outcomes: std::mem::take(&mut state.progress.outcomes), ..state.progress }
    }

    pub fn finished(&self) -> usize {
        self.state().finished
    }

    pub fn interrupt(&self) {
        // A fork of the host must not end its parent's run.
        if self.owner == std::process::id() {
            let mut state = self.state();
            state.progress.interrupted |= state.live_slots > 0;
            state.abandon_from(0);
        }
    }
}

struct Slot {
    dispatch: Arc<Dispatch>,
    number: usize,
    worker: Option<Worker>,
}

impl Slot {
    fn work(mut self) {
        let dispatch = self.dispatch.clone();
        for index in std::iter::from_fn(|| dispatch.state().waiting.next()) {
            let outcome = match dispatch.plan.job(&dispatch.plan.jobs[index]) {
                Ok(job) => self.judge(index, job),
                Err(reason) => reason.into(),
            };
            let mut state = dispatch.state();
            if dispatch.plan.options.fail_fast && outcome.is_failure() {
                state.abandon_from(index + 1);
            }
            state.finished += 1;
            state.progress.outcomes.push((index, outcome));
        }
    }

    fn judge(&mut self, index: usize, mut job: Job) -> Outcome {
        let dispatch = self.dispatch.clone();
        job.alone = dispatch.slots == 1;
        loop {
            let answer = if job.alone {
                let _alone = dispatch.machine.write();
                self.attempt(index, &job)
            } else {
                let _shared = dispatch.machine.read();
                self.attempt(index, &job)
            };
            match answer {
                Ok(Answer::Outcome(outcome)) => return *outcome,
                Ok(Answer::Starved) => job.alone = true,
                Err(reason) => return Outcome::from(&reason),
            }
        }
    }

    fn attempt(&mut self, index: usize, job: &Job) -> Result<Answer, Reason> {
        let mut worker = self.worker.take().map_or_else(|| self.dispatch.pool.take(), Ok)?;
        let wanted = |running| {
            let mut state = self.dispatch.state();
            state.running[self.number] = running;
            index < state.waiting.end
        };
        let answer = if wanted(Some((index, worker.hangup()))) { worker.run(job) } else { Err(Reason::Cancelled) };
        if !wanted(None) {
            return answer.map_err(|_| Reason::Cancelled);
        }
        self.worker = answer.is_ok().then_some(worker);
        answer
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let Some(worker) = self.worker.take().filter(|_| self.dispatch.reuse_workers) {
            self.dispatch.pool.give_back(worker);
        }
        let mut state = self.dispatch.state();
        state.live_slots -= 1;
        if state.live_slots == 0 {
            state.progress.ended_after = Some(self.dispatch.started.elapsed());
            self.dispatch.all_done.notify_all();
        }
    }
}
