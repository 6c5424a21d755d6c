//! A job from its start to its report.

use std::path::Path;
use std::time::Instant;

use super::judging::judge;
use super::steps::{Halt, Runner};
use super::{advice, java, replay, valgrind};
use crate::model::{Collect, Job, Marker, Outcome, Reason, Report, StepRecord, milliseconds};
use crate::process::lifeline::Lifeline;
use crate::process::sandbox::Sandbox;
use crate::process::scratch::Scratch;
use crate::process::{clock, disk, procfs};
use crate::util::files::is_full;

/// What a worker keeps from one job to the next.
pub struct Workspace<'a> {
    pub scratch: &'a Scratch,
    pub lifeline: &'a Lifeline,
    pub sandbox: Option<Sandbox>,
}

impl Workspace<'_> {
    pub fn clear(&mut self) -> std::io::Result<()> {
        Sandbox::clear(&mut self.sandbox)?;
        self.scratch.reset()
    }

    fn run_again(&mut self, job: &Job, tries: u32) -> Option<Report> {
        match self.clear() {
            Ok(()) => self.run(job, tries + 1),
            Err(error) => Some(Reason::of_harness(&error).into()),
        }
    }

    /// `tries` is how often the job has been started before. None if the coordinator has hung up.
    pub fn run(&mut self, job: &Job, tries: u32) -> Option<Report> {
        let (scratch, started) = (self.scratch, Instant::now());
        let prepared =
            Sandbox::admit(&mut self.sandbox, job, scratch).and_then(|()| valgrind::prepare(job, scratch.path()));
        let under_valgrind = match prepared {
            Ok(prepared) => prepared,
            Err(error) => return Some(Reason::of_harness(&error).into()),
        };
        let stopping = job.collect.stop_before.map(|index| replay::stopping_before(job, index));
        let mut runner = Runner {
            job: stopping.as_ref().or(under_valgrind.as_ref()).unwrap_or(job),
            scratch,
            sandbox: self.sandbox.as_ref(),
            lifeline: self.lifeline,
            output_limit: job.limits.output,
            tries,
            records: Vec::new(),
            trail: Default::default(),
            supervision: Default::default(),
        };
        let mut report = match judge(&mut runner) {
            Ok(report) => report,
            // Another job may have filled the disk.
            Err(Halt::Broken(error)) if is_full(&error) && !job.alone => return Some(Reason::Starved.into()),
            Err(Halt::Broken(error)) if is_full(&error) && error.raw_os_error().is_some() => {
                Reason::Harness(disk::full_scratch(scratch.home()).to_string()).into()
            }
            Err(Halt::Broken(error)) => Reason::of_harness(&error).into(),
            Err(Halt::Starved) => return Some(Reason::Starved.into()),
            Err(Halt::Abandoned) => return None,
            Err(Halt::Paused) => return self.run_again(job, tries),
            Err(Halt::JavaUntold) => return self.run_again(&java::second_run(job), tries),
        };
        // The kernel may have chosen any process of the job, and its driver or its pipeline then fails in its own way.
        if !job.alone && report.is_failure() && procfs::ran_out_of_memory() {
            return Some(Reason::Starved.into());
        }
        let Runner { mut records, trail, supervision, .. } = runner;
        if stopping.is_some() && !records.is_empty() {
            let kept = keep(job, scratch, &mut records);
            return Some(Outcome { kept, steps: records, ..Outcome::new(Marker::Skip) }.into());
        }
        if under_valgrind.is_some() {
            report = valgrind::review(job, scratch.path(), &mut records, report);
        }
        // Tracing can make a step fail, which may be just what a test expects. So only a plain pass stands.
        let is_plain_pass = !report.is_failure()
            && report.outcomes().iter().all(|outcome| outcome.marker == Marker::Pass)
            && records.iter().all(|step| step.exit_status == Some(0));
        let needs_untraced_run = trail.is_disturbed && !is_plain_pass;
        if let Some(reads) = report.reads().filter(|_| job.collect.reads) {
            let is_shared = |path: &Path| job.sandbox.iter().all(|it| it.write.iter().any(|top| path.starts_with(top)));
            *reads = Some(trail.reads(|path| is_shared(path) && job.collect.product.as_deref() != Some(path)).into());
        }
        if needs_untraced_run {
            return self.run_untraced(job, tries, report);
        }
        // Being supervised may be the cause of a failure, so the job runs again: without that if it can, and then alone.
        let duration = started.elapsed();
        let has_timed_out = report.outcomes().iter().any(|outcome| outcome.marker == Marker::Timeout);
        let was_interrupted = supervision.was_interrupted && report.is_failure();
        if !supervision.has_helped
            && (was_interrupted || has_timed_out && clock::delay_of(supervision.calls) > duration / 20)
        {
            match self.run_again(&job.without_tmp_redirect(), tries) {
                // The first run may have ended before it came to need them.
                Some(second) if second.is_failure() && !second.is_starved() && was_interrupted => {}
                second => return second,
            }
        }
        if was_interrupted && !job.alone {
            return Some(Reason::Starved.into());
        }
        if let Report::One(outcome) = &mut report {
            (outcome.duration_ms, outcome.steps) = (milliseconds(duration), std::mem::take(&mut records));
            // The advice would tell a client which files the server has.
            if let Some(sandbox) = self.sandbox.as_ref().filter(|_| job.given.posted.is_none()) {
                advise(outcome, job, sandbox, scratch);
            }
            if job.given.submission.is_none() {
                advice::on_supervision(outcome, &supervision);
            }
            if job.collect.folder && outcome.is_failure() {
                outcome.kept = keep(job, scratch, &mut outcome.steps);
            }
        }
        if let Report::Cases { whole, .. } = &mut report {
            self.sandbox.iter().for_each(|sandbox| advise(whole, job, sandbox, scratch));
        }
        let has_failed_part = !matches!(report, Report::One(_)) && report.outcomes().iter().any(|it| it.is_failure());
        if job.collect.folder && has_failed_part {
            let kept = keep(job, scratch, &mut records);
            for outcome in report.outcomes().into_iter().filter(|outcome| outcome.is_failure()) {
                kept.iter().for_each(|kept| follow(&mut outcome.steps, scratch, kept));
                outcome.kept = kept.clone();
            }
        }
        Some(report)
    }

    /// The verdict is the second run's. What the first one read is all that it read only if both ended alike.
    fn run_untraced(&mut self, job: &Job, tries: u32, mut first: Report) -> Option<Report> {
        let collect = Collect { reads: false, ..job.collect.clone() };
        let mut second = self.run_again(&Job { collect, ..job.clone() }, tries)?;
        if matches!((&first, &second), (Report::One(_), Report::One(_)) | (Report::Cases { .. }, Report::Cases { .. }))
        {
            let ends = |report: &mut Report| -> Vec<_> {
                report.outcomes().into_iter().map(|it| (it.why.reason.clone(), it.actual.clone())).collect()
            };
            let is_alike = ends(&mut first) == ends(&mut second);
            let reads = first.reads().and_then(Option::take);
            let reads = reads.map(|reads| if is_alike { reads } else { reads.in_part().into() });
            second.reads().into_iter().for_each(|place| *place = reads.clone());
        }
        Some(second)
    }
}

/// A submission could print any complaint, so in its copy none turns a failure into an error of ours.
fn advise(outcome: &mut Outcome, job: &Job, sandbox: &Sandbox, scratch: &Scratch) {
    if job.given.submission.is_none() {
        return advice::on_denial(outcome, job, sandbox, scratch);
    }
    let mut advised = outcome.clone();
    advice::on_denial(&mut advised, job, sandbox, scratch);
    outcome.why.advice = advised.words().help;
}

/// Keeps the scratch folder, with a script that repeats the last of the steps, and says where.
fn keep(job: &Job, scratch: &Scratch, steps: &mut [StepRecord]) -> Option<String> {
    let kept = scratch.keep().ok()?;
    // The folder is of use even without the script.
    let _ = replay::write(job, steps, scratch, &kept);
    let kept = kept.to_string_lossy().into_owned();
    follow(steps, scratch, &kept);
    Some(kept)
}

/// The recorded commands follow the folder, so that they can be run again by hand.
fn follow(steps: &mut [StepRecord], scratch: &Scratch, kept: &str) {
    for word in steps.iter_mut().flat_map(|step| &mut step.command) {
        *word = word.replace(&*scratch.path().to_string_lossy(), kept);
    }
}
