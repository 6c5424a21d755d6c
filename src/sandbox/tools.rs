//! What a toolchain needs to read: the paths that its words name, and the installations of its programs.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::layout;
use super::managers::{self, Manager};
use crate::config::{check_runnable, on_path};
use crate::model::{Project, SYSTEM};
use crate::util::blob::Blob;
use crate::util::files::{entries, link_chain, real_path};
use crate::util::shebang::shebang;

/// A virtual environment can be made from another, and could name itself as its base.
const MOST_BASES: usize = 4;

pub struct Tools {
    root: PathBuf,
    home: Option<PathBuf>,
    /// The folders on PATH.
    searched: Vec<PathBuf>,
    /// The real paths of the programs under test. The files around them are their authors' work, not a toolchain.
    tested: Vec<PathBuf>,
    managers: Vec<Manager>,
}

/// The user's home, if the user owns it. Some accounts have a system folder as their home.
pub fn home() -> Option<PathBuf> {
    let home = std::env::home_dir()?.canonicalize().ok()?;
    let is_ours = rustix::fs::stat(&home).is_ok_and(|facts| facts.st_uid == rustix::process::geteuid().as_raw());
    is_ours.then_some(home)
}

pub fn in_system(path: &Path) -> bool {
    SYSTEM.iter().any(|folder| path.starts_with(folder))
}

/// Whether it came with the system, as `sh` or `gcc` does, so that any job may need it.
pub fn is_packaged(path: &Path) -> bool {
    in_system(path) && !path.starts_with("/usr/local")
}

