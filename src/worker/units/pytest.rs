//! pytest writes its XML only at its end. So a plugin logs each case as it ends, and after a hang or a crash pytest
//! starts again for the cases that are left.

use std::collections::HashSet;
use std::path::Path;
use std::{fs, io};

use serde::Deserialize;
use serde_json::json;

use super::{Found, of_process, without_output};
use crate::judge::LastStep;
use crate::judge::reports::{MOST_CASES, Reported};
use crate::model::{Excerpt, Job, Outcome, Reason, ResultsFormat, Seconds, StepRecord, Word};
use crate::util::text::cut_to;

pub const LOG: &str = "pytest.jsonl";
pub const MOST_STARTS: u32 = 30;
const PLUGIN: &str = "plugin";

/// The folder to put on Python's path.
pub fn folder() -> Word {
    Word::in_scratch(&format!("{}/{PLUGIN}", ResultsFormat::FOLDER))
}

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "lowercase")]
enum Event {
    Loaded,
    /// A file of tests could not be imported.
    Unloadable {
        message: String,
    },
    Collected,
    /// `after` is how many seconds the cases before it took.
    Start {
        id: String,
        after: f64,
        case: Reported,
    },
    End {
        id: String,
        case: Reported,
    },
}

/// What pytest has reported, over all of its starts.
#[derive(Default)]
pub struct Session {
    pub has_run: bool,
    found: Vec<(String, Outcome)>,
    /// pytest's ids of those cases.
    done: HashSet<String>,
    unloadable: Vec<String>,
    starts: u32,
}

impl Session {
    pub fn install(&self, job: &Job, results: &Path) -> io::Result<()> {
        let (folder, strict) = (results.join(PLUGIN), job.given.submission.as_ref().filter(|it| it.is_strict));
        let provided = job.given.submission.iter().flat_map(|it| it.provided()).collect::<Vec<_>>();
        let top = job.given.submission.as_ref().map(|_| results.with_file_name(crate::model::Submission::FOLDER));
        let settings = json!({
            "log": results.join(LOG), "done": self.done, "top": top, "provided": provided, "is_strict": strict.is_some(),
        });
        fs::create_dir(&folder)?;
        fs::write(folder.join("settings.json"), settings.to_string())?;
        fs::write(folder.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
        fs::write(folder.join("gantlet_cases.py"), include_str!("gantlet_cases.py"))
    }

    /// Takes the log of one start, and says whether pytest should start again.
    pub fn take(&mut self, log: &str, last: &LastStep, step: &StepRecord, limit: Seconds) -> bool {
        let (mut running, mut has_collected, bare, before) = (None, false, without_output(step), self.found.len());
        self.starts += 1;
        self.unloadable.clear();
        for event in log.lines().filter_map(|line| serde_json::from_str(line).ok()).take(3 * MOST_CASES) {
            match event {
                Event::Loaded => self.has_run = true,
                Event::Unloadable { message } if !self.unloadable.contains(&message) => self.unloadable.push(message),
                Event::Unloadable { .. } => {}
                Event::Collected => has_collected = true,
                Event::Start { id, after, case } => running = Some((id, after, case)),
                Event::End { id, case } => {
                    running = None;
                    self.done.insert(id);
                    self.found.push((case.key(), case.outcome(&bare)));
                }
            }
        }
        let has_progressed = self.found.len() > before;
        let Some((id, after, case)) = running.filter(|_| has_collected) else {
            // The time may run out between two cases.
            let has_timed_out = matches!(last.ending, Err(Reason::Timeout { .. }));
            return has_timed_out && has_collected && has_progressed && self.starts < MOST_STARTS;
        };
        let reason = match last.ending.clone() {
            // The cases before it used up its time, so it gets a start of its own.
            Err(Reason::Timeout { .. }) if has_progressed && after > limit.get() / 10.0 => None,
            Err(reason) => Some(reason),
            Ok(ending) => Some(Reason::WrongExit { step: step.name.clone(), ending, detail: " in this test".into() }),
        };
        if let Some(reason) = reason {
            // Its stdout tells of the other cases too.
            let steps = vec![StepRecord { stdout: Excerpt::default(), ..step.clone() }];
            self.done.insert(id);
            self.found.push((case.key(), Outcome { steps, duration_ms: step.duration_ms, ..reason.into() }));
        }
        self.starts < MOST_STARTS
    }

    /// `others` are the cases in the XML, most of which are already known.
    pub fn finish(mut self, others: Vec<(String, Outcome)>, last: &LastStep, step: StepRecord) -> Found {
        let known: HashSet<_> = self.found.iter().map(|(key, _)| key.clone()).collect();
        self.found.extend(others.into_iter().filter(|(key, _)| !known.contains(key)));
        if !self.unloadable.is_empty() {
            let said = self.unloadable.join("\n");
            let stderr = Excerpt::of(said.as_bytes(), Excerpt::OF_STEP);
            let why = cut_to(1000, self.unloadable[0].trim_end().lines().last().unwrap_or_default().as_bytes());
            let steps = vec![StepRecord { stderr, ..without_output(&step) }];
            return (self.found, Outcome { steps, ..Reason::Unloadable(why).into() });
        }
        // After the last case, a new start has nothing left to run, and says so by its status.
        let is_explained = self.starts > 1 && step.exit_status == Some(5);
        let whole = of_process(last, step, &self.found, None);
        (self.found, if is_explained { Outcome::new(crate::model::Marker::Pass) } else { whole })
    }
}
