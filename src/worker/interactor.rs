//! A test whose last step talks with a judge's program, and which of the two is to blame.

use std::io;
use std::path::Path;

use super::checker::{self, Desk};
use super::steps::{Halt, Runner};
use super::written;
use crate::judge::{Judge, LastStep, status};
use crate::model::{Checker, Command, Ending, Excerpt, Job, Outcome, Payload, Reason, Seconds, Stdin, Word};
use crate::process::interactor::{Concluded, Interactor, Parting};
use crate::process::scratch;
use crate::process::step::Launch;
use crate::util::blob::Blob;
use crate::util::text::{lines, shortened};

/// For one answer, the interactor has the job's time limit and this many seconds more.
const GRACE: f64 = 3.0;

pub fn judge(runner: &mut Runner, checker: &Checker, judge: Judge, test: &Word) -> Result<Outcome, Halt> {
    let (job, blind) = (runner.job, without_input(runner.job));
    let (records, trail, supervision) = Default::default();
    let mut inner = Runner { job: &blind, records, trail, supervision, ..*runner };
    let outcome = converse(&mut inner, job, checker, &judge, test);
    (runner.records, runner.trail, runner.supervision) = (inner.records, inner.trail, inner.supervision);
    // The next job must not find its files.
    scratch::remove(&runner.scratch.home().join(Checker::FOLDER))?;
    let mut outcome = outcome?;
    if job.collect.outputs.as_ref().is_some_and(|it| it.lacks_output || outcome.is_failure()) {
        let why = "an interactor judges it, so it has no output to record; write its answer by hand, even if empty";
        outcome.why.recorded = Some(Err(why.into()));
    }
    Ok(outcome)
}

/// The job as its steps get it. The copy of the test is empty, unless it is a step's source and not the input.
fn without_input(job: &Job) -> Job {
    let mut blind = job.clone();
    let input = std::mem::take(&mut blind.given.stdin);
    let Some(copy) = &mut blind.given.test_copy else { return blind };
    let (text, name) = (Payload::Inline(copy.content.clone()), copy.place.file_name().unwrap_or_default());
    let is_fed = |command: &Command| matches!(&command.stdin, Stdin::Own(own) if *own == text);
    let names_it = |word: &Word| word.text().contains(&*name.to_string_lossy());
    if input == text || !job.commands.iter().any(|command| is_fed(command) || command.words.iter().any(names_it)) {
        copy.content = Default::default();
        blind.commands.iter_mut().filter(|command| is_fed(command)).for_each(|command| command.stdin = Stdin::Empty);
    }
    blind
}

