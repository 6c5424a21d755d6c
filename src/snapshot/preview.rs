//! An edit, as it is shown to whoever decides on it.

use std::fmt::Write;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, capture_diff_slices_deadline, group_diff_ops};

use super::Edit;
use crate::judge::{diff, exact};
use crate::util::blob::Blob;
use crate::util::store::Store;
use crate::util::text::{cause, count, visible};

/// The same bounded diff that explains a failure.
pub struct Preview {
    pub path: PathBuf,
    note: Option<String>,
    rows: Vec<diff::Row>,
}

fn contents(edit: &Edit, store: &Store) -> io::Result<[Vec<u8>; 2]> {
    Ok([edit.before.map_or(Ok(Vec::new()), |before| store.get(&before))?, store.get(&edit.after)?])
}

fn unreadable(error: io::Error) -> String {
    format!("(it cannot be shown: {})", cause(&error))
}

impl Preview {
    pub fn of(edit: &Edit, store: &Store) -> Self {
        let shown = contents(edit, store).and_then(|contents| {
            let [old, new] = contents.map(Blob::Held);
            let note = edit.before.is_none().then(|| format!("(a new file of {})", count(new.size(), "byte")));
            let at = exact::first_difference(&old, &new)?;
            let (old, new) = exact::excerpts(&old, &new, at)?;
            Ok((note, at.map(|at| diff::rows(&old, &new, at)).unwrap_or_default()))
        });
        let (note, rows) = shown.unwrap_or_else(|error| (Some(unreadable(error)), Vec::new()));
        Self { path: edit.path.clone(), note, rows }
    }

    /// The path, and then the diff without colour.
    pub fn with_path(&self) -> String {
        format!("{}\n{}", visible(self.path.as_os_str().as_encoded_bytes()), self.text(false))
    }

    pub fn text(&self, colour: bool) -> String {
        let rows = (!self.rows.is_empty()).then(|| diff::lay_out(&self.rows, colour));
        self.note.iter().cloned().chain(rows).collect::<Vec<_>>().join("\n")
    }
}

/// Every changed line in full, safe to print.
pub fn whole_diff(edit: &Edit, store: &Store) -> String {
    let contents = match contents(edit, store) {
        Ok(contents) => contents,
        Err(error) => return unreadable(error),
    };
    let [old, new] = contents.each_ref().map(|text| text.split_inclusive(|byte| *byte == b'\n').collect::<Vec<_>>());
    let steps =
        capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(Instant::now() + Duration::from_secs(2)));
    let mut text = String::new();
    for group in group_diff_ops(steps, 3) {
        let _ = writeln!(text, "(from line {})", group[0].new_range().start + 1);
        for line in group.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            let sign = match line.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            let _ = writeln!(text, "{sign} {}", visible(line.value()));
        }
    }
    text
}
