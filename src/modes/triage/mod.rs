//! `triage` and `shrink`: from a run's failures to its bugs, each with a small example.
//!
//! Failures are first sorted by symptom, which costs nothing. The smallest of each kind is shrunk. A workaround for that
//! example is then tried on the other tests, and only those that it does not explain are shrunk too.

mod cover;
mod group;
mod oracle;
#[cfg(feature = "python")]
pub mod python;
mod reduce;
mod report;
mod shrink;
mod symptom;
mod test;
mod workaround;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use crate::discover::{files, test_file};
use crate::model::{Cause, Identity, Status, TestResult};
use crate::plan::Plan;
use crate::run::{Run, stored};
use crate::schedule::Pool;
use crate::util::problem::RunError;
use crate::util::tokens::tokens;
use group::{Bug, Grouper};
use oracle::{Oracle, Subject};
use reduce::Syntax;
use shrink::Obstacle;
use symptom::Failure;
use test::Test;
use workaround::Suite;

/// How many tests are read to learn the language's syntax, and to tell its common tokens from its rare ones.
const SAMPLE: usize = 200;

/// One failure of the run.
struct Failed {
    result: Arc<TestResult>,
    /// Its place among the run's verdicts.
    position: usize,
    is_hidden: bool,
    failure: Failure,
    /// None if it cannot be run in another form.
    subject: Option<Arc<Subject>>,
}

impl Failed {
    fn obstacle(&self) -> Obstacle {
        if self.failure.symptom.cause == Some(Cause::NotStarted) { Obstacle::NotStarted } else { Obstacle::NotAFile }
    }
}

#[derive(Default, Clone)]
struct Progress {
    explained: usize,
    /// The size of the example that is being shrunk.
    tokens: usize,
    /// Some example could have been smaller with more time.
    is_cut_short: bool,
}

/// Which failures to study.
struct Scope {
    /// The ids of tests to leave out.
    without: HashSet<String>,
    /// The ids of tests to cut an example from only if no other will do, besides those labelled `hidden`.
    hidden: HashSet<String>,
    /// If given, only the failures in these bundles.
    bundles: Option<HashSet<String>>,
}

struct Triage {
    oracle: Oracle,
    failed: Vec<Failed>,
    /// A sample of the tests that each bundle passes.
    passed: HashMap<String, Vec<Arc<Test>>>,
    progress: Mutex<Progress>,
    /// The bugs, and for each failure those that it shows.
    found: Mutex<(Vec<Bug>, Vec<Vec<usize>>)>,
}

impl Triage {
    /// `plan` has the run's tests.
    fn new(plan: &Plan, run: &Run, scope: &Scope, pools: [Arc<Pool>; 2]) -> Result<Self, RunError> {
        let oracle = Oracle::new(plan, pools)?;
        let cases: HashMap<_, _> = plan.distinct().map(|job| (&job.case.identity.id, &job.case)).collect();
        let (mut read, mut failed, mut passed) = (HashMap::new(), Vec::new(), HashMap::<_, Vec<_>>::new());
        let mut test = |id: &String| {
            let test = || Test::read(cases.get(id)?, &plan.project).map(Arc::new);
            read.entry(id.clone()).or_insert_with(test).clone()
        };
        for (position, verdict) in
            run.verdicts.iter().enumerate().filter(|(_, verdict)| !scope.without.contains(&verdict.case.id))
        {
            let bundle = &verdict.bundle.bundle;
            match verdict.marker.status() {
                _ if scope.bundles.as_ref().is_some_and(|wanted| !wanted.contains(bundle)) => {}
                Status::Pass if passed.get(bundle).is_none_or(|sample| sample.len() < SAMPLE) => {
                    passed.entry(bundle.clone()).or_default().extend(test(&verdict.case.id));
                }
                Status::Fail => {
                    let mut result = run.result(verdict).map_err(|error| stored::unreadable("the run", &error))?;
                    let failure = Failure::of(&result.outcome, &verdict.case.name);
                    let seconds = (!failure.symptom.is_hang()).then(|| oracle::slowest_step(&result.outcome));
                    let can_run = !matches!(failure.symptom.cause, Some(Cause::NotStarted | Cause::UnexpectedPass));
                    let test = test(&verdict.case.id).filter(|_| can_run);
                    let subject = test.and_then(|test| oracle.subject(test, bundle, seconds)).map(Arc::new);
                    // A class can have a great many failures, and their outputs can be read again.
                    let outcome = &mut Arc::make_mut(&mut result).outcome;
                    (outcome.steps, outcome.expected, outcome.actual) = Default::default();
                    let is_hidden = scope.hidden.contains(&verdict.case.id)
                        || verdict.case.labels.iter().any(|it| Identity::hides(it));
                    failed.push(Failed { result, position, is_hidden, failure, subject });
                }
                _ => {}
            }
        }
        Ok(Self { oracle, failed, passed, progress: Mutex::default(), found: Mutex::default() })
    }

