//! One run of the tests, and the change that each test which did not pass asks for.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use crate::discover::test_file;
use crate::model::{Body, Case, Cause, Job, Payload, Planned, Recorded, Recording, Report, Status, Words};
use crate::plan::Plan;
use crate::schedule::Feed;
use crate::snapshot::{Change, Objection, Seen};
use crate::util::digest::Digests;
use crate::util::store::Store;

pub struct Round {
    plan: Arc<Plan>,
    store: Store,
    pub jobs: Vec<Planned>,
    tests: Vec<Test>,
    /// For each job, the place of its test.
    places: Vec<usize>,
}

/// A case, as it is on disk just before it runs.
struct Test {
    case: Arc<Case>,
    seen: Seen,
    lacks_output: bool,
    /// Its place in the round under each bundle.
    jobs: Vec<usize>,
}

impl Feed for Round {
    fn job(&self, number: usize) -> Result<Job, Report> {
        let (mut job, lacks_output) =
            (self.plan.job(&self.jobs[number])?, self.tests[self.places[number]].lacks_output);
        job.collect.outputs = Some(Recording { store: self.store.0.clone(), lacks_output });
        Ok(job)
    }

    /// Every report is held until the round ends, and their outputs are not needed.
    fn finish(&self, number: usize, mut report: Report) -> Option<(usize, Report)> {
        for outcome in report.outcomes() {
            (outcome.steps, outcome.expected, outcome.actual) = Default::default();
        }
        Some((number, report))
    }
}

impl Round {
    pub fn new(plan: &Arc<Plan>, mut jobs: Vec<Planned>, store: &Store) -> Self {
        let (mut tests, mut by_id, mut places, digests) = (Vec::new(), HashMap::new(), Vec::new(), Digests::default());
        for (number, job) in jobs.iter_mut().enumerate() {
            let place = *by_id.entry(job.case.identity.id.clone()).or_insert_with(|| {
                tests.push(Test::read(&job.case, plan, &digests));
                tests.len() - 1
            });
            let test: &mut Test = &mut tests[place];
            test.jobs.push(number);
            job.case = test.case.clone();
            places.push(place);
        }
        Self { plan: plan.clone(), store: store.clone(), jobs, tests, places }
    }

    pub fn changes(&self, reports: &[Report]) -> Vec<Change> {
        let change = |test @ Test { case, .. }: &Test| {
            let wishes: Vec<_> = test.jobs.iter().map(|job| test.wish(&reports[*job])).collect();
            let failure = wishes.iter().flatten().next()?.failure.clone();
            let mut change = Change::new(case.identity.id.clone(), failure, test.seen.clone());
            change.tests.push((case.target, case.identity.path.clone().into()));
            let file = self.plan.project.targets[case.target].files().map(|files| (&**case, files));
            let drafted = self.agreed(test, wishes).and_then(|outputs| change.draft(outputs, file, &self.store));
            drafted.unwrap_or_else(|objection| change.refuse(objection));
            Some(change)
        };
        self.tests.iter().filter_map(change).collect()
    }

    /// The outputs that every bundle gave.
    fn agreed(&self, test: &Test, mut wishes: Vec<Option<Wish>>) -> Result<Recorded, Objection> {
        let outputs = |wish: &Option<Wish>| wish.as_ref().map(|wish| wish.outputs.clone().ok());
        let Some(other) = wishes.iter().position(|wish| outputs(wish) != outputs(&wishes[0])) else {
            return wishes.swap_remove(0).map_or(Ok(Vec::new()), |wish| wish.outputs);
        };
        let [first, second] = [0, other].map(|at| &self.jobs[test.jobs[at]].setup.bundle);
        let (flag, example) = match &self.plan.project.solution {
            _ if first.executable == second.executable => ("--toolchain", &first.toolchain),
            None => ("--executable", &first.executable),
            solution => ("--executable", solution),
        };
        let help = format!("choose which one is right, as with `{flag} {}`", example.as_deref().unwrap_or_default());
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
    outputs: Result<Recorded, Objection>,
}

impl Test {
    /// What one of its jobs asks for. None if it passes as it is.
    fn wish(&self, report: &Report) -> Option<Wish> {
        let Report::One(outcome) = report else { unreachable!("a test file or a vector has one outcome") };
        let Words { cause, reason, help, .. } = outcome.words();
        let outputs = match (outcome.why.recorded.clone(), outcome.marker.status()) {
            (None, Status::Pass | Status::Skip) => return None,
            (Some(Err(why)), _) => Err(Objection::new(why, "")),
            (Some(Ok(outputs)), Status::Pass | Status::Fail) => Ok(outputs),
            // A checker may break over an answer that is not there yet.
            (Some(Ok(outputs)), _) if cause == Some(Cause::Checker) => Ok(outputs),
            _ => Err(Objection::new(&reason, help.unwrap_or_default())),
        };
        let lacks_output = cause.is_none() || (self.lacks_output && outputs.is_ok());
        Some(Wish { failure: if lacks_output { "its expected output is missing".into() } else { reason }, outputs })
    }

    fn read(planned: &Arc<Case>, plan: &Plan, digests: &Digests) -> Self {
        let (project, is_confined) = (&*plan.project, plan.confinement.is_some());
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
        let mut case = source.and_then(|source| test_file::draft(planned, &source, files, is_confined));
        if let Some(Case { body: Body::File(read), .. }) = &mut case
            && read.expectation.output.file().is_some_and(|file| !file.exists())
        {
            // Only its author knows what a known failure should print, so it is not blessed.
            test.lacks_output = read.expectation.known_failure.is_none();
            read.expectation.output = Payload::default();
            case = case.filter(|_| test.lacks_output);
        }
        let mut case = case.unwrap_or_else(|| test_file::read_again(planned, project, is_confined));
        crate::discover::overrides::apply(&mut case, project, plan.options.rules.authors);
        test.case = Arc::new(case);
        test
    }
}
