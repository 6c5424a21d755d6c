//! What a run was made from, so that a mark can be defended and shards can be matched.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::{ErrorMatch, ErrorNames, Seconds, Size};
use crate::util::problem::Problem;

/// Each hash is the first 128 bits of a BLAKE3, and None where there was no file. A test's own is in its results.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Provenance {
    pub config: Option<String>,
    pub rules: Rules,
    pub executables: BTreeMap<String, ExecutableHashes>,
    /// Of every selected job's bundle, id and test, in all shards.
    pub jobs: String,
    pub shard: Option<Shard>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub timeout: Seconds,
    pub output_limit: Size,
    pub error_match: ErrorMatch,
    pub error_names: ErrorNames,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExecutableHashes {
    pub program: Option<String>,
    pub runtime: Option<String>,
    /// Of the `inputs` that the config declares for it, and then of its checkout.
    pub inputs: Vec<Option<String>>,
}

/// One of several parts of a run, numbered from 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    pub number: usize,
    pub of: usize,
    /// How many jobs all the parts hold.
    pub jobs: usize,
}

impl FromStr for Shard {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parsed =
            text.split_once('/').and_then(|(number, of)| Some((number.trim().parse().ok()?, of.trim().parse().ok()?)));
        let valid =
            parsed.filter(|(number, of)| (1..=*of).contains(number)).map(|(number, of)| Self { number, of, jobs: 0 });
        valid.ok_or_else(|| {
            Problem::error("bad-value", format!("`{text}` is not a shard"), "give I/N, with I from 1 to N, such as 2/4")
        })
    }
}
