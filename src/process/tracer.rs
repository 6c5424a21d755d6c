//! Learns which files a step uses, from the system calls that name them.
//!
//! Unlike a preloaded library, this sees static programs too. Unlike ptrace, it does not break debuggers and
//! sanitizers.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, io};

use libc::*;

use super::seccomp::file_calls::{self, Action, Action::*, PathArg};
use super::seccomp::{self, Call, Listener, Rule, Test};
use super::trail::{Mark, Trail};
use crate::model::{Found, is_virtual};
use crate::util::blob::Blob;
use crate::util::digest::{Stamp, stamp};
use crate::util::elf::Elf;
use crate::util::files::real_path;
use crate::util::shebang::shebang;

/// A step that asks for a listener of its own cannot have one while it is traced.
const OWN_LISTENER: Rule =
    (SYS_seccomp, &[354], Some(Test::HasAny(1, SECCOMP_FILTER_FLAG_NEW_LISTENER as u32)), SECCOMP_RET_USER_NOTIF);

pub fn rules() -> impl Iterator<Item = Rule> {
    file_calls::traced().map(file_calls::rule).chain([OWN_LISTENER])
}

thread_local! {
    /// This process's listener, made when a step first needs it. The inner None means that the system gives none.
    static LISTENER: RefCell<Option<Option<Rc<Listener>>>> = const { RefCell::new(None) };
    /// Each program's interpreter, and whether it would gain privileges.
    static PROGRAMS: RefCell<HashMap<Stamp, (Option<PathBuf>, bool)>> = RefCell::default();
}

/// Ends the spawner thread. Call it before anything that needs the process to have a single thread.
pub fn release() {
    LISTENER.take();
}

pub struct Tracer {
    pub listener: Rc<Listener>,
    /// The unique name of the worker's folder. Files in it are not recorded: the job made them, or the plan knows them.
    home: OsString,
    trail: Trail,
}

impl Tracer {
    /// A `shared` listener's filter must include `rules`. Returns None if this system cannot intercept calls.
    pub fn new(home: &Path, shared: Option<&Rc<Listener>>) -> Option<Self> {
        let make = || Listener::new(rules()).ok().map(Rc::new);
        let listener =
            shared.cloned().or_else(|| LISTENER.with_borrow_mut(|own| own.get_or_insert_with(make).clone()))?;
        Some(Self { listener, home: home.file_name()?.into(), trail: Trail::default() })
    }

    /// Call once the listener is readable.
    pub fn answer(&mut self) -> io::Result<()> {
        let Some(call) = self.listener.next()? else { return Ok(()) };
        self.record(&call);
        self.listener.allow(&call)
    }

    /// Call before the call is answered.
    pub fn record(&mut self, call: &Call) {
        match file_calls::decode(file_calls::traced(), &call.data) {
            Some((path, action)) => {
                // A call with a bad address or descriptor will fail, and one whose process has gone does not matter.
                let is_harmless = |error: &io::Error| matches!(error.raw_os_error(), Some(EFAULT | ENOENT | ESRCH));
                self.trail.is_partial |= self.note(call, path, action).is_err_and(|error| !is_harmless(&error));
            }
            None if seccomp::is_call(&call.data, OWN_LISTENER.0, OWN_LISTENER.1) => self.trail.is_disturbed = true,
            None if seccomp::is_foreign(&call.data) => self.trail.is_partial = true,
            // Only the supervisor asked for this call.
            None => return,
        }
        self.trail.calls = self.trail.calls.saturating_add(1);
    }

    /// Call once nothing of the step is left.
    pub fn finish(mut self) -> io::Result<Trail> {
        self.trail.is_disturbed |= self.listener.was_interrupted()?;
        Ok(self.trail)
    }

