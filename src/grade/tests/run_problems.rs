//! The runs that get marks only with `--force`.

use serde_json::{Value, json};

use super::table::{assert_says, codes, marks, policy, table};
use crate::grade::solution;

#[test]
fn each_doubt_about_a_run_is_named() {
    let of = |rows| table("ref/1 ref/2 ref/3", rows);
    let whole = of("ref ..., a ..F");
    let (mut stopped, mut changed) = (whole.clone(), whole.clone());
    (stopped.closing.interrupted, changed.closing.changed) = (true, vec!["prog".into()]);
    for (run, words) in [
        (whole.clone().with("mode", json!("regular")), "not a tournament"),
        (whole.clone().with("selection", json!(["ref"])).with("solution", Value::Null), "only what `ref` selects"),
        (of("ref ..., a .-.").made("", json!({"number": 1, "of": 2, "jobs": 9})), "only shard 1/2"),
        (whole.clone().with("planned", json!(8)), "lacks 2 results"),
        (of("ref ..., a .C-"), "lacks 2 results"),
        (of("ref ...").made("", Value::Null), "lacks 3 results"),
        (stopped, "stopped before its end"),
        (changed, "1 file changed during the run, such as prog"),
        (of("ref ..E, a .E."), "2 harness errors, such as ref/2 in a"),
        (of("ref ..O, a ..."), "overloaded for 1 timeout, such as ref/3 in ref"),
        (of("ref ..O, a .OO"), "overloaded for 2 timeouts, such as ref/2 in a"),
        (whole.clone().with("solution", Value::Null), "no solution has checked the tests"),
        (table("ref/1 team-1/1", "ref .., team1 .."), "if it belongs to `team1`"),
    ] {
        assert_says(&run.scored("").run_problems, words);
    }
}

#[test]
fn trouble_with_a_test_that_counts_for_nobody_is_no_doubt() {
    let run = table("ref/1 ref/2 ref/3 ref/4", "ref ..F., a T.EO").made("", json!({"number": 1, "of": 1, "jobs": 8}));
    let scores = run.scored("exclude = { tests = 'ref/4', reason = 'slow' }");
    assert_eq!((&*codes(&scores.run_problems), &*marks(&scores)), ("", "50"));
}

#[test]
fn a_solution_is_broken_if_it_fails_over_half_of_its_own_package_or_of_the_average_one() {
    for (row, is_broken) in
        [("FFFF .. ..", false), ("..FF .F .F", false), (".FFF .F .F", true), (".... .. FF", true), (".... .. SF", true)]
    {
        let run = table("a/1 a/2 a/3 a/4 b/1 b/2 ref/1 ref/2", &format!("ref {row}, a ........, b ........"));
        assert_eq!(solution::is_broken(&run.run(), &policy("")).unwrap(), is_broken, "{row}");
        assert_eq!(codes(&run.scored("").run_problems) == "solution-fails", is_broken, "{row}");
    }
}
