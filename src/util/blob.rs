//! Bytes of any length in bounded memory: short ones are held, long ones stay in a file.

use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;

const MOST_HELD: usize = 1 << 20;
pub const CHUNK: usize = 1 << 16;

pub enum Blob {
    Held(Vec<u8>),
    Stored { file: File, size: u64 },
}

impl Default for Blob {
    fn default() -> Self {
        Self::Held(Vec::new())
    }
}

impl Blob {
    /// Opens a regular file. A pipe or a device is refused without waiting on it.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::open_with(path, libc::O_NONBLOCK)
    }

    /// None if nothing is there. A broken link is an error.
    pub fn open_if_present(path: &Path) -> io::Result<Option<Self>> {
        match Self::open(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => Ok(None),
            opened => opened.map(Some),
        }
    }

    /// As `open`, for a file that an untrusted program made: a symbolic link is refused too.
    pub fn open_untrusted(path: &Path) -> io::Result<Self> {
        Self::open_with(path, libc::O_NONBLOCK | libc::O_NOFOLLOW)
    }

    fn open_with(path: &Path, flags: i32) -> io::Result<Self> {
        let file = OpenOptions::new().read(true).custom_flags(flags).open(path)?;
        let facts = file.metadata()?;
        if facts.is_file() {
            Ok(Self::Stored { file, size: facts.len() })
        } else {
            Err(io::Error::other("not a regular file"))
        }
    }

    /// The first `size` bytes of a file that nothing writes to any more.
    pub fn written(file: &File, size: u64) -> io::Result<Self> {
        if size > MOST_HELD as u64 {
            return Ok(Self::Stored { file: file.try_clone()?, size });
        }
        let mut bytes = vec![0; size as usize];
        file.read_exact_at(&mut bytes, 0).map(|()| Self::Held(bytes))
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::Held(bytes) => bytes.len() as u64,
            Self::Stored { size, .. } => *size,
        }
    }

    /// Adds to a blob that began empty. Its file has no name, so it is removed even if we are killed.
    pub fn append(&mut self, more: &[u8]) -> io::Result<()> {
        match self {
            Self::Held(bytes) if bytes.len() + more.len() <= MOST_HELD => bytes.extend_from_slice(more),
            Self::Held(bytes) => {
                let mut file = tempfile::tempfile()?;
                file.write_all(bytes)?;
                *self = Self::Stored { file, size: bytes.len() as u64 };
                self.append(more)?;
            }
            Self::Stored { file, size } => {
                file.write_all_at(more, *size)?;
                *size += more.len() as u64;
            }
        }
        Ok(())
    }

    /// Up to `most` bytes from `offset`; fewer only at the end.
    pub fn read(&self, offset: u64, most: usize) -> io::Result<Cow<'_, [u8]>> {
        let offset = offset.min(self.size());
        let length = (self.size() - offset).min(most as u64) as usize;
        match self {
            Self::Held(bytes) => Ok(Cow::Borrowed(&bytes[offset as usize..][..length])),
            Self::Stored { file, .. } => {
                let mut bytes = vec![0; length];
                file.read_exact_at(&mut bytes, offset)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    pub fn read_all(&self) -> io::Result<Cow<'_, [u8]>> {
        self.read(0, usize::MAX)
    }

    pub fn copy_to(&self, out: &mut impl Write) -> io::Result<()> {
        (0..self.size()).step_by(CHUNK).try_for_each(|offset| out.write_all(&self.read(offset, CHUNK)?))
    }
}
