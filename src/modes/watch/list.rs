//! What a watch looks at: the files that a project's jobs are made from, and the folders where more may appear.
//!
//! This only says that something has changed. Which jobs that affects is for the journal's keys to decide.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::discover::{files, test_file, walk};
use crate::model::{Body, FileGlob, Program, Project, Source};
use crate::plan::Plan;
use crate::run::readings::{Depth, Readings, summary};
use crate::util::digest::{self, Digests, short};
use crate::util::files::real_path;

#[derive(Default)]
pub struct WatchList {
    project: Arc<Project>,
    debug_package: Option<PathBuf>,
    /// The config and the programs under test, which no test would write.
    pub programs: BTreeSet<PathBuf>,
    /// Every file that is known by name, whether it is there or not.
    named: BTreeSet<PathBuf>,
    /// Folders in which a change to any file counts.
    trees: BTreeSet<PathBuf>,
    /// What jobs have been seen to read.
    read: BTreeSet<(PathBuf, Depth)>,
    digests: Digests,
}

#[derive(Default)]
pub struct Scan {
    /// Each file's content and whether it can be run, as text. It is empty for one that is not there.
    pub files: BTreeMap<PathBuf, String>,
    /// The real folders in which any change may matter.
    pub folders: BTreeSet<PathBuf>,
    /// The other real places where one would, each in a folder that exists.
    pub entries: BTreeSet<PathBuf>,
}

impl WatchList {
    /// Starts again from what the config names.
    pub fn reset(&mut self, project: Arc<Project>, debug_package: Option<PathBuf>) {
        let executables = project.executables.iter().flat_map(|each| each.runtime.iter().chain([&each.path]));
        self.programs = project.file.iter().chain(&project.extended).chain(executables).cloned().collect();
        (self.named, self.trees) = Default::default();
        for target in &project.targets {
            self.programs.extend(target.upkeep.known.iter().map(|known| known.file.clone()));
            match &target.source {
                Source::Vectors(vectors) => self.trees.extend([vectors.root.clone()]),
                Source::Binary(binary) => match &binary.program {
                    Program::Ready(path) if crate::model::Word::new(path).names_executable() => {}
                    Program::Ready(path) => self.programs.extend([project.root.join(path)]),
                    Program::Built { command, .. } => {
                        let words = command.iter().filter_map(|word| word.as_text().map(PathBuf::from));
                        self.named.extend(words.filter(|word| word.is_absolute() && word.is_file()));
                    }
                },
                Source::Files(_) | Source::Workers { .. } | Source::Command(_) => {}
            }
        }
        for input in project.inputs.iter().chain(project.executables.iter().flat_map(|each| &each.inputs)) {
            if input.is_dir() { &mut self.trees } else { &mut self.named }.insert(input.clone());
        }
        self.named.extend(self.programs.iter().cloned());
        (self.project, self.debug_package) = (project, debug_package);
    }

    /// Adds the ingredients of the plan's jobs, and returns the files and folders that are new to it.
    pub fn add_ingredients(&mut self, plan: &Plan) -> Vec<PathBuf> {
        let known = &self.named | &self.trees;
        let given = plan.options.executables.iter().filter_map(|(_, path)| std::path::absolute(path.as_ref()?).ok());
        self.programs.extend(given);
        self.named.extend(self.programs.iter().cloned());
        // Built programs are deleted with the plan, so watch their sources instead.
        for planned in &plan.jobs {
            let ingredients = plan.plain_job(planned).map(|job| plan.ingredients(planned, &job)).unwrap_or_default();
            for (path, hash) in ingredients.into_iter().map(|(path, hash)| (PathBuf::from(path), hash)) {
                if self.named.contains(&path) || plan.built.holds(&path) {
                } else if path.is_file() || !path.exists() {
                    self.named.insert(path);
                } else if hash.is_some() {
                    self.trees.insert(path);
                }
            }
        }
        for case in plan.distinct().map(|job| &job.case).filter(|case| matches!(case.body, Body::Settled(_))) {
            // A test that is invalid for want of a payload must run when that appears.
            let convention = plan.project.targets[case.target].files().map(|files| &files.convention);
            let wanted = convention.into_iter().flat_map(|it| test_file::named_files(case.identity.path.as_ref(), it));
            self.named.extend(wanted.map(|(path, _)| path));
        }
        self.named.iter().chain(&self.trees).filter(|path| !known.contains(*path)).cloned().collect()
    }

