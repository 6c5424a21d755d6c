//! A job from its start to its report, by whichever way it is judged.

use std::path::Path;
use std::time::Instant;

use super::judge::Judge;
use super::steps::{Halt, Last, Runner};
use super::{advice, checker, events, java, memcheck, recording, status, vectors};
use crate::model::{
    Ending, Job, Judging, Marker, Message, Method, Outcome, Reason, Report, Size, Status, Word, milliseconds,
};
use crate::process::lifeline::Lifeline;
use crate::process::sandbox::Sandbox;
use crate::process::scratch::Scratch;
use crate::process::{clock, disk, memory};
use crate::util::files::is_full;
use crate::util::text::cause;

/// The status that a step may ask valgrind to exit with on a finding, and the option that asks.
const FINDING: (Ending, &str) = (Ending::Status(111), "--error-exitcode=111");

/// None if the coordinator has hung up.
pub fn answer(job: &Job, scratch: &Scratch, sandbox: &mut Option<Sandbox>, lifeline: &Lifeline) -> Option<Message> {
    attempt(job, 0, scratch, sandbox, lifeline)
}

fn attempt(
    job: &Job,
    tries: u32,
    scratch: &Scratch,
    sandbox: &mut Option<Sandbox>,
    lifeline: &Lifeline,
) -> Option<Message> {
    let again = |job: &Job, sandbox: &mut Option<Sandbox>| match Sandbox::clear(sandbox).and_then(|()| scratch.reset())
    {
        Ok(()) => attempt(job, tries + 1, scratch, sandbox, lifeline),
        Err(error) => Some(Message::TestResult(Report::from(&Reason::Harness(cause(&error))))),
    };
    let started = Instant::now();
    let prepare = |()| job.watch.as_ref().map(|watch| memcheck::prepare(job, watch, scratch.path())).transpose();
    let watched = match Sandbox::admit(sandbox, job, scratch).and_then(prepare) {
        Ok(watched) => watched,
        Err(error) => return Some(Message::TestResult(Report::from(&Reason::Harness(cause(&error))))),
    };
    let mut runner = Runner {
        job: watched.as_ref().unwrap_or(job),
        scratch,
        sandbox: sandbox.as_ref(),
        lifeline,
        output_limit: job.output_limit,
        tries,
        records: Vec::new(),
        trail: Default::default(),
        supervision: Default::default(),
    };
    let mut report = match judge(&mut runner) {
        Ok(report) => report,
        // Another job may have filled the disk.
        Err(Halt::Broken(error)) if is_full(&error) && !job.alone => return Some(Message::Starved),
        Err(Halt::Broken(error)) if is_full(&error) && error.raw_os_error().is_some() => {
            Report::from(&Reason::Harness(disk::full_scratch(scratch.home()).to_string()))
        }
        Err(Halt::Broken(error)) => Report::from(&Reason::Harness(cause(&error))),
        Err(Halt::Starved) => return Some(Message::Starved),
        Err(Halt::Abandoned) => return None,
        Err(Halt::Paused) => return again(job, sandbox),
        Err(Halt::JavaUntold) => return again(&java::second_run(job), sandbox),
    };
    // The kernel may have chosen any process of the job, and its driver or its pipeline then fails in its own way.
    if !job.alone && report.is_failure() && memory::has_run_out() {
        return Some(Message::Starved);
    }
    if let Some(watch) = &job.watch {
        report = memcheck::review(job, watch, scratch.path(), &mut runner.records, report);
    }
    // Tracing can make a step fail, which may be just what a test expects. So only a plain pass stands.
    let is_plain_pass = !report.is_failure()
        && report.outcomes().iter().all(|outcome| outcome.marker == Marker::Pass)
        && runner.records.iter().all(|step| step.exit_status == Some(0));
    let is_in_doubt = runner.trail.is_disturbed && !is_plain_pass;
    if let Some(reads) = report.reads().filter(|_| job.traces) {
        let is_shared = |path: &Path| job.sandbox.iter().all(|it| it.write.iter().any(|top| path.starts_with(top)));
        *reads = Some(runner.trail.reads(is_shared).into());
    }
    if is_in_doubt {
        let mut second = again(&Job { traces: false, ..job.clone() }, sandbox);
        if let (Report::One(first), Some(Message::TestResult(Report::One(second)))) = (report, &mut second) {
            let is_alike = (&first.reason, &first.actual) == (&second.reason, &second.actual);
            second.reads = first.reads.map(|reads| if is_alike { reads } else { reads.in_part().into() });
        }
        return second;
    }
    // Being supervised may be the cause of a failure, so the job runs again: without that if it can, and then alone.
    let (records, supervision, duration) = (runner.records, runner.supervision, started.elapsed());
    let has_timed_out = report.outcomes().iter().any(|outcome| outcome.marker == Marker::Timeout);
    let was_interrupted = supervision.was_interrupted && report.is_failure();
    if !supervision.has_helped
        && (was_interrupted || has_timed_out && clock::delay_of(supervision.calls) > duration / 20)
    {
        match again(&job.without_stand_ins(), sandbox) {
            // The first run may have ended before it came to need them.
            Some(Message::TestResult(second)) if second.is_failure() && was_interrupted => {}
            second => return second,
        }
    }
    if was_interrupted && !job.alone {
        return Some(Message::Starved);
    }
    if let Report::One(outcome) = &mut report {
        outcome.duration_ms = milliseconds(duration);
        outcome.steps = records;
        // The advice would tell a client which files the server has.
        sandbox
            .iter()
            .filter(|_| job.posted.is_none())
            .for_each(|sandbox| advice::on_denial(outcome, job, sandbox, scratch));
        advice::on_supervision(outcome, &supervision);
        if job.keep && outcome.is_failure() {
            keep(scratch, outcome);
        }
    }
    Some(Message::TestResult(report))
}

