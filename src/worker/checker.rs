//! Asking a checker program whether an output is right.

use std::fs::{self, File};
use std::path::PathBuf;

use super::steps::{Halt, Runner};
use crate::judge::Judge;
use crate::model::{Checker, Command, Marker, Outcome, Reason, Stdin, Variable, Word, fill_all};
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
    let command = Command { stdin: Stdin::Given, allow_error: true, ..Command::new("checker", words) };
    // It is the marker's own program, and must see the answers.
    runner.sandbox = None;
    let (ending, stdout, stderr) = runner.run_step(&command, actual, &[], Some(&folder))?;
    let said = [Blob::open(&message).unwrap_or_default(), stdout, stderr].into_iter().find_map(|text| {
        lines(text.read(0, 4096).ok()?.trim_ascii()).next().map(|line| format!(": {}", shortened(line)))
    });
    let said = said.unwrap_or_default();
    let verdict = match ending {
        Ok(ending) if checker.accept.admits(ending) => {
            match share(&folder.join("feedback"), judge.expectation.points) {
                Ok(1.0) => Outcome::new(Marker::Pass),
                Ok(0.0) => Outcome::from(Reason::Rejected(said)),
                Ok(share) => Outcome::from(Reason::PartlyRight { share, said }),
                Err(why) => Outcome::from(Reason::CheckerBroke(why)),
            }
        }
        Ok(ending) if checker.reject.admits(ending) => Outcome::from(Reason::Rejected(said)),
        Ok(ending) => {
            let Checker { accept, reject, .. } = checker;
            Outcome::from(Reason::CheckerBroke(format!("it {ending}, where {accept} accepts and {reject} rejects")))
        }
        Err(reason) => Outcome::from(Reason::CheckerBroke(reason.to_string())),
    };
    Ok(judge.showing(verdict, actual)?)
}

/// The share of its points that an accepted output earns. As in Kattis, one file gives points and the other a share.
fn share(feedback: &std::path::Path, points: Option<f64>) -> Result<f64, String> {
    let full = points.filter(|points| *points > 0.0).unwrap_or(1.0);
    let files = [("score_multiplier.txt", 1.0), ("score.txt", full)];
    let written = files.map(|(name, most)| Some((name, most, Blob::open(&feedback.join(name)).ok()?)));
    let (name, most, file) = match written {
        [None, None] => return Ok(1.0),
        [Some(one), None] | [None, Some(one)] => one,
        _ => return Err("it wrote both `score.txt` and `score_multiplier.txt`".into()),
    };
    let text = shortened(file.read(0, 4096).unwrap_or_default().trim_ascii());
    match text.parse::<f64>() {
        Ok(score) if (0.0..=most).contains(&score) => Ok(score / most),
        _ if name == "score.txt" => {
            Err(format!("`{name}` holds `{text}`, not a number from 0 to the test's points, {most}"))
        }
        _ => Err(format!("`{name}` holds `{text}`, not a number from 0 to 1")),
    }
}
