//! Explains a failure in the sandbox, and suggests the line of the config that would allow what was denied.
//!
//! Only root is told what the kernel has denied, so this goes by what the steps printed.

use std::cell::{Cell, OnceCell};
use std::path::{Path, PathBuf};

use crate::config::on_path;
use crate::model::{Cause, Circumstance, Job, OWN_FOLDERS, Outcome, Profile, Reason};
use crate::process::sandbox::Sandbox;
use crate::process::sandbox::rules::{Access, PRIVATE, Rules};
use crate::process::sandbox::supervision::Supervision;
use crate::process::scratch::Scratch;
use crate::util::blob::Blob;
use crate::util::files::{folded, link_chain, real_path};
use crate::util::shebang::shebang;
use crate::util::text::{json, lines, visible};

/// What programs say, in lower case, of a file that they cannot write; and of one that they cannot read or find.
const UNWRITABLE: [&str; 4] = ["read-only file system", "permission denied", "cannot create", "cannot touch"];
const UNREADABLE: [&str; 7] =
    ["no such file", "not found", "cannot open", "can't open", "cannot find", "no module named", "unable to access"];
/// What a language says of a module that it cannot find, and the variable that lists more places for them.
const NO_MODULE: [(&str, &str); 5] = [
    ("no module named", "PYTHONPATH"),
    ("cannot find module", "NODE_PATH"),
    ("classnotfoundexception", "CLASSPATH"),
    ("could not find or load main class", "CLASSPATH"),
    (" in @inc", "PERL5LIB"),
];
/// What a shell or `make` says of a program that it cannot run, and nobody says of a file of data.
const NOT_RUN: [&str; 4] = [": not found", "command not found", "error 126", "error 127"];
const UNSET: [&str; 5] = ["not set", "unbound variable", "keyerror", "not defined", "environment variable"];
const INTERRUPTED: [&str; 2] = ["interrupted system call", "eintr"];
const DENIED: &str = "the sandbox did not";
const IN_ITS_FOLDER: &str = "$EXE/..";
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";
/// A step can print thousands, and each costs a look at the disk.
const MOST_COMPLAINTS: usize = 20;

struct Adviser<'a> {
    profile: &'a Profile,
    rules: &'a Rules,
    cwd: &'a Path,
    job: &'a Job,
    /// The denied file that the advice is about, if it is a toolchain's.
    of_a_toolchain: OnceCell<PathBuf>,
    /// The advice is that a file is hidden on purpose, so no line of the config would help.
    is_about_a_secret: Cell<bool>,
}