    fn note(&mut self, call: &Call, argument: PathArg, action: Action) -> io::Result<()> {
        let path = || resolve(call, argument);
        match action {
            Open { flags, .. } => self.open(path()?, flags as c_int),
            OpenHow { how } => {
                let mut flags = [0; size_of::<u64>()];
                call.read(how, &mut flags)?;
                self.open(path()?, u64::from_ne_bytes(flags) as c_int);
            }
            Run => self.run(path()?),
            Remove { .. } => self.make(path()?, Mark::Made),
            MakeFolder { .. } => self.create(path()?),
            Rename { from, .. } => {
                let from = resolve(call, from)?;
                // The files in a folder would wrongly count as the job's own under the folder's new name.
                let is_foreign = |path: &PathBuf| path.is_dir() && !self.trail.is_made(path);
                self.trail.is_partial |= self.outside(from.clone()).as_ref().is_some_and(is_foreign);
                self.look(from.clone(), Mark::Read);
                [from, path()?].into_iter().for_each(|path| self.make(path, Mark::Made));
            }
            Symlink { target } => {
                // Later uses of the link are recorded by their real paths, which would miss any links in its target.
                let (target, link) = (call.path_at(target)?, path()?);
                self.look(link.with_file_name("").join(target).components().collect(), Mark::Asked);
                self.create(link);
            }
            Link { from, .. } => {
                self.look(resolve(call, from)?, Mark::Read);
                self.create(path()?);
            }
            List => {
                let folder = call.resolve(argument.folder, "".as_ref())?.components().collect();
                if let Some(folder) = self.outside(folder).filter(|folder| !self.trail.has_listed(folder)) {
                    let found = Found::at(&folder, true);
                    self.trail.add(folder, Mark::Read(found));
                }
            }
            // The other traced calls only ask about the path.
            _ => self.look(path()?, Mark::Asked),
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
            self.outside(path).into_iter().for_each(|path| self.trail.add(path, Mark::Modified));
        } else {
            self.look(path, Mark::Read);
        }
    }

    /// Records a program with its interpreter or loader, which the kernel opens without a call that we could see.
    pub fn run(&mut self, program: PathBuf) {
        /// As many as the kernel follows.
        const MOST_INTERPRETERS: usize = 6;
        let mut next = Some(program);
        for _ in 0..MOST_INTERPRETERS {
            let Some(file) = next.take() else { break };
            if let Ok(facts) = fs::metadata(&file) {
                let (interpreter, is_privileged) = inspect(&file, &facts);
                // A setuid program gains no privileges under a filter, so it may behave differently.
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

    /// Naming an existing folder, as `open(".", O_WRONLY)` does, does not make it the job's own.
    fn make(&mut self, path: PathBuf, mark: Mark) {
        if let Some(path) = self.outside(path).filter(|path| !path.is_dir()) {
            self.trail.add(path, mark);
        }
    }

    /// The path to record, if any. A file of the job's own counts only if it is a link to one that is not.
    fn outside(&self, path: PathBuf) -> Option<PathBuf> {
        let is_ours = |path: &Path| path.iter().any(|name| name == self.home);
        let path = if is_ours(&path) || self.trail.is_made(&path) { real_path(&path) } else { path };
        // Python keeps its compiled modules in the first, and all JVMs their counters in the second.
        let is_cache =
            path.iter().any(|name| name == "__pycache__" || name.as_encoded_bytes().starts_with(b"hsperfdata_"));
        (path.is_absolute() && !is_ours(&path) && !is_virtual(&path) && !is_cache).then_some(path)
    }
}

fn resolve(call: &Call, PathArg { folder, address }: PathArg) -> io::Result<PathBuf> {
    let path = call.path_at(address)?;
    // If we followed these links, they would lead to our own root and working directory.
    let path = match (path.strip_prefix("/proc/self/root"), path.strip_prefix("/proc/self/cwd")) {
        (Ok(rest), _) => Path::new("/").join(rest),
        (_, Ok(rest)) => call.resolve(AT_FDCWD, rest)?,
        _ => call.resolve(folder, &path)?,
    };
    Ok(path.components().collect())
}

/// The program's entry in `PROGRAMS`.
fn inspect(program: &Path, facts: &fs::Metadata) -> (Option<PathBuf>, bool) {
    /// Each job may build a new program, so the cache needs a bound.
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
