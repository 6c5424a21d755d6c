//! Users' patterns: a config's regular expression, which can travel to a worker, and globs.

use std::collections::HashMap;
use std::ops::Deref;
use std::str::FromStr;
use std::sync::{Arc, LazyLock, Mutex};

use globset::{Glob, GlobBuilder};
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::util::problem::Problem;

/// The glob, or what is wrong with it. Its length is limited because compiling a huge one would panic.
pub fn bounded_glob(builder: &GlobBuilder) -> Result<Glob, String> {
    const LONGEST: usize = 4096;
    let glob = builder.build().map_err(|error| error.kind().to_string())?;
    if glob.glob().len() > LONGEST { Err(format!("it is over {LONGEST} bytes")) } else { Ok(glob) }
}

/// It matches bytes, in time that grows only with the text.
#[derive(Debug, Clone)]
pub struct Pattern(Arc<Regex>);

impl Pattern {
    /// What the first group that takes part matches.
    pub fn extract<'a>(&self, line: &'a [u8]) -> Option<&'a [u8]> {
        Some(self.captures(line)?.iter().skip(1).flatten().next().map_or(b"", |group| group.as_bytes()))
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}

impl FromStr for Pattern {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let built = RegexBuilder::new(text).unicode(false).multi_line(true).build();
        built.map(|regex| Self(Arc::new(regex))).map_err(|error| {
            let error = error.to_string();
            let why = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let help = "to match a special character literally, put a backslash before it, and use single quotes";
            Problem::error("bad-pattern", format!("this is not a valid regular expression: {why}"), help)
        })
    }
}

impl Serialize for Pattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.as_str().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Pattern {
    /// A worker gets the same few patterns with every job, and compiling one can take longer than the job.
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        static COMPILED: LazyLock<Mutex<HashMap<String, Pattern>>> = LazyLock::new(Mutex::default);
        let (text, mut compiled) = (String::deserialize(deserializer)?, COMPILED.lock().unwrap());
        if !compiled.contains_key(&text) {
            let pattern = text.parse().map_err(|problem: Problem| serde::de::Error::custom(problem.message))?;
            compiled.insert(text.clone(), pattern);
        }
        Ok(compiled[&text].clone())
    }
}