pub fn on_denial(outcome: &mut Outcome, job: &Job, sandbox: &Sandbox, scratch: &Scratch) {
    let Some(profile) = sandbox.profile.as_deref().filter(|_| outcome.is_failure()) else { return };
    let cwd = &job.cwd(scratch.path()).unwrap_or(scratch.path().into());
    let adviser = Adviser {
        profile,
        rules: &sandbox.rules,
        cwd,
        job,
        of_a_toolchain: OnceCell::new(),
        is_about_a_secret: Cell::new(false),
    };
    let printed: Vec<String> = unstarted(outcome).into_iter().chain(printed(outcome)).collect();
    let saying = |phrases: &[&str]| -> Vec<&String> {
        printed.iter().filter(|line| says(line, phrases)).take(MOST_COMPLAINTS).collect()
    };
    let complaints = saying(&[&UNWRITABLE[..], &UNREADABLE].concat());
    let has_failed_to_run =
        outcome.steps.iter().any(|step| matches!(step.exit_status, Some(126 | 127))) || !saying(&NOT_RUN).is_empty();
    let of_a_path = |line: &String| paths_in(line).into_iter().find_map(|path| adviser.on_path(path, line));
    let of_a_library = |line: &String| adviser.on_library(line);
    let seen = complaints.iter().copied().filter(|_| profile.layers.guard_files());
    let found = seen.clone().take(1).find_map(of_a_library).or_else(|| seen.clone().find_map(of_a_path));
    let found = found
        .or_else(|| seen.clone().filter(|_| has_failed_to_run).find_map(|line| adviser.on_program(line)))
        .or_else(|| saying(&NO_MODULE.map(|(phrase, _)| phrase)).first().and_then(|line| adviser.on_module(line)))
        .or_else(|| {
            saying(&UNSET).into_iter().flat_map(|line| variables_in(line)).find_map(|it| adviser.on_variable(it))
        });
    let in_general = (!complaints.is_empty()).then(|| {
        let setting = profile.spelling.setting("read", r#"["PATH"]"#);
        format!(
            "it ran in the sandbox, which hides most files and environment variables and has no \
         network; to allow a file, put {setting}"
        )
    });
    let is_denied = found.is_some() && !adviser.is_about_a_secret.get();
    outcome.why.advice = found.or(outcome.words().help).or(in_general);
    if let Some((path, help)) = adviser.of_a_toolchain.get().zip(outcome.why.advice.clone()) {
        let what = format!("a toolchain needs {}", visible(path.as_os_str().as_encoded_bytes()));
        *outcome = outcome.clone().overruled(Reason::Confined { what, help });
    }
    outcome.why.circumstance = outcome.why.circumstance.or(is_denied.then_some(Circumstance::Denial));
}

/// Turns a failure into an error if the job might have passed with namespaces.
pub fn on_supervision(outcome: &mut Outcome, supervision: &Supervision) {
    // A program may report an interrupted call in its own words. If the supervisor did not help it, the job has already
    // run again without one.
    let has_given_up = supervision.has_helped
        && supervision.last_was_interrupted
        && outcome.steps.last().is_some_and(|step| step.exit_status.is_some_and(|status| status != 0));
    let is_cut_short =
        has_given_up || supervision.was_interrupted && printed(outcome).any(|line| says(&line, &INTERRUPTED));
    let what = supervision.unmet.as_deref().or(is_cut_short.then_some("finish a call that a signal interrupted"));
    if let Some(what) = what.filter(|_| outcome.is_failure()) {
        let what = format!("without user namespaces, it could not {}", visible(what.as_bytes()));
        let help = "run gantlet where user namespaces are allowed, or have the program use $TMPDIR in place of /tmp; \
            Java needs `-Djava.io.tmpdir=$TMPDIR` for that";
        *outcome = outcome.clone().overruled(Reason::Confined { what, help: help.into() });
    }
}

/// The lines of stderr, from the last step back.
fn printed(outcome: &Outcome) -> impl Iterator<Item = String> {
    let outputs = outcome.steps.iter().rev().flat_map(|step| step.stderr_tail.iter().chain([&step.stderr]));
    outputs.flat_map(|output| lines(output.bytes())).map(|line| String::from_utf8_lossy(line).into())
}

/// A program that could not start printed nothing, so make up the error that a shell would have printed.
fn unstarted(outcome: &Outcome) -> Option<String> {
    let program = outcome.steps.last().filter(|_| outcome.cause() == Some(Cause::NotStarted))?.command.first()?;
    let interpreter = Blob::open_untrusted(program.as_ref()).ok().and_then(|file| shebang(&file)).unwrap_or_default();
    Some(format!("{program}: {}: not found", String::from_utf8_lossy(&interpreter)))
}

fn says(line: &str, phrases: &[&str]) -> bool {
    let line = line.to_lowercase();
    phrases.iter().any(|phrase| line.contains(phrase))
}

/// The last come first, as a message starts with the name of the program that gives it.
fn paths_in(line: &str) -> Vec<&str> {
    const MOST: usize = 8;
    let is_edge = |character| ":'\"`‘’()".contains(character);
    let pieces = line.rsplit(is_edge).filter(|piece| piece.contains('/')).flat_map(|piece| {
        let with_spaces = piece.find(" /").map_or(piece, |at| &piece[at..]).trim();
        std::iter::once(with_spaces).chain(piece.split_whitespace().rev().filter(|word| word.contains('/')))
    });
    pieces.take(MOST).collect()
}

fn variables_in(line: &str) -> impl Iterator<Item = &str> {
    let words = line.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
    words.filter(|word| word.len() > 2 && !word.contains(char::is_lowercase)).take(MOST_COMPLAINTS)
}

impl Adviser<'_> {
    fn on_variable(&self, name: &str) -> Option<String> {
        let is_given = self.profile.passes_on(name)
            || self.job.given.env.iter().chain(&self.profile.variables).any(|(given, _)| given == name);
        (!is_given && !OWN_FOLDERS.contains(&name) && std::env::var_os(name).is_some()).then(|| {
            let setting = self.profile.spelling.setting("env", &json(&[name]));
            format!("{DENIED} pass on {name}; if it should, put {setting}")
        })
    }

    /// A shell or `make` names a program that it cannot start, but not where on PATH it should have been.
    fn on_program(&self, line: &str) -> Option<String> {
        // It comes after the name of whoever complains, and just before the cause.
        let pieces: Vec<_> = line.split(':').map(|piece| piece.trim().trim_matches(['\'', '‘', '’'])).collect();
        let [_, .., name, _] = pieces[..] else { return None };
        let is_denied = |program: &PathBuf| {
            let is_missing = |link: &PathBuf| !self.rules.shows(link) && !self.rules.passages.contains_key(link);
            let place = |link: PathBuf| Some(real_path(link.parent()?).join(link.file_name()?));
            link_chain(program).into_iter().filter_map(place).any(|link| is_missing(&link))
        };
        let program = on_path(name).filter(|program| !name.contains('/') && is_denied(program))?;
        if self.is_secret(&real_path(&program)) {
            return None;
        }
        // One that is a link needs the installation at its other end.
        let real = real_path(&program);
        let top = real.parent().filter(|folder| folder.ends_with("bin") && program.is_symlink()).and_then(Path::parent);
        let top = top.filter(|top| !self.rules.shows(top) && !self.holds_work(top));
        let allowed: Vec<_> = [&*program].into_iter().chain(top).map(Path::to_string_lossy).collect();
        let setting = self.profile.spelling.setting("read", &json(&allowed));
        let help = format!("{DENIED} let it run {}; if it should, put {setting}", program.display());
        self.of_a_toolchain.get_or_init(|| program.clone());
        Some(help)
    }

    fn is_secret(&self, real: &Path) -> bool {
        self.profile.hide.iter().any(|folder| real.starts_with(folder)) && !self.rules.shows(real)
    }

    /// Whether the tests or the program under test lie in this real folder.
    fn holds_work(&self, folder: &Path) -> bool {
        let own = self.profile.executable.as_deref().map(real_path);
        self.profile.hide.iter().chain(&own).any(|path| path.starts_with(folder))
    }

    /// An installation in the home folder or the project shares its top with much that is no part of it.
    fn is_a_toolchains(&self, real: &Path) -> bool {
        let is_own = |top: &Path| self.own_folders().iter().any(|(folder, _)| real_path(folder) == top);
        let mut tops = self.profile.installations.iter().filter(|top| !is_own(top));
        tops.any(|top| real.ancestors().any(|part| part.parent() == Some(top) && !self.holds_work(part)))
    }

    /// No language says where a module should have been, so this tries the usual places.
    fn on_module(&self, line: &str) -> Option<String> {
        let (_, variable) = NO_MODULE.into_iter().find(|(phrase, _)| says(line, &[phrase]))?;
        let on_folder = |folder: PathBuf| {
            let is_denied = folder.is_dir() && self.profile.layers.guard_files();
            self.on_path(folder.to_str().filter(|_| is_denied)?, "")
        };
        let own = self.own_folders().into_iter().rev();
        let mut own =
            own.map(|(folder, climb)| if climb == IN_ITS_FOLDER { folder.into() } else { folder.join("lib") });
        own.find_map(on_folder).or_else(|| self.on_variable(variable)).or_else(|| {
            std::env::split_paths(&std::env::var_os(variable)?).filter(|path| path.is_absolute()).find_map(on_folder)
        })
    }

    /// The executable's folder, and the one above a `bin`, each with how a config names it for every executable.
    fn own_folders(&self) -> Vec<(&Path, &'static str)> {
        let folder = self.profile.executable.as_deref().and_then(Path::parent);
        let above = folder.filter(|folder| folder.ends_with("bin")).and_then(Path::parent);
        folder.zip(Some(IN_ITS_FOLDER)).into_iter().chain(above.zip(Some("$EXE/../.."))).collect()
    }

    /// An interpreter is of no use without its virtual environment, and the installation that it links to.
    fn with_its_needs(&self, path: &Path) -> Vec<PathBuf> {
        let installation = |program: &Path| program.ancestors().nth(2).map(PathBuf::from);
        match installation(path).filter(|folder| folder.join("pyvenv.cfg").is_file() && path.is_symlink()) {
            Some(environment) => {
                // Python 3.10 links to the environment that made this one, and only that links on.
                let bases = link_chain(path).into_iter().filter_map(|program| installation(&program));
                let mut needs = vec![environment];
                for base in bases.filter(|base| !self.rules.shows(&real_path(base)) && base.parent().is_some()) {
                    if !needs.contains(&base) {
                        needs.push(base);
                    }
                }
                needs
            }
            None => vec![path.into()],
        }
    }

    /// One team's path, written out, would serve no other team, and would let them all read it.
    fn for_every_executable(&self, path: &Path) -> PathBuf {
        let (path_folded, own) = (folded(path), self.own_folders());
        let from_executable = own.into_iter().find_map(|(folder, climb)| {
            let rest = path_folded.strip_prefix(folder).or_else(|_| path.strip_prefix(real_path(folder))).ok()?;
            Some(Path::new(climb).components().chain(rest.components()).collect())
        });
        from_executable.unwrap_or(path.into())
    }

    /// The loader names a library, but not the folder that the program expects it in. That is among its strings.
    fn on_library(&self, line: &str) -> Option<String> {
        const SEARCHED: usize = 16 << 20;
        let (program, rest) = line.split_once(": error while loading shared libraries: ")?;
        let (program, name) = (self.cwd.join(program).canonicalize().ok()?, rest.split_once(':')?.0);
        let file = Blob::open_untrusted(&program).ok().filter(|_| self.rules.shows(&program))?;
        let (start, origin) = (file.read(0, SEARCHED).ok()?, program.parent()?.to_str()?);
        let lists = start.split(|byte| *byte == 0).filter_map(|text| std::str::from_utf8(text).ok());
        let own = lists.filter(|list| list.starts_with('/') || list.starts_with("$ORIGIN")).take(1000);
        let own = own.flat_map(|list| list.split(':')).map(|folder| folder.replace("$ORIGIN", origin));
        let holds_it = |folder: &String| Path::new(folder).join(name).is_file();
        let inherited = std::env::var(LIBRARY_PATH).unwrap_or_default();
        match (own.into_iter().find(holds_it), inherited.split(':').map(String::from).find(holds_it)) {
            (Some(folder), _) => self.on_path(Path::new(&folder).canonicalize().ok()?.to_str()?, ""),
            (None, folder) => {
                folder.and_then(|folder| self.on_variable(LIBRARY_PATH).or_else(|| self.on_path(&folder, "")))
            }
        }
    }

    fn on_path(&self, typed: &str, line: &str) -> Option<String> {
        let path = self.cwd.join(typed);
        let place = || Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?));
        let (real, exists) = match path.canonicalize() {
            // A link to a system program, as in a virtual environment, may itself be hidden.
            Ok(real) if path.is_symlink() && self.rules.shows(&real) => {
                (place().filter(|place| !self.rules.shows(place)).unwrap_or(real), true)
            }
            Ok(real) => (real, true),
            Err(_) => (place()?, false),
        };
        // For Landlock, a denied read is "permission denied" too.
        let was_written = says(line, &UNWRITABLE) && (!exists || self.rules.shows(&real));
        let is_denied = match self.rules.access(&real) {
            Access::Read => was_written && (!exists || says(line, &UNWRITABLE[..1])),
            Access::Hidden | Access::Private(_) => was_written || exists,
            Access::Write | Access::Device | Access::Processes => false,
        };
        let shown = if Path::new(typed).is_absolute() && exists { &path } else { &real };
        let (key, allowed) = match was_written {
            // The job has its own, and the machine's would show it everyone's files.
            true if PRIVATE.iter().any(|shared| real.parent() == Some(shared.as_ref())) => return None,
            true => ("write", vec![real.parent()?.into()]),
            false => ("read", self.with_its_needs(shown).iter().map(|path| self.for_every_executable(path)).collect()),
        };
        let allowed: Vec<_> = allowed.iter().map(|path: &PathBuf| path.to_string_lossy()).collect();
        is_denied.then(|| match self.is_secret(&real) {
            true => {
                self.is_about_a_secret.set(true);
                format!("the sandbox keeps {} from the program on purpose", shown.display())
            }
            false => {
                let leaves_the_system =
                    folded(&path).starts_with("/usr") && !real.starts_with("/usr") && !real.starts_with("/etc");
                if !was_written && (leaves_the_system || self.is_a_toolchains(&real)) {
                    self.of_a_toolchain.get_or_init(|| shown.clone());
                }
                let setting = self.profile.spelling.setting(key, &json(&allowed));
                format!("{DENIED} let it {key} {}; if it should, put {setting}", shown.display())
            }
        })
    }
}
