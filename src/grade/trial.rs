//! Which tests would bear on a tournament's marks, as far as a run of the solution alone can tell.

use super::board::Board;
use super::counted::{Cause, Counted};
use super::doubts::broken_solution;
use super::policy::Policy;
use crate::run::Run;
use crate::util::problem::Problem;

/// A test's id and hash.
pub type Test = (String, Option<String>);

/// None if the run cannot tell, since the solution is broken or lacks a verdict.
pub fn counting(run: &Run, policy: &Policy) -> Result<Option<Vec<Test>>, Problem> {
    let mut board = Board::of(run)?;
    // The teams are not in this run, but each package has one.
    board.packages.iter_mut().for_each(|package| package.owner = board.solution);
    let counted = Counted::of(run, &board, policy, &[])?;
    let has_own = board.packages.iter().any(|package| package.is_solutions);
    let tests = 0..board.tests.len();
    let is_open = tests.clone().any(|test| counted.cause(test) == Some(Cause::SolutionUnjudged));
    if is_open || (has_own && broken_solution(&board, &counted).is_some()) {
        return Ok(None);
    }
    let named = |test: usize| (board.tests[test].id.clone(), board.tests[test].hash.clone());
    let has_weight = |test: usize| policy.weighs_teams_tests() || board.package_of(test).is_solutions;
    Ok(Some(tests.filter(|test| counted.counts(*test) && has_weight(*test)).map(named).collect()))
}
