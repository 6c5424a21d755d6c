//! Learning which files a step uses, from the system calls that name them.
//!
//! Unlike a preloaded library this sees static programs too, and unlike ptrace it leaves debuggers and sanitizers alone.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{OsString, c_long};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use libc::*;

use super::notify::{Call, Listener};
use super::seccomp::{self, Rule, Test};
use super::trail::{Mark, Trail};
use crate::model::{Found, is_virtual};
use crate::util::blob::Blob;
use crate::util::digest::{Stamp, stamp};
use crate::util::elf::Elf;
use crate::util::files::real_path;
use crate::util::shebang::shebang;
use Use::*;

/// Where in a call's arguments a path is: the descriptor of its folder, if any, and its text.
type Place = (Option<usize>, usize);

#[derive(Clone, Copy)]
enum Use {
    /// Its flags come after the path.
    Open(Place),
    /// A pointer to its flags does.
    OpenHow(Place),
    /// With the place of flags that may say that the descriptor itself is meant.
    Ask(Place, Option<usize>),
    Run(Place),
    Write(Place),
    /// Unless the path is there already.
    Create(Place),
    /// Its first argument is its target.
    Symlink(Place),
    Rename(Place, Place),
    /// The second path is new.
    Link(Place, Place),
    List,
    /// It wants a listener of its own.
    Listen,
}

const FIRST: Place = (None, 0);
const AT: Place = (Some(0), 1);

/// A call's number here, its numbers on 32-bit x86, and what it does.
const CALLS: &[(c_long, &[u32], Use)] = &[
    (SYS_openat, &[295], Open(AT)),
    (SYS_openat2, &[437], OpenHow(AT)),
    (SYS_statx, &[383], Ask(AT, Some(2))),
    (SYS_faccessat, &[307], Ask(AT, None)),
    (SYS_faccessat2, &[439], Ask(AT, None)),
    (SYS_readlinkat, &[305], Ask(AT, None)),
    (SYS_chdir, &[12], Ask(FIRST, None)),
    (SYS_execve, &[11], Run(FIRST)),
    (SYS_execveat, &[358], Run(AT)),
    (SYS_getdents64, &[220, 141], List),
    (SYS_unlinkat, &[301], Write(AT)),
    (SYS_mkdirat, &[296], Create(AT)),
    (SYS_symlinkat, &[304], Symlink((Some(1), 2))),
    (SYS_renameat2, &[353, 302], Rename(AT, (Some(2), 3))),
    (SYS_linkat, &[303], Link(AT, (Some(2), 3))),
    (SYS_seccomp, &[354], Listen),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (SYS_newfstatat, &[300], Ask(AT, Some(3))),
    // libc does not name this one there.
    #[cfg(target_arch = "aarch64")]
    (38, &[], Rename(AT, (Some(2), 3))),
];

#[cfg(target_arch = "x86_64")]
const OLDER_CALLS: &[(c_long, &[u32], Use)] = &[
    (SYS_open, &[5], Open(FIRST)),
    (SYS_stat, &[106, 195], Ask(FIRST, None)),
    (SYS_lstat, &[107, 196], Ask(FIRST, None)),
    (SYS_access, &[33], Ask(FIRST, None)),
    (SYS_readlink, &[85], Ask(FIRST, None)),
    (SYS_getdents, &[], List),
    (SYS_creat, &[8], Write(FIRST)),
    (SYS_unlink, &[10], Write(FIRST)),
    (SYS_mkdir, &[39], Create(FIRST)),
    (SYS_symlink, &[83], Symlink((None, 1))),
    (SYS_rename, &[38], Rename(FIRST, (None, 1))),
    (SYS_renameat, &[], Rename(AT, (Some(2), 3))),
    (SYS_link, &[9], Link(FIRST, (None, 1))),
];
#[cfg(not(target_arch = "x86_64"))]
const OLDER_CALLS: &[(c_long, &[u32], Use)] = &[];

pub fn rules() -> impl Iterator<Item = Rule> {
    CALLS.iter().chain(OLDER_CALLS).flat_map(|&(number, on_i386, kind)| {
        let rule = |test, action| Some((number, on_i386, test, action));
        let (exempt, wanted) = match kind {
            // This is how the C library spells `fstat`.
            Ask(_, Some(flags)) => (rule(Some(Test::HasAny(flags, AT_EMPTY_PATH as u32)), SECCOMP_RET_ALLOW), None),
            Listen => (None, Some(Test::HasAny(1, SECCOMP_FILTER_FLAG_NEW_LISTENER as u32))),
            _ => (None, None),
        };
        exempt.into_iter().chain(rule(wanted, SECCOMP_RET_USER_NOTIF))
    })
}

