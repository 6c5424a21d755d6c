//! What a marker is told about a run that is fit to grade.

use serde_json::{Value, json};

use super::table::{assert_says, class, codes, table};
use crate::grade::State;

#[test]
fn each_likely_slip_gets_a_warning() {
    let of = |rows| table("ref/1 ref/2 ref/3", rows);
    for (run, words) in [
        (of("ref ..., a D..").with("sandbox", Value::Null), "were not confined"),
        (of("ref ..., a ...").unsteady("ref", "ref/2"), "passes 1 test only some of the time, such as ref/2"),
        (table("a/1 b/1 ref/1", "ref .F., a ..., b ..."), "no test counts from b;"),
        (of("ref ..., a F.., b FD."), "may have made b fail; by what b printed, allow it"),
        (of("ref ..., a FFh, b FFT, c EEE"), "no test is passed by b;"),
    ] {
        assert_says(&run.scored("").warnings, words);
    }
    assert_eq!(codes(&of("ref ..., a FFF").in_class("", &class(State::NoProgram, 0.0)).warnings), "");
}

#[test]
fn a_team_is_named_if_most_of_its_tests_are_in_groups_of_four_near_copies() {
    let warnings = |row: &str, groups| {
        let run = table("a/1 a/2 a/3 a/4 a/5 a/6 a/7 a/8 ref/1", &format!("ref {row}., a ........."));
        run.with("near_copies", groups).scored("").warnings
    };
    let four = json!([["a/1", "a/2", "a/3", "a/4"]]);
    assert_says(&warnings(".......S", four.clone()), "4 of the 7 tests of a are near copies");
    assert_eq!(codes(&warnings("........", four)), "");
    assert_eq!(codes(&warnings("........", json!([["a/1", "a/2", "a/3"], ["a/4", "a/5", "a/6"]]))), "");
}