/// `job` still has the input, which the runner's lacks.
fn converse(runner: &mut Runner, job: &Job, checker: &Checker, judge: &Judge, test: &Word) -> Result<Outcome, Halt> {
    let (program, earlier) = runner.job.commands.split_last().ok_or(io::Error::other("the job has no steps"))?;
    let cwd = runner.prepare()?;
    if let Some(last) = runner.run_in_turn(earlier, cwd.as_deref())?.filter(|last| last.ending != Ok(Ending::Status(0)))
    {
        return judge.verdict(&last, |_| {
            let (step, detail) = (last.command.name.clone(), ", so the interactor had nothing to talk with".into());
            Ok(last.ending.clone().map_or_else(|it| it, |ending| Reason::WrongExit { step, ending, detail }).into())
        });
    }
    // The sandbox shows a step nothing of the worker's folder but the scratch folder.
    let top = runner.scratch.home();
    let desk = Desk::lay_out(job, checker, judge, test, &Blob::default(), top)?;
    let words: Vec<_> =
        desk.command.words.iter().map(|word| word.resolve_for(top, Some(&desk.folder), false)).collect();
    let launch = Launch {
        words: &words,
        env: &[("TMPDIR".into(), desk.folder.to_string_lossy().into_owned())],
        cwd: Some(&desk.folder),
        stdin: &Blob::default(),
        merges_stderr: false,
        output_file: None,
        timeout: Seconds::new(job.limits.timeout.get() + GRACE).unwrap_or(job.limits.timeout),
        output_limit: runner.output_limit,
        alone: job.alone,
        measures_memory: false,
        traces: job.collect.reads,
        starts_a_framework: false,
        sandbox: None,
        scratch: runner.scratch,
        lifeline: runner.lifeline,
    };
    let mut interactor = Interactor::start(&launch, &checker.accept)?;
    let (ending, product, stderr) =
        runner.run_joined(program, &Blob::default(), &job.given.env, cwd.as_deref(), Some(&mut interactor))?;
    let last = LastStep { command: program, ending, product, stderr, is_final: true };
    let exit = judge.expectation.end.as_ref().map(|stated| stated.exit.clone()).unwrap_or_default();
    let (parting, fault) = match last.ending.clone() {
        Err(reason) => (Parting::Stopped, Some(reason)),
        Ok(ending) => {
            status::wrong_exit(&last, ending, &exit).map_or((Parting::Clean, None), |it| (Parting::Failed, Some(it)))
        }
    };
    let Concluded { finished, was_first, trail, transcript } = interactor.conclude(parting)?;
    runner.trail.extend(trail);
    let ending = finished.map(|it| runner.record(&desk.command, words.clone(), &desk.folder, launch.timeout, it));
    let ending = ending.transpose()?;
    // Perf times the steps, and a failure shows the last. So the interactor is among them only if it has the last word.
    let mut record = ending.is_some().then(|| runner.records.pop()).flatten();
    let ruling = ending.map(|(ending, _, stderr)| {
        let has_exited = ending.is_ok();
        (has_exited, desk.ruling(checker, judge, ending, said(&desk.message(), &stderr)))
    });
    let is_broken = |ruling: &Outcome| matches!(ruling.why.reason, Some(Reason::CheckerBroke(_)));
    let is_rejection = |ruling: &Outcome| ruling.is_failure() && ruling.score.is_none();
    let (mut outcome, is_its_word) = match (ruling, fault) {
        // Kattis never tells it that a program was stopped, so how it takes that does not count.
        (Some((true, _)), Some(fault)) if parting == Parting::Stopped && !was_first => (fault.into(), false),
        (Some((_, mut ruling)), Some(fault)) if is_broken(&ruling) && !was_first => {
            ruling.why.remarks.push(format!("before that, {fault}"));
            (ruling, true)
        }
        (Some((_, ruling)), Some(_)) if is_rejection(&ruling) && was_first => (ruling, true),
        (_, Some(fault)) => (fault.into(), false),
        (Some((_, ruling)), None) if is_rejection(&ruling) => (ruling, true),
        (Some((_, ruling)), None) => match other_failure(runner, judge, &last)? {
            Some(failure) => return Ok(failure),
            None => (ruling, true),
        },
        (None, None) => unreachable!("it has a say about a step that did not fail"),
    };
    if !outcome.is_failure() {
        return Ok(outcome);
    }
    outcome.why.reason = outcome.why.reason.map(|reason| match reason {
        Reason::Rejected(said) => Reason::InteractorRejected(said),
        Reason::CheckerBroke(why) => Reason::InteractorBroke(why),
        other => other,
    });
    if matches!(outcome.why.reason, Some(Reason::Timeout { .. })) && !is_its_word && record.is_none() {
        let help = "the interactor was waiting for the program: flush stdout after each line, and look for an endless \
            loop or a read too many";
        outcome = outcome.advising(help.into());
    }
    let transcript = Blob::Held(transcript);
    if let Some(mut record) = record.take_if(|_| is_its_word) {
        record.stderr = with_message(&desk.message(), &record.stderr)?;
        runner.records.push(record);
    } else if let Some(record) = runner.records.last_mut() {
        record.stdout = transcript.head(Excerpt::OF_STEP)?;
    }
    Ok(judge.showing(outcome, &transcript)?)
}

/// What else the test expects of a program that the interactor has accepted.
fn other_failure(runner: &Runner, judge: &Judge, last: &LastStep) -> io::Result<Option<Outcome>> {
    match judge.expectation.end.as_ref().map(|stated| judge.stderr(stated, &last.stderr)).transpose()?.flatten() {
        None => written::failure(runner, judge, &last.command.name),
        failure => Ok(failure),
    }
}

/// The end of a text, since an interactor logs as it goes and gives its reason last.
fn end_of(text: &Blob) -> Vec<u8> {
    text.read(text.size().saturating_sub(checker::MOST_SAID as u64), checker::MOST_SAID).unwrap_or_default().into()
}

fn said(message: &Path, stderr: &Blob) -> String {
    let last_line = |text: &Blob| lines(end_of(text).trim_ascii()).last().map(|line| format!(": {}", shortened(line)));
    last_line(&Blob::open(message).unwrap_or_default()).or_else(|| last_line(stderr)).unwrap_or_default()
}

/// Its stderr, and then its message.
fn with_message(message: &Path, stderr: &Excerpt) -> io::Result<Excerpt> {
    let message = end_of(&Blob::open(message).unwrap_or_default());
    if message.is_empty() || !stderr.reaches_end() {
        return Ok(stderr.clone());
    }
    let gap = if stderr.bytes().last().is_some_and(|byte| *byte != b'\n') { "\n" } else { "" };
    Blob::Held([stderr.bytes(), gap.as_bytes(), b"judgemessage.txt:\n", &message].concat()).head(usize::MAX)
}
