//! The cases in a report of JUnit XML or TAP. A report that breaks off gives the cases before that.

mod tap;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use serde::Deserialize;

use super::status::LONGEST_NAME;
use crate::model::{Excerpt, Marker, Outcome, Reason, StepRecord};
use crate::util::text::cut_to;
pub use tap::tap;

/// The cases after these are not read.
pub const MOST_CASES: usize = 100_000;

#[derive(Debug, Clone, Copy, Default, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    #[default]
    Passed,
    Skipped,
    Failed,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Reported {
    pub class: String,
    pub name: String,
    pub state: State,
    pub message: String,
    /// More than the message says, such as a stack trace.
    pub detail: String,
    pub stdout: String,
    pub stderr: String,
    pub seconds: f64,
    #[serde(skip)]
    pub is_to_do: bool,
}

impl Reported {
    pub fn key(&self) -> String {
        let tidy = |text: &str| cut_to(LONGEST_NAME, text.trim().replace(char::is_control, " ").as_bytes());
        // JUnit 5 puts brackets after a method's name.
        let name = Some(tidy(self.name.strip_suffix("()").unwrap_or(&self.name))).filter(|name| !name.is_empty());
        let name = name.unwrap_or("test".into());
        if self.class.is_empty() { name } else { format!("{}\n{name}", tidy(&self.class)) }
    }

    /// `process` is the step that reported it, without its output. An error in a case is the program's failure.
    pub fn outcome(&self, process: &StepRecord) -> Outcome {
        let (message, detail) = (self.message.trim(), self.detail.trim_matches('\n').trim_end());
        let first_line = [message, detail].into_iter().find_map(|text| text.trim().lines().next());
        let headline = |otherwise: &str| cut_to(1000, first_line.unwrap_or(otherwise).as_bytes());
        let verdict = match self.state {
            State::Passed => Outcome::new(Marker::Pass),
            State::Skipped => Outcome {
                actual: Excerpt::of(detail.as_bytes(), Excerpt::OF_RESULT),
                ..Reason::Skipped(headline("the test was skipped")).into()
            },
            State::Failed => {
                // Each line is a search of the whole detail.
                const MOST_SEARCHES: usize = 200;
                let mut lines = message.lines().enumerate();
                let is_repeated = detail.contains(message)
                    || lines.all(|(at, line)| at < MOST_SEARCHES && detail.contains(line.trim()));
                let whole = if is_repeated { detail.into() } else { format!("{message}\n{detail}") };
                let reason = Reason::Reported { message: headline("the test failed"), is_error: false };
                Outcome { actual: Excerpt::of(whole.trim_end().as_bytes(), Excerpt::OF_RESULT), ..reason.into() }
            }
        };
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|text| Excerpt::of(text.as_bytes(), Excerpt::OF_STEP));
        let seconds = if (0.0..1e9).contains(&self.seconds) { self.seconds } else { 0.0 };
        Outcome { steps: vec![StepRecord { stdout, stderr, ..process.clone() }], duration_ms: seconds * 1e3, ..verdict }
    }
}

