//! The output of an event worker: a JSON line for each event, among whatever its tests print.

use std::collections::{HashMap, HashSet};
use std::io;
use std::sync::LazyLock;

use globset::GlobBuilder;
use memchr::memmem;
use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::LastStep;
use super::status::LONGEST_NAME;
use crate::model::{Ending, Excerpt, Marker, Outcome, Reason, Report, StepRecord, bounded_glob};
use crate::util::text::{count, cut_to, lines, shortened, suggest, visible, without_bom};

#[derive(Deserialize)]
#[serde(tag = "event", rename_all = "SCREAMING_SNAKE_CASE")]
enum Event {
    SuiteStart {
        #[serde(default)]
        suite: Value,
        count: u32,
    },
    TestResult {
        status: Status,
        #[serde(default)]
        error: Value,
        #[serde(default)]
        path: Vec<Node>,
    },
    SuiteEnd {},
    Fatal {
        #[serde(default)]
        error: Value,
    },
}

const EVENTS: [&str; 4] = ["SUITE_START", "TEST_RESULT", "SUITE_END", "FATAL"];
static EVENT_KEY: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r#"(?-u)"event"\s*:\s*"({})""#, EVENTS.join("|"))).expect("it is valid"));

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Status {
    Pass,
    Fail,
    Error,
    Skip,
    Ignore,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: Value,
    name: Value,
}

fn words(value: Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text,
        other => other.to_string(),
    }
}

fn excerpt(bytes: &[u8]) -> Excerpt {
    Excerpt::of(bytes, Excerpt::OF_STEP)
}

/// Its name, its outcome, and what was printed since the one before.
type Test = (String, Outcome, Vec<u8>);

#[derive(Default)]
struct Stream {
    tests: Vec<Test>,
    times_named: HashMap<String, usize>,
    stray: Vec<u8>,
    announced: HashMap<String, u32>,
    has_ended: bool,
    /// Some stray line looks as if it holds a result, as when a test's own output lacks its last newline.
    has_buried_event: bool,
    /// The first line that starts as an event and cannot be read. It may have been a FATAL.
    garbled: Option<String>,
    fault: Option<String>,
}

impl Stream {
    fn read(text: &[u8]) -> Self {
        let mut stream = Self::default();
        for (index, line) in without_bom(text).split_inclusive(|byte| *byte == b'\n').enumerate() {
            // A message may quote bytes that are not UTF-8.
            let value = line
                .trim_ascii()
                .starts_with(b"{")
                .then(|| serde_json::from_str::<Value>(&String::from_utf8_lossy(line)));
            let is_event = |value: &Value| value["event"].as_str().is_some_and(|name| EVENTS.contains(&name));
            if let Some(Err(error)) = &value
                && stream.garbled.is_none()
                && EVENT_KEY.is_match(line)
            {
                stream.garbled = Some(format!(
                    "the event on line {} of its output is not JSON on a line of its own: {error}",
                    index + 1
                ));
            }
            match value.and_then(Result::ok).filter(is_event).map(serde_json::from_value) {
                Some(Ok(event)) => stream.take(event),
                Some(Err(error)) => {
                    stream
                        .fault
                        .get_or_insert(format!("the event on line {} of its output is malformed: {error}", index + 1));
                }
                None => {
                    stream.has_buried_event |= memmem::find(line, b"\"TEST_RESULT\"").is_some();
                    stream.stray.extend(line);
                }
            }
        }
        stream
    }

    fn take(&mut self, event: Event) {
        match event {
            Event::SuiteStart { suite, count } => {
                self.announced.entry(words(suite)).or_insert(count);
                self.has_ended = false;
            }
            Event::TestResult { status, error, path } => {
                let names: Vec<_> = path.into_iter().filter(|node| node.id != 0).map(|node| words(node.name)).collect();
                let name = self.name(&names.join("/"));
                self.tests.push((name, outcome(status, &words(error)), std::mem::take(&mut self.stray)));
            }
            Event::SuiteEnd {} => self.has_ended = true,
            Event::Fatal { error } => {
                self.fault.get_or_insert(
                    Some(words(error)).filter(|text| !text.trim().is_empty()).unwrap_or("it reported FATAL".into()),
                );
            }
        }
    }

