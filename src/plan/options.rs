//! What a caller may ask of a run.

use std::num::NonZero;
use std::path::PathBuf;

use super::{Memchecking, Repeats};
use crate::model::{Mode, Project, SandboxMode, Settings, Shard};

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub mode: Mode,
    /// Ids, folders of ids, paths and globs. None selects everything, and an empty list nothing.
    pub selectors: Option<Vec<String>>,
    /// A glob over subpackages.
    pub package: Option<String>,
    pub debug_package: Option<PathBuf>,
    /// Names to run, each with the path to use in place of the config's, if any.
    pub executables: Vec<(String, Option<PathBuf>)>,
    pub toolchains: Vec<String>,
    /// A case needs any one of these.
    pub labels: Vec<String>,
    pub failed: bool,
    pub shard: Option<Shard>,
    /// With this, the jobs are shuffled.
    pub seed: Option<u64>,
    /// These outrank the config's.
    pub settings: Settings,
    pub jobs: Option<NonZero<usize>>,
    pub fail_fast: bool,
    pub keep: bool,
    /// None for the config's, or else the mode's.
    pub sandbox: Option<SandboxMode>,
    /// The folder for the journal.
    pub out: Option<PathBuf>,
    pub resume: bool,
    /// The run is one of a watch's: earlier failures go first, and a job that is cut short keeps its record.
    pub watch: bool,
    /// Its results become marks though its mode is not one that grades, as in an autograder.
    pub marking: bool,
    /// Before it closes, some jobs are run again, and its files are checked for changes.
    pub verify: bool,
    /// For the run's header.
    pub class: Option<serde_json::Value>,
    /// The file that holds our own code. Two builds may differ and yet have one version number.
    pub engine: PathBuf,
    /// Each of these two is set in its own mode.
    pub repeats: Option<Repeats>,
    pub memcheck: Option<Memchecking>,
}

impl Options {
    /// Whether the programs are taken to be other people's.
    pub fn is_grading(&self) -> bool {
        self.marking || matches!(self.mode, Mode::Tournament | Mode::Perf | Mode::Memcheck)
    }

    /// Someone who times their own program gives nobody a mark.
    pub fn gives_marks(&self, project: &Project) -> bool {
        self.marking || self.mode == Mode::Tournament || (self.mode == Mode::Perf && project.is_class())
    }

    pub fn needs_provenance(&self) -> bool {
        !matches!(self.mode, Mode::Regular | Mode::Bless) || self.out.is_some() || self.resume || self.shard.is_some()
    }

    /// The standard library heeds both CPU affinity and cgroup quotas.
    pub fn slots(&self) -> usize {
        self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get)
    }

    /// The options that `gantlet` needs to give one test the verdict that it got here.
    pub fn for_rerun(&self) -> Vec<String> {
        let package = self.debug_package.as_ref().and_then(|path| std::path::absolute(path).ok());
        let options = [
            ("--timeout", self.settings.timeout.map(|limit| limit.get().to_string())),
            ("--output-limit", self.settings.output_limit.map(|limit| limit.0.to_string())),
            ("--error-match", self.settings.error_match.map(|rule| rule.name().into())),
            ("--sandbox", self.sandbox.map(|mode| mode.name().into())),
            ("--debug-package", package.map(|path| path.display().to_string())),
        ];
        let options = options.into_iter().filter_map(|(name, value)| Some([name.into(), value?])).flatten();
        options.chain(self.memcheck.iter().flat_map(Memchecking::for_rerun)).collect()
    }
}
