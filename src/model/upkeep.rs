//! What a target says about its tests that are known to fail, or that fail now and then.

use std::collections::HashMap;
use std::path::PathBuf;

use globset::GlobSet;

use super::{Body, Case, Options};
use crate::util::problem::{Place, Problem};

#[derive(Debug, Default)]
pub struct Upkeep {
    pub known: Option<KnownFailures>,
    pub retries: Retries,
}

/// A file that lists the tests which are known to fail.
#[derive(Debug)]
pub struct KnownFailures {
    pub file: PathBuf,
    pub entries: Vec<KnownFailure>,
    /// The first entry with each text.
    pub by_text: HashMap<String, usize>,
    pub globs: GlobSet,
    /// The entry that each glob comes from.
    pub of_glob: Vec<usize>,
}

#[derive(Debug)]
pub struct KnownFailure {
    pub pattern: String,
    pub why: String,
    pub line: usize,
    pub place: Place,
}

/// How many times a failing test runs again.
#[derive(Debug, Clone, Copy, Default)]
pub struct Retries(pub u32);

impl Retries {
    pub const MOST: u32 = 100;

    pub fn new(amount: f64) -> Result<Self, Problem> {
        if amount.fract() == 0.0 && (0.0..=Self::MOST.into()).contains(&amount) {
            return Ok(Self(amount as u32));
        }
        let help = format!("give a whole number from 0 to {}", Self::MOST);
        Err(Problem::error("bad-value", format!("the number of retries cannot be {amount}"), help))
    }
}

/// How many times every test runs.
#[derive(Debug, Clone, Copy)]
pub struct Repeat(pub u32);

/// When a job runs more than once.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reruns {
    /// Until it passes, up to this many more times.
    Retries(u32),
    /// This many times in all.
    Repeat(u32),
}

impl Upkeep {
    /// The caller's options outrank the test's own, and those the target's.
    pub fn reruns(&self, case: &Case, options: &Options) -> Option<Reruns> {
        let own = if let Body::File(test) = &case.body { test.retries } else { None };
        match (options.repeat, options.retries.or(own).unwrap_or(self.retries)) {
            _ if !options.rules.allows_reruns => None,
            (Some(Repeat(runs)), _) => Some(Reruns::Repeat(runs)),
            (None, Retries(0)) => None,
            (None, Retries(more)) => Some(Reruns::Retries(more)),
        }
    }
}

impl Options {
    /// Refuses a request to run tests again that would have no effect.
    pub fn check_reruns(&self) -> Result<(), Problem> {
        let refuse = |message: &str, help| Err(Problem::error("usage", message, help));
        let flag = match (self.repeat, self.retries) {
            (Some(_), Some(Retries(1..))) => {
                return refuse("`--retries` would hide the failures that `--repeat` looks for", "give only one");
            }
            (Some(_), _) => "--repeat",
            (None, Some(Retries(1..))) => "--retries",
            (None, _) => return Ok(()),
        };
        match &self.rules {
            rules if rules.allows_reruns => Ok(()),
            rules if rules.times_processes => {
                refuse("perf cannot retry or repeat tests", "`repeats` sets how many times each test is timed")
            }
            _ => refuse(&format!("`{flag}` cannot be used where tests are blessed or marked"), "leave it out"),
        }
    }
}
