//! Other files of keys and values, such as a policy, read as a config is and with the same messages.

use std::path::{Path, PathBuf};

use super::file::has_extension;
pub use super::file::source as file;
use super::paths;
pub use super::reader::{Field, Table};
use super::reader::{Reader, Syntax};
use crate::util::problem::{Problem, RunError, Source};

/// The names of sources that were given as data, which is JSON.
const DATA: &str = "<data>";
pub const CONFIG_DATA: &str = "<config>";

/// Calls `take` with the top level, whose paths start from `folder`. Returns the warnings.
pub fn read(source: Source, folder: &Path, take: impl FnOnce(Field)) -> Result<Vec<Problem>, RunError> {
    let is_json = [DATA, CONFIG_DATA].contains(&source.name.as_str()) || has_extension(source.name.as_ref(), "json");
    let reader = Reader::parse(source, if is_json { Syntax::Json } else { Syntax::Toml }, folder.into())?;
    take(reader.top());
    reader.finish([]).map_err(RunError::Config)
}

pub fn path(field: Field) -> Option<PathBuf> {
    Some(field.reader.root.join(paths::typed(field)?))
}
