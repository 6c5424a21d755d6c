//! The turns that the jobs of `perf` take, and the one report that each job's turns come to.
//!
//! The executables run a test in turn, round after round, so that a change in the machine's speed falls on them alike.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use super::Perf;
use crate::model::{Body, Commands, Job, Method, Outcome, Planned, Reason, Report, Sample, Spread, Status, Timing};
use crate::plan::Plan;
use crate::schedule::Feed;

/// For each job, the number of its group: the jobs that differ only in their executable.
pub fn groups(jobs: &[Planned]) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let number = |job: &Planned| {
        let next = numbers.len();
        *numbers.entry((Arc::as_ptr(&job.case), job.setup.toolchain.name.clone())).or_insert(next)
    };
    jobs.iter().map(number).collect()
}

pub struct Turns {
    plan: Arc<Plan>,
    repeats: Perf,
    /// Each job's group and its place in the plan, sorted.
    lineup: Vec<(usize, usize)>,
    /// The jobs that have begun. One that has its report is None.
    passes: Mutex<HashMap<usize, Option<Passes>>>,
}

/// What a job's timed runs have measured so far.
#[derive(Default)]
struct Passes {
    durations: Vec<f64>,
    steps: Vec<Vec<Sample>>,
}

impl Turns {
    pub(super) fn new(plan: Arc<Plan>, repeats: Perf) -> Self {
        let mut lineup: Vec<_> = groups(&plan.jobs).into_iter().zip(0..).collect();
        lineup.sort_unstable();
        Self { plan, repeats, lineup, passes: Mutex::default() }
    }

    pub fn numbers(&self) -> Range<usize> {
        0..self.lineup.len() * self.repeats.all()
    }

    /// Whose turn this is, and in which round. Each round starts one executable later than the last.
    fn turn(&self, turn: usize) -> (usize, usize) {
        let group = self.lineup[turn / self.repeats.all()].0;
        let [start, end] = [group, group + 1].map(|group| self.lineup.partition_point(|entry| entry.0 < group));
        let (within, size) = (turn - start * self.repeats.all(), end - start);
        (self.lineup[start + (within + within / size) % size].1, within / size)
    }

    fn timed(&self, index: usize, outcome: Outcome, steps: Vec<Vec<Sample>>) -> Report {
        let timeout = self.plan.jobs[index].case.timeout.or(self.plan.settings.timeout).unwrap_or_default();
        Outcome { timing: Some(Box::new(Timing { timeout, steps })), ..outcome }.into()
    }
}

impl Feed for Turns {
    fn job(&self, turn: usize) -> Result<Job, Report> {
        let (index, _) = self.turn(turn);
        match self.passes.lock().unwrap().get(&index) {
            Some(None) => Err(Report::from(Reason::Cancelled)),
            _ => self.plan.job(&self.plan.jobs[index]),
        }
    }

    fn stops_at(&self, report: &Report) -> bool {
        self.plan.stops_at(report)
    }

    fn finish(&self, turn: usize, mut report: Report) -> Option<(usize, Report)> {
        let ((index, round), mut all) = (self.turn(turn), self.passes.lock().unwrap());
        let entry = all.entry(index).or_insert_with(|| Some(Passes::default()));
        let mut passes = entry.take()?;
        self.plan.excuse(&self.plan.jobs[index..=index], &mut report);
        // An event worker's tests are not processes, and have no times of ours.
        let Report::One(mut outcome) = report else { return Some((index, report)) };
        // A pass with a cause is a known failure, whose answer is wrong.
        if outcome.marker.status() != Status::Pass || outcome.cause().is_some() {
            if round > 0 && outcome.is_failure() {
                let runs = self.repeats.all();
                outcome.why.remarks.push(format!("this was run {} of {runs}, and the first to fail", round + 1));
            }
            return Some((index, self.timed(index, *outcome, Vec::new())));
        }
        if round >= self.repeats.warmups {
            passes.add(&outcome, &self.plan.jobs[index]);
        }
        if round + 1 < self.repeats.all() {
            *entry = Some(passes);
            return None;
        }
        passes.put_medians(&mut outcome);
        Some((index, self.timed(index, *outcome, passes.steps)))
    }
}

impl Passes {
    fn add(&mut self, outcome: &Outcome, job: &Planned) {
        let is_checked = matches!(&job.case.body, Body::File(test) if matches!(test.expectation.comparison.method, Method::Checker(_)));
        let checkers = match job.case.script().map(|script| &script.commands) {
            Some(Commands::Lit(steps)) => {
                steps[..outcome.steps.len()].iter().rev().take_while(|it| it.1.is_checker).count()
            }
            _ => usize::from(is_checked && outcome.steps.last().is_some_and(|last| last.name == "checker")),
        };
        let steps = &outcome.steps[..outcome.steps.len().saturating_sub(checkers).max(1)];
        self.durations.push(outcome.duration_ms);
        self.steps.resize(steps.len(), Vec::new());
        for (samples, step) in self.steps.iter_mut().zip(steps) {
            samples.push(Sample { duration_ms: step.duration_ms, cpu_ms: step.cpu_ms, peak_memory: step.peak_memory });
        }
    }

    /// Replaces the last run's figures with the medians, so that reporters show the figures that are scored.
    fn put_medians(&self, outcome: &mut Outcome) {
        outcome.duration_ms = Spread::of(self.durations.iter().copied()).map_or(0.0, |spread| spread.median);
        for (step, samples) in outcome.steps.iter_mut().zip(&self.steps) {
            let [wall, cpu, memory] = Spread::of_samples(samples).map(|spread| Some(spread?.median));
            (step.duration_ms, step.cpu_ms) = (wall.unwrap_or(0.0), cpu);
            step.peak_memory = memory.map(|bytes| bytes as u64);
        }
    }
}
