//! What a run was made from, so that a mark can be defended and shards can be matched.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{ErrorMatch, ErrorNames, Seconds, Size};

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
