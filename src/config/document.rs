//! Other files of keys and values, such as a policy, read as a config is and with the same messages.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::has_extension;
pub use super::file::source as file;
use super::reader::Reader;
pub use super::reader::{Field, Table};
use super::{json, paths, toml};
use crate::model::Project;
use crate::util::problem::{Problem, RunError, Source};

/// The names of sources that were given as data, which is JSON.
const DATA: &str = "<data>";
pub const CONFIG_DATA: &str = "<config>";

/// Hands `take` the top level, whose paths start from `folder`. Returns the warnings.
pub fn read(source: Source, folder: &Path, take: impl FnOnce(Field)) -> Result<Vec<Problem>, RunError> {
    let is_json = [DATA, CONFIG_DATA].contains(&source.name.as_str()) || has_extension(source.name.as_ref(), "json");
    let source = Arc::new(source);
    let tree = if is_json { json::parse(&source)? } else { toml::parse(&source)? };
    let reader = Reader::new(source, folder.into());
    take(reader.top(&tree));
    Ok(reader.finish(Project::default())?.warnings)
}

pub fn path(field: Field) -> Option<PathBuf> {
    Some(field.reader.root.join(field.checked(paths::expanded(field.text()?))?))
}
