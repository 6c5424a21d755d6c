//! A test vector, and a target that runs a command on each of a folder of them.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Exit, Template};

/// A vector whose manifest has been read, over its root's.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Vector {
    pub folder: PathBuf,
    pub tags: Vec<String>,
    pub config: Map<String, Value>,
    pub exit: Exit,
    /// Ours, by name. `json` has a table, and each other a list of texts.
    pub assertions: Map<String, Value>,
    /// Those that a registry adds.
    pub own_assertions: Map<String, Value>,
    /// `stdout`, `stderr`, or files that the subject writes.
    pub snapshots: Vec<String>,
}

impl Vector {
    pub const MANIFEST: &str = "manifest.toml";
    pub const EXPECTED: &str = "expected-output";
    pub const PAIR: [&str; 2] = ["snapshot-a", "snapshot-b"];

    /// For the folders that a materializer builds.
    pub fn check_suffix(suffix: &str) -> Result<(), String> {
        let is_sound = suffix.strip_suffix(".d").is_some_and(|rest| !rest.is_empty() && !rest.contains('/'));
        if is_sound {
            Ok(())
        } else {
            Err(format!("`{suffix}` is not a suffix that ends in `.d`, such as `.sqlite.d`"))
        }
    }

    pub fn snapshot_file(&self, name: &str) -> PathBuf {
        self.folder.join(Self::EXPECTED).join(format!("{name}.snap"))
    }

    pub fn snapshot_files(&self) -> impl Iterator<Item = PathBuf> {
        self.snapshots.iter().map(|name| self.snapshot_file(name))
    }
}

#[derive(Debug)]
pub struct Vectors {
    pub root: PathBuf,
    pub command: Vec<Template>,
    pub helpers: Helpers,
}

/// The commands that get a vector's inputs ready.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Helpers {
    /// Each with the suffix of the folders that it builds.
    pub materializers: Vec<(String, Vec<Template>)>,
    /// Empty if there is none.
    pub prepare: Vec<Template>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VectorJob {
    pub vector: Vector,
    pub helpers: Helpers,
    /// The command has `$CONFIG`.
    pub reads_config: bool,
}

impl VectorJob {
    /// The file in the scratch folder that `$CONFIG` names.
    pub const CONFIG: &str = ".gantlet-config.json";
}
