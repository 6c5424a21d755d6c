//! Each executable with each toolchain.

use std::path::Path;
use std::sync::Arc;

use super::Options;
use crate::config::{check_runnable, locate_executable};
use crate::diagnostic::{Diagnostic, Refusal};
use crate::model::{Bundle, Executable, Project, Toolchain, Word};
use crate::text::suggest;

const PRELOAD: &str = if cfg!(target_os = "macos") { "DYLD_INSERT_LIBRARIES" } else { "LD_PRELOAD" };
const LIBRARY_PATH: &str = if cfg!(target_os = "macos") { "DYLD_LIBRARY_PATH" } else { "LD_LIBRARY_PATH" };

/// What the jobs of one bundle share.
pub struct Setup {
    pub bundle: Arc<Bundle>,
    pub toolchain: Toolchain,
    pub executable: Word,
    /// The runtime library's folder, and its name as a linker takes it.
    pub runtime: Option<(Word, Word)>,
    pub env: Vec<(String, String)>,
}

pub fn setups(project: &Project, options: &Options) -> Result<Vec<Arc<Setup>>, Refusal> {
    let mut problems = Vec::new();
    let names = project.toolchains.iter().map(|toolchain| toolchain.name.as_str());
    for wanted in options.toolchains.iter().filter(|wanted| !names.clone().any(|name| name == *wanted)) {
        problems.push(unknown("toolchain", wanted, names.clone()));
    }
    let is_wanted =
        |toolchain: &&Toolchain| options.toolchains.is_empty() || options.toolchains.contains(&toolchain.name);
    let toolchains: Vec<_> = project.toolchains.iter().filter(is_wanted).collect();
    let is_run = toolchains.iter().any(|toolchain| toolchain.runs_executable());
    let executables = executables(project, options, is_run, &mut problems);

    let unready = executables.iter().flat_map(|executable| [&executable.path_problem, &executable.runtime_problem]);
    problems.extend(unready.flatten().chain(toolchains.iter().flat_map(|toolchain| &toolchain.problems)).cloned());
    if !problems.is_empty() {
        return Err(Refusal::Config(problems));
    }
    let pairs =
        executables.iter().flat_map(|executable| toolchains.iter().map(move |toolchain| (executable, *toolchain)));
    Ok(pairs.map(|(executable, toolchain)| Arc::new(setup(project, executable, toolchain))).collect())
}

fn unknown<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Diagnostic {
    Diagnostic::error("no-match", format!("the config has no {what} `{name}`"), suggest(name, names))
}

fn executables(project: &Project, options: &Options, is_run: bool, problems: &mut Vec<Diagnostic>) -> Vec<Executable> {
    if options.executables.is_empty() {
        return project.executables.clone();
    }
    let mut chosen: Vec<Executable> = Vec::new();
    for (name, path) in &options.executables {
        chosen.retain(|earlier| earlier.name != *name);
        let known = project.executables.iter().find(|executable| executable.name == *name).cloned();
        let Some(path) = path else {
            let names = project.executables.iter().map(|executable| executable.name.as_str());
            problems.extend(known.is_none().then(|| unknown("executable", name, names)));
            chosen.extend(known);
            continue;
        };
        let found = locate_executable(&std::env::current_dir().unwrap_or_default(), &path.to_string_lossy());
        let path_problem = found.clone().and_then(|path| if is_run { check_runnable(&path) } else { Ok(()) }).err();
        chosen.push(Executable {
            name: name.clone(),
            path: found.unwrap_or_default(),
            path_problem,
            ..known.unwrap_or_default()
        });
    }
    chosen
}

fn setup(project: &Project, executable: &Executable, toolchain: &Toolchain) -> Setup {
    let mut bundle_options = Vec::new();
    if !project.executables.iter().any(|known| known.name == executable.name && known.path == executable.path) {
        bundle_options.push(format!("--executable={}={}", executable.name, executable.path.display()));
    } else if project.executables.len() > 1 {
        bundle_options.push(format!("--executable={}", executable.name));
    }
    if project.toolchains.len() > 1 {
        bundle_options.push(format!("--toolchain={}", toolchain.name));
    }
    let bundle = Bundle {
        bundle: format!("{}/{}", executable.name, toolchain.name),
        executable: Some(executable.name.clone()),
        toolchain: Some(toolchain.name.clone()),
        bundle_options,
    };
    let runtime = executable.runtime.as_deref().map(Runtime::new);
    Setup {
        bundle: Arc::new(bundle),
        toolchain: toolchain.clone(),
        executable: Word::path(&executable.path),
        env: runtime.as_ref().map(Runtime::env).unwrap_or_default(),
        runtime: runtime.map(|runtime| (Word::new(runtime.folder), Word::new(runtime.name))),
    }
}

struct Runtime {
    folder: String,
    name: String,
    preload: String,
}

impl Runtime {
    fn new(library: &Path) -> Self {
        let text = |part: Option<&std::ffi::OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
        let (path, file) = (text(Some(library.as_os_str())), text(library.file_name()));
        let stem = file.split_once(".so.").map_or(text(library.file_stem()), |(stem, _version)| stem.into());
        Self {
            folder: text(library.parent().map(Path::as_os_str)),
            name: stem.strip_prefix("lib").unwrap_or(&stem).into(),
            // ld.so splits LD_PRELOAD at spaces, but finds a bare name through LD_LIBRARY_PATH.
            preload: if cfg!(target_os = "linux") && path.contains(' ') { file } else { path },
        }
    }

    fn env(&self) -> Vec<(String, String)> {
        let inherited = std::env::var(LIBRARY_PATH).ok().filter(|folders| !folders.is_empty());
        let folders = inherited.map_or(self.folder.clone(), |inherited| format!("{}:{inherited}", self.folder));
        let env =
            [(PRELOAD, &self.preload), (LIBRARY_PATH, &folders), ("RT_PATH", &self.folder), ("RT_LIB", &self.name)];
        env.map(|(name, value)| (name.into(), value.clone())).into()
    }
}
