//! A job that reports several cases: its copy of a submission, its builds, and then each of its commands.
//!
//! Whatever a submission does here fails its own cases, and is never an error of ours.

mod copy;
mod frameworks;
mod pytest;

use std::path::{Path, PathBuf};

use super::steps::{Halt, Runner};
use crate::judge::reports::{self, Reported};
use crate::judge::{LastStep, events, status};
use crate::model::{
    Command, Ending, Excerpt, Judging, Marker, Outcome, Reason, Report, ResultsFormat, StepRecord, Turn, Word,
};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::files::entries;

/// The cases that a process reported, by their keys, and the verdict on the process as a whole.
type Found = (Vec<(String, Outcome)>, Outcome);

pub fn judge(runner: &mut Runner, turns: &[Turn]) -> Result<Report, Halt> {
    let job = runner.job;
    if let Some(submission) = &job.given.submission
        && let Err(why) = copy::make(submission, runner.scratch.path())?
    {
        return Ok(Reason::Unloadable(why).into());
    }
    let (builds, commands) = job.commands.split_at(job.commands.len() - turns.len());
    for build in builds {
        let turn = Turn { env: job.given.env.clone(), cwd: top(runner), ..turns[0].clone() };
        match run(runner, build, &turn)?.ending {
            Ok(Ending::Status(0)) => {}
            Ok(ending) => return Ok(Reason::Unloadable(format!("the build {ending}")).into()),
            Err(reason) => return Ok(Outcome::from(Reason::Unloadable(reason.to_string())).into()),
        }
    }
    let (mut found, mut whole) = (Vec::new(), Outcome::new(Marker::Pass));
    for (command, turn) in commands.iter().zip(turns) {
        match &turn.judging {
            Judging::Results { format, names_file } => {
                (found, whole) = of_results(runner, command, turn, *format, *names_file)?;
            }
            Judging::Events { .. } => {
                (found, whole) = match ResultsFormat::named(&command.name) {
                    Some(format) => of_results(runner, command, turn, format, format.is_file_named_in(&command.words))?,
                    None => of_events(runner, command, turn)?,
                };
            }
            Judging::Status { exit, proof } => {
                let outcome = status::of_case(&run(runner, command, turn)?, exit, proof)?;
                let step = last_record(runner);
                found.push((turn.key.clone(), Outcome { duration_ms: step.duration_ms, steps: vec![step], ..outcome }));
            }
            Judging::Listing(listing) => return Ok(status::of_listing(&run(runner, command, turn)?, listing)?),
            Judging::Decoy(proof) => return Ok(status::of_decoy(&run(runner, command, turn)?, proof)?),
            _ => return Err(std::io::Error::other("such a test cannot share a job").into()),
        }
    }
    Ok(Report::Cases { found, whole: Box::new(whole) })
}

/// A worker's file, which reports its own tests. If `only` names any, the others are left out.
pub fn judge_file(runner: &mut Runner, only: &[String]) -> Result<Report, Halt> {
    let (job, command) = (runner.job, &runner.job.commands[0]);
    let Some(format) = ResultsFormat::named(&command.name) else {
        return Ok(events::report(&runner.run()?, &runner.records[0], only)?);
    };
    let cwd = Word::path(&runner.prepare()?.unwrap_or(runner.scratch.path().into()));
    let turn = Turn { key: String::new(), env: job.given.env.clone(), cwd, judging: job.judging.clone() };
    let (found, whole) = of_results(runner, command, &turn, format, format.is_file_named_in(&command.words))?;
    Ok(events::of_cases(found, &whole, &last_record(runner), only))
}

/// Where the builds run.
fn top(runner: &Runner) -> Word {
    runner.job.given.cwd.as_deref().map_or(Word::in_submission(Path::new("")), Word::path)
}

fn run<'a>(runner: &mut Runner, command: &'a Command, turn: &Turn) -> Result<LastStep<'a>, Halt> {
    let scratch = runner.scratch.path();
    let cwd = PathBuf::from(turn.cwd.resolve(scratch));
    let env: Vec<_> = turn.env.iter().map(|(name, value)| (name.clone(), Word::new(value).resolve(scratch))).collect();
    let (mut ending, product, stderr) = runner.run_step(command, &Blob::default(), &env, Some(&cwd))?;
    if let Err(Reason::NotStarted { under_test, .. }) = &mut ending {
        // Under valgrind too, an earlier step may have removed the folder.
        *under_test |= !cwd.is_dir();
    }
    Ok(LastStep { command, ending, product, stderr, is_final: true })
}

fn last_record(runner: &Runner) -> StepRecord {
    runner.records.last().cloned().unwrap_or_default()
}

fn without_output(step: &StepRecord) -> StepRecord {
    StepRecord { stdout: Excerpt::default(), stderr: Excerpt::default(), stderr_tail: None, ..step.clone() }
}

