//! The `perf` part of a mark, from the run that a policy names.

use serde_json::{Value, json};

use super::table::{Table, assert_says, codes, marks, table};
use crate::grade::Scores;

fn scored(tested: &Table, timed: Table, policy: &str) -> Scores {
    let (run, folder) = (timed.with("mode", json!("perf")).run(), tempfile::tempdir().unwrap());
    let lines = (0..run.log.len()).map(|at| serde_json::to_string(&run.log.event(at).unwrap()).unwrap() + "\n");
    std::fs::write(folder.path().join("run.jsonl"), lines.collect::<String>()).unwrap();
    tested.scored(&format!("weights.perf = 1\nperf.run = '{}'\n{policy}", folder.path().display()))
}

#[test]
fn the_policy_weighs_and_excludes_timed_tests_but_a_team_cannot_add_any() {
    let tested = table("ref/1", "ref ., a ., b .");
    let timed = table("b/1 ref/1 ref/2", "ref 111, a 822, b 142");
    assert_eq!(marks(&scored(&tested, timed.clone(), "")), "100 75");
    assert_eq!(marks(&scored(&tested, timed.clone(), "exclude = { tests = 'ref/2', reason = 'x' }")), "100 50");
    let timed = timed.tests("ref/1", |test| test.points = Some(3.0));
    assert_eq!(marks(&scored(&tested, timed.clone(), "")), "100 125/2");
    assert_eq!(marks(&scored(&tested, timed, "test_points = { 'ref/1' = 1 }")), "100 75");
}

#[test]
fn a_timed_test_outside_packages_goes_by_either_name() {
    let (tested, timed) = (table("1", "ref ., a ., b ."), table("1 2", "ref 11, a 22, b 42"));
    for prefix in ["", "ref/"] {
        for (policy, wanted) in [
            (format!("test_points = {{ '{prefix}1' = 3 }}"), "100 125/2"),
            (format!("exclude = {{ tests = '{prefix}1', reason = 'x' }}"), "100 100"),
            (format!("exclude = {{ tests = '{prefix}2', reason = 'x' }}"), "100 50"),
        ] {
            assert_eq!(marks(&scored(&tested, timed.clone(), &policy)), wanted, "{policy}");
        }
    }
}

#[test]
fn each_team_must_have_been_timed_with_the_build_that_was_tested() {
    let tested = table("ref/1", "ref ., a ., b .").made("one", Value::Null);
    let problems =
        |rows, hash, policy| scored(&tested, table("ref/1", rows).made(hash, Value::Null), policy).run_problems;
    assert_eq!(codes(&problems("a 1, b 1", "one", "")), "");
    assert_says(&problems("a 1, b 1", "other", ""), "`a` was timed with another build");
    assert_says(&problems("a 1", "one", ""), "`b` is not in the perf run");
    assert_eq!(codes(&problems("a 1", "one", "override = { team = 'b', perf = 0.5, reason = 'x' }")), "");
    let shard = table("ref/1", "a 1, b 1").made("one", json!({"number": 1, "of": 2, "jobs": 4}));
    assert_says(&scored(&tested, shard, "").problems, "only a shard");
}