impl Tools {
    pub fn new(project: &Project) -> Self {
        let searched = std::env::var_os("PATH").iter().flat_map(std::env::split_paths).collect();
        let tested = project.executables.iter().map(|executable| real_path(&executable.path)).collect();
        let (root, home) = (project.sandbox.root.clone(), home());
        Self { root, managers: managers::find(home.as_deref()), home, searched, tested }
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
        // A step has its own streams and its own `/tmp`, so these paths do not mean the machine's files.
        let is_the_steps = |path: &Path| {
            let is_temporary = path.parent() == Some(Path::new("/tmp")) && path.is_file() && path != Path::new(word);
            is_temporary || path.starts_with("/proc") || (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
        };
        paths
            .filter(|path| path.exists() && !is_the_steps(path) && !self.is_too_wide(&real_path(path)))
            .map(PathBuf::from)
            .collect()
    }

    /// Whether the path covers too much to grant. A `/` in a word may be plain text, and must not expose the machine.
    fn is_too_wide(&self, path: &Path) -> bool {
        let holds = |folder: &Path| folder.starts_with(path);
        let is_special = ["/dev", "/proc", "/sys", "/tmp", "/var"].iter().any(|folder| path == Path::new(folder));
        is_special || self.home.as_deref().is_some_and(holds) || self.root.parent().is_some_and(holds)
    }

    /// The path itself and, if it is a program, its installation and its interpreter's. The path must be trusted.
    pub fn needed_by(&self, path: &Path) -> Vec<PathBuf> {
        let programs = check_runnable(path).is_ok().then(|| std::iter::once(path.into()).chain(interpreter(path)));
        programs.into_iter().flatten().flat_map(|program| self.installation(&program)).chain([path.into()]).collect()
    }

    /// Like `needed_by`, for a program under test. A student wrote its `#!` line, so only programs on PATH count.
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

    /// The toolchains on PATH, which a Makefile or a script may start by name.
    pub fn on_path(&self) -> Vec<PathBuf> {
        let mut found = layout::indexes("/usr/lib".as_ref(), "/var/lib".as_ref());
        for folder in self.searched.iter().filter(|folder| folder.is_absolute()) {
            found.extend(self.managers.iter().filter(|manager| manager.is_in(folder)).flat_map(Manager::parts));
            let chains: Vec<_> = self.tools_in(folder).iter().map(|program| link_chain(program)).collect();
            let folders: BTreeSet<_> = chains.iter().flatten().filter_map(|link| link.parent()).collect();
            let installed = folders.into_iter().filter(|folder| self.is_a_toolchain(layout::top(folder)));
            found.extend(installed.flat_map(|folder| self.parts_around(folder)));
            for chain in chains {
                if !chain.iter().all(|link| in_system(link) || found.iter().any(|part| link.starts_with(part))) {
                    found.push(chain[0].clone());
                }
            }
        }
        found
    }

    /// The programs in a folder on PATH, but not the user's own, which could be a solution.
    fn tools_in(&self, folder: &Path) -> Vec<PathBuf> {
        let is_installed = in_system(folder) || self.is_a_toolchain(layout::top(folder));
        // If such a program were hidden, a job would silently run the system's version instead.
        let replaces_one =
            |program: &Path| program.file_name().is_some_and(|name| Path::new("/usr/bin").join(name).exists());
        let is_managed = |program: &Path| self.managers.iter().any(|manager| manager.manages(program));
        let mut programs = if is_packaged(folder) { Vec::new() } else { entries(folder).unwrap_or_default() };
        programs.retain(|program| is_installed || is_managed(program) || replaces_one(program));
        programs.retain(|program| check_runnable(program).is_ok() && !self.tested.contains(&real_path(program)));
        programs
    }

    fn is_a_toolchain(&self, top: &Path) -> bool {
        let is_shared = self.is_shared(top) || top.ends_with(".local") || self.holds_tested(top);
        !in_system(top) && !is_shared && entries(top).iter().flatten().any(|part| layout::holds_code(part))
    }

    /// Whether the folder holds much more than one installation, as a home or the project does.
    pub fn is_shared(&self, top: &Path) -> bool {
        let real = real_path(top);
        self.is_too_wide(&real) || real == self.root
    }

    fn holds_tested(&self, top: &Path) -> bool {
        let real = real_path(top);
        self.tested.iter().any(|program| program.starts_with(&real))
    }

    /// If the program is a link, such as a virtual environment's `python`, each link in the chain has an installation.
    fn installation(&self, program: &Path) -> Vec<PathBuf> {
        let chain = link_chain(program);
        let managers = self.managers.iter().filter(|manager| chain.iter().any(|link| manager.manages(link)));
        let around = chain.iter().filter_map(|link| link.parent()).flat_map(|folder| self.parts_around(folder));
        around.chain(managers.flat_map(Manager::parts)).chain([program.into()]).collect()
    }

    /// The parts of the installation whose programs are in `folder`, and of those that it was made from.
    fn parts_around(&self, folder: &Path) -> Vec<PathBuf> {
        let parts = |folder: &Path| {
            let top = layout::top(folder);
            let holds_tested = self.holds_tested(top);
            match in_system(&real_path(top)) || self.is_shared(top) || holds_tested && top == folder {
                true => Vec::new(),
                false => layout::parts(top, !holds_tested && !real_path(top).starts_with(&self.root)),
            }
        };
        let bases = std::iter::successors(Some(folder.to_path_buf()), |folder| layout::base(layout::top(folder)));
        bases.take(MOST_BASES).flat_map(|folder| parts(&folder)).collect()
    }

    /// The top folder of each installation that these paths belong to. A job may see only some of such a folder.
    pub fn tops(&self, read: &[PathBuf]) -> Vec<PathBuf> {
        let is_a_tool = |path: &&PathBuf| {
            !in_system(path) && (layout::holds_code(path) || check_runnable(path).is_ok() && !self.holds_tested(path))
        };
        // The folder around the project's own scripts is not an installation, and may hold the solution.
        let top = |folder: &Path| {
            let top = real_path(layout::top(folder));
            (top != self.root && !self.is_shared(folder)).then_some(top)
        };
        let tops = read.iter().filter(is_a_tool).filter_map(|path| top(path.parent()?));
        let tops = tops.chain(self.managers_of(read).map(|manager| real_path(&manager.folder)));
        tops.filter(|top| top.to_str().is_some()).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn managers_of(&self, read: &[PathBuf]) -> impl Iterator<Item = &Manager> {
        self.managers.iter().filter(|manager| read.contains(&manager.parts()[0]))
    }

    /// The variables that tell these toolchains where they are installed and which version to run.
    pub fn variables(&self, read: &[PathBuf]) -> Vec<(String, String)> {
        let mut variables: BTreeMap<_, _> = self.managers_of(read).flat_map(Manager::variables).collect();
        let text = |(name, value): (OsString, OsString)| name.into_string().ok().zip(value.into_string().ok());
        for (name, value) in std::env::vars_os().filter_map(text) {
            let (Some(tool), top) = (name.strip_suffix("ROOT"), Path::new(&value)) else { continue };
            let is_its =
                |part: &PathBuf| (part.parent() == Some(top) || top.starts_with(part)) && layout::holds_code(part);
            if in_system(top) || read.iter().any(is_its) {
                let choice = format!("{tool}VERSION");
                variables.extend(std::env::var(&choice).ok().map(|version| (choice, version)));
                variables.insert(name, value);
            }
        }
        variables.into_iter().collect()
    }
}

/// The program that a script's `#!` line runs, looking past `env`.
fn interpreter(program: &Path) -> Option<PathBuf> {
    let line = shebang(&Blob::open(program).ok()?)?;
    let mut words = std::str::from_utf8(&line).ok()?.split_whitespace();
    match Path::new(words.next()?) {
        path if path.ends_with("env") => {
            on_path(words.find(|word| !word.starts_with('-') && !word.contains(['=', '/']))?)
        }
        path => path.is_absolute().then(|| path.into()),
    }
}
