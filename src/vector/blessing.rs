//! Writing the snapshots of a vector whose subject is a function, and telling the user.

use std::io::Write;
use std::path::Path;
use std::sync::LazyLock;

use super::{Judged, name_of};
use crate::model::{Outcome, Reason, Vector};
use crate::snapshot::Preview;
use crate::snapshot::history::{History, fresh_token};
use crate::util::blob::Blob;
use crate::util::digest::short;
use crate::util::text::visible;

/// The vectors of one test run are one blessing. Under nextest and pytest-xdist, that is many processes.
static TOKEN: LazyLock<String> = LazyLock::new(|| {
    let run = ["NEXTEST_RUN_ID", "PYTEST_XDIST_TESTRUNUID"].into_iter().find_map(std::env::var_os);
    run.map_or_else(fresh_token, |run| short(blake3::hash(run.as_encoded_bytes()))[..8].into())
});

pub fn bless(vector: &Vector, root: &Path, Judged { outcome, drifted }: Judged) -> Outcome {
    let shown = |file: &Path| format!("`{}`", file.strip_prefix(&vector.folder).unwrap_or(file).display());
    let is_linked = |file: &Path| file.ancestors().take_while(|path| *path != vector.folder).any(Path::is_symlink);
    if let Some((file, _)) = drifted.iter().find(|(file, _)| is_linked(file)) {
        let help = format!("{} was not blessed: it is behind a link, so others may share it; copy it", shown(file));
        return Outcome { help: Some(visible(help.as_bytes())), ..outcome };
    }
    let files: Vec<_> = drifted.iter().map(|(file, content)| (&**file, &**content)).collect();
    let diffs: String = files.iter().map(|(file, content)| diff(file, content)).collect();
    let (name, mut history) = (name_of(&vector.folder), History::new(root, TOKEN.clone()));
    if let Err(why) = history.replace(&name, &files) {
        return (&Reason::Harness(why)).into();
    }
    let undo = history.undo_command();
    // `eprint!` would be hidden by libtest, since the vector now passes.
    let told = format!("gantlet blessed {}\n{diffs}To undo: {undo}\n", visible(name.as_bytes()));
    let _ = std::io::stderr().write_all(told.as_bytes());
    let names: Vec<_> = files.iter().map(|(file, _)| shown(file)).collect();
    Outcome { help: Some(format!("to undo it, run `{undo}`")), ..(&Reason::Blessed(names.join(", "))).into() }
}

fn diff(file: &Path, content: &[u8]) -> String {
    let preview = Preview::between(Blob::open(file).ok(), Blob::Held(content.into()));
    format!("{}\n{}\n", visible(file.as_os_str().as_encoded_bytes()), preview.text(false))
}