    /// Two tests never share a name, so that each has an id of its own.
    fn name(&mut self, given: &str) -> String {
        let plain = Some(cut_to(LONGEST_NAME, given.as_bytes()))
            .filter(|name| !name.is_empty())
            .unwrap_or(format!("test {}", self.tests.len() + 1));
        let mut name = plain.clone();
        while self.times_named.contains_key(&name) {
            let times = self.times_named.entry(plain.clone()).and_modify(|times| *times += 1).or_default();
            name = format!("{plain} #{times}");
        }
        self.times_named.insert(name.clone(), 1);
        name
    }

    /// The one thing most wrong with the whole, if anything is.
    fn fatal(&self, ending: &Result<Ending, Reason>) -> Option<String> {
        let (reported, announced) =
            (self.tests.len() as u64, self.announced.values().map(|count| u64::from(*count)).sum());
        let has_failure = self.tests.iter().any(|(_, outcome, _)| outcome.is_failure());
        let so_far = format!("after {}", count(reported, "result"));
        Some(match ending {
            _ if self.fault.is_some() => return self.fault.clone(),
            Err(reason) => format!("{reason}, {so_far}"),
            // Status 1 only repeats that a test failed.
            Ok(ending) if *ending != Ending::Status(0) && !(*ending == Ending::Status(1) && has_failure) => {
                format!("the worker {ending}, {so_far}")
            }
            _ if self.garbled.is_some() => return self.garbled.clone(),
            _ if self.announced.is_empty() => "the worker sent no SUITE_START".into(),
            _ if reported != announced => {
                let hint = if self.has_buried_event { "; an event must be JSON on a line of its own" } else { "" };
                format!("the worker announced {} but reported {reported}{hint}", count(announced, "test"))
            }
            _ if !self.has_ended => format!("the worker ended without SUITE_END, {so_far}"),
            _ if reported == 0 => "the worker has no tests".into(),
            _ => return None,
        })
    }
}

fn outcome(status: Status, error: &str) -> Outcome {
    let first_line = error.trim().lines().next().map(|line| shortened(line.as_bytes()));
    let message = |otherwise: &str| first_line.clone().unwrap_or(otherwise.into());
    let reason = match status {
        Status::Pass => return Outcome::new(Marker::Pass),
        Status::Fail => Reason::Reported { message: message("the worker reported FAIL"), is_error: false },
        Status::Error => Reason::Reported { message: message("the worker reported ERROR"), is_error: true },
        Status::Skip => Reason::Skipped(message("the worker skipped it")),
        Status::Ignore => Reason::Skipped(message("the worker filtered it out")),
    };
    Outcome { actual: excerpt(error.as_bytes()), ..Outcome::from(reason) }
}

/// Keeps the tests that `only` names, as themselves, by their group or by a glob. Says which name meant none.
fn select(tests: &mut Vec<Test>, only: &[String]) -> Option<String> {
    let names = || tests.iter().map(|(name, ..)| name.as_str());
    let mut groups: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, name) in names().enumerate() {
        let starts = name.match_indices('/').map(|(at, _)| &name[..at]).chain([name]);
        starts.for_each(|start| groups.entry(start).or_default().push(index));
    }
    let (mut is_wanted, mut problem) = (vec![false; tests.len()], None);
    for wanted in only {
        let named = groups.get(wanted.as_str()).or_else(|| groups.get(wanted.trim_end_matches('/'))).cloned();
        let matched = || {
            let glob = bounded_glob(&GlobBuilder::new(wanted)).ok()?.compile_matcher();
            Some(names().enumerate().filter(|(_, name)| glob.is_match(name)).map(|(index, _)| index).collect())
        };
        let found = named.or_else(matched).unwrap_or_default();
        if found.is_empty() {
            problem.get_or_insert_with(|| format!("the worker has no test `{wanted}`; {}", suggest(wanted, names())));
        }
        found.into_iter().for_each(|index| is_wanted[index] = true);
    }
    let mut is_wanted = is_wanted.into_iter();
    tests.retain(|_| is_wanted.next() == Some(true));
    problem
}

