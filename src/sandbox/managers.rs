//! Version managers such as rustup, which link a toolchain's programs to themselves and keep the real ones elsewhere.
//!
//! A manager called `name` looks in `$NAME_HOME`, or else in `~/.name`. A job has another home, so it needs the
//! variable.

use std::path::{Path, PathBuf};

use crate::util::files::{entries, file_id};

/// What a job needs from a manager's folder. A folder that has the first of these is taken to be a manager's.
const PARTS: [&str; 3] = ["toolchains", "settings.toml", "update-hashes"];

pub struct Manager {
    name: String,
    pub folder: PathBuf,
}

/// The user's version managers.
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
    /// Whether the program is a hard or symbolic link to the manager.
    pub fn manages(&self, program: &Path) -> bool {
        file_id(&program.with_file_name(&self.name)).is_some_and(|manager| Some(manager) == file_id(program))
    }

    pub fn is_in(&self, folder: &Path) -> bool {
        folder.join(&self.name).is_file()
    }

    pub fn parts(&self) -> [PathBuf; PARTS.len()] {
        PARTS.map(|part| self.folder.join(part))
    }

    /// The variables that name its folder and the toolchain that the user has chosen.
    pub fn variables(&self) -> impl Iterator<Item = (String, String)> {
        let named = |what| format!("{}_{what}", self.name.to_uppercase());
        let folder = self.folder.to_str().map(|folder| (named("HOME"), folder.to_owned()));
        folder.into_iter().chain(std::env::var(named("TOOLCHAIN")).ok().map(|choice| (named("TOOLCHAIN"), choice)))
    }
}
