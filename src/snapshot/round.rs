//! One run of the tests, and the change that each test which did not pass asks for.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::change::{Change, Objection, Seen};
use super::draft;
use crate::discover::test_file;
use crate::model::{Body, Case, Outcome, Payload, Reason, Recording, Status};
use crate::plan::{Plan, Planned};
use crate::run::Run;
use crate::util::digest::{Digests, Hash};
use crate::worker::recording::{Store, Stream};

pub struct Round {
    pub number: usize,
    pub plan: Arc<Plan>,
    tests: Vec<Test>,
}

/// A case, as it is on disk just before it runs.
pub struct Test {
    pub case: Arc<Case>,
    pub seen: Seen,
    lacks_output: bool,
    /// Its place in the plan under each bundle.
    jobs: Vec<usize>,
}

pub type Outputs = Vec<(Stream, Hash)>;

fn name(round: usize, job: usize) -> String {
    format!("job-{round}-{job}")
}

impl Round {
    pub fn new(whole: &Plan, mut jobs: Vec<Planned>, store: &Store, number: usize) -> Self {
        let (mut tests, mut places, mut recordings) = (Vec::new(), HashMap::new(), Vec::new());
        let digests = Digests::default();
        for (index, job) in jobs.iter_mut().enumerate() {
            let place = *places.entry(job.case.identity.id.clone()).or_insert_with(|| {
                tests.push(Test::read(&job.case, whole, &digests));
                tests.len() - 1
            });
            let test: &mut Test = &mut tests[place];
            test.jobs.push(index);
            job.case = test.case.clone();
            let (store, name) = (store.0.clone(), name(number, index));
            recordings.push(Recording { store, name, lacks_output: test.lacks_output });
        }
        Self { number, plan: Arc::new(whole.recording(jobs, recordings)), tests }
    }

    pub fn changes(&self, run: &Run, store: &Store) -> Vec<Change> {
        let change = |test: &Test| {
            let wishes: Vec<_> = test.jobs.iter().map(|job| self.wish(test, *job, run, store)).collect();
            let failure = wishes.iter().flatten().next()?.failure.clone();
            let mut change = Change::new(test, failure);
            let drafted = self.agreed(test, wishes).and_then(|outputs| {
                draft::fill(&mut change, test, &outputs, &self.plan.project, store)?;
                change.outputs = outputs;
                Ok(())
            });
            drafted.unwrap_or_else(|objection| change.refuse(objection));
            Some(change)
        };
        self.tests.iter().filter_map(change).collect()
    }

    /// None if the job is content as it is.
    fn wish(&self, test: &Test, job: usize, run: &Run, store: &Store) -> Option<Wish> {
        let lost = |error: std::io::Error| Outcome::from(&Reason::Harness(crate::util::text::cause(&error)));
        let outcome = match run.verdicts.get(job) {
            Some(verdict) => run.result(verdict).map_or_else(lost, |result| result.outcome.clone()),
            None => Outcome::from(&Reason::Cancelled),
        };
        let (proposal, outcome) = match store.proposal(&name(self.number, job)) {
            Ok(proposal) => (proposal, outcome),
            Err(error) => (None, lost(error)),
        };
        let outputs = match (proposal, outcome.marker.status()) {
            (None, Status::Pass | Status::Skip) => return None,
            (Some(Err(why)), _) => Err(Objection::new(why, "")),
            // A checker may break over an answer that is not there yet.
            (Some(Ok(outputs)), status)
                if matches!(status, Status::Pass | Status::Fail) || outcome.cause.as_deref() == Some("checker") =>
            {
                Ok(outputs)
            }
            _ => Err(Objection::new(&outcome.reason, outcome.help.as_deref().unwrap_or_default())),
        };
        let lacks_output = outcome.reason.is_empty() || (test.lacks_output && outputs.is_ok());
        Some(Wish {
            failure: if lacks_output { "its expected output is missing".into() } else { outcome.reason },
            outputs,
        })
    }

    /// The outputs that every bundle gave.
    fn agreed(&self, test: &Test, mut wishes: Vec<Option<Wish>>) -> Result<Outputs, Objection> {
        let outputs = |wish: &Option<Wish>| wish.as_ref().map(|wish| wish.outputs.clone().ok());
        let Some(other) = wishes.iter().position(|wish| outputs(wish) != outputs(&wishes[0])) else {
            return wishes.swap_remove(0).map_or(Ok(Vec::new()), |wish| wish.outputs);
        };
        let [first, second] = [0, other].map(|at| &self.plan.jobs[test.jobs[at]].setup.bundle);
        let (flag, example) = match &self.plan.project.solution {
            _ if first.executable == second.executable => ("--toolchain", &first.toolchain),
            None => ("--executable", &first.executable),
            solution => ("--executable", solution),
        };
        let help = format!("choose the one to believe, as with `{flag} {}`", example.as_deref().unwrap_or_default());
        let state = |at: usize| match outputs(&wishes[at]) {
            None => "passes as it is",
            Some(None) => "gives no output that can be blessed",
            Some(Some(_)) if at > 0 && matches!(outputs(&wishes[0]), Some(Some(_))) => "gives another",
            Some(Some(_)) => "gives a new output",
        };
        Err(Objection::new(format!("`{}` {}, but `{}` {}", first.bundle, state(0), second.bundle, state(other)), help))
    }
}

struct Wish {
    /// Why the job did not pass.
    failure: String,
    outputs: Result<Outputs, Objection>,
}

impl Test {
    fn read(planned: &Arc<Case>, plan: &Plan, digests: &Digests) -> Self {
        let (project, is_fenced) = (&*plan.project, plan.is_confined());
        let path = PathBuf::from(&planned.identity.path);
        let mut test = Self { case: planned.clone(), seen: Vec::new(), lacks_output: false, jobs: Vec::new() };
        let mut watch = |path: PathBuf| test.seen.push((path.clone(), digests.of_file(&path)));
        if let Some(vector) = planned.vector() {
            vector.snapshot_files().chain([path]).for_each(watch);
            return test;
        }
        let Some(files) = project.targets[planned.target].files().filter(|_| planned.is_file()) else { return test };
        test_file::named_files(&path, &files.convention).into_iter().for_each(|(file, _)| watch(file));
        let source = test_file::source(&path).ok();
        test.seen.push((path, source.as_deref().map(blake3::hash)));
        // Read afresh, so that what runs is what was hashed.
        let mut case = source.and_then(|source| test_file::draft(planned, &source, files, is_fenced));
        if let Some(Case { body: Body::File(read), .. }) = &mut case
            && read.expectation.output.file().is_some_and(|file| !file.exists())
        {
            // What a known failure should print, only its author can say.
            test.lacks_output = read.expectation.known_failure.is_none();
            read.expectation.output = Payload::default();
            case = case.filter(|_| test.lacks_output);
        }
        test.case = Arc::new(case.unwrap_or_else(|| test_file::read_again(planned, project, is_fenced)));
        test
    }
}
