//! The test files under a folder, named and sorted but not yet read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;
use walkdir::WalkDir;

use super::test_file;
use crate::diagnostic::Diagnostic;
use crate::model::{Case, Identity, Target};
use crate::text::{cause, count};

/// Below this many files, starting threads costs more than it saves.
const WORTH_THREADS: usize = 200;

pub struct Found {
    pub identity: Identity,
    path: PathBuf,
}

/// The tests of `target`, or only those at `only`, a folder or file that may lie anywhere.
pub fn find(target: &Target, only: Option<&Path>, warnings: &mut Vec<Diagnostic>) -> Result<Vec<Found>, Diagnostic> {
    let (start, base) = match only {
        Some(only) => package_at(only, &target.folder)?,
        None => (target.folder.clone(), target.folder.clone()),
    };
    let mut found: Vec<_> = walk(&start).map(|path| name(path, &base)).collect();
    if only.is_none() {
        let strays: Vec<_> = found.extract_if(.., |file| !file.identity.id.contains('/')).collect();
        if let Some(first) = strays.iter().map(|file| &file.identity.id).min() {
            let (amount, folder) = (count(strays.len() as u64, "file"), base.display());
            let message = format!("{amount} directly in {folder} will not run, such as `{first}`");
            let help = "tests must be in a package: move them into a folder there";
            warnings.push(Diagnostic::error("no-package", message, help).into_warning());
        }
    }
    // By folder first, so that the tests of a suite stay together.
    found.sort_by(
        |Found { identity: a, .. }, Found { identity: b, .. }| {
            if a.suite == b.suite { a.name.cmp(&b.name) } else { a.suite.split('/').cmp(b.suite.split('/')) }
        },
    );
    Ok(found)
}

/// Where to start walking, and the folder that ids start from.
fn package_at(only: &Path, folder: &Path) -> Result<(PathBuf, PathBuf), Diagnostic> {
    let start = only.canonicalize().map_err(|error| {
        let message = format!("cannot use {} as a package: {}", only.display(), cause(&error));
        Diagnostic::error("missing-path", message, "give a folder or a test file, from the working directory")
    })?;
    if let Some(inside) = folder.canonicalize().ok().and_then(|folder| start.strip_prefix(folder).ok()) {
        return Ok((folder.join(inside).components().collect(), folder.into()));
    }
    let base = start.parent().unwrap_or(&start).into();
    Ok((start, base))
}

/// What cannot be read, such as a locked folder or a broken link, is listed too, so that it is seen to be invalid.
fn walk(start: &Path) -> impl Iterator<Item = PathBuf> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let entries = WalkDir::new(start).follow_links(true).into_iter();
    entries
        .filter_entry(move |entry| entry.depth() == 0 || !is_hidden(entry.path()))
        .filter_map(move |entry| match entry {
            Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
            // A link back up the tree holds no test that is not found anyway.
            Err(error) => {
                error.path().filter(|path| error.loop_ancestor().is_none() && !is_hidden(path)).map(Path::to_path_buf)
            }
        })
        .filter(|path| !path.extension().is_some_and(|extension| extension == "out" || extension == "ins"))
}

fn name(path: PathBuf, base: &Path) -> Found {
    let mut id = path.strip_prefix(base).unwrap_or(&path).to_string_lossy().into_owned();
    if !id.contains('/') && path.is_dir() {
        // A package that cannot be read must not pass for a stray file.
        id.push('/');
    }
    let (suite, name) = id.rsplit_once('/').filter(|(_, name)| !name.is_empty()).unwrap_or((&id, &id));
    let identity = Identity {
        name: name.into(),
        suite: suite.into(),
        package: suite.split('/').next().unwrap_or(suite).into(),
        path: path.to_string_lossy().into_owned(),
        labels: Vec::new(),
        id,
    };
    Found { identity, path }
}

pub fn read(found: Vec<Found>, target: &Target) -> Vec<Arc<Case>> {
    let read_one = |Found { identity, path }| {
        let (body, line) = test_file::read(&path, &target.comment);
        Arc::new(Case { identity: Arc::new(identity), line, body })
    };
    // A private pool, whose threads end with it: rayon's global one would outlive the call and break a forked host.
    match (found.len() >= WORTH_THREADS).then(|| rayon::ThreadPoolBuilder::new().build()) {
        Some(Ok(pool)) => pool.install(|| found.into_par_iter().map(read_one).collect()),
        _ => found.into_iter().map(read_one).collect(),
    }
}
