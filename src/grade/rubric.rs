//! Which tests count, for how much, and the share of each package that each team passes.

use std::collections::BTreeMap;

use super::exact::{Fraction, sum, whole};
use super::matrix::{JobIndex, Matrix, Package};
use super::perf_part::PerfPart;
use super::policy::{POINT, Policy, TestPattern, in_millionths, in_points};
use crate::model::{Cause, Identity, Marker};
use crate::run::Run;
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// Why a test counts for nobody.
#[derive(Clone, Copy, PartialEq)]
pub enum Excluded {
    Policy,
    /// It is skipped, invalid, or known to fail.
    Itself,
    SolutionFails,
    SolutionUnsteady,
    SolutionUnjudged,
    Unowned,
}

pub struct Rubric {
    /// For each test that counts for nobody: why, and the same in words.
    pub exclusions: Vec<Option<(Excluded, String)>>,
    /// In millionths of a point.
    pub worth: Vec<u64>,
    /// How many toolchains each test runs under.
    toolchains: Vec<usize>,
    pub is_withheld: Vec<bool>,
    /// The policy's patterns that match no test.
    pub unmatched: Vec<Problem>,
    /// The first of those that was meant to withhold tests.
    pub unmatched_withholding: Option<Problem>,
}

impl Rubric {
    /// The policy may also name the programs that were `timed`.
    pub fn of(run: &Run, matrix: &Matrix, policy: &Policy, timed: Option<&PerfPart>) -> Result<Self, Problem> {
        let mut unmatched = Vec::new();
        let matching = |tests: &TestPattern, unmatched: &mut Vec<Problem>| {
            let is_match = |id: &str| tests.matches(&matrix.prefix, id);
            let found: Vec<_> = (0..matrix.tests.len()).filter(|test| is_match(&matrix.tests[*test].id)).collect();
            let is_unmatched = found.is_empty() && !timed.is_some_and(|perf| perf.has_any(tests));
            if let Some(place) = tests.place.as_ref().filter(|_| is_unmatched) {
                let (typed, ids) = (&tests.typed, matrix.tests.iter().map(|test| test.id.as_str()));
                let problem = Problem::error("no-match", format!("no test matches `{typed}`"), suggest(typed, ids));
                unmatched.push(problem.at(place.clone()));
            }
            found
        };
        let mut exclusions = vec![None; matrix.tests.len()];
        for (tests, reason) in &policy.exclusions {
            matching(tests, &mut unmatched)
                .into_iter()
                .for_each(|test| exclusions[test] = Some((Excluded::Policy, reason.clone())));
        }
        let (mut worth, mut is_withheld) = (Vec::new(), Vec::new());
        for (test, identity) in matrix.tests.iter().enumerate() {
            let is_solutions = matrix.package_of(test).is_solutions;
            worth.push(identity.points.filter(|_| is_solutions).map_or(POINT, in_millionths));
            let is_hidden = !policy.shows_hidden && identity.labels.iter().any(|it| Identity::hides(it));
            is_withheld.push(is_hidden || (is_solutions && policy.withholds_solution_tests));
            if exclusions[test].is_none() {
                exclusions[test] = exclusion(run, matrix, test)?;
            }
        }
        for (tests, points) in &policy.test_points {
            matching(tests, &mut unmatched).into_iter().for_each(|test| worth[test] = *points);
        }
        let first_withholding = unmatched.len();
        for tests in &policy.withheld {
            matching(tests, &mut unmatched).into_iter().for_each(|test| is_withheld[test] = true);
        }
        let unmatched_withholding = unmatched.get(first_withholding).cloned();
        let toolchains = (0..matrix.tests.len()).map(|test| matrix.all_jobs(0, test..test + 1).count()).collect();
        Ok(Self { exclusions, worth, toolchains, is_withheld, unmatched, unmatched_withholding })
    }

    pub fn counts(&self, test: usize) -> bool {
        self.exclusions[test].is_none()
    }

    /// The team's jobs that count.
    pub fn jobs(&self, matrix: &Matrix, team: usize) -> impl Iterator<Item = JobIndex> + Clone {
        matrix.all_jobs(team, 0..matrix.tests.len()).filter(|job| self.counts(job.test))
    }

    pub fn points(&self, test: usize) -> f64 {
        in_points(self.worth[test])
    }

    pub fn why_excluded(&self, test: usize) -> Option<Excluded> {
        self.exclusions[test].as_ref().map(|(why, _)| *why)
    }

    /// How many tests a package is short of the minimum. One with none that count is not padded.
    pub fn padding(&self, package: &Package, minimum: usize) -> usize {
        match package.tests.clone().filter(|test| self.counts(*test)).count() {
            amount if amount == 0 || package.is_solutions => 0,
            amount => minimum.saturating_sub(amount),
        }
    }

    /// What one job earns: a test's points are shared evenly among its toolchains.
    pub fn of_a_job(&self, test: usize) -> Fraction {
        Fraction::new(self.worth[test].into(), self.toolchains[test].into())
    }

