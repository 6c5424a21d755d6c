//! The files under a folder.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::LineProblem;
use crate::model::FileGlob;

const TOOL_FOLDERS: [&str; 2] = [".git", ".gantlet"];
const DEEPEST: usize = 100;
/// A few dozen links, with no loop among them, can make billions of paths.
const MOST_CROSSINGS: usize = 100;

/// Why a folder that can be read is listed as if it were a file.
pub fn too_far() -> LineProblem {
    let message =
        format!("it is a folder over {DEEPEST} deep, or a link that is reached in over {MOST_CROSSINGS} ways");
    LineProblem::new(1, message, "move its tests up, or use fewer links to folders")
}

#[derive(Default)]
pub struct Found {
    pub folders: Vec<PathBuf>,
    /// What cannot be read, such as a locked folder or a broken link, is listed too, so that it is reported as invalid.
    pub files: Vec<PathBuf>,
}

fn starts_with_dot(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

pub fn visible(start: &Path, depth: usize, searches_dot_folders: bool) -> Found {
    let is_hidden = |path: &Path| {
        let may_hold_tests = || path.is_dir() && !TOOL_FOLDERS.iter().any(|name| path.ends_with(name));
        starts_with_dot(path) && !(searches_dot_folders && may_hold_tests())
    };
    let (mut found, mut unentered, mut crossings) = (Found::default(), Vec::new(), HashMap::new());
    let mut is_entered = |folder: &DirEntry| {
        let link = folder.path().symlink_metadata().ok().filter(|facts| facts.is_symlink());
        let times = link
            .map_or(0, |link| *crossings.entry((link.dev(), link.ino())).and_modify(|times| *times += 1).or_insert(1));
        let is_near = folder.depth() <= DEEPEST && times <= MOST_CROSSINGS;
        // A link is listed only the first time that it is refused.
        unentered.extend((!is_near && times <= MOST_CROSSINGS + 1).then(|| folder.path().to_owned()));
        is_near
    };
    let is_wanted = |entry: &DirEntry| {
        entry.depth() == 0 || (!is_hidden(entry.path()) && (!entry.file_type().is_dir() || is_entered(entry)))
    };
    for entry in WalkDir::new(start).follow_links(true).max_depth(depth).into_iter().filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.file_type().is_dir() => found.folders.push(entry.into_path()),
            Ok(entry) if entry.file_type().is_file() => found.files.push(entry.into_path()),
            // A link back up the tree holds no test that is not found anyway.
            Err(error) if error.loop_ancestor().is_none() => {
                found.files.extend(error.path().filter(|path| !is_hidden(path)).map(PathBuf::from));
            }
            _ => {}
        }
    }
    found.files.extend(unentered);
    found
}

/// Each file once, in the order of the globs. A glob that matches nothing is an error.
pub fn matching(globs: &[FileGlob]) -> Result<Vec<PathBuf>, String> {
    let (mut files, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for glob @ FileGlob { typed, folder, rest } in globs {
        let mut found: Vec<_> = match rest {
            Some(rest) => (visible(folder, glob.depth(), false).files.into_iter())
                .filter(|path| path.strip_prefix(folder).is_ok_and(|path| path != Path::new("") && rest.is_match(path)))
                .collect(),
            None => folder.is_file().then(|| folder.clone()).into_iter().collect(),
        };
        if found.is_empty() {
            return Err(format!("no file matches `{typed}`"));
        }
        found.sort();
        files.extend(found.into_iter().filter(|path| seen.insert(path.clone())));
    }
    Ok(files)
}
