//! Which tests count, for how much, and the share of each package that each team passes.

use std::collections::BTreeMap;

use super::board::{Board, Package, Spot};
use super::exact::{Fraction, sum};
use super::policy::{POINT, Policy, Tests, in_millionths};
use super::speed::Timed;
use crate::model::{Identity, Marker, Reason};
use crate::run::Run;
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// Why a test counts for nobody.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Policy,
    /// It is skipped, invalid, or known to fail.
    Itself,
    SolutionFails,
    SolutionUnsteady,
    SolutionUnjudged,
    Unowned,
}

pub struct Counted {
    /// Each test's, with the words for it.
    pub exclusions: Vec<Option<(Cause, String)>>,
    /// In millionths of a point.
    pub worth: Vec<u64>,
    /// How many toolchains each test runs under.
    toolchains: Vec<usize>,
    pub is_withheld: Vec<bool>,
    /// The policy's patterns that match no test.
    pub slips: Vec<Problem>,
}

impl Counted {
    /// The policy may also name the programs that were `timed`.
    pub fn of(run: &Run, board: &Board, policy: &Policy, timed: &[Timed]) -> Result<Self, Problem> {
        let mut slips = Vec::new();
        let mut matching = |tests: &Tests| {
            let holds = |id: &str| {
                tests.holds(id) || (!board.prefix.is_empty() && tests.holds(&format!("{}{id}", board.prefix)))
            };
            let found: Vec<_> = (0..board.tests.len()).filter(|test| holds(&board.tests[*test].id)).collect();
            let is_idle = found.is_empty() && !timed.iter().any(|program| tests.holds(&program.id));
            if let Some(place) = tests.place.as_ref().filter(|_| is_idle) {
                let (typed, ids) = (&tests.typed, board.tests.iter().map(|test| test.id.as_str()));
                let slip = Problem::error("no-match", format!("no test matches `{typed}`"), suggest(typed, ids));
                slips.push(slip.at(place.clone()));
            }
            found
        };
        let mut exclusions = vec![None; board.tests.len()];
        for (tests, reason) in &policy.exclusions {
            matching(tests).into_iter().for_each(|test| exclusions[test] = Some((Cause::Policy, reason.clone())));
        }
        let (mut worth, mut is_withheld) = (Vec::new(), Vec::new());
        for (test, identity) in board.tests.iter().enumerate() {
            let is_solutions = board.package_of(test).is_solutions;
            worth.push(identity.points.filter(|_| is_solutions).map_or(POINT, in_millionths));
            let is_hidden = !policy.shows_hidden && identity.labels.iter().any(|it| Identity::hides(it));
            is_withheld.push(is_hidden || (is_solutions && policy.withholds_solution_tests));
            if exclusions[test].is_none() {
                exclusions[test] = exclusion(run, board, test)?;
            }
        }
        for (tests, points) in &policy.test_points {
            matching(tests).into_iter().for_each(|test| worth[test] = *points);
        }
        policy.withheld.iter().flat_map(matching).for_each(|test| is_withheld[test] = true);
        let toolchains = (0..board.tests.len()).map(|test| board.toolchains_of(test)).collect();
        Ok(Self { exclusions, worth, toolchains, is_withheld, slips })
    }

    pub fn counts(&self, test: usize) -> bool {
        self.exclusions[test].is_none()
    }

