//! The runs of a job that is retried or repeated, and the one report that they come to.

use std::collections::HashMap;

use crate::model::{Job, Marker, Outcome, Reason, Report, Reruns, Status, StepRecord};

pub struct Tries {
    job: Job,
    rule: Reruns,
    made: u32,
    /// Each test's outcome so far, and in how many runs it failed. A job with one outcome has one, without a name.
    tests: Vec<(String, Outcome, u32)>,
    has_parts: bool,
    /// The first trouble with the whole, and in how many runs there was any.
    fatal: Option<((String, Box<StepRecord>), u32)>,
}

/// An invalid test would be invalid again, and a known failure that fails again has not been mended.
fn may_pass_again(outcome: &Outcome) -> bool {
    matches!(outcome.marker.status(), Status::Fail | Status::Error)
        && outcome.why.reason != Some(Reason::UnexpectedPass)
}

impl Tries {
    pub fn new(mut job: Job, rule: Reruns) -> Self {
        job.collect.reads = false;
        Self { job, rule, made: 0, tests: Vec::new(), has_parts: false, fatal: None }
    }

    pub fn is_first(&self) -> bool {
        self.made == 0
    }

    fn has_failed(&self) -> bool {
        self.fatal.is_some() || self.tests.iter().any(|(_, outcome, _)| may_pass_again(outcome))
    }

    /// What is left of a job that is cancelled. A failure that a repeat has found stands.
    pub fn cut_short(self) -> Report {
        let has_verdict = matches!(self.rule, Reruns::Repeat(_)) && self.has_failed();
        if has_verdict { self.into_report() } else { Reason::Cancelled.into() }
    }

    /// The job, if it is to run again.
    pub fn next(&self) -> Option<Job> {
        let has_failed = self.has_failed();
        let is_wanted = match self.rule {
            Reruns::Retries(more) => has_failed && self.made <= more,
            Reruns::Repeat(runs) => self.made < runs,
        };
        let mut job = is_wanted.then(|| self.job.clone())?;
        // Only the first failure is shown in full.
        job.collect.folder &= !has_failed;
        Some(job)
    }

    pub fn add(&mut self, report: Report) {
        self.made += 1;
        let (later, fatal) = match report {
            Report::Parts { parts, fatal } => {
                if !self.has_parts {
                    // The one outcome so far stood for all of them.
                    let whole = self.tests.pop();
                    let each = |(_, outcome, failures): &(_, Outcome, u32)| {
                        parts.iter().map(|(name, _)| (name.clone(), outcome.clone(), *failures)).collect()
                    };
                    (self.tests, self.has_parts) = (whole.as_ref().map(each).unwrap_or_default(), true);
                }
                (parts, fatal)
            }
            Report::One(outcome) if self.has_parts => {
                (self.tests.iter().map(|(name, ..)| (name.clone(), (*outcome).clone())).collect(), self.fatal_so_far())
            }
            Report::One(outcome) => (vec![(String::new(), *outcome)], None),
            Report::Names(..) | Report::Cases { .. } => unreachable!("listings and shared reports never come here"),
        };
        // A run that skips everything does not show that the trouble has gone.
        let fatal =
            fatal.or_else(|| self.fatal_so_far().filter(|_| later.iter().all(|it| it.1.marker == Marker::Skip)));
        let places: HashMap<_, _> = self.tests.iter().enumerate().map(|(at, test)| (test.0.clone(), at)).collect();
        // The cases of a shared job have no names, and always come in the same order.
        for (at, (name, outcome)) in later.into_iter().enumerate() {
            let place = if name.is_empty() { Some(at) } else { places.get(&name).copied() };
            match place.and_then(|at| self.tests.get_mut(at)) {
                Some((_, so_far, failures)) => {
                    *failures += u32::from(outcome.is_failure());
                    combine(so_far, outcome, self.rule, self.made);
                }
                None => {
                    let failures = outcome.is_failure().into();
                    self.tests.push((name, outcome, failures));
                }
            }
        }
        self.add_fatal(fatal);
    }

    fn fatal_so_far(&self) -> Option<(String, Box<StepRecord>)> {
        self.fatal.as_ref().map(|(fatal, _)| fatal.clone())
    }

