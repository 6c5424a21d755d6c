//! A `gantlet.toml` as plain data and back, so that a copy for an autograder or a student can leave parts out.

use std::path::Path;

use ::toml::Table;

use super::file::source;
use crate::util::problem::Problem;

/// The file's values as JSON, with every key as it was typed.
pub fn toml_data(file: &Path) -> Result<String, Problem> {
    let top: Table = source(file, "config")?.text.parse().map_err(|error: ::toml::de::Error| {
        Problem::error("syntax", format!("cannot read {}: {}", file.display(), error.message()), "correct it")
    })?;
    Ok(crate::util::text::json(&top))
}

/// The text has no comments, which could tell of what was left out.
pub fn toml_text(data: &str) -> Result<String, Problem> {
    let top: Table = serde_json::from_str(data)
        .map_err(|error| Problem::error("bad-value", format!("this cannot be TOML: {error}"), "correct it"))?;
    Ok(top.to_string())
}
