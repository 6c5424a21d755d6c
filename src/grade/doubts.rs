//! What makes a run unfit to grade, and what a marker should know of one that is fit.

use super::board::{Board, Package, Spot};
use super::counted::{Cause, Counted};
use super::exact::{mean, whole};
use super::policy::Policy;
use crate::model::{DENIED, Marker, Mode};
use crate::run::Run;
use crate::util::problem::Problem;
use crate::util::text::{count, nearest};

const FORCE: &str = "--force grades it as it is";
const AGAIN: &str = "repeat `gantlet grade CONFIG`, or `gantlet tournament` with --resume";

pub fn rejects_solution(run: &Run, policy: &Policy) -> Result<bool, Problem> {
    let board = Board::of(run)?;
    Ok(broken_solution(&board, &Counted::of(run, &board, policy, &[])?).is_some())
}

/// Each package has one say, so that no team can stop the run by submitting a great many wrong tests.
pub fn broken_solution(board: &Board, counted: &Counted) -> Option<Problem> {
    let is_failed = |test: &usize| matches!(counted.cause(*test), Some(Cause::SolutionFails | Cause::SolutionUnsteady));
    let failed = |package: &Package| package.tests.clone().filter(is_failed);
    let share = |package: &Package| {
        let failed = failed(package).count();
        let tried = failed + package.tests.clone().filter(|test| counted.counts(*test)).count();
        (tried > 0).then(|| whole(failed) / whole(tried))
    };
    let is_most = |packages: &[&Package]| {
        mean(&packages.iter().copied().filter_map(share).collect::<Vec<_>>())
            .is_some_and(|share| share * whole(2) > whole(1))
    };
    let all: Vec<_> = board.packages.iter().collect();
    let own: Vec<_> = board.packages.iter().filter(|package| package.is_solutions).collect();
    let (packages, which) =
        [(all, "the tests"), (own, "its own tests")].into_iter().find(|(packages, _)| is_most(packages))?;
    let test = packages.into_iter().flat_map(failed).next()?;
    let (id, (_, why)) = (&board.tests[test].id, counted.exclusions[test].as_ref()?);
    let message = format!("the solution fails most of {which}, such as {id} ({why})");
    Some(forceable("solution-fails", message, "check the solution and the toolchains"))
}

/// The jobs that bear on a mark and have no verdict.
pub fn unjudged<'a>(board: &'a Board, counted: &'a Counted, team: usize) -> impl Iterator<Item = Spot> + Clone {
    let matters = |test| matches!(counted.cause(test), None | Some(Cause::SolutionUnjudged));
    board.all_spots(team, 0..board.tests.len()).filter(move |spot| matters(spot.test) && !board.is_judged(*spot))
}

pub fn doubts(run: &Run, board: &Board, counted: &Counted) -> Result<Vec<Problem>, Problem> {
    let mut doubts = Vec::from_iter(broken_solution(board, counted));
    let mut doubt = |code, message: String, help: &str| doubts.push(forceable(code, message, help));
    let header = &run.header;
    if header.mode != Mode::Tournament {
        let message = "this run is no tournament, so teams' tests could set their own limits and verdicts";
        doubt("no-tournament", message.into(), "make one with `gantlet tournament`");
    }
    if !header.selection.is_empty() {
        let message = format!("the run holds only what `{}` selects", header.selection.join(" "));
        doubt("partial-selection", message, "run the whole tournament");
    }
    let spots = (0..board.teams.len()).flat_map(|team| unjudged(board, counted, team));
    let errors = spots.clone().filter(|spot| board.marker(*spot) == Marker::Error);
    let unfinished = header.planned.saturating_sub(run.stats.total) + run.stats.cancelled;
    let shard = header.provenance.as_ref().and_then(|made| made.shard).filter(|shard| shard.of > 1);
    let holes = if shard.is_some() { 0 } else { spots.count() - errors.clone().count() };
    if let Some(shard) = shard {
        let message = format!("the run is only shard {}/{}", shard.number, shard.of);
        doubt("partial-shard", message, "join the shards with `gantlet merge`");
    }
    if let missing @ 1.. = unfinished.max(holes) {
        let message = format!("the run lacks {}", count(missing as u64, "result"));
        doubt("missing-results", message, &format!("finish it: {AGAIN}"));
    } else if run.closing.as_ref().is_some_and(|closing| closing.interrupted) {
        doubt("missing-results", "the run was stopped before its end".into(), &format!("finish it: {AGAIN}"));
    }
    if let Some(changed @ [first, ..]) = run.closing.as_ref().map(|closing| &closing.changed[..]) {
        let message = format!("{} changed during the run, such as {first}", count(changed.len() as u64, "file"));
        doubt("changed-files", message, &format!("teams may have met different versions, so {AGAIN}"));
    }
    if let Some(first) = errors.clone().next().map(|spot| board.result(run, spot)).transpose()?.flatten() {
        let (amount, id, bundle) =
            (count(errors.count() as u64, "harness error"), &first.identity.id, &first.bundle.bundle);
        let message = format!("the run has {amount}, such as {id} in {bundle} ({})", first.outcome.reason);
        doubt("harness-errors", message, &format!("exclude those tests, or {AGAIN}"));
    }
    let spots = (0..board.teams.len()).flat_map(|team| board.all_spots(team, 0..board.tests.len()));
    let is_open = |spot: &Spot| {
        counted.counts(spot.test)
            || counted.cause(spot.test) == Some(Cause::SolutionFails) && Some(spot.team) == board.solution
    };
    let timeouts = spots.filter(|spot| board.marker(*spot) == Marker::Timeout).filter(is_open);
    let timeouts = timeouts.filter_map(|spot| board.result(run, spot).ok()?);
    let mut doubtful = timeouts.filter(|result| result.outcome.is_of_overload());
    if let Some(first) = doubtful.next() {
        let (amount, id) = (count(doubtful.count() as u64 + 1, "timeout"), &first.identity.id);
        let message = format!("the machine was overloaded for {amount}, such as {id} in {}", first.bundle.bundle);
        doubt("overloaded", message, &format!("when it is quiet, {AGAIN}"));
    }
    // A part of a run may lack the solution, or a package's owner, only because they were left out.
    if header.selection.is_empty() {
        if board.solution.is_none() {
            let help = "name one in the config, as `solution` or `solutionExecutable`";
            doubt("no-solution", "no solution has checked the tests, so wrong ones would count too".into(), help);
        }
        let is_unowned = |package: &&Package| package.tests.clone().any(|it| counted.cause(it) == Some(Cause::Unowned));
        for Package { name, .. } in board.packages.iter().filter(is_unowned) {
            let without = (0..board.teams.len()).filter(|team| !has_tests(board, counted, *team));
            let help = match nearest(name, without.map(|team| board.teams[team].as_str())) {
                Some(team) => format!("if it belongs to `{team}`, give it exactly that name"),
                None => "name it for its team, move it into the solution's package, or exclude it in the policy".into(),
            };
            doubt("unowned-package", unowned(name), &help);
        }
    }
    Ok(doubts)
}

