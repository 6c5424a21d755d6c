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

/// An environment can be made from another, and could name itself.
const MOST_BASES: usize = 4;

pub struct Tools {
    root: PathBuf,
    home: Option<PathBuf>,
    /// The folders on PATH.
    searched: Vec<PathBuf>,
    /// The real paths of the programs under test. What lies around them is their authors' work.
    tested: Vec<PathBuf>,
    managers: Vec<Manager>,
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

    /// The toolchains on PATH, which a Makefile or a script may start by name.
    pub fn on_path(&self) -> Vec<PathBuf> {
        let mut found = layout::indexes("/usr/lib".as_ref(), "/var/lib".as_ref());
        for folder in self.searched.iter().filter(|folder| folder.is_absolute()) {
            found.extend(self.managers.iter().filter(|manager| manager.lies_in(folder)).flat_map(Manager::parts));
            let chains: Vec<_> = self.tools_in(folder).iter().map(|program| link_chain(program)).collect();
            let stops: BTreeSet<_> = chains.iter().flatten().filter_map(|link| link.parent()).collect();
            let installed = stops.into_iter().filter(|folder| self.is_a_toolchain(layout::top(folder)));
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
        // Without it, a job would run the system's version, and nobody would know.
        let replaces_one =
            |program: &Path| program.file_name().is_some_and(|name| Path::new("/usr/bin").join(name).exists());
        let is_managed = |program: &Path| self.managers.iter().any(|manager| manager.stands_in_for(program));
        let mut programs = if is_packaged(folder) { Vec::new() } else { entries(folder).unwrap_or_default() };
        programs.retain(|program| is_installed || is_managed(program) || replaces_one(program));
        programs.retain(|program| check_runnable(program).is_ok() && !self.tested.contains(&real_path(program)));
        programs
    }

    fn is_a_toolchain(&self, top: &Path) -> bool {
        let is_shared = self.is_shared(top) || top.ends_with(".local") || self.holds_tested(top);
        !in_system(top) && !is_shared && entries(top).iter().flatten().any(|part| layout::holds_code(part))
    }

    /// Whether it is there for much else than one installation.
    fn is_shared(&self, top: &Path) -> bool {
        let real = real_path(top);
        self.is_too_wide(&real) || real == self.root
    }

    fn holds_tested(&self, top: &Path) -> bool {
        let real = real_path(top);
        self.tested.iter().any(|program| program.starts_with(&real))
    }

    /// A link, such as a virtual environment's `python`, has an installation at each of its stops.
    fn installation(&self, program: &Path) -> Vec<PathBuf> {
        let chain = link_chain(program);
        let managers = self.managers.iter().filter(|manager| chain.iter().any(|link| manager.stands_in_for(link)));
        let around = chain.iter().filter_map(|link| link.parent()).flat_map(|folder| self.parts_around(folder));
        around.chain(managers.flat_map(Manager::parts)).chain([program.into()]).collect()
    }

    /// Of the installation whose programs are in `folder`, and of the one that it was made from.
    fn parts_around(&self, folder: &Path) -> Vec<PathBuf> {
        let parts = |folder: &Path| {
            let top = layout::top(folder);
            let is_work = self.holds_tested(top);
            match in_system(&real_path(top)) || self.is_shared(top) || is_work && top == folder {
                true => Vec::new(),
                false => layout::parts(top, !is_work && !real_path(top).starts_with(&self.root)),
            }
        };
        let bases = std::iter::successors(Some(folder.to_path_buf()), |folder| layout::base(layout::top(folder)));
        bases.take(MOST_BASES).flat_map(|folder| parts(&folder)).collect()
    }

    /// The top of each installation that has a program or a part among these paths, though it may not all be shown.
    pub fn tops(&self, read: &[PathBuf]) -> Vec<PathBuf> {
        let is_a_tool = |path: &&PathBuf| {
            !in_system(path) && (layout::holds_code(path) || check_runnable(path).is_ok() && !self.holds_tested(path))
        };
        // What lies around the project's own scripts is the course, and may be the solution.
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

    /// What tells these toolchains where they are, and which version to run.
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
