//! The cases of test programs. Those with sources are built, and those with a harness are asked.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::kept_programs::KeptPrograms;
use super::{broken, named_case, walk};
use crate::model::{
    Binary, Body, Call, Case, Cases, Cause, Exit, Harness, Job, Judging, Outcome, Profile, Program, Project, Proof,
    Reads, Reason, Report, Seconds, Settings, Shape, Shared, Status, Word, fill_all,
};
use crate::schedule::{Observer, Session, TempFolder};
use crate::util::problem::RunError;

/// A name that no program has. One that passes when it is asked for this may be ignoring every name.
const DECOY: &str = "gantlet_no_such_case";

/// The profile for a target, given the folder for what is built, and whether this is its build.
type Confine<'a> = dyn Fn(usize, Option<&Path>, bool) -> Option<Arc<Profile>> + 'a;

/// The job that makes a call for a target in a copy of the solution, after building the program there.
type InCopy<'a> = dyn Fn(usize, &Call, Option<Seconds>) -> Result<Job, Report> + 'a;

/// A target that is being built and listed.
struct Subject<'a> {
    project: &'a Project,
    target: usize,
    binary: &'a Binary,
    program: PathBuf,
    in_copy: Option<&'a InCopy<'a>>,
    /// The cases that it listed.
    names: Vec<String>,
    /// What the last build, listing or decoy gave.
    report: Option<Report>,
}

/// Builds test programs, and asks them for their cases.
pub struct Builder<'a> {
    pub project: &'a Project,
    pub settings: Settings,
    pub confine: &'a Confine<'a>,
    /// If the targets run for each executable: how, and the path that stands for a program that is built.
    pub in_copy: Option<(&'a InCopy<'a>, PathBuf)>,
    pub session: &'a Session,
    pub observer: Observer<'a>,
    /// If this is given, what the builds and listings read is added to it.
    pub reads: Option<Vec<Reads>>,
    /// None if nothing is kept from one run to the next.
    pub kept: Option<&'a KeptPrograms<'a>>,
}

