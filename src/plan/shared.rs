//! Planned jobs that share one real job, such as the cases of a command, and how its report is shared out.
//!
//! Each case is planned as a job of its own, so selection, shards, `--failed` and pytest treat it as any other test.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Plan;
use super::submission::Layout;
use crate::discover::walk;
use crate::model::{
    Body, Call, Case, Command, Executable, FileGlob, Job, Judging, Marker, Outcome, Part, Planned, Program, Reason,
    Report, Seconds, Setup, Source, Turn, Word, fill_all,
};

/// One process of a shared job: what its result is reported under, the call, and its own limit.
pub(super) type Process<'a> = (&'a str, &'a Call, Option<Seconds>);

/// The process of each case, once for the cases that share one.
pub(super) fn processes<'a>(cases: impl Iterator<Item = &'a Case>) -> Vec<Process<'a>> {
    let process = |case: &'a Case| match &case.body {
        Body::Call(call) => Some((case.identity.id.as_str(), &**call, case.timeout)),
        Body::Part(call, _) => Some(("", &**call, case.timeout)),
        _ => None,
    };
    let mut all: Vec<_> = cases.filter_map(process).collect();
    all.dedup_by(|a, b| std::ptr::eq(a.1, b.1));
    all
}

impl Planned {
    /// Whether its job reports by `Report::Cases`.
    pub fn is_shared(&self) -> bool {
        match &self.case.body {
            Body::Part(..) => true,
            Body::Call(_) => self.setup.source.is_some() && self.case.vector().is_none(),
            _ => false,
        }
    }
}

impl Plan {
    /// Whether the job before this one runs for both.
    pub fn follows(&self, index: usize) -> bool {
        let Some([before, job]) = index.checked_sub(1).and_then(|start| self.jobs.get(start..=index)) else {
            return false;
        };
        Arc::ptr_eq(&before.setup, &job.setup)
            && match (&before.case.body, &job.case.body) {
                (Body::Part(first, _), Body::Part(second, _)) => Arc::ptr_eq(first, second),
                // A class's test program is built once for each team, and not once for each case.
                _ => self.options.rules.gives_marks && before.is_shared() && job.is_shared(),
            }
    }

    /// The jobs that share one with this job.
    pub fn sharing(&self, index: usize) -> Range<usize> {
        let start = (0..=index).rfind(|at| !self.follows(*at)).unwrap_or(0);
        start..(index + 1..).find(|at| !self.follows(*at)).unwrap_or(index + 1)
    }

    /// The job for all of `jobs`.
    pub fn shared_job(&self, jobs: &[Planned]) -> Result<Job, Report> {
        let Planned { setup, case, .. } = &jobs[0];
        if let Some(reason) = &setup.absence {
            return Err(reason.clone().into());
        }
        self.job_of(case.target, setup, &processes(jobs.iter().map(|job| &*job.case)), false)
    }

    /// The commands that build a target's tests in this executable's copy, and the instructor's files among its sources.
    fn builds(&self, target: usize, executable: Option<&Executable>) -> (Vec<(Vec<Word>, Seconds)>, Vec<PathBuf>) {
        let mark = Word::executable();
        let (sources, command, timeout) = match &self.project.targets[target].source {
            Source::Command(tests) => {
                let filled = tests.build.iter().map(|(words, limit)| (fill_all(words, &[], |_| Some(&mark)), *limit));
                return (filled.collect(), Vec::new());
            }
            Source::Binary(binary) => match &binary.program {
                Program::Built { sources, command, timeout } => (sources, command, timeout),
                Program::Ready(_) => return Default::default(),
            },
            _ => return Default::default(),
        };
        let (mut places, mut ours, layout) = (Vec::new(), Vec::new(), executable.map(|it| self.layout(it)));
        for glob in sources {
            let matching = |folder: &Path| {
                walk::matching(&[FileGlob { folder: folder.into(), ..glob.clone() }]).unwrap_or_default()
            };
            for file in matching(&glob.folder) {
                match self.place_of(&file) {
                    Some((place, true)) if glob.rest.is_none() => places.push(place),
                    // Each team has files of its own for a wildcard to match.
                    Some((place, true)) => {
                        let provided = self.project.provided_to(&self.project.targets[target]);
                        let is_alone = layout.as_ref().is_some_and(|it| it.folder.is_none());
                        let is_provided = provided.iter().any(|(_, ours)| place.starts_with(ours));
                        places.extend((is_alone || is_provided).then_some(place));
                    }
                    Some((place, false)) => _ = (places.push(place), ours.push(file)),
                    None => places.push(file),
                }
            }
            let own = layout.as_ref().and_then(|it| it.folder.as_ref());
            if let Some((own, (place, _))) = own.zip(self.place_of(&glob.folder)) {
                let found = matching(&own.join(place).components().collect::<PathBuf>());
                places.extend(found.iter().filter_map(|file| Some(file.strip_prefix(own).ok()?.to_owned())));
            }
        }
        places.sort();
        places.dedup();
        // A file that was handed in may have a name that would pass for an option.
        let files: Vec<_> = places.iter().map(|it| Path::new(".").join(it).to_string_lossy().into_owned()).collect();
        let output = Word::path(&self.built_in_copy());
        (vec![(fill_all(command, &files, |_| Some(&output)), *timeout)], ours)
    }