/// Adds the cases to `cases`, and says what is wrong with the report, if anything is.
pub fn junit(xml: &str, cases: &mut Vec<Reported>) -> Option<String> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().allow_dangling_amp = true;
    // Sums and lengths in the report are not trusted, so only its structure shows that it is whole.
    let (mut open, mut depth, mut stray, start) = (None::<Reported>, 0_usize, None, cases.len());
    let mut claims_failures = false;
    loop {
        let (tag, has_content) = match reader.read_event() {
            Ok(Event::Start(tag)) => (tag, true),
            Ok(Event::Empty(tag)) => (tag, false),
            Ok(Event::End(tag)) => {
                depth = depth.saturating_sub(1);
                cases.extend(open.take_if(|_| tag.name().as_ref() == "testcase"));
                continue;
            }
            Ok(Event::Eof) if depth > 0 => return Some("its XML report breaks off".into()),
            Ok(Event::Eof) => {
                let is_unexplained =
                    claims_failures && cases[start..].iter().all(|it| it.state != State::Failed && !it.is_to_do);
                return stray
                    .or(is_unexplained.then(|| "its XML report counts a failure that is in none of its cases".into()));
            }
            Ok(_) => continue,
            Err(error) => return Some(format!("its XML report is damaged: {error}")),
        };
        if open.is_none() {
            claims_failures |=
                ["failures", "errors"].iter().any(|it| attribute(&tag, it).parse().is_ok_and(|it: u64| it > 0));
            if matches!(tag.name().as_ref(), "failure" | "error") {
                stray = Some(format!(
                    "a suite failed outside its cases: {}",
                    cut_to(1000, attribute(&tag, "message").as_bytes())
                ));
            }
        }
        match (tag.name().as_ref(), &mut open) {
            ("testcase", None) if cases.len() >= MOST_CASES => return Some(too_many()),
            ("testcase", None) if has_content => (open, depth) = (Some(junit_case(&tag)), depth + 1),
            ("testcase", None) => cases.push(junit_case(&tag)),
            (kind @ ("failure" | "error" | "skipped" | "system-out" | "system-err"), Some(case)) => {
                let text = match has_content.then(|| reader.read_text(tag.name())).transpose() {
                    Ok(text) => text.map(|text| content(&text)).unwrap_or_default(),
                    Err(error) => return Some(format!("its XML report is damaged: {error}")),
                };
                match kind {
                    "system-out" => case.stdout += &text,
                    "system-err" => case.stderr += &text,
                    _ => case.add(if kind == "skipped" { State::Skipped } else { State::Failed }, &tag, &text),
                }
            }
            _ => depth += usize::from(has_content),
        }
    }
}

fn too_many() -> String {
    format!("it reports over {MOST_CASES} cases, which is the limit")
}

impl Reported {
    fn add(&mut self, state: State, tag: &BytesStart, text: &str) {
        if state > self.state || self.message.is_empty() {
            self.message = attribute(tag, "message");
        }
        // Node gives a failure too, for a test that is yet to be done.
        self.is_to_do |= state == State::Skipped && attribute(tag, "type") == "todo";
        if state > self.state || self.is_to_do {
            self.state = if self.is_to_do { State::Skipped } else { state };
        }
        // These frames are the framework's own, and would bury the few that are the program's.
        const FRAMEWORK: [&str; 4] = ["at org.junit.", "at java.base/", "at jdk.internal.", "at org.opentest4j."];
        let lines = text.lines().filter(|line| !FRAMEWORK.iter().any(|start| line.trim_start().starts_with(start)));
        self.detail.extend(lines.flat_map(|line| [line, "\n"]));
    }
}

fn junit_case(tag: &BytesStart) -> Reported {
    // GoogleTest and CTest can say these things in an attribute alone.
    let state = match attribute(tag, "status").as_str() {
        "notrun" | "disabled" | "skipped" => State::Skipped,
        "fail" | "failed" => State::Failed,
        _ => State::Passed,
    };
    let seconds = attribute(tag, "time").parse().unwrap_or_default();
    Reported { class: attribute(tag, "classname"), name: attribute(tag, "name"), state, seconds, ..Reported::default() }
}

fn unescaped(text: &str) -> String {
    unescape(text).unwrap_or(text.into()).into_owned()
}

fn attribute(tag: &BytesStart, name: &str) -> String {
    tag.try_get_attribute(name).ok().flatten().map(|found| unescaped(&found.value)).unwrap_or_default()
}

/// An element's text, from its source.
fn content(mut source: &str) -> String {
    let mut text = String::new();
    while let Some((before, rest)) = source.split_once("<![CDATA[") {
        let (literal, after) = rest.split_once("]]>").unwrap_or((rest, ""));
        text.extend([&unescaped(before), literal]);
        source = after;
    }
    text + &unescaped(source)
}

#[cfg(test)]
mod tests {
    use super::*;

    const XML: &str = r#"<?xml version="1.0"?><testsuites><testsuite><testcase classname="A" name="adds()"/>
        <testcase classname="A" name="b &lt; c"><failure message="x&#10;y">one <![CDATA[<two>]]></failure></testcase>
        <testcase name="c"><skipped/></testcase><testcase name="d"><error/><skipped/></testcase>
        </testsuite></testsuites>"#;

