//! Asking a checker program whether an output is right.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::steps::{Halt, Runner};
use crate::judge::Judge;
use crate::model::{Checker, Command, Ending, Job, Marker, Outcome, Reason, Stdin, Variable, Word, fill_all};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::text::{lines, shortened};

/// How much is read of what a checker says.
pub const MOST_SAID: usize = 4096;

pub fn ask(runner: &mut Runner, checker: &Checker, judge: &Judge, test: &Word, actual: &Blob) -> Result<Outcome, Halt> {
    let redacted = judge.redacted(actual)?;
    let actual = redacted.as_ref().unwrap_or(actual);
    let desk = Desk::lay_out(runner.job, checker, judge, test, actual, runner.scratch.path())?;
    // It is the marker's own program, and must see the answers.
    runner.sandbox = None;
    let (ending, stdout, stderr) = runner.run_step(&desk.command, actual, &[], Some(&desk.folder))?;
    let said = [Blob::open(&desk.message()).unwrap_or_default(), stdout, stderr].into_iter().find_map(|text| {
        lines(text.read(0, MOST_SAID).ok()?.trim_ascii()).next().map(|line| format!(": {}", shortened(line)))
    });
    Ok(judge.showing(desk.ruling(checker, judge, ending, said.unwrap_or_default()), actual)?)
}

/// The folder with a checker's or an interactor's files, and the command that names them.
pub struct Desk {
    pub folder: PathBuf,
    pub command: Command,
}

impl Desk {
    /// The command's words take `top` for the scratch folder.
    pub fn lay_out(
        job: &Job,
        checker: &Checker,
        judge: &Judge,
        test: &Word,
        actual: &Blob,
        top: &Path,
    ) -> io::Result<Self> {
        // Remove anything that the program under test left under this name.
        let folder = top.join(Checker::FOLDER);
        scratch::remove(&folder)?;
        let [stdin, expected, output, feedback] = ["stdin", "expected", "output", "feedback/"].map(Checker::file);
        let place = |file: &Word| PathBuf::from(file.resolve(top));
        fs::create_dir_all(place(&feedback))?;
        for (file, content) in [(&stdin, &Blob::of(&job.given.stdin)?), (&expected, &judge.expected), (&output, actual)]
        {
            content.copy_to(&mut File::create_new(place(file))?)?;
        }
        if let Some(posted) = &job.given.posted {
            fs::write(place(test), &posted.0)?;
        }
        let words = fill_all(&checker.words, &[], |variable| match variable {
            Variable::Stdin => Some(&stdin),
            Variable::Expected => Some(&expected),
            Variable::Output => Some(&output),
            Variable::Feedback => Some(&feedback),
            _ => Some(test),
        });
        Ok(Self {
            folder,
            command: Command { stdin: Stdin::Given, allow_error: true, ..Command::new("checker", words) },
        })
    }

    pub fn message(&self) -> PathBuf {
        self.folder.join("feedback/judgemessage.txt")
    }

    /// What the program's end and its scores mean. `said` goes after the reason for a rejection.
    pub fn ruling(&self, checker: &Checker, judge: &Judge, ending: Result<Ending, Reason>, said: String) -> Outcome {
        match ending {
            Ok(ending) if checker.accept.admits(ending) => {
                match share(&self.folder.join("feedback"), judge.expectation.points) {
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
        }
    }
}

/// The share of its points that an accepted output earns. As in Kattis, one file gives points and the other a share.
fn share(feedback: &Path, points: Option<f64>) -> Result<f64, String> {
    let full = points.filter(|points| *points > 0.0).unwrap_or(1.0);
    let files = [("score_multiplier.txt", 1.0), ("score.txt", full)];
    let written = files.map(|(name, most)| Some((name, most, Blob::open(&feedback.join(name)).ok()?)));
    let (name, most, file) = match written {
        [None, None] => return Ok(1.0),
        [Some(one), None] | [None, Some(one)] => one,
        _ => return Err("it wrote both `score.txt` and `score_multiplier.txt`".into()),
    };
    let text = shortened(file.read(0, MOST_SAID).unwrap_or_default().trim_ascii());
    match text.parse::<f64>() {
        Ok(score) if (0.0..=most).contains(&score) => Ok(score / most),
        _ if name == "score.txt" => {
            Err(format!("`{name}` holds `{text}`, not a number from 0 to the test's points, {most}"))
        }
        _ => Err(format!("`{name}` holds `{text}`, not a number from 0 to 1")),
    }
}
