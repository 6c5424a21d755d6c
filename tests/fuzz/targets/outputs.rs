//! What programs print: outputs that are compared, and the reports of test frameworks and of valgrind.

use std::collections::HashSet;
use std::io;
use std::sync::{Arc, LazyLock};

use super::parts;
use crate::discover::diagnostics;
use crate::judge::reports::{self, Reported};
use crate::judge::{Judge, LastStep, diff, events, patterns, status, valgrind_xml};
use crate::model::{
    Command, Comparison, Convention, DiagnosticRule, Ending, ErrorMatch, ErrorNames, Exit, Expectation, Listing,
    Method, Outcome, Pattern, Patterns, Payload, Product, Report, Stdin, StepRecord, Tokens,
};
use crate::util::blob::Blob;

fn step(printed: &[u8], status: i32) -> LastStep<'static> {
    static COMMAND: LazyLock<Command> = LazyLock::new(|| Command {
        name: "run".into(),
        words: Vec::new(),
        product: Product::Stdout,
        stdin: Stdin::Empty,
        merges_stderr: false,
        allow_error: true,
        under_test: true,
        valgrind: None,
        timeout: None,
    });
    let [product, stderr] = [printed; 2].map(|bytes| Blob::Held(bytes.into()));
    LastStep { command: &COMMAND, ending: Ok(Ending::Status(status)), product, stderr, is_final: true }
}

fn judged(expectation: &Expectation, rule: ErrorMatch, last: &LastStep) -> Outcome {
    static NAMES: LazyLock<ErrorNames> = LazyLock::new(ErrorNames::default);
    let judge = Judge::new(expectation, rule, &NAMES).unwrap();
    let outcome = judge.verdict::<io::Error>(last, |_| unreachable!("there is no checker")).unwrap();
    judge.diagnostics(last, &[]).unwrap();
    outcome.words();
    if let Some(at) = outcome.first_difference {
        assert!(!diff::lay_out(&diff::rows(&outcome.expected, &outcome.actual, at), false).contains('\x1b'));
    }
    outcome
}

/// An expected output and an actual one, under each way to compare them.
pub fn patterns(input: &[u8]) {
    static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| Patterns {
        regex: Some(r"\{\{(.*?)\}\}".parse().unwrap()),
        wildcards: vec![("[N]".into(), r"\d+".parse().unwrap())],
        any_lines: Some("...".into()),
    });
    static MARKED: LazyLock<Convention> = LazyLock::new(|| {
        let expect = r"; (?<kind>error|note)?(?<line>@\S+|\^*): (?<message>.*)".parse().unwrap();
        let actual = r"^line (?<line>\d+): (?<kind>\w+)".parse().unwrap();
        Convention { diagnostics: vec![DiagnosticRule { expect, actual }], ..Convention::default() }
    });
    let [expected, actual] = parts(input);
    let expecting = |output: &[u8], comparison| Expectation {
        output: Payload::Inline(output.to_vec().into()),
        comparison: Arc::new(comparison),
        ..Expectation::default()
    };
    let passes = |expected: &[u8], comparison| {
        !judged(&expecting(expected, comparison), ErrorMatch::Name, &step(actual, 0)).is_failure()
    };
    assert_eq!(passes(expected, Comparison::default()), expected == actual);

    let tokens = Tokens { ignore_case: true, absolute: Some(1e-6), relative: Some(0.001) };
    let by_tokens = || Comparison { method: Method::Tokens(tokens.clone()), ..Comparison::default() };
    passes(expected, by_tokens());
    assert!(passes(actual, by_tokens()));

    if let Ok(blessed) = patterns::blessed(expected, actual.into(), &PATTERNS) {
        let with_patterns = patterns::Expected::new(&blessed, &PATTERNS).unwrap();
        assert!(with_patterns.map_or(blessed == actual, |it| it.filled_in(actual).0));
    }

    let diagnostics = diagnostics::expected(expected, &MARKED).unwrap_or_default();
    let error = Expectation { diagnostics, ..expecting(expected, Comparison::default()) };
    let rules = [ErrorMatch::Name, ErrorMatch::NameAndLine, ErrorMatch::Course, ErrorMatch::Exact];
    judged(&error, rules[input.len() % rules.len()], &step(actual, 1));
}

fn assert_named_apart(report: Report) {
    let names = match report {
        Report::Parts { parts, .. } => parts.into_iter().map(|(name, _)| name).collect(),
        Report::Names(names, _) => names,
        _ => Vec::new(),
    };
    assert_eq!(names.iter().filter(|name| !name.is_empty()).collect::<HashSet<_>>().len(), names.len(), "{names:?}");
}

/// TAP, JUnit XML, valgrind's XML, a worker's events and a listing of cases.
pub fn reports(input: &[u8]) {
    static GROUPED: LazyLock<Pattern> = LazyLock::new(|| r"^(?<prefix>\S+\.)$|^  (\S+)".parse().unwrap());
    let (text, last, process) = (String::from_utf8_lossy(input), step(input, 0), StepRecord::default());
    let tap = |text: &str| {
        let mut cases = Vec::new();
        (reports::tap(text, &mut cases, input.len().is_multiple_of(2)), cases)
    };
    let (from_tap, mut from_xml) = (tap(&text), Vec::new());
    assert_eq!(format!("{from_tap:?}"), format!("{:?}", tap(&text.replace('\n', "\r\n"))));
    reports::junit(&text, &mut from_xml);
    for cases in [from_tap.1, from_xml] {
        let found = cases.iter().map(|case: &Reported| (case.key(), case.outcome(&process))).collect();
        assert_named_apart(events::of_cases(found, &Outcome::new(crate::model::Marker::Pass), &process, &[]));
    }
    assert_named_apart(events::report(&last, &process, &[]).unwrap());
    for names in [None, Some(GROUPED.clone())] {
        assert_named_apart(status::of_listing(&last, &Listing { exit: Exit::default(), names }).unwrap());
    }
    assert!(!valgrind_xml::read(&text).is_whole || text.contains("FINISHED") && text.contains("errorcounts"));
}