/// A message that is safe to print, with its lines apart, since it may be a stack trace.
fn shown(message: &str) -> String {
    let kept = excerpt(message.trim().as_bytes());
    let text = lines(kept.bytes()).map(visible).collect::<Vec<_>>().join("\n");
    if kept.reaches_end() { text } else { text + "[…]" }
}

pub fn report(last: &LastStep, process: &StepRecord, only: &[String]) -> io::Result<Report> {
    let mut stream = Stream::read(&last.product.read_all()?);
    let fatal = stream.fatal(&last.ending);
    if let Some((.., printed)) = stream.tests.last_mut().filter(|_| fatal.is_none()) {
        printed.append(&mut stream.stray);
    }
    Ok(parts(stream, fatal, process, only))
}

/// As `report`, for a process that reported these cases in TAP or JUnit XML. `whole` is the verdict on the process.
pub fn of_cases(found: Vec<(String, Outcome)>, whole: &Outcome, process: &StepRecord, only: &[String]) -> Report {
    let mut classes = HashMap::<String, HashSet<String>>::new();
    for (class, name) in found.iter().filter_map(|(key, _)| key.split_once('\n')) {
        classes.entry(name.into()).or_default().insert(class.into());
    }
    let mut stream = Stream::default();
    for (key, outcome) in found {
        // A class is named only where two cases need it to be told apart.
        let name = match key.split_once('\n') {
            Some((_, name)) if classes[name].len() == 1 => stream.name(name),
            _ => stream.name(&key.replace('\n', ".")),
        };
        let printed = outcome.steps.last().map(|step| step.stdout.bytes().to_vec()).unwrap_or_default();
        stream.tests.push((name, outcome, printed));
    }
    let fatal = whole.is_failure().then(|| whole.words().reason);
    let fatal = fatal.or_else(|| stream.tests.is_empty().then(|| "it reported no tests".into()));
    stream.stray = process.stdout.bytes().into();
    parts(stream, fatal, process, only)
}