    pub fn cause(&self, test: usize) -> Option<Cause> {
        self.exclusions[test].as_ref().map(|(cause, _)| *cause)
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

    /// For each package, the share of its points that the team earns. None where no test counts.
    pub fn rates(&self, board: &Board, team: usize, padding: &[usize], passes: Passes) -> Vec<Option<Fraction>> {
        let toolchains = 0..board.toolchains.len();
        let counting = |toolchain, tests| board.spots(team, toolchain, tests).filter(|spot| self.counts(spot.test));
        // Padding stands for trivial tests, which any program that works at all would pass.
        let works = |toolchain| counting(toolchain, 0..board.tests.len()).any(passes);
        let works: Vec<_> = toolchains.clone().map(works).collect();
        let rate = |(package, padding): (&Package, &usize)| {
            let tests = package.tests.clone().filter(|test| self.counts(*test));
            let offered: u128 = tests.map(|test| u128::from(self.worth[test])).sum();
            let used =
                toolchains.clone().filter(|toolchain| counting(*toolchain, package.tests.clone()).next().is_some());
            // By what each is to be divided, so that a million results add up as integers.
            let mut earned = BTreeMap::<usize, u128>::new();
            for spot in
                used.clone().flat_map(|toolchain| counting(toolchain, package.tests.clone())).filter(|it| passes(*it))
            {
                *earned.entry(self.toolchains[spot.test]).or_default() += u128::from(self.worth[spot.test]);
            }
            let padded = *padding as u128 * u128::from(POINT);
            if padded > 0 {
                let working = used.clone().filter(|toolchain| works[*toolchain]).count();
                *earned.entry(used.count()).or_default() += padded * working as u128;
            }
            let shares = earned
                .into_iter()
                .map(|(parts, points)| Fraction::new(points.into(), (parts as u128 * (offered + padded)).into()));
            (offered > 0).then(|| sum(&shares.collect::<Vec<_>>()))
        };
        board.packages.iter().zip(padding).map(rate).collect()
    }
}

/// Whether a job counts as passed.
pub type Passes<'a> = &'a dyn Fn(Spot) -> bool;

/// Under `XFAIL` a right program fails and a wrong one passes, which must earn no marks.
const KNOWN: &str = "the solution is known to fail it";

/// A test that the solution fails under one toolchain is doubtful under all.
fn exclusion(run: &Run, board: &Board, test: usize) -> Result<Option<(Cause, String)>, Problem> {
    let package = board.package_of(test);
    if package.owner.is_none() && !package.is_solutions {
        return Ok(Some((Cause::Unowned, "its package is named for no executable".into())));
    }
    if board.tests[test].known_failure {
        return Ok(Some((Cause::Itself, KNOWN.into())));
    }
    // Without a solution, any team's result shows whether a test is skipped or invalid.
    let witnesses = board.solution.map_or(0..board.teams.len(), |solution| solution..solution + 1);
    let mut unjudged = None;
    for spot in witnesses.flat_map(|team| board.all_spots(team, test..test + 1)) {
        let is_solution = board.solution.is_some();
        if let Some((passes, runs)) = board.unsteady.get(&spot).filter(|_| is_solution) {
            let words = format!("the solution is unsteady on it, and passed {passes} of {runs} runs");
            return Ok(Some((Cause::SolutionUnsteady, words)));
        }
        match board.marker(spot) {
            Marker::Skip => return because(run, board, spot, Cause::Itself, "it is skipped"),
            Marker::Invalid => return because(run, board, spot, Cause::Itself, "it is invalid"),
            // A run file need not say which tests are known to fail.
            Marker::ErrorPass => {
                let known = Reason::ExpectedFailure(String::new()).code();
                if board.result(run, spot)?.is_some_and(|result| result.outcome.cause.as_deref() == Some(known)) {
                    return because(run, board, spot, Cause::Itself, KNOWN);
                }
            }
            _ if !is_solution => {}
            Marker::Pass => {}
            _ if board.is_judged(spot) => {
                return because(run, board, spot, Cause::SolutionFails, "the solution fails it");
            }
            _ => unjudged = Some(spot),
        }
    }
    let words = "the solution has no verdict on it";
    unjudged.map_or(Ok(None), |spot| because(run, board, spot, Cause::SolutionUnjudged, words))
}

fn because(
    run: &Run,
    board: &Board,
    spot: Spot,
    cause: Cause,
    words: &str,
) -> Result<Option<(Cause, String)>, Problem> {
    let is_of_one = cause != Cause::Itself && board.toolchains.len() > 1;
    let under = if is_of_one { format!(" under {}", board.toolchains[spot.toolchain]) } else { String::new() };
    let detail = board.result(run, spot)?.map(|result| format!(": {}", result.outcome.reason)).unwrap_or_default();
    Ok(Some((cause, format!("{words}{under}{detail}"))))
}