pub fn unowned(package: &str) -> String {
    format!("the package `{package}` is named for no executable, so it would count for nobody")
}

/// The doubt, with the way to overrule it.
pub fn forceable(code: &str, message: String, help: &str) -> Problem {
    Problem::error(code, message, format!("{help}; {FORCE}"))
}

fn has_tests(board: &Board, counted: &Counted, team: usize) -> bool {
    let own = board.packages.iter().find(|package| package.owner == Some(team));
    own.is_some_and(|package| package.tests.clone().any(|test| counted.counts(test)))
}

/// The sandbox's advice on one of a team's first failures. Reading them all would slow the grading of a large class.
fn denial(run: &Run, board: &Board, team: usize) -> Option<String> {
    const MOST_READ: usize = 20;
    run.header.sandbox.as_ref()?;
    let spots = board.all_spots(team, 0..board.tests.len());
    let failures = spots.filter(|spot| matches!(board.marker(*spot), Marker::Fail | Marker::ErrorFail));
    let mut helps = failures.take(MOST_READ).filter_map(|spot| board.result(run, spot).ok()??.outcome.help.clone());
    helps.find(|help| help.starts_with(DENIED))
}

/// What may be a team's own doing, but is worth a look. A team that `is_listed` already has its cause given.
pub fn warnings(run: &Run, board: &Board, counted: &Counted, is_listed: impl Fn(usize) -> bool) -> Vec<Problem> {
    let mut warnings = Vec::new();
    let mut warn =
        |code, message: String, help: &str| warnings.push(Problem::error(code, message, help).into_warning());
    if !run.header.sandbox.as_ref().is_some_and(|sandbox| sandbox.layers.fit_for_marks()) {
        let message = "the programs were not confined, so they could have read the answers";
        warn("unconfined", message.into(), "run them again in the sandbox, unless you trust their authors");
    }
    let unsteady: Vec<_> =
        (0..board.tests.len()).filter(|it| counted.cause(*it) == Some(Cause::SolutionUnsteady)).collect();
    if let Some(first) = unsteady.first() {
        let (amount, id) = (count(unsteady.len() as u64, "test"), &board.tests[*first].id);
        let message = format!("the solution is unsteady: it passes {amount} only some of the time, such as {id}");
        warn(
            "unsteady-solution",
            message,
            "they count for nobody, and excluded.csv lists them; mend the solution or the tests",
        );
    }
    let teams = (0..board.teams.len()).filter(|team| Some(*team) != board.solution && !is_listed(*team));
    let listed = |teams: Vec<usize>| teams.iter().map(|team| &*board.teams[*team]).collect::<Vec<_>>().join(", ");
    let (with, without): (Vec<_>, Vec<_>) = teams.clone().partition(|team| has_tests(board, counted, *team));
    if !with.is_empty() && !without.is_empty() {
        let help = "such a team earns no coherence or offence; check that its tests were gathered";
        warn("no-tests", format!("no test counts from {}", listed(without)), help);
    }
    let denied: Vec<_> = (0..board.teams.len()).filter_map(|team| Some((team, denial(run, board, team)?))).collect();
    if let Some((first, advice)) = denied.first() {
        let message = format!("the sandbox may have made {} fail", listed(denied.iter().map(|it| it.0).collect()));
        warn("sandbox-denied", message, &format!("by what {} printed, {advice}", board.teams[*first]));
    }
    let passes_none = |team: &usize| {
        let judged = board
            .all_spots(*team, 0..board.tests.len())
            .filter(|spot| counted.counts(spot.test) && board.is_judged(*spot));
        judged.clone().next().is_some() && !judged.clone().any(|spot| board.passes(spot))
    };
    let hopeless: Vec<_> = teams.filter(passes_none).collect();
    if let Some(first) = hopeless.first() {
        let spot = board.all_spots(*first, 0..board.tests.len()).find(|spot| counted.counts(spot.test));
        let why = spot.and_then(|spot| board.result(run, spot).ok()?).map(|result| result.outcome.reason.clone());
        let help = format!("check that it was built; for {}, {}", board.teams[*first], why.unwrap_or_default());
        warn("passes-nothing", format!("no test is passed by {}", listed(hopeless)), &help);
    }
    warnings
}
