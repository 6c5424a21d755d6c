//! Marks that are made of points.

use super::table::{Table, assert_says, marks, table};
use crate::grade::exact::whole;
use crate::grade::{Class, HandMark};

pub fn assignment(rows: &str) -> Table {
    let run = table("ref/basics/1 ref/basics/2 ref/basics/3 ref/errors/1 ref/errors/2 ref/extra/1", rows);
    run.section("basics", 60, "").section("errors", 20, "is_all_or_nothing").section("extra", 10, "is_bonus")
}

#[test]
fn a_mark_is_the_points_earned_over_those_available() {
    let run = assignment("ref ... .. ., a ... .. ., b ..F .F F, c hFF .. F, d FFF FF .");
    assert_eq!(marks(&run.scored("")), "225/2 50 75/2 25/2");
    let overridden =
        "override = [{ team = 'a', adjust = 5, reason = 'x' }, { team = 'b', sections.errors = 0.5, reason = 'x' }]";
    assert_eq!(marks(&run.scored(overridden)), "225/2 125/2 75/2 25/2");
}

#[test]
fn beside_sections_a_weight_is_a_number_of_points() {
    let run = table("a/1 other/1 ref/basics/1", "ref ..., a .F., b F..").section("basics", 60, "");
    assert_eq!(marks(&run.scored("weights = { solution_tests = 10, competitive = 30 }")), "90 70");
    assert_says(&run.scored("weights.competitive = 30").problems, "the target of other/1 has none");
}

#[test]
fn the_tests_of_a_team_that_was_left_out_are_not_the_instructors() {
    let class = serde_json::json!({"submissions": [{"team": "a"}, {"team": "b"}]});
    let run = table("b/1 ref/basics/1", "ref .., a F.").section("basics", 60, "").with("class", class);
    let packages = run.scored("").matrix.packages;
    assert_eq!(
        packages.iter().map(|it| (&*it.name, it.is_solutions)).collect::<Vec<_>>(),
        [("b", false), ("ref", true)]
    );
}

#[test]
fn a_blank_mark_by_hand_is_not_a_zero() {
    let run = table("ref/basics/1", "ref ., a ., b ., c .").section("basics", 80, "");
    let given = [("a".into(), HandMark { points: whole(15), comment: "clear".into() })];
    let class = Class { by_hand: [("style".into(), given.into())].into(), ..Class::default() };
    let policy = "manual.style = { file = 'f', points = 20 }
        override = [{ team = 'b', adjust = 1, reason = 'x' }, { team = 'c', sections.style = 0.5, reason = 'x' }]";
    let grades = run.in_class(policy, &class).grades;
    assert_eq!(grades.iter().map(|grade| grade.lacks.join(" ")).collect::<Vec<_>>(), ["", "style", ""]);
    assert_eq!((&grades[0].mark, &*grades[0].comments["style"], &grades[2].mark), (&whole(95), "clear", &whole(90)));
}

#[test]
fn points_or_tests_that_would_have_no_effect_stop_the_marks() {
    let whole = assignment("ref ... .. ., a ... .. .");
    let flat = table("ref/mark/1", "ref ., a .");
    for (run, policy, words) in [
        (assignment("ref ... .. S, a ... .. S"), "", "none of its tests counts, such as ref/extra/1"),
        (whole.clone().section("absent", 1, ""), "", "the run has no test of yours in it"),
        (whole.clone(), "test_points = { 'ref/basics' = 0 }", "each of its tests is worth 0"),
        (whole.clone(), "test_points = { 'ref/errors/1' = 2 }", "`errors` is all or nothing"),
        (whole.clone(), "weights.solution_tests = 5", "each of your tests that counts is in a section"),
        (flat.clone().section("mark", 1, ""), "", "two columns of the grades would be named `mark`"),
        (flat, "manual.style = { file = 'f', points = 1 }", "the target of ref/mark/1 has none"),
        (table("ref/x/1", "ref ., a .").section("x", 1, "is_bonus"), "", "out of 0 points"),
        (
            table("a/1 ref/x/1", "ref .., a ..").section("x", 1, ""),
            "",
            "the tournament of the teams' own tests has none",
        ),
    ] {
        assert_says(&run.scored(policy).problems, words);
    }
    assert_eq!(marks(&whole.section("absent", 0, "").scored("")), "225/2");
}
