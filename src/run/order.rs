//! Outcomes that arrive in any order, made into events in plan order.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use super::dispatch::Progress;
use crate::model::{Closing, End, Event, Outcome, Reason, Run, Stats, Suite, milliseconds};
use crate::plan::{Plan, Planned};

pub struct Sequencer {
    plan: Arc<Plan>,
    /// The jobs that have no result yet.
    unreported: Range<usize>,
    early: HashMap<usize, Outcome>,
    /// The open suite, and how many of its jobs are still to come.
    suite: Option<(End<Suite>, usize)>,
    bundle: Option<Stats>,
    failed_fast: bool,
}

fn same_bundle(a: &Planned, b: &Planned) -> bool {
    Arc::ptr_eq(&a.setup, &b.setup)
}

impl Sequencer {
    pub fn new(plan: Arc<Plan>, unreported: Range<usize>) -> Self {
        Self { plan, unreported, early: HashMap::new(), suite: None, bundle: None, failed_fast: false }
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
            self.report(outcome, run);
        }
        if let Some(duration) = progress.ended_after.filter(|_| run.closing().is_none()) {
            let interrupted = progress.interrupted && run.stats().cancelled > 0;
            let closing = Closing { duration_ms: milliseconds(duration), interrupted };
            run.push(Event::RunEnd(Arc::new(End { of: closing, stats: run.stats() })));
        }
    }

    /// Reports the next job, with the events that open and close its suite and bundle.
    fn report(&mut self, outcome: Outcome, run: &mut Run) {
        let plan = self.plan.clone();
        let jobs = &plan.jobs[self.unreported.clone()];
        let (job, identity) = (&jobs[0], &jobs[0].case.identity);
        self.unreported.start += 1;
        if self.bundle.is_none() {
            self.bundle = Some(Stats::default());
            self.emit(Event::BundleStart(job.setup.bundle.clone()), run);
        }
        if self.suite.is_none() {
            let count = jobs
                .iter()
                .take_while(|next| same_bundle(job, next) && next.case.identity.suite == identity.suite)
                .count();
            let suite = Suite { suite: identity.suite.clone(), package: identity.package.clone(), count };
            self.suite = Some((End { of: suite.clone(), stats: Stats::default() }, count));
            self.emit(Event::SuiteStart(Arc::new(suite)), run);
        }
        self.emit(Event::TestResult(Arc::new(job.result(outcome))), run);
        let is_last = |(_, to_come): &mut (End<Suite>, usize)| {
            *to_come -= 1;
            *to_come == 0
        };
        if let Some((end, _)) = self.suite.take_if(is_last) {
            self.emit(Event::SuiteEnd(Arc::new(end)), run);
        }
        if let Some(stats) = self.bundle.take_if(|_| !jobs.get(1).is_some_and(|next| same_bundle(job, next))) {
            self.emit(Event::BundleEnd(Arc::new(End { of: (*job.setup.bundle).clone(), stats })), run);
        }
    }

    fn emit(&mut self, event: Event, run: &mut Run) {
        self.suite
            .iter_mut()
            .map(|(end, _)| &mut end.stats)
            .chain(&mut self.bundle)
            .for_each(|stats| stats.count(&event));
        run.push(event);
    }
}