    /// Groups every failure. Those that are left when the time is up, or after an interrupt, go by their symptoms.
    fn search(&self, budget: Duration) {
        let (deadline, syntax) = (Instant::now() + budget, self.syntax());
        self.oracle.set_deadline(Some(deadline));
        let Self { oracle, failed, progress, .. } = self;
        let causes = vec![Vec::new(); failed.len()];
        let mut grouper = Grouper { oracle, syntax: &syntax, failed, progress, deadline, bugs: Vec::new(), causes };
        let all: Vec<_> = (0..failed.len()).collect();
        let mut bundles: Vec<_> = all.chunk_by(|a, b| failed[*a].result.bundle == failed[*b].result.bundle).collect();
        // A program with few failures has few bugs, so its examples are the least mixed.
        bundles.sort_by_key(|own| own.len());
        for own in bundles {
            grouper.group(&self.in_order(own), &self.suite(&failed[own[0]].result.bundle.bundle));
        }
        oracle.set_deadline(None);
        *self.found.lock().unwrap() = (grouper.bugs, grouper.causes);
    }

    /// Visible tests come first, so that examples can be shown. Then the symptoms take turns, with small tests first.
    fn in_order(&self, own: &[usize]) -> Vec<usize> {
        let is_hidden = |at: usize| self.failed[at].is_hidden;
        let size = |at: usize| {
            self.failed[at].subject.as_ref().map(|it| it.test.program.source.len() + it.test.program.stdin.len())
        };
        let (mut order, mut seen) = (own.to_vec(), HashMap::<_, usize>::new());
        order.sort_by_key(|at| (is_hidden(*at), size(*at), &self.failed[*at].result.identity.id));
        let mut turns: Vec<_> = order.into_iter().map(|at| (is_hidden(at), 0, at)).collect();
        for (_, turn, at) in &mut turns {
            *turn =
                *seen.entry(format!("{:?}", self.failed[*at].failure.symptom)).and_modify(|it| *it += 1).or_default();
        }
        turns.sort_by_key(|(is_hidden, turn, _)| (*is_hidden, *turn));
        turns.into_iter().map(|(.., at)| at).collect()
    }

    fn suite(&self, bundle: &str) -> Suite<'_> {
        let own = self.failed.iter().filter(|failed| failed.result.bundle.bundle == bundle);
        let failing = own.filter_map(|failed| Some(tokens(&failed.subject.as_ref()?.test.program.source)));
        let passing = self.passed.get(bundle).into_iter().flatten().map(|test| tokens(&test.program.source));
        Suite { passing: passing.collect(), failing: failing.take(SAMPLE).collect() }
    }

    /// It is learnt from the targets' own files, so that an example does not depend on which tests were selected.
    fn syntax(&self) -> Syntax {
        let (project, mut syntax) = (&self.oracle.plan.project, Syntax::default());
        let targets: HashSet<_> =
            self.failed.iter().filter_map(|it| Some(it.subject.as_ref()?.test.case.target)).collect();
        for (target, files) in targets.into_iter().filter_map(|target| Some((target, project.targets[target].files()?)))
        {
            let cases = files::find(project, target, files, None, &mut Vec::new()).unwrap_or_default();
            for case in cases.iter().step_by(cases.len().div_ceil(SAMPLE).max(1)) {
                let source = test_file::source(case.identity.path.as_ref()).unwrap_or_default();
                syntax.learn(&test::split(&source[..source.len().min(64 << 10)], &files.convention).0);
            }
        }
        syntax
    }
}
