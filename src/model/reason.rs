//! Every way in which a job can end other than in a plain pass, and the words for each.

use serde::{Deserialize, Serialize};

use super::{Breach, Cause, Marker, Seconds, Size, Spelling};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Reason {
    #[error("{what}")]
    Mismatch { what: String, help: Option<String> },
    #[error("step `{step}` {ending}{detail}")]
    WrongError { step: String, ending: Ending, detail: String, help: Option<String> },
    #[error("step `{step}` ran past the limit of {} s{}", limit.get(), if *overloaded { ", on an overloaded machine" } else { "" })]
    Timeout { step: String, limit: Seconds, overloaded: bool, is_own: bool },
    #[error("step `{step}` wrote more than the output limit of {limit} to {place}")]
    OutputLimit { step: String, place: String, limit: Size },
    #[error("step `{step}` {breach}")]
    OverLimit { step: String, breach: Breach, spelling: Spelling },
    #[error("step `{step}` did not write its output file `{name}`{detail}")]
    NoOutputFile { step: String, name: String, detail: String },
    #[error("step `{step}` could not start `{program}`: {cause}")]
    NotStarted { step: String, program: String, cause: String, help: Option<String>, under_test: bool },
    /// In a tournament, where it must not stop the other teams.
    #[error("there is nothing to run: {0}")]
    NoProgram(String),
    /// `gist` is None if valgrind told of it only by an exit status.
    #[error("{}", match gist {
        Some(gist) => format!("in step `{step}`, valgrind found: {gist}"),
        None => format!("valgrind found a leak or an invalid access in step `{step}`"),
    })]
    Leak { step: String, gist: Option<String> },
    #[error("{what}{}", said.as_ref().map(|said| format!(": {said}")).unwrap_or_default())]
    Unchecked { what: String, said: Option<String>, help: String },
    #[error("step `{step}` {ending}{detail}")]
    WrongExit { step: String, ending: Ending, detail: String },
    #[error("{0}")]
    WrongStderr(String),
    #[error("{0}")]
    Assertion(String),
    #[error("{what}")]
    NoSnapshot { what: String, help: String },
    #[error("blessed {0}")]
    Blessed(String),
    #[error("{hook} failed: {what}")]
    Hook { hook: String, what: String },
    #[error("the checker rejected the output{0}")]
    Rejected(String),
    #[error("the checker gave no verdict: {0}")]
    CheckerBroke(String),
    #[error("the interactor rejected the program{0}")]
    InteractorRejected(String),
    #[error("the interactor gave no verdict: {0}")]
    InteractorBroke(String),
    #[error("nothing in the output matches `ran_pattern`, so the case may not have run")]
    NotRun,
    #[error("the program also exits with 0 and prints this for a name that it lacks, so the case may not have run")]
    NameIgnored,
    #[error("it failed, as the test says it does{0}")]
    ExpectedFailure(String),
    /// `first` is why its first try failed.
    #[error("it passed on try {tries}, {} it failed: {first}", if *tries == 1 { "but later" } else { "after" })]
    Flaky { tries: u32, first: String },
    #[error("{0}")]
    Diagnostics(String),
    /// The reference executable gave no output that could be expected.
    #[error("the reference `{name}` gave no answer: {why}")]
    NoReference { name: String, why: String },
    #[error("it passed, but it is known to fail")]
    UnexpectedPass,
    #[error("cannot list the cases: {0}")]
    Listing(String),
    #[error("cannot build the target: {0}")]
    Build(String),
    /// Nothing of a submission could be tested. The step's output has the tool's own words.
    #[error("the code could not be built or loaded: {0}")]
    Unloadable(String),
    #[error("this test did not run: {0}")]
    NotReported(String),
    /// `share` is above 0 and below 1.
    #[error("the checker gave the output {}% of the points{said}", (share * 1e4).floor() / 1e2)]
    PartlyRight { share: f64, said: String },
    /// An event worker's own words for one of its tests.
    #[error("{message}")]
    Reported { message: String, is_error: bool },
    /// `place` is the name of the test's file and a line in it, if the problem has one.
    #[error("{}{problem}", place.as_ref().map(|(name, line)| format!("{name}:{line}: ")).unwrap_or_default())]
    Invalid { place: Option<(String, usize)>, problem: String, help: String },
    #[error("{0}")]
    Skipped(String),
    #[error("the run was stopped before this test finished")]
    Cancelled,
    #[error("the worker process died while it ran this test{0}")]
    WorkerDied(String),
    #[error("the sandbox may have made this test fail: {what}")]
    Confined { what: String, help: String },
    #[error("gantlet could not run this test: {0}")]
    Harness(String),
    /// Only a run alone can judge the job. The scheduler arranges one, so a user seldom sees this.
    #[error("gantlet could not run this test: other jobs left it short of time, memory or disk")]
    Starved,
}

impl Reason {
    pub fn of_harness(error: &std::io::Error) -> Self {
        Self::Harness(crate::util::text::cause(error))
    }

