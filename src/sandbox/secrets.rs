//! The paths that no job may read, even under a folder that it may.
//!
//! A profile lists only those that it would otherwise expose, so that adding a team does not change other teams' jobs.

use std::path::{Path, PathBuf};

use super::layout;
use super::tools::{home, is_packaged};
use crate::config::on_path;
use crate::discover::files;
use crate::model::{Authors, Executable, Files, Method, Options, Profile, Project, SYSTEM, Target, Template};
use crate::util::files::{real_path, shared_length};
use crate::util::problem::Problem;

/// Every path here is real.
pub struct Secrets {
    /// Folders of tests, and what the config hides. Every profile lists these, so that advice never suggests them.
    tests: Vec<PathBuf>,
    others: Vec<PathBuf>,
    root: PathBuf,
    executables: Vec<Tested>,
    /// The names of the executables that students submitted.
    submitted: Vec<String>,
    /// The executables that are on PATH. Advice must not mistake one for a toolchain's program.
    on_path: Vec<PathBuf>,
}

/// An executable under test.
struct Tested {
    /// As the config gives it, so it may be a link.
    path: PathBuf,
    parts: Vec<PathBuf>,
    /// The library that pip installed with it. A student's executable has none, since its `RECORD` could name anything.
    library: Vec<PathBuf>,
}

impl Tested {
    fn new(executable: &Executable, is_submitted: bool) -> Self {
        let library = if is_submitted { Vec::new() } else { layout::installed_with(&real_path(&executable.path)) };
        Self { path: executable.path.clone(), parts: parts(executable).map(|path| real_path(path)).collect(), library }
    }
}

pub fn parts(executable: &Executable) -> impl Iterator<Item = &PathBuf> {
    std::iter::once(&executable.path).chain(&executable.runtime).chain(executable.own_inputs())
}

/// The first `shared` components of the path, and one more.
fn one_past(path: &Path, shared: usize) -> PathBuf {
    path.components().take(shared + 1).collect()
}

/// What a target keeps outside its folder: linked packages, folders of expected outputs, and the checker.
pub fn outside_paths(files: &Files, root: &Path) -> Vec<PathBuf> {
    let packages = files.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut found: Vec<_> = packages.filter(|package| package.is_symlink() && package.is_dir()).collect();
    for template in files.convention.answer_files() {
        found.extend(template.split('{').next().and_then(|start| Some(files.folder.join(start.rsplit_once('/')?.0))));
    }
    if let Method::Checker(checker) = &files.convention.comparison.method {
        let words = checker.words.iter().filter_map(Template::as_text).map(PathBuf::from);
        found.extend(words.filter(|path| path.is_absolute() && path.is_file() && real_path(path).starts_with(root)));
    }
    found
}

impl Secrets {
    pub fn new(project: &Project, options: &Options, warnings: &mut Vec<Problem>) -> Self {
        let targets = project.targets.iter().filter_map(Target::files);
        let tests = targets.clone().map(|files| &files.folder).chain(&project.sandbox.hide);
        let mut others: Vec<_> = targets.flat_map(|files| outside_paths(files, &project.sandbox.root)).collect();
        others.extend([&project.file, &options.out, &options.debug_package].into_iter().flatten().cloned());
        for root in [&project.root, &project.sandbox.root] {
            others.extend([".gantlet", "gantlet-class", "gantlet-out"].map(|name| root.join(name)));
            others.extend(root.ancestors().map(|folder| folder.join(".git")).filter(|history| history.exists()));
        }
        let asked = project.sandbox.read.iter().filter_map(Template::as_text).map(Path::new);
        others.extend(home().filter(|home| !asked.clone().any(|path| real_path(path) == *home)));
        let is_of_a_class = matches!(options.rules.authors, Authors::Anyone | Authors::WholeClass);
        let is_submitted = |name: &String| is_of_a_class && project.is_team(name);
        let names = project.executables.iter().map(|executable| executable.name.clone());
        let by_name = |executable: &Executable| {
            let found = real_path(&on_path(executable.path.file_name()?.to_str()?)?);
            (found == real_path(&executable.path)).then_some(found)
        };
        let secrets = Self {
            on_path: project.executables.iter().filter_map(by_name).collect(),
            tests: tests.map(|path| real_path(path)).collect(),
            others: others.iter().map(|path| real_path(path)).collect(),
            root: project.sandbox.root.clone(),
            executables: project.executables.iter().map(|it| Tested::new(it, is_submitted(&it.name))).collect(),
            submitted: names.filter(is_submitted).collect(),
        };
        for path in asked.filter(|path| secrets.holds_tests(project, path)) {
            let message = format!("{} holds tests, so the sandbox will not let jobs read it", path.display());
            warnings.push(Problem::warning("no-effect", message, "name the files that they need"));
        }
        for executable in &project.executables {
            if let Some(path) = parts(executable).find(|path| secrets.links_out(path, executable)) {
                let (path, name) = (path.display(), &executable.name);
                let message = format!("{path} is a link out of the folder of `{name}`, so it is not followed");
                let help = "if it is right, give its real path in the config";
                warnings.push(Problem::warning("stray-link", message, help));
            }
        }
        secrets
    }

