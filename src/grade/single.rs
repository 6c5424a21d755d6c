//! One program's share of the instructor's tests, as an autograder gives it: a class's sections and `solution_tests`.

use std::collections::{BTreeMap, HashSet};

use num::Zero;

use super::exact::{Fraction, sum, whole};
use super::matrix::{JobIndex, Layout, Matrix, is_by_points, prefix_of};
use super::policy::{POINT, Part, Policy};
use super::rubric::{Excluded, Rubric};
use super::run_problems::unowned;
use super::sections::{Section, Sections};
use super::solution;
use crate::model::Bundle;
use crate::run::{Run, Verdict};
use crate::util::problem::Problem;

/// The name of the one team, and of the one package that counts. It sorts first, so its index is 0.
const ONLY: &str = "";

/// What the run of one program cannot show.
pub struct Context {
    /// The config's other executables. If the solution has a package, theirs are no part of the share.
    pub teams: HashSet<String>,
    /// The program is the solution, so a test that it fails counts for nobody.
    pub is_solution: bool,
    /// The tests that a run of the solution left out, each with the reason.
    pub excluded: BTreeMap<String, String>,
}

pub struct Single {
    pub matrix: Matrix,
    pub rubric: Rubric,
    pub sections: Vec<Section>,
    /// None if no test counts. A bonus can take it above 1.
    pub share: Option<Fraction>,
    /// What it is out of: the sections' points, or else the sum of each job's test's points.
    pub points: Fraction,
    /// The jobs that count, by their places among the run's results.
    pub jobs: BTreeMap<usize, SingleJob>,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone)]
pub struct SingleJob {
    /// Its part of the whole. These add up to 1, since that of a bonus is 0.
    pub worth: Fraction,
    /// These add up to the share.
    pub earned: Fraction,
    pub passed: bool,
    pub is_withheld: bool,
}

/// A target that needs no executable stands in for a toolchain.
fn pairing(bundle: &Bundle) -> Option<(&str, &str)> {
    Some((ONLY, bundle.toolchain.as_ref().unwrap_or(&bundle.bundle)))
}

impl Single {
    pub fn of<'a>(run: &'a Run, policy: &Policy, context: &Context) -> Result<Self, Problem> {
        let header = &run.header;
        if !header.allows_unconfined && !header.sandbox.as_ref().is_some_and(|sandbox| sandbox.layers.fit_for_marks()) {
            let message = "this run was not confined, so its program could have read the answers";
            return Err(Problem::error(
                "no-sandbox",
                message,
                "run it again with this reporter, or with `--sandbox auto`",
            ));
        }
        let has_package = run.verdicts.iter().any(|verdict| Some(&verdict.case.package) == header.solution.as_ref());
        let of_files = run.verdicts.iter().filter(|verdict| verdict.bundle.toolchain.is_some());
        let mut others: HashSet<_> = of_files.map(|verdict| &verdict.case.package).collect();
        if is_by_points(run, policy) {
            others.retain(|name| context.teams.contains(*name));
        } else {
            others.retain(|name| has_package && Some(*name) != header.solution.as_ref());
        }
        let package = &|verdict: &'a Verdict| match &verdict.case.package {
            name if !others.contains(name) || verdict.bundle.toolchain.is_none() => Some(ONLY),
            // A class takes no file from beside the packages.
            name => Some(&**name).filter(|_| !context.teams.contains(name) && name != ONLY),
        };
        let solution = context.is_solution.then_some(ONLY);
        let layout = Layout { pairing, package, planned: vec![ONLY], solution, solutions_package: Some(ONLY) };
        let mut matrix = Matrix::laid_out(run, layout)?;
        matrix.prefix = prefix_of(header, has_package);

        let mut rubric = Rubric::of(run, &matrix, policy, None)?;
        // A pattern that matches nothing may be for a team's tests, which are not here. It is an error only if it was
        // meant to withhold tests, because they would then be shown.
        let unmatched = rubric.unmatched_withholding.clone().filter(|_| context.is_solution);
        if let Some(problem) = unmatched.or_else(|| solution::problem(&matrix, &rubric)) {
            return Err(Problem { help: "check the solution, the toolchains and the policy".into(), ..problem });
        }
        if let Some(test) = (0..matrix.tests.len()).find(|test| rubric.why_excluded(*test) == Some(Excluded::Unowned)) {
            let help = "move it into the solution's package or out of the tests, or exclude it in the policy";
            return Err(Problem::error("unowned-package", unowned(&matrix.package_of(test).name), help));
        }
        for (test, exclusion) in matrix.tests.iter().zip(&mut rubric.exclusions).filter(|(_, it)| it.is_none()) {
            *exclusion = context.excluded.get(&test.id).map(|why| (Excluded::SolutionFails, why.clone()));
        }

        let sections = Sections::of(header, &matrix, &rubric, policy);
        if let Some(problem) = sections.problems(&matrix, &rubric, policy).into_iter().next() {
            return Err(problem);
        }
        let of_jobs = whole(rubric.offered(rubric.jobs(&matrix, 0).map(|job| job.test))) / whole(POINT);
        let weight = policy.own_weight(Part::SolutionTests).filter(|_| !sections.all.is_empty());
        let points = if sections.others.is_empty() { Fraction::zero() } else { weight.cloned().unwrap_or(of_jobs) };
        let others = Section { points, tests: sections.others, ..Section::default() };
        let tested: Vec<_> = sections.all.iter().filter(|section| !section.is_manual).chain([&others]).collect();
        let points = sum(tested.iter().filter(|section| !section.is_bonus).map(|section| &section.points));
        if points.is_zero() && !sections.all.is_empty() {
            return Err(Sections::out_of_nothing());
        }
        let jobs: BTreeMap<_, _> = tested.iter().flat_map(|it| jobs_of(it, &matrix, &rubric, &points)).collect();
        let share = (!points.is_zero()).then(|| sum(jobs.values().map(|job| &job.earned)));
        Ok(Self { matrix, rubric, sections: sections.all, share, points, jobs })
    }
}

/// Spreads the section's part of a score that is `out_of` some points over its jobs.
fn jobs_of(section: &Section, matrix: &Matrix, rubric: &Rubric, out_of: &Fraction) -> Vec<(usize, SingleJob)> {
    let passes = &|job| matrix.passes(job);
    let whole_score = whole(rubric.offered(section.tests.iter().copied())) * out_of;
    let scale = if whole_score.is_zero() { whole_score } else { &section.points / whole_score };
    let earns = section.share(matrix, rubric, 0, passes).is_some_and(|share| !share.is_zero());
    let scored = |job: JobIndex| {
        let worth = if section.is_bonus { Fraction::zero() } else { rubric.of_a_job(job.test) * &scale };
        let earned = if earns { rubric.earned(matrix, [job].into_iter(), passes) * &scale } else { Fraction::zero() };
        let (passed, is_withheld) = (passes(job), rubric.is_withheld[job.test]);
        Some((matrix.position(job)?, SingleJob { worth, earned, passed, is_withheld }))
    };
    section.tests.iter().flat_map(|test| matrix.all_jobs(0, *test..test + 1)).filter_map(scored).collect()
}