fn judge(runner: &mut Runner) -> Result<Report, Halt> {
    Ok(match &runner.job.judging {
        Judging::Output { expectation, error_match, error_names, test } => {
            let judge = Judge::new(expectation, *error_match, error_names)?;
            runner.output_limit = Size(runner.output_limit.0.max(judge.room_needed()));
            let last = runner.run()?;
            let outcome = by_output(runner, &judge, test, &last)?;
            recording::of_test(runner, judge, test, &last, &outcome)?;
            expectation.known_failure.iter().fold(outcome, |outcome, why| as_known_failure(outcome, why)).into()
        }
        Judging::Status { exit, proof } => status::of_case(&runner.run()?, exit, proof)?.into(),
        Judging::Listing(listing) => status::of_listing(&runner.run()?, listing)?,
        Judging::Decoy(proof) => status::of_decoy(&runner.run()?, proof)?,
        Judging::Events { only } => events::report(&runner.run()?, &runner.records[0], only)?,
        Judging::Vector(job) => vectors::judge(runner, job)?.into(),
    })
}

pub fn is_finding(last: &Last) -> bool {
    last.ending == Ok(FINDING.0) && last.command.words.contains(&Word::new(FINDING.1))
}

fn by_output(runner: &mut Runner, judge: &Judge, test: &Word, last: &Last) -> Result<Outcome, Halt> {
    let Last { command, product, stderr, .. } = last;
    let ending = match &last.ending {
        Ok(ending) => *ending,
        Err(reason) => return Ok(judge.cut_short(reason, product)?),
    };
    let stated = judge.expectation.end.as_ref();
    if is_finding(last) {
        return Ok(judge.finding(command, product, stderr)?);
    }
    if let Some(reason) = stated.and_then(|stated| status::wrong_exit(last, ending, &stated.exit)) {
        return Ok(judge.cut_short(&reason, product)?);
    }
    if stated.is_none() && ending != Ending::Status(0) {
        return Ok(judge.error(command, ending, product, stderr)?);
    }
    let outcome = match &judge.expectation.comparison.method {
        Method::Checker(checker) => checker::ask(runner, checker, judge, test, product)?,
        _ => judge.output(product)?,
    };
    match stated {
        Some(stated) if !outcome.is_failure() => Ok(judge.stderr(stated, stderr)?.unwrap_or(outcome)),
        _ => Ok(outcome),
    }
}

/// Only a wrong answer or a crash is the known fault: a hang, or trouble of ours, is still reported.
fn as_known_failure(outcome: Outcome, why: &str) -> Outcome {
    match (outcome.marker, outcome.cause.as_deref()) {
        (marker, _) if marker.status() == Status::Pass => outcome.overruled(&Reason::UnexpectedPass),
        (_, Some(cause)) if cause == "not-started" || cause.ends_with("-limit") => outcome,
        (Marker::Fail | Marker::ErrorFail, _) => {
            outcome.overruled(&Reason::ExpectedFailure(if why.is_empty() { String::new() } else { format!(": {why}") }))
        }
        _ => outcome,
    }
}

/// The recorded commands follow the folder, so that they can be run again by hand.
fn keep(scratch: &Scratch, outcome: &mut Outcome) {
    let Ok(kept) = scratch.keep() else { return };
    let (from, to) = (scratch.path().to_string_lossy(), kept.to_string_lossy());
    for word in outcome.steps.iter_mut().flat_map(|step| &mut step.command) {
        *word = word.replace(&*from, &to);
    }
    outcome.kept = Some(to.into_owned());
}