    /// Whether it lies among the tests, or in what the config hides.
    pub fn is_hidden(&self, path: &Path) -> bool {
        let real = real_path(path);
        self.tests.iter().any(|folder| real.starts_with(folder))
    }

    /// Whether this is a folder of tests. The config may still grant a single file in one.
    pub fn holds_tests(&self, project: &Project, path: &Path) -> bool {
        let holds = |(index, target): (usize, &Target)| {
            let (files, real) = (target.files()?, real_path(path));
            let under = real.strip_prefix(real_path(&files.folder)).ok()?;
            if under.iter().any(|name| name.as_encoded_bytes().starts_with(b".")) {
                return None;
            }
            Some(!files::find(project, index, files, Some(path), &mut Vec::new()).ok()?.is_empty())
        };
        path.is_dir() && project.targets.iter().enumerate().any(|target| holds(target) == Some(true))
    }

    /// Whether a team's path is a link out of the team's folder, which is the highest one with no other executable.
    pub fn links_out(&self, path: &Path, own: &Executable) -> bool {
        let others = self.executables.iter().map(|other| &other.path).filter(|other| **other != own.path);
        let Some(shared) = others.map(|other| shared_length(other, &own.path)).max() else { return false };
        let (folder, real) = (one_past(&own.path, shared), real_path(path));
        let leaves = path.starts_with(&folder) && !real.starts_with(real_path(&folder));
        leaves && self.submitted.contains(&own.name) && !is_packaged(&real)
    }

    /// Whether the path is a file of an executable other than the one at `own`.
    pub fn is_of_another(&self, path: &Path, own: &Path) -> bool {
        self.files_of_others(Some(own)).any(|other| *other == real_path(path))
    }

    /// The files of the executables other than the one at `own`.
    fn files_of_others<'a>(&'a self, own: Option<&'a Path>) -> impl Iterator<Item = &'a PathBuf> {
        let others = self.executables.iter().filter(move |other| Some(&*other.path) != own);
        others.flat_map(|other| &other.parts).filter(|path| !is_packaged(path))
    }

    /// What `profile` must hide.
    pub fn exposed_by(&self, profile: &Profile, own: Option<&Path>) -> Vec<PathBuf> {
        let granted: Vec<_> = profile.read.iter().chain(&profile.write).map(|path| real_path(path)).collect();
        let readable = granted.iter().map(PathBuf::as_path).chain(SYSTEM.map(Path::new));
        let cover = |path: &Path| readable.clone().filter(|folder| path.starts_with(folder)).max();
        let mut hidden = self.tests.clone();
        let is_asked_for = |path: &PathBuf| path.is_file() && granted.contains(path);
        hidden.extend(self.others.iter().filter(|path| cover(path).is_some() && !is_asked_for(path)).cloned());
        hidden.extend(self.on_path.iter().filter(|path| cover(path).is_none()).cloned());
        let is_own =
            |part: &PathBuf| self.executables.iter().any(|it| Some(&*it.path) == own && it.library.contains(part));
        let libraries = self.executables.iter().flat_map(|it| &it.library);
        hidden.extend(libraries.filter(|part| own.is_some() && !is_own(part) && cover(part).is_some()).cloned());
        // A project under `/usr` is no part of the system.
        let is_system_folder = |folder: &Path| SYSTEM.iter().any(|system| folder == Path::new(system));
        hidden.extend(
            cover(&self.root)
                .filter(|folder| is_system_folder(folder) && *folder != self.root)
                .map(|_| self.root.clone()),
        );
        let real_own = own.map(real_path).unwrap_or_default();
        for other in self.files_of_others(own).filter(|_| own.is_some()) {
            let Some(folder) = cover(other).filter(|folder| folder != other) else { continue };
            let is_covered = |secret: &PathBuf| other.starts_with(secret) && secret.starts_with(folder);
            let (shared, least) = (shared_length(other, &real_own), folder.components().count());
            // Hide the other team's whole folder, since it holds their sources.
            let theirs = if is_system_folder(folder) && shared <= least + 1 {
                other.clone()
            } else {
                one_past(other, shared.max(least))
            };
            if !hidden.iter().any(is_covered) {
                hidden.push(if granted.contains(&theirs) { other.clone() } else { theirs });
            }
        }
        // A profile travels as JSON, so a path that is not UTF-8 is hidden by way of its nearest folder that is.
        let encodable = hidden.iter().filter_map(|path| path.ancestors().find(|path| path.to_str().is_some()));
        encodable.map(PathBuf::from).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }
}
