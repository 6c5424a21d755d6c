//! The test files of a target, named and sorted but not yet read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{script, stated, test_file, walk};
use crate::model::{Body, Case, Files, Identity, Project};
use crate::util::problem::Problem;
use crate::util::text::{cause, count, lines};

/// The tests of a target, or only those at `only`, a folder or file that may lie anywhere.
pub fn find(
    project: &Project,
    target: usize,
    files: &Files,
    only: Option<&Path>,
    warnings: &mut Vec<Problem>,
) -> Result<Vec<Case>, Problem> {
    let (start, base) = match only {
        Some(only) => package_at(only, &files.folder)?,
        None => (files.folder.clone(), files.folder.clone()),
    };
    let mut paths = candidates(project, files, &start, &base);
    drop(take_helpers(&mut paths, files));
    let own = &project.targets[target];
    let case = |path: PathBuf| {
        let section = own.section.as_ref().map(|section| section.name.clone());
        let mut identity = Identity { section, labels: own.shared.labels.clone(), ..identify(&path, &base) };
        if !files.needs_packages && !identity.id.contains('/') {
            (identity.suite, identity.package) = (own.name.clone(), project.package.clone());
        }
        Case { identity: Arc::new(identity), line: 1, target, timeout: own.shared.timeout, body: Body::Unread(path) }
    };
    let mut found: Vec<_> = paths.into_iter().map(case).collect();
    if files.needs_packages && only.is_none() {
        let strays: Vec<_> = found.extract_if(.., |case| !case.identity.id.contains('/')).collect();
        if let Some(first) = strays.iter().map(|case| &case.identity.id).min() {
            let (amount, folder) = (count(strays.len() as u64, "file"), base.display());
            let message = format!("{amount} directly in {folder} will not run, such as `{first}`");
            let help = "each test must be inside a subfolder, which is called a package; move them into one";
            warnings.push(Problem::warning("no-package", message, help));
        }
    }
    // By folder first, so that the tests of a suite stay together.
    found.sort_by(|Case { identity: a, .. }, Case { identity: b, .. }| {
        let (a, b) = (split(&a.id), split(&b.id));
        if a.0 == b.0 { a.1.cmp(b.1) } else { a.0.split('/').cmp(b.0.split('/')) }
    });
    // Two ids are equal only if one file's name copies the escaped bytes of another's. The UTF-8 name is kept.
    found.dedup_by(|later, kept| {
        let is_repeat = later.identity.id == kept.identity.id;
        if is_repeat && !later.identity.path.contains(char::REPLACEMENT_CHARACTER) {
            std::mem::swap(later, kept);
        }
        is_repeat
    });
    Ok(found)
}

/// The files that are tests, unless `exclude_if` says otherwise. Globs start from `base`.
fn candidates(project: &Project, files: &Files, start: &Path, base: &Path) -> Vec<PathBuf> {
    let is_wanted = |path: &PathBuf| {
        let under = path.strip_prefix(base).unwrap_or(path);
        let is_payload = path.extension().is_some_and(|extension| extension == "out" || extension == "ins");
        // A folder here is one that cannot be read, and may hold any test.
        let is_included = script::may_be_test(&files.convention.format, under, files.include.as_ref()) || path.is_dir();
        !is_payload && is_included && project.file.as_ref() != Some(path)
    };
    let is_excluded = |path: &Path| files.exclude.is_match(path.strip_prefix(base).unwrap_or(path));
    let mut paths = walk::visible(start, usize::MAX, files.convention.searches_dot_folders).files;
    paths.retain(is_wanted);
    let siblings: HashSet<_> =
        paths.iter().flat_map(|path| stated::siblings(path, &files.convention, is_excluded(path))).collect();
    paths.retain(|path| !is_excluded(path) && !siblings.contains(path));
    paths
}

/// The files that `exclude_if` matches. Tests may need them, and they hold no answers.
pub fn helpers(project: &Project, files: &Files) -> Vec<PathBuf> {
    let all = files.exclude_if.is_some().then(|| candidates(project, files, &files.folder, &files.folder));
    take_helpers(&mut all.unwrap_or_default(), files)
}

fn take_helpers(paths: &mut Vec<PathBuf>, files: &Files) -> Vec<PathBuf> {
    let Some(pattern) = &files.exclude_if else { return Vec::new() };
    // One that cannot be read stays a test, and is reported as invalid.
    let is_helper = |path: &mut PathBuf| {
        test_file::source(path).is_ok_and(|source| lines(&source).any(|line| pattern.is_match(line)))
    };
    paths.extract_if(.., is_helper).collect()
}

fn split(id: &str) -> (&str, &str) {
    id.rsplit_once('/').unwrap_or(("", id))
}

/// Where to start walking, and the folder that ids start from.
fn package_at(only: &Path, folder: &Path) -> Result<(PathBuf, PathBuf), Problem> {
    let start = only.canonicalize().map_err(|error| {
        let message = format!("cannot use {} as a package: {}", only.display(), cause(&error));
        Problem::error("missing-path", message, "give a folder or a test file, from the working directory")
    })?;
    if let Some(inside) = folder.canonicalize().ok().and_then(|folder| start.strip_prefix(folder).ok()) {
        return Ok((folder.join(inside).components().collect(), folder.into()));
    }
    let base = start.parent().unwrap_or(&start).into();
    Ok((start, base))
}

fn identify(path: &Path, base: &Path) -> Identity {
    // A byte that is not UTF-8 is spelt out, so that two such names keep two ids.
    let chunks = path.strip_prefix(base).unwrap_or(path).as_os_str().as_encoded_bytes().utf8_chunks();
    let mut id: String = chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect();
    if !id.contains('/') && path.is_dir() {
        // A package that cannot be read must not pass for a stray file.
        id.push('/');
    }
    let (suite, name) = id.rsplit_once('/').filter(|(_, name)| !name.is_empty()).unwrap_or((&id, &id));
    Identity {
        name: name.into(),
        suite: suite.into(),
        package: suite.split('/').next().unwrap_or(suite).into(),
        path: path.to_string_lossy().into_owned(),
        id,
        ..Identity::default()
    }
}
