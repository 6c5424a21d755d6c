//! `serve`: what clients may choose and see of a config, and the job for each test that they post.

mod published;
#[cfg(feature = "python")]
pub mod python;
mod redact;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::files;
use crate::discover::posted::{self, Posted};
use crate::model::{Body, Case, Files, Identity, ModeRules, Options, Planned, Project, SandboxMode, Setup, Target};
use crate::plan::{Plan, distinct_problems};
use crate::sandbox::outside_paths;
use crate::schedule::Pool;
use crate::util::problem::{Problem, RunError};
use crate::util::text::{shortened, suggest};
use redact::Redactor;

/// What every posted test is called, before its extension.
const STEM: &str = "program";

pub struct Service {
    /// It has no jobs of its own, and each target of its project is one of files.
    plan: Plan,
    redactor: Redactor,
    /// For each target, what names a test that is posted to it.
    identities: Vec<Arc<Identity>>,
}

/// The names that a client gave. Each may be empty.
pub struct Choice<'a> {
    pub executable: &'a str,
    pub toolchain: &'a str,
    pub target: &'a str,
}

impl Service {
    /// `others` are the configs that are served beside it.
    pub fn open(
        mut project: Project,
        others: &[&Project],
        mut options: Options,
        pool: &Pool,
    ) -> Result<Self, RunError> {
        let mut warnings = std::mem::take(&mut project.warnings);
        project.targets.retain(|target| target.files().is_some());
        if project.targets.is_empty() {
            let message = format!(
                "{} has no test files to model a posted test on",
                project.file.unwrap_or(project.root).display()
            );
            return Err(Problem::error("missing-key", message, "add a target with `dir`, and a toolchain").into());
        }
        for path in std::mem::take(&mut project.sandbox.write) {
            let message = format!("posted programs cannot write {}, as clients would share it", path.display());
            warnings.push(Problem::warning("no-effect", message, "if they must read it, list it under `read`"));
        }
        // Without a solution, several executables may as well be one person's builds.
        if options.executables.is_empty() && project.is_class() && (project.is_prepared || project.solution.is_some()) {
            let (message, help) =
                ("this config is a class's, and names no solution", "name each program to serve with --executable");
            let solution = project.solution.clone().ok_or_else(|| Problem::error("missing-key", message, help))?;
            options.executables.push((solution, None));
        }
        project.sandbox.hide.extend(others.iter().flat_map(|other| secrets(other)));
        let (project, options) = (Arc::new(project), Options { sandbox: Some(SandboxMode::Require), ..options });
        let rules = ModeRules { leaves_out_faulty: true, ..ModeRules::default() };
        let mut plan = Plan::without_jobs(project.clone(), options, Arc::new(rules), pool)?;
        plan.warnings.splice(..0, warnings);
        plan.setups.retain(|setup| project.targets.iter().any(|target| runs_under(target, &setup.toolchain.name)));
        check_ready(&plan.setups)?;
        let confinement = plan.confinement.as_ref().expect("it is required");
        let identities: Vec<_> =
            (0..project.targets.len()).map(|target| identity(&project, target)).collect::<Result<_, _>>()?;
        let any_case = Arc::new(case(&project, &identities, 0, Body::Unread(PathBuf::new())));
        let profile = |setup: &Arc<Setup>| {
            confinement.of_planned(&Planned { setup: setup.clone(), case: any_case.clone(), position: 0 }, None)
        };
        let redactor = Redactor::over(&project, &plan.setups.iter().map(profile).collect::<Vec<_>>());
        Ok(Self { plan, redactor, identities })
    }

    pub fn executables(&self) -> Vec<&str> {
        distinct(self.plan.setups.iter().filter_map(|setup| setup.bundle.executable.as_deref()))
    }

    pub fn toolchains(&self) -> Vec<&str> {
        distinct(self.plan.setups.iter().map(|setup| setup.toolchain.name.as_str()))
    }

    /// It opens no file.
    fn read_posted(&self, choice: &Choice, posted: Posted) -> Result<Planned, Problem> {
        let (setup, target) = self.choose(choice)?;
        let convention = &files_of(&self.plan.project, target).convention;
        let body = Body::File(Box::new(posted::read(posted, convention)?));
        let case = Arc::new(case(&self.plan.project, &self.identities, target, body));
        Ok(Planned { setup, case, position: 0 })
    }

