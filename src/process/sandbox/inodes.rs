//! Detects that a file in a profile has been replaced.
//!
//! A mount or a Landlock rule keeps referring to the old file after a new build takes its name, so the sandbox must
//! then be made again.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use crate::model::Profile;
use crate::process::scratch::Scratch;
use crate::util::files::file_id;

/// Toolchains have dozens of paths and seldom change, so a stream of quick jobs checks them only this often.
const TOOLCHAIN_INTERVAL: Duration = Duration::from_millis(20);

pub struct Inodes {
    /// The paths in toolchains come last, from `first_tool` on.
    known: Vec<(PathBuf, Option<(u64, u64)>)>,
    first_tool: usize,
    last_full_check: Option<Instant>,
}

impl Inodes {
    pub fn of(profile: Option<&Profile>, scratch: &Scratch) -> Self {
        let paths = profile.iter().flat_map(|profile| [&profile.read, &profile.write, &profile.hide]).flatten();
        let is_in_toolchain = |profile: &Profile, path: &Path| {
            profile.executable.as_deref() != Some(path) && profile.installations.iter().any(|top| path.starts_with(top))
        };
        let (tools, others): (Vec<_>, Vec<_>) = (paths.map(PathBuf::as_path).chain([scratch.path()]))
            .partition(|path| profile.is_some_and(|profile| is_in_toolchain(profile, path)));
        let known = others.iter().chain(&tools).map(|path| (path.into(), file_id(path))).collect();
        Self { known, first_tool: others.len(), last_full_check: None }
    }

    pub fn changed(&mut self) -> bool {
        let mut count = self.first_tool;
        if self.last_full_check.is_none_or(|then| then.elapsed() > TOOLCHAIN_INTERVAL) {
            (count, self.last_full_check) = (self.known.len(), Some(Instant::now()));
        }
        self.known[..count].iter().any(|(path, then)| file_id(path) != *then)
    }
}
