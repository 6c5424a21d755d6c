//! Detects a full disk, so that a program is not blamed for it.

use std::io::{self, ErrorKind};
use std::path::Path;

use memchr::memmem;
use rustix::fs::{StatVfsMountFlags, statvfs};

use crate::util::blob::{Blob, CHUNK};

/// With less than this left, a write of the step's may have failed.
const NEARLY_FULL: u64 = 1 << 20;
const ENOSPC_MESSAGE: &[u8] = b"No space left on device";

pub fn full(folder: &Path, advice: &str) -> io::Error {
    io::Error::new(ErrorKind::StorageFull, format!("no space is left for {}; {advice}", folder.display()))
}

/// `home` is a worker's folder.
pub fn full_scratch(home: &Path) -> io::Error {
    full(home.parent().unwrap_or(home), "free some, or set TMPDIR to a folder with room for scratch files")
}

/// Whether the disk of `folder` may have been full while a step ran.
pub fn is_nearly_full(folder: &Path) -> bool {
    has_less_than(NEARLY_FULL, folder)
}

/// Whether a step reported a full disk, and the disk has less than its `allowance` free.
///
/// A compiler removes the file that it could not finish, so the disk may no longer be full.
pub fn was_reported_full(folder: &Path, stderr: &Blob, allowance: u64) -> bool {
    let end = stderr.read(stderr.size().saturating_sub(CHUNK as u64), CHUNK);
    end.is_ok_and(|end| memmem::find(&end, ENOSPC_MESSAGE).is_some()) && has_less_than(allowance, folder)
}

/// A file system that does not count its blocks, or its files, gives a total of 0.
fn has_less_than(bytes: u64, folder: &Path) -> bool {
    statvfs(folder).is_ok_and(|disk| {
        let lacks_blocks = disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < bytes;
        !disk.f_flag.contains(StatVfsMountFlags::RDONLY) && (lacks_blocks || (disk.f_files > 0 && disk.f_favail == 0))
    })
}