fn use_of(call: &seccomp_data) -> Option<Use> {
    let is_it = |(number, on_i386, _): &&(c_long, &[u32], Use)| match call.arch {
        seccomp::I386 if Some(call.arch) != seccomp::NATIVE => on_i386.contains(&(call.nr as u32)),
        arch => Some(arch) == seccomp::NATIVE && *number == c_long::from(call.nr),
    };
    CALLS.iter().chain(OLDER_CALLS).find(is_it).map(|(.., kind)| *kind)
}

thread_local! {
    /// This process's listener, once a step has needed it. None within if the system gives none.
    static LISTENER: RefCell<Option<Option<Rc<Listener>>>> = const { RefCell::new(None) };
    /// Each program's interpreter, and whether it would gain privileges.
    static PROGRAMS: RefCell<HashMap<Stamp, (Option<PathBuf>, bool)>> = RefCell::default();
}

/// Call before anything that takes a process with a single thread.
pub fn release() {
    LISTENER.take();
}

pub struct Tracer {
    pub listener: Rc<Listener>,
    /// The name of the worker's folder, which no other has. All in it is the job's own, or is known to the plan.
    home: OsString,
    trail: Trail,
}

impl Tracer {
    /// None if this system does not tell of calls.
    pub fn new(home: &Path) -> Option<Self> {
        let listener =
            LISTENER.with_borrow_mut(|own| own.get_or_insert_with(|| Listener::new(rules()).ok().map(Rc::new)).clone());
        Self::sharing(listener?, home)
    }

    /// The listener's filter must have our `rules`.
    pub fn sharing(listener: Rc<Listener>, home: &Path) -> Option<Self> {
        Some(Self { listener, home: home.file_name()?.into(), trail: Trail::default() })
    }

    /// Call once the listener is readable.
    pub fn answer(&mut self) -> io::Result<()> {
        let Some(call) = self.listener.next()? else { return Ok(()) };
        self.hear(&call);
        self.listener.allow(&call)
    }

    /// Call before it is answered.
    pub fn hear(&mut self, call: &Call) {
        // A supervisor hears of other calls too.
        if use_of(&call.data).is_none() && !seccomp::is_foreign(&call.data) {
            return;
        }
        // A call with a bad address or descriptor is going to fail, and one whose process has gone does not matter.
        let is_moot = |error: &io::Error| matches!(error.raw_os_error(), Some(EFAULT | ENOENT | ESRCH));
        self.trail.is_partial |= self.note(call).is_err_and(|error| !is_moot(&error));
        self.trail.calls = self.trail.calls.saturating_add(1);
    }

    /// Call once nothing of the step is left.
    pub fn finish(mut self) -> io::Result<Trail> {
        self.trail.is_disturbed |= self.listener.was_interrupted()?;
        Ok(self.trail)
    }

    fn note(&mut self, call: &Call) -> io::Result<()> {
        let argument = |place: usize| call.data.args[place];
        match use_of(&call.data).ok_or(io::ErrorKind::Unsupported)? {
            Open(place) => self.open(path(call, place)?, argument(place.1 + 1) as c_int),
            OpenHow(place) => {
                let mut flags = [0; size_of::<u64>()];
                call.read(argument(place.1 + 1), &mut flags)?;
                self.open(path(call, place)?, u64::from_ne_bytes(flags) as c_int);
            }
            Ask(place, _) => self.look(path(call, place)?, Mark::Asked),
            Run(place) => self.run(path(call, place)?),
            Write(place) => self.make(path(call, place)?, Mark::Made),
            Create(place) => self.create(path(call, place)?),
            Rename(from, to) => {
                let from = path(call, from)?;
                // What was in a folder would count as the job's own under its new name.
                let is_foreign = |path: &PathBuf| path.is_dir() && !self.trail.is_made(path);
                self.trail.is_partial |= self.outside(from.clone()).as_ref().is_some_and(is_foreign);
                self.look(from.clone(), Mark::Read);
                [from, path(call, to)?].into_iter().for_each(|path| self.make(path, Mark::Made));
            }
            Symlink(place) => {
                // Its target is later seen only by its real path, which would hide any links on the way.
                let (target, link) = (OsString::from_vec(call.text(argument(0))?), path(call, place)?);
                self.look(link.with_file_name("").join(target).components().collect(), Mark::Asked);
                self.create(link);
            }
            Link(from, to) => {
                self.look(path(call, from)?, Mark::Read);
                self.create(path(call, to)?);
            }
            List => {
                if let Some(folder) =
                    self.outside(descriptor(call, argument(0))?).filter(|it| !self.trail.has_listed(it))
                {
                    let found = Found::at(&folder, true);
                    self.trail.add(folder, Mark::Read(found));
                }
            }
            Listen => self.trail.is_disturbed = true,
        }
        Ok(())
    }

