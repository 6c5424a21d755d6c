//! Reports that arrive in any order, made into events in plan order.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Run;
use crate::model::{Closing, Fatal, Mode, Reason, Report, Suite, TestResult, milliseconds};
use crate::plan::failed::Failures;
use crate::plan::{Plan, Planned, timings};
use crate::process::scratch;
use crate::util::problem::Problem;
use crate::worker::{Progress, Work};

pub struct Sequencer {
    plan: Arc<Plan>,
    /// The jobs that have no result yet.
    unreported: Range<usize>,
    early: HashMap<usize, Report>,
    /// None if nothing is to be kept for the next run.
    notes: Option<Notes>,
    failed_fast: bool,
    pub unsaved: Option<Problem>,
    /// Set once every job has its result.
    pub closing: Option<Closing>,
}

#[derive(Default)]
struct Notes {
    /// For each job reported, whether it passed or was skipped. None if it is to keep its record.
    passed: Vec<Option<bool>>,
    /// The index and the milliseconds of each job that was run.
    ran: Vec<(u32, f32)>,
}

impl Notes {
    fn add(&mut self, report: &mut Report, is_watched: bool) {
        let fresh = report.outcomes().into_iter().filter(|outcome| !outcome.reused);
        let taken: f64 = fresh.map(|outcome| outcome.duration_ms).sum();
        self.ran.extend((taken > 0.0).then_some((self.passed.len() as u32, taken as f32)));
        self.passed.push(if report.is_cancelled() {
            (!is_watched).then_some(false)
        } else {
            Some(!report.is_failure())
        });
    }

    /// A project that cannot be written to still runs.
    fn save(self, plan: &Plan) -> Option<Problem> {
        // A tournament's failures are not the user's to mend.
        let is_own = plan.options.mode != Mode::Tournament;
        let recorded = is_own.then(|| Failures::record(plan, &self.passed));
        let _ = timings::record(plan, self.ran);
        Failures::unsaved(&plan.project, &recorded?.err()?)
    }
}

/// No report will name a folder that the job kept.
fn cancel(mut report: Report) -> Report {
    for kept in report.outcomes().into_iter().filter_map(|outcome| outcome.kept.take()) {
        let _ = scratch::remove(kept.as_ref());
    }
    Report::from(&Reason::Cancelled)
}

fn same_bundle(a: &Planned, b: &Planned) -> bool {
    Arc::ptr_eq(&a.setup, &b.setup)
}

fn same_suite(a: &Planned, b: &Planned) -> bool {
    same_bundle(a, b) && a.case.identity.suite == b.case.identity.suite
}

impl Sequencer {
    /// A `part` of a plan belongs to a host that keeps its own record of failures.
    pub fn new(plan: Arc<Plan>, part: Option<Range<usize>>) -> Self {
        let notes = (part.is_none() && plan.samples.is_empty()).then(Notes::default);
        Self {
            unreported: part.unwrap_or(0..plan.jobs.len()),
            plan,
            early: HashMap::new(),
            notes,
            failed_fast: false,
            unsaved: None,
            closing: None,
        }
    }

    /// Those of `perf` do not count: they wait for jobs that are yet to start, so no pause would release them.
    pub fn held(&self) -> usize {
        if self.plan.options.repeats.is_some() { 0 } else { self.early.len() }
    }

    pub fn advance(&mut self, progress: Progress, run: &mut Run) {
        self.early.extend(progress.reports);
        while let Some(index) = self.unreported.clone().next() {
            let mut report = match self.early.remove(&index) {
                // After a fast failure even finished jobs count as cancelled, so that the report never depends on -j.
                Some(report) if self.failed_fast => cancel(report),
                Some(report) => report,
                None if progress.ended_after.is_some() => Report::from(&Reason::Cancelled),
                None => return,
            };
            self.failed_fast |= self.plan.stops_at(&report);
            self.notes.iter_mut().for_each(|notes| notes.add(&mut report, self.plan.options.watch));
            let position = self.plan.options.shard.map(|_| self.plan.jobs[index].position);
            add(&self.plan.jobs[self.unreported.clone()], position, report, run);
            self.unreported.start += 1;
        }
        if let Some(duration) = progress.ended_after.filter(|_| self.closing.is_none()) {
            self.unsaved = self.notes.take().and_then(|notes| notes.save(&self.plan));
            let interrupted = progress.interrupted && run.stats.cancelled > 0;
            self.closing = Some(Closing { duration_ms: milliseconds(duration), interrupted, ..Closing::default() });
        }
    }
}

/// Adds the report of the first of `jobs`, with the events that open and close its suite and bundle.
fn add(jobs: &[Planned], position: Option<u32>, report: Report, run: &mut Run) {
    let (job, identity) = (&jobs[0], &jobs[0].case.identity);
    if run.open_bundle().is_none() {
        run.start_bundle(job.setup.bundle.clone());
    }
    if run.open_suite().is_none() {
        let count = match &report {
            Report::Parts { parts, .. } => parts.len(),
            _ => jobs.iter().take_while(|next| same_suite(job, next)).count(),
        };
        run.start_suite(Suite { suite: identity.suite.clone(), package: identity.package.clone(), count });
    }
    match report {
        Report::One(outcome) => run.add_result(TestResult { position, ..job.result(*outcome) }),
        Report::Names(..) => unreachable!("no planned job is a listing"),
        Report::Parts { parts, fatal } => {
            parts
                .into_iter()
                .for_each(|(name, outcome)| run.add_result(TestResult { position, ..job.part(name, outcome) }));
            if let Some((error, step)) = fatal {
                run.add_fatal(Arc::new(Fatal { suite: identity.suite.clone(), error, step: *step, position }));
            }
        }
    }
    match jobs.get(1) {
        Some(next) if same_suite(job, next) => {}
        Some(next) if same_bundle(job, next) => run.end_suite(),
        _ => run.end_bundle(),
    }
}
