//! The folder `.gantlet/` beside a config, which git ignores by itself.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use super::Planned;
use crate::model::{Executable, Project};
use crate::util::files::write_atomically;

pub const FOLDER: &str = ".gantlet";

/// None for a config that was given as data.
pub fn file(project: &Project, suffix: &str) -> Option<PathBuf> {
    Some(project.root.join(FOLDER).join(format!("{}.{suffix}", project.file.as_ref()?.file_name()?.display())))
}

pub fn make_folder_for(file: &Path) -> io::Result<()> {
    let ignore = file.with_file_name(".gitignore");
    if ignore.exists() { Ok(()) } else { write_atomically(&ignore, b"*\n") }
}

impl Planned {
    /// The bundle and the test, as the records of earlier runs name them.
    ///
    /// A file or an executable from outside the config goes by its path, since its name may be that of another.
    pub fn record_key(&self, project: &Project) -> (Cow<'_, str>, &str) {
        let (bundle, test) = (&self.setup.bundle.bundle, &self.case.identity);
        let is_other = |used: &&Executable| {
            !project.executables.iter().any(|known| known.name == used.name && known.path == used.path)
        };
        let other = self.setup.source.as_ref().filter(is_other);
        let files = project.targets[self.case.target].files().filter(|_| self.case.is_file());
        let is_outside = files.is_some_and(|files| !Path::new(&test.path).starts_with(&files.folder));
        (
            other.map_or(bundle.into(), |other| format!("{bundle}={}", other.path.display()).into()),
            if is_outside { &test.path } else { &test.id },
        )
    }
}
