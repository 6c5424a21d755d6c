//! The score that an autograder gives one program.

use serde_json::{Value, json};

use super::sections::assignment;
use super::table::{Table, exactly, policy, table};
use crate::grade::exact::{sum, whole};
use crate::grade::single::{Context, Single};

/// The config's other executable is `b`.
fn context(is_solution: bool) -> Context {
    Context { teams: ["b".into()].into(), is_solution, excluded: [].into() }
}

/// The share and the points that it is out of, or else the code of the refusal.
fn score_in(run: &Table, text: &str, context: &Context) -> String {
    let single = match Single::of(&run.run(), &policy(text), context) {
        Ok(single) => single,
        Err(problem) => return problem.code.to_string(),
    };
    assert!(single.share.is_none() || sum(single.jobs.values().map(|job| &job.worth)) == whole(1));
    exactly(single.share.iter().chain([&single.points]))
}

fn score(run: &Table, text: &str) -> String {
    score_in(run, text, &context(false))
}

#[test]
fn the_score_is_the_share_of_the_instructors_tests() {
    assert_eq!(score(&table("b/1 ref/1 ref/2 ref/3", "a F.FS"), ""), "1/2 2");
    assert_eq!(score(&table("ref/1 ref/2", "a:x .h, a:y F-"), "test_points = { 'ref/2' = 3 }"), "1/2 5");
    assert_eq!(score(&table("ref/1", "a S"), ""), "0");
    // Without a package of the solution's, every test is the instructor's. With one, a loose file is nobody's.
    assert_eq!(score(&table("1 x/1 y/1", "a .FF"), "exclude = { tests = 'ref/y', reason = 'x' }"), "1/2 2");
    assert_eq!(score(&table("1 ref/1", "a F."), ""), "1 1");
}

#[test]
fn sections_give_the_mark_that_a_grading_gives() {
    for row in ["... .. .", "..F .F F", "hFF .. F", "FFF FF ."] {
        let mark = assignment(&format!("ref ... .. ., a {row}")).scored("").grades.remove(0).mark;
        assert_eq!(score(&assignment(&format!("a {row}")), ""), format!("{} 80", mark / whole(100)));
    }
    let mixed = table("b/1 other/1 ref/x/1", "a FF.").section("x", 30, "");
    let policy = "weights.solution_tests = 10\nmanual.style = { file = 'f', points = 60 }";
    assert_eq!([score(&mixed, policy), score(&mixed, "")], ["3/4 40", "bad-section"]);
    assert_eq!(score(&table("ref/x/1", "a .").section("x", 1, "is_bonus"), ""), "bad-section");
}

#[test]
fn a_test_that_the_solution_fails_counts_for_nobody() {
    let run = table("ref/1 ref/2 ref/3", "a ..F");
    assert_eq!(score_in(&run, "", &context(true)), "1 2");
    assert_eq!(
        score_in(&run, "", &Context { excluded: [("ref/1".into(), "why".into())].into(), ..context(false) }),
        "1/2 2"
    );
    assert_eq!(score_in(&table("ref/1", "a F"), "", &context(true)), "solution-fails");
}

#[test]
fn what_a_grading_would_refuse_gets_no_score() {
    let run = table("ref/1", "a .");
    let unconfined = run.clone().with("sandbox", Value::Null);
    assert_eq!(score(&unconfined, ""), "no-sandbox");
    assert_eq!(score(&unconfined.with("allows_unconfined", json!(true)), ""), "1 1");
    assert_eq!(score(&table("ref/1 z/1", "a .."), ""), "unowned-package");
    assert_eq!(score_in(&run, "feedback.withhold = 'ref/2'", &context(true)), "no-match");
    assert_eq!(score_in(&run, "exclude = { tests = 'b/1', reason = 'x' }", &context(true)), "1 1");
}
