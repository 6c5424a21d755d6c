//! Tests in several packages that no sandboxed program can tell apart. One run gives the report of them all.
//!
//! In the sandbox, a program gets a copy of the test and of its input, and can change nothing that outlasts it. So two
//! jobs are the same if they differ only in where the worker finds those files.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use crate::model::{Job, Judging, Marker, Method, Payload, Planned, Report, Word};
use crate::plan::Plan;
use crate::util::digest::Hash;
use crate::util::text::json;

/// The most bytes of reports to hold. Twins are in one bundle, so older reports are seldom wanted.
const MOST_HELD: usize = 32 << 20;

#[derive(Default)]
pub struct Twins {
    /// The hashes of the tests that have the name and the content of another.
    tests: HashSet<String>,
    /// The reports by key, and their size.
    reports: Mutex<(HashMap<Hash, Report>, usize)>,
}

impl Twins {
    pub fn among(plan: &Plan) -> Self {
        if plan.confinement.is_none() || !plan.options.needs_provenance() {
            return Self::default();
        }
        let (tests, mut seen) = (plan.distinct().map(|job| &job.case.identity), HashSet::new());
        let repeated = tests.filter(|test| !seen.insert((&test.name, &test.hash)));
        Self { tests: repeated.filter_map(|test| test.hash.clone()).collect(), ..Self::default() }
    }

    /// The key that the job has in common with its twins. None if it can have none.
    pub fn key(&self, plan: &Plan, planned: &Planned, job: &Job) -> Option<Hash> {
        let is_closed = job.sandbox.as_ref()?.write.is_empty() && !job.collect.folder;
        let mut job = (is_closed && self.tests.contains(planned.case.identity.hash.as_ref()?)).then(|| job.clone())?;
        let Judging::Output { expectation, test, .. } = &mut job.judging else { return None };
        // A checker is told where the test is.
        if matches!(expectation.comparison.method, Method::Checker(_)) {
            return None;
        }
        *test = Word::new("");
        let stderr = expectation.end.as_mut().and_then(|end| end.stderr_is.as_mut());
        for payload in [&mut job.given.stdin, &mut expectation.output].into_iter().chain(stderr) {
            // The key has the content of each of the case's files, in order.
            if let Payload::File(path) = payload {
                *path = planned.case.inputs().position(|own| own == path)?.to_string().into();
            }
        }
        Some(plan.key(planned, &job).0)
    }

    pub fn report(&self, key: Hash) -> Option<Report> {
        self.reports.lock().unwrap().0.get(&key).cloned()
    }

    /// A timeout may be bad luck, which must not count twice.
    pub fn keep(&self, key: Hash, report: Report) {
        if matches!(&report, Report::One(outcome) if outcome.marker != Marker::Timeout) {
            let (reports, size) = &mut *self.reports.lock().unwrap();
            if *size > MOST_HELD {
                (*reports, *size) = Default::default();
            }
            reports.entry(key).or_insert_with(|| {
                *size += json(&report).len();
                report
            });
        }
    }
}