    /// What the jobs earn, in millionths of a point.
    pub fn earned(&self, matrix: &Matrix, jobs: impl Iterator<Item = JobIndex>, passes: Passes) -> Fraction {
        // Points are grouped by their divisor, so that a million results add up as integers.
        let (mut passed, mut terms) = (BTreeMap::<usize, u128>::new(), Vec::new());
        for job in jobs {
            if passes(job) {
                *passed.entry(self.toolchains[job.test]).or_default() += u128::from(self.worth[job.test]);
            } else if let Some(credit) = matrix.credit(job) {
                terms.push(credit * self.of_a_job(job.test));
            }
        }
        terms.extend(passed.into_iter().map(|(parts, points)| Fraction::new(points.into(), parts.into())));
        sum(&terms)
    }

    /// What the tests are worth together, in millionths of a point.
    pub fn offered(&self, tests: impl Iterator<Item = usize>) -> u128 {
        tests.map(|test| u128::from(self.worth[test])).sum()
    }

    /// The share of the tests' points that the team earns. None if they have none.
    pub fn share(&self, matrix: &Matrix, team: usize, tests: &[usize], passes: Passes) -> Option<Fraction> {
        let jobs = tests.iter().flat_map(|test| matrix.all_jobs(team, *test..test + 1));
        let offered = self.offered(tests.iter().copied());
        (offered > 0).then(|| self.earned(matrix, jobs, passes) / whole(offered))
    }

    /// For each package, the share of its points that the team earns. None where no test counts.
    pub fn rates(&self, matrix: &Matrix, team: usize, padding: &[usize], passes: Passes) -> Vec<Option<Fraction>> {
        let toolchains = 0..matrix.toolchains.len();
        let counting = |toolchain, tests| matrix.jobs(team, toolchain, tests).filter(|job| self.counts(job.test));
        // Padding stands for trivial tests, which any program that works at all would pass.
        let works = |toolchain| counting(toolchain, 0..matrix.tests.len()).any(passes);
        let works: Vec<_> = toolchains.clone().map(works).collect();
        let rate = |(package, padding): (&Package, &usize)| {
            let offered = self.offered(package.tests.clone().filter(|test| self.counts(*test)));
            let used =
                toolchains.clone().filter(|toolchain| counting(*toolchain, package.tests.clone()).next().is_some());
            let jobs = used.clone().flat_map(|toolchain| counting(toolchain, package.tests.clone()));
            let mut earned = self.earned(matrix, jobs, passes);
            let padded = *padding as u128 * u128::from(POINT);
            if padded > 0 {
                let working = used.clone().filter(|toolchain| works[*toolchain]).count();
                earned += Fraction::new((padded * working as u128).into(), used.count().into());
            }
            (offered > 0).then(|| earned / whole(offered + padded))
        };
        matrix.packages.iter().zip(padding).map(rate).collect()
    }
}

/// Whether a job counts as passed.
pub type Passes<'a> = &'a dyn Fn(JobIndex) -> bool;

/// Under `XFAIL` a right program fails and a wrong one passes, which must earn no marks.
const KNOWN: &str = "the solution is known to fail it";

/// If the solution fails a test under one toolchain, the test is excluded under all of them.
fn exclusion(run: &Run, matrix: &Matrix, test: usize) -> Result<Option<(Excluded, String)>, Problem> {
    let package = matrix.package_of(test);
    if package.owner.is_none() && !package.is_solutions {
        return Ok(Some((Excluded::Unowned, "its package is named for no executable".into())));
    }
    if matrix.tests[test].known_failure {
        return Ok(Some((Excluded::Itself, KNOWN.into())));
    }
    let because = |job: JobIndex, why: Excluded, words: &str| {
        let is_of_one = why != Excluded::Itself && matrix.toolchains.len() > 1 && matrix.has_toolchain(test);
        let under = if is_of_one { format!(" under {}", matrix.toolchains[job.toolchain]) } else { String::new() };
        let detail = matrix.result(run, job)?.map(|result| format!(": {}", result.outcome.why.reason));
        Ok(Some((why, format!("{words}{under}{}", detail.unwrap_or_default()))))
    };
    // Without a solution, any team's result shows whether a test is skipped or invalid.
    let teams = matrix.solution.map_or(0..matrix.teams.len(), |solution| solution..solution + 1);
    let mut unjudged = None;
    for job in teams.flat_map(|team| matrix.all_jobs(team, test..test + 1)) {
        let is_solution = matrix.solution.is_some();
        if let Some((passes, runs)) = matrix.unsteady.get(&job).filter(|_| is_solution) {
            let words = format!("the solution is unsteady on it, and passed {passes} of {runs} runs");
            return Ok(Some((Excluded::SolutionUnsteady, words)));
        }
        match matrix.marker(job) {
            Marker::Skip => return because(job, Excluded::Itself, "it is skipped"),
            Marker::Invalid => return because(job, Excluded::Itself, "it is invalid"),
            // A run file need not say which tests are known to fail.
            Marker::ErrorPass => {
                if matrix
                    .result(run, job)?
                    .is_some_and(|result| result.outcome.why.cause == Some(Cause::ExpectedFailure))
                {
                    return because(job, Excluded::Itself, KNOWN);
                }
            }
            _ if !is_solution => {}
            Marker::Pass => {}
            _ if matrix.is_judged(job) => {
                return because(job, Excluded::SolutionFails, "the solution fails it");
            }
            _ => unjudged = Some(job),
        }
    }
    let words = "the solution has no verdict on it";
    unjudged.map_or(Ok(None), |job| because(job, Excluded::SolutionUnjudged, words))
}