impl<'a> Builder<'a> {
    /// The cases of `targets`, and the folder that holds what was built for them.
    pub fn find(&mut self, targets: Vec<(usize, &'a Binary)>) -> Result<(Vec<Case>, Option<TempFolder>), RunError> {
        let (project, settings, confine) = (self.project, self.settings, self.confine);
        let needs_folder = targets.iter().any(|(_, binary)| matches!(binary.program, Program::Built { .. }));
        let (in_copy, built) = self.in_copy.clone().unzip();
        let store =
            (needs_folder && in_copy.is_none()).then(|| self.session.pool().temp_folder("build")).transpose()?;
        let folder = store.as_ref().map(TempFolder::path);
        let subject = |(target, binary): (usize, &'a Binary)| {
            let program = match &binary.program {
                Program::Ready(path) => path.into(),
                _ => built
                    .clone()
                    .unwrap_or(folder.unwrap_or(Path::new("")).join(format!("test-{}", project.targets[target].name))),
            };
            Subject { project, target, binary, program, in_copy, names: Vec::new(), report: None }
        };
        let confined = |job: Option<Job>, target, builds| {
            job.map(|job| if in_copy.is_some() { job } else { Job { sandbox: confine(target, folder, builds), ..job } })
        };
        let mut subjects: Vec<_> = targets.into_iter().map(subject).collect();
        self.build(&mut subjects, |subject| confined(subject.build(settings), subject.target, true))?;
        subjects.iter_mut().for_each(Subject::check_build);
        self.run_stage(&mut subjects, |subject| confined(subject.listing(settings), subject.target, false))?;
        subjects.iter_mut().for_each(Subject::take_names);
        self.run_stage(&mut subjects, |subject| confined(subject.decoy(settings), subject.target, false))?;
        Ok((subjects.into_iter().flat_map(Subject::cases).collect(), store))
    }

    /// Builds the programs that no earlier run has left.
    fn build(&mut self, subjects: &mut [Subject], job: impl Fn(&mut Subject) -> Option<Job>) -> Result<(), RunError> {
        let Some(kept) = self.kept else { return self.run_stage(subjects, job) };
        let mut shelves = HashMap::new();
        self.run_stage(subjects, |subject| {
            let mut job = job(subject)?;
            if let Some(shelf) = kept.shelf(&job, &subject.program) {
                if kept.restore(&shelf, &subject.program) {
                    return None;
                }
                (job.collect.reads, job.collect.product) = (true, Some(subject.program.clone()));
                shelves.insert(subject.target, shelf);
            }
            Some(job)
        })?;
        let programs: Vec<_> = subjects.iter().map(|subject| subject.program.clone()).collect();
        for Subject { target, program, report, .. } in subjects {
            let Some(report) = report else { continue };
            let reads = report.reads().and_then(Option::take).filter(|_| !report.is_failure());
            if let Some((shelf, reads)) = shelves.get(target).zip(reads) {
                kept.keep(shelf, program, &programs, &reads);
            }
        }
        Ok(())
    }

    fn run_stage(
        &mut self,
        subjects: &mut [Subject],
        mut job: impl FnMut(&mut Subject) -> Option<Job>,
    ) -> Result<(), RunError> {
        let sound = subjects.iter_mut().filter(|subject| subject.report.is_none());
        let (mut jobs, waiting): (Vec<_>, Vec<_>) = sound.filter_map(|subject| Some((job(subject)?, subject))).unzip();
        jobs.iter_mut().for_each(|job| job.collect.reads |= self.reads.is_some());
        for (subject, mut report) in waiting.into_iter().zip(self.session.run_all(jobs, self.observer)?) {
            if let Some(all) = &mut self.reads {
                all.extend(report.reads().and_then(Option::take).map(|its| *its));
            }
            subject.report = Some(report);
        }
        Ok(())
    }
}

/// Reports a failure as one of the build or the listing. A harness error is left as it is.
fn blamed(outcome: Outcome, stage: fn(String) -> Reason) -> Outcome {
    if outcome.marker.status() != Status::Fail || matches!(outcome.cause(), Some(Cause::Listing | Cause::Build)) {
        return outcome;
    }
    let words = outcome.words();
    let mut outcome = outcome.overruled(stage(words.reason));
    outcome.why.advice = words.help;
    outcome
}

fn escaped(name: &str, special: &str) -> String {
    name.chars()
        .flat_map(|character| special.contains(character).then_some('\\').into_iter().chain([character]))
        .collect()
}

impl Subject<'_> {
    fn shared(&self) -> &Shared {
        &self.project.targets[self.target].shared
    }

    fn build(&mut self, settings: Settings) -> Option<Job> {
        let (Program::Built { sources, command, timeout }, None) = (&self.binary.program, self.in_copy) else {
            return None;
        };
        let files = walk::matching(sources).map_err(|why| self.report = Some(Report::from(Reason::Build(why)))).ok()?;
        let files: Vec<_> = files.iter().map(|file| file.to_string_lossy().into_owned()).collect();
        let output = Word::path(&self.program);
        let words = fill_all(command, &files, |_| Some(&output));
        let call = Call::new("build", words, &Shared::default(), self.project, Judging::by_status(Exit::default()));
        Some(Job::of_call(call, Some(*timeout), settings))
    }

    fn check_build(&mut self) {
        let Some(Report::One(outcome)) = self.report.take() else { return };
        if outcome.is_failure() {
            self.report = Some(blamed(*outcome, Reason::Build).into());
        } else if !Path::is_file(&self.program) {
            self.report = Some(outcome.overruled(Reason::Build("the command did not write `$OUTPUT`".into())).into());
        }
    }

    fn call(&self, step: &str, arguments: impl IntoIterator<Item = Word>, shared: &Shared, judging: Judging) -> Call {
        let words = self.binary.runner.iter().map(Word::new).chain([Word::path(&self.program)]).chain(arguments);
        Call::new(step, words.collect(), shared, self.project, judging)
    }

    fn job(&mut self, call: Call, timeout: Option<Seconds>, settings: Settings) -> Option<Job> {
        let Some(in_copy) = self.in_copy else { return Some(Job::of_call(call, timeout, settings)) };
        in_copy(self.target, &call, timeout).map_err(|report| self.report = Some(report)).ok()
    }

