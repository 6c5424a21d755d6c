//! The files under a folder.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::model::FileGlob;

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn visible(start: &Path, depth: usize) -> impl Iterator<Item = Result<DirEntry, walkdir::Error>> + use<> {
    let entries = WalkDir::new(start).follow_links(true).max_depth(depth).into_iter();
    entries.filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry.path()))
}

pub fn visible_folders(start: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    visible(start, depth).flatten().filter(|entry| entry.file_type().is_dir()).map(DirEntry::into_path)
}

/// What cannot be read, such as a locked folder or a broken link, is listed too, so that it is seen to be invalid.
pub fn visible_files(start: &Path, depth: usize) -> impl Iterator<Item = PathBuf> + use<> {
    visible(start, depth).filter_map(move |entry| {
        match entry {
            Ok(entry) => entry.file_type().is_file().then(|| entry.into_path()),
            // A link back up the tree holds no test that is not found anyway.
            Err(error) => {
                error.path().filter(|path| error.loop_ancestor().is_none() && !is_hidden(path)).map(Path::to_path_buf)
            }
        }
    })
}

/// Each file once, in the order of the globs. A glob that matches nothing is a slip, and is named.
pub fn matching(globs: &[FileGlob]) -> Result<Vec<PathBuf>, String> {
    let (mut files, mut seen) = (Vec::new(), std::collections::HashSet::new());
    for glob @ FileGlob { typed, folder, rest } in globs {
        let mut found: Vec<_> = match rest {
            Some(rest) => visible_files(folder, glob.depth())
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
