//! A config's patterns for files. `*` stays within one folder, and `**` crosses any number.

use globset::{Glob, GlobBuilder, GlobSet};

use super::paths;
use super::reader::Field;
use crate::model::{FileGlob, bounded_glob};
use crate::util::problem::Problem;

pub fn glob(field: Field, pattern: &str) -> Option<Glob> {
    field.checked(bounded_glob(GlobBuilder::new(pattern).literal_separator(true)).map_err(|why| {
        Problem::error(
            "bad-pattern",
            format!("this is not a valid glob: {why}"),
            "close each bracket, or put a backslash before it",
        )
    }))
}

/// As in `.gitignore`, a pattern without `/` matches at any depth, and one that matches a folder takes all in it.
pub fn set(field: Field) -> GlobSet {
    let forms = |item: Field| {
        let typed = item.text()?.trim_end_matches('/');
        if typed.starts_with('!') {
            let help = r"list what to leave out under `exclude`; for a name that starts with `!`, write `\!`";
            item.error("bad-pattern", "a pattern cannot be negated", help);
        }
        let depth = if typed.contains('/') { "" } else { "**/" };
        let pattern = format!("{depth}{}", typed.trim_start_matches("./").trim_start_matches('/'));
        Some([glob(item, &pattern)?, glob(item, &format!("{pattern}/**"))?])
    };
    let globs = field.one_or_more("pattern").into_iter().filter_map(forms).flatten();
    let too_large = |_| Problem::error("too-large", "these patterns are too complex", "give fewer, or shorter ones");
    field.checked(GlobSet::new(globs).map_err(too_large)).unwrap_or_default()
}

pub fn files(field: Field) -> Vec<FileGlob> {
    let file_glob = |item: Field| {
        let typed = paths::typed(item)?;
        let wild = typed.find(['*', '?', '[', '{']).map(|at| typed[..at].rfind('/').map_or(0, |slash| slash + 1));
        let (fixed, rest) = typed.split_at(wild.unwrap_or(typed.len()));
        let rest = if rest.is_empty() { None } else { Some(glob(item, rest)?.compile_matcher()) };
        Some(FileGlob { folder: paths::under(&item.reader.root, fixed), rest, typed })
    };
    field.one_or_more("pattern").into_iter().filter_map(file_glob).collect()
}