    /// Adds what a run's jobs have read, and returns each file that is new to it, as the jobs found it.
    pub fn add_reads(&mut self, readings: &Readings) -> BTreeMap<PathBuf, String> {
        let seen = std::mem::take(&mut *readings.seen.lock().unwrap());
        let new: Vec<_> = seen.into_iter().filter(|(read, _)| self.read.insert(read.clone())).collect();
        let known = if new.is_empty() { BTreeMap::new() } else { self.scan_project().files };
        new.into_iter()
            .map(|((path, depth), state)| (shown(&path, depth), state))
            .filter(|(path, _)| !known.contains_key(path))
            .collect()
    }

    pub fn scan(&self) -> Scan {
        let mut scan = self.scan_project();
        for (path, depth) in &self.read {
            scan.files.entry(shown(path, *depth)).or_insert_with(|| summary(path, *depth, &self.digests));
            match depth {
                Depth::Names => _ = scan.folders.insert(real_path(path)),
                _ => scan.entries.extend([entry(path), entry(&real_path(path))]),
            }
        }
        scan
    }

    fn scan_project(&self) -> Scan {
        let (mut files, mut folders): (Vec<_>, Vec<PathBuf>) = (self.named.iter().cloned().collect(), Vec::new());
        let mut roots = Vec::new();
        for (at, target) in self.project.targets.iter().enumerate() {
            let globs: &[FileGlob] = match &target.source {
                Source::Files(source) => {
                    let found = files::find(&self.project, at, source, self.debug_package.as_deref(), &mut Vec::new());
                    let tests = found.into_iter().flatten().map(|case| PathBuf::from(&case.identity.path));
                    files.extend(tests.filter(|path| test_file::fits(path)));
                    roots.push((self.debug_package.as_ref().unwrap_or(&source.folder), usize::MAX));
                    &[]
                }
                Source::Workers { files, .. } => files,
                Source::Binary(binary) => match &binary.program {
                    Program::Built { sources, .. } => sources,
                    Program::Ready(_) => &[],
                },
                Source::Vectors(_) | Source::Command(_) => &[],
            };
            for glob in globs {
                files.extend(walk::matching(std::slice::from_ref(glob)).unwrap_or_default());
                roots.push((&glob.folder, glob.depth().saturating_sub(1)));
            }
        }
        folders.extend(roots.iter().flat_map(|(root, depth)| walk::visible(root, *depth, false).folders));
        for tree in &self.trees {
            for path in digest::contents(tree).chain([tree.clone()]) {
                if path.is_dir() { &mut folders } else { &mut files }.push(path);
            }
        }
        let listed: BTreeSet<_> = folders.iter().map(PathBuf::as_path).collect();
        let is_covered =
            |file: &Path| file.parent().is_some_and(|folder| listed.contains(folder)) && !file.is_symlink();
        let apart = files.iter().chain(roots.iter().map(|(root, _)| *root)).filter(|path| !is_covered(path));
        Scan {
            entries: apart.flat_map(|path| [entry(path), entry(&real_path(path))]).collect(),
            folders: folders.iter().map(|folder| real_path(folder)).collect(),
            files: files.into_iter().map(|path| (path.clone(), self.state(&path))).collect(),
        }
    }

    fn state(&self, path: &Path) -> String {
        let can_run = || path.metadata().is_ok_and(|facts| facts.permissions().mode() & 0o111 != 0);
        self.digests.of_file(path).map(|hash| format!("{} {}", short(hash), can_run())).unwrap_or_default()
    }
}

/// A folder's listing gets its own key, so that it does not collide with the folder itself.
fn shown(path: &Path, depth: Depth) -> PathBuf {
    if depth == Depth::Names { path.join("*") } else { path.into() }
}

/// The path with its folder's links resolved. If that folder is missing, this is its highest missing ancestor.
fn entry(path: &Path) -> PathBuf {
    let place = path.ancestors().find(|place| place.parent().is_some_and(Path::is_dir)).unwrap_or(path);
    real_path(place.parent().unwrap_or(place)).join(place.file_name().unwrap_or_default())
}
