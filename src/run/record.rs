//! A run, whole or so far: its events in plan order, counted once.

use std::io;
use std::sync::Arc;

use super::log::Log;
use crate::model::{Bundle, Closing, End, Event, Fatal, Header, Identity, Marker, Outcome, Stats, Suite, TestResult};

/// What stays in memory of a result, however long the run.
pub struct Verdict {
    pub case: Arc<Identity>,
    pub bundle: Arc<Bundle>,
    pub marker: Marker,
    /// The share of its points that a checker gave a failure.
    pub score: Option<f64>,
    /// Its place among the events.
    event: u32,
}

/// What a run counts of a result.
#[derive(Clone, Copy)]
pub struct Gist {
    pub marker: Marker,
    pub score: Option<f64>,
    pub reused: bool,
}

pub struct Run {
    pub header: Arc<Header>,
    pub log: Log,
    pub verdicts: Vec<Verdict>,
    pub fatals: Vec<Arc<Fatal>>,
    pub stats: Stats,
    /// None while the run goes on.
    pub closing: Option<Closing>,
    bundle: Option<(Arc<Bundle>, Stats)>,
    suite: Option<End<Suite>>,
}

impl Run {
    pub fn new(header: Arc<Header>) -> Self {
        let mut log = Log::default();
        log.push(Event::RunStart(header.clone()));
        let (verdicts, fatals, stats) = Default::default();
        Self { header, log, verdicts, fatals, stats, closing: None, bundle: None, suite: None }
    }

    pub fn open_bundle(&self) -> Option<&Arc<Bundle>> {
        self.bundle.as_ref().map(|(bundle, _)| bundle)
    }

    pub fn open_suite(&self) -> Option<&Suite> {
        self.suite.as_ref().map(|end| &end.of)
    }

    fn count(&mut self, add: impl Fn(&mut Stats)) {
        let open =
            self.bundle.iter_mut().map(|(_, stats)| stats).chain(self.suite.iter_mut().map(|end| &mut end.stats));
        open.chain([&mut self.stats]).for_each(add);
    }

    pub fn start_bundle(&mut self, bundle: Arc<Bundle>) {
        self.end_bundle();
        self.bundle = Some((bundle.clone(), Stats::default()));
        self.log.push(Event::BundleStart(bundle));
    }

    pub fn start_suite(&mut self, suite: Suite) {
        self.end_suite();
        self.suite = Some(End { of: suite.clone(), stats: Stats::default() });
        self.count(|stats| stats.suites += 1);
        self.log.push(Event::SuiteStart(Arc::new(suite)));
    }

    fn add_verdict(&mut self, case: Arc<Identity>, bundle: Arc<Bundle>, Gist { marker, score, reused }: Gist) {
        self.count(|stats| stats.add(marker));
        self.count(|stats| stats.reused += usize::from(reused));
        self.verdicts.push(Verdict { case, bundle, marker, score, event: self.log.len() as u32 });
    }

    pub fn add_result(&mut self, result: TestResult) {
        let Outcome { marker, score, reused, .. } = result.outcome;
        self.add_verdict(result.identity.clone(), result.bundle.clone(), Gist { marker, score, reused });
        self.log.push(Event::TestResult(Arc::new(result)));
    }

    /// Adds a result from its line in a run file, which is read in full only when it is wanted.
    pub fn add_line(&mut self, case: Arc<Identity>, bundle: Arc<Bundle>, gist: Gist, line: &str) {
        self.add_verdict(case, bundle, gist);
        self.log.push_line(line);
    }

    pub fn add_fatal(&mut self, fatal: Arc<Fatal>) {
        self.count(|stats| stats.fatals += 1);
        self.fatals.push(fatal.clone());
        self.log.push(Event::Fatal(fatal));
    }

    pub fn end_suite(&mut self) {
        if let Some(end) = self.suite.take() {
            self.log.push(Event::SuiteEnd(Arc::new(end)));
        }
    }

    pub fn end_bundle(&mut self) {
        self.end_suite();
        if let Some((bundle, stats)) = self.bundle.take() {
            self.log.push(Event::BundleEnd(Arc::new(End { of: (*bundle).clone(), stats })));
        }
    }

    pub fn end(&mut self, closing: Closing) {
        self.end_bundle();
        self.closing = Some(closing.clone());
        self.log.push(Event::RunEnd(Arc::new(End { of: closing, stats: self.stats })));
    }

    pub fn result(&self, verdict: &Verdict) -> io::Result<Arc<TestResult>> {
        match self.log.event(verdict.event as usize)? {
            Event::TestResult(result) => Ok(result),
            _ => Err(io::Error::other(format!("event {} is no result", verdict.event + 1))),
        }
    }

    pub fn is_ok(&self) -> bool {
        let Stats { total, passed, skipped, fatals, .. } = self.stats;
        let is_whole = self.closing.as_ref().is_some_and(|closing| !closing.interrupted);
        is_whole && total > 0 && passed + skipped == total && fatals == 0
    }
}
