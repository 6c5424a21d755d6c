//! Version managers that stand in for a toolchain's programs, and keep the real ones in a folder of their own.
//!
//! A manager called `name` looks in `$NAME_HOME`, or else in `~/.name`. A job has another home, so it must be told.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::util::files::entries;

/// The first shows that a folder is a manager's.
const PARTS: [&str; 3] = ["toolchains", "settings.toml", "update-hashes"];

pub struct Manager {
    name: String,
    pub folder: PathBuf,
}

/// Those that the user has.
pub fn find(home: Option<&Path>) -> Vec<Manager> {
    let named = std::env::vars_os().filter_map(|(variable, folder)| {
        Some(Manager { name: variable.to_str()?.strip_suffix("_HOME")?.to_lowercase(), folder: folder.into() })
    });
    let usual = home.into_iter().flat_map(entries).flatten().filter_map(|folder| {
        let name = folder.file_name()?.to_str()?.strip_prefix('.')?.to_owned();
        std::env::var_os(format!("{}_HOME", name.to_uppercase())).is_none().then_some(Manager { name, folder })
    });
    named.chain(usual).filter(|it| it.folder.is_absolute() && it.folder.join(PARTS[0]).is_dir()).collect()
}

impl Manager {
    /// Whether the program is the manager under another name, by either kind of link.
    pub fn stands_in_for(&self, program: &Path) -> bool {
        let identity = |path: &Path| path.metadata().ok().map(|facts| (facts.dev(), facts.ino()));
        let itself = identity(&program.with_file_name(&self.name));
        itself.is_some() && itself == identity(program)
    }

    pub fn lies_in(&self, folder: &Path) -> bool {
        folder.join(&self.name).is_file()
    }

    pub fn parts(&self) -> [PathBuf; PARTS.len()] {
        PARTS.map(|part| self.folder.join(part))
    }

    /// Where its folder is, and which toolchain the user has chosen.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let named = |what| format!("{}_{what}", self.name.to_uppercase());
        let folder = self.folder.to_str().map(|folder| (named("HOME"), folder.to_owned()));
        folder.into_iter().chain(std::env::var(named("TOOLCHAIN")).ok().map(|choice| (named("TOOLCHAIN"), choice)))
    }
}
