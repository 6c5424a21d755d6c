//! From how a job's last step ended to its verdict.

use std::io;

use memchr::memmem;
use regex::bytes::NoExpand;

use super::errors::{self, NamedError};
use super::{LastStep, diagnostics, exact, explain, leaks, mention, patterns, status};
use crate::model::{
    Checker, Command, Ending, ErrorMatch, ErrorNames, Excerpt, Expectation, ExpectedFile, Marker, Method, Origin,
    Outcome, OutputRule, Patterns, Payload, Reason, Redaction, StatedEnd, StepRecord, Words,
};
use crate::util::blob::Blob;
use crate::util::text::shortened;

/// How much of the expected output is searched for an error's name.
const SEARCHED: usize = 1 << 20;

const REPORT_ERROR: &str = "print the error to stderr and exit non-zero";

pub struct Judge<'a> {
    pub expectation: &'a Expectation,
    pub expected: Blob,
    pub rule: ErrorMatch,
    names: &'a ErrorNames,
}

impl<'a> Judge<'a> {
    pub fn new(expectation: &'a Expectation, rule: ErrorMatch, names: &'a ErrorNames) -> io::Result<Self> {
        Ok(Self { expectation, expected: Blob::of(&expectation.output)?, rule, names })
    }

    /// The least output limit that lets a right answer pass, and a nearly right one get a diff.
    pub fn least_output_limit(&self) -> u64 {
        self.expected.size() + self.expected.size() / 2
    }

    /// `check` judges the output of steps that ended as they should, where a checker program has to.
    pub fn verdict<E: From<io::Error>>(
        &self,
        last: &LastStep,
        check: impl FnOnce(&Checker) -> Result<Outcome, E>,
    ) -> Result<Outcome, E> {
        let (LastStep { command, product, stderr, .. }, stated) = (last, self.expectation.end.as_ref());
        let ending = match last.ending.clone() {
            Ok(ending) => ending,
            Err(reason) => return Ok(self.showing(reason.into(), product)?),
        };
        if leaks::is_told_by_status(last) {
            // Valgrind's status hides the program's own, so judge it both as an error test and as an output test.
            let as_error = self.error(command, Ending::Status(1), product, stderr)?;
            let as_output = self.output(product)?;
            let beneath = if as_output.is_failure() && !as_error.is_failure() { as_error } else { as_output };
            return Ok(leaks::add_finding(beneath, Reason::Leak { step: command.name.clone(), gist: None }));
        }
        if let Some(reason) = stated.and_then(|stated| status::wrong_exit(last, ending, &stated.exit)) {
            return Ok(self.showing(reason.into(), product)?);
        }
        if stated.is_none() && ending != Ending::Status(0) {
            return Ok(self.error(command, ending, product, stderr)?);
        }
        let outcome = match &self.expectation.comparison.method {
            Method::Checker(checker) if self.compares_output() => check(checker)?,
            _ => self.output(product)?,
        };
        match stated {
            Some(stated) if !outcome.is_failure() || outcome.score.is_some() => {
                Ok(self.stderr(stated, stderr)?.unwrap_or(outcome))
            }
            _ => Ok(outcome),
        }
    }

    pub fn compares_output(&self) -> bool {
        !matches!(self.expectation.rule, OutputRule::Ignored | OutputRule::Taken)
    }

    /// The verdict, if the test skipped itself. A program that then crashes, or fails in another way, has not.
    pub fn skipped(&self, last: &LastStep) -> io::Result<Option<Outcome>> {
        let (Some(skip), Ok(ending)) = (&self.expectation.skip, last.ending.clone()) else { return Ok(None) };
        let is_usual =
            ending == Ending::Status(0) || self.expectation.end.as_ref().is_some_and(|end| end.exit.admits(ending));
        if !skip.exit.as_ref().map_or(is_usual, |exit| exit.admits(ending)) {
            return Ok(None);
        }
        let printed = last.product.read_all()?;
        let why = match skip.stdout.as_ref().map(|pattern| pattern.find(&printed)) {
            Some(None) => return Ok(None),
            Some(Some(found)) => format!("it printed `{}`", shortened(found.as_bytes().trim_ascii())),
            None => format!("it {ending}"),
        };
        let reason = match skip.is_refused {
            true => Reason::Mismatch { what: format!("a skipped test earns nothing, and {why}"), help: None },
            false => Reason::Skipped(format!("the test skipped itself: {why}")),
        };
        self.showing(reason.into(), &last.product).map(Some)
    }

