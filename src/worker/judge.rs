//! From how a job's last step ended to its verdict.

use std::io;

use crate::blob::Blob;
use crate::compare::errors::NamedError;
use crate::compare::{exact, explain};
use crate::model::{Command, Ending, ErrorMatch, Excerpt, Expectation, Marker, Outcome, Reason};

/// How much of the expected output is searched for an error's name.
const SEARCHED: usize = 1 << 20;

pub struct Judge<'a> {
    expectation: &'a Expectation,
    expected: Blob,
}

impl<'a> Judge<'a> {
    pub fn new(expectation: &'a Expectation) -> io::Result<Self> {
        Ok(Self { expectation, expected: Blob::of(&expectation.output)? })
    }

    /// The least output limit that lets a right answer pass, and a nearly right one get a diff.
    pub fn room_needed(&self) -> u64 {
        self.expected.size() + self.expected.size() / 2
    }

    /// A job that ended with nothing to compare.
    pub fn cut_short(&self, reason: &Reason, so_far: &Blob) -> io::Result<Outcome> {
        self.showing(reason.into(), so_far)
    }

    fn showing(&self, outcome: Outcome, actual: &Blob) -> io::Result<Outcome> {
        Ok(Outcome {
            expected: self.expected.head(Excerpt::OF_RESULT)?,
            actual: actual.head(Excerpt::OF_RESULT)?,
            ..outcome
        })
    }

    /// Every step exited with 0.
    pub fn output(&self, actual: &Blob) -> io::Result<Outcome> {
        let first_difference = exact::first_difference(&self.expected, actual)?;
        let (expected, actual) = exact::excerpts(&self.expected, actual, first_difference)?;
        let verdict = first_difference.map_or(Outcome::new(Marker::Pass), |at| {
            let mut reason = explain::mismatch(&expected, &actual, at, &self.expectation.origin);
            // One short line that names an error is an error test, whatever was printed.
            let is_error_test = expected.size < 200 && !expected.bytes().trim_ascii().contains(&b'\n');
            let error = is_error_test.then(|| NamedError::find(expected.bytes())).flatten();
            if let Some(error) = error.filter(|_| NamedError::find(actual.bytes()).is_none()) {
                let what = format!("the test expects {error}, but every step exited with status 0");
                reason = Reason::Mismatch { what, help: Some("print the error to stderr and exit non-zero".into()) };
            }
            Outcome::from(&reason)
        });
        Ok(Outcome { expected, actual, first_difference, ..verdict })
    }

    /// A step exited non-zero or was killed by a signal.
    pub fn error(&self, command: &Command, ending: Ending, stderr: &Blob) -> io::Result<Outcome> {
        let Expectation { error_match: rule, error_names: names, .. } = self.expectation;
        let expected = NamedError::find(&self.expected.read(0, SEARCHED)?);
        let produced = NamedError::find(&stderr.read_all()?);
        let compared = (*rule == ErrorMatch::Exact).then(|| self.output(stderr)).transpose()?;
        let passes_under = |rule| match (rule, ending, produced.as_ref().zip(expected.as_ref())) {
            (ErrorMatch::Exact, Ending::Status(_), _) => {
                // A test that expects nothing names no error, and must not pass for any silent failure.
                self.expected.size() > 0 && compared.as_ref().is_some_and(|outcome| outcome.marker == Marker::Pass)
            }
            (ErrorMatch::Course, _, Some((produced, expected)))
            | (_, Ending::Status(_), Some((produced, expected))) => produced.satisfies(expected, rule, names),
            _ => false,
        };
        let matches = passes_under(*rule);
        if matches && command.allow_error {
            return self.showing(Outcome::new(Marker::ErrorPass), stderr);
        }

        let mut detail = match (&expected, &produced) {
            _ if matches => ", which the config does not allow for this step".into(),
            _ if compared.as_ref().is_some_and(|outcome| outcome.first_difference.is_some())
                && self.expected.size() > 0 =>
            {
                ", and its stderr is not exactly the expected text".into()
            }
            (Some(expected), Some(produced)) if expected == produced => format!(" after it reported {produced}"),
            (Some(expected), Some(produced)) => format!(" and reported {produced}, but the test expects {expected}"),
            (Some(expected), None) => format!(" and named no error on stderr, but the test expects {expected}"),
            (None, Some(produced)) => format!(" and reported {produced}, but the test expects no error"),
            (None, None) => String::new(),
        };
        if command.allow_error && passes_under(ErrorMatch::Course) {
            detail += "; it would pass under `--error-match course`";
        }
        let help = match ending {
            _ if matches => {
                Some("for error tests, set `allowError` (in TOML, `allow_error`) to true on the step".into())
            }
            Ending::Signal(_) if expected.is_some() && produced.is_some() => {
                Some("report the error, then exit non-zero rather than crash".into())
            }
            _ => None,
        };
        let verdict = Outcome::from(&Reason::WrongError { step: command.name.clone(), ending, detail, help });
        match compared {
            Some(Outcome { expected, actual, first_difference, .. }) => {
                Ok(Outcome { expected, actual, first_difference, ..verdict })
            }
            None => self.showing(verdict, stderr),
        }
    }

    /// Valgrind reported a finding, which hides the program's own exit status: either kind of pass may lie beneath.
    pub fn finding(&self, command: &Command, product: &Blob, stderr: &Blob) -> io::Result<Outcome> {
        let leak = Reason::Leak { step: command.name.clone() };
        let mut as_output = self.output(product)?;
        if !as_output.is_failure() {
            return self.cut_short(&leak, product);
        }
        if !self.error(command, Ending::Status(1), stderr)?.is_failure() {
            return self.cut_short(&leak, stderr);
        }
        as_output.reason += &format!("; also, {}", Outcome::from(&leak).reason);
        Ok(as_output)
    }
}
