//! A run, whole or so far: its events in plan order.

use std::sync::Arc;

use super::{Closing, Event, Fatal, Header, Stats, TestResult};

#[derive(Debug)]
pub struct Run {
    pub header: Arc<Header>,
    events: Vec<Event>,
    stats: Stats,
}

impl Run {
    pub fn new(header: Arc<Header>) -> Self {
        Self { events: vec![Event::RunStart(header.clone())], header, stats: Stats::default() }
    }

    pub fn push(&mut self, event: Event) {
        self.stats.count(&event);
        self.events.push(event);
    }

    pub fn events(&self) -> &[Event] {
        &self.events
    }

    pub fn stats(&self) -> Stats {
        self.stats
    }

    pub fn results(&self) -> impl Iterator<Item = &Arc<TestResult>> {
        self.events.iter().filter_map(|event| if let Event::TestResult(result) = event { Some(result) } else { None })
    }

    pub fn fatals(&self) -> impl Iterator<Item = &Arc<Fatal>> {
        self.events.iter().filter_map(|event| if let Event::Fatal(fatal) = event { Some(fatal) } else { None })
    }

    /// None while the run goes on.
    pub fn closing(&self) -> Option<&Closing> {
        if let Some(Event::RunEnd(end)) = self.events.last() { Some(&end.of) } else { None }
    }

    pub fn is_ok(&self) -> bool {
        let Stats { total, passed, skipped, fatals, .. } = self.stats;
        self.closing().is_some() && total > 0 && passed + skipped == total && fatals == 0
    }
}