    /// The failure, if the diagnostics are not the expected ones. `earlier` are the steps before the last.
    pub fn diagnostics(&self, last: &LastStep, earlier: &[StepRecord]) -> io::Result<Option<Outcome>> {
        let rules = &self.expectation.diagnostics;
        // A crash or a hang says more than the diagnostics that it cut short.
        if rules.is_empty() || !matches!(last.ending, Ok(Ending::Status(_))) {
            return Ok(None);
        }
        if let Some(step) = earlier.iter().find(|step| !step.stderr.reaches_end()) {
            let (name, limit) = (&step.name, crate::model::Size(step.stderr.bytes().len() as u64));
            let why =
                format!("step `{name}` wrote over {limit} to stderr, which is too much to search for diagnostics");
            return Ok(Some(Reason::Diagnostics(why).into()));
        }
        // Linters print them to stdout. Where that is compared, it is the program's own output.
        let in_stdout = self.expectation.merges_stderr || !self.compares_output();
        let (said, printed) = (last.stderr.read_all()?, in_stdout.then(|| last.product.read_all()).transpose()?);
        let texts = earlier.iter().map(|step| step.stderr.bytes()).chain([&*said]).chain(printed.as_deref());
        let shown = if said.is_empty() && in_stdout { &last.product } else { &last.stderr };
        diagnostics::fault(rules, &texts.collect::<Vec<_>>())
            .map(|reason| Ok(Outcome { actual: shown.head(Excerpt::OF_RESULT)?, ..reason.into() }))
            .transpose()
    }

    /// What to expect in place of `expected`, so that `actual` passes. The error says why nothing can be.
    pub fn blessed(&self, expected: &Blob, actual: &Blob) -> io::Result<Result<Vec<u8>, String>> {
        let steady = self.redacted(actual)?.as_ref().unwrap_or(actual).read_all()?.into_owned();
        Ok(match &self.expectation.comparison.patterns {
            Some(patterns) => patterns::blessed(&expected.read_all()?, steady, patterns),
            None => Ok(steady),
        })
    }

    pub fn showing(&self, outcome: Outcome, actual: &Blob) -> io::Result<Outcome> {
        Ok(Outcome {
            expected: self.expected.head(Excerpt::OF_RESULT)?,
            actual: actual.head(Excerpt::OF_RESULT)?,
            ..outcome
        })
    }

    /// None if nothing is to be redacted.
    pub fn redacted(&self, output: &Blob) -> io::Result<Option<Blob>> {
        let redactions = &self.expectation.comparison.redactions;
        (!redactions.is_empty()).then(|| Ok(Blob::Held(redact(&output.read_all()?, redactions)))).transpose()
    }

    /// The expected side may be written with its redactions made, or not.
    fn compare(&self, method: &Method, expected: &Blob, actual: &Blob, origin: &Origin) -> io::Result<Outcome> {
        let compare = |expected: &Blob, actual: &Blob| match &self.expectation.comparison.patterns {
            Some(patterns) => compare_with(patterns, expected, actual, origin),
            None => compare(method, expected, actual, origin),
        };
        let Some(actual) = self.redacted(actual)? else { return compare(expected, actual) };
        match (compare(expected, &actual)?, self.redacted(expected)?) {
            (outcome, Some(expected)) if outcome.is_failure() => compare(&expected, &actual),
            (outcome, _) => Ok(outcome),
        }
    }

    /// The steps ended as they should.
    fn output(&self, actual: &Blob) -> io::Result<Outcome> {
        if !self.compares_output() {
            return self.showing(Outcome::new(Marker::Pass), actual);
        }
        let outcome =
            self.compare(&self.expectation.comparison.method, &self.expected, actual, &self.expectation.origin)?;
        // One short line that states an error is an error test, whatever was printed.
        let Outcome { expected, actual, .. } = &outcome;
        let is_error_test = outcome.is_failure()
            && self.expectation.end.is_none()
            && expected.size < 200
            && !expected.bytes().trim_ascii().contains(&b'\n')
            && mention::states_error(expected.bytes());
        let error = is_error_test.then(|| NamedError::find(expected.bytes())).flatten();
        let Some(error) = error else { return Ok(outcome) };
        let printed =
            if NamedError::find(actual.bytes()).is_some() { ", and the error went to the output" } else { "" };
        Ok(outcome.overruled(Reason::Mismatch {
            what: format!("the test expects {error}, but the program exited with status 0{printed}"),
            help: Some(REPORT_ERROR.into()),
        }))
    }

