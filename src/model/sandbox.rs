//! What a sandboxed job may do, and how much of that a machine can enforce.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Cause, Size, Template};
use crate::util::problem::Problem;
use crate::util::text::suggest;

/// What every sandboxed job may read. Of `/etc`, that is only what every user may.
pub const SYSTEM: [&str; 12] = [
    "/bin",
    "/etc",
    "/gnu/store",
    "/lib",
    "/lib32",
    "/lib64",
    "/libx32",
    "/nix/store",
    "/sbin",
    "/sys/devices/system/cpu",
    "/sys/kernel/mm/transparent_hugepage",
    "/usr",
];

/// The variables that name a sandboxed job's scratch folder.
pub const OWN_FOLDERS: [&str; 3] = ["HOME", "PWD", "TMPDIR"];

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive, parse_err_ty = Problem, parse_err_fn = unknown_mode)]
pub enum SandboxMode {
    Auto,
    Require,
    Off,
}

impl SandboxMode {
    pub const NAMES: [&str; 3] = ["auto", "require", "off"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

fn unknown_mode(name: &str) -> Problem {
    Problem::error("bad-value", format!("`{name}` is not a sandbox mode"), suggest(name, SandboxMode::NAMES))
}

/// A config's `sandbox` table.
#[derive(Debug, Default)]
pub struct SandboxConfig {
    /// The folder of the config that has the toolchains.
    pub root: PathBuf,
    pub mode: Option<SandboxMode>,
    pub allow_unconfined: bool,
    /// These may start with `$EXE` or `$RT_PATH`.
    pub read: Vec<Template>,
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    /// The names of the environment variables to pass on.
    pub env: Vec<String>,
    pub limits: Limits,
    pub spelling: Spelling,
}

impl SandboxConfig {
    /// Whether the config accepts marks from programs that could read the answers or change the marker's files.
    pub fn allows_unconfined(&self) -> bool {
        self.allow_unconfined || self.mode == Some(SandboxMode::Off)
    }
}

/// How a config would spell a key of its `sandbox` or `check` table.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Spelling {
    #[default]
    Toml,
    Json,
}

impl Spelling {
    pub fn key(self, key: &str) -> &str {
        match (self, key) {
            (Self::Json, "allow_unconfined") => "allowUnconfined",
            (Self::Json, "file_size") => "fileSize",
            (Self::Json, "minimum_tests") => "minimumTests",
            _ => key,
        }
    }

    /// `value` is JSON, which is TOML too for the values that these keys take.
    pub fn setting(self, key: &str, value: &str) -> String {
        match self {
            Self::Toml => format!("`{key} = {value}` under `[sandbox]` in the config"),
            Self::Json => format!(r#"`"sandbox": {{"{}": {value}}}` in the config"#, self.key(key)),
        }
    }
}

/// A step's limits as they are asked for. None stands for the default.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub memory: Option<Size>,
    pub processes: Option<u64>,
    pub file_size: Option<Size>,
    pub disk: Option<Size>,
}

impl Limits {
    /// How many files and folders a step may add.
    pub const FILES: u64 = 100_000;
    pub const MOST_PROCESSES: u64 = 1_000_000;

    pub fn memory(self) -> Size {
        self.memory.unwrap_or(Size(2 << 30))
    }

    pub fn processes(self) -> u64 {
        self.processes.unwrap_or(512)
    }

    /// This default and the next leave room for any output that the output limit allows.
    pub fn file_size(self, output_limit: Size) -> Size {
        self.file_size.unwrap_or(Size(output_limit.0.max(256 << 20)))
    }

    pub fn disk(self, output_limit: Size) -> Size {
        self.disk.unwrap_or(Size(output_limit.0 + (1 << 30)))
    }

    /// A parallel build needs far more than any test.
    pub fn for_a_build(self) -> Self {
        let at_least = |given: Option<Size>, least: u64| Some(Size(given.map_or(0, |size| size.0).max(least)));
        Self {
            memory: at_least(self.memory, 16 << 30),
            processes: self.processes.max(Some(2048)),
            file_size: at_least(self.file_size, 4 << 30),
            disk: at_least(self.disk, 16 << 30),
        }
    }

    /// Valgrind keeps a shadow of the program's memory, and holds freed blocks back.
    pub fn under_valgrind(self) -> Self {
        Self { memory: Some(Size(2 * self.memory().0 + (512 << 20))), ..self }
    }
}

/// The limit that a step passed.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum Breach {
    #[error("used more than the memory limit of {0}")]
    Memory(Size),
    #[error("had more than the limit of {0} processes and threads")]
    Processes(u64),
    #[error("wrote a file larger than the limit of {0}")]
    FileSize(Size),
    #[error("wrote more than the disk limit of {0}")]
    Disk(Size),
    #[error("made more than {} files and folders", Limits::FILES)]
    Files,
}

