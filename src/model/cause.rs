//! The fixed names that a result is known by: its status, its marker and its cause.

use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;

/// Who is responsible for a result.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Pass,
    Fail,
    Invalid,
    Error,
    Skip,
    Cancelled,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Invalid | Self::Error)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum Marker {
    Pass,
    #[serde(rename = "E-PASS")]
    #[strum(serialize = "E-PASS")]
    ErrorPass,
    Flaky,
    Fail,
    #[serde(rename = "E-FAIL")]
    #[strum(serialize = "E-FAIL")]
    ErrorFail,
    Timeout,
    Leak,
    Invalid,
    Error,
    Skip,
    Cancelled,
}

impl Marker {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn status(self) -> Status {
        match self {
            Self::Pass | Self::ErrorPass | Self::Flaky => Status::Pass,
            Self::Fail | Self::ErrorFail | Self::Timeout | Self::Leak => Status::Fail,
            Self::Invalid => Status::Invalid,
            Self::Error => Status::Error,
            Self::Skip => Status::Skip,
            Self::Cancelled => Status::Cancelled,
        }
    }
}

/// The kind of a `Reason`, without its facts. Run files hold these names, and users' programs match on them.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Cause {
    Assertion,
    Blessed,
    Build,
    Cancelled,
    Checker,
    Diagnostics,
    DiskLimit,
    ExitStatus,
    ExpectedFailure,
    FileSizeLimit,
    Flaky,
    Harness,
    Hook,
    InvalidTest,
    Leak,
    Listing,
    MemoryLimit,
    Mismatch,
    NoOutputFile,
    NoSnapshot,
    NotRun,
    NotStarted,
    OutputLimit,
    ProcessLimit,
    Reference,
    Rejected,
    Reported,
    Sandbox,
    Signal,
    Skipped,
    Stderr,
    Timeout,
    UnexpectedPass,
    Valgrind,
    WorkerDied,
    /// A later release wrote the run file.
    #[serde(other)]
    Unknown,
}

/// Something outside the program that may have made it fail.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Circumstance {
    /// It timed out while the machine was overloaded.
    Overload,
    /// The sandbox denied it something, and the help says how to allow that.
    Denial,
}
