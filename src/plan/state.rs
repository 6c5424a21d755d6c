//! The folder `.gantlet/` beside a config, which git ignores by itself.

use std::io;
use std::path::{Path, PathBuf};

use crate::files::write_atomically;
use crate::model::Project;

/// None for a config that was given as data.
pub fn file(project: &Project, suffix: &str) -> Option<PathBuf> {
    Some(project.root.join(".gantlet").join(format!("{}.{suffix}", project.file.as_ref()?.file_name()?.display())))
}

pub fn make_folder_for(file: &Path) -> io::Result<()> {
    let ignore = file.with_file_name(".gitignore");
    if ignore.exists() { Ok(()) } else { write_atomically(&ignore, b"*\n") }
}
