//! The test file as a sandboxed job gets it. Each place is under the scratch folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Bytes;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TestCopy {
    pub place: PathBuf,
    pub content: Bytes,
    /// Where each readable neighbour of the test would lie beside the copy, and where it is.
    pub neighbours: Vec<(PathBuf, PathBuf)>,
    /// It stands for the target's working directory, if that has one.
    pub cwd: Option<PathBuf>,
}

impl TestCopy {
    /// `cwd` and each of `near` keep their paths from the test's folder.
    pub fn new(test: &Path, content: Bytes, mut near: Vec<PathBuf>, cwd: Option<&Path>) -> Self {
        // A link in the place of the working directory would put the steps in the real one.
        near.retain(|path| !cwd.is_some_and(|cwd| cwd.starts_with(path)));
        near.sort();
        near.dedup_by(|later, earlier| later.starts_with(earlier));
        let holds_all =
            |folder: &&Path| near.iter().map(PathBuf::as_path).chain(cwd).all(|path| path.starts_with(folder));
        let top = test.ancestors().skip(1).find(holds_all).unwrap_or(test);
        let place =
            |path: &Path| Path::new(".test").join(path.strip_prefix(top).unwrap_or(path)).components().collect();
        let neighbours = near.iter().map(|path| (place(path), path.clone())).collect();
        Self { place: place(test), content, neighbours, cwd: cwd.map(place) }
    }
}
