//! Writing the snapshots of a vector whose subject is a function, and telling the user.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::model::{Outcome, Reason, Stream, Vector};
use crate::snapshot::history::{History, fresh_token};
use crate::snapshot::{Change, Objection, Preview};
use crate::util::digest::{Digests, short};
use crate::util::store::Store;
use crate::util::text::visible;
use crate::vector::{Judged, name_of};

/// The vectors of one test run are one blessing. Under nextest and pytest-xdist, that is many processes.
static TOKEN: LazyLock<String> = LazyLock::new(|| {
    let run = ["NEXTEST_RUN_ID", "PYTEST_XDIST_TESTRUNUID"].into_iter().find_map(std::env::var_os);
    run.map_or_else(fresh_token, |run| short(blake3::hash(run.as_encoded_bytes()))[..8].into())
});

pub fn bless(vector: &Vector, root: &Path, Judged { outcome, drifted }: Judged, store: &Store) -> Outcome {
    let shown = |file: &Path| format!("`{}`", file.strip_prefix(&vector.folder).unwrap_or(file).display());
    let is_linked = |file: &Path| file.ancestors().take_while(|path| *path != vector.folder).any(Path::is_symlink);
    let has_drifted = |file: &PathBuf| drifted.iter().any(|(stream, _)| *stream == Stream::Snapshot(file.clone()));
    let files: Vec<_> = vector.snapshot_files().filter(has_drifted).collect();
    if let Some(file) = files.iter().find(|file| is_linked(file)) {
        let help = format!("{} was not blessed: it is behind a link, so others may share it; copy it", shown(file));
        return outcome.advising(help);
    }
    let (name, mut history) = (name_of(&vector.folder), History::new(root, TOKEN.clone()));
    let seen = files.iter().map(|file| (file.clone(), Digests::default().of_file(file))).collect();
    let mut change = Change::new(name.clone(), String::new(), seen);
    match store.put_all(drifted).map_err(Objection::from).and_then(|outputs| change.draft(outputs, None, store)) {
        Ok(()) => change.write(store, &mut history),
        Err(objection) => change.refuse(objection),
    }
    if let Some(objection) = change.objection {
        return Reason::Harness(objection.reason).into();
    }
    let diffs: String = change.edits.iter().map(|edit| Preview::of(edit, store).with_path() + "\n").collect();
    let undo = history.undo_command();
    // `eprint!` would be hidden by libtest, since the vector now passes.
    let told = format!("gantlet blessed {}\n{diffs}To undo: {undo}\n", visible(name.as_bytes()));
    let _ = std::io::stderr().write_all(told.as_bytes());
    let names: Vec<_> = files.iter().map(|file| shown(file)).collect();
    Outcome::from(Reason::Blessed(names.join(", "))).advising(format!("to undo it, run `{undo}`"))
}
