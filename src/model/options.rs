//! What a caller may ask of a run.

use std::num::NonZero;
use std::path::PathBuf;

use super::{ErrorMatch, ModeRules, Project, Repeat, Retries, SandboxMode, Seconds, Settings, Shard, Size};

/// Every run option, declared once. From this table come the fields of `Options`, the keyword arguments in Python with
/// their types, the command line's flags with their help, and the command that repeats a test.
///
/// A row is `name: type, flags, help;`. The flags end with the name of their value, if they take one. An option that
/// can change a verdict is marked `rerun`. `serve`, `debug` and `shrink` take only the group `job`.
macro_rules! run_options {
    ($then:ident) => {
        $then! {
            choosing {
                package: Option<String>, "-p --package GLOB",
                    "select only the tests in folders whose name or path matches this glob, in any letter case";
                debug_package: Option<PathBuf>, "--debug-package PATH",
                    "select only this test file or folder, which may be outside the project", rerun;
                labels: Vec<String>, "--label NAME",
                    "select only the tests with this label; repeat it to allow any of several labels";
                exclude: Vec<String>, "--exclude GLOB",
                    "leave out the tests that match this selector or glob; can be repeated";
                exclude_labels: Vec<String>, "--exclude-label NAME",
                    "leave out the tests with this label; can be repeated";
                failed: bool, "--failed",
                    "select only the tests that failed last time, or that a stopped run did not reach";
                shard: Option<Shard>, "--shard I/N", "split the tests into N parts and select part I, such as 2/4";
                shuffle: bool, "--shuffle", "put the tests in a random order";
                seed: Option<Seed>, "--seed N", "put the tests in the random order that this seed gives";
            }
            job {
                jobs: Option<Slots>, "-j --jobs N", "how many tests to run at once (default: the number of CPUs)";
                timeout: Option<Seconds>, "--timeout SECONDS",
                    "the time limit for each step of a test, such as 10, 500ms or 1m, unless the test or its target \
sets its own (default: the config's, or else 2)", rerun;
                output_limit: Option<Size>, "--output-limit SIZE",
                    "the most that a step may write to each of its outputs, such as 64M (default: the config's, or \
else 32M)", rerun;
                error_match: Option<ErrorMatch>, "--error-match RULE",
                    "how closely a program's error must match the one that a test expects: name, name-and-line, \
course or exact (default: the config's, or else name-and-line)", rerun;
                executables: Vec<NamedPath>, "--executable NAME[=PATH]",
                    "test only this executable, and with =PATH use that program for it; can be repeated";
                toolchains: Vec<String>, "--toolchain NAME", "use only this toolchain; can be repeated";
            }
            running {
                fail_fast: bool, "-f --fast-fail --fail-fast", "stop at the first failure";
                keep: bool, "--keep",
                    "keep the working folder of each failed test, with a script that repeats the failing step";
                retries: Option<Retries>, "--retries N",
                    "run a failing test up to N more times, and report it as FLAKY if it then passes";
                repeat: Option<Repeat>, "--repeat N", "run each test N times, and fail it if any of those runs fails";
                sandbox: Option<SandboxMode>, "--sandbox MODE",
                    "whether to confine the programs: `auto` confines them as far as this machine can, `require` \
stops unless it can do so fully, and `off` runs them as you (default: the config's `sandbox` \
mode, or else off unless the run gives marks)", rerun;
                out: Option<PathBuf>, "--out DIR",
                    "save the run in this folder, so that you can resume, report, compare or merge it later";
                resume: bool, "--resume",
                    "reuse the results of an earlier run with --resume or the same --out, where nothing has changed";
                cluster: Option<Cluster>, "--cluster ADDRESS",
                    "run the tests on the Dask cluster whose scheduler has this address";
            }
        }
    };
}
pub(crate) use run_options;

macro_rules! define_options {
    ($($group:ident { $($name:ident: $type:ty, $flags:literal, $help:literal $(, $rerun:ident)?;)* })*) => {
        #[derive(Debug, Clone, Default)]
        pub struct Options {
            $($(#[doc = $help] pub $name: $type,)*)*
            /// Ids, folders of ids, paths and globs. None selects everything, and an empty list nothing.
            pub selectors: Option<Vec<String>>,
            pub rules: ModeRules,
        }

        impl Options {
            /// The words that `gantlet` needs to give one test the verdict that it got here.
            pub fn for_rerun(&self) -> Vec<String> {
                let mut words = Vec::new();
                $($($(words.extend(self.$name.$rerun($flags.split(' ').find(|flag| flag.starts_with("--"))));)?)*)*
                words
            }
        }
    };
}
run_options!(define_options);

/// An executable's name, and the path to use in place of the config's, if any.
pub type NamedPath = (String, Option<PathBuf>);

#[derive(Debug, Clone, Copy)]
pub struct Seed(pub u64);

/// How many jobs may run at once.
#[derive(Debug, Clone, Copy)]
pub struct Slots(pub usize);

/// Only Python talks to a cluster, so the core knows no more than that there is one.
#[derive(Debug, Clone, Copy)]
pub struct Cluster;

impl Options {
    /// These outrank the config's.
    pub fn settings(&self) -> Settings {
        Settings { timeout: self.timeout, output_limit: self.output_limit, error_match: self.error_match }
    }

    /// The words that leave jobs out, other than a shard. Nothing in the results would show that any are missing.
    pub fn selection(&self, project: &Project) -> Vec<String> {
        let mut words = self.selectors.clone().unwrap_or_default();
        words.extend(self.package.iter().map(|glob| format!("--package={glob}")));
        words.extend(self.debug_package.iter().map(|path| format!("--debug-package={}", path.display())));
        words.extend(self.labels.iter().map(|label| format!("--label={label}")));
        words.extend(self.exclude.iter().map(|glob| format!("--exclude={glob}")));
        words.extend(self.exclude_labels.iter().map(|label| format!("--exclude-label={label}")));
        words.extend(self.failed.then(|| "--failed".into()));
        if project.toolchains.iter().any(|toolchain| !self.toolchains.contains(&toolchain.name)) {
            words.extend(self.toolchains.iter().map(|name| format!("--toolchain={name}")));
        }
        let chosen = self.executables.iter().map(|(name, _)| name);
        if project.executables.iter().any(|executable| !chosen.clone().any(|name| *name == executable.name)) {
            words.extend(chosen.map(|name| format!("--executable={name}")));
        }
        words
    }

    pub fn needs_provenance(&self) -> bool {
        self.rules.hashes || self.out.is_some() || self.resume || self.shard.is_some()
    }

    /// The standard library respects both CPU affinity and cgroup quotas.
    pub fn slots(&self) -> usize {
        self.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get), |jobs| jobs.0)
    }
}

/// A value as the command line takes it.
trait Rerun {
    fn rerun(&self, flag: Option<&str>) -> Vec<String>;
}

macro_rules! rerun_as {
    ($($type:ty: $value:ident => $word:expr,)*) => {$(
        impl Rerun for Option<$type> {
            fn rerun(&self, flag: Option<&str>) -> Vec<String> {
                flag.zip(self.as_ref()).map_or(Vec::new(), |(flag, $value)| vec![flag.into(), $word.to_string()])
            }
        }
    )*};
}
rerun_as! {
    Seconds: limit => limit.get(),
    Size: limit => limit.0,
    ErrorMatch: rule => rule.name(),
    SandboxMode: mode => mode.name(),
    PathBuf: path => std::path::absolute(path).unwrap_or_default().display(),
}
