//! What happened to one job.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Cause, Circumstance, Ending, Excerpt, Marker, Memcheck, Position, Reads, Reason, Timing, signal_name};
use crate::util::blob::Blob;
use crate::util::digest::Hash;
use crate::util::text::visible;

/// The engine works on `Facts`. They become `Words` only when the outcome is added to a run, to be shown or stored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outcome<W = Facts> {
    pub marker: Marker,
    #[serde(flatten)]
    pub why: W,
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
    /// The share of its points that a checker gave a failure, above 0 and below 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    /// The other tries of a test that was retried, which all failed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_tries: Vec<Outcome<Words>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    /// None for a plain pass.
    pub reason: Option<Reason>,
    /// More to say after the reason.
    pub remarks: Vec<String>,
    /// Takes the place of the reason's own help.
    pub advice: Option<String>,
    pub circumstance: Option<Circumstance>,
    /// On the first outcome of a job that was asked for its reads.
    pub reads: Option<Box<Reads>>,
    /// For a job that was asked to record its outputs: those that it should expect, or why it has none.
    pub recorded: Option<Result<Recorded, String>>,
}

/// Whole outputs, by their hashes in the folder that the job was given for them.
pub type Recorded = Vec<(Stream, Hash)>;

/// Which expected output some bytes are for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stream {
    Output,
    /// The same place, in an error test.
    Error,
    Stderr,
    Snapshot(PathBuf),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Words {
    pub cause: Option<Cause>,
    /// One line that is safe to print; empty for a pass.
    pub reason: String,
    pub help: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub circumstance: Option<Circumstance>,
}

impl Words {
    /// The help for someone who can change the program, but not the config or the options.
    pub fn help_for_student(&self) -> Option<&str> {
        match self.cause? {
            Cause::Timeout | Cause::OutputLimit => Some("look for an endless loop"),
            Cause::Mismatch | Cause::Signal if self.circumstance.is_none() => self.help.as_deref(),
            _ => None,
        }
    }
}

impl Serialize for Words {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Self { cause, reason, help, circumstance } = Self::deserialize(deserializer)?;
        // Run files from before `circumstance` have only these phrases, which therefore must not follow a rewording.
        let overload = reason.ends_with(", on an overloaded machine").then_some(Circumstance::Overload);
        let denial = help.iter().any(|help| help.starts_with("the sandbox did not")).then_some(Circumstance::Denial);
        let circumstance = circumstance.or(overload.filter(|_| cause == Some(Cause::Timeout))).or(denial);
        // A run file may come from anyone.
        Ok(Self { cause, reason: safe(&reason), help: help.as_deref().map(safe), circumstance })
    }
}

fn safe(text: &str) -> String {
    visible(text.as_bytes())
}

impl<W> Outcome<W> {
    pub fn is_failure(&self) -> bool {
        self.marker.status().is_failure()
    }

    /// Replaces what is kept of each stream. `change` must keep the lines, so that the first difference keeps its own.
    pub fn rewrite<E>(&mut self, change: impl Fn(&[u8]) -> Result<Vec<u8>, E>) -> Result<(), E> {
        let of_steps = self.steps.iter_mut().flat_map(|step| {
            [&mut step.stdout, &mut step.stderr].into_iter().chain(&mut step.stderr_tail).chain(&mut step.stdin)
        });
        for excerpt in [&mut self.expected, &mut self.actual].into_iter().chain(of_steps) {
            if !excerpt.bytes().is_empty() {
                let changed = change(excerpt.bytes())?;
                let not_kept = excerpt.size.saturating_sub(excerpt.bytes().len() as u64);
                (excerpt.size, excerpt.content) = (not_kept.saturating_add(changed.len() as u64), changed.into());
            }
        }
        Ok(())
    }
}

impl Outcome {
    pub fn new(marker: Marker) -> Self {
        let (why, duration_ms, steps, expected, actual, first_difference, kept, reused, timing, memcheck, score) =
            Default::default();
        Self {
            marker,
            why,
            duration_ms,
            steps,
            expected,
            actual,
            first_difference,
            kept,
            reused,
            timing,
            memcheck,
            score,
            failed_tries: Vec::new(),
        }
    }

    /// The same steps and outputs, under another verdict.
    pub fn overruled(self, reason: Reason) -> Self {
        let Facts { reads, recorded, .. } = self.why;
        let circumstance = matches!(reason, Reason::Timeout { overloaded: true, .. }).then_some(Circumstance::Overload);
        let marker = reason.kind().0;
        let score = if let Reason::PartlyRight { share, .. } = reason { Some(share) } else { None };
        let why = Facts { reason: Some(reason), circumstance, reads, recorded, ..Facts::default() };
        Self { marker, why, score, ..self }
    }

    pub fn advising(mut self, advice: String) -> Self {
        self.why.advice = Some(advice);
        self
    }

    pub fn cause(&self) -> Option<Cause> {
        self.why.reason.as_ref().map(|reason| reason.kind().1)
    }

    pub fn words(&self) -> Words {
        let Facts { reason, remarks, advice, circumstance, .. } = &self.why;
        let parts: Vec<_> = reason.iter().map(Reason::to_string).chain(remarks.iter().cloned()).collect();
        let help = advice.clone().or_else(|| reason.as_ref()?.help());
        Words {
            cause: self.cause(),
            reason: safe(&parts.join("; ")),
            help: help.as_deref().map(safe),
            circumstance: *circumstance,
        }
    }

    pub fn in_words(self) -> Outcome<Words> {
        let why = self.words();
        let Self {
            marker,
            duration_ms,
            steps,
            expected,
            actual,
            first_difference,
            kept,
            reused,
            timing,
            memcheck,
            score,
            failed_tries,
            ..
        } = self;
        Outcome {
            marker,
            why,
            duration_ms,
            steps,
            expected,
            actual,
            first_difference,
            kept,
            reused,
            timing,
            memcheck,
            score,
            failed_tries,
        }
    }
}

impl From<Reason> for Outcome {
    fn from(reason: Reason) -> Self {
        Self::new(Marker::Pass).overruled(reason)
    }
}

/// One process of a job.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, eq, name = "Step", module = "gantlet"))]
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
    /// The start of its input, if it had any and the job failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stdin: Option<Excerpt>,
}

impl StepRecord {
    /// `kept` is how much of each stream to keep.
    pub fn new(name: &str, ending: Option<Ending>, [stdout, stderr]: [&Blob; 2], kept: usize) -> io::Result<Self> {
        Ok(Self {
            name: name.into(),
            exit_status: if let Some(Ending::Status(status)) = ending { Some(status) } else { None },
            signal: if let Some(Ending::Signal(signal)) = ending { Some(signal_name(signal)) } else { None },
            stdout: stdout.head(kept)?,
            stderr: stderr.head(kept)?,
            stderr_tail: stderr.tail_after(kept)?,
            ..Self::default()
        })
    }
}

pub fn milliseconds(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1000.0
}
