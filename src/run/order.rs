//! Reports that arrive in any order, made into events in plan order.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Run;
use crate::model::{Fatal, Planned, Reason, Report, Suite, TestResult};
use crate::plan::Plan;
use crate::process::scratch;
use crate::schedule::Ticket;
use crate::state::Notes;
use crate::util::problem::Problem;

pub struct Sequencer {
    plan: Arc<Plan>,
    /// The jobs that have no result yet.
    unreported: Range<usize>,
    early: HashMap<usize, Report>,
    /// It has all of the plan's jobs, and not just one.
    is_whole: bool,
    /// None if nothing is to be kept for the next run.
    notes: Option<Notes>,
    pub failed_fast: bool,
    pub unsaved: Option<Problem>,
}

/// Also removes any folder that the job kept, since no report will point to it.
fn cancel(mut report: Report) -> Report {
    for kept in report.kept() {
        let _ = scratch::remove(kept.as_ref());
    }
    Report::from(Reason::Cancelled)
}

/// A report for each of the jobs that shared one. Any trouble with the whole goes with the last.
pub fn split(report: Report, jobs: usize) -> Vec<Report> {
    let Report::Parts { mut parts, fatal } = report else { return vec![report; jobs] };
    let last = fatal.map(|fatal| Report::Parts { parts: parts.pop().into_iter().collect(), fatal: Some(fatal) });
    parts.into_iter().map(|(_, outcome)| outcome.into()).chain(last).collect()
}

fn same_bundle(a: &Planned, b: &Planned) -> bool {
    Arc::ptr_eq(&a.setup, &b.setup)
}

fn same_suite(a: &Planned, b: &Planned) -> bool {
    same_bundle(a, b) && a.case.identity.suite == b.case.identity.suite
}

impl Sequencer {
    pub fn new(plan: Arc<Plan>, unreported: Range<usize>, is_whole: bool) -> Self {
        let notes = is_whole.then(Notes::default);
        Self { plan, unreported, early: HashMap::new(), is_whole, notes, failed_fast: false, unsaved: None }
    }

    /// How many reports wait for those of earlier jobs.
    pub fn held(&self) -> usize {
        self.early.len()
    }

    /// If these are the last reports, each job that still has none is cancelled.
    pub fn advance(&mut self, reports: Vec<(Ticket, Report)>, are_last: bool, run: &mut Run) {
        for (Ticket { number, .. }, report) in reports {
            match self.plan.jobs[number].is_shared() && self.is_whole {
                true if self.plan.follows(number) => {}
                true => {
                    let sharing = self.plan.sharing(number);
                    self.early.extend(sharing.clone().zip(split(report, sharing.len())));
                }
                false => _ = self.early.insert(number, report),
            }
        }
        while let Some(index) = self.unreported.clone().next() {
            let mut report = match self.early.remove(&index) {
                // After a fast failure even finished jobs count as cancelled, so that the report never depends on -j.
                Some(report) if self.failed_fast => cancel(report),
                Some(report) => report,
                None if are_last => Report::from(Reason::Cancelled),
                None => return,
            };
            self.failed_fast |= self.plan.stops_at(&report);
            self.notes.iter_mut().for_each(|notes| notes.add(&mut report, &self.plan.options));
            let position = self.plan.options.shard.map(|_| self.plan.jobs[index].position);
            add(&self.plan.jobs[self.unreported.clone()], position, report, run);
            self.unreported.start += 1;
        }
        if let Some(notes) = self.notes.take() {
            self.unsaved = notes.save(&self.plan.project, &self.plan.options, &self.plan.jobs);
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
            Report::Parts { parts, .. } if job.case.has_parts() => parts.len(),
            _ => jobs.iter().take_while(|next| same_suite(job, next)).count(),
        };
        run.start_suite(Suite { suite: identity.suite.clone(), package: identity.package.clone(), count });
    }
    match report {
        Report::One(outcome) => run.add_result(TestResult { position, ..job.result(*outcome) }),
        Report::Names(..) | Report::Cases { .. } => unreachable!("listings and shared reports never come here"),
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
