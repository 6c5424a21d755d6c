//! Which tests count, for how much, and who is shown them.

use serde_json::{Value, json};

use super::table::{exactly, marks, policy, table};
use crate::grade::{Class, Scores, solution};

fn exclusions(scores: &Scores) -> Vec<&str> {
    scores.rubric.exclusions.iter().map(|it| it.as_ref().map_or("", |(_, why)| why)).collect()
}

#[test]
fn each_test_that_counts_for_nobody_has_its_reason() {
    let run =
        table("ref/0 ref/1 ref/2 ref/3 ref/4 ref/5 ref/6 ref/7 ref/8 ref/9 z/1", "ref .eFSIxE...., a .FFFFFFFFFF");
    let run = run.unsteady("ref", "ref/7").tests("ref/8", |test| test.known_failure = true);
    let scores = run.scored("exclude = { tests = 'ref/9', reason = 'unfair' }");
    let wanted = [
        "",
        "",
        "the solution fails it: why",
        "it is skipped: why",
        "it is invalid: why",
        "the solution is known to fail it: why",
        "the solution has no verdict on it: why",
        "the solution is unsteady on it, and passed 1 of 2 runs",
        "the solution is known to fail it",
        "unfair",
        "its package is named for no executable",
    ];
    assert_eq!((exclusions(&scores), &*marks(&scores)), (wanted.into(), "50"));
}

#[test]
fn a_test_that_the_solution_fails_under_one_toolchain_counts_under_none() {
    let scores = table("ref/1 ref/2 ref/3", "ref:x ..S, ref:y .FS, a:x .FS, a:y .FS").scored("");
    assert_eq!(exclusions(&scores), ["", "the solution fails it under y: why", "it is skipped: why"]);
    assert_eq!(marks(&scores), "100");
}

#[test]
fn without_a_solution_only_skipped_and_invalid_tests_are_left_out() {
    let scores = table("a/1 a/2 a/3", "a F.S, b FI.").with("solution", Value::Null).scored("");
    assert_eq!(exclusions(&scores), ["", "it is invalid: why", "it is skipped: why"]);
}

#[test]
fn a_tests_points_are_split_among_its_own_toolchains() {
    let run = table("ref/1 ref/2", "ref:x .., ref:y .-, a:x .., a:y F-, b:x .F, b:y .-, c:x Fh, c:y h-");
    assert_eq!(marks(&run.scored("")), "75 50 75/2");
}

#[test]
fn only_the_solution_and_the_policy_give_a_test_points() {
    let run = table("a/1 a/2 ref/1 ref/2", "ref ...., a ...., b .F.F").tests("a/1", |test| test.points = Some(9.0));
    let run = run.tests("ref/1", |test| test.points = Some(3.0));
    let rates = |policy| exactly(run.scored(policy).entrants[1].rates.iter().flatten());
    assert_eq!([0, 2].map(|test| run.scored("").rubric.points(test)), [1.0, 3.0]);
    assert_eq!(rates(""), "1/2 3/4");
    assert_eq!(rates("test_points = { '*/2' = 0.5, 'ref/2' = 6 }"), "2/3 1/3");
}

#[test]
fn a_short_package_is_padded_with_tests_that_every_working_program_passes() {
    let run = table(
        "a/1 a/2 b/1 ref/1",
        "ref:x ..F., ref:y ...., a:x .F.F, a:y .F.F, b:x FFF., b:y FFFF, c:x FF.F, c:y FFFF",
    );
    let scores = run.scored("minimum_tests = 5");
    assert_eq!(scores.padding, [3, 0, 0]);
    let rates = |team: usize| exactly(scores.entrants[team].rates.iter().flatten());
    assert_eq!([0, 1, 2].map(rates), ["4/5 0", "3/10 1/2", "0 0"]);
}

