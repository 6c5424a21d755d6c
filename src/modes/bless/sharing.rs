//! Whether a change writes only files that are its own: inside the project, and read by no test that wants otherwise.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use crate::discover::{files, test_file, vectors};
use crate::model::{Project, Source};
use crate::plan::Plan;
use crate::snapshot::{Change, Objection};
use crate::util::files::real_path;

/// A reader of a file.
struct User {
    name: String,
    /// Its target and its own file, if it is a test that reads the file as its source or as an expected output.
    test: Option<(usize, PathBuf)>,
}

/// Joins the changes that make the same edits, and refuses those that would touch another test.
pub fn settle(found: Vec<Change>, plan: &Plan) -> Vec<Change> {
    let (mut changes, mut by_edits): (Vec<Change>, _) = (Vec::new(), HashMap::new());
    for change in found {
        let edits: Vec<_> = change.edits.iter().map(|edit| (edit.path.clone(), edit.after)).collect();
        match *by_edits.entry(edits).or_insert(changes.len()) {
            same if same < changes.len() && !change.edits.is_empty() => changes[same].join(change),
            _ => changes.push(change),
        }
    }
    let users = users(plan, changes.iter().flat_map(|change| &change.edits).map(|edit| edit.path.clone()).collect());
    let mut writers: HashMap<PathBuf, usize> = HashMap::new();
    changes
        .iter()
        .flat_map(|change| &change.edits)
        .for_each(|edit| *writers.entry(edit.path.clone()).or_default() += 1);
    for change in &mut changes {
        let tests: HashSet<_> = change.tests.iter().collect();
        let objection = change.edits.iter().find_map(|edit| {
            let (path, shown) =
                (&edit.path, edit.path.strip_prefix(&plan.project.root).unwrap_or(&edit.path).display());
            if !is_ours(path, change.tests[0].0, plan) {
                let help = "blessing writes only in the folder of the tests; move the file there";
                return Some(Objection::new(format!("{shown} is outside its target's folder"), help));
            }
            let other = users
                .get(path)
                .into_iter()
                .flatten()
                .find(|user| user.test.as_ref().is_none_or(|it| !tests.contains(it)));
            let help = "give it a file of its own, or bless all that share the file together, once they agree";
            let name = other.map(|user| user.name.as_str()).or((writers[path] > 1).then_some("another test"))?;
            Some(Objection::new(format!("{shown} is also read by {name}, which did not ask for this change"), help))
        });
        objection.into_iter().for_each(|objection| change.refuse(objection));
    }
    changes
}

/// Whether blessing may write there. A test can name any path, and someone else may have written the test.
fn is_ours(path: &Path, target: usize, Plan { project, options, .. }: &Plan) -> bool {
    let is_under = |folder: &Path| {
        let is_hidden = |part: Component| part.as_os_str().as_encoded_bytes().starts_with(b".");
        let inside = path.strip_prefix(real_path(folder)).ok();
        inside.and_then(Path::parent).is_some_and(|way| !way.components().any(is_hidden))
    };
    match &project.targets[target].source {
        Source::Vectors(vectors) => is_under(&vectors.root),
        Source::Files(files) => {
            let is_payload =
                files.convention.answer_files().next().is_some() || path.extension().is_some_and(|it| it == "out");
            let package = options.debug_package.as_ref().and_then(|path| path.canonicalize().ok());
            let package = package.as_deref().and_then(|path| if path.is_dir() { Some(path) } else { path.parent() });
            is_under(&files.folder) || package.is_some_and(is_under) || (is_payload && is_under(&project.root))
        }
        _ => false,
    }
}

/// All that read any of `wanted`, whether or not they were selected.
fn users(Plan { project, options, jobs, .. }: &Plan, wanted: HashSet<PathBuf>) -> HashMap<PathBuf, Vec<User>> {
    let mut users: HashMap<PathBuf, Vec<User>> = HashMap::new();
    if wanted.is_empty() {
        return users;
    }
    let mut note = |file: &Path, name: &str, test: Option<(usize, &Path)>| {
        if let Some(file) = Some(real_path(file)).filter(|file| wanted.contains(file)) {
            let test = test.map(|(target, path)| (target, path.into()));
            users.entry(file).or_default().push(User { name: name.into(), test });
        }
    };
    let Project { file, executables, targets, .. } = &**project;
    file.iter().chain(executables.iter().map(|it| &it.path)).for_each(|path| note(path, "gantlet itself", None));
    for (target, source) in targets.iter().map(|target| &target.source).enumerate() {
        let cases = match source {
            Source::Vectors(source) => vectors::find(project, target, source),
            Source::Files(source) => {
                let is_its_own = jobs.iter().any(|job| job.case.target == target);
                let outside = options.debug_package.as_deref().filter(|_| is_its_own);
                let places = [None].into_iter().chain(outside.map(Some));
                places.flat_map(|only| files::find(project, target, source, only, &mut Vec::new())).flatten().collect()
            }
            _ => continue,
        };
        for case in &cases {
            let (path, name) = (Path::new(&case.identity.path), format!("`{}`", case.identity.id));
            let mut named: Vec<_> =
                case.vector().iter().flat_map(|it| it.snapshot_files()).map(|it| (it, true)).collect();
            if let Source::Files(source) = source {
                named = test_file::named_files(path, &source.convention);
                // A test may be its own input, as it is to a compiler anyway.
                named.retain(|(file, is_expected)| *is_expected || file != path);
                note(path, &name, Some((target, path)));
            }
            for (file, is_expected) in named {
                match is_expected && file != path {
                    true => note(&file, &name, Some((target, path))),
                    false => note(&file, &format!("{name} as an input"), None),
                }
            }
        }
    }
    users
}
