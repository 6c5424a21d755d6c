//! Making the copy of a submission that a job runs in.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::path::Path;

use crate::model::{Copied, Submission};
use crate::process::scratch;
use crate::util::blob::Blob;
use crate::util::files::is_full;
use crate::util::text::cause;

/// The inner error is the submission's fault, such as a file that cannot be read.
pub fn make(submission: &Submission, scratch: &Path) -> io::Result<Result<(), String>> {
    let top = scratch.join(Submission::FOLDER);
    fs::create_dir(&top)?;
    for (place, copied) in &submission.entries {
        let Err(error) = put(&top, place, copied) else { continue };
        let why = format!("cannot copy `{}`: {}", place.display(), cause(&error));
        return match copied {
            _ if is_full(&error) => Err(error),
            Copied::Provided(_) => Err(io::Error::other(why)),
            _ => Ok(Err(why)),
        };
    }
    Ok(Ok(()))
}

/// Whatever is in the way is removed, so nothing is written through a link.
fn put(top: &Path, place: &Path, copied: &Copied) -> io::Result<()> {
    let (mut path, depth) = (top.to_owned(), place.iter().count());
    for (at, name) in place.iter().enumerate() {
        path.push(name);
        let is_folder = at + 1 < depth || matches!(copied, Copied::Folder);
        if !(is_folder && path.symlink_metadata().is_ok_and(|facts| facts.is_dir())) {
            scratch::remove(&path)?;
            if is_folder {
                fs::create_dir(&path)?;
            }
        }
    }
    let (source, content) = match copied {
        Copied::Folder => return Ok(()),
        Copied::Link(target) => return symlink(target, path),
        Copied::Submitted(source) => (source, Blob::open_untrusted(source)?),
        Copied::Provided(source) => (source, Blob::open(source)?),
    };
    let facts = source.metadata()?;
    let mode = if facts.permissions().mode() & 0o100 == 0 { 0o644 } else { 0o755 };
    let mut file = File::options().write(true).create_new(true).mode(mode).open(path)?;
    content.copy_to(&mut file)?;
    // `make` then rebuilds what depends on a provided file, even if a program with a later date was handed in.
    if matches!(copied, Copied::Submitted(_)) {
        file.set_modified(facts.modified()?.min(std::time::SystemTime::now() - std::time::Duration::from_secs(2)))?;
    }
    Ok(())
}