    fn choose(&self, choice: &Choice) -> Result<(Arc<Setup>, usize), Problem> {
        let executable = one_of("executable", choice.executable, &self.executables())?;
        let toolchain = one_of("toolchain", choice.toolchain, &self.toolchains())?.unwrap_or_default();
        let is_chosen =
            |setup: &&Arc<Setup>| setup.bundle.executable.as_deref() == executable && setup.toolchain.name == toolchain;
        let setup = self.plan.setups.iter().find(is_chosen).expect("each executable goes with each toolchain");
        let fitting =
            || self.plan.project.targets.iter().enumerate().filter(|(_, target)| runs_under(target, toolchain));
        match fitting().find(|(_, target)| choice.target.is_empty() || target.name == choice.target) {
            Some((target, _)) => Ok((setup.clone(), target)),
            None => {
                let names: Vec<_> =
                    fitting().map(|(_, target)| target.name.as_str()).filter(|name| !name.is_empty()).collect();
                Err(unknown("target for this toolchain called", choice.target, &names))
            }
        }
    }
}

pub fn runs_under(target: &Target, toolchain: &str) -> bool {
    target.files().is_some_and(|files| files.runs_under(toolchain))
}

pub fn files_of(project: &Project, target: usize) -> &Files {
    project.targets[target].files().expect("only targets of files are served")
}

fn secrets(project: &Project) -> Vec<PathBuf> {
    let targets = project.targets.iter().filter_map(Target::files);
    let of_tests =
        targets.flat_map(|files| outside_paths(files, &project.sandbox.root).into_iter().chain([files.folder.clone()]));
    of_tests.chain(project.sandbox.hide.iter().chain(&project.file).cloned()).collect()
}

fn check_ready(setups: &[Arc<Setup>]) -> Result<(), RunError> {
    if setups.is_empty() {
        let help = "choose a toolchain that a target with `dir` runs under";
        return Err(Problem::error("no-match", "no test file runs under these toolchains", help).into());
    }
    let problems = distinct_problems(setups.iter());
    if problems.is_empty() { Ok(()) } else { Err(RunError::Config(problems)) }
}

/// A tool may go by a file's extension, and a test may include a file by a path with `..`. So a posted test takes the
/// extension and the depth that most of the target's own have.
fn identity(project: &Project, target: usize) -> Result<Arc<Identity>, Problem> {
    let (files, mut kinds) = (files_of(project, target), BTreeMap::new());
    for case in files::find(project, target, files, None, &mut Vec::new())? {
        let id = Path::new(&case.identity.id);
        *kinds.entry((id.extension().map(ToOwned::to_owned), id.components().count() - 1)).or_insert(0) += 1;
    }
    let commonest = kinds.into_iter().min_by_key(|(_, count)| Reverse(*count));
    let (extension, depth) = commonest.map_or((Some("test".into()), 0), |(kind, _)| kind);
    let name = Path::new(STEM).with_extension(extension.unwrap_or_default()).display().to_string();
    let path = files.folder.join("posted/".repeat(depth)).join(&name).display().to_string();
    Ok(Arc::new(Identity { id: name.clone(), name, path, ..Identity::default() }))
}

fn case(project: &Project, identities: &[Arc<Identity>], target: usize, body: Body) -> Case {
    Case {
        identity: identities[target].clone(),
        line: 1,
        target,
        timeout: project.targets[target].shared.timeout,
        body,
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}

/// A name may be left out only where there is no choice.
fn one_of<'a>(what: &str, given: &str, names: &[&'a str]) -> Result<Option<&'a str>, Problem> {
    match names.iter().find(|name| **name == given) {
        Some(name) => Ok(Some(name)),
        None if !given.is_empty() => Err(unknown(what, given, names)),
        None if names.len() < 2 => Ok(names.first().copied()),
        None => Err(Problem::error("no-match", format!("no {what} is named"), suggest("", names.iter().copied()))),
    }
}

fn unknown(what: &str, given: &str, names: &[&str]) -> Problem {
    let message = format!("there is no {what} `{}`", shortened(given.as_bytes()));
    Problem::error("no-match", message, suggest(given, names.iter().copied()))
}
