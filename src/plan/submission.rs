//! Which files make up an executable's submission, and where the config's paths lie in a copy of it.

use std::path::{Component, Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::Plan;
use crate::config::on_path;
use crate::model::{Copied, Executable, Size, Submission, Target, Word};
use crate::util::files::real_path;

const MOST_FILES: usize = 20_000;
const MOST_BYTES: Size = Size(256 << 20);
/// No copy has these, nor any virtual environment.
const LITTER: [&str; 6] = [".git", ".gantlet", "__pycache__", ".pytest_cache", "gantlet-class", "gantlet-out"];
/// A framework reads these of its own accord, so one that was handed in could change any result.
const SETTINGS: [&str; 13] = [
    "conftest.py",
    "pytest.py",
    "unittest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "sitecustomize.py",
    "usercustomize.py",
    "junit-platform.properties",
];
const SETTINGS_EXTENSIONS: [&str; 4] = ["pth", "pyc", "dist-info", "egg-info"];

fn is_litter(path: &Path) -> bool {
    LITTER.iter().any(|name| path.ends_with(name)) || path.join("pyvenv.cfg").exists()
}

fn steers_tests(place: &Path) -> bool {
    let name = place.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    SETTINGS.contains(&name.as_str())
        || place.extension().is_some_and(|extension| SETTINGS_EXTENSIONS.iter().any(|it| extension == *it))
        || place.ends_with("META-INF/services")
}

/// Where an executable's files are.
pub struct Layout {
    /// None if the program is all that there is.
    pub folder: Option<PathBuf>,
    /// The program's place in a copy. None for an installed one, which is not copied.
    pub place: Option<PathBuf>,
}

impl Plan {
    /// The folder of the config that has the targets.
    fn course(&self) -> &Path {
        &self.project.sandbox.root
    }

    /// The executable whose folder the config's paths lead into.
    pub(super) fn reference(&self) -> Option<&Executable> {
        let all = || self.executables.iter().chain(&self.project.executables);
        let is_there = |it: &&Executable| it.path_problem.is_none();
        let solution = all().find(|it| Some(&it.name) == self.project.solution.as_ref()).filter(is_there);
        solution.or_else(|| self.executables.iter().find(is_there)).or(self.executables.first())
    }

    pub(super) fn layout(&self, executable: &Executable) -> Layout {
        let Executable { name, path, .. } = executable;
        let within = |folder: &Path| Layout {
            folder: Some(folder.into()),
            place: path.strip_prefix(folder).ok().map(Into::into),
        };
        if let Some(checkout) = executable.checkout.as_ref().filter(|checkout| path.starts_with(checkout)) {
            return within(checkout);
        }
        let file_name = path.file_name().unwrap_or_default();
        if !path.starts_with(self.course()) && on_path(&file_name.to_string_lossy()).as_ref() == Some(path) {
            return Layout { folder: None, place: None };
        }
        let folder = self.project.folder_of(executable);
        let others = self.executables.iter().chain(&self.project.executables).filter(|other| other.name != *name);
        let is_shared = others.filter(|other| other.path != *path).any(|other| other.path.parent() == path.parent());
        if !is_shared && !self.course().parent().is_some_and(|above| above.starts_with(folder)) {
            return within(folder);
        }
        // The tests know the program by the name that the solution has.
        let name = self.reference().and_then(|it| it.path.file_name()).unwrap_or(file_name);
        Layout { folder: None, place: Some(name.into()) }
    }

    /// Whether jobs use the path where it is, as they do a tool or a library.
    fn stays_put(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let mut granted = self.project.sandbox.read.iter().filter_map(|it| it.as_text());
        let inside = path.ancestors().take_while(|folder| *folder != self.course());
        on_path(&name).as_deref() == Some(path)
            || granted.any(|folder| {
                path.starts_with(folder) && !self.course().starts_with(folder) && Path::new(folder).is_dir()
            })
            || inside.into_iter().any(|folder| folder.join("pyvenv.cfg").exists())
    }

    /// The place in a copy that one of the config's paths means, and whether the solution has that file.
    pub(super) fn place_of(&self, path: &Path) -> Option<(PathBuf, bool)> {
        let reference = self.reference()?;
        let Layout { folder, place } = self.layout(reference);
        if path == reference.path {
            return Some((place?, true));
        }
        let (own, ours) = (folder.as_ref().and_then(|it| path.strip_prefix(it).ok()), path.strip_prefix(self.course()));
        let found = own.or(ours.ok()).filter(|found| !found.components().any(|part| part == Component::ParentDir))?;
        let is_solutions = folder.as_ref().is_some_and(|it| it.join(found).exists()) || place.as_deref() == Some(found);
        (!self.stays_put(path)).then(|| (found.into(), is_solutions))
    }

    pub(super) fn place_in_course(&self, path: &Path) -> Option<PathBuf> {
        Some(path.strip_prefix(self.course()).ok().filter(|_| !self.stays_put(path))?.into())
    }

    /// The config's own folder, for a config that has no executables.
    pub(super) fn copy_of_course(&self) -> Result<Submission, String> {
        let whole = Executable { path: self.course().into(), ..Executable::default() };
        Ok(Submission { entries: self.entries(&whole, self.course(), false)?, is_strict: false })
    }

    /// The paths under the config's folder that these words may mean, even in a class path or a line of shell.
    pub(super) fn named_by<'a>(&self, words: impl Iterator<Item = &'a Word>) -> Vec<PathBuf> {
        let is_edge = |character: char| character.is_whitespace() || ",:;=@'\"<>|&()".contains(character);
        let pieces = words.flat_map(|word| word.text().split(is_edge).chain([word.text()]));
        let pieces = pieces.map(|piece| piece.strip_prefix("-I").unwrap_or(piece).trim_end_matches('*'));
        let paths = pieces.map(|piece| self.course().join(piece).components().collect::<PathBuf>());
        let mut paths: Vec<_> = paths.filter(|path| path != self.course() && path.starts_with(self.course())).collect();
        paths.sort();
        paths.dedup();
        paths
    }

    /// What no copy may hold: tests with their answers, other people's programs, and what the config hides.
    fn secrets(&self, own: Option<&Path>) -> Vec<PathBuf> {
        let project = &self.project;
        let tests = project.targets.iter().filter_map(|target| match &target.source {
            crate::model::Source::Vectors(vectors) => Some(&vectors.root),
            _ => Some(&target.files()?.folder),
        });
        let ours = project.file.iter().chain(&project.extended).chain(&self.options.out).chain(&project.sandbox.hide);
        let programs = project.executables.iter().chain(&self.executables).filter(|it| Some(&*it.path) != own);
        let programs = programs.flat_map(|it| [&*it.path, it.checkout.as_deref().unwrap_or(project.folder_of(it))]);
        let holds_own = |path: &&Path| own.is_some_and(|own| own.starts_with(path)) || self.course().starts_with(path);
        let all = tests.chain(ours).map(PathBuf::as_path).chain(programs);
        all.filter(|path| !holds_own(path)).map(PathBuf::from).collect()
    }

    /// The instructor's files for a target: those that it is provided with, and the `named` ones that the solution lacks.
    pub(super) fn laid_over(&self, target: &Target, named: &[PathBuf]) -> Vec<(PathBuf, Copied)> {
        let provided = self.project.provided_to(target);
        let is_needed = |path: &&PathBuf| path.exists() && !provided.iter().any(|(from, _)| path.starts_with(from));
        let ours = |path: &PathBuf| {
            self.place_of(path).filter(|(_, is_solutions)| !is_solutions).map(|it| (path.clone(), it.0))
        };
        let mut named: Vec<_> = named.iter().filter(is_needed).filter_map(ours).collect();
        let needs_secrets = named.iter().chain(provided).any(|(from, _)| from.is_dir());
        let secrets = if needs_secrets { self.secrets(None) } else { Vec::new() };
        // In a class, a folder may hold the tests of a hidden target too, so only `provide` can give one.
        named.retain(|(from, _)| !from.is_dir() || provided.is_empty());
        named.retain(|(from, _)| !self.project.sandbox.hide.contains(from));
        let mut entries = Vec::new();
        for (from, place) in named.iter().chain(provided) {
            let is_wanted = |entry: &DirEntry| !is_litter(entry.path()) && !secrets.iter().any(|it| it == entry.path());
            let found = WalkDir::new(from).follow_links(true).sort_by_file_name().into_iter().filter_entry(is_wanted);
            for file in found.flatten().filter(|it| it.file_type().is_file() && it.path().to_str().is_some()) {
                let under = file.path().strip_prefix(from).unwrap_or(Path::new(""));
                entries.push((place.join(under).components().collect(), Copied::Provided(file.into_path())));
            }
        }
        entries
    }

    /// Without an executable, the copy has only the instructor's files. An error is the submission's fault.
    pub(super) fn submission(
        &self,
        executable: Option<&Executable>,
        laid: Vec<(PathBuf, Copied)>,
    ) -> Result<Submission, String> {
        let is_strict = self.options.rules.gives_marks || !self.project.provided.is_empty();
        let mut entries = match executable.map(|it| (it, self.layout(it))) {
            Some((executable, Layout { folder: Some(folder), .. })) => self.entries(executable, &folder, is_strict)?,
            Some((executable, Layout { place: Some(place), .. })) => {
                vec![(place, Copied::Submitted(real_path(&executable.path)))]
            }
            _ => Vec::new(),
        };
        // Python prefers a package or a compiled module to the provided file of the same name.
        let modules = laid.iter().filter(|(place, _)| place.extension() == Some("py".as_ref()));
        for module in modules.map(|(place, _)| place.with_extension("")) {
            let compiled = format!("{}.", module.display());
            let is_compiled = |text: &str| text.starts_with(&compiled) && text.ends_with(".so");
            entries.retain(|(place, _)| *place != module.join("__init__.py") && !is_compiled(&place.to_string_lossy()));
        }
        entries.extend(laid);
        Ok(Submission { entries, is_strict })
    }

    fn entries(
        &self,
        executable: &Executable,
        folder: &Path,
        is_strict: bool,
    ) -> Result<Vec<(PathBuf, Copied)>, String> {
        let secrets = if executable.checkout.is_some() { Vec::new() } else { self.secrets(Some(&executable.path)) };
        let is_wanted = |entry: &DirEntry| {
            let path = entry.path();
            let is_left_out = is_litter(path) || is_strict && steers_tests(path) || secrets.iter().any(|it| it == path);
            entry.depth() == 0 || *path == executable.path || path.to_str().is_some() && !is_left_out
        };
        let (mut entries, mut size) = (Vec::new(), 0);
        let is_owners = !self.options.rules.gives_marks || !self.project.is_team(&executable.name);
        for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted).skip(1).flatten() {
            let (path, kind) = (entry.path(), entry.file_type());
            let copied = match path.read_link() {
                // The owner's own link may lead out of the folder, and would be broken in a copy.
                Ok(_) if is_owners && !real_path(path).starts_with(real_path(folder)) => {
                    if path.is_file() {
                        Copied::Submitted(real_path(path))
                    } else {
                        Copied::Link(real_path(path))
                    }
                }
                Ok(target) if target.to_str().is_some() => Copied::Link(target),
                _ if kind.is_dir() => Copied::Folder,
                _ if kind.is_file() => Copied::Submitted(path.into()),
                _ => continue,
            };
            size += entry.metadata().map_or(0, |facts| facts.len()).min(MOST_BYTES.0 + 1);
            entries.push((path.strip_prefix(folder).unwrap_or(path).into(), copied));
            if entries.len() > MOST_FILES || size > MOST_BYTES.0 {
                return Err(format!(
                    "its folder holds over {MOST_BYTES} or over {MOST_FILES} files, the limit for a copy"
                ));
            }
        }
        Ok(entries)
    }
}
