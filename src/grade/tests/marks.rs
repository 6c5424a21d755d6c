//! From shares to marks: the tournament's points, weights, lateness, slip days and overrides.

use serde_json::json;

use super::table::{Table, assert_says, class, codes, exactly, marks, table};
use crate::grade::{Class, Grade, Policy, Scores, State};

/// The solution fails the last test, which therefore counts for nobody.
fn worked_class() -> Table {
    table(
        "ref/1 ref/2 ref/3 ref/4 a/1 a/2 a/3 a/4 b/1 b/2 c/1 c/2 c/3",
        "ref .... .... .. ..F, a .... .... .. ..F, b ...F ..FF .. .FF, c ..FF .FFF .F .F.",
    )
}

fn standings(scores: &Scores) -> Vec<String> {
    let row = |Grade { standing: it, .. }: &Grade| {
        exactly([&it.defence, &it.offence, &it.coherence, &it.points, &it.competitive])
    };
    scores.grades.iter().map(row).collect()
}

#[test]
fn a_worked_class_gets_the_published_points() {
    let scores = worked_class().scored("");
    assert_eq!(standings(&scores), ["2 5/4 1 17/4 1", "1 1/2 1 5/2 10/17", "3/4 1/2 0 5/4 5/17"]);
    // 100 x (50 x solution_tests + 20 x competitive) / 70
    assert_eq!(marks(&scores), "100 8375/119 750/17");
    assert_eq!(codes(&[scores.run_problems, scores.warnings].concat()), "");
}

#[test]
fn under_the_old_points_the_solution_competes() {
    let policy = Policy::load("dragon-runner".as_ref()).unwrap();
    let scores = Scores::of(&worked_class().run(), &policy, &Class::default()).unwrap();
    assert_eq!(
        standings(&scores),
        ["6 5/4 10 69/4 1", "7/2 1/2 10 14 56/69", "5/2 1/2 0 3 4/23", "6 3/4 10 67/4 67/69"]
    );
}

#[test]
fn a_team_that_forfeits_is_nobodys_rival_and_keeps_its_other_parts() {
    let late = "late = { hours.a = 1 }";
    let scores = worked_class().scored(late);
    assert_eq!(standings(&scores), ["0 0 0 0 0", "1/2 1/2 1 2 1", "1/2 1/2 0 1 1/2"]);
    assert_eq!(exactly([&scores.grades[0].mark]), "500/7");
    let excused = format!("{late}\noverride = {{ team = 'a', forfeit = false, reason = 'ill' }}");
    assert_eq!(marks(&worked_class().scored(&excused)), marks(&worked_class().scored("")));
}

fn perfect() -> Table {
    table("ref/1", "ref ., a .")
}

#[test]
fn each_day_after_the_first_costs_ten_and_the_fourth_caps_the_mark() {
    for (hours, mark) in
        [(0.0, "100"), (24.0, "100"), (24.01, "90"), (48.0, "90"), (72.0, "80"), (73.0, "50"), (300.0, "0")]
    {
        assert_eq!(marks(&perfect().in_class("[late]", &class(State::Ready, hours))), mark, "{hours} h");
    }
}

#[test]
fn late_work_gets_no_mark_until_the_policy_chooses_a_penalty() {
    assert_says(&perfect().in_class("", &class(State::Ready, 0.5)).problems, "a (0.5 h)");
    assert_eq!(marks(&perfect().in_class("", &class(State::Ready, 0.0))), "100");
    assert_eq!(marks(&perfect().in_class("", &class(State::TooLate, 99.0))), "100");
    assert_eq!(marks(&perfect().in_class("late.rules = []", &class(State::Ready, 99.0))), "100");
}

#[test]
fn the_policys_hours_outrank_its_file_and_that_outranks_the_class() {
    let class = Class { late_file: [("a".into(), 49.0)].into(), ..class(State::Ready, 25.0) };
    assert_eq!(marks(&perfect().in_class("late.file = 'late.csv'", &class)), "80");
    assert_eq!(marks(&perfect().in_class("late = { file = 'late.csv', hours.a = 0 }", &class)), "100");
}

#[test]
fn each_day_that_has_begun_takes_a_slip_day_while_any_are_left() {
    let policy = "late = { slip_days = 3, rules = [{ after = 0, every = 24, deduct = 10 }] }";
    for (state, hours, spent, wanted) in [
        (State::Ready, 0.0, 0, ("100", 0, 3)),
        (State::Ready, 24.0, 0, ("100", 1, 2)),
        (State::Ready, 25.0, 1, ("100", 2, 0)),
        (State::Ready, 73.0, 1, ("80", 2, 0)),
        (State::Ready, 1.0, 5, ("90", 0, 0)),
        (State::TooLate, 1.0, 0, ("90", 0, 3)),
    ] {
        let class = Class { slip_days_spent: [("a".into(), spent)].into(), ..class(state, hours) };
        let scores = perfect().in_class(policy, &class);
        let days = scores.grades[0].lateness.slip_days.unwrap();
        assert_eq!((&*marks(&scores), days.used, days.left), wanted, "{hours} h with {spent} spent");
    }
}