fn parts(mut stream: Stream, mut fatal: Option<String>, process: &StepRecord, only: &[String]) -> Report {
    let is_timed = stream.tests.iter().any(|(_, outcome, _)| outcome.duration_ms > 0.0);
    if !only.is_empty() {
        fatal = fatal.or(select(&mut stream.tests, only));
    }
    let bare =
        StepRecord { stdout: Excerpt::default(), stderr: Excerpt::default(), stderr_tail: None, ..process.clone() };
    let (amount, mut parts) = (stream.tests.len(), Vec::new());
    let mut first_failure = true;
    for (name, outcome, printed) in stream.tests {
        let own = outcome.steps.last().map(|step| step.stderr.clone()).unwrap_or_default();
        let mut step = StepRecord { stdout: excerpt(&printed), stderr: own, ..bare.clone() };
        // Stderr cannot be matched to a test. Copying it to each would take quadratic space, so at most two get it.
        let is_due = parts.len() + 1 == amount || (outcome.is_failure() && std::mem::take(&mut first_failure));
        if is_due && step.stderr.size == 0 {
            (step.stderr, step.stderr_tail) = (process.stderr.clone(), process.stderr_tail.clone());
        }
        let duration_ms = if is_timed { outcome.duration_ms } else { process.duration_ms / amount as f64 };
        parts.push((name, Outcome { steps: vec![step], duration_ms, ..outcome }));
    }
    let step = StepRecord { stdout: excerpt(&stream.stray), ..process.clone() };
    Report::Parts { parts, fatal: fatal.map(|error| (shown(&error), Box::new(step))) }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = r#"{"event":"SUITE_START","suite":"s","count":2}"#;
    const PASS: &str = r#"{"event":"TEST_RESULT","status":"PASS","path":[{"id":0,"name":"root"},{"id":1,"name":"a"}]}"#;
    const END: &str = r#"{"event":"SUITE_END"}"#;

    #[test]
    fn only_a_whole_stream_is_free_of_a_fatal_and_names_never_repeat() {
        let lines =
            [START, PASS, PASS, END, "noise", r#"{"event":"FATAL"}"#, r#"{"event":"TEST_RESULT"}"#, "{\"event\":7"];
        let (mut random, mut whole) = (fastrand::Rng::with_seed(7), 0);
        for _ in 0..5000 {
            let chosen: Vec<_> = (0..random.usize(..6)).map(|_| lines[random.usize(..lines.len())]).collect();
            let stream = Stream::read(chosen.join("\n").as_bytes());
            assert_eq!(stream.times_named.len(), stream.tests.len());
            if stream.fatal(&Ok(Ending::Status(0))).is_none() {
                whole += 1;
                assert!(stream.tests.len() == 2 && chosen.contains(&START) && chosen.contains(&END), "{chosen:?}");
                assert!(!chosen.contains(&lines[5]) && !chosen.contains(&lines[6]));
            }
        }
        assert!(whole > 0);
    }

    #[test]
    fn a_fatal_names_the_one_thing_most_wrong() {
        let (fail, buried) = (PASS.replace("PASS", "FAIL"), format!("printed{PASS}"));
        let cases: &[(&[&str], i32, &str)] = &[
            (&[START, PASS, "{\"note\": 1}", &fail, END], 1, ""),
            (&[START, PASS, PASS, END], 1, "the worker exited with status 1, after 2 results"),
            (&[START, PASS, &fail, END], 2, "the worker exited with status 2, after 2 results"),
            (&[START, r#"{"event":"FATAL","error":"no disk"}"#], 2, "no disk"),
            (&[PASS, PASS, END], 0, "the worker sent no SUITE_START"),
            (&[START, PASS, PASS], 0, "the worker ended without SUITE_END, after 2 results"),
            (&[&START.replace('2', "0"), END], 0, "the worker has no tests"),
            (&[START, PASS, "noise", END], 0, "the worker announced 2 tests but reported 1"),
            (
                &[START, &buried, "noise", PASS, END],
                0,
                "the worker announced 2 tests but reported 1; an event must be JSON on a line of its own",
            ),
        ];
        let fatal =
            |lines: &[&str], status| Stream::read(lines.join("\n").as_bytes()).fatal(&Ok(Ending::Status(status)));
        for (lines, status, words) in cases {
            assert_eq!(fatal(lines, *status).unwrap_or_default(), *words);
        }
        // An event that is spread over lines may have been a FATAL.
        let spread = fatal(&[START, PASS, r#"{"event":"FATAL","#, r#""error":"x"}"#, PASS, END], 0);
        assert!(spread.unwrap().starts_with("the event on line 3 of its output is not JSON"));
    }

    #[test]
    fn a_selector_keeps_a_test_a_group_or_a_glob_and_must_match() {
        let kept = |only: &[&str]| {
            let mut tests =
                ["a/1", "a/2", "ab", "*"].map(|name| (name.into(), outcome(Status::Pass, ""), vec![])).into();
            let problem = select(&mut tests, &only.iter().map(|it| it.to_string()).collect::<Vec<_>>());
            (tests.into_iter().map(|(name, ..)| name).collect::<Vec<_>>().join(" "), problem.is_some())
        };
        assert_eq!(kept(&["a/"]), ("a/1 a/2".into(), false));
        assert_eq!(kept(&["ab", "*/2"]), ("a/2 ab".into(), false));
        assert_eq!(kept(&["*", "b"]), ("*".into(), true));
    }

    #[test]
    fn stderr_goes_with_the_first_failure_and_the_last_result_and_a_fatal_is_safe_to_print() {
        let fail = PASS.replace("PASS", "FAIL");
        let stream = Stream::read([PASS, "said", &fail, &fail, PASS].join("\n").as_bytes());
        let process = StepRecord { stderr: excerpt(b"oops"), duration_ms: 8.0, ..StepRecord::default() };
        let Report::Parts { parts, fatal } = parts(stream, Some("a\x1b\nb\n".into()), &process, &[]) else { panic!() };
        let seen = parts.iter().map(|(_, it)| (it.steps[0].stdout.size, it.steps[0].stderr.size, it.duration_ms));
        assert_eq!(seen.collect::<Vec<_>>(), [(0, 0, 2.0), (5, 4, 2.0), (0, 0, 2.0), (0, 4, 2.0)]);
        assert_eq!(fatal.unwrap().0, "a␛\nb");
    }
}
