//! What a marker should know about a run that is fit to grade.

use std::collections::{BTreeMap, HashMap};

use super::matrix::Matrix;
use super::rubric::{Excluded, Rubric};
use super::run_problems::has_tests;
use crate::model::{Cause, Circumstance, Marker, Reason};
use crate::run::Run;
use crate::util::problem::Problem;
use crate::util::text::count;

/// The sandbox's advice on one of a team's first failures. Reading them all would slow the grading of a large class.
fn denial(run: &Run, matrix: &Matrix, team: usize) -> Option<String> {
    const MOST_READ: usize = 20;
    run.header.sandbox.as_ref()?;
    let jobs = matrix.all_jobs(team, 0..matrix.tests.len());
    let failures = jobs.filter(|job| matches!(matrix.marker(*job), Marker::Fail | Marker::ErrorFail));
    let mut results = failures.take(MOST_READ).filter_map(|job| matrix.result(run, job).ok()?);
    results.find(|result| result.outcome.why.circumstance == Some(Circumstance::Denial))?.outcome.why.help.clone()
}

/// A warning if a team lacks a case because it reported that case under another name.
fn renamed_case(run: &Run, matrix: &Matrix, rubric: &Rubric, team: usize) -> Option<Problem> {
    const MOST_READ: usize = 200;
    let failures = rubric.jobs(matrix, team).filter(|job| matrix.marker(*job) == Marker::Fail);
    let failures = failures.filter(|job| !matrix.has_toolchain(job.test)).take(MOST_READ);
    let usual = [Reason::NotRun.help(), Reason::NameIgnored.help()];
    let result = failures.filter_map(|job| matrix.result(run, job).ok()?).find(|result| {
        let why = &result.outcome.why;
        why.cause == Some(Cause::NotRun)
            && why.circumstance.is_none()
            && why.help.is_some()
            && !usual.contains(&why.help)
    })?;
    let message =
        format!("{} fails {} because it reported no case of that name", matrix.teams[team], result.identity.id);
    Some(Problem::warning("renamed-case", message, result.outcome.why.help.as_deref()?))
}

/// A warning for each team most of whose tests that count are in large groups of near copies.
fn near_copies(run: &Run, matrix: &Matrix, rubric: &Rubric) -> Vec<Problem> {
    const LARGE: usize = 4;
    let groups = run.header.near_copies.iter().enumerate();
    let group_of: HashMap<_, _> = groups.flat_map(|(at, ids)| ids.iter().map(move |id| (id, at))).collect();
    let of_teams = matrix.packages.iter().filter(|package| package.owner.is_some_and(|team| matrix.is_team(team)));
    let warnings = of_teams.filter_map(|package| {
        let ids = package.tests.clone().filter(|test| rubric.counts(*test)).map(|test| &matrix.tests[test].id);
        let mut own = BTreeMap::<_, Vec<_>>::new();
        for (group, id) in ids.clone().filter_map(|id| Some((group_of.get(id)?, id))) {
            own.entry(group).or_default().push(id);
        }
        let (copies, all): (Vec<_>, _) =
            (own.into_values().filter(|ids| ids.len() >= LARGE).flatten().collect(), ids.count());
        (2 * copies.len() > all).then(|| {
            let (team, amount, first, second) = (&package.name, copies.len(), copies[0], copies[1]);
            let message =
                format!("{amount} of the {all} tests of {team} are near copies, such as {first} and {second}");
            Problem::warning("near-copies", message, "each still counts; to change that, exclude them in the policy")
        })
    });
    warnings.collect()
}

/// A team that `is_listed` gets no warning about its tests, since the class's table already says what is wrong.
pub fn find(run: &Run, matrix: &Matrix, rubric: &Rubric, is_listed: impl Fn(usize) -> bool) -> Vec<Problem> {
    let mut warnings = Vec::new();
    let mut warn = |code, message: String, help: &str| warnings.push(Problem::warning(code, message, help));
    if !run.header.sandbox.as_ref().is_some_and(|sandbox| sandbox.layers.fit_for_marks()) {
        let message = "the programs were not confined, so they could have read the answers";
        warn("unconfined", message.into(), "run them again in the sandbox, unless you trust their authors");
    }
    let unsteady: Vec<_> =
        (0..matrix.tests.len()).filter(|it| rubric.why_excluded(*it) == Some(Excluded::SolutionUnsteady)).collect();
    if let Some(first) = unsteady.first() {
        let (amount, id) = (count(unsteady.len() as u64, "test"), &matrix.tests[*first].id);
        let message = format!("the solution is unsteady: it passes {amount} only some of the time, such as {id}");
        warn(
            "unsteady-solution",
            message,
            "they are left out of every mark, and excluded.csv lists them; fix the solution or the tests",
        );
    }
    let teams = (0..matrix.teams.len()).filter(|team| matrix.is_team(*team) && !is_listed(*team));
    let listed = |teams: Vec<usize>| teams.iter().map(|team| &*matrix.teams[*team]).collect::<Vec<_>>().join(", ");
    let (with, without): (Vec<_>, Vec<_>) = teams.clone().partition(|team| has_tests(matrix, rubric, *team));
    if !with.is_empty() && !without.is_empty() {
        let help = "such a team earns no coherence or offence; check that its tests were gathered";
        warn("no-tests", format!("no test counts from {}", listed(without)), help);
    }
    let denied: Vec<_> = (0..matrix.teams.len()).filter_map(|team| Some((team, denial(run, matrix, team)?))).collect();
    if let Some((first, advice)) = denied.first() {
        let message = format!("the sandbox may have made {} fail", listed(denied.iter().map(|it| it.0).collect()));
        warn("sandbox-denied", message, &format!("by what {} printed, {advice}", matrix.teams[*first]));
    }
    let passes_none = |team: &usize| {
        let judged = rubric.jobs(matrix, *team).filter(|job| matrix.is_judged(*job));
        judged.clone().next().is_some() && !judged.clone().any(|job| matrix.passes(job) || matrix.credit(job).is_some())
    };
    let failing: Vec<_> = teams.filter(passes_none).collect();
    if let Some(first) = failing.first() {
        let job = rubric.jobs(matrix, *first).next();
        let why = job.and_then(|job| matrix.result(run, job).ok()?).map(|result| result.outcome.why.reason.clone());
        let help = format!("check that it was built; for {}, {}", matrix.teams[*first], why.unwrap_or_default());
        warn("passes-nothing", format!("no test is passed by {}", listed(failing)), &help);
    }
    warnings.extend((0..matrix.teams.len()).filter_map(|team| renamed_case(run, matrix, rubric, team)));
    warnings.extend(near_copies(run, matrix, rubric));
    warnings
}