#[test]
fn a_pattern_is_an_id_a_folder_or_a_glob() {
    let run = table("ref/a/1 ref/a/b/1 ref/ab/1 ref/c", "ref ...., a ....");
    let excluded = |pattern: &str| {
        let scores = run.scored(&format!("exclude = {{ tests = '{pattern}', reason = 'x' }}"));
        (0..4).map(|test| if scores.rubric.counts(test) { '.' } else { 'x' }).collect::<String>()
    };
    assert_eq!(["./ref/a/", "ref/*/1", "ref/**/1", "ref/c"].map(excluded), ["xx..", "x.x.", "xxx.", "...x"]);
    assert_eq!(marks(&run.scored("test_points = { 'ref/d' = 1 }")), "no-match");
}

#[test]
fn tests_outside_packages_are_the_solutions_and_go_by_either_name() {
    let run = table("1 2 3", "ref ..., a .FF");
    assert_eq!(marks(&run.scored("")), "100/3");
    for id in ["3", "ref/3"] {
        assert_eq!(marks(&run.scored(&format!("exclude = {{ tests = '{id}', reason = 'x' }}"))), "50");
    }
    // A folder may be a team's with a wrong name, unless a class has named the teams' folders itself.
    let in_folders = table("x/1 x/2", "ref .., a .F");
    assert_eq!(marks(&in_folders.scored("")), "no-part");
    assert_eq!(marks(&in_folders.with("class", json!({"submissions": [{}]})).scored("")), "50");
}

#[test]
fn a_tally_counts_each_kind_of_job() {
    let scores = table("ref/1 ref/2 ref/3 ref/4 ref/5 ref/6 ref/7 ref/8", "ref ......FS, a .eTEF-.S");
    let scores = scores.unsteady("a", "ref/5").scored("");
    let it = scores.grades[0].tally;
    assert_eq!([it.total, it.passed, it.timeouts, it.unjudged, it.unsteady], [6, 2, 1, 2, 1]);
    let tally = |submitted| scores.tallies(0, 0, submitted).iter().map(|it| (it.passed, it.total)).collect::<Vec<_>>();
    assert_eq!([false, true].map(tally), [[(2, 6)], [(3, 7)]]);
}

#[test]
fn a_team_is_shown_no_withheld_test_but_its_own() {
    let run = table("a/1 b/1 ref/1 ref/2 ref/3", "ref ....F, a FFFFF, b .....");
    let run = run.tests("ref/1", |test| test.labels = vec!["Hidden".into()]);
    let shown = |policy, excluded, withheld| {
        run.scored(policy).failures(0, 0, excluded, withheld).map(|job| job.test).collect::<Vec<_>>()
    };
    assert_eq!(shown("", false, false), [0, 1, 3]);
    assert_eq!(shown("", false, true), [0, 1, 2, 3]);
    assert_eq!(shown("", true, false), [4]);
    assert_eq!(shown("feedback.show_hidden = true", false, false), [0, 1, 2, 3]);
    assert_eq!(shown("feedback.withhold = true", false, false), [0, 1]);
    assert_eq!(shown("feedback.withhold = ['a', 'b']", false, false), [0, 3]);
}

#[test]
fn a_sample_of_failures_takes_from_each_package_in_turn() {
    let scores = table("a/1 a/2 a/3 ref/1 ref/2", "ref ....., a FFFFF").scored("");
    let (jobs, total) = scores.sample(scores.failures(0, 0, false, false), 3);
    assert_eq!((jobs.iter().map(|job| job.test).collect(), total), (vec![0, 3, 1], 5));
}

#[test]
fn two_results_of_one_job_are_refused() {
    assert!(Scores::of(&table("ref/1", "ref ., a ., a F").run(), &policy(""), &Class::default()).is_err());
}

#[test]
fn a_run_of_the_solution_alone_tells_which_tests_will_move_a_mark() {
    let counting = |rows, text| {
        let found = solution::tests_that_count(&table("a/1 a/2 ref/1 ref/2", rows).run(), &policy(text)).unwrap();
        found.map(|tests| tests.into_keys().collect::<Vec<_>>().join(" "))
    };
    assert_eq!(counting("ref .F..", "").unwrap(), "a/1 ref/1 ref/2");
    assert_eq!(counting("ref .F..", "weights.solution_tests = 1").unwrap(), "ref/1 ref/2");
    assert_eq!([counting("ref .E..", ""), counting("ref ..FF", "")], [None, None]);
}
