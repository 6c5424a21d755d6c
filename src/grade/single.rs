//! One program's share of the instructor's tests, as an autograder gives it. It is a class's `solution_tests`.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};

use super::board::{Board, Layout};
use super::counted::{Cause, Counted};
use super::doubts::{broken_solution, unowned};
use super::exact::{Text, whole};
use super::policy::{POINT, Policy};
use crate::model::{Bundle, Identity};
use crate::run::Run;
use crate::util::problem::Problem;

/// The one team on the board, and the one package that counts. It is sorted first.
const ONLY: &str = "";

/// What the run of one program cannot show.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Setting {
    /// The config's other executables. Beside a package of the solution's, their packages are no part of the share.
    pub teams: HashSet<String>,
    /// The program is the solution, so a test that it fails counts for nobody.
    pub is_solution: bool,
    /// The tests that a run of the solution left out, each with the reason.
    pub excluded: BTreeMap<String, String>,
}

#[derive(Serialize)]
pub struct Single {
    /// None if no test counts.
    pub share: Option<Text>,
    /// The sum of each job's test's points.
    pub points: Text,
    pub jobs: Vec<Job>,
    pub tests: Vec<Test>,
}

/// A job that counts.
#[derive(Serialize)]
pub struct Job {
    /// Its place among the run's results.
    pub result: usize,
    /// Its part of the whole. These add up to 1.
    pub worth: Text,
    pub passed: bool,
    pub is_withheld: bool,
}

#[derive(Serialize)]
pub struct Test {
    pub id: String,
    pub points: f64,
    pub excluded: Option<String>,
    pub is_withheld: bool,
}

/// A target that needs no executable stands in for a toolchain.
fn pairing(bundle: &Bundle) -> Option<(&str, &str)> {
    Some((ONLY, bundle.toolchain.as_ref().unwrap_or(&bundle.bundle)))
}

impl Single {
    pub fn of(run: &Run, policy: &Policy, setting: &Setting) -> Result<Self, Problem> {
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
            name => Some(&**name).filter(|_| !setting.teams.contains(name) && name != ONLY),
        };
        let solution = setting.is_solution.then_some(ONLY);
        let layout = Layout { pairing, package, planned: vec![ONLY], solution, solutions_package: Some(ONLY) };
        let mut board = Board::laid_out(run, layout)?;
        board.prefix = header.solution.iter().filter(|_| !has_package).map(|name| format!("{name}/")).collect();

        let mut counted = Counted::of(run, &board, policy, &[])?;
        // A pattern may well be for a team's tests, which are not here. One that is to hide a test must not miss.
        let is_hiding = |slip: &&Problem| {
            let places = policy.withheld.iter().filter_map(|tests| Some(tests.place.as_ref()?.span.clone()));
            places.into_iter().any(|span| slip.place.as_ref().is_some_and(|place| place.span == span))
        };
        let slip = counted.slips.iter().find(is_hiding).filter(|_| setting.is_solution).cloned();
        if let Some(problem) = slip.or_else(|| broken_solution(&board, &counted)) {
            return Err(Problem { help: "check the solution, the toolchains and the policy".into(), ..problem });
        }
        if let Some(test) = (0..board.tests.len()).find(|test| counted.cause(*test) == Some(Cause::Unowned)) {
            let help = "move it into the solution's package or out of the tests, or exclude it in the policy";
            return Err(Problem::error("unowned-package", unowned(&board.package_of(test).name), help));
        }
        for (test, exclusion) in board.tests.iter().zip(&mut counted.exclusions).filter(|(_, it)| it.is_none()) {
            *exclusion = setting.excluded.get(&test.id).map(|why| (Cause::SolutionFails, why.clone()));
        }

        let share = counted.rates(&board, 0, &[0], &|spot| board.passes(spot)).pop().flatten();
        let spots = board.all_spots(0, 0..board.tests.len()).filter(|spot| counted.counts(spot.test));
        let worth = |test: usize| u128::from(counted.worth[test]);
        let offered: u128 = (0..board.tests.len()).filter(|test| counted.counts(*test)).map(worth).sum();
        let job = |spot| {
            let (result, passed) = (board.place(spot)?, board.passes(spot));
            let worth = Text(counted.of_a_job(spot.test) / whole(offered.max(1)));
            Some(Job { result, worth, passed, is_withheld: counted.is_withheld[spot.test] })
        };
        let mut jobs: Vec<_> = spots.clone().filter_map(job).collect();
        jobs.sort_by_key(|job| job.result);
        let test = |at: usize| Test {
            id: board.tests[at].id.clone(),
            points: counted.worth[at] as f64 / POINT as f64,
            excluded: counted.exclusions[at].as_ref().map(|(_, why)| why.clone()),
            is_withheld: counted.is_withheld[at],
        };
        Ok(Self {
            share: share.map(Text),
            points: Text(whole(spots.map(|spot| worth(spot.test)).sum::<u128>()) / whole(POINT)),
            jobs,
            tests: (0..board.tests.len()).map(test).collect(),
        })
    }
}
