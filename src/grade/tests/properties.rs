//! Properties of marks, on small tournaments.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::Config;
use serde_json::{Value, json};

use super::table::{Table, table};
use crate::config::keys::{self, Kind};
use crate::grade::exact::{Fraction, whole};
use crate::grade::{Grade, Policy};

const TEAMS: [&str; 3] = ["a", "b", "c"];
/// The solution and each team wrote two tests.
const TESTS: usize = 8;

/// For each team, whether it passes each test. The first two tests are the solution's.
type Passes = Vec<Vec<bool>>;

fn passes() -> impl Strategy<Value = Passes> {
    vec(vec(any::<bool>(), TESTS), TEAMS.len())
}

/// `names` are the teams of the rows. The run holds their results in that order, after the solution's.
fn tournament(names: &[&str], passes: &Passes) -> Table {
    let names = [&["ref"], names].concat();
    let ids: Vec<_> = (0..TESTS).map(|test| format!("{}/{}", names[test / 2], test % 2)).collect();
    let letters = |row: &Vec<bool>| row.iter().map(|passed| if *passed { '.' } else { 'F' }).collect::<String>();
    let rows = [".".repeat(TESTS)].into_iter().chain(passes.iter().map(letters));
    let rows: Vec<_> = names.iter().zip(rows).map(|(name, row)| format!("{name} {row}")).collect();
    table(&ids.join(" "), &rows.join(", "))
}

fn grades_of(run: &Table, policy: &str) -> Vec<Grade> {
    let scores = run.scored(policy);
    assert_eq!(scores.grades.len(), TEAMS.len(), "{:?}", scores.problems);
    scores.grades
}

fn grades(passes: &Passes, policy: &str) -> Vec<Grade> {
    grades_of(&tournament(&TEAMS, passes), policy)
}

fn marks(grades: Vec<Grade>) -> Vec<Fraction> {
    grades.into_iter().map(|grade| grade.mark).collect()
}

proptest! {
    #![proptest_config(Config { cases: 32, ..crate::util::testing::config() })]

    #[test]
    fn the_order_and_the_names_of_teams_move_no_mark(passes in passes(), order in Just([0, 1, 2]).prop_shuffle()) {
        let before = marks(grades(&passes, ""));
        let after = marks(grades_of(&tournament(&order.map(|team| TEAMS[team]), &passes), ""));
        assert_eq!(before, order.map(|team| after[team].clone()));
    }

    #[test]
    fn passing_one_more_test_lowers_none_of_a_teams_shares(mut passes in passes(), test in 0..TESTS) {
        let [before, after] = [false, true].map(|passed| {
            passes[0][test] = passed;
            grades(&passes, "").remove(0)
        });
        assert!(before.shares.iter().all(|(part, share)| after.shares[part] >= *share));
        assert!(after.mark >= before.mark);
    }

    #[test]
    fn a_mark_is_the_weighted_mean_of_its_shares(passes in passes(), [tests, rivals, own] in [1..99, 0..99, 0..99]) {
        let policy = format!("weights = {{ solution_tests = {tests}, competitive = {rivals}, coherence = {own} }}");
        for (team, grade) in grades(&passes, &policy).into_iter().enumerate() {
            let passed = |package: usize| passes[team][2 * package..][..2].iter().filter(|passed| **passed).count();
            let earned = whole(tests) * whole(passed(0)) / whole(2)
                + whole(rivals) * &grade.standing.competitive
                + whole(own) * whole(passed(team + 1) / 2);
            assert_eq!(grade.mark, whole(100) * earned / whole(tests + rivals + own));
        }
    }

    #[test]
    fn each_package_gives_one_point_for_each_rival(passes in passes()) {
        let earned: Fraction = grades(&passes, "").iter().map(|grade| &grade.standing.defence + &grade.standing.offence).sum();
        assert_eq!(earned, whole(TEAMS.len() * (TEAMS.len() - 1)));
    }

    #[test]
    fn an_excluded_test_moves_no_mark(mut passes in passes()) {
        let policy = r#"exclude = { tests = "b/1", reason = "unfair" }"#;
        let before = marks(grades(&passes, policy));
        passes.iter_mut().for_each(|row| row[5] = !row[5]);
        assert_eq!(before, marks(grades(&passes, policy)));
    }

    #[test]
    fn being_later_never_raises_a_mark(passes in passes(), hours in 0..100, more in 1..100) {
        let [early, late] = [hours, hours + more].map(|hours| grades(&passes, &format!("late.hours.a = {hours}")).remove(0).mark);
        assert!(whole(0) <= late && late <= early && early <= whole(100));
    }

    #[test]
    fn the_order_of_late_rules_moves_no_mark(
        passes in passes(),
        hours in 0..60,
        rules in vec("\\{ after = [1-4]?[0-9], (deduct = [1-4]0|every = 9, deduct = 5|cap = [1-9]0|forfeit = true) \\}", 0..4),
    ) {
        let marks_under = |rules: Vec<String>| marks(grades(&passes, &format!("late = {{ hours.a = {hours}, rules = [{}] }}", rules.join(","))));
        assert_eq!(marks_under(rules.iter().rev().cloned().collect()), marks_under(rules));
    }
}

/// For each key under `kind`, a policy's value in which only that key is given, with a value of the wrong type.
fn mistyped(kind: &Kind) -> Vec<(&'static str, Value)> {
    match kind {
        Kind::Table(section) => {
            let with = |(name, kind, _): &(&'static str, Kind, &str)| {
                let values = mistyped(kind).into_iter().chain([(*name, json!([[[]]]))]);
                values.map(|(key, value)| (key, json!({*name: value}))).collect::<Vec<_>>()
            };
            section.keys.iter().flat_map(with).collect()
        }
        Kind::List(item) => mistyped(item).into_iter().map(|(key, value)| (key, json!([value]))).collect(),
        Kind::Either(kinds) => kinds.iter().flat_map(mistyped).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn every_listed_key_of_a_policy_is_read() {
    for (key, policy) in mistyped(&Kind::Table(&keys::POLICY)) {
        let error = format!("{:?}", Policy::from_text("policy.json".into(), policy.to_string()).err());
        assert!(error.contains(&format!("`{key}` needs")), "nothing reads `{key}` in {policy}: {error}");
    }
}
