//! A `gantlet.toml` with only what its test files need, to be sent to an autograder.

use std::path::Path;

use ::toml::{Table, Value};

use super::file::source;
use crate::util::problem::Problem;

/// The class and the policy are removed because they name students. Executables, and targets other than folders of
/// tests, are removed because their files are not sent.
pub fn bare(file: &Path) -> Result<String, Problem> {
    let mut top: Table = source(file, "config")?.text.parse().map_err(|error: ::toml::de::Error| {
        Problem::error("syntax", format!("cannot read {}: {}", file.display(), error.message()), "correct it")
    })?;
    top.retain(|key, _| !["class", "policy"].contains(&key));
    if let Some(Value::Table(executables)) = top.get_mut("executables") {
        executables.iter_mut().for_each(|(_, executable)| *executable = "./absent".into());
    }
    if let Some(Value::Table(targets)) = top.get_mut("test") {
        targets.retain(|_, target| target.get("dir").is_some());
    }
    Ok(top.to_string())
}
