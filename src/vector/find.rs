//! The vectors under a root, and whether each is complete.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::manifest;
use crate::model::{Reason, Vector};
use crate::util::files::entries;
use crate::util::problem::{Place, Problem};
use crate::util::text::{cause, count};

/// Why a vector cannot be used.
pub struct Fault {
    pub reason: Reason,
    /// In its own manifest.
    pub line: usize,
    /// Those that could be read, so that choosing by label does not hide it.
    pub tags: Vec<String>,
}

pub fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// What a result points at: the manifest, if there is one.
pub fn place_of(folder: &Path) -> String {
    let manifest = folder.join(Vector::MANIFEST);
    if manifest.exists() { &manifest } else { folder }.to_string_lossy().into_owned()
}

/// Every folder directly in `root`, complete or not, by name. Finding none is an error, or the run would pass.
pub fn find(root: &Path) -> Result<Vec<PathBuf>, Problem> {
    let help = "give a folder that holds a folder for each vector";
    let mut found = entries(root).map_err(|error| {
        Problem::error("missing-path", format!("cannot read {}: {}", root.display(), cause(&error)), help)
    })?;
    // A broken link may have been a vector.
    found.retain(|path| !name_of(path).starts_with(['.', '_']) && (path.is_dir() || !path.exists()));
    if found.is_empty() {
        return Err(Problem::error("no-tests", format!("there are no vectors in {}", root.display()), help));
    }
    Ok(found)
}

/// `added` are the assertions that a registry knows.
pub fn load(folder: &Path, root: &Path, added: &[&str]) -> Result<Vector, Box<Fault>> {
    let mut vector = Vector { folder: folder.into(), snapshots: vec!["stdout".into()], ..Vector::default() };
    let (mut line, defaults) = (1, format!("{}/{}", name_of(root), Vector::MANIFEST));
    let read = manifest::read_over(&mut vector, root, &defaults, added).and_then(|_| {
        manifest::read_over(&mut vector, folder, Vector::MANIFEST, added)
            .inspect_err(|problems| line = problems[0].place.as_ref().map_or(1, Place::line))
    });
    let checked = match read {
        Err(problems) => Err(described(&problems)),
        Ok(_) if !root.is_dir() => {
            Err(lack(format!("its root, {}, is not a folder", root.display()), "correct the path"))
        }
        Ok(has_manifest) => check_complete(&vector, has_manifest),
    };
    match checked {
        Ok(()) => Ok(vector),
        Err(reason) => Err(Box::new(Fault { reason, line, tags: vector.tags })),
    }
}

fn described(problems: &[Problem]) -> Reason {
    let Problem { message, help, place, .. } = &problems[0];
    let place = place.as_ref().map(|place| format!("{}:{}: ", place.source.name, place.line())).unwrap_or_default();
    let more = match problems.len() as u64 - 1 {
        0 => String::new(),
        more => format!(" (and {})", count(more, "more problem")),
    };
    lack(format!("{place}{message}{more}"), help)
}

pub(super) fn lack(problem: impl Into<String>, help: &str) -> Reason {
    Reason::Invalid { place: None, problem: problem.into(), help: help.into() }
}

fn check_complete(vector: &Vector, has_manifest: bool) -> Result<(), Reason> {
    const KEEP: &str = "add it; git keeps an empty folder only if it holds a `.gitkeep`";
    if vector.folder.to_str().is_none() {
        return Err(lack("its path is not UTF-8", "rename the folder"));
    }
    let found = entries(&vector.folder)
        .map_err(|error| lack(format!("cannot read its folder: {}", cause(&error)), "make it a readable folder"))?;
    if !has_manifest {
        let help = "add one, which may be empty; if this is not a vector, start its name with `_`";
        return Err(lack(format!("it has no `{}`", Vector::MANIFEST), help));
    }
    let names: Vec<_> = found.iter().map(|path| name_of(path)).collect();
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    let [a, b] = Vector::PAIR;
    if has(a) != has(b) {
        let (there, missing) = if has(a) { (a, b) } else { (b, a) };
        return Err(lack(format!("it has `{there}` but no `{missing}`"), KEEP));
    }
    if names.iter().all(|name| name.starts_with('.') || [Vector::MANIFEST, Vector::EXPECTED].contains(&name.as_str())) {
        return Err(lack("it has no input, such as `snapshot-a`", KEEP));
    }
    check_snapshots(vector)
}

/// Refuses a snapshot that nothing is compared with, since its author would think that it is checked.
fn check_snapshots(vector: &Vector) -> Result<(), Reason> {
    let used: std::collections::HashSet<_> = vector.snapshot_files().collect();
    let all = WalkDir::new(vector.folder.join(Vector::EXPECTED)).sort_by_file_name().into_iter();
    let mut files = all.filter_entry(|entry| !name_of(entry.path()).starts_with('.')).flatten();
    let Some(stray) = files.find(|entry| entry.path().is_file() && !used.contains(entry.path())) else { return Ok(()) };
    let name = stray.path().strip_prefix(&vector.folder).unwrap_or(stray.path()).display();
    let help = "remove it; or call it NAME.snap, and list NAME in `snapshots` under [expected]";
    Err(lack(format!("nothing is compared with `{name}`"), help))
}
