//! A target's `known_failures` and `retries`.

use std::collections::HashMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use globset::{GlobBuilder, GlobSet};

use super::paths;
use super::reader::{Field, Table};
use crate::model::{KnownFailure, KnownFailures, Retries, Size, Upkeep, bounded_glob};
use crate::util::files::relative;
use crate::util::problem::{Place, Problem, Source};
use crate::util::text::cause;

const LARGEST: Size = Size(8 << 20);

pub fn read(target: &Table) -> Upkeep {
    let retries = target.get("retries").and_then(|field| field.checked(Retries::new(field.number()?)));
    Upkeep { known: target.get("known_failures").and_then(known_failures), retries: retries.unwrap_or_default() }
}

fn known_failures(field: Field) -> Option<KnownFailures> {
    let file = paths::path(field)?;
    let unreadable = |why: String| {
        let help = "name a text file of test ids, which may be empty; a relative path starts from the config's folder";
        Problem::error("missing-path", format!("cannot read the known failures in {}: {why}", file.display()), help)
    };
    let text = field.checked(text_of(&file).map_err(|error| unreadable(cause(&error))))?;
    let name = std::env::current_dir().map_or(file.clone(), |here| relative(&file, &here)).display().to_string();
    let entries = entries(&Arc::new(Source { name, text }));
    let (mut by_text, mut globs, mut of_glob) = (HashMap::new(), GlobSet::builder(), Vec::new());
    for (index, KnownFailure { pattern, .. }) in entries.iter().enumerate() {
        by_text.entry(pattern.clone()).or_insert(index);
        // A case's name may hold brackets that make no glob.
        if let Some(Ok(glob)) = pattern.contains(['*', '?', '[', '{']).then(|| bounded_glob(&GlobBuilder::new(pattern)))
        {
            globs.add(glob);
            of_glob.push(index);
        }
    }
    let too_many = |_| Problem::error("bad-value", "this file has too many globs", "list some tests by their ids");
    Some(KnownFailures { globs: field.checked(globs.build().map_err(too_many))?, file, entries, by_text, of_glob })
}

/// In any encoding that has a byte order mark, and with any line endings.
fn text_of(file: &Path) -> std::io::Result<String> {
    if !file.metadata()?.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if std::fs::File::open(file)?.take(LARGEST.0 + 1).read_to_end(&mut bytes)? as u64 > LARGEST.0 {
        return Err(std::io::Error::other(format!("it is over {LARGEST}")));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").replace('\r', "\n"))
}

/// A `#` starts the reason only at the start of a word, since an id may hold one.
fn entries(source: &Arc<Source>) -> Vec<KnownFailure> {
    let (mut entries, mut offset) = (Vec::new(), 0);
    for (text, line) in source.text.split_inclusive('\n').zip(1..) {
        let starts_word = |at: &usize| text[..*at].chars().next_back().is_none_or(char::is_whitespace);
        let (typed, why) =
            text.split_at(text.match_indices('#').map(|it| it.0).find(starts_word).unwrap_or(text.len()));
        let start = offset + typed.len() - typed.trim_start().len();
        let place = Place { source: source.clone(), span: start..start + typed.trim().len() };
        let pattern = typed.trim().trim_start_matches("./").trim_end_matches('/').replace("\\#", "#");
        if !typed.trim().is_empty() {
            entries.push(KnownFailure { pattern, why: why.trim_start_matches('#').trim().into(), line, place });
        }
        offset += text.len();
    }
    entries
}