    /// The failure, if a file that the program wrote is not as the test states.
    pub fn file(&self, file: &ExpectedFile, written: &Blob) -> io::Result<Option<Outcome>> {
        let ExpectedFile { name, answer, is_stated } = file;
        let answers_name = answer.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if !is_stated {
            let help = Some(format!("if that is right, add `{answers_name}`, or make it with `gantlet bless`"));
            let reason = Reason::Mismatch {
                what: format!("the program wrote `{name}`, but the test expects no such file"),
                help,
            };
            return Ok(Some(Outcome { actual: written.head(Excerpt::OF_RESULT)?, ..reason.into() }));
        }
        let (expected, origin) = (Blob::of(&Payload::File(answer.clone()))?, Origin::File { name: answers_name });
        let outcome = self.compare(&self.expectation.comparison.method, &expected, written, &origin)?;
        let Words { reason, help, .. } = outcome.words();
        let reason = Reason::Mismatch { what: format!("in the file `{name}`, {reason}"), help };
        Ok(outcome.is_failure().then(|| outcome.overruled(reason)))
    }

    /// The failure, if stderr is not as the test states.
    pub fn stderr(&self, stated: &StatedEnd, stderr: &Blob) -> io::Result<Option<Outcome>> {
        if let Some(expected) = &stated.stderr_is {
            let outcome = self.compare(
                &self.expectation.comparison.method,
                &Blob::of(expected)?,
                stderr,
                &Origin::File { name: "its stderr file".into() },
            )?;
            let reason = Reason::WrongStderr(format!("in stderr, {}", outcome.words().reason));
            return Ok(outcome.is_failure().then(|| outcome.overruled(reason)));
        }
        let redacted = self.redacted(stderr)?.unwrap_or_default();
        let forms = [stderr.read_all()?, redacted.read_all()?];
        let lacking =
            stated.stderr_holds.iter().find(|text| forms.iter().all(|form| memmem::find(form, &text.0).is_none()));
        lacking
            .map(|text| {
                self.showing(Reason::WrongStderr(format!("stderr lacks `{}`", shortened(&text.0))).into(), stderr)
            })
            .transpose()
    }

    /// A step exited non-zero or was killed by a signal.
    fn error(&self, command: &Command, ending: Ending, stdout: &Blob, stderr: &Blob) -> io::Result<Outcome> {
        let (rule, names) = (&self.rule, self.names);
        let (wanted, said, printed) = (self.expected.read(0, SEARCHED)?, stderr.read_all()?, stdout.read_all()?);
        let (named, produced) = (NamedError::find(&wanted), NamedError::find(&said));
        let compared = (*rule == ErrorMatch::Exact)
            .then(|| self.compare(&Method::Exact, &self.expected, stderr, &self.expectation.origin))
            .transpose()?;
        let (method, redactions) = (&self.expectation.comparison.method, &self.expectation.comparison.redactions);
        let steady = (!redactions.is_empty()).then(|| [&wanted, &printed, &said].map(|it| redact(it, redactions)));
        let is_met = |rule| {
            mention::is_met(&wanted, &printed, &said, rule, method)
                || steady.iter().any(|[wanted, printed, said]| mention::is_met(wanted, printed, said, rule, method))
        };
        let passes_under = |rule| match (rule, ending) {
            (ErrorMatch::Exact, Ending::Status(_)) => {
                // A test that expects nothing names no error, and must not pass for any silent failure.
                self.expected.size() > 0 && compared.as_ref().is_some_and(|outcome| outcome.marker == Marker::Pass)
            }
            (ErrorMatch::Course, _) | (_, Ending::Status(_)) => {
                errors::agree(&said, &wanted, rule, names) && is_met(rule)
            }
            _ => false,
        };
        let matches = passes_under(*rule);
        if matches && command.allow_error {
            return self.showing(Outcome::new(Marker::ErrorPass), stderr);
        }

        let is_mention = named.is_some() && !is_met(*rule);
        let expected = named.filter(|_| !is_mention);
        let mut detail = match (&expected, &produced) {
            _ if matches => ", which the config does not allow for this step".into(),
            _ if compared.as_ref().is_some_and(|outcome| outcome.first_difference.is_some())
                && self.expected.size() > 0 =>
            {
                ", and its stderr is not exactly the expected text".into()
            }
            _ if is_mention => ", and did not print all that the test expects".into(),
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
            _ if matches => Some(
                "a test may expect this step to fail only if the config gives the step \
                 `allow_error = true` (in JSON, `allowError`)"
                    .into(),
            ),
            _ if is_mention && compared.is_none() && produced.is_some() => {
                Some("if this is an error test, expect only the error, as in `TypeError on line 3`".into())
            }
            Ending::Signal(_) if expected.is_some() && produced.is_some() => {
                Some("report the error, then exit non-zero rather than crash".into())
            }
            _ if expected.is_some() && produced.is_none() && NamedError::find(&printed).is_some() => {
                Some(format!("the error went to stdout; {REPORT_ERROR}"))
            }
            _ if expected.is_none() && compared.is_none() && self.is_expected(stderr)? => Some(
                "stderr is the expected text, but that has no word that ends in `Error`; use `--error-match exact`"
                    .into(),
            ),
            _ => None,
        };
        let verdict = Outcome::from(Reason::WrongError { step: command.name.clone(), ending, detail, help });
        match compared {
            Some(Outcome { expected, actual, first_difference, .. }) => {
                Ok(Outcome { expected, actual, first_difference, ..verdict })
            }
            None => self.showing(verdict, stderr),
        }
    }