impl Breach {
    pub fn cause(self) -> Cause {
        match self {
            Self::Memory(_) => Cause::MemoryLimit,
            Self::Processes(_) => Cause::ProcessLimit,
            Self::FileSize(_) => Cause::FileSizeLimit,
            Self::Disk(_) | Self::Files => Cause::DiskLimit,
        }
    }

    pub fn help(self, spelling: Spelling) -> Option<String> {
        let twice = |size: Size| format!("\"{}M\"", (2 * size.0).div_ceil(1 << 20));
        let (key, value) = match self {
            Self::Memory(size) => ("memory", twice(size)),
            Self::Processes(count) => ("processes", (2 * count).to_string()),
            Self::FileSize(size) => ("file_size", twice(size)),
            Self::Disk(size) => ("disk", twice(size)),
            Self::Files => return None,
        };
        Some(format!("if it needs that much, raise the limit, as with {}", spelling.setting(key, &value)))
    }
}

/// The kernel's means of confinement that a job is put under.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Layers {
    pub namespaces: bool,
    /// Its ABI version, or 0.
    pub landlock: u8,
    pub seccomp: bool,
}

impl Layers {
    pub fn guard_files(self) -> bool {
        self.namespaces || self.landlock > 0
    }

    /// Whether a program can neither read the answers nor destroy the marker's files.
    pub fn fit_for_marks(self) -> bool {
        self.guard_files() && !self.allow_truncation()
    }

    pub fn is_landlock_alone(self) -> bool {
        self.landlock > 0 && !self.namespaces
    }

    fn allow_truncation(self) -> bool {
        self.is_landlock_alone() && self.landlock < 3 && !self.seccomp
    }

    /// Each guard that these layers cannot give: its fixed name, and what a program can do without it.
    pub fn gaps(self) -> Vec<(&'static str, &'static str)> {
        let lacks_below = |version| !self.namespaces && self.landlock < version;
        let gaps = [
            (!self.guard_files(), "files", "read and write any file that you can"),
            (self.allow_truncation(), "truncation", "empty any file that you can"),
            (self.is_landlock_alone(), "metadata", "see the names of your files, and change their modes"),
            (!self.seccomp, "network", "use sockets, System V IPC and your keyrings"),
            (lacks_below(6), "signals", "signal your other processes"),
            (!self.namespaces, "process-list", "list your other processes"),
            (!self.namespaces && cfg!(target_os = "linux"), "hard-limits", "overshoot the disk and process limits"),
            (!cfg!(target_os = "linux"), "limits", "use any amount of memory, and any number of processes"),
        ];
        gaps.into_iter().filter(|(is_open, ..)| *is_open).map(|(_, name, words)| (name, words)).collect()
    }
}

/// What a run's sandbox enforced.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Protection {
    pub mode: SandboxMode,
    #[serde(flatten)]
    pub layers: Layers,
    /// The names of the guards that it could not give.
    pub gaps: Vec<String>,
}

/// One job's sandbox. The longest path that covers a file decides its access, and `hide` wins a tie.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The program under test, so that advice can name a path from it.
    pub executable: Option<PathBuf>,
    pub layers: Layers,
    /// Besides the system.
    pub read: Vec<PathBuf>,
    /// Besides the scratch folder.
    pub write: Vec<PathBuf>,
    pub hide: Vec<PathBuf>,
    /// The names of the variables that its steps inherit, besides the usual ones.
    pub env: Vec<String>,
    /// What its toolchains need to be told, with the values.
    pub variables: Vec<(String, String)>,
    /// The real folders of its toolchains. If a step misses a file that is there, that is no fault of the program.
    pub installations: Vec<PathBuf>,
    pub limits: Limits,
    pub spelling: Spelling,
    /// Do not redirect `/tmp`. An earlier run did not use it, and may have failed because its calls were intercepted.
    pub skips_stand_ins: bool,
}

impl Profile {
    /// Whether `/tmp` and `/dev/shm` are redirected into the scratch folder. The supervisor then intercepts every call
    /// that names a file.
    pub fn redirects_tmp(&self) -> bool {
        self.layers.is_landlock_alone() && !self.skips_stand_ins
    }

    pub fn passes_on(&self, variable: &str) -> bool {
        const USUAL: [&str; 5] = ["JAVA_HOME", "LANG", "LANGUAGE", "PATH", "TZ"];
        USUAL.contains(&variable) || variable.starts_with("LC_") || self.env.iter().any(|name| name == variable)
    }
}
