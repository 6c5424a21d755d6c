//! What makes a run unfit to grade. The marker can overrule each of these with `--force`.

use super::matrix::{JobIndex, Matrix, Package};
use super::rubric::{Excluded, Rubric};
use super::solution;
use crate::model::{Circumstance, Header, Marker};
use crate::run::Run;
use crate::util::problem::Problem;
use crate::util::text::{count, nearest};

const FORCE: &str = "--force grades it as it is";
const AGAIN: &str = "repeat `gantlet grade CONFIG`, or `gantlet tournament` with --resume";

/// The jobs that bear on a mark and have no verdict.
fn unjudged<'a>(matrix: &'a Matrix, rubric: &'a Rubric, team: usize) -> impl Iterator<Item = JobIndex> + Clone {
    let matters = |test| matches!(rubric.why_excluded(test), None | Some(Excluded::SolutionUnjudged));
    matrix.all_jobs(team, 0..matrix.tests.len()).filter(move |job| matters(job.test) && !matrix.is_judged(*job))
}

pub fn find(run: &Run, matrix: &Matrix, rubric: &Rubric) -> Result<Vec<Problem>, Problem> {
    let mut problems = Vec::from_iter(solution::problem(matrix, rubric));
    let mut report = |code, message: String, help: &str| problems.push(forceable(code, message, help));
    let header = &run.header;
    if header.mode != Header::TOURNAMENT {
        let message = "this run is not a tournament, so teams' tests could set their own limits and verdicts";
        report("no-tournament", message.into(), "make one with `gantlet tournament`");
    }
    if !header.selection.is_empty() {
        let message = format!("the run holds only what `{}` selects", header.selection.join(" "));
        report("partial-selection", message, "run the whole tournament");
    }
    let jobs = (0..matrix.teams.len()).flat_map(|team| unjudged(matrix, rubric, team));
    let errors = jobs.clone().filter(|job| matrix.marker(*job) == Marker::Error);
    let unfinished = header.planned.saturating_sub(run.stats.total) + run.stats.cancelled;
    let shard = header.provenance.as_ref().and_then(|made| made.shard).filter(|shard| shard.of > 1);
    let holes = if shard.is_some() { 0 } else { jobs.count() - errors.clone().count() };
    if let Some(shard) = shard {
        let message = format!("the run is only shard {}/{}", shard.number, shard.of);
        report("partial-shard", message, "join the shards with `gantlet merge`");
    }
    if let missing @ 1.. = unfinished.max(holes) {
        let message = format!("the run lacks {}", count(missing as u64, "result"));
        report("missing-results", message, &format!("finish it: {AGAIN}"));
    } else if run.closing.as_ref().is_some_and(|closing| closing.interrupted) {
        report("missing-results", "the run was stopped before its end".into(), &format!("finish it: {AGAIN}"));
    }
    if let Some(changed @ [first, ..]) = run.closing.as_ref().map(|closing| &closing.changed[..]) {
        let message = format!("{} changed during the run, such as {first}", count(changed.len() as u64, "file"));
        report("changed-files", message, &format!("teams may have met different versions, so {AGAIN}"));
    }
    if let Some(first) = errors.clone().next().map(|job| matrix.result(run, job)).transpose()?.flatten() {
        let (amount, id, bundle) =
            (count(errors.count() as u64, "harness error"), &first.identity.id, &first.bundle.bundle);
        let message = format!("the run has {amount}, such as {id} in {bundle} ({})", first.outcome.why.reason);
        report("harness-errors", message, &format!("exclude those tests, or {AGAIN}"));
    }
    let jobs = (0..matrix.teams.len()).flat_map(|team| matrix.all_jobs(team, 0..matrix.tests.len()));
    let matters = |job: &JobIndex| {
        rubric.counts(job.test)
            || rubric.why_excluded(job.test) == Some(Excluded::SolutionFails) && Some(job.team) == matrix.solution
    };
    let timeouts = jobs.filter(|job| matrix.marker(*job) == Marker::Timeout).filter(matters);
    let timeouts = timeouts.filter_map(|job| matrix.result(run, job).ok()?);
    let mut overloaded = timeouts.filter(|result| result.outcome.why.circumstance == Some(Circumstance::Overload));
    if let Some(first) = overloaded.next() {
        let (amount, id) = (count(overloaded.count() as u64 + 1, "timeout"), &first.identity.id);
        let message = format!("the machine was overloaded for {amount}, such as {id} in {}", first.bundle.bundle);
        report("overloaded", message, &format!("when it is quiet, {AGAIN}"));
    }
    // A part of a run may lack the solution, or a package's owner, only because they were left out.
    if header.selection.is_empty() {
        if matrix.solution.is_none() {
            let help = "name one in the config, as `solution` or `solutionExecutable`";
            report("no-solution", "no solution has checked the tests, so wrong ones would count too".into(), help);
        }
        let is_unowned =
            |package: &&Package| package.tests.clone().any(|it| rubric.why_excluded(it) == Some(Excluded::Unowned));
        for Package { name, .. } in matrix.packages.iter().filter(is_unowned) {
            let without = (0..matrix.teams.len())
                .filter(|team| !matrix.faulty.contains(team) && !has_tests(matrix, rubric, *team));
            let help = match nearest(name, without.map(|team| matrix.teams[team].as_str())) {
                Some(team) => format!("if it belongs to `{team}`, give it exactly that name"),
                None => "name it for its team, move it into the solution's package, or exclude it in the policy".into(),
            };
            report("unowned-package", unowned(name), &help);
        }
    }
    Ok(problems)
}

pub fn unowned(package: &str) -> String {
    format!("the package `{package}` does not have the name of an executable, so its tests would not count")
}

/// A problem whose help also says how to overrule it.
pub fn forceable(code: &str, message: String, help: &str) -> Problem {
    Problem::error(code, message, format!("{help}; {FORCE}"))
}

pub fn has_tests(matrix: &Matrix, rubric: &Rubric, team: usize) -> bool {
    let own = matrix.packages.iter().find(|package| package.owner == Some(team));
    own.is_some_and(|package| package.tests.clone().any(|test| rubric.counts(test)))
}
