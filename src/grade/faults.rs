//! The `faults_caught` part of a mark: the share of the instructor's faulty builds that a team's tests catch.

use super::class::listed;
use super::exact::{Fraction, whole};
use super::matrix::{JobIndex, Matrix};
use super::rubric::{Passes, Rubric};
use crate::model::Marker;
use crate::run::Run;
use crate::util::problem::Problem;

/// A job without a verdict says nothing about the build, so it catches nothing.
fn fails(matrix: &Matrix, job: JobIndex, passes: Passes) -> bool {
    matrix.is_judged(job) && !matches!(matrix.marker(job), Marker::Skip | Marker::Invalid) && !passes(job)
}

/// For each faulty build, the first of the team's tests that counts and that the build fails.
pub fn catches(matrix: &Matrix, rubric: &Rubric, team: usize, passes: Passes) -> Vec<Option<usize>> {
    let own = matrix.packages.iter().find(|package| package.owner == Some(team));
    let tests = own.map_or(0..0, |package| package.tests.clone()).filter(|test| rubric.counts(*test));
    let first = |build: &usize| {
        tests.clone().find(|test| matrix.all_jobs(*build, *test..test + 1).any(|job| fails(matrix, job, passes)))
    };
    matrix.faulty.iter().map(first).collect()
}

/// None if there is no faulty build.
pub fn share(catches: &[Option<usize>]) -> Option<Fraction> {
    (!catches.is_empty()).then(|| whole(catches.iter().flatten().count()) / whole(catches.len()))
}

/// Why the run's faulty builds cannot measure tests. One that any test would catch would give marks for nothing.
pub fn problem(run: &Run, matrix: &Matrix, rubric: &Rubric) -> Result<Option<Problem>, Problem> {
    let refuse = |message: String, help: &str| Ok(Some(Problem::error("bad-faulty-build", message, help)));
    if run.header.faulty.is_empty() {
        return Ok(None);
    }
    if let Some(names) = listed(run.header.faulty.iter().filter(|name| matrix.team(name).is_none()).cloned()) {
        return refuse(format!("these faulty builds are not in the run: {names}"), "run the whole tournament");
    }
    let Some(solution) = matrix.solution else {
        let message = "no solution has checked the tests, so a wrong one would catch every faulty build";
        return refuse(message.into(), "name one in the config, as `solution`");
    };
    // A build that does not work at all may still pass a test that expects an error, or no output.
    let mut tests: Vec<_> = (0..matrix.tests.len()).filter(|test| rubric.counts(*test)).collect();
    let jobs = |team: usize, test: usize| matrix.all_jobs(team, test..test + 1);
    let prints = |job| matrix.result(run, job).ok().flatten().is_some_and(|it| it.outcome.expected.size > 0);
    let is_plain = |test: &usize| jobs(solution, *test).all(|job| matrix.marker(job) == Marker::Pass && prints(job));
    if tests.iter().any(is_plain) {
        tests.retain(is_plain);
    }
    for build in matrix.faulty.iter().copied() {
        let failure = |test: &usize| jobs(build, *test).find(|job| fails(matrix, *job, &|job| matrix.passes(job)));
        let Some(failures) = tests.iter().map(failure).collect::<Option<Vec<_>>>() else { continue };
        let Some(first) = failures.first().map(|job| matrix.result(run, *job)).transpose()?.flatten() else { continue };
        let (name, id, why) = (&matrix.teams[build], &first.identity.id, &first.outcome.why.reason);
        return refuse(
            format!("any test would catch the faulty build `{name}`, since it fails even {id} ({why})"),
            "fix the build, remove it from the config, or give the solution's package a test that it passes",
        );
    }
    Ok(None)
}
