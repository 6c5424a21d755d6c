use std::io;
use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::model::{
    Cause, Circumstance, Comparison, ErrorMatch, ErrorNames, Exit, Expectation, Marker, Method, Origin, Outcome,
    Payload, Redaction, Seconds, Skip, StatedEnd, Tokens, Word, Words,
};
use crate::util::testing::config;

/// A test, and what its one step did.
#[derive(Debug, Clone)]
struct Trial {
    expected: Vec<u8>,
    exit: Option<Exit>,
    by_tokens: bool,
    rule: ErrorMatch,
    option: &'static str,
    ending: Result<Ending, Reason>,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl Trial {
    fn printing(expected: impl AsRef<[u8]>, stdout: impl AsRef<[u8]>) -> Self {
        let (expected, stdout, ending) = (expected.as_ref().into(), stdout.as_ref().into(), Ok(Ending::Status(0)));
        Self {
            expected,
            exit: None,
            by_tokens: false,
            rule: ErrorMatch::default(),
            option: "",
            ending,
            stdout,
            stderr: Vec::new(),
        }
    }

    fn failing(expected: &str, ending: Ending, stderr: &str) -> Self {
        Self { ending: Ok(ending), stderr: stderr.into(), ..Self::printing(expected, "") }
    }

    fn judge(self) -> Outcome {
        self.judge_after(|_, _| {})
    }

    /// `change` adjusts the test and its step first.
    fn judge_after(self, change: impl Fn(&mut Expectation, &mut Command)) -> Outcome {
        let method = if self.by_tokens { Method::Tokens(Tokens::default()) } else { Method::Exact };
        let mut expectation = Expectation {
            output: Payload::Inline(self.expected.into()),
            origin: Origin::PatternLines,
            end: self.exit.map(|exit| StatedEnd { exit, stderr_holds: Vec::new(), stderr_is: None }),
            comparison: Arc::new(Comparison { method, ..Comparison::default() }),
            ..Expectation::default()
        };
        let (mut command, names) =
            (Command { allow_error: true, ..Command::new("run", vec![Word::new(self.option)]) }, ErrorNames::default());
        change(&mut expectation, &mut command);
        let (product, stderr) = (Blob::Held(self.stdout), Blob::Held(self.stderr));
        let last = LastStep { command: &command, ending: self.ending, product, stderr, is_final: true };
        let judge = Judge::new(&expectation, self.rule, &names).unwrap();
        let verdict = || judge.verdict(&last, |_| Err(io::Error::other("there is no checker"))).unwrap();
        judge.skipped(&last).unwrap().unwrap_or_else(verdict)
    }
}

/// Few letters, so that two texts are often equal or nearly so.
fn text() -> impl Strategy<Value = Vec<u8>> {
    let pieces: Vec<&[u8]> =
        vec![b"1", b"a", b" ", b"\n", b"\r\n", b"\0", b"\xff", b"TypeError on line 1", b"MathError"];
    prop::collection::vec(prop::sample::select(pieces), 0..4).prop_map(|pieces| pieces.concat())
}

fn any_trial() -> impl Strategy<Value = Trial> {
    let rules = vec![ErrorMatch::Name, ErrorMatch::NameAndLine, ErrorMatch::Course, ErrorMatch::Exact];
    let exits = vec![None, Some(Exit::default()), Some(Exit::NonZero), Some(Exit::Any)];
    let endings = vec![Ending::Status(0), Ending::Status(1), Ending::Status(111), Ending::Signal(libc::SIGSEGV)];
    let choices =
        (prop::sample::select(rules), prop::sample::select(exits), prop::sample::select(endings), any::<bool>());
    (text(), text(), text(), choices).prop_map(|(expected, stdout, stderr, (rule, exit, ending, by_tokens))| Trial {
        expected,
        exit,
        by_tokens,
        rule,
        option: "",
        ending: Ok(ending),
        stdout,
        stderr,
    })
}

fn timeout(overloaded: bool) -> Reason {
    Reason::Timeout { step: "run".into(), limit: Seconds::default(), overloaded, is_own: false }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn an_output_passes_exactly_if_its_bytes_are_the_expected_ones(expected in text(), actual in text()) {
        let outcome = Trial::printing(&expected, &actual).judge();
        prop_assert_eq!(outcome.marker == Marker::Pass, expected == actual);
        prop_assert_eq!(outcome.words().reason.is_empty(), expected == actual);
        let shared = expected.iter().zip(&actual).take_while(|(a, b)| a == b).count() as u64;
        prop_assert_eq!(outcome.first_difference.map(|at| at.offset), (expected != actual).then_some(shared));
        prop_assert_eq!(Trial::printing(&expected, &expected).judge().marker, Marker::Pass);
    }

    #[test]
    fn by_tokens_only_the_words_count(words in prop::collection::vec("[ab]{1,2}", 1..5), gap in "[ \t\r\n]{1,3}") {
        let judged = |actual: String| Trial { by_tokens: true, ..Trial::printing(words.join(" "), actual) }.judge().marker;
        prop_assert_eq!(judged(words.join(&gap) + &gap), Marker::Pass);
        prop_assert_eq!(judged(words[1..].join(&gap)), Marker::Fail);
        prop_assert_eq!(judged(words.join(&gap) + "a"), Marker::Fail);
    }

    #[test]
    fn a_crash_passes_only_under_the_course_rule(trial in any_trial()) {
        let may_pass = trial.rule == ErrorMatch::Course && trial.exit.is_none();
        let outcome = Trial { ending: Ok(Ending::Signal(libc::SIGSEGV)), ..trial }.judge();
        prop_assert!(may_pass || (outcome.is_failure() && outcome.cause() == Some(Cause::Signal)));
    }

    #[test]
    fn a_timeout_stands_whatever_was_printed_and_even_in_a_known_failure(trial in any_trial()) {
        let outcome = Trial { ending: Err(timeout(false)), ..trial }.judge();
        prop_assert_eq!(as_known_failure(outcome, "").marker, Marker::Timeout);
    }

    #[test]
    fn a_known_failure_turns_a_verdict_round(trial in any_trial()) {
        let outcome = trial.judge();
        prop_assert_ne!(outcome.is_failure(), as_known_failure(outcome, "").is_failure());
    }

    #[test]
    fn what_valgrind_reports_by_its_status_never_passes(trial in any_trial()) {
        let outcome = Trial { option: "--error-exitcode=111", ending: Ok(Ending::Status(111)), ..trial }.judge();
        prop_assert!(outcome.is_failure() && outcome.words().reason.contains("valgrind found"));
    }

    #[test]
    fn an_outcome_survives_the_way_from_a_worker_and_the_run_file(trial in any_trial()) {
        let outcome = trial.judge();
        prop_assert_eq!(&serde_json::from_value::<Outcome>(serde_json::to_value(&outcome)?)?, &outcome);
        let stored = outcome.in_words();
        prop_assert_eq!(serde_json::from_value::<Outcome<Words>>(serde_json::to_value(&stored)?)?, stored);
    }
}

#[test]
fn each_error_rule_asks_for_what_it_says() {
    use ErrorMatch::{Exact, Name, NameAndLine};
    let cases = [
        (NameAndLine, "TypeError on line 3: no", Marker::ErrorPass),
        (NameAndLine, "TypeError on line 4", Marker::ErrorFail),
        (NameAndLine, "SymbolError on line 3", Marker::ErrorFail),
        (Name, "TypeError on line 4", Marker::ErrorPass),
        (Name, "", Marker::ErrorFail),
        (Exact, "TypeError on line 3", Marker::ErrorPass),
        (Exact, "TypeError on line 3: no", Marker::ErrorFail),
    ];
    for (rule, stderr, marker) in cases {
        let trial = Trial { rule, ..Trial::failing("TypeError on line 3", Ending::Status(1), stderr) };
        assert_eq!(trial.judge().marker, marker, "{rule:?}: {stderr}");
    }
}

#[test]
fn a_run_file_without_circumstances_still_tells_of_them() {
    let circumstance = |outcome: Outcome| {
        let mut stored = serde_json::to_value(outcome.in_words()).unwrap();
        stored.as_object_mut().unwrap().remove("circumstance");
        serde_json::from_value::<Outcome<Words>>(stored).unwrap().why.circumstance
    };
    let denied = Outcome::from(Reason::NotRun).advising("the sandbox did not let it read /a".into());
    assert_eq!(circumstance(denied), Some(Circumstance::Denial));
    assert_eq!(circumstance(timeout(true).into()), Some(Circumstance::Overload));
    assert_eq!(circumstance(timeout(false).into()), None);
}

/// The reason, and the help if there is any.
fn said(outcome: &Outcome) -> String {
    let Words { reason, help, .. } = outcome.words();
    [Some(reason), help].into_iter().flatten().collect::<Vec<_>>().join(" | ")
}

#[test]
fn a_wrong_error_is_explained() {
    let (exit, abort) = (Ending::Status(1), Ending::Signal(libc::SIGABRT));
    let error = "TypeError on line 3";
    for (expected, ending, stderr, ends) in [
        (
            error,
            exit,
            "TypeError on line 4",
            "and reported TypeError on line 4, but the test expects TypeError on line 3",
        ),
        (error, exit, "", "and named no error on stderr, but the test expects TypeError on line 3"),
        (error, exit, "NameError on line 3", "on line 3; it would pass under `--error-match course`"),
        (error, abort, error, "course` | report the error, then exit non-zero rather than crash"),
        (error, abort, "", "and named no error on stderr, but the test expects TypeError on line 3"),
        ("1", abort, "MathError", "and reported MathError, but the test expects no error"),
        ("1", exit, "", "exited with status 1"),
        (
            "1\nMathError",
            exit,
            "MathError",
            "expects | if this is an error test, expect only the error, as in `TypeError on line 3`",
        ),
        ("no such file", exit, "no such file\n", "use `--error-match exact`"),
    ] {
        let outcome = Trial::failing(expected, ending, stderr).judge();
        assert!(outcome.marker == Marker::ErrorFail && said(&outcome).ends_with(ends), "{}", said(&outcome));
        assert_eq!([outcome.expected.bytes(), outcome.actual.bytes()], [expected, stderr].map(str::as_bytes));
    }
    let misplaced = Trial { stdout: error.into(), ..Trial::failing(error, exit, "") }.judge();
    assert!(said(&misplaced).contains("| the error went to stdout"));
    let forbidden = Trial::failing(error, exit, error).judge_after(|_, step| step.allow_error = false);
    assert!(forbidden.is_failure() && said(&forbidden).contains("`allow_error = true`"));
}

#[test]
fn a_program_that_succeeds_is_told_that_its_test_is_an_error_test() {
    let reason = |expected, printed| Trial::printing(expected, printed).judge().words().reason;
    let words = "the test expects TypeError on line 3, but the program exited with status 0";
    assert_eq!(reason("TypeError on line 3\n", "1"), words);
    assert_eq!(reason("TypeError on line 3", "TypeError"), format!("{words}, and the error went to the output"));
    for ordinary in ["caught TypeError", "TypeError\n2"] {
        assert_eq!(reason(ordinary, "1"), "the output differs from line 1");
    }
}

#[test]
fn a_mismatch_keeps_both_outputs_and_points_at_no_tolerated_difference() {
    let judged = |actual| Trial { by_tokens: true, ..Trial::printing("1 2\n3\n", actual) }.judge();
    let [plain, spaced] = ["1 2\n4\n", "1  2\n4\n"].map(judged);
    assert_eq!([plain.expected.bytes(), plain.actual.bytes()], [b"1 2\n3\n", b"1 2\n4\n"]);
    assert_eq!([plain, spaced].map(|it| it.first_difference.map(|at| at.line)), [Some(2), None]);
}

#[test]
fn a_stated_exit_and_stderr_must_be_met_as_well_as_the_output() {
    let judged = |status, stdout: &str, stderr: &str, is_whole: bool| {
        let trial = Trial { stdout: stdout.into(), ..Trial::failing("1", Ending::Status(status), stderr) };
        let stderr_is = is_whole.then(|| Payload::Inline(b"oops".to_vec().into()));
        let end = StatedEnd { exit: Exit::NonZero, stderr_holds: vec![b"oops".to_vec().into()], stderr_is };
        trial.judge_after(|test, _| test.end = Some(end.clone())).cause()
    };
    assert_eq!([judged(2, "1", "an oops", false), judged(2, "1", "oops", true)], [None, None]);
    assert_eq!([judged(2, "1", "", false), judged(2, "1", "an oops", true)], [Some(Cause::Stderr); 2]);
    assert_eq!(judged(0, "1", "oops", false), Some(Cause::ExitStatus));
    assert_eq!(judged(2, "2", "", false), Some(Cause::Mismatch));
}

#[test]
fn the_expected_text_may_hold_a_redacted_value_or_its_replacement() {
    let redactions = vec![Redaction { pattern: r"0x\w+".parse().unwrap(), with: "$AT".into() }];
    let comparison = Arc::new(Comparison { redactions, ..Comparison::default() });
    let passes = |trial: Trial| !trial.judge_after(|test, _| test.comparison = comparison.clone()).is_failure();
    for (expected, is_right) in [("at $AT", true), ("at 0x1", true), ("in 0x2", false)] {
        assert_eq!(passes(Trial::printing(expected, "at 0x2")), is_right, "{expected}");
        let error = Trial { rule: ErrorMatch::Exact, ..Trial::failing(expected, Ending::Status(1), "at 0x2") };
        assert_eq!(passes(error), is_right, "{expected}");
    }
}

#[test]
fn a_test_skips_itself_only_if_all_that_the_config_asks_for_holds() {
    let judged = |exit: Option<i32>, status, stdout: &str, is_refused| {
        let skip = Skip { exit: exit.map(|it| Exit::OneOf(vec![it])), stdout: "^SKIP$".parse().ok(), is_refused };
        let trial = Trial { ending: Ok(Ending::Status(status)), ..Trial::printing("SKIP", stdout) };
        trial.judge_after(|test, _| test.skip = Some(skip.clone())).marker
    };
    assert_eq!([judged(None, 0, "SKIP", false), judged(Some(77), 77, "SKIP", false)], [Marker::Skip; 2]);
    assert_eq!([judged(None, 1, "SKIP", false), judged(Some(77), 77, "", false)], [Marker::ErrorFail; 2]);
    assert_eq!([judged(Some(77), 0, "SKIP", false), judged(None, 0, "SKIP", true)], [Marker::Pass, Marker::Fail]);
}

#[test]
fn a_test_that_is_known_to_fail_twice_over_keeps_its_verdict() {
    for printed in ["1", "2"] {
        let once = as_known_failure(Trial::printing("1", printed).judge(), "");
        assert_eq!(as_known_failure(once.clone(), "listed"), once);
    }
}

#[test]
fn valgrinds_status_leaves_a_right_output_or_error_only_the_leak() {
    for (expected, stdout, stderr, marker) in
        [("1", "1", "", Marker::Leak), ("MathError", "", "MathError", Marker::Leak), ("1", "2", "", Marker::Fail)]
    {
        let trial = Trial::failing(expected, Ending::Status(111), stderr);
        assert_eq!(Trial { option: "--error-exitcode=111", stdout: stdout.into(), ..trial }.judge().marker, marker);
    }
}

#[test]
fn under_the_exact_rule_a_wrong_error_shows_where_it_differs() {
    let outcome = Trial { rule: ErrorMatch::Exact, ..Trial::failing("a\nb", Ending::Status(1), "a\nc") }.judge();
    assert_eq!((outcome.marker, outcome.first_difference.map(|at| at.line)), (Marker::ErrorFail, Some(2)));
}

#[test]
fn the_output_limit_leaves_room_for_half_as_much_again_as_is_expected() {
    let expectation = Expectation { output: Payload::Inline(vec![0; 100].into()), ..Expectation::default() };
    assert_eq!(
        Judge::new(&expectation, ErrorMatch::default(), &ErrorNames::default()).unwrap().least_output_limit(),
        150
    );
}
