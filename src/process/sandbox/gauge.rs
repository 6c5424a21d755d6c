//! How much a sandboxed step has added to the places where it may write.

use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use walkdir::os::unix::MetadataExt;

use super::Room;
use crate::model::{Breach, Limits, Size};

/// What a room takes beyond each limit, so that a step which is refused more can be seen to have passed it.
const MARGIN: Tally = Tally { bytes: 1 << 20, files: 16, full_files: 0 };

#[derive(Clone, Copy, Default)]
struct Tally {
    bytes: u64,
    files: u64,
    /// Those that are past the limit. The kernel lets a step write at least one byte more.
    full_files: u64,
}

pub struct Gauge<'a> {
    room: Option<&'a Room>,
    /// These are on a disk, where nothing stops a step but our looking.
    folders: Vec<&'a Path>,
    pub file_size: Size,
    disk: Size,
    before: Tally,
}

impl<'a> Gauge<'a> {
    pub fn start(
        room: Option<&'a Room>,
        scratch: &'a Path,
        writable: &'a [PathBuf],
        [file_size, disk]: [Size; 2],
    ) -> io::Result<Self> {
        let folders = writable.iter().map(PathBuf::as_path).chain(room.is_none().then_some(scratch)).collect();
        let mut gauge = Self { room, folders, file_size, disk, before: Tally::default() };
        gauge.before = gauge.tally(usize::MAX)?;
        if let Some(room) = room {
            let Tally { bytes, files, .. } = held_in(room)?;
            room.cap(Some((bytes + disk.0 + MARGIN.bytes, files + Limits::FILES + MARGIN.files)))?;
        }
        Ok(gauge)
    }

    /// It looks at no more than `most` files.
    fn tally(&self, most: usize) -> io::Result<Tally> {
        let mut tally = self.room.map(held_in).transpose()?.unwrap_or_default();
        let is_full = |facts: &walkdir::Metadata| facts.is_file() && facts.len() > self.file_size.0;
        let facts_under = |folder| WalkDir::new(folder).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
        if let Some(room) = self.room.filter(|_| tally.bytes > self.file_size.0) {
            tally.full_files += facts_under(room.path()).filter(is_full).count() as u64;
        }
        for facts in self.folders.iter().flat_map(|folder| facts_under(folder)).take(most) {
            tally.bytes += facts.blocks() * 512;
            tally.files += 1;
            tally.full_files += u64::from(is_full(&facts));
        }
        Ok(tally)
    }

    pub fn breach(&self) -> io::Result<Option<Breach>> {
        let (before, most_files) = (self.before, self.before.files + Limits::FILES);
        let now = self.tally(most_files as usize + 1)?;
        let breaches = [
            (now.full_files > before.full_files, Breach::FileSize(self.file_size)),
            (now.bytes > before.bytes + self.disk.0, Breach::Disk(self.disk)),
            (now.files > most_files, Breach::Files),
        ];
        Ok(breaches.into_iter().find_map(|(is_passed, breach)| is_passed.then_some(breach)))
    }
}

impl Drop for Gauge<'_> {
    /// What the worker writes between steps must not fail because a step has filled the room.
    fn drop(&mut self) {
        let _ = self.room.map(|room| room.cap(None));
    }
}

/// This counts the files that are open but have no name, too.
fn held_in(room: &Room) -> io::Result<Tally> {
    let space = rustix::fs::statvfs(room.path())?;
    Ok(Tally {
        bytes: (space.f_blocks - space.f_bfree) * space.f_frsize,
        files: space.f_files - space.f_ffree,
        full_files: 0,
    })
}
