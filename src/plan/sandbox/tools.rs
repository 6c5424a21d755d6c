//! What a toolchain needs to read: the paths that its words name, and the installations of its programs.

use std::path::{Path, PathBuf};

use crate::blob::Blob;
use crate::config::{check_runnable, on_path};
use crate::files::real_path;
use crate::model::SYSTEM;
use crate::text::lines;

/// The parts of an installation, such as a JDK, a virtual environment or pyenv. Anything else beside `bin` could be
/// sources or credentials.
const INSTALLED: [&str; 17] = [
    "bin",
    "conf",
    "etc",
    "include",
    "jmods",
    "jre",
    "lib",
    "lib32",
    "lib64",
    "libexec",
    "plugins",
    "pyenv.d",
    "pyvenv.cfg",
    "share",
    "shims",
    "version",
    "versions",
];

pub struct Tools {
    root: PathBuf,
    home: Option<PathBuf>,
    /// The folders on PATH.
    searched: Vec<PathBuf>,
}

/// The user's home, unless that is some system folder which stands in for one.
pub fn home() -> Option<PathBuf> {
    let home = std::env::home_dir()?.canonicalize().ok()?;
    let is_ours = rustix::fs::stat(&home).is_ok_and(|facts| facts.st_uid == rustix::process::geteuid().as_raw());
    is_ours.then_some(home)
}

pub fn in_system(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

impl Tools {
    pub fn new(root: &Path) -> Self {
        let searched = std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
        Self { root: root.into(), home: home(), searched }
    }

    /// The files and folders in a word such as `-I/a`, `/a.jar:/b.jar` or a line of shell.
    pub fn named_in(&self, word: &str) -> Vec<PathBuf> {
        let is_edge = |character: char| ",:;=@'\"<>|&()".contains(character);
        let pieces =
            word.split(is_edge).chain(word.split(|character: char| is_edge(character) || character.is_whitespace()));
        let paths = pieces.chain([word]).filter_map(|piece| {
            let after_option = piece.strip_prefix('-').map(|rest| rest.trim_start_matches(char::is_alphabetic));
            // As in a class path, `folder/*` means what is in the folder.
            Some(Path::new(after_option.unwrap_or(piece).trim_end_matches('*'))).filter(|path| path.is_absolute())
        });
        // These mean the step's own: its streams, and a file in its own `/tmp`, whatever an earlier run left in ours.
        let is_the_steps = |path: &Path| {
            let is_temporary = path.parent() == Some(Path::new("/tmp")) && path.is_file() && path != Path::new(word);
            is_temporary || path.starts_with("/proc") || (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
        };
        paths
            .filter(|path| path.exists() && !is_the_steps(path) && !self.is_too_wide(&real_path(path)))
            .map(PathBuf::from)
            .collect()
    }

    /// A `/` in a word may be any text, and must not open the machine up.
    fn is_too_wide(&self, path: &Path) -> bool {
        let holds = |folder: &Path| folder.starts_with(path);
        let is_special = ["/dev", "/proc", "/sys", "/tmp", "/var"].iter().any(|folder| path == Path::new(folder));
        is_special || self.home.as_deref().is_some_and(holds) || self.root.parent().is_some_and(holds)
    }

    /// The path itself and, for one of the marker's programs, its installation and its interpreter's.
    pub fn needed_by(&self, path: &Path) -> Vec<PathBuf> {
        let programs = check_runnable(path).is_ok().then(|| std::iter::once(path.into()).chain(interpreter(path)));
        programs.into_iter().flatten().flat_map(|program| self.installation(&program)).chain([path.into()]).collect()
    }

    /// As `needed_by`, for a program under test. Its author wrote its `#!` line, so only what is on PATH counts.
    pub fn installed_for(&self, program: &Path, is_refused: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let is_installed = |tool: &PathBuf| self.searched.iter().any(|folder| tool.parent() == Some(folder));
        let tools = interpreter(program).filter(|tool| check_runnable(tool).is_ok() && !is_refused(tool));
        tools
            .into_iter()
            .chain([program.into()])
            .filter(is_installed)
            .flat_map(|tool| self.installation(&tool))
            .collect()
    }

    /// A link, such as a virtual environment's `python`, has an installation at each end.
    fn installation(&self, program: &Path) -> Vec<PathBuf> {
        let mut parts = vec![program.to_path_buf()];
        for program in [program.into(), real_path(program)].iter().filter(|program| !in_system(program)) {
            let folder =
                program.parent().filter(|folder| ["bin", "sbin", "shims"].iter().any(|name| folder.ends_with(name)));
            let prefix = folder
                .and_then(Path::parent)
                .filter(|prefix| !self.is_too_wide(&real_path(prefix)) && real_path(prefix) != self.root);
            let entries = prefix.into_iter().flat_map(Path::read_dir).flatten().flatten();
            parts.extend(entries.map(|entry| entry.path()).filter(|path| is_installed_part(path)));
        }
        parts
    }
}

fn is_installed_part(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    // A cross compiler keeps its libraries in a folder named for its target, such as `arm-none-eabi`.
    let is_a_target = name.matches('-').count() >= 2 && path.join("bin").is_dir();
    // `~/.local/share` is where programs keep a user's data.
    (INSTALLED.contains(&&*name) || is_a_target) && !path.ends_with(".local/share")
}

fn interpreter(program: &Path) -> Option<PathBuf> {
    let start = Blob::open(program).and_then(|file| file.head(256)).ok()?;
    let mut words = std::str::from_utf8(lines(start.bytes()).next()?.strip_prefix(b"#!")?).ok()?.split_whitespace();
    match Path::new(words.next()?) {
        path if path.ends_with("env") => {
            on_path(words.find(|word| !word.starts_with('-') && !word.contains(['=', '/']))?)
        }
        path => path.is_absolute().then(|| path.into()),
    }
}