    pub fn kind(&self) -> (Marker, Cause) {
        use Marker::{Error, Fail};
        let of_ending =
            |ending: &Ending| if matches!(ending, Ending::Signal(_)) { Cause::Signal } else { Cause::ExitStatus };
        match self {
            Self::Mismatch { .. } => (Fail, Cause::Mismatch),
            Self::WrongError { ending, .. } => (Marker::ErrorFail, of_ending(ending)),
            Self::WrongExit { ending, .. } => (Fail, of_ending(ending)),
            Self::WrongStderr(_) => (Fail, Cause::Stderr),
            Self::Assertion(_) => (Fail, Cause::Assertion),
            Self::NoSnapshot { .. } => (Fail, Cause::NoSnapshot),
            Self::Blessed(_) => (Marker::Pass, Cause::Blessed),
            Self::Hook { .. } => (Error, Cause::Hook),
            Self::Rejected(_) | Self::InteractorRejected(_) | Self::PartlyRight { .. } => (Fail, Cause::Rejected),
            Self::CheckerBroke(_) | Self::InteractorBroke(_) => (Error, Cause::Checker),
            Self::NotRun | Self::NameIgnored | Self::NotReported(_) => (Fail, Cause::NotRun),
            Self::ExpectedFailure(_) => (Marker::ErrorPass, Cause::ExpectedFailure),
            Self::Flaky { .. } => (Marker::Flaky, Cause::Flaky),
            Self::Diagnostics(_) => (Fail, Cause::Diagnostics),
            Self::NoReference { .. } => (Error, Cause::Reference),
            Self::UnexpectedPass => (Fail, Cause::UnexpectedPass),
            Self::Listing(_) => (Fail, Cause::Listing),
            Self::Build(_) | Self::Unloadable(_) => (Fail, Cause::Build),
            Self::Reported { is_error, .. } => (if *is_error { Error } else { Fail }, Cause::Reported),
            Self::Timeout { .. } => (Marker::Timeout, Cause::Timeout),
            Self::OutputLimit { .. } => (Fail, Cause::OutputLimit),
            Self::OverLimit { breach, .. } => (Fail, breach.cause()),
            Self::NoOutputFile { .. } => (Fail, Cause::NoOutputFile),
            Self::NotStarted { under_test, .. } => (if *under_test { Fail } else { Error }, Cause::NotStarted),
            Self::NoProgram(_) => (Fail, Cause::NotStarted),
            Self::Leak { .. } => (Marker::Leak, Cause::Leak),
            Self::Unchecked { .. } => (Error, Cause::Valgrind),
            Self::Invalid { .. } => (Marker::Invalid, Cause::InvalidTest),
            Self::Skipped(_) => (Marker::Skip, Cause::Skipped),
            Self::Cancelled => (Marker::Cancelled, Cause::Cancelled),
            Self::WorkerDied(_) => (Error, Cause::WorkerDied),
            Self::Confined { .. } => (Error, Cause::Sandbox),
            Self::Harness(_) | Self::Starved => (Error, Cause::Harness),
        }
    }

    pub fn help(&self) -> Option<String> {
        match self {
            Self::Mismatch { help, .. } | Self::WrongError { help, .. } | Self::NotStarted { help, .. } => help.clone(),
            Self::OverLimit { breach, spelling, .. } => breach.help(*spelling),
            Self::Invalid { help, .. }
            | Self::NoSnapshot { help, .. }
            | Self::Confined { help, .. }
            | Self::Unchecked { help, .. } => Some(help.clone()),
            Self::Timeout { is_own: true, .. } => Some(
                "look for an endless loop; if it is only slow, raise the timeout that the test or its target sets"
                    .into(),
            ),

            Self::NotRun => Some("check that `run` selects this name, and whether it needs `escape`".into()),
            Self::NameIgnored => Some(
                "check that `run` is how the program selects one case; if it is, make the program exit non-zero for \
                 an unknown name, or print a line for each case that it runs"
                    .into(),
            ),
            Self::UnexpectedPass => Some("if the bug is fixed, remove the test's `XFAIL`".into()),
            Self::Timeout { .. } => Some("look for an endless loop; if it is only slow, raise --timeout".into()),
            Self::OutputLimit { .. } => {
                Some("look for an endless loop; if that much output is correct, raise --output-limit".into())
            }
            _ => None,
        }
    }
}

/// How a process ended by itself.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Ending {
    Status(i32),
    Signal(i32),
}

impl Ending {
    pub fn of(status: std::process::ExitStatus) -> Self {
        use std::os::unix::process::ExitStatusExt;
        status.code().map_or(Self::Signal(status.signal().unwrap_or(0)), Self::Status)
    }
}

pub fn signal_name(signal: i32) -> String {
    signal_hook::low_level::signal_name(signal).map_or_else(|| format!("signal {signal}"), String::from)
}

impl std::fmt::Display for Ending {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Self::Status(status) => write!(out, "exited with status {status}"),
            Self::Signal(signal) => {
                let meaning = match signal {
                    libc::SIGSEGV | libc::SIGBUS => " (a bad memory access or a stack overflow)",
                    libc::SIGABRT => " (an abort, a failed assertion or an uncaught exception)",
                    libc::SIGFPE => " (an arithmetic fault, such as a division by zero)",
                    libc::SIGILL => " (an illegal instruction)",
                    _ => "",
                };
                write!(out, "was killed by {}{meaning}", signal_name(signal))
            }
        }
    }
}
