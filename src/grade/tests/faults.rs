//! Marks for the faulty builds that a team's tests catch.

use serde_json::{Value, json};

use super::table::{Table, assert_says, codes, exactly, marks, table};

const WEIGHTS: &str = "weights.faults_caught = 1";

fn with_builds(rows: &str) -> Table {
    table("a/1 a/2 b/1 b/2 ref/1", rows).with("faulty", json!(["x", "y"]))
}

#[test]
fn a_build_is_caught_when_it_fails_one_of_the_teams_tests_that_count() {
    for (builds, wanted) in
        [("x .F.. ., y T.F. .", "100 50"), ("x .... F, y ...F .", "0 0"), ("x E.C. ., y S.I. .", "0 0")]
    {
        let scores = with_builds(&format!("ref ...F ., a .... ., b .... ., {builds}")).scored(WEIGHTS);
        assert_eq!(marks(&scores), wanted, "{builds}");
        assert_eq!(exactly(scores.grades.iter().map(|grade| &grade.standing.offence)), "0 0");
    }
}

#[test]
fn builds_that_cannot_measure_tests_give_no_marks() {
    let teams = "a .... ., b .... .";
    let broken = with_builds(&format!("ref e... ., {teams}, x F... ., y eFFF F"));
    for (run, words) in [
        (broken.clone(), "any test would catch the faulty build `y`, since it fails even a/2"),
        (with_builds(&format!("ref .... ., {teams}, x F... .")), "are not in the run: y"),
        (broken.clone().with("solution", Value::Null), "no solution has checked the tests"),
        (table("a/1", "ref ., a ."), "the run has no faulty build"),
        (with_builds(&format!("ref SSSS ., {teams}, x .... ., y .... .")), "no team has a test that counts"),
    ] {
        assert_says(&run.scored(WEIGHTS).problems, words);
    }
    assert_eq!((&*marks(&broken.scored("")), &*codes(&broken.scored("").warnings)), ("100 100", "bad-faulty-build"));
    assert_says(&broken.scored("weights.perf = 1").problems, "names no perf run");
    // If every test expects an error, then passing one shows that the build works.
    assert_eq!(marks(&with_builds(&format!("ref eeee e, {teams}, x FeFF F, y eeFF F")).scored(WEIGHTS)), "50 100");
}

#[test]
fn an_unsteady_build_gives_a_range_to_the_marks_that_it_could_move() {
    let run = with_builds("ref .... ., a .... ., b .... ., x F... ., y F... .").unsteady("x", "a/1");
    let scores = run.scored(WEIGHTS);
    let (least, most) = scores.grades[0].range.as_ref().unwrap();
    assert_eq!((&*marks(&scores), &*exactly([least, most])), ("100 0", "50 100"));
    assert_eq!((&*codes(&scores.warnings), &scores.grades[1].range), ("unsteady-faulty-build", &None));
}
