//! Enforces the disk and file size limits of a sandboxed step.
//!
//! Only what the step adds counts, so its writable folders are measured before it starts and again while it runs.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use super::{Sandbox, Tmpfs};
use crate::model::{Breach, Limits, Size};

/// The tmpfs is this much larger than the limits. A step that fills it has then clearly exceeded them.
const MARGIN: DiskUse = DiskUse { bytes: 1 << 20, files: 16, oversized: 0 };

#[derive(Clone, Copy, Default)]
struct DiskUse {
    bytes: u64,
    files: u64,
    /// Files over the size limit. `RLIMIT_FSIZE` is set a byte higher, so that a file which met it shows here.
    oversized: u64,
}

pub struct Quota<'a> {
    tmpfs: Option<&'a Tmpfs>,
    /// The writable folders outside the tmpfs. The kernel does not limit these, so only measuring them does.
    folders: Vec<&'a Path>,
    pub file_size: Size,
    disk: Size,
    before: DiskUse,
}

impl<'a> Quota<'a> {
    /// None unless the sandbox confines its steps.
    pub fn start(sandbox: &'a Sandbox, scratch: &'a Path, output_limit: Size) -> io::Result<Option<Self>> {
        let (Some(profile), tmpfs) = (&sandbox.profile, sandbox.tmpfs.as_ref()) else { return Ok(None) };
        let (file_size, disk) = (profile.limits.file_size(output_limit), profile.limits.disk(output_limit));
        let folders = profile.write.iter().map(PathBuf::as_path).chain(tmpfs.is_none().then_some(scratch)).collect();
        let mut quota = Self { tmpfs, folders, file_size, disk, before: DiskUse::default() };
        quota.before = quota.measure(usize::MAX)?;
        if let Some(tmpfs) = tmpfs {
            let DiskUse { bytes, files, .. } = used_in(tmpfs)?;
            tmpfs.set_limits(Some((bytes + disk.0 + MARGIN.bytes, files + Limits::FILES + MARGIN.files)))?;
        }
        Ok(Some(quota))
    }

    /// Looks at no more than `most` files outside the tmpfs.
    fn measure(&self, most: usize) -> io::Result<DiskUse> {
        let mut used = self.tmpfs.map(used_in).transpose()?.unwrap_or_default();
        let is_oversized = |facts: &walkdir::Metadata| facts.is_file() && facts.len() > self.file_size.0;
        let facts_under = |folder| WalkDir::new(folder).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
        if let Some(tmpfs) = self.tmpfs.filter(|_| used.bytes > self.file_size.0) {
            used.oversized += facts_under(tmpfs.path()).filter(is_oversized).count() as u64;
        }
        for facts in self.folders.iter().flat_map(|folder| facts_under(folder)).take(most) {
            used.bytes += facts.blocks() * 512;
            used.files += 1;
            used.oversized += u64::from(is_oversized(&facts));
        }
        Ok(used)
    }

    pub fn breach(&self) -> io::Result<Option<Breach>> {
        let (before, most_files) = (self.before, self.before.files + Limits::FILES);
        let now = self.measure(most_files as usize + 1)?;
        let breaches = [
            (now.oversized > before.oversized, Breach::FileSize(self.file_size)),
            (now.bytes > before.bytes + self.disk.0, Breach::Disk(self.disk)),
            (now.files > most_files, Breach::Files),
        ];
        Ok(breaches.into_iter().find_map(|(is_exceeded, breach)| is_exceeded.then_some(breach)))
    }
}

impl Drop for Quota<'_> {
    /// Lifts the limits, so that the worker can write between steps even if a step filled the tmpfs.
    fn drop(&mut self) {
        let _ = self.tmpfs.map(|tmpfs| tmpfs.set_limits(None));
    }
}

/// Unlike a walk, this also counts the files that are open but have no name.
fn used_in(tmpfs: &Tmpfs) -> io::Result<DiskUse> {
    let space = rustix::fs::statvfs(tmpfs.path())?;
    let bytes = (space.f_blocks - space.f_bfree) * space.f_frsize;
    Ok(DiskUse { bytes, files: space.f_files - space.f_ffree, oversized: 0 })
}
