//! A run that is written as a table of verdicts.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::grade::exact::Fraction;
use crate::grade::{Class, Policy, Scores, State, Submission};
use crate::model::{
    Bundle, Cause, Circumstance, Closing, Excerpt, Identity, Marker, Outcome, Sample, Seconds, StepRecord, Suite,
    TestResult, Timing, Unsteady, Words,
};
use crate::run::Run;
use crate::util::problem::Problem;

#[derive(Clone)]
pub struct Table {
    header: Value,
    tests: Vec<Identity>,
    rows: String,
    pub closing: Closing,
}

/// A confined tournament whose solution is `ref`. The `rows` are as in `ref ..., a .F., a:llvm FF.`: an executable,
/// perhaps a toolchain, and a letter of `outcome` for each test. A dash stands for a job that the run lacks.
pub fn table(ids: &str, rows: &str) -> Table {
    let sandbox = json!({"mode": "auto", "namespaces": true, "landlock": 0, "seccomp": true, "gaps": []});
    let header = json!({
        "format": 1, "version": "", "mode": "tournament", "solution": "ref", "planned": 0, "options": [], "sandbox": sandbox,
    });
    let test = |id: &str| {
        let package = id.split_once('/').unwrap_or_default().0;
        Identity { id: id.into(), package: package.into(), ..Identity::default() }
    };
    Table { header, tests: ids.split(' ').map(test).collect(), rows: rows.into(), closing: Closing::default() }
}

fn outcome(letter: char) -> Outcome<Words> {
    let marker = match letter {
        '.' | '1'..='9' => Marker::Pass,
        // An error test, and a known failure.
        'e' | 'x' => Marker::ErrorPass,
        // A plain failure, one with half credit, and one that the sandbox may have caused.
        'F' | 'h' | 'D' => Marker::Fail,
        // A timeout, and one on an overloaded machine.
        'T' | 'O' => Marker::Timeout,
        'S' => Marker::Skip,
        'I' => Marker::Invalid,
        'E' => Marker::Error,
        'C' => Marker::Cancelled,
        _ => panic!("`{letter}` is no verdict"),
    };
    let mut outcome = Outcome { expected: Excerpt::of(b"1", 1), ..Outcome::new(marker).in_words() };
    outcome.why.reason = "why".into();
    match letter {
        'x' => outcome.why.cause = Some(Cause::ExpectedFailure),
        'h' => outcome.score = Some(0.5),
        'D' => (outcome.why.circumstance, outcome.why.help) = (Some(Circumstance::Denial), Some("allow it".into())),
        'O' => outcome.why.circumstance = Some(Circumstance::Overload),
        _ => {}
    }
    // A digit is a right answer that took so many milliseconds.
    if let Some(time) = letter.to_digit(10) {
        let sample = Sample { duration_ms: time.into(), cpu_ms: None, peak_memory: None };
        outcome.steps.push(StepRecord::default());
        outcome.timing = Some(Box::new(Timing { timeout: Seconds::default(), steps: vec![vec![sample]] }));
    }
    outcome
}

impl Table {
    pub fn with(mut self, key: &str, value: Value) -> Self {
        self.header[key] = value;
        self
    }

    /// Changes each test whose id starts with `start`.
    pub fn tests(mut self, start: &str, change: impl Fn(&mut Identity)) -> Self {
        self.tests.iter_mut().filter(|test| test.id.starts_with(start)).for_each(change);
        self
    }

    /// A section of the tests in the folder `ref/NAME`. `flag` is a key that is true, if any.
    pub fn section(mut self, name: &str, points: u32, flag: &str) -> Self {
        let mut sections = self.header["sections"].as_array().cloned().unwrap_or_default();
        sections.push(json!({"name": name, "points": points, flag: true}));
        self.header["sections"] = sections.into();
        self.tests(&format!("ref/{name}/"), |test| test.section = Some(name.into()))
    }

    pub fn unsteady(mut self, executable: &str, id: &str) -> Self {
        let (executable, id) = (executable.into(), id.into());
        self.closing.unsteady.push(Unsteady { executable, toolchain: "run".into(), id, passes: 1, runs: 2 });
        self
    }

    /// Records the hash of team `a`'s program, and the shard if it is one.
    pub fn made(self, hash: &str, shard: Value) -> Self {
        let names = json!({"runtime": [], "lineless": []});
        let rules = json!({"timeout": 2, "output_limit": 1, "error_match": "name", "error_names": names});
        let executables = json!({"a": {"program": hash, "inputs": []}});
        self.with("provenance", json!({"rules": rules, "executables": executables, "jobs": "", "shard": shard}))
    }

    pub fn run(&self) -> Run {
        let mut run = Run::new(Arc::new(serde_json::from_value(self.header.clone()).unwrap()));
        for (name, letters) in self.rows.split(", ").map(|row| row.split_once(' ').unwrap()) {
            let (executable, toolchain) = name.split_once(':').unwrap_or((name, "run"));
            let (executable, toolchain) = (Some(executable.into()), Some(toolchain.into()));
            let bundle = Arc::new(Bundle { bundle: name.into(), executable, toolchain, ..Bundle::default() });
            let letters = letters.replace(' ', "");
            assert_eq!(letters.len(), self.tests.len(), "the row of {name}");
            run.start_bundle(bundle.clone());
            run.start_suite(Suite { suite: String::new(), package: String::new(), count: letters.len() });
            for (test, letter) in self.tests.iter().zip(letters.chars()).filter(|(_, letter)| *letter != '-') {
                let (identity, bundle, outcome) = (Arc::new(test.clone()), bundle.clone(), outcome(letter));
                let status = outcome.marker.status();
                run.add_result(TestResult { identity, line: 1, bundle, status, position: None, outcome });
            }
        }
        run.end(self.closing.clone());
        run
    }

    pub fn scored(&self, text: &str) -> Scores {
        self.in_class(text, &Class::default())
    }

    pub fn in_class(&self, text: &str, class: &Class) -> Scores {
        Scores::of(&self.run(), &policy(text), class).unwrap()
    }
}

pub fn policy(text: &str) -> Policy {
    Policy::from_text("policy.toml".into(), text.into()).unwrap()
}

/// A class in which team `a` has this submission.
pub fn class(state: State, late_hours: f64) -> Class {
    let submission = Submission { status: "status".into(), state, late_hours };
    Class { submissions: [("a".into(), submission)].into(), ..Class::default() }
}

pub fn exactly<'a>(numbers: impl IntoIterator<Item = &'a Fraction>) -> String {
    numbers.into_iter().map(Fraction::to_string).collect::<Vec<_>>().join(" ")
}

/// Each team's mark or, if there are none, the codes of the problems that stop them.
pub fn marks(scores: &Scores) -> String {
    exactly(scores.grades.iter().map(|grade| &grade.mark)) + &codes(&scores.problems)
}

pub fn codes(problems: &[Problem]) -> String {
    problems.iter().map(|problem| &*problem.code).collect::<Vec<_>>().join(" ")
}

/// Asserts that there is just one problem, and that its message or its help has these words.
#[track_caller]
pub fn assert_says(problems: &[Problem], words: &str) {
    let said: Vec<_> = problems.iter().map(|problem| format!("{}; {}", problem.message, problem.help)).collect();
    assert!(said.len() == 1 && said[0].contains(words), "{said:?} should say `{words}`");
}