/// The verdict on a process that reported `found`. `fault` is what is wrong with its report.
fn of_process(last: &LastStep, step: StepRecord, found: &[(String, Outcome)], fault: Option<String>) -> Outcome {
    let has_failure = found.iter().any(|(_, outcome)| outcome.is_failure());
    let wrong_exit = |ending| Reason::WrongExit { step: step.name.clone(), ending, detail: String::new() };
    let reason = match last.ending.clone() {
        Err(reason) => Some(reason),
        Ok(ending @ Ending::Signal(_)) => Some(wrong_exit(ending)),
        Ok(ending @ Ending::Status(1..)) if found.is_empty() => {
            Some(Reason::Unloadable(format!("the command {ending} before it reported any test")))
        }
        // Most frameworks exit non-zero to repeat that a case failed.
        Ok(ending @ Ending::Status(1..)) if !has_failure => Some(wrong_exit(ending)),
        Ok(_) => fault.clone().map(|message| Reason::Reported { message, is_error: false }),
    };
    let mut verdict = reason.map_or(Outcome::new(Marker::Pass), Outcome::from);
    // A bail-out or a short plan says more than a status does.
    if matches!(verdict.why.reason, Some(Reason::WrongExit { .. } | Reason::Unloadable(_))) {
        verdict.why.remarks.extend(fault);
    }
    Outcome { steps: vec![step], ..verdict }
}

fn of_events(runner: &mut Runner, command: &Command, turn: &Turn) -> Result<Found, Halt> {
    let (last, step) = (run(runner, command, turn)?, last_record(runner));
    let Report::Parts { mut parts, fatal } = events::report(&last, &step, &[])? else { unreachable!("it has parts") };
    for (key, outcome) in &mut parts {
        *key = key.replace('\n', " ");
        if let Some(Reason::Reported { is_error, .. }) = &mut outcome.why.reason {
            (*is_error, outcome.marker) = (false, Marker::Fail);
        }
    }
    let whole = of_process(&last, step, &parts, fatal.map(|(error, _)| error));
    Ok((parts, whole))
}

fn of_results(
    runner: &mut Runner,
    command: &Command,
    turn: &Turn,
    format: ResultsFormat,
    names_file: bool,
) -> Result<Found, Halt> {
    let scratch = runner.scratch.path();
    let (file, is_on_stdout) = (format.file(), format == ResultsFormat::Tap && !names_file);
    let (mut command, mut turn, mut session) = (command.clone(), turn.clone(), pytest::Session::default());
    turn.env.extend((!is_on_stdout).then(|| ("RESULTS".into(), file.text().into())));
    // A suite's own file is held to the whole protocol, and finds the environment that its own runner gives it.
    let is_own_file = matches!(runner.job.judging, Judging::Events { .. });
    if format == ResultsFormat::Junit || !is_own_file {
        frameworks::prepare(runner.job, &mut turn.env, format);
    }
    loop {
        let folder = scratch.join(ResultsFormat::FOLDER);
        scratch::remove(&folder)?;
        std::fs::create_dir(&folder)?;
        if format == ResultsFormat::Junit {
            session.install(runner.job, &folder)?;
        }
        let (last, step) = (run(runner, &command, &turn)?, last_record(runner));
        let file = PathBuf::from(file.resolve(scratch));
        let is_pytest = format == ResultsFormat::Junit && {
            let log = written(runner, &folder.join(pytest::LOG)).unwrap_or_default();
            if session.take(&log, &last, &step, runner.job.timeout_of(&command)) {
                continue;
            }
            session.has_run
        };
        let texts: Vec<_> = match entries(&file) {
            _ if is_on_stdout => Vec::new(),
            Ok(files) => {
                let is_report =
                    |file: &&PathBuf| format == ResultsFormat::Tap || file.extension() == Some("xml".as_ref());
                let mut room = runner.output_limit.0 as usize;
                let texts = files.iter().filter(is_report).filter_map(|file| written(runner, file));
                texts.take_while(|text| room.checked_sub(text.len()).map(|left| room = left).is_some()).collect()
            }
            Err(_) => written(runner, &file).into_iter().collect(),
        };
        let texts = if texts.is_empty() && !names_file { vec![text_of(runner, &last.product)?] } else { texts };
        let mut cases = Vec::new();
        let read = |text: &String| match format {
            ResultsFormat::Junit => reports::junit(text, &mut cases),
            ResultsFormat::Tap => reports::tap(text, &mut cases, is_own_file),
        };
        let faults: Vec<_> = texts.iter().filter_map(read).collect();
        let bare = without_output(&step);
        let outcomes =
            |cases: &[Reported]| cases.iter().map(|case| (case.key(), case.outcome(&bare))).collect::<Vec<_>>();
        if is_pytest {
            // A folder may also hold the reports of other tools.
            return Ok(session.finish(if file.is_dir() { outcomes(&cases) } else { Vec::new() }, &last, step));
        }
        if frameworks::limit_each_case(runner.job, &last.ending, &step, cases.is_empty(), &mut turn.env) {
            command.timeout = Some(frameworks::for_all_cases(runner.job.limits.timeout));
            continue;
        }
        let found = outcomes(&cases);
        let whole = of_process(&last, step, &found, faults.into_iter().next());
        return Ok((found, whole));
    }
}

/// A file that the step wrote. We are not confined as it was, so a link anywhere in the path is refused.
fn written(runner: &Runner, file: &Path) -> Option<String> {
    let blob = scratch::open_inside(runner.scratch.path(), file).ok()?;
    text_of(runner, &blob).ok()
}

/// The copy's path differs from job to job, and means nothing to a reader.
fn text_of(runner: &Runner, blob: &Blob) -> std::io::Result<String> {
    let copy = Word::in_submission(Path::new("")).resolve(runner.scratch.path());
    Ok(String::from_utf8_lossy(&blob.read(0, runner.output_limit.0 as usize)?).replace(&format!("{copy}/"), ""))
}
