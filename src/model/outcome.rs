//! What happened to one job.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serialize};

use super::{Excerpt, Memcheck, Position, Reason, Timing};
use crate::util::text::visible;

/// Who is responsible for a result.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
        ["pass", "fail", "invalid", "error", "skip", "cancelled"][self as usize]
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Fail | Self::Invalid | Self::Error)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Marker {
    Pass,
    #[serde(rename = "E-PASS")]
    ErrorPass,
    Fail,
    #[serde(rename = "E-FAIL")]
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
        ["PASS", "E-PASS", "FAIL", "E-FAIL", "TIMEOUT", "LEAK", "INVALID", "ERROR", "SKIP", "CANCELLED"][self as usize]
    }

    pub fn status(self) -> Status {
        match self {
            Self::Pass | Self::ErrorPass => Status::Pass,
            Self::Fail | Self::ErrorFail | Self::Timeout | Self::Leak => Status::Fail,
            Self::Invalid => Status::Invalid,
            Self::Error => Status::Error,
            Self::Skip => Status::Skip,
            Self::Cancelled => Status::Cancelled,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub marker: Marker,
    pub cause: Option<String>,
    /// One line that is safe to print; empty for a pass.
    #[serde(deserialize_with = "safe_line")]
    pub reason: String,
    #[serde(default, deserialize_with = "any_safe_line")]
    pub help: Option<String>,
    pub duration_ms: f64,
    pub steps: Vec<StepRecord>,
    pub expected: Excerpt,
    pub actual: Excerpt,
    /// Set when the two were compared and differ.
    pub first_difference: Option<Position>,
    /// Where its scratch folder was kept.
    pub kept: Option<String>,
    /// It comes from the journal of an earlier run.
    #[serde(default)]
    pub reused: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Box<Timing>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memcheck: Option<Box<Memcheck>>,
    /// On the first outcome of a traced job, from its worker as far as the journal.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reads: Option<Box<super::Reads>>,
}

/// A run file may come from anyone.
fn safe_line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(visible(String::deserialize(deserializer)?.as_bytes()))
}

fn any_safe_line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.map(|line| visible(line.as_bytes())))
}

impl Outcome {
    pub fn new(marker: Marker) -> Self {
        Self {
            marker,
            cause: None,
            reason: String::new(),
            help: None,
            duration_ms: 0.0,
            steps: Vec::new(),
            expected: Excerpt::default(),
            actual: Excerpt::default(),
            first_difference: None,
            kept: None,
            reused: false,
            timing: None,
            memcheck: None,
            reads: None,
        }
    }

    /// The same steps and outputs, under another verdict.
    pub fn overruled(self, reason: &Reason) -> Self {
        let Self { marker, cause, reason, help, .. } = reason.into();
        Self { marker, cause, reason, help, ..self }
    }

    /// Whether it is a timeout that says more of the machine than of the program.
    pub fn is_of_overload(&self) -> bool {
        self.reason.ends_with(Reason::OVERLOADED)
    }

    pub fn is_failure(&self) -> bool {
        self.marker.status().is_failure()
    }
}

impl From<&Reason> for Outcome {
    fn from(reason: &Reason) -> Self {
        Self {
            cause: Some(reason.code().into()),
            reason: visible(reason.to_string().as_bytes()),
            help: reason.help().map(|help| visible(help.as_bytes())),
            ..Self::new(reason.marker())
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct StepRecord {
    pub name: String,
    pub command: Vec<String>,
    /// This and `signal` are both None if the step never started, or was ended by us.
    pub exit_status: Option<i32>,
    pub signal: Option<String>,
    pub duration_ms: f64,
    /// Of the process and its descendants. This and `peak_memory`, in bytes, are None where they were not measured.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cpu_ms: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub peak_memory: Option<u64>,
    pub stdout: Excerpt,
    pub stderr: Excerpt,
    /// The end of a stderr that is longer than what is kept, since a crash's message comes last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stderr_tail: Option<Excerpt>,
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