    fn is_expected(&self, stderr: &Blob) -> io::Result<bool> {
        let wanted = self.expected.read(0, SEARCHED)?;
        Ok(!wanted.trim_ascii().is_empty() && wanted.trim_ascii() == stderr.read(0, SEARCHED)?.trim_ascii())
    }
}

/// Replaces what varies from run to run.
fn redact(output: &[u8], redactions: &[Redaction]) -> Vec<u8> {
    let replace = |bytes: Vec<u8>, Redaction { pattern, with }: &Redaction| {
        pattern.replace_all(&bytes, NoExpand(with.as_bytes())).into_owned()
    };
    redactions.iter().fold(output.into(), replace)
}

/// The diff shows only the lines that differ, since each pattern that matched is replaced by what it matched.
fn compare_with(patterns: &Patterns, expected: &Blob, actual: &Blob, origin: &Origin) -> io::Result<Outcome> {
    let (fits, filled_in) = match patterns::Expected::new(&expected.read_all()?, patterns) {
        Ok(Some(expected)) => expected.filled_in(&actual.read_all()?),
        Ok(None) => return compare(&Method::Exact, expected, actual, origin),
        Err(problem) => {
            let help = "to match a special character literally, put a backslash before it".into();
            return Ok(Reason::Invalid { place: None, problem, help }.into());
        }
    };
    let outcome = compare(&Method::Exact, &Blob::Held(filled_in), actual, origin)?;
    let what = "the output has the text of a pattern, and not what the pattern matches".into();
    Ok(if fits || outcome.is_failure() { outcome } else { outcome.overruled(Reason::Mismatch { what, help: None }) })
}

fn compare(method: &Method, expected: &Blob, actual: &Blob, origin: &Origin) -> io::Result<Outcome> {
    let mut first_difference = exact::first_difference(expected, actual)?;
    let excerpts = exact::excerpts(expected, actual, first_difference)?;
    let reason = match (first_difference, method) {
        (None, _) => None,
        (Some(at), Method::Tokens(tokens)) => {
            let difference = tokens.first_difference(&expected.read_all()?, &actual.read_all()?);
            // A diff that starts at a tolerated difference would point at the wrong thing.
            first_difference = difference.as_ref().filter(|difference| difference.line == at.line).map(|_| at);
            difference.map(|difference| Reason::Mismatch { what: difference.what, help: None })
        }
        (Some(at), _) => Some(explain::mismatch(&excerpts.0, &excerpts.1, at, origin)),
    };
    let verdict = reason.map_or(Outcome::new(Marker::Pass), Outcome::from);
    Ok(Outcome { expected: excerpts.0, actual: excerpts.1, first_difference, ..verdict })
}
