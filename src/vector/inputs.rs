//! Copying a vector's inputs, and building the files that its folders stand for.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::find::lack;
use super::{Hooks, archives, name_of};
use crate::model::{Reason, Size, Vector};
use crate::process::scratch;
use crate::util::files::entries;
use crate::util::text::cause;

const LARGEST: Size = Size(1 << 30);
const MOST_ENTRIES: usize = 100_000;
const LEFT_OUT: [&str; 2] = [".gitkeep", ".DS_Store"];

fn trouble(error: io::Error) -> Reason {
    Reason::Harness(format!("its inputs cannot be made: {}", cause(&error)))
}

pub fn stage(vector: &Vector, folder: &Path, hooks: &mut dyn Hooks) -> Result<(), Reason> {
    copy(&vector.folder, folder)?;
    Builder { top: folder, added: hooks.suffixes(), hooks }.build_inside(folder)?;
    date(folder).map_err(trouble)
}

/// The folders elsewhere whose content a vector takes in through links.
pub fn linked_folders(vector: &Vector) -> Vec<PathBuf> {
    let entries = WalkDir::new(&vector.folder).follow_links(true).sort_by_file_name().into_iter().take(MOST_ENTRIES);
    entries.flatten().map(|entry| entry.into_path()).filter(|path| path.is_symlink() && path.is_dir()).collect()
}

/// Links are followed, so that nothing in the copy leads back into the repository.
fn copy(from: &Path, to: &Path) -> Result<(), Reason> {
    let is_input = |entry: &walkdir::DirEntry| {
        let name = name_of(entry.path());
        let is_ours = entry.depth() == 1 && [Vector::MANIFEST, Vector::EXPECTED].contains(&name.as_str());
        !is_ours && !LEFT_OUT.contains(&name.as_str())
    };
    let unusable = |path: &Path, why: &str| {
        let name = path.strip_prefix(from).unwrap_or(path).display();
        lack(format!("cannot copy `{name}`: {why}"), "make it a readable file or folder, or make it in `prepare`")
    };
    let (mut found, mut size) = (Vec::new(), 0);
    for entry in WalkDir::new(from).min_depth(1).follow_links(true).into_iter().filter_entry(is_input) {
        let path = entry.map(|entry| entry.into_path()).map_err(|error| {
            let why = if error.loop_ancestor().is_some() { None } else { error.io_error().map(cause) };
            unusable(error.path().unwrap_or(from), why.as_deref().unwrap_or("it links to a folder that holds it"))
        })?;
        let facts = path.metadata().map_err(|error| unusable(&path, &cause(&error)))?;
        if !facts.is_file() && !facts.is_dir() {
            return Err(unusable(&path, "it is not a regular file"));
        }
        size += if facts.is_file() { facts.len() } else { 0 };
        if size > LARGEST.0 || found.len() == MOST_ENTRIES {
            let problem = format!("its inputs are over {LARGEST} or {MOST_ENTRIES} files, the limits for a vector");
            return Err(lack(problem, "make the large ones in `prepare`"));
        }
        found.push((facts, path));
    }
    for (facts, path) in found {
        let copy = to.join(path.strip_prefix(from).unwrap_or(&path));
        if facts.is_dir() {
            fs::create_dir(&copy).map_err(trouble)?;
        } else {
            let mut original = File::open(&path).map_err(|error| unusable(&path, &cause(&error)))?;
            File::create_new(&copy).and_then(|mut copy| io::copy(&mut original, &mut copy)).map_err(trouble)?;
        }
        fs::set_permissions(&copy, Permissions::from_mode(archives::mode(&facts))).map_err(trouble)?;
    }
    Ok(())
}

struct Builder<'a> {
    top: &'a Path,
    added: Vec<String>,
    hooks: &'a mut dyn Hooks,
}

impl Builder<'_> {
    fn build_inside(&mut self, folder: &Path) -> Result<(), Reason> {
        for path in entries(folder).map_err(trouble)?.into_iter().filter(|path| path.is_dir() && !path.is_symlink()) {
            self.build_inside(&path)?;
            self.build(&path)?;
        }
        Ok(())
    }

    /// The longest suffix counts, in any letter case, and of two that are equal, the user's.
    fn build(&mut self, source: &Path) -> Result<(), Reason> {
        let (name, file) = (name_of(source), source.with_extension(""));
        let suffixes = archives::SUFFIXES.into_iter().chain(self.added.iter().map(String::as_str));
        let fits = |suffix: &&str| name.to_lowercase().ends_with(&suffix.to_lowercase());
        let Some(suffix) = suffixes.filter(fits).max_by_key(|suffix| suffix.len()) else {
            return Ok(());
        };
        let shown = source.strip_prefix(self.top).unwrap_or(source).display();
        let unbuildable = |why: &str, help| lack(format!("cannot build `{shown}`: {why}"), help);
        if file.symlink_metadata().is_ok() {
            return Err(unbuildable(&format!("`{}` is there already", name_of(&file)), "keep one of the two"));
        }
        if self.added.iter().any(|added| added == suffix) {
            self.hooks.materialize(suffix, source, &file)?;
            if file.symlink_metadata().is_err() {
                let what = format!("it did not make `{}`", name_of(&file));
                return Err(Reason::Hook { hook: format!("the materializer for `{suffix}`"), what });
            }
        } else {
            archives::build(suffix, source, &file).map_err(|error| match error.kind() {
                io::ErrorKind::InvalidData => unbuildable(&error.to_string(), "change what the folder holds"),
                _ => trouble(error),
            })?;
        }
        let mode = file.symlink_metadata().ok().filter(|facts| !facts.is_symlink()).map(|facts| archives::mode(&facts));
        mode.into_iter()
            .try_for_each(|mode| fs::set_permissions(&file, Permissions::from_mode(mode)))
            .map_err(trouble)?;
        scratch::remove(source).map_err(trouble)
    }
}

/// Fixed times, for a subject that prints them. Each input has its own day, or a quick comparison by size and time
/// would take two different files for the same.
fn date(folder: &Path) -> io::Result<()> {
    const YEAR_2000: u64 = 946_684_800;
    let mut time = SystemTime::UNIX_EPOCH + Duration::from_secs(YEAR_2000);
    for input in entries(folder)? {
        for entry in WalkDir::new(&input).follow_root_links(false) {
            let entry = entry?;
            if entry.file_type().is_file() || entry.file_type().is_dir() {
                File::open(entry.path())?.set_modified(time)?;
            }
        }
        if !name_of(&input).starts_with('.') {
            time += Duration::from_secs(24 * 60 * 60);
        }
    }
    Ok(())
}
