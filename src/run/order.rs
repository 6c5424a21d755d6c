//! Outcomes that arrive in any order, made into events in plan order.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::Run;
use super::dispatch::Progress;
use crate::model::{Closing, Outcome, Reason, Suite, milliseconds};
use crate::plan::{Plan, Planned};

pub struct Sequencer {
    plan: Arc<Plan>,
    /// The jobs that have no result yet.
    unreported: Range<usize>,
    early: HashMap<usize, Outcome>,
    failed_fast: bool,
}

fn same_bundle(a: &Planned, b: &Planned) -> bool {
    Arc::ptr_eq(&a.setup, &b.setup)
}

fn same_suite(a: &Planned, b: &Planned) -> bool {
    same_bundle(a, b) && a.case.identity.suite == b.case.identity.suite
}

impl Sequencer {
    pub fn new(plan: Arc<Plan>, unreported: Range<usize>) -> Self {
        Self { plan, unreported, early: HashMap::new(), failed_fast: false }
    }

    pub fn advance(&mut self, progress: Progress, run: &mut Run) {
        self.early.extend(progress.outcomes);
        while let Some(index) = self.unreported.clone().next() {
            // After a fast failure even finished jobs count as cancelled, so that the report never depends on -j.
            let outcome = match self.early.remove(&index).filter(|_| !self.failed_fast) {
                Some(outcome) => outcome,
                None if progress.ended_after.is_some() => Outcome::from(&Reason::Cancelled),
                None => return,
            };
            self.failed_fast |= self.plan.options.fail_fast && outcome.is_failure();
            report(&self.plan.jobs[self.unreported.clone()], outcome, run);
            self.unreported.start += 1;
        }
        if let Some(duration) = progress.ended_after.filter(|_| run.closing.is_none()) {
            let interrupted = progress.interrupted && run.stats.cancelled > 0;
            run.end(Closing { duration_ms: milliseconds(duration), interrupted });
        }
    }
}

/// Reports the first of `jobs`, with the events that open and close its suite and bundle.
fn report(jobs: &[Planned], outcome: Outcome, run: &mut Run) {
    let (job, identity) = (&jobs[0], &jobs[0].case.identity);
    if run.open_bundle().is_none() {
        run.start_bundle(job.setup.bundle.clone());
    }
    if run.open_suite().is_none() {
        let count = jobs.iter().take_while(|next| same_suite(job, next)).count();
        run.start_suite(Suite { suite: identity.suite.clone(), package: identity.package.clone(), count });
    }
    run.add_result(job.result(outcome));
    match jobs.get(1) {
        Some(next) if same_suite(job, next) => {}
        Some(next) if same_bundle(job, next) => run.end_suite(),
        _ => run.end_bundle(),
    }
}
