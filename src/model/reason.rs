//! Every way in which a job can end other than in a plain pass, and the words for each.

use super::{Breach, Marker, Seconds, Size, Spelling};

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum Reason {
    #[error("{what}")]
    Mismatch { what: String, help: Option<String> },
    #[error("step `{step}` {ending}{detail}")]
    WrongError { step: String, ending: Ending, detail: String, help: Option<String> },
    #[error("step `{step}` ran past the limit of {} s{}", limit.get(), if *overloaded { Reason::OVERLOADED } else { "" })]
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
    #[error("valgrind found a leak or an invalid access in step `{step}`")]
    Leak { step: String },
    #[error("in step `{step}`, valgrind found: {gist}")]
    Finding { step: String, gist: String },
    #[error("{what}{}", said.as_ref().map(|said| format!(": {said}")).unwrap_or_default())]
    Unchecked { what: String, said: Option<String>, help: &'static str },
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
    #[error("nothing in the output matches `ran_pattern`, so the case may not have run")]
    NotRun,
    #[error("the program also exits with 0 and prints this for a name that it lacks, so the case may not have run")]
    NameIgnored,
    #[error("it failed, as the test says it does{0}")]
    ExpectedFailure(String),
    #[error("it passed, but the test says that it fails")]
    UnexpectedPass,
    #[error("cannot list the cases: {0}")]
    Listing(String),
    #[error("cannot build the target: {0}")]
    Build(String),
    /// An event worker's own words for one of its tests.
    #[error("{message}")]
    Reported { message: String, is_error: bool },
    #[error("{problem}")]
    Invalid { problem: String, help: String },
    #[error("{0}")]
    Skipped(String),
    #[error("the run was stopped before this test finished")]
    Cancelled,
    #[error("the worker process died while it ran this test{0}")]
    WorkerDied(String),
    #[error("gantlet could not run this test: {0}")]
    Harness(String),
}

impl Reason {
    pub const OVERLOADED: &str = ", on an overloaded machine";

    pub fn marker(&self) -> Marker {
        match self {
            Self::Mismatch { .. } | Self::OutputLimit { .. } | Self::NoOutputFile { .. } => Marker::Fail,
            Self::NotStarted { under_test: true, .. } | Self::NoProgram(_) | Self::OverLimit { .. } => Marker::Fail,
            Self::WrongExit { .. } | Self::WrongStderr(_) | Self::Rejected(_) | Self::NotRun => Marker::Fail,
            Self::NameIgnored | Self::UnexpectedPass | Self::Listing(_) | Self::Build(_) => Marker::Fail,
            Self::Reported { is_error: false, .. } => Marker::Fail,
            Self::Reported { .. } | Self::CheckerBroke(_) => Marker::Error,
            Self::Assertion(_) | Self::NoSnapshot { .. } => Marker::Fail,
            Self::Blessed(_) => Marker::Pass,
            Self::Hook { .. } => Marker::Error,
            Self::ExpectedFailure(_) => Marker::ErrorPass,
            Self::WrongError { .. } => Marker::ErrorFail,
            Self::Timeout { .. } => Marker::Timeout,
            Self::Leak { .. } | Self::Finding { .. } => Marker::Leak,
            Self::Unchecked { .. } => Marker::Error,
            Self::Invalid { .. } => Marker::Invalid,
            Self::Skipped(_) => Marker::Skip,
            Self::Cancelled => Marker::Cancelled,
            Self::NotStarted { .. } | Self::WorkerDied(_) | Self::Harness(_) => Marker::Error,
        }
    }

    /// A name for programs to match on. The sentences may be reworded; these may not.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Mismatch { .. } => "mismatch",
            Self::WrongError { ending: Ending::Signal(_), .. } | Self::WrongExit { ending: Ending::Signal(_), .. } => {
                "signal"
            }
            Self::WrongError { .. } | Self::WrongExit { .. } => "exit-status",
            Self::WrongStderr(_) => "stderr",
            Self::Assertion(_) => "assertion",
            Self::NoSnapshot { .. } => "no-snapshot",
            Self::Blessed(_) => "blessed",
            Self::Hook { .. } => "hook",
            Self::Rejected(_) => "rejected",
            Self::CheckerBroke(_) => "checker",
            Self::NotRun | Self::NameIgnored => "not-run",
            Self::ExpectedFailure(_) => "expected-failure",
            Self::UnexpectedPass => "unexpected-pass",
            Self::Listing(_) => "listing",
            Self::Build(_) => "build",
            Self::Reported { .. } => "reported",
            Self::Timeout { .. } => "timeout",
            Self::OutputLimit { .. } => "output-limit",
            Self::OverLimit { breach, .. } => breach.code(),
            Self::NoOutputFile { .. } => "no-output-file",
            Self::NotStarted { .. } | Self::NoProgram(_) => "not-started",
            Self::Leak { .. } | Self::Finding { .. } => "leak",
            Self::Unchecked { .. } => "valgrind",
            Self::Invalid { .. } => "invalid-test",
            Self::Skipped(_) => "skipped",
            Self::Cancelled => "cancelled",
            Self::WorkerDied(_) => "worker-died",
            Self::Harness(_) => "harness",
        }
    }

    pub fn help(&self) -> Option<String> {
        match self {
            Self::Mismatch { help, .. } | Self::WrongError { help, .. } | Self::NotStarted { help, .. } => help.clone(),
            Self::OverLimit { breach, spelling, .. } => breach.help(*spelling),
            Self::Invalid { help, .. } | Self::NoSnapshot { help, .. } => Some(help.clone()),
            Self::Timeout { is_own: true, .. } => Some(
                "look for an endless loop; if it is only slow, raise the test's or the target's own timeout".into(),
            ),
            Self::Unchecked { help, .. } => Some((*help).into()),
            Self::NotRun => Some("check that `run` selects this name, and whether it needs `escape`".into()),
            Self::NameIgnored => Some(
                "check that `run` is how the program selects one case; if it is, make the program exit non-zero for \
                 an unknown name, or print a line for each case that it runs"
                    .into(),
            ),
            Self::UnexpectedPass => Some("if the fault is mended, remove the test's `XFAIL`".into()),
            Self::Timeout { .. } => Some("look for an endless loop; if it is only slow, raise --timeout".into()),
            Self::OutputLimit { .. } => {
                Some("look for an endless loop; if that much is right, raise --output-limit".into())
            }
            _ => None,
        }
    }
}

/// How a process ended by itself.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ending {
    Status(i32),
    Signal(i32),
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
