//! Asking a checker program whether an output is right.

use std::fs::{self, File};
use std::path::PathBuf;

use super::steps::{Halt, Runner};
use crate::judge::Judge;
use crate::model::{Checker, Command, Marker, Outcome, Reason, Variable, Word, fill_all};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::text::{lines, shortened};

pub fn ask(runner: &mut Runner, checker: &Checker, judge: &Judge, test: &Word, actual: &Blob) -> Result<Outcome, Halt> {
    let redacted = judge.redacted(actual)?;
    let actual = redacted.as_ref().unwrap_or(actual);
    // Remove anything that the program under test left under this name.
    let folder = runner.scratch.path().join(Checker::FOLDER);
    scratch::remove(&folder)?;
    let [stdin, expected, output, feedback] = ["stdin", "expected", "output", "feedback/"].map(Checker::file);
    let place = |file: &Word| PathBuf::from(file.resolve(runner.scratch.path()));
    let message = place(&feedback).join("judgemessage.txt");
    fs::create_dir_all(place(&feedback))?;
    for (file, content) in
        [(&stdin, &Blob::of(&runner.job.given.stdin)?), (&expected, &judge.expected), (&output, actual)]
    {
        content.copy_to(&mut File::create_new(place(file))?)?;
    }
    if let Some(posted) = &runner.job.given.posted {
        fs::write(place(test), &posted.0)?;
    }
    let words = fill_all(&checker.words, &[], |variable| match variable {
        Variable::Stdin => Some(&stdin),
        Variable::Expected => Some(&expected),
        Variable::Output => Some(&output),
        Variable::Feedback => Some(&feedback),
        _ => Some(test),
    });
    let command = Command { reads_input: true, allow_error: true, ..Command::new("checker", words) };
    // It is the marker's own program, and must see the answers.
    runner.sandbox = None;
    let (ending, stdout, stderr) = runner.run_step(&command, actual, &[], Some(&folder))?;
    let verdict = match ending {
        Ok(ending) if checker.accept.admits(ending) => Outcome::new(Marker::Pass),
        Ok(ending) if checker.reject.admits(ending) => {
            let said = [Blob::open(&message).unwrap_or_default(), stdout, stderr].into_iter().find_map(|text| {
                lines(text.read(0, 4096).ok()?.trim_ascii()).next().map(|line| format!(": {}", shortened(line)))
            });
            Outcome::from(Reason::Rejected(said.unwrap_or_default()))
        }
        Ok(ending) => {
            let Checker { accept, reject, .. } = checker;
            Outcome::from(Reason::CheckerBroke(format!("it {ending}, where {accept} accepts and {reject} rejects")))
        }
        Err(reason) => Outcome::from(Reason::CheckerBroke(reason.to_string())),
    };
    Ok(judge.showing(verdict, actual)?)
}
