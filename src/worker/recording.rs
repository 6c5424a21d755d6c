//! What a job that did not pass would have to expect in order to pass, kept whole for blessing.

use std::io;

use super::steps::{Halt, Runner};
use super::{checker, written};
use crate::judge::errors::{NamedError, sign_of_crash};
use crate::judge::{Judge, LastStep, leaks, status};
use crate::model::{
    Cause, Ending, ErrorMatch, Judging, Method, Origin, Outcome, OutputRule, Payload, Recorded, Recording, Stream, Word,
};
use crate::util::blob::Blob;
use crate::util::store::Store;

/// The outputs to expect, or why there are none.
type Wanted = Result<Vec<(Stream, Vec<u8>)>, String>;

/// None if there are no outputs.
pub fn keep(recording: &Recording, outputs: Vec<(Stream, Vec<u8>)>) -> io::Result<Option<Recorded>> {
    Ok(Some(Store(recording.store.clone()).put_all(outputs)?).filter(|kept| !kept.is_empty()))
}

/// None if the job was not asked to record, or its outcome says all that there is to say.
pub fn of_test(
    runner: &mut Runner,
    judge: Judge,
    test: &Word,
    last: &LastStep,
    outcome: &Outcome,
    has_right_output: bool,
) -> Result<Option<Result<Recorded, String>>, Halt> {
    let job = runner.job;
    let Some(recording) = job.collect.outputs.as_ref().filter(|it| it.lacks_output || outcome.is_failure()) else {
        return Ok(None);
    };
    // What a known failure expects is the right answer, which the program does not give.
    let (Ok(ending @ Ending::Status(status)), None) = (last.ending.clone(), &judge.expectation.known_failure) else {
        return Ok(None);
    };
    let stated = judge.expectation.end.as_ref().map(|end| &end.exit);
    let said = match judge.expectation.rule {
        // The reference may rightly end with an uncaught exception, as the program then must.
        OutputRule::Taken => Default::default(),
        _ if judge.expectation.merges_stderr && status != 0 => last.product.read_all()?,
        _ => last.stderr.read_all()?,
    };
    let elsewhere = match &judge.expectation.origin {
        Origin::Override => Some("its expected output is in the config's `override`".to_owned()),
        Origin::Reference { name } => Some(format!("its expected output is that of the reference `{name}`")),
        _ => None,
    };
    let is_output_wrong = !has_right_output && outcome.cause() != Some(Cause::Stderr);
    let wanted = match (stated, sign_of_crash(status, &said, stated)) {
        _ if elsewhere.is_some() && !outcome.is_failure() => return Ok(None),
        _ if leaks::is_told_by_status(last) => Err("valgrind found a leak or an invalid access".into()),
        (Some(exit), _) if status::wrong_exit(last, ending, exit).is_some() => return Ok(None),
        (_, Some(sign)) => Err(exited(last, status, sign)),
        _ if is_output_wrong && elsewhere.is_some() => Err(elsewhere.unwrap_or_default()),
        _ if has_right_output && !recording.lacks_output => Ok(Vec::new()),
        (None, _) if status != 0 => as_error(&judge, last, status)?,
        _ => {
            let wants_output = (recording.lacks_output || is_output_wrong) && elsewhere.is_none();
            as_output(runner, judge, test, last, wants_output)?
        }
    };
    let wanted = match wanted {
        Ok(outputs) => files(runner, last)?.map(|files| [outputs, files].concat()),
        refused => refused,
    };
    Ok(match wanted {
        Ok(outputs) => keep(recording, outputs)?.map(Ok),
        Err(why) => Some(Err(why)),
    })
}

/// The files that the program wrote and that are not as the test states.
fn files(runner: &Runner, last: &LastStep) -> io::Result<Wanted> {
    let Judging::Output { expectation, error_match, error_names, .. } = &runner.job.judging else {
        return Ok(Ok(Vec::new()));
    };
    let (judge, mut outputs) = (Judge::new(expectation, *error_match, error_names)?, Vec::new());
    for file in &expectation.files {
        match written::open(runner, file, &last.command.name) {
            Ok(Some(content)) if judge.file(file, &content)?.is_some() => {
                let before =
                    if file.is_stated { Blob::of(&Payload::File(file.answer.clone()))? } else { Blob::default() };
                match judge.blessed(&before, &content)? {
                    Ok(steady) => outputs.push((Stream::Snapshot(file.answer.clone()), steady)),
                    Err(why) => return Ok(Err(why)),
                }
            }
            Ok(_) => {}
            Err(reason) => return Ok(Err(reason.to_string())),
        }
    }
    Ok(Ok(outputs))
}

fn exited(last: &LastStep, status: i32, why: &str) -> String {
    format!("step `{}` exited with status {status}, {why}", last.command.name)
}

fn as_error(judge: &Judge, last: &LastStep, status: i32) -> io::Result<Wanted> {
    let stderr = last.stderr.read_all()?;
    let refused = |why: &str| Err(exited(last, status, why));
    Ok(match NamedError::find(&stderr) {
        _ if !last.command.allow_error => refused("and the config lets no test expect that step to fail"),
        _ if judge.rule == ErrorMatch::Exact && stderr.is_empty() => refused("and wrote nothing to stderr"),
        _ if judge.rule == ErrorMatch::Exact => Ok(vec![(Stream::Error, stderr.into_owned())]),
        Some(error) => Ok(vec![(Stream::Error, error.to_string().into_bytes())]),
        None => refused("and named no error on stderr"),
    })
}

fn as_output(
    runner: &mut Runner,
    mut judge: Judge,
    test: &Word,
    last: &LastStep,
    wants_output: bool,
) -> Result<Wanted, Halt> {
    let (expectation, mut outputs) = (judge.expectation, Vec::new());
    if let Some(stated) = &expectation.end {
        match (judge.stderr(stated, &last.stderr)?, &stated.stderr_is) {
            (Some(_), Some(before)) => match judge.blessed(&Blob::of(before)?, &last.stderr)? {
                Ok(steady) => outputs.push((Stream::Stderr, steady)),
                Err(why) => return Ok(Err(why)),
            },
            (Some(failure), None) => return Ok(Err(failure.words().reason)),
            (None, _) => {}
        }
    }
    if wants_output {
        let output = match judge.blessed(&judge.expected, &last.product)? {
            Ok(output) => output,
            Err(why) => return Ok(Err(why)),
        };
        if let Method::Checker(checker) = &expectation.comparison.method
            && judge.compares_output()
        {
            judge.expected = Blob::Held(output.clone());
            let verdict = checker::ask(runner, checker, &judge, test, &last.product)?;
            if verdict.is_failure() {
                return Ok(Err(format!("even with the output as the answer, {}", verdict.words().reason)));
            }
        }
        outputs.push((Stream::Output, output));
    }
    Ok(Ok(outputs))
}
