//! One program's share of the instructor's tests, as an autograder gives it. It is a class's `solution_tests`.

use std::collections::{BTreeMap, HashSet};

use super::exact::{Fraction, whole};
use super::matrix::{JobIndex, Layout, Matrix};
use super::policy::{POINT, Policy};
use super::rubric::{Excluded, Rubric};
use super::run_problems::unowned;
use super::solution;
use crate::model::{Bundle, Identity};
use crate::run::Run;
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
    /// None if no test counts.
    pub share: Option<Fraction>,
    /// The sum of each job's test's points.
    pub points: Fraction,
    /// The jobs that count, by their places among the run's results.
    pub jobs: BTreeMap<usize, SingleJob>,
}

#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
#[derive(Clone)]
pub struct SingleJob {
    /// Its part of the whole. These add up to 1.
    pub worth: Fraction,
    pub passed: bool,
    pub is_withheld: bool,
}

/// A target that needs no executable stands in for a toolchain.
fn pairing(bundle: &Bundle) -> Option<(&str, &str)> {
    Some((ONLY, bundle.toolchain.as_ref().unwrap_or(&bundle.bundle)))
}

impl Single {
    pub fn of(run: &Run, policy: &Policy, context: &Context) -> Result<Self, Problem> {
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
        others.retain(|name| has_package && Some(*name) != header.solution.as_ref());
        let package: &dyn Fn(&Identity) -> Option<&str> = &|test| match &test.package {
            name if !others.contains(name) => Some(ONLY),
            // A class takes no file from beside the packages.
            name => Some(&**name).filter(|_| !context.teams.contains(name) && name != ONLY),
        };
        let solution = context.is_solution.then_some(ONLY);
        let layout = Layout { pairing, package, planned: vec![ONLY], solution, solutions_package: Some(ONLY) };
        let mut matrix = Matrix::laid_out(run, layout)?;
        matrix.prefix = header.solution.iter().filter(|_| !has_package).map(|name| format!("{name}/")).collect();

        let mut rubric = Rubric::of(run, &matrix, policy, &[])?;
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

        let share = rubric.rates(&matrix, 0, &[0], &|job| matrix.passes(job)).pop().flatten();
        let worth = |test: usize| u128::from(rubric.worth[test]);
        let offered: u128 = (0..matrix.tests.len()).filter(|test| rubric.counts(*test)).map(worth).sum();
        let scored = |job: JobIndex| {
            let worth = rubric.of_a_job(job.test) / whole(offered.max(1));
            Some((
                matrix.position(job)?,
                SingleJob { worth, passed: matrix.passes(job), is_withheld: rubric.is_withheld[job.test] },
            ))
        };
        let points = whole(rubric.jobs(&matrix, 0).map(|job| worth(job.test)).sum::<u128>()) / whole(POINT);
        let jobs = rubric.jobs(&matrix, 0).filter_map(scored).collect();
        Ok(Self { matrix, rubric, share, points, jobs })
    }
}
