//! Which tests count, for how much, and the share of each package that each team passes.

use super::board::{Board, Package, Spot};
use super::exact::{Fraction, mean};
use super::policy::{POINT, Policy, Tests, in_millionths};
use super::speed::Timed;
use crate::diagnostic::Diagnostic;
use crate::model::{Marker, Reason};
use crate::run::Run;
use crate::text::suggest;

/// Why a test counts for nobody.
#[derive(Clone, Copy, PartialEq)]
pub enum Cause {
    Policy,
    /// It is skipped, invalid, or known to fail.
    Itself,
    SolutionFails,
    SolutionUnjudged,
    Unowned,
}

pub struct Counted {
    /// Each test's, with the words for it.
    pub exclusions: Vec<Option<(Cause, String)>>,
    /// In millionths of a point.
    pub worth: Vec<u64>,
    pub is_withheld: Vec<bool>,
    /// The policy's patterns that match no test.
    pub slips: Vec<Diagnostic>,
}

impl Counted {
    /// The policy may also name the programs that were `timed`.
    pub fn of(run: &Run, board: &Board, policy: &Policy, timed: &[Timed]) -> Result<Self, Diagnostic> {
        let mut slips = Vec::new();
        let mut matching = |tests: &Tests| {
            let found: Vec<_> = (0..board.tests.len()).filter(|test| tests.holds(&board.tests[*test].id)).collect();
            if found.is_empty() && !timed.iter().any(|program| tests.holds(&program.id)) {
                let (typed, ids) = (&tests.typed.value, board.tests.iter().map(|test| test.id.as_str()));
                let slip = Diagnostic::error("no-match", format!("no test matches `{typed}`"), suggest(typed, ids));
                slips.push(slip.at(tests.typed.place.clone()));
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
            is_withheld.push(is_solutions && policy.withholds_solution_tests);
            if exclusions[test].is_none() {
                exclusions[test] = exclusion(run, board, test)?;
            }
        }
        for (tests, points) in &policy.test_points {
            matching(tests).into_iter().for_each(|test| worth[test] = *points);
        }
        policy.withheld.iter().flat_map(matching).for_each(|test| is_withheld[test] = true);
        Ok(Self { exclusions, worth, is_withheld, slips })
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

    /// For each package, the team's mean share over the toolchains. None where no test counts.
    pub fn rates(&self, board: &Board, team: usize, padding: &[usize]) -> Vec<Option<Fraction>> {
        let toolchains = 0..board.toolchains.len();
        let counting = |toolchain, tests| board.spots(team, toolchain, tests).filter(|spot| self.counts(spot.test));
        // Padding stands for trivial tests, which any program that works at all would pass.
        let works = |toolchain| counting(toolchain, 0..board.tests.len()).any(|spot| board.passes(spot));
        let works: Vec<_> = toolchains.clone().map(works).collect();
        let rate = |(package, padding): (&Package, &usize)| {
            let under = |toolchain: usize| {
                let (mut earned, mut offered) = (0, 0);
                for spot in counting(toolchain, package.tests.clone()) {
                    offered += u128::from(self.worth[spot.test]);
                    earned += u128::from(self.worth[spot.test]) * u128::from(board.passes(spot));
                }
                let padded = *padding as u128 * u128::from(POINT);
                let earned = earned + padded * u128::from(works[toolchain]);
                (offered > 0).then(|| Fraction::new(earned.into(), (offered + padded).into()))
            };
            mean(&toolchains.clone().filter_map(under).collect::<Vec<_>>())
        };
        board.packages.iter().zip(padding).map(rate).collect()
    }
}

/// A test that the solution fails under one toolchain is doubtful under all.
fn exclusion(run: &Run, board: &Board, test: usize) -> Result<Option<(Cause, String)>, Diagnostic> {
    let package = board.package_of(test);
    if package.owner.is_none() && !package.is_solutions {
        return Ok(Some((Cause::Unowned, "its package is named for no executable".into())));
    }
    // Without a solution, any team's result shows whether a test is skipped or invalid.
    let witnesses = board.solution.map_or(0..board.teams.len(), |solution| solution..solution + 1);
    let mut unjudged = None;
    for spot in witnesses.flat_map(|team| board.all_spots(team, test..test + 1)) {
        let is_solution = board.solution.is_some();
        match board.marker(spot) {
            Marker::Skip => return because(run, board, spot, Cause::Itself, "it is skipped"),
            Marker::Invalid => return because(run, board, spot, Cause::Itself, "it is invalid"),
            _ if !is_solution => {}
            Marker::Pass => {}
            // Under XFAIL a right program fails and a wrong one passes, which must earn no marks.
            Marker::ErrorPass => {
                let known = Reason::ExpectedFailure(String::new()).code();
                if board.result(run, spot)?.is_some_and(|result| result.outcome.cause.as_deref() == Some(known)) {
                    return because(run, board, spot, Cause::Itself, "the solution is known to fail it");
                }
            }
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
) -> Result<Option<(Cause, String)>, Diagnostic> {
    let is_of_one = cause != Cause::Itself && board.toolchains.len() > 1;
    let under = if is_of_one { format!(" under {}", board.toolchains[spot.toolchain]) } else { String::new() };
    let detail = board.result(run, spot)?.map(|result| format!(": {}", result.outcome.reason)).unwrap_or_default();
    Ok(Some((cause, format!("{words}{under}{detail}"))))
}