    fn add_fatal(&mut self, fatal: Option<(String, Box<StepRecord>)>) {
        match (&mut self.fatal, fatal, self.rule) {
            (Some((_, times)), Some(_), _) => *times += 1,
            (None, Some(fatal), _) => self.fatal = Some((fatal, 1)),
            (Some(((error, step), _)), None, Reruns::Retries(_)) => {
                // The trouble belongs to no test, so the last one that passed is marked. Without one, it stands.
                let Some((_, last, _)) = self.tests.iter_mut().rfind(|test| test.1.marker.status() == Status::Pass)
                else {
                    return;
                };
                let message = error.lines().next().unwrap_or_default().into();
                let crash =
                    Outcome { steps: vec![(**step).clone()], ..Reason::Reported { message, is_error: false }.into() };
                if last.marker != Marker::Flaky {
                    let passed = std::mem::replace(last, crash);
                    combine(last, passed, self.rule, self.made);
                }
                self.fatal = None;
            }
            _ => {}
        }
    }

    pub fn into_report(self) -> Report {
        let Self { made, mut tests, has_parts, fatal, rule, .. } = self;
        let remark = |failures| match rule {
            Reruns::Repeat(_) => format!("it failed in {failures} of {made} runs"),
            Reruns::Retries(_) => format!("it failed in {failures} of {made} tries"),
        };
        for (_, outcome, failures) in tests.iter_mut().filter(|test| made > 1 && test.1.is_failure()) {
            outcome.why.remarks.push(remark(*failures));
        }
        if !has_parts {
            return tests.pop().map_or(Reason::Cancelled.into(), |(_, outcome, _)| outcome.into());
        }
        let fatal = fatal.map(|((error, step), times)| (format!("{error}; {}", remark(times)), step));
        Report::Parts { parts: tests.into_iter().map(|(name, outcome, _)| (name, outcome)).collect(), fatal }
    }
}

/// Adds the failures of the run that listed a command's cases to the report of its next run, so that none goes unseen.
///
/// They stand, unless the host `may_have_mended` something in between. Then a case that passes now is flaky.
pub fn add_listing(listing: Report, report: &mut Report, may_have_mended: bool) {
    let (Report::Cases { found: mut before, whole: first }, Report::Cases { found, whole }) = (listing, report) else {
        return;
    };
    before.retain(|(_, outcome)| outcome.is_failure());
    if !may_have_mended {
        combine(whole, *first, Reruns::Repeat(2), 2);
    } else if before.is_empty() {
        // The trouble belongs to no case, so the last one is marked.
        before.extend(found.last().map(|(key, _)| (key.clone(), *first)));
    }
    let mut before: HashMap<_, _> = before.into_iter().collect();
    for (key, outcome) in found.iter_mut().filter(|(_, outcome)| !outcome.is_failure()) {
        let Some(mut first) = before.remove(key) else { continue };
        if may_have_mended {
            combine(&mut first, outcome.clone(), Reruns::Retries(1), 2);
        }
        *outcome = first;
    }
}

/// Takes a test's outcome in run number `tries` into its outcome so far.
fn combine(so_far: &mut Outcome, later: Outcome, rule: Reruns, tries: u32) {
    match rule {
        Reruns::Repeat(_) if later.is_failure() && !so_far.is_failure() => *so_far = later,
        Reruns::Retries(_) if may_pass_again(so_far) && later.marker.status() == Status::Pass => {
            let flaky = later.overruled(Reason::Flaky { tries, first: so_far.words().reason });
            let mut first = std::mem::replace(so_far, flaky);
            let others = std::mem::take(&mut first.failed_tries);
            so_far.failed_tries = [first.in_words()].into_iter().chain(others).collect();
        }
        Reruns::Retries(_) if may_pass_again(so_far) && later.is_failure() => {
            so_far.failed_tries.push(later.in_words())
        }
        // It ran again for the sake of another test in its process.
        Reruns::Retries(_) if so_far.marker == Marker::Pass && may_pass_again(&later) => {
            *so_far = so_far.clone().overruled(Reason::Flaky { tries: 1, first: later.words().reason });
            so_far.failed_tries.push(later.in_words());
        }
        _ => {}
    }
}