#[test]
fn overrides_come_after_lateness_in_their_order_and_stay_within_the_scale() {
    let overridden = |effects: &[&str]| {
        let tables: Vec<_> = effects.iter().map(|it| format!("{{ team = 'a', reason = 'why', {it} }}")).collect();
        marks(
            &table("ref/1 ref/2", "ref .., a .F, b .F")
                .scored(&format!("late.hours.a = 25\noverride = [{}]", tables.join(","))),
        )
    };
    assert_eq!(overridden(&["solution_tests = 0.75"]), "65 50");
    assert_eq!(overridden(&["adjust = 5"]), "45 50");
    assert_eq!(overridden(&["adjust = 5", "mark = 70", "adjust = -1"]), "69 50");
    assert_eq!(overridden(&["adjust = 100"]), "100 50");
    assert_eq!(overridden(&["adjust = -100"]), "0 50");
    assert_eq!(overridden(&["competitive = 1"]), "no-part");
    assert_eq!(overridden(&["sections.absent = 1"]), "no-match");
}

#[test]
fn a_name_that_is_no_teams_stops_the_marks_unless_the_run_is_partial() {
    for policy in ["late.hours.z = 1", "late.hours.ref = 1", "override = { team = 'z', mark = 1, reason = 'why' }"] {
        assert_eq!(marks(&perfect().scored(policy)), "no-match", "{policy}");
        assert_eq!(codes(&perfect().with("selection", json!(["ref"])).scored(policy).warnings), "no-match");
    }
    let listing = |hours| Class { late_file: [("z".into(), hours)].into(), ..Class::default() };
    assert_eq!([0.0, 1.0].map(|it| marks(&perfect().in_class("late.file = 'f'", &listing(it)))), ["100", "no-match"]);
}

#[test]
fn an_unsettled_team_holds_up_only_the_marks_that_depend_on_it() {
    let marked = |policy| marks(&worked_class().in_class(policy, &class(State::Unsettled, 0.0)));
    assert_eq!(marked(""), "unsettled");
    assert_eq!(marked("weights.solution_tests = 1"), "75 50");
    assert_eq!(marked("override = { team = 'a', forfeit = true, reason = 'left' }"), "575/7 50");
    assert_eq!(marked("override = { team = 'a', mark = 7, reason = 'agreed' }"), "7 575/7 50");
}

#[test]
fn a_missing_part_is_an_error_only_in_the_policys_own_weights() {
    assert_eq!((&*marks(&perfect().scored("")), perfect().scored("").warnings.len()), ("100", 0));
    assert_says(&perfect().scored("weights.competitive = 1").problems, "no team has a test that counts");
    assert_says(&perfect().scored("weights.perf = 1").problems, "names no perf run");
    let wrong_test = table("ref/1 a/1", "ref .S, a ..").scored("");
    assert_says(&wrong_test.warnings, "the marks leave out `competitive`");
    let no_package = table("a/1", "ref ., a .").scored("");
    assert_says(&no_package.warnings, "the marks leave out `solution_tests`");
    assert_eq!([wrong_test, no_package].each_ref().map(marks), ["100", "100"]);
    assert_eq!(marks(&table("ref/1", "ref S, a S").scored("")), "no-part");
    assert_eq!(marks(&table("ref/1", "ref .").scored("")), "no-teams");
}

#[test]
fn an_unsteady_team_keeps_its_first_verdicts_and_gets_a_range() {
    let scores = table("ref/1 ref/2 ref/3 ref/4", "ref ...., a ..FF, b ...F");
    let scores = scores.unsteady("a", "ref/2").unsteady("a", "ref/3").scored("");
    let ranges = scores.grades.iter().map(|grade| grade.range.as_ref().map(|(least, most)| exactly([least, most])));
    assert_eq!((&*marks(&scores), ranges.collect()), ("50 75", vec![Some("25 75".into()), None]));
    assert_says(&scores.warnings, "some of the time: a;");
}

#[test]
fn a_policy_refuses_what_has_no_effect_or_no_meaning() {
    for (text, words) in [
        ("late.rules = [{ after = 1 }]", "this changes nothing"),
        ("late.rules = [{ after = 1, every = 2, cap = 3 }]", "deduct"),
        ("override = { team = 'a', reason = 'why' }", "this changes nothing"),
        ("override = { team = 'a', reason = ' ', mark = 1 }", "`reason` is empty"),
        ("override = { team = 'a', reason = 'why', mark = 101 }", "cannot be 101"),
        ("minimum_tests = 1.5", "there cannot be 1.5 tests"),
        ("weights.competitive = 0", "no part of the mark has any weight"),
        ("perf.run = 'perf'", "`perf` has no weight"),
        ("manual = { a = { file = 'f', points = 1 }, b = { file = 'f', points = 1 } }", "also the file of `a`"),
    ] {
        let error = format!("{:?}", Policy::from_text("policy.toml".into(), text.into()).err());
        assert!(error.contains(words), "{text}: {error}");
    }
}