    fn states(cases: &[Reported]) -> Vec<(String, State)> {
        cases.iter().map(|case| (case.key(), case.state)).collect()
    }

    #[test]
    fn xml_cut_anywhere_never_passes_a_case_that_failed() {
        let mut whole = Vec::new();
        assert_eq!(junit(XML, &mut whole), None);
        let wanted =
            [("A\nadds", State::Passed), ("A\nb < c", State::Failed), ("c", State::Skipped), ("d", State::Failed)];
        assert_eq!(states(&whole), wanted.map(|(key, state)| (key.to_owned(), state)));
        assert_eq!(whole[1].outcome(&StepRecord::default()).actual.bytes(), b"x\ny\none <two>");
        for length in XML.find("<testsuite>").unwrap()..XML.len() {
            let mut cases = Vec::new();
            assert!(junit(&XML[..length], &mut cases).is_some(), "at {length}");
            assert!(states(&whole).starts_with(&states(&cases)), "at {length}");
        }
    }

    #[test]
    fn a_failure_outside_every_case_is_a_fault_of_the_report() {
        for inside in [r#"><error message="teardown"/>"#, r#" failures="1">"#] {
            assert!(
                junit(&format!(r#"<testsuite{inside}<testcase name="a"/></testsuite>"#), &mut Vec::new()).is_some()
            );
        }
    }

    #[test]
    fn only_the_first_free_hash_starts_a_directive() {
        let mut cases = Vec::new();
        tap("not ok 1 a # b # TODO\nnot ok 2 a#b \\# c # TODO\nnot ok 3 # TODO\n", &mut cases, false);
        assert_eq!(
            cases.iter().map(|it| it.state).collect::<Vec<_>>(),
            [State::Failed, State::Skipped, State::Skipped]
        );
    }

    #[test]
    fn tap_has_names_directives_and_messages() {
        let text = "1..6\r\nok 1 - a\r\nokay\nnot ok 2 b\n# got 3\nok\nok 4 - c # SKIP later\n\
                    not ok 5 - d # skip\n    ok 1 - inner\n";
        let mut cases = Vec::new();
        assert_eq!(tap(text, &mut cases, false).unwrap(), "the tests planned 6 cases but reported 5");
        let (keys, states): (Vec<_>, Vec<_>) = states(&cases).into_iter().unzip();
        assert_eq!(keys, ["a", "b", "test 3", "c", "d"]);
        assert_eq!(states, [State::Passed, State::Failed, State::Passed, State::Skipped, State::Failed]);
        assert_eq!(cases[1].detail, "got 3\n");
    }

    fn only_case(inside: &str) -> Reported {
        let mut cases = Vec::new();
        assert_eq!(junit(&format!(r#"<s failures="0"><testcase time="1.5"{inside}</testcase></s>"#), &mut cases), None);
        cases.pop().unwrap()
    }

    #[test]
    fn a_case_has_its_worst_state_with_that_states_message() {
        for (inside, marker, reason) in [
            (">", Marker::Pass, ""),
            (r#" status="notrun">"#, Marker::Skip, "the test was skipped"),
            (r#" status="failed">"#, Marker::Fail, "the test failed"),
            (r#"><skipped message="later"/><failure message="wrong"/>"#, Marker::Fail, "wrong"),
            (r#"><failure message="first"/><error message="second"/><skipped message="x"/>"#, Marker::Fail, "first"),
            (r#"><skipped type="todo" message="later"/><failure/>"#, Marker::Skip, ""),
        ] {
            let outcome = only_case(inside).outcome(&StepRecord::default());
            assert_eq!((outcome.marker, outcome.duration_ms), (marker, 1500.0), "{inside}");
            assert!(outcome.words().reason.contains(reason), "{inside}");
        }
    }

    #[test]
    fn a_count_of_failures_is_explained_by_any_case_that_failed_or_is_to_do() {
        for inside in ["<failure/>", r#"<skipped type="todo"/>"#] {
            let xml = format!(r#"<testsuite failures="1"><testcase/><testcase>{inside}</testcase></testsuite>"#);
            assert_eq!(junit(&xml, &mut Vec::new()), None);
        }
    }
}
