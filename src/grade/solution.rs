//! What the solution's own results show: whether it is broken, and which tests will count.

use std::collections::BTreeMap;

use super::exact::{mean, whole};
use super::matrix::{Matrix, Package, is_by_points};
use super::policy::Policy;
use super::rubric::{Excluded, Rubric};
use super::run_problems::forceable;
use crate::run::Run;
use crate::util::problem::Problem;

pub fn is_broken(run: &Run, policy: &Policy) -> Result<bool, Problem> {
    let matrix = Matrix::of(run, policy)?;
    Ok(problem(&matrix, &Rubric::of(run, &matrix, policy, None)?).is_some())
}

/// A solution is broken if it fails most tests. Every package weighs the same in that, so that no team can stop the
/// run by submitting a great many wrong tests.
pub fn problem(matrix: &Matrix, rubric: &Rubric) -> Option<Problem> {
    let is_failed =
        |test: &usize| matches!(rubric.why_excluded(*test), Some(Excluded::SolutionFails | Excluded::SolutionUnsteady));
    let failed = |package: &Package| package.tests.clone().filter(is_failed);
    let share = |package: &Package| {
        let failed = failed(package).count();
        let tried = failed + package.tests.clone().filter(|test| rubric.counts(*test)).count();
        (tried > 0).then(|| whole(failed) / whole(tried))
    };
    let is_most = |packages: &[&Package]| {
        mean(&packages.iter().copied().filter_map(share).collect::<Vec<_>>())
            .is_some_and(|share| share * whole(2) > whole(1))
    };
    let all: Vec<_> = matrix.packages.iter().collect();
    let own: Vec<_> = matrix.packages.iter().filter(|package| package.is_solutions).collect();
    let (packages, which) =
        [(all, "the tests"), (own, "its own tests")].into_iter().find(|(packages, _)| is_most(packages))?;
    let test = packages.into_iter().flat_map(failed).next()?;
    let (id, (_, why)) = (&matrix.tests[test].id, rubric.exclusions[test].as_ref()?);
    let message = format!("the solution fails most of {which}, such as {id} ({why})");
    Some(forceable("solution-fails", message, "check the solution and the toolchains"))
}

/// The hash of each test that would affect a tournament's marks, by its id, from a run of the solution alone.
/// None if the run cannot tell, because the solution is broken or lacks a verdict.
pub fn tests_that_count(run: &Run, policy: &Policy) -> Result<Option<BTreeMap<String, Option<String>>>, Problem> {
    let mut matrix = Matrix::gathered(run, false)?;
    // The teams are not in this run, but each package has one.
    matrix.packages.iter_mut().for_each(|package| package.owner = matrix.solution);
    let rubric = Rubric::of(run, &matrix, policy, None)?;
    let has_own = matrix.packages.iter().any(|package| package.is_solutions);
    let tests = 0..matrix.tests.len();
    let lacks_verdict = tests.clone().any(|test| rubric.why_excluded(test) == Some(Excluded::SolutionUnjudged));
    if lacks_verdict || (has_own && problem(&matrix, &rubric).is_some()) {
        return Ok(None);
    }
    let named = |test: usize| (matrix.tests[test].id.clone(), matrix.tests[test].hash.clone());
    let has_package = (0..matrix.tests.len()).any(|it| matrix.package_of(it).is_solutions && matrix.has_toolchain(it));
    let may_be_own = |test: usize| !has_package || is_by_points(run, policy) || matrix.package_of(test).is_solutions;
    let has_weight = |test: usize| policy.weighs_teams_tests() || may_be_own(test);
    Ok(Some(tests.filter(|test| rubric.counts(*test) && has_weight(*test)).map(named).collect()))
}
