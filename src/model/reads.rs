//! The files that a job's programs looked at, each as it was at that moment.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::util::digest::{self, Stamp};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Reads {
    All(Vec<(PathBuf, Found)>),
    /// The list is incomplete, or the job changed a file that it had read. Its result cannot be reused.
    Some(Vec<(PathBuf, Found)>),
    /// This system cannot trace what a job reads.
    Untold,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Found {
    Nothing,
    File(Stamp),
    Folder,
    /// A folder whose names were read: its inode, and their hash.
    Listing(u64, u64),
    Other,
}

impl Reads {
    pub fn in_part(self) -> Self {
        match self {
            Self::All(found) | Self::Some(found) => Self::Some(found),
            Self::Untold => Self::Some(Vec::new()),
        }
    }
}

impl Found {
    pub fn at(path: &Path, lists: bool) -> Self {
        match fs::metadata(path) {
            Err(_) => Self::Nothing,
            Ok(facts) if facts.is_file() => Self::File(digest::stamp(&facts)),
            Ok(facts) if facts.is_dir() && lists => Self::Listing(facts.ino(), digest::of_names(path, |_| true)),
            Ok(facts) if facts.is_dir() => Self::Folder,
            Ok(_) => Self::Other,
        }
    }

    pub fn lists(self) -> bool {
        matches!(self, Self::Listing(..))
    }
}

/// Whether the path is in a virtual file system, whose content the kernel makes up.
pub fn is_virtual(path: &Path) -> bool {
    ["/proc", "/sys", "/dev"].iter().any(|top| path.starts_with(top)) && !path.starts_with("/dev/shm")
}