    /// The path that stands for a test program which is built in each copy.
    pub(super) fn built_in_copy(&self) -> PathBuf {
        self.project.sandbox.root.join(".test-program")
    }

    /// Without an executable it runs where the config is. If `is_decoy`, the copy has none of the submission's files.
    pub(super) fn job_of(
        &self,
        target: usize,
        setup: &Setup,
        processes: &[Process],
        is_decoy: bool,
    ) -> Result<Job, Report> {
        let (own, executable) = (&self.project.targets[target], setup.source.as_ref());
        let (builds, mut named) = self.builds(target, executable.filter(|_| !is_decoy));
        let words = builds.iter().map(|(words, _)| words).chain(processes.iter().map(|(_, call, _)| &call.words));
        named.extend(self.named_by(words.flatten()));
        let program =
            executable.map(|it| self.layout(it).place.map_or(Word::path(&it.path), |at| Word::in_submission(&at)));
        // In the sandbox the config's folder cannot be written, so a build needs a copy of that too.
        let copies_course = executable.is_none() && self.confinement.is_some() && !builds.is_empty();
        let place = |path: &Path| match executable {
            Some(_) => self.place_of(path).map(|(place, _)| place),
            None => self.place_in_course(path).filter(|_| copies_course),
        };
        let placed = |words: &[Word], cwd: &Path| {
            let is_at_top = place(cwd).is_some_and(|place| place.as_os_str().is_empty());
            let word = |(at, word): (usize, &Word)| match place(word.text().as_ref()) {
                // Messages are easier to read with a short path.
                Some(place) if at > 0 && is_at_top && place.file_name().is_some() => Word::path(&place),
                Some(place) => Word::in_submission(&place),
                None => word.with_executable(program.as_ref()),
            };
            words.iter().enumerate().map(word).collect()
        };
        let command = |name: &str, words, timeout| Command {
            allow_error: true,
            under_test: true,
            timeout,
            ..Command::new(name, words)
        };
        let top = &self.project.sandbox.root;
        let builds = builds.iter().map(|(words, limit)| command("build", placed(words, top), Some(*limit)));
        let (mut commands, mut turns) = (builds.collect::<Vec<_>>(), Vec::new());
        let mut env = setup.env.clone();
        env.extend(program.iter().map(|program| ("EXE".into(), program.text().into())));
        for (key, call, timeout) in processes {
            // A prepared class has a config of its own, whose folder is not the course's.
            let cwd = if call.cwd == self.project.root { top } else { &call.cwd };
            commands.push(command(&call.step, placed(&call.words, cwd), *timeout));
            turns.push(Turn {
                key: (*key).into(),
                env: [&env[..], &call.env].concat(),
                cwd: place(cwd).map_or(Word::path(cwd), |place| Word::in_submission(&place)),
                judging: call.judging.clone(),
            });
        }
        let mut job = Job::new(commands, Judging::Cases(turns), own.shared.timeout, self.settings);
        if matches!(own.source, Source::Command(_)) && own.shared.timeout.or(self.settings.timeout).is_none() {
            job.limits.timeout = Seconds::FOR_UNIT_TESTS;
        }
        job.given.env = [env, own.shared.env.clone()].concat();
        job.collect.folder = self.options.keep;
        if executable.is_some() {
            let submission = self.submission(executable.filter(|_| !is_decoy), self.laid_over(own, &named));
            let mut submission = submission.map_err(Reason::Unloadable)?;
            let folders = processes.iter().filter_map(|(_, call, _)| place(&call.cwd));
            let folders: std::collections::BTreeSet<_> = folders.collect();
            submission.entries.extend(folders.into_iter().map(|place| (place, crate::model::Copied::Folder)));
            job.given.submission = Some(submission);
        } else if copies_course {
            job.given.submission = Some(self.copy_of_course().map_err(Reason::Unloadable)?);
        } else {
            job.given.cwd = Some(top.clone());
        }
        job.sandbox = self.confinement.as_ref().map(|confinement| match executable {
            Some(_) => confinement.of_submission(target, setup, &job, !is_decoy),
            None => confinement.of_target(target, None, false),
        });
        Ok(job)
    }