    fn open(&mut self, path: PathBuf, flags: c_int) {
        if flags & O_TMPFILE == O_TMPFILE || flags & O_PATH != 0 {
            self.look(path, Mark::Asked);
        } else if flags & O_TRUNC != 0 && flags & O_EXCL == 0 {
            self.make(path, Mark::Made);
        } else if flags & O_CREAT != 0 && flags & O_APPEND == 0 && !path.exists() {
            self.create(path);
        } else if flags & (O_CREAT | O_EXCL) == O_CREAT | O_EXCL {
            self.look(path, Mark::Asked);
        } else if flags & O_ACCMODE == O_WRONLY {
            self.outside(path).into_iter().for_each(|path| self.trail.add(path, Mark::Amended));
        } else {
            self.look(path, Mark::Read);
        }
    }

    /// The kernel opens a script's interpreter and a binary's loader with no call of the step's.
    pub fn run(&mut self, program: PathBuf) {
        /// As many as the kernel follows.
        const MOST_INTERPRETERS: usize = 6;
        let mut next = Some(program);
        for _ in 0..MOST_INTERPRETERS {
            let Some(file) = next.take() else { break };
            if let Ok(facts) = fs::metadata(&file) {
                let (interpreter, is_privileged) = known(&file, &facts);
                // Under a filter, a program gains no privileges.
                self.trail.is_disturbed |= is_privileged;
                next = interpreter;
            }
            self.look(file, Mark::Read);
        }
    }

    fn look(&mut self, path: PathBuf, mark: fn(Found) -> Mark) {
        if let Some(path) = self.outside(path).filter(|path| !self.trail.has_read(path)) {
            let found = Found::at(&path, false);
            self.trail.add(path, mark(found));
        }
    }

    fn create(&mut self, path: PathBuf) {
        if path.symlink_metadata().is_err() {
            self.make(path, Mark::Created);
        }
    }

    /// A folder that is there is not the job's own for being named, as by `open(".", O_WRONLY)`.
    fn make(&mut self, path: PathBuf, mark: Mark) {
        if let Some(path) = self.outside(path).filter(|path| !path.is_dir()) {
            self.trail.add(path, mark);
        }
    }

    /// The path, if it counts. One of the job's own may be a link to a file that is not.
    fn outside(&self, path: PathBuf) -> Option<PathBuf> {
        let is_ours = |path: &Path| path.iter().any(|name| name == self.home);
        let path = if is_ours(&path) || self.trail.is_made(&path) { real_path(&path) } else { path };
        // Python keeps its compiled modules in the first, and all JVMs their counters in the second.
        let is_cache =
            path.iter().any(|name| name == "__pycache__" || name.as_encoded_bytes().starts_with(b"hsperfdata_"));
        (path.is_absolute() && !is_ours(&path) && !is_virtual(&path) && !is_cache).then_some(path)
    }
}

fn path(call: &Call, (folder, text): Place) -> io::Result<PathBuf> {
    let text = PathBuf::from(OsString::from_vec(call.text(call.data.args[text])?));
    let (text, folder) = match (text.strip_prefix("/proc/self/root"), text.strip_prefix("/proc/self/cwd")) {
        (Ok(rest), _) => (Path::new("/").join(rest), folder),
        (_, Ok(rest)) => (rest.into(), None),
        _ => (text, folder),
    };
    if text.is_absolute() {
        return Ok(text.components().collect());
    }
    let folder = descriptor(call, folder.map_or(AT_FDCWD as u64, |place| call.data.args[place]))?;
    Ok(folder.join(text).components().collect())
}

fn descriptor(call: &Call, number: u64) -> io::Result<PathBuf> {
    fs::read_link(match number as c_int {
        AT_FDCWD => format!("/proc/{}/cwd", call.pid),
        number => format!("/proc/{}/fd/{number}", call.pid),
    })
}

fn known(program: &Path, facts: &fs::Metadata) -> (Option<PathBuf>, bool) {
    /// Each job may make a program of its own.
    const MOST_KNOWN: usize = 1000;
    let has_capabilities = || rustix::fs::getxattr(program, "security.capability", &mut [0u8; 0][..]).is_ok();
    let study = || (interpreter(program), facts.mode() & (S_ISUID | S_ISGID) != 0 || has_capabilities());
    PROGRAMS.with_borrow_mut(|programs| {
        if programs.len() > MOST_KNOWN {
            programs.clear();
        }
        if facts.is_file() { programs.entry(stamp(facts)).or_insert_with(study).clone() } else { (None, false) }
    })
}

/// What a `#!` line names, or else the loader.
fn interpreter(program: &Path) -> Option<PathBuf> {
    let name = match shebang(&Blob::open(program).ok()?) {
        Some(line) => line.split(|byte| b" \t".contains(byte)).find(|word| !word.is_empty())?.to_vec(),
        None => Elf::open(program)?.loader()?.split(|byte| *byte == 0).next()?.to_vec(),
    };
    Some(OsString::from_vec(name).into())
}
