//! Taking back the latest blessing.

use std::path::{Path, PathBuf};

use super::history::{Kept, Obstacle, blessings, folder_in};
use crate::util::files::real_path;
use crate::util::problem::Problem;
use crate::util::text::cause;

/// The extension of a blessing that has been undone but for files that were edited. It only holds their copies.
const PASSED_OVER: &str = "left";

/// What became of one change.
#[cfg_attr(feature = "python", pyo3::pyclass(frozen, get_all, module = "gantlet._core"))]
pub struct Undone {
    pub files: Vec<PathBuf>,
    /// Why they stay as they are, if they do.
    pub obstacle: Option<String>,
    /// Then each of them that was there before the blessing, with its copy.
    pub copies: Vec<(PathBuf, PathBuf)>,
}

pub fn undo(root: &Path, is_dry: bool) -> Result<Vec<Undone>, Problem> {
    let root = real_path(root);
    let (folder, changes) = latest(&root)?;
    let attempt = |kept: &Kept| if is_dry { kept.still_blessed().map(drop) } else { kept.put_back() }.err();
    let obstacles: Vec<_> = changes.iter().map(attempt).collect();
    // After a failed write, the blessing stays so that it can be retried. After an edit it is set aside, so that
    // earlier blessings can still be undone.
    let mut left = obstacles.iter().flatten().peekable();
    let mut home = folder.clone();
    if !is_dry && left.peek().is_some() && left.all(|obstacle| matches!(obstacle, Obstacle::Edited(_))) {
        home.set_extension(PASSED_OVER);
        std::fs::rename(&folder, &home).map_err(|error| {
            let message = format!("cannot rename {}: {}", folder.display(), cause(&error));
            Problem::error("unwritable", message, "make its folder writable, and undo it again")
        })?;
    }
    let told = |(kept, obstacle): (&Kept, Option<Obstacle>)| Undone {
        files: kept.files().collect(),
        copies: (kept.copies().filter(|_| obstacle.is_some()))
            .map(|(file, copy)| (file, home.join(copy.file_name().unwrap_or_default())))
            .collect(),
        obstacle: obstacle.map(|obstacle| obstacle.to_string()),
    };
    Ok(changes.iter().zip(obstacles).map(told).collect())
}

fn latest(root: &Path) -> Result<(PathBuf, Vec<Kept>), Problem> {
    for (_, folder) in blessings(root).into_iter().rev().filter(|(_, folder)| folder.extension().is_none()) {
        let help = "upgrade gantlet, or copy the `.old` files beside it back by hand and remove that folder";
        let changes = Kept::all_in(&folder, root).map_err(|why| Problem::error("bad-state", why, help))?;
        if !changes.is_empty() {
            return Ok((folder, changes));
        }
    }
    let message = format!("there is no blessing to undo in {}", folder_in(root).display());
    Err(Problem::error("no-match", message, "name the config's folder, or the root of a function's vectors"))
}