    /// A vector runs on its own inputs, so its command is only pointed at this executable's files.
    pub(super) fn for_executable(&self, word: &Word, executable: &Executable) -> Word {
        let path = Path::new(word.text());
        let is_program = self.reference().is_some_and(|reference| reference.path == path);
        // If the solution's folder is the course's, nothing tells its files from the instructor's.
        let from = self.reference().and_then(|it| self.layout(it).folder).filter(|it| *it != self.project.sandbox.root);
        match (from.and_then(|from| path.strip_prefix(from).ok()), self.layout(executable)) {
            _ if is_program => Word::path(&executable.path),
            (Some(under), Layout { folder: Some(folder), .. }) => Word::path(&folder.join(under)),
            _ => word.with_executable(Some(&Word::path(&executable.path))),
        }
    }

    /// One part for each of `jobs`, from the report of the job that they share. Any other report stands for them all.
    pub fn share_out(&self, jobs: &[Planned], report: Report) -> Report {
        let Report::Cases { found, mut whole } = report else { return report };
        // The process's stdout may hold the messages of hidden cases, which must not reach another case's feedback.
        if self.options.rules.gives_marks && !found.is_empty() {
            whole.steps.iter_mut().for_each(|step| step.stdout = Default::default());
        }
        let mut by_key = HashMap::<&str, Vec<&Outcome>>::new();
        found.iter().for_each(|(key, outcome)| by_key.entry(key).or_default().push(outcome));
        let (gives_marks, mut is_told) = (self.options.rules.gives_marks, false);
        let known: HashSet<_> = jobs.iter().filter_map(|job| key_of(&job.case)).collect();
        let unknown = found.iter().map(|(key, _)| key.as_str()).filter(|key| !known.contains(key));
        // Only a grading's instructor is told of them. In a student's own run, they may be hidden cases.
        let unknown: Vec<_> = unknown.take(if self.options.rules.verifies { 1000 } else { 0 }).collect();
        let part = |Planned { case, .. }: &Planned| {
            let own = match &case.body {
                Body::Part(_, part) => reported(part, &by_key, &found).map(|outcome| match &outcome.why.reason {
                    Some(Reason::Skipped(why)) if gives_marks && !part.may_skip => {
                        let message = format!("it was skipped or expected to fail, which earns nothing: {why}");
                        outcome.clone().overruled(Reason::Reported { message, is_error: false })
                    }
                    _ => outcome.clone(),
                }),
                _ => by_key.get(case.identity.id.as_str()).map(|outcomes| outcomes[0].clone()),
            };
            let outcome = own.unwrap_or_else(|| {
                is_told = true;
                let missing = || Reason::NotReported("the tests ended without a result for it".into());
                if whole.is_failure() {
                    return (*whole).clone();
                }
                let outcome = (*whole).clone().overruled(missing());
                match namesake(case, &unknown) {
                    Some(name) => outcome.advising(format!("it reported `{name}`, which the solution lacks; give the cases names that do not depend on the code under test")),
                    None => outcome,
                }
            });
            (String::new(), outcome)
        };
        let parts = jobs.iter().map(part).collect();
        // Where marks are given, the finished cases stand whatever happened after them.
        let fatal = (whole.is_failure() && !is_told && !gives_marks)
            .then(|| (whole.words().reason, Box::new(whole.steps.last().cloned().unwrap_or_default())));
        Report::Parts { parts, fatal }
    }
}

fn key_of(case: &Case) -> Option<&str> {
    if let Body::Part(_, part) = &case.body { Some(&part.key) } else { None }
}

/// The name of an unknown case that differs from this one only in its parameters.
fn namesake<'a>(case: &Case, unknown: &[&'a str]) -> Option<&'a str> {
    let (stem, _) = key_of(case)?.split_once(['[', '('])?;
    unknown.iter().find(|key| key.split(['[', '(']).next() == Some(stem))?.rsplit('\n').next()
}

fn reported<'a>(
    part: &Part,
    by_key: &HashMap<&str, Vec<&'a Outcome>>,
    found: &'a [(String, Outcome)],
) -> Option<&'a Outcome> {
    let Some(outcomes) = by_key.get(part.key.as_str()) else {
        // A driver may add its message to the name of a case that fails.
        let goes_on = |key: &str| key.strip_prefix(&part.key).is_some_and(|rest| rest.starts_with(": "));
        let is_alone = |key: &str| !key.contains('\n') && found.len() < 1000;
        return found.iter().find(|(key, it)| it.is_failure() && is_alone(key) && goes_on(key)).map(|(_, it)| it);
    };
    // If a case is reported too often, no repeat can hide a failure.
    let worst = outcomes.iter().filter(|_| outcomes.len() > part.occurrences).find(|it| it.marker != Marker::Pass);
    worst.or(outcomes.get(part.occurrence)).copied()
}
