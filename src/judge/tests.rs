use std::io;
use std::sync::Arc;

use proptest::prelude::*;

use super::*;
use crate::model::{
    Cause, Circumstance, Comparison, ErrorMatch, ErrorNames, Exit, Expectation, Marker, Method, Origin, Outcome,
    Payload, Seconds, StatedEnd, Tokens, Word, Words,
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
        let method = if self.by_tokens { Method::Tokens(Tokens::default()) } else { Method::Exact };
        let expectation = Expectation {
            output: Payload::Inline(self.expected.into()),
            origin: Origin::PatternLines,
            end: self.exit.map(|exit| StatedEnd { exit, stderr_holds: Vec::new(), stderr_is: None }),
            comparison: Arc::new(Comparison { method, ..Comparison::default() }),
            ..Expectation::default()
        };
        let (command, names) =
            (Command { allow_error: true, ..Command::new("run", vec![Word::new(self.option)]) }, ErrorNames::default());
        let (product, stderr) = (Blob::Held(self.stdout), Blob::Held(self.stderr));
        let last = LastStep { command: &command, ending: self.ending, product, stderr, is_final: true };
        let judge = Judge::new(&expectation, self.rule, &names).unwrap();
        judge.verdict(&last, |_| Err(io::Error::other("there is no checker"))).unwrap()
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