    fn listing(&mut self, settings: Settings) -> Option<Job> {
        let Cases::Listed(harness) = &self.binary.cases else { return None };
        let shared = self.shared().with(&harness.shared);
        let call =
            self.call("list", harness.list.iter().map(Word::new), &shared, Judging::Listing(harness.listing.clone()));
        self.job(call, shared.timeout, settings)
    }

    fn take_names(&mut self) {
        if let Some(Report::Names(names, _)) = self.report.take_if(|report| matches!(report, Report::Names(..))) {
            self.names = names;
        }
    }

    fn decoy(&mut self, settings: Settings) -> Option<Job> {
        let Cases::Listed(harness) = &self.binary.cases else { return None };
        let (shared, name) = (self.shared().with(&harness.shared), Word::new(DECOY));
        let arguments = fill_all(&harness.run, &[], |_| Some(&name));
        let call = self.call("run", arguments, &shared, Judging::Decoy(harness.proof.clone()));
        self.job(call, shared.timeout, settings)
    }

    fn case(&self, name: Option<&str>, arguments: Vec<Word>, own: &Shared, judging: Judging) -> Case {
        let shared = self.shared().with(own);
        let own_arguments = if matches!(self.binary.cases, Cases::Declared(_)) { arguments.len() } else { 0 };
        let call = Call { own_arguments, ..self.call("run", arguments, &shared, judging) };
        named_case(self.project, self.target, name, &shared, Body::Call(Box::new(call)))
    }

    /// `decoy` has the lines that it printed, if it passed.
    fn listed_cases(&self, harness: &Harness, decoy: Option<Vec<String>>) -> Vec<Case> {
        let decoy = decoy.map(|lines| {
            let (echoes, others): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.contains(DECOY));
            (Shape::default().with(others), echoes)
        });
        let case = |name: &String| {
            let argument = escaped(name, &harness.escape);
            let unlike = (decoy.as_ref())
                .map(|(shape, echoes)| shape.with(echoes.iter().map(|line| line.replace(DECOY, &argument))));
            let judging = Judging::Status { exit: Exit::default(), proof: Proof { unlike, ..harness.proof.clone() } };
            let argument = Word::new(argument);
            self.case(Some(name), fill_all(&harness.run, &[], |_| Some(&argument)), &harness.shared, judging)
        };
        self.names.iter().map(case).collect()
    }

    /// A runner fails if its program is missing, and a `should_fail` case would then pass. So check for that first.
    fn missing_behind_runner(&self) -> Option<Reason> {
        let is_missing = !self.binary.runner.is_empty() && !self.project.root.join(&self.program).is_file();
        (is_missing && self.report.is_none() && self.in_copy.is_none()).then(|| Reason::NotStarted {
            step: "run".into(),
            program: self.program.to_string_lossy().into_owned(),
            cause: "there is no such file".into(),
            help: Some("build it, or correct its path in the config".into()),
            under_test: true,
        })
    }

    fn cases(mut self) -> Vec<Case> {
        if let Some(reason) = self.missing_behind_runner() {
            return vec![broken(self.project, self.target, Outcome::from(reason))];
        }
        match (self.report.take(), &self.binary.cases) {
            (Some(Report::Names(lines, _)), Cases::Listed(harness)) => self.listed_cases(harness, Some(lines)),
            // If the decoy ended in a harness error, no pass can be trusted, so the target is reported as broken.
            (Some(Report::One(decoy)), Cases::Listed(harness))
                if !self.names.is_empty() && matches!(decoy.marker.status(), Status::Fail | Status::Skip) =>
            {
                self.listed_cases(harness, None)
            }
            (Some(Report::One(outcome)), _) => {
                vec![broken(self.project, self.target, blamed(*outcome, Reason::Listing))]
            }
            (_, Cases::Declared(cases)) => (cases.iter())
                .map(|case| {
                    let judging = Judging::by_status(if case.should_fail { Exit::NonZero } else { Exit::default() });
                    let arguments = case.arguments.iter().map(Word::new).collect();
                    Case { line: case.line, ..self.case(Some(&case.name), arguments, &case.shared, judging) }
                })
                .collect(),
            _ => vec![self.case(None, Vec::new(), &Shared::default(), Judging::by_status(Exit::default()))],
        }
    }
}
