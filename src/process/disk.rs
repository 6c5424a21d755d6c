//! Telling a full disk from a wrong program.

use std::io::{self, ErrorKind};
use std::path::Path;

use memchr::memmem;
use rustix::fs::{StatVfsMountFlags, statvfs};

use crate::util::blob::{Blob, CHUNK};

/// With less than this left, a write of the step's may have failed.
const NEXT_TO_NONE: u64 = 1 << 20;
const COMPLAINT: &[u8] = b"No space left on device";

pub fn full(folder: &Path, mend: &str) -> io::Error {
    io::Error::new(ErrorKind::StorageFull, format!("no space is left for {}; {mend}", folder.display()))
}

/// `home` is a worker's folder.
pub fn full_scratch(home: &Path) -> io::Error {
    full(home.parent().unwrap_or(home), "free some, or set TMPDIR to a folder with room for scratch files")
}

/// Whether the disk of `folder` may have been full while a step ran.
pub fn is_used_up(folder: &Path) -> bool {
    has_less_than(NEXT_TO_NONE, folder)
}

/// Whether a step says that it met a full disk, where it could have done so within its `allowance`.
///
/// A compiler removes the file that it could not finish, so the disk may have room again.
pub fn is_blamed(folder: &Path, stderr: &Blob, allowance: u64) -> bool {
    let end = stderr.read(stderr.size().saturating_sub(CHUNK as u64), CHUNK);
    end.is_ok_and(|end| memmem::find(&end, COMPLAINT).is_some()) && has_less_than(allowance, folder)
}

/// A file system that does not count its blocks, or its files, gives a total of 0.
fn has_less_than(bytes: u64, folder: &Path) -> bool {
    statvfs(folder).is_ok_and(|disk| {
        let lacks_blocks = disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes;
        !disk.f_flag.contains(StatVfsMountFlags::RDONLY) && (lacks_blocks || (disk.f_files > 0 && disk.f_favail == 0))
    })
}
