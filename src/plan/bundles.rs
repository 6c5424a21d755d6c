//! Each executable with each toolchain, and each target that needs neither.

use std::path::Path;
use std::sync::Arc;

use super::Plan;
use super::listing::Running;
use crate::config::{check_runnable, locate_executable};
use crate::discover::overrides;
use crate::model::{
    Bundle, Case, Executable, LIBRARY_PATH, Options, PRELOAD, Planned, Project, Reason, Setup, Toolchain, Word,
};
use crate::util::problem::{Problem, RunError};
use crate::util::text::suggest;

pub fn of_toolchains(project: &Project, options: &Options) -> Result<(Vec<Executable>, Vec<Arc<Setup>>), RunError> {
    let mut problems = Vec::new();
    let names = project.toolchains.iter().map(|toolchain| toolchain.name.as_str());
    for wanted in options.toolchains.iter().filter(|wanted| !names.clone().any(|name| name == *wanted)) {
        problems.push(unknown("toolchain", wanted, names.clone()));
    }
    let is_wanted =
        |toolchain: &&Toolchain| options.toolchains.is_empty() || options.toolchains.contains(&toolchain.name);
    let toolchains: Vec<_> = project.toolchains.iter().filter(is_wanted).collect();
    let is_run = toolchains.iter().any(|toolchain| toolchain.runs_executable());
    let mut executables = executables(project, options, is_run, &mut problems);
    if options.rules.solution_first {
        executables.sort_by_key(|executable| Some(&executable.name) != project.solution.as_ref());
    }
    if !problems.is_empty() {
        return Err(RunError::Config(problems));
    }
    let each = executables.iter().map(Some).chain(executables.is_empty().then_some(None));
    let pairs = each.flat_map(|executable| toolchains.iter().map(move |toolchain| (executable, *toolchain)));
    let setups =
        pairs.map(|(executable, toolchain)| Arc::new(setup(project, options, executable, toolchain))).collect();
    Ok((executables, setups))
}

/// The files under each setup, then the targets that run once, and then those that run for each executable.
pub fn jobs(plan @ Plan { project, setups, .. }: &Plan, cases: Vec<Case>) -> Vec<Planned> {
    let (files, others): (Vec<_>, Vec<_>) = cases.into_iter().map(Arc::new).partition(|case| case.is_file());
    let mut jobs = Vec::new();
    let mut add = |setup: &Arc<Setup>, cases: &[Arc<Case>]| {
        jobs.extend(cases.iter().map(|case| Planned { setup: setup.clone(), case: case.clone(), position: 0 }));
    };
    let same_target = |a: &Arc<Case>, b: &Arc<Case>| a.target == b.target;
    for setup in setups {
        let authors = plan.options.rules.authors;
        for case in files.iter().filter(|case| overrides::runs_under(case, &setup.toolchain.name, project, authors)) {
            add(setup, std::slice::from_ref(case));
        }
    }
    let (each, once): (Vec<_>, Vec<_>) = others.into_iter().partition(|case| {
        !case.is_broken() && plan.running(&project.targets[case.target]) == Running::ForEachExecutable
    });
    for (executable, cases) in [(None, &once)].into_iter().chain(plan.executables.iter().map(|it| (Some(it), &each))) {
        for cases in cases.chunk_by(same_target) {
            add(&Arc::new(plan.setup_for(cases[0].target, executable)), cases);
        }
    }
    jobs.iter_mut().zip(0..).for_each(|(job, position)| job.position = position);
    jobs
}

/// The bundle of a target that needs no toolchain.
pub fn of_target(project: &Project, options: &Options, target: usize, executable: Option<&Executable>) -> Setup {
    let (setup, label) =
        (setup(project, options, executable, &Toolchain::default()), project.label(&project.targets[target]));
    let mut bundle = Arc::unwrap_or_clone(setup.bundle);
    bundle.bundle = executable.map_or(label.clone(), |executable| format!("{}/{label}", executable.name));
    bundle.toolchain = None;
    bundle.bundle_options.truncate(bundle.bundle_options.len() - usize::from(project.toolchains.len() > 1));
    Setup { bundle: Arc::new(bundle), ..setup }
}

fn unknown<'a>(what: &str, name: &str, names: impl Iterator<Item = &'a str> + Clone) -> Problem {
    Problem::error("no-match", format!("the config has no {what} `{name}`"), suggest(name, names))
}

fn executables(project: &Project, options: &Options, is_run: bool, problems: &mut Vec<Problem>) -> Vec<Executable> {
    if options.executables.is_empty() {
        // A reference would only be compared with itself, so it is tested if it is named or there is nothing else.
        let is_left_out = |it: &Executable| project.executables.len() > 1 && project.is_only_reference(&it.name);
        let is_wanted = |it: &&Executable| {
            !(is_left_out(it) || options.rules.leaves_out_faulty && project.faulty.contains(&it.name))
        };
        return project.executables.iter().filter(is_wanted).cloned().collect();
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

pub fn setup(project: &Project, options: &Options, executable: Option<&Executable>, toolchain: &Toolchain) -> Setup {
    let mut bundle_options = Vec::new();
    if let Some(Executable { name, path, .. }) = executable {
        if !project.executables.iter().any(|known| known.name == *name && known.path == *path) {
            bundle_options.push(format!("--executable={name}={}", path.display()));
        } else if project.executables.len() > 1 {
            bundle_options.push(format!("--executable={name}"));
        }
    }
    if project.toolchains.len() > 1 {
        bundle_options.push(format!("--toolchain={}", toolchain.name));
    }
    let bundle = Bundle {
        bundle: executable
            .map_or(toolchain.name.clone(), |executable| format!("{}/{}", executable.name, toolchain.name)),
        executable: executable.map(|executable| executable.name.clone()),
        toolchain: Some(toolchain.name.clone()),
        bundle_options,
    };
    let runtime = executable.and_then(|executable| executable.runtime.as_deref()).map(Runtime::new);
    let team = executable.filter(|it| options.rules.is_contest && project.is_team(&it.name));
    let missing = team.and_then(|team| team.path_problem.as_ref().or(team.runtime_problem.as_ref()));
    let absence = missing.map(|problem| Reason::NoProgram(problem.message.clone()));
    let needed = executable.filter(|_| absence.is_none());
    let unready = needed.into_iter().flat_map(|executable| [&executable.path_problem, &executable.runtime_problem]);
    let lacking = project.forms_of(toolchain).into_iter().flat_map(|form| &form.problems);
    Setup {
        bundle: Arc::new(bundle),
        toolchain: toolchain.clone(),
        executable: executable.map(|executable| Word::path(&executable.path)),
        source: executable.cloned(),
        env: runtime.as_ref().map(Runtime::env).unwrap_or_default(),
        runtime: runtime.map(|runtime| (Word::new(runtime.folder), Word::new(runtime.name))),
        problems: unready.flatten().chain(lacking).cloned().collect(),
        absence,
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
